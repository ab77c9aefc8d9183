"""Runs a command, and turns expected faults into one line and exit status 2."""

import io
import os
import signal
import sys
import traceback
from pathlib import Path

from edge_sv.cli.guard import guard
from edge_sv.errors import EdgeSvError

_MODULES_OF_EXTRAS = {
    "device": {"alsaaudio", "gpiod", "paho"},
    "trainer": {
        "av",
        "jinja2",
        "matplotlib",
        "pyroomacoustics",
        "scipy",
        "segno",
        "sounddevice",
        "soundfile",
    },
    "bench": {
        "onnx",
        "onnxruntime",
        "pocketsphinx",
        "sherpa_onnx",
        "silero_vad",
        "sklearn",
        "torch",
    },
}

_DESKTOP_PACKAGES = ("edge_sv.trainer", "edge_sv.lab", "edge_sv.demo")


def main() -> None:
    # Before NumPy loads: idle BLAS threads spin, and these matrices are too small to share.
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal cannot show must not stop a command.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _dispatch(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except Exception as error:
        if cause := _cause(error):
            print(f"edge-sv: {cause}", file=sys.stderr)
        else:
            traceback.print_exc()
        # Also after a bug: Python's own status, 1, would read as "rejected".
        sys.exit(2)


def _dispatch(arguments: list[str]) -> None:
    match arguments:
        # The parser would cost the daemon 4 MB for good, and a seventh of its start-up.
        case ["run", config] if not config.startswith("-"):
            guard(Path(config))
            sys.exit(0)
        case _:
            from edge_sv.cli.app import app

            app(arguments)


def _cause(error: Exception) -> str | None:
    if isinstance(error, OSError) and error.filename and error.strerror:
        # The draft that precedes an atomic write means nothing to the user; its folder does.
        return f"{str(error.filename).partition('/.draft-')[0]}: {error.strerror}"
    if isinstance(error, EdgeSvError | OSError):
        return str(error)
    if isinstance(error, ModuleNotFoundError):
        if error.name in _DESKTOP_PACKAGES:
            return "this command runs on the desktop, in the edge-sv checkout, and not on the door"
        if error.name == "fcntl":
            return "Windows is supported through WSL only: run `wsl --install`, and work in there"
        missing = (error.name or "").partition(".")[0]
        for extra, modules in _MODULES_OF_EXTRAS.items():
            if missing in modules:
                return (
                    f"this command needs {missing}, from the {extra} extra: in the edge-sv "
                    f"checkout, run pip install '.[{extra}]'"
                )
    return None
