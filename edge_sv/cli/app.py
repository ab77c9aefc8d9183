"""Gathers the commands, in the groups that `--help` shows."""

from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from edge_sv.cli import access, demo, device, folder, keys, learning, measure, members, recordings

_GROUPS = {
    "Try it": demo.app,
    "The door folder": folder.app,
    "Members": members.app,
    "Hours and doors": access.app,
    "A voice that changes": learning.app,
    "Rules, PINs and guests": keys.app,
    "Recordings": recordings.app,
    "On the door": device.app,
    "Measure": measure.app,
}


class _GroupedHelp(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, group in _GROUPS.items():
            commands = typer.main.get_group(group).commands.items()
            with formatter.section(title):
                formatter.write_dl([(name, one.get_short_help_str(80)) for name, one in commands])


app = typer.Typer(
    cls=_GroupedHelp,
    help="An offline voice door lock for two microphones.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 100, "help_option_names": ["-h", "--help"]},
)
for group in _GROUPS.values():
    app.add_typer(group)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"edge-sv {version('edge-sv')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass
