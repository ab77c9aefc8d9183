"""Fetching the speaker network, with a progress bar."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from edge_sv.models.embedder import Network

NetworkSource = Annotated[
    Path | None, typer.Option("--from", metavar="FOLDER", help="Holds campplus_cn_en_common.pt.")
]


def download_network(source: Path | None) -> "Network":
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    from edge_sv.trainer.network import obtain_network

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), DownloadColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Downloading CAM++", visible=False)
        return obtain_network(
            source, lambda done, total: bar.update(task, completed=done, total=total, visible=True)
        )
