"""The daemon with many members, who have their own digits, rolling codes and PINs."""

import time
from collections.abc import Callable
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import pyotp

from edge_sv.bundle import Bundle, write_bundle
from edge_sv.bundle.contents import new_identity
from edge_sv.bundle.keyring import Keyring, Keys, Rule, Salt
from edge_sv.errors import EdgeSvError
from edge_sv.lab.evaluation.report import Cell, Table
from edge_sv.lab.rig import DoorRig
from edge_sv.lab.speed import visitor
from edge_sv.lab.speed.doors import SETTINGS, ProductDoor
from edge_sv.lab.speed.process import peak_memory_mb

SIZES = (20, 200)
_PIN, _OTHER_PIN = "40817395", "71630482"
_VISITS = 5


def large_household(taught: Bundle, size: int) -> Bundle:
    """Copies of one member, with each rule in turn. Only the last one's PIN opens alone."""
    members = [
        replace(
            taught.members[0],
            name=f"member {number}",
            identity=new_identity(),
            totp_secret=pyotp.random_base32(),
        )
        for number in range(size)
    ]
    salt = Salt(b"benchmark")
    other = salt.hash("pin", _OTHER_PIN)
    keys = [Keys(rule, pin=other) for rule in islice(cycle(Rule), size - 1)]
    keys.append(Keys(Rule.voice, pin_alone=True, pin=salt.hash("pin", _PIN)))
    keyring = Keyring({one.identity: own for one, own in zip(members, keys, strict=True)})
    return replace(taught, members=tuple(members), keyring=keyring)


def measure(folder: Path, taught: Bundle, say: Callable[[str], object]) -> Table:
    rows = []
    for size in SIZES:
        say(f"The daemon with {size} members")
        write_bundle(path := folder / "household.bundle", large_household(taught, size))
        rows.append([size, *_exercise(folder / f"household-{size}", path)])
    columns = ["Members", "Start to ready (ms)", "Last word to verdict (ms)", "CPU a visit (ms)"]
    columns += ["PIN's last key to relay (ms)", "Peak memory (MB)"]
    note = (
        "Every member has their own digits and a PIN, and a third say a rolling code. One start, "
        f"and medians of {_VISITS} visits and PINs. A real keypad adds the 50 ms that end a frame."
    )
    return Table("A large household at the door", columns, rows, note, decimals=[0] * len(columns))


def _exercise(folder: Path, bundle: Path) -> list[Cell]:
    folder.mkdir()
    (synchronised := folder / "synchronised").touch()
    settings = SETTINGS | {
        "pins": SETTINGS["pins"] | {"wiegand": {"d0_line": 24, "d1_line": 25}},
        "clock": {"synchronised_file": str(synchronised)},
    }
    with DoorRig(folder, bundle, alsa=True, settings=settings) as rig:
        rig.background(visitor.street())
        rig.wait_for_quiet()
        visits = [ProductDoor(rig).visit(visitor.answer) for _ in range(_VISITS)]
        pins_s = [_type_pin(rig) for _ in range(_VISITS)]
        times_s = ([rig.ready_s], [x.wait_s for x in visits], [x.cpu_s for x in visits], pins_s)
        return [*(1e3 * median(each) for each in times_s), peak_memory_mb(rig.pid)]


def _type_pin(rig: DoorRig) -> float:
    rig.wait_for_quiet()
    rig.work("keypad", f"keys {_PIN}")
    typed_s = time.monotonic()
    rig.work("keypad", "keys #")
    if (outcome := rig.outcome()).event != "opened":
        raise EdgeSvError(f"the PIN did not open the door: {outcome.describe()}")
    return max(time_s for time_s, on in rig.relay_edges() if on) - typed_s
