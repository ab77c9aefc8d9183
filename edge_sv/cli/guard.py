"""`edge-sv run`, which needs no command-line parser."""

import gc
from pathlib import Path


def guard(config_path: Path) -> None:
    import logging

    gc.disable()  # Imports make next to no garbage, and many objects to search for it.
    from edge_sv.daemon.config import load_config

    try:
        config = load_config(config_path)
        from edge_sv.daemon import service
    finally:
        gc.freeze()
        gc.enable()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    service.run(config)
