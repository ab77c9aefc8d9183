"""The speed benchmark's figures, each beside what it must reach."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from edge_sv.lab.evaluation.report import Cell, Table
from edge_sv.lab.speed.doors import Visit
from edge_sv.lab.speed.visitor import STREET_SNR_DB
from edge_sv.verifier import Reason

CROWD = 100
_USUAL_ANSWER_S = 2.5
_LONGEST_VISIT_MS = 5000
_SLOW_VERDICT_MS = 500
_AFTER_EVERY_STAGE = (Reason.accepted, Reason.unknown_voice)


@dataclass(frozen=True)
class Figures:
    """What one door did."""

    ready_s: float
    waiting_share: float
    visits: list[Visit]
    real_visits: list[Visit]  # by real speakers, who are no members
    peak_mb: float
    slow_visits: list[Visit]
    slow_lost_s: float

    @property
    def all_visits(self) -> list[Visit]:
        return [*self.visits, *self.real_visits, *self.slow_visits]


@dataclass(frozen=True)
class WithEcho:
    """What the product did when its microphones heard its loudspeaker."""

    visits: list[Visit]
    peak_mb: float


@dataclass(frozen=True)
class Costs:
    """Median CPU times, taken in turn in one process."""

    embedding_ms: float  # the peer's
    alone_ms: float  # an attempt, with one member
    crowd_ms: float
    duet_file_ms: float


def targets(ours: Figures, theirs: Figures, costs: Costs) -> Table:
    def beside(title: str, figure: Callable[[Figures], float], most: float) -> list[Cell]:
        return _ratio(title, figure(ours), figure(theirs), most)

    def in_embeddings(title: str, spent_ms: float, most: float) -> list[Cell]:
        return _ratio(title, spent_ms, costs.embedding_ms, most)

    visit_ms = 1e3 * (median(one.asking_s + one.wait_s for one in ours.visits) + _USUAL_ANSWER_S)
    slow_ms, their_slow_ms = (_wait_ms(door.slow_visits, 100) for door in (ours, theirs))
    slow_met = slow_ms <= _SLOW_VERDICT_MS and all(
        visit.verdict in _AFTER_EVERY_STAGE for visit in ours.slow_visits
    )
    rows: list[list[Cell]] = [
        beside("Last spoken sample to relay, median (ms)", lambda d: _wait_ms(d.visits, 50), 0.25),
        beside("The same, 95th percentile (ms)", lambda d: _wait_ms(d.visits, 95), 0.35),
        beside("CPU while waiting (ms a second)", lambda d: 1e3 * d.waiting_share, 0.25),
        beside("Peak memory (MB)", lambda d: d.peak_mb, 0.7),
        in_embeddings("CPU for one attempt, all stages, to one embedding (ms)", costs.alone_ms, 4),
        in_embeddings("The live daemon's, with prompt and capture (ms)", _cpu_ms(ours), 3.5),
        beside("Start to ready (ms)", lambda d: 1e3 * d.ready_s, 0.6),
        in_embeddings("duet-refined on a file, to one embedding (ms)", costs.duet_file_ms, 0.5),
        [
            f"Press to open, with an answer of {_USUAL_ANSWER_S} s (ms)",
            *(visit_ms, None, None, f"{_LONGEST_VISIT_MS / 1e3:g} s"),
            _met(visit_ms <= _LONGEST_VISIT_MS),
        ],
        [
            f"CPU an attempt with {CROWD} members (ms; with one, {costs.alone_ms:.1f})",
            *(costs.crowd_ms, None, costs.crowd_ms / costs.alone_ms, "at most 1.5"),
            _met(costs.crowd_ms <= 1.5 * costs.alone_ms),
        ],
        [
            "At 1/8 speed: audio lost (ms)",
            *(1e3 * ours.slow_lost_s, 1e3 * theirs.slow_lost_s, None, "none"),
            _met(not ours.slow_lost_s),
        ],
        [
            "At 1/8 speed: last word to verdict, worst (ms)",
            *(slow_ms, their_slow_ms, slow_ms / their_slow_ms, f"{_SLOW_VERDICT_MS / 1e3:g} s"),
            _met(slow_met),
        ],
    ]
    if ours.real_visits:
        title = "Real speakers' last sample to verdict, median (ms)"
        rows.insert(2, beside(title, lambda d: _wait_ms(d.real_visits, 50), 0.25))
    note = (
        f"{len(ours.visits)} visits by the member, {len(ours.real_visits)} by real strangers, and "
        f"{len(ours.slow_visits)} at 1/8 speed, with answers of "
        f"{median(visit.spoken_s for visit in ours.visits):.1f} s in street noise at "
        f"{STREET_SNR_DB} dB. Verdicts: edge-sv {_verdicts(ours.all_visits)}; "
        f"the peer {_verdicts(theirs.all_visits)}. A refusal is timed to its verdict. "
        f"Over a whole visit the peer door took {_cpu_ms(theirs):.0f} ms of CPU."
    )
    columns = ["", "edge-sv", "Peer", "Ratio", "Target", "Met"]
    return Table("Beside the peer", columns, rows, note, decimals=[0, 1, 1, 2, 0, 0])


def hearing_itself(ours: WithEcho, theirs: Figures, costs: Costs) -> Table:
    figures = {
        "Last spoken sample to relay, median (ms)": [
            _wait_ms(visits, 50) for visits in (ours.visits, theirs.visits)
        ],
        "Peak memory (MB)": [ours.peak_mb, theirs.peak_mb],
        "CPU for a visit, to one embedding (ms)": [_cpu_ms(ours), costs.embedding_ms],
    }
    rows: list[list[Cell]] = [
        [title, product, peer, product / peer] for title, (product, peer) in figures.items()
    ]
    note = (
        "As at a real door, the prompt comes back through the microphones and must be cancelled. "
        f"Verdicts: {_verdicts(ours.visits)}."
    )
    columns = ["", "edge-sv", "Peer", "Ratio"]
    return Table("When the door hears its own prompt", columns, rows, note, decimals=[0, 1, 1, 2])


def _ratio(title: str, product: float, peer: float, most: float) -> list[Cell]:
    return [title, product, peer, product / peer, f"at most {most:g}", _met(product <= most * peer)]


def _wait_ms(visits: Sequence[Visit], percentile: float) -> float:
    return 1e3 * float(np.nanpercentile([visit.wait_s for visit in visits], percentile))


def _cpu_ms(door: Figures | WithEcho) -> float:
    return 1e3 * median(visit.cpu_s for visit in door.visits)


def _verdicts(visits: Sequence[Visit]) -> str:
    counts = Counter(visit.verdict for visit in visits)
    return ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())


def _met(met: bool) -> str:
    return "yes" if met else "NO"
