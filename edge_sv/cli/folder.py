"""Commands for the door folder as a whole."""

import sys
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from edge_sv.cli.downloads import NetworkSource, download_network
from edge_sv.cli.options import Channels, Door, chosen_channels
from edge_sv.door_folders import household_folder
from edge_sv.errors import EdgeSvError

app = typer.Typer()


@app.command()
def init(
    door: Door,
    spacing_mm: Annotated[float, typer.Option(help="Between the two microphones.")] = 40.0,
) -> None:
    """Make a new door folder. One inside another is a further door for the same members."""
    from edge_sv.trainer.folder import WHITE_NOISE, create_door

    create_door(door, spacing_mm)
    print(f"Made the door folder {door}, for microphones {spacing_mm:g} mm apart.")
    first_step = "`edge-sv model` adds the speaker network"
    if (household := household_folder(door)) != door:
        print(f"It shares the members of {household}, none of whom may use it yet.")
        first_step = "`edge-sv allow` lets them in"
    print(
        f"Next: {first_step}. For `edge-sv calibrate`, play\n"
        f"{door / WHITE_NOISE} from where visitors stand and record it with both microphones."
    )


@app.command()
def calibrate(
    door: Door,
    noise: Annotated[Path, typer.Argument(metavar="NOISE", help="A stereo recording.")],
    channels: Channels = None,
) -> None:
    """Learn where visitors stand, from white noise played there."""
    from edge_sv.trainer.calibrating import calibrate_door, describe_calibration
    from edge_sv.trainer.folder import open_door

    with open_door(door) as folder:
        calibrated = calibrate_door(folder, noise, chosen_channels(channels))
    print(*describe_calibration(*calibrated), sep="\n")


@app.command()
def export(
    door: Door,
    bundle: Annotated[Path, typer.Argument(metavar="BUNDLE", help="The file to write.")],
) -> None:
    """Write the one file that the door loads."""
    from rich.console import Console
    from rich.progress import track

    from edge_sv.trainer.export import cautions, export
    from edge_sv.trainer.folder import open_door
    from edge_sv.trainer.out_of_git import ignored_file

    console = Console(stderr=True)
    progress = partial(
        track,
        description="Voices",
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
    with open_door(door) as folder, ignored_file(bundle):
        exported = export(folder, bundle, progress)
    count = len(exported.members)
    print(
        f"Wrote {bundle}: {count} member{'' if count == 1 else 's'}, "
        f"{bundle.stat().st_size / 1e6:.1f} MB. The threshold is {exported.threshold:.2f}, for "
        f"a false-accept rate of {100 * exported.false_accept_rate:g} % per visit."
    )
    for caution in cautions(exported, folder.roster, datetime.now()):
        print(f"Warning: {caution}.", file=sys.stderr)


@app.command()
def backup(
    door: Door,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The ZIP file to write.")],
) -> None:
    """Save the door folder as one file. Exits with 1 if something had to be left out."""
    from edge_sv.trainer.backup import back_up
    from edge_sv.trainer.folder import open_door

    with open_door(door) as folder:
        lost = back_up(folder, file)
    print(f"Wrote {file}. It holds voices and secrets, unencrypted: keep it as you would a key.")
    _name_losses("Left out", lost)


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file made by `backup`.")],
    door: Annotated[Path, typer.Argument(metavar="DOOR", help="A new folder.")],
) -> None:
    """Make a door folder from a backup. Exits with 1 if some of it was lost."""
    from edge_sv.trainer.backup import restore

    lost = restore(file, door)
    print(f"Restored {door}. Check `edge-sv members` for anyone removed since the backup.")
    _name_losses("Not restored", lost)


def _name_losses(heading: str, lost: dict[str, str]) -> None:
    for name, cause in lost.items():
        print(
            f"{heading}: {name if name.isprintable() else ascii(name)}: {cause}.", file=sys.stderr
        )
    if lost:
        raise typer.Exit(1)


@app.command()
def model(
    door: Door,
    source: NetworkSource = None,
    tflite: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Your own embedder, described by the .yaml beside it."),
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Go back to no network.")] = False,
) -> None:
    """Add the pretrained speaker network, CAM++: a 28 MB download."""
    from edge_sv.trainer.folder import check_door, open_door
    from edge_sv.trainer.network import read_own_network

    if sum(map(bool, (source, tflite, remove))) > 1:
        raise EdgeSvError("give only one of --from, --tflite and --remove")
    check_door(door)
    network = None if remove else read_own_network(tflite) if tflite else download_network(source)
    with open_door(door) as folder:
        folder.set_network(network)
    if network:
        size_mb = len(network.tflite) / 1e6
        print(f"{door} now uses the speaker network {network.description.name} ({size_mb:.1f} MB).")
    else:
        print(f"{door} now has no speaker network, and will refuse members far more often.")
    print("The next `edge-sv export` rebuilds every member's voice to match.")


@app.command()
def train_background(
    corpus: Annotated[
        Path, typer.Argument(metavar="CORPUS", help="A folder of clean speech by many people.")
    ],
    door: Annotated[Path | None, typer.Option(help="The door folder that is to use them.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="A folder for them as files, such as edge_sv/data.")
    ] = None,
    minutes: Annotated[int, typer.Option(min=20, max=600, help="The most audio to use.")] = 120,
) -> None:
    """Train background models of your own, in place of the ones that ship."""
    from rich.console import Console
    from rich.progress import Progress, TaskID

    from edge_sv.files import write_atomically
    from edge_sv.packing import pack
    from edge_sv.trainer import background
    from edge_sv.trainer.folder import check_door, open_door

    if not (door or out):
        raise EdgeSvError("say where the models go: --door DOOR, or --out FOLDER")
    if door:
        check_door(door)
    if out:
        out.mkdir(parents=True, exist_ok=True)

    console = Console(stderr=True)
    with Progress(console=console, disable=not console.is_terminal) as bars:
        tasks: dict[str, TaskID] = {}

        def report(stage: str, share: float) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=1)
                if bars.disable:
                    print(f"{stage}...", file=sys.stderr)
            bars.update(tasks[stage], completed=share)

        pieces = background.read_corpus(corpus, minutes, report)
        marginal, subbands = background.train_background(pieces, report)

    if out:
        write_atomically(out / "marginal.msgpack", pack(marginal), 0o644)
        write_atomically(out / "subbands.msgpack", pack(subbands), 0o644)
        print(f"Wrote marginal.msgpack and subbands.msgpack in {out}.")
    if door:
        with open_door(door) as folder:
            folder.set_background(marginal, subbands)
        print(
            f"{door} now uses these models, and the next `edge-sv export` rebuilds every voice.\n"
            "The false-accept rate was calibrated on the shipped models: check it with "
            "`edge-sv evaluate recordings` before you deploy."
        )
