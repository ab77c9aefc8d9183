"""The commands that run on the door itself."""

import sys
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge_sv.cli.guard import guard
from edge_sv.errors import EdgeSvError

if TYPE_CHECKING:
    from edge_sv.daemon.client import Client
    from edge_sv.daemon.config import Config

app = typer.Typer()

INSTALLED_CONFIG = Path("/etc/edge-sv/door.yaml")
ConfigArgument = Annotated[Path, typer.Argument(help="The daemon's YAML config.")]
ConfigOption = Annotated[
    Path, typer.Option("--config", envvar="EDGE_SV_CONFIG", help="The daemon's YAML config.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]
Whom = Annotated[
    str | None, typer.Argument(metavar="[NAME]", help="A member or guest; else the whole door.")
]


@app.command()
def run(config: ConfigArgument) -> None:
    """Guard the door."""
    guard(config)


@app.command()
def check_config(config: ConfigArgument) -> None:
    """Check a config and its MQTT files, and print it with every default filled in."""
    from edge_sv.integrations.credentials import check_files

    settings = _load(config)
    if settings.mqtt:
        check_files(settings.mqtt)
    _print_json(settings)


@app.command()
def release_relay(config: ConfigArgument) -> None:
    """Switch the relay and the chime off after the daemon was killed."""
    from edge_sv.hardware.pins import open_pins
    from edge_sv.hardware.relay import Relay

    settings = _load(config)
    pins = open_pins(settings.pins, settings.simulated(settings.pins.driver))
    Relay(pins, settings.pins.relay)
    if settings.pins.chime:
        Relay(pins, settings.pins.chime)


@app.command()
def status(config: ConfigOption = INSTALLED_CONFIG, as_json: AsJson = False) -> None:
    """Show how the door is. Exits with 1 if it has a fault."""
    from edge_sv.diagnostics.display import describe_status

    state = _client(config).status()
    if as_json:
        _print_json(state)
    else:
        print(describe_status(state))
    raise typer.Exit(0 if state.healthy else 1)


@app.command()
def log(
    config: ConfigOption = INSTALLED_CONFIG,
    count: Annotated[
        int | None,
        typer.Option("--lines", "-n", min=1, max=100_000, help="20, or all of the chosen days."),
    ] = None,
    member: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only theirs, and refusals most like them.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="DAY", help="YYYY-MM-DD, today or yesterday.")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="DAY", help="The last day to show.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show the end of the audit log, or a member's or some days' part of it."""
    from edge_sv.daemon.client import NotRunning
    from edge_sv.diagnostics.display import describe_entry
    from edge_sv.door.audit import read_entries

    first, last = _day("--since", since), _day("--until", until)
    if first and last and first > last:
        raise EdgeSvError(f"--since {first} is after --until {last}")
    wanted = count or (100_000 if first or last else 20), member, first, last
    try:
        entries = _client(config).log(*wanted)
    except NotRunning:
        from edge_sv.door.log_search import last_entries

        entries = last_entries(read_entries(_load(config).state_folder), *wanted)
    if not entries and any(wanted[1:]):
        print("The log has no such entry.", file=sys.stderr)
    for entry in entries:
        if as_json:
            _print_json(entry)
        else:
            print(describe_entry(entry))


@app.command()
def events(config: ConfigOption = INSTALLED_CONFIG) -> None:
    """Print what happens at the door as it happens, as JSON lines."""
    for entry in _client(config).events():
        _print_json(entry)


@app.command()
def reload(config: ConfigOption = INSTALLED_CONFIG) -> None:
    """Make the daemon read its bundle again."""
    _client(config).reload()
    print("The door has loaded the bundle.")


@app.command()
def clear_lockout(config: ConfigOption = INSTALLED_CONFIG) -> None:
    """End the waits, and forget the failed answers and wrong PINs."""
    _client(config).clear_lockout()
    print("The door takes attempts again.")


@app.command()
def revoke(name: str, config: ConfigOption = INSTALLED_CONFIG) -> None:
    """Shut a member out at once and for good, whatever bundle is loaded later."""
    from edge_sv.daemon.client import NotRunning

    try:
        _client(config).revoke(name)
    except NotRunning:
        from edge_sv.daemon.loaded_bundle import revoke_while_stopped

        revoke_while_stopped(_load(config), name)
    print(f"{name} is revoked. To let them back in, remove them and enrol them afresh.")


@app.command()
def suspend(name: Whom = None, config: ConfigOption = INSTALLED_CONFIG) -> None:
    """Keep someone out, or everyone, until `resume`."""
    _client(config).suspend(name)
    print(f"{name or 'The door'} is suspended.")


@app.command()
def resume(name: Whom = None, config: ConfigOption = INSTALLED_CONFIG) -> None:
    """End a suspension."""
    _client(config).resume(name)
    print(f"{name or 'The door'} is not suspended.")


@app.command()
def last_tag(config: ConfigOption = INSTALLED_CONFIG) -> None:
    """Print the number of the tag that the keypad has just read."""
    print(_client(config).last_tag())


@app.command()
def home_assistant(config: ConfigOption = INSTALLED_CONFIG) -> None:
    """Print a Home Assistant package with this door's lock and switches. It holds no secret."""
    from edge_sv.integrations.package import package_yaml

    mqtt, state = _load(config).mqtt, _client(config).status()
    if not (mqtt and state.mqtt_address):
        raise EdgeSvError("this door runs without `mqtt`: see docs/home-assistant.md")
    members = {one.identity: one.name for one in state.members if one.barred != "revoked"}
    print(package_yaml(mqtt, state.mqtt_address, members), end="")


@app.command()
def record(
    wav: Annotated[Path, typer.Argument(help="The file to write, or - for standard output.")],
    seconds: Annotated[float, typer.Option(min=0.1, max=120)] = 10,
    config: ConfigOption = INSTALLED_CONFIG,
) -> None:
    """Record through the door's microphones while the daemon runs."""
    from edge_sv.files import write_atomically

    if str(wav) == "-":
        sys.stdout.buffer.write(_client(config).record(seconds))
    elif wav.is_dir() or not wav.parent.is_dir():
        raise EdgeSvError(f"cannot write {wav}: name a file in a folder that exists")
    else:
        write_atomically(wav, _client(config).record(seconds))


@app.command()
def attempts(
    folder: Annotated[Path, typer.Argument(help="Where to write, or - for a tar stream.")],
    config: ConfigOption = INSTALLED_CONFIG,
) -> None:
    """Save the last few attempts, which the daemon keeps in memory only."""
    from edge_sv.diagnostics.display import attempt_files, write_tar
    from edge_sv.files import write_atomically

    kept = _client(config).attempts()
    if str(folder) == "-":
        write_tar(attempt_files(kept), sys.stdout.buffer)
        return
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name, data in attempt_files(kept).items():
        write_atomically(folder / name, data)
    print(f"Attempts saved in {folder}: {len(kept)}")


@app.command()
def chime(config: ConfigOption = INSTALLED_CONFIG) -> None:
    """Make the door say "one two three", to test its loudspeaker."""
    _client(config).chime()


@app.command()
def doctor(
    config: ConfigOption = INSTALLED_CONFIG,
    noise: Annotated[
        bool, typer.Option("--noise", help="White noise is playing from the visitors' spot.")
    ] = False,
) -> None:
    """Check the door, and give a cure for each fault. Exits with 1 if there is one."""
    from edge_sv.diagnostics.doctor.examination import examine

    failed = False
    for check, finding in examine(config, noise):
        print(finding.describe(check), flush=True)
        failed |= finding.verdict == "FAIL"
    raise typer.Exit(int(failed))


def _day(option: str, text: str | None) -> date | None:
    if text is None:
        return None
    if (word := text.strip().lower()) in ("today", "yesterday"):
        return date.today() - timedelta(days=word == "yesterday")
    try:
        return date.fromisoformat(word)
    except ValueError:
        raise EdgeSvError(f"{option} takes YYYY-MM-DD, today or yesterday, not {text!r}") from None


def _load(path: Path) -> "Config":
    from edge_sv.daemon.config import load_config

    return load_config(path)


def _client(config: Path) -> "Client":
    from edge_sv.daemon.client import Client

    return Client(_load(config).socket)


def _print_json(value: object) -> None:
    import json

    import msgspec

    print(json.dumps(msgspec.to_builtins(value, enc_hook=str)), flush=True)
