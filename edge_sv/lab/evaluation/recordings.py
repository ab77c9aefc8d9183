"""An owner's own recordings, judged against their bundle by the door's verifier.

The recordings lie in one folder a person. Whoever is not a member counts as a stranger.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from edge_sv.bundle import Bundle, read_bundle
from edge_sv.errors import EdgeSvError
from edge_sv.lab.evaluation.metrics import (
    Estimate,
    Tradeoff,
    Trials,
    bootstrap,
    rate_by_speaker,
    tradeoff,
)
from edge_sv.lab.evaluation.report import Cell, DetPlot, Report, Table
from edge_sv.lab.evaluation.runner import Runner
from edge_sv.speaker.methods import Method
from edge_sv.trainer.recordings import find_recordings, read_audio
from edge_sv.verifier import Verifier

_LISTED_FILES = 200


@dataclass(frozen=True)
class _Verdict:
    user: str | None
    reason: str
    scores: np.ndarray | None  # (members,), NaN without a score; None for a file in error


def run(
    runner: Runner,
    bundle_path: Path,
    folder: Path,
    method: Method = "door",
    lead_in_s: float = 0.0,
    channels: Sequence[int] = (),
) -> tuple[Report, list[str]]:
    """The report, and what was wrong with each file that could not be judged."""
    _verifier.cache_clear()
    bundle = _verifier(bundle_path, 2, method).bundle
    if not bundle.members:
        raise EdgeSvError(f"{bundle_path} has no members: enrol somebody and export again")
    paths = find_recordings([folder])
    labels = [_label(bundle, folder, path) for path in paths]
    tally = _Tally([member.name for member in bundle.members])
    verdicts = runner.map("Recordings", _judge, paths, bundle_path, method, lead_in_s, channels)
    for path, person, verdict in zip(paths, labels, verdicts, strict=True):
        tally.add(_printable(path.relative_to(folder)), person, verdict)
    if not tally.people:
        raise EdgeSvError(f"none of the recordings could be judged. The first: {tally.faults[0]}")
    summary = (
        f"{len(tally.people)} recordings of {len(set(tally.people))} people, judged by the method "
        f"{method} against {len(bundle.members)} members. The bundle's threshold, "
        f"{bundle.threshold:.1f}, is set to let in {100 * bundle.false_accept_rate:g} % of "
        f"strangers' attempts. Only the voice is judged, not the digits."
    )
    return _describe(tally, summary), tally.faults


def _label(bundle: Bundle, folder: Path, path: Path) -> str:
    parts = path.relative_to(folder).parts
    if len(parts) < 2:
        raise EdgeSvError(
            f"{path} is not in a person's folder: give a folder that holds NAME/recording.wav, "
            "with a NAME for each member and each stranger"
        )
    member = bundle.find(parts[0])
    return member.name if member else _printable(parts[0])


def _printable(text: object) -> str:
    """A file's name need not be valid Unicode."""
    return str(text).encode(errors="backslashreplace").decode()


@lru_cache(maxsize=2)
def _verifier(bundle_path: Path, channels: int, method: Method) -> Verifier:
    return Verifier(read_bundle(bundle_path), channels=channels, method=method)


def _judge(
    path: Path, bundle_path: Path, method: Method, lead_in_s: float, channels: Sequence[int]
) -> _Verdict:
    try:
        pcm = read_audio(path, channels)
        verifier = _verifier(bundle_path, pcm.shape[1], method)
        decision = verifier.verify(pcm, lead_in_s)
    except EdgeSvError as error:
        cause = str(error) if str(path) in str(error) else f"{path}: {error}"
        return _Verdict(None, _printable(cause), None)
    scores = [decision.scores.get(member.name, np.nan) for member in verifier.bundle.members]
    return _Verdict(decision.user, decision.reason, np.array(scores, np.float32))


