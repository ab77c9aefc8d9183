"""Commands that show the product at work, with no door."""

from contextlib import suppress
from typing import Annotated

import typer

from edge_sv.cli.downloads import NetworkSource, download_network

app = typer.Typer()


@app.command("try")
def try_it(
    device: Annotated[
        str | None, typer.Option(help="A microphone's number, or part of its name.")
    ] = None,
    source: NetworkSource = None,
) -> None:
    """Try your own voice on this computer's microphone. Nothing is saved."""
    from edge_sv.demo import live_trial
    from edge_sv.speaker.voices import Models
    from edge_sv.trainer.desktop_sound import Microphone

    microphone = Microphone(device)
    print(f"Microphone: {microphone.name}\n\n{live_trial.LIMITS}", flush=True)
    models = Models.shipped(download_network(source))
    with suppress(EOFError, KeyboardInterrupt):
        verifier = live_trial.enrol_by_reading(microphone, models)
        print("\nYou are enrolled. Now try wrong digits too, or let somebody else answer.")
        while not input("\nPress Enter for a challenge, or type q to stop. ").strip():
            live_trial.visit(microphone, verifier)
    print("\nNothing of your voice was saved.")


@app.command()
def demo() -> None:
    """Train a simulated door on synthetic voices, and try it."""
    from edge_sv.demo.story import run_demo

    run_demo()
