"""How long the desktop commands take as users type them, at the usual size and at ten times it."""

import shutil
import string
import subprocess
import sys
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import chain
from pathlib import Path

import msgspec
import numpy as np

from edge_sv.audio.pcm import RATE_HZ
from edge_sv.bundle import Bundle, write_bundle
from edge_sv.door.audit import Entry
from edge_sv.errors import EdgeSvError
from edge_sv.lab.evaluation.report import Cell, Table
from edge_sv.lab.simulation import porch
from edge_sv.lab.speed.household import SIZES, large_household
from edge_sv.lab.speed.visitor import VISITOR
from edge_sv.trainer.enrolment import enroll
from edge_sv.trainer.export import export
from edge_sv.trainer.folder import open_door
from edge_sv.trainer.recordings import encode_audio, find_recordings

_LEAD_IN_S = 1.5
# A child's peak memory starts at its parent's, so a small process has to stand in between.
_STOPWATCH = """
import resource, subprocess, sys, time
began_s = time.monotonic()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.monotonic() - began_s, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
sys.exit(status)
"""

_Run = tuple[str, str, list[object]]  # A command's title, the size of its job, and its arguments.


def measure(folder: Path, bundle: Path, say: Callable[[str], object]) -> Table:
    """`folder` and `bundle` are as `visitor.build_door` left them."""
    runs = chain(
        *(_enrolments(folder), _own_digits(folder), _lessons(folder), _exports(folder)),
        *(_judgements(folder, bundle), _visits(folder)),
    )
    rows = [_time(("--help", "", ["--help"]), say), *(_time(run, say) for run in runs)]
    columns = ["Command", "Size", "Wall time (s)", "CPU (s)", "Peak memory (MB)"]
    return Table("Desktop commands", columns, rows, decimals=[0, 0, 2, 2, 0])


def taught_bundle(folder: Path) -> Bundle:
    """After `measure`: the door whose member has taught it their own digits."""
    with open_door(folder / "digits-4") as door:
        return export(door, folder / "taught.bundle")


def _time(run: _Run, say: Callable[[str], object]) -> list[Cell]:
    title, size, arguments = run
    say(f"{title} {size}")
    command = [sys.executable, "-c", _STOPWATCH, sys.executable, "-m", "edge_sv"]
    done = subprocess.run([*command, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode not in (0, int("--visit" in arguments)):
        raise EdgeSvError(f"{title} ended with status {done.returncode}: {done.stderr}")
    return [title, size, *map(float, done.stdout.split())]


def _enrolments(folder: Path) -> Iterator[_Run]:
    speech = porch.heard(np.concatenate(porch.clips("ana", "enrolment")))
    for copies in (1, 10):
        door = shutil.copytree(folder / "door", folder / f"enrol-{copies}")
        paths = [folder / f"ana-{number}.wav" for number in range(copies)]
        for number, path in enumerate(paths):
            # Each is cut a little differently, or it would be skipped as a repeat.
            path.write_bytes(encode_audio(speech[number:], "WAV"))
        yield "enroll", f"{copies} x {len(speech) / RATE_HZ:.0f} s", ["enroll", door, "ana", *paths]


def _own_digits(folder: Path) -> Iterator[_Run]:
    """The limit is 20 takes of each digit, five times the usual."""
    rng = np.random.default_rng(0)
    for takes in (4, 20):
        door = shutil.copytree(folder / "door", folder / f"digits-{takes}")
        rows = ["".join(rng.permutation([*string.digits])) for _ in range(takes)]
        paths = [_answer_file(folder / f"row-{row}.wav", VISITOR, row) for row in rows]
        says = [f"--says={row}" for row in rows]
        yield "enroll --says", f"{10 * takes} digits", ["enroll", door, VISITOR, *paths, *says]


def _lessons(folder: Path) -> Iterator[_Run]:
    entry = Entry(event="refused", time=datetime.now().astimezone())
    for count in (10, 100):
        door = shutil.copytree(folder / "door", folder / f"learn-{count}")
        (saved := folder / f"saved-{count}").mkdir()
        for number in range(count):
            digits = f"{47192 + 311 * number}"
            path = _answer_file(saved / f"{number}.wav", VISITOR, digits)
            facts = {"version": 1, "lead_in_s": _LEAD_IN_S, "digits": digits, "entry": entry}
            path.with_suffix(".json").write_bytes(msgspec.json.encode(facts))
        yield "learn", f"{count} attempts", ["learn", door, saved, "--as", VISITOR]


def _visits(folder: Path) -> Iterator[_Run]:
    """A stranger answers twice."""
    taught, path = taught_bundle(folder), folder / "crowded.bundle"
    asked = ("47192", "80365")
    files = [_answer_file(folder / f"{one}.wav", porch.STRANGER, one) for one in asked]
    options = ["--visit", "--lead-in", _LEAD_IN_S, *(f"--digits={one}" for one in asked)]
    for count in SIZES:
        write_bundle(path, large_household(taught, count))
        yield "verify --visit", f"{count} members", ["verify", path, *files, *options]


def _answer_file(path: Path, name: str, digits: str) -> Path:
    path.write_bytes(
        encode_audio(porch.heard(porch.spoken_digits(name, digits), _LEAD_IN_S), "WAV")
    )
    return path


def _exports(folder: Path) -> Iterator[_Run]:
    door = shutil.copytree(folder / "door", folder / "household")
    clips = find_recordings([folder / "recordings" / VISITOR])
    for members in (5, 50):
        with open_door(door) as opened:
            for number in range(len(opened.roster.people), members):
                enroll(opened, f"member {number}", clips, compare_voices=False)
            for person in opened.roster.people:
                opened.cache_path(person.identity).unlink(missing_ok=True)
        for title in ("export, rebuilding every voice", "export"):
            yield title, f"{members} members", ["export", door, folder / "household.bundle"]


def _judgements(folder: Path, bundle: Path) -> Iterator[_Run]:
    attempts = {
        name: _answer_file(folder / f"{name}-attempt.wav", name, "47192")
        for name in (VISITOR, porch.STRANGER)
    }
    lead_in = ["--lead-in", _LEAD_IN_S]
    for count in (1, 30, 300):
        files = [attempts[VISITOR]] * count
        yield "verify", f"{count:,} x 3 s", ["verify", bundle, *files, *lead_in]
    for count in (20, 200):
        root = folder / f"attempts-{count}"
        for name, path in attempts.items():
            (root / name).mkdir(parents=True)
            for number in range(count // len(attempts)):
                shutil.copy(path, root / name / f"{number}.wav")
        arguments = [bundle, root, *lead_in, "--jobs", 1, "--out", folder / f"report-{count}"]
        yield "evaluate recordings", f"{count} x 3 s", ["evaluate", "recordings", *arguments]