class _Tally:
    """The little that is kept of each verdict."""

    def __init__(self, members: Sequence[str]) -> None:
        self.members = members
        self.people: list[str] = []
        self.users: list[str] = []  # empty where the door stayed locked
        self.scores: list[np.ndarray] = []
        self.refusals: dict[str, Counter[str]] = {}
        self.mistakes: list[list[Cell]] = []
        self.faults: list[str] = []

    def add(self, file: str, person: str, verdict: _Verdict) -> None:
        if verdict.scores is None:
            self.faults.append(verdict.reason)
            return
        self.people.append(person)
        self.users.append(verdict.user or "")
        self.scores.append(verdict.scores)
        self.refusals.setdefault(person, Counter()).update([] if verdict.user else [verdict.reason])
        if verdict.user != (person if person in self.members else None):
            outcome = f"let in as {verdict.user}" if verdict.user else verdict.reason
            best = None if np.isnan(verdict.scores).all() else float(verdict.scores.max())
            self.mistakes.append([file, outcome, best])


def _describe(tally: _Tally, summary: str) -> Report:
    tables, plots = [_at_threshold(tally), _by_person(tally)], []
    # Numbers take less room than names, and members come first so that theirs are the columns.
    numbers = {name: i for i, name in enumerate(dict.fromkeys([*tally.members, *tally.people]))}
    speakers = np.array([numbers[person] for person in tally.people], np.int32)
    trials = Trials.from_matrix(tally.scores, speakers, np.arange(len(tally.members)))
    if trials.is_target.any() and not trials.is_target.all():
        tables.insert(1, _at_any_threshold(trials))
        plots.append(DetPlot.of("All comparisons", {"These recordings": tradeoff(trials)}))
    if tally.mistakes:
        # Wrong openings matter most, so they are the last to be left off.
        rows = sorted(tally.mistakes, key=lambda row: not str(row[1]).startswith("let in"))
        tables.append(_listing("Wrong verdicts", ["File", "Verdict", "Best score"], rows))
    if tally.faults:
        tables.append(_listing("Files left out", ["Cause"], [[cause] for cause in tally.faults]))
    return Report("Your recordings", summary, tables, plots)


def _at_threshold(tally: _Tally) -> Table:
    people, users = np.array(tally.people), np.array(tally.users)
    is_member, opened = np.isin(people, tally.members), users != ""
    errors = {
        "A member was kept out": (is_member, ~opened),
        "A member was let in as another": (is_member, opened & (users != people)),
        "A stranger was let in": (~is_member, opened),
    }
    rows: list[list[Cell]] = []
    for label, (counted, failed) in errors.items():
        rate = rate_by_speaker(failed[counted], people[counted]).percent if counted.any() else None
        rows.append([label, int(failed[counted].sum()), int(counted.sum()), rate])
    return Table("At the bundle's threshold", ["Error", "Times", "Attempts", "Rate, %"], rows)


def _at_any_threshold(trials: Trials) -> Table:
    def rejects_at(rate: float) -> Estimate:
        return bootstrap(trials, lambda curve: curve.false_rejects_at(rate)).percent

    targets = int(trials.is_target.sum())
    impostors = len(trials.scores) - targets
    columns = ["EER, %", "Minimum DCF"]
    row: list[Cell] = [bootstrap(trials, Tradeoff.eer).percent, bootstrap(trials, Tradeoff.min_dcf)]
    for rate in (0.01, 0.001):
        columns.append(f"False rejects at {100 * rate:g} % false accepts, %")
        row.append(rejects_at(rate) if impostors * rate >= 1 else "too few impostor trials")
    note = (
        f"Each recording against each member: {targets} target and {impostors} impostor trials. "
        "The intervals resample people, so they mean little with only a few."
    )
    return Table("At any threshold", columns, [row], note, [1, 3, 1, 1])


def _by_person(tally: _Tally) -> Table:
    rows: list[list[Cell]] = []
    for person, attempts in Counter(tally.people).items():
        refusals = tally.refusals[person]
        role = "member" if person in tally.members else "stranger"
        reasons = ", ".join(f"{reason} {count}" for reason, count in refusals.most_common())
        rows.append([person, role, attempts, attempts - refusals.total(), reasons])
    return Table("By person", ["Name", "Counted as", "Attempts", "Let in", "Kept out for"], rows)


def _listing(title: str, columns: list[str], rows: list[list[Cell]]) -> Table:
    note = f"The first {_LISTED_FILES} of {len(rows)}." if len(rows) > _LISTED_FILES else ""
    return Table(title, columns, rows[:_LISTED_FILES], note)
