"""Prints the speed benchmark's tables as Markdown."""

import os
import platform
import re
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from threadpoolctl import threadpool_limits

from edge_sv.errors import EdgeSvError
from edge_sv.lab.evaluation.peer import peer_model
from edge_sv.lab.evaluation.report import Report, markdown
from edge_sv.lab.speed import commands, household, live, trial
from edge_sv.lab.speed.visitor import build_door, real_speakers
from edge_sv.trainer.network import obtain_network


def main(
    source: Annotated[
        Path | None,
        typer.Option("--from", envvar="EDGE_SV_CHECKPOINT", help="Holds the CAM++ checkpoint."),
    ] = None,
    data: Annotated[
        Path | None, typer.Option(envvar="EDGE_SV_DATA", help="Holds an4, for real speakers.")
    ] = None,
    visits: Annotated[int, typer.Option(min=1, max=45, help="For each door.")] = 12,
    desktop: Annotated[bool, typer.Option("--commands", help="Time the commands.")] = False,
) -> None:
    """Time the door beside the peer door, or else the desktop commands."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed program starts from bytecode.
    say = partial(print, file=sys.stderr)
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    summary = (
        f"One core of {(processor or [platform.machine()])[0]}, Python {platform.python_version()}"
        f", load average {os.getloadavg()[0]:.1f} at the start."
    )
    try:
        with tempfile.TemporaryDirectory(prefix="edge-sv-") as scratch, threadpool_limits(1):
            folder = Path(scratch)
            bundle = build_door(folder, obtain_network(source))
            if desktop:
                tables = [
                    commands.measure(folder, bundle, say),
                    trial.measure(),
                    household.measure(folder, commands.taught_bundle(folder), say),
                ]
            else:
                real = real_speakers(data / "an4") if data else None
                tables = live.measure(folder, bundle, peer_model(source), visits, real, say)
    except EdgeSvError as error:
        sys.exit(f"edge-sv: {error}")
    print(markdown(Report("Commands" if desktop else "The door", summary, tables)))


if __name__ == "__main__":
    typer.run(main)
