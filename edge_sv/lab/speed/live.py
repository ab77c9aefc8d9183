"""The door's speed beside the peer door's, on one core and in turn."""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from edge_sv.audio.pcm import sample_count
from edge_sv.bundle import Bundle, Member, read_bundle
from edge_sv.diagnostics.bench import ANSWER_S, TimedAttempt, time_attempt
from edge_sv.lab.evaluation.peer import SherpaPeer
from edge_sv.lab.evaluation.report import Table
from edge_sv.lab.simulation import porch
from edge_sv.lab.simulation.door_speaker import DoorSpeaker
from edge_sv.lab.speed import visitor
from edge_sv.lab.speed.doors import PeerDoor, ProductDoor, Visit, peer_door, product_door
from edge_sv.lab.speed.process import cpu_s, peak_memory_mb, slowed
from edge_sv.lab.speed.targets import CROWD, Costs, Figures, WithEcho, hearing_itself, targets
from edge_sv.trainer.network.probe import probe_speech
from edge_sv.trainer.recordings import encode_audio, read_audio
from edge_sv.verifier import Verifier

_STARTS = 5
_SETTLING_S = 2.0  # The lead-in fills meanwhile.
_WAITING_S = 10.0
_SLOWDOWN = 8
_SLOW_VISITS = 3
_REPEATS = 10


def measure(
    folder: Path,
    bundle_path: Path,
    model: Path,
    visits: int,
    real: visitor.Answering | None,
    say: Callable[[str], object],
) -> list[Table]:
    """`real` gives real speakers' answers, if there are any."""
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, cores[:-1] or cores)  # The last core is the doors' own.
    prefix = ("taskset", "--cpu-list", str(cores[-1]))
    start_product = partial(product_door, folder / "product", bundle_path, prefix)
    start_peer = partial(peer_door, folder / "peer", model, prefix)
    say(f"Starting each door {_STARTS} times")
    our_starts_s, their_starts_s = [], []
    for _ in range(_STARTS):
        with start_product() as product:
            our_starts_s.append(product.ready_s)
        with start_peer() as peer:
            their_starts_s.append(peer.ready_s)
    say("The product door")
    with start_product() as product:
        ours = _exercise(product, product.visit, visits, real, median(our_starts_s))
    say("The product door, hearing its own prompt")
    with start_product(DoorSpeaker(porch.ROOM)) as product:
        time.sleep(_SETTLING_S)
        echoed = [product.visit(visitor.answer) for _ in range(visits)]
        with_echo = WithEcho(echoed, peak_memory_mb(product.pid))
    say("The peer door")
    answers = iter([visit.digits for visit in ours.all_visits])
    with start_peer() as peer:
        theirs = _exercise(
            peer,
            lambda voice: peer.visit(voice, next(answers)),
            visits,
            real,
            median(their_starts_s),
        )
    say("Stages and household size")
    bundle = read_bundle(bundle_path)
    costs = _in_turn(bundle, model, folder)
    return [
        targets(ours, theirs, costs),
        hearing_itself(with_echo, theirs, costs),
        _stages(bundle, costs.embedding_ms),
    ]


def _exercise(
    door: ProductDoor | PeerDoor,
    visit: Callable[[visitor.Answering], Visit],
    visits: int,
    real: visitor.Answering | None,
    ready_s: float,
) -> Figures:
    time.sleep(_SETTLING_S)
    before_s = cpu_s(door.pid)
    time.sleep(_WAITING_S)
    waiting_share = (cpu_s(door.pid) - before_s) / _WAITING_S
    quick = [visit(visitor.answer) for _ in range(visits)]
    by_people = [visit(real) for _ in range(visits)] if real else []
    with slowed(door.pid, _SLOWDOWN):
        slow = [visit(visitor.answer) for _ in range(_SLOW_VISITS)]
    peak_mb = peak_memory_mb(door.pid)
    return Figures(ready_s, waiting_share, quick, by_people, peak_mb, slow, door.feed.lost_s)


def _in_turn(bundle: Bundle, model: Path, folder: Path) -> Costs:
    peer, speech = SherpaPeer(model), probe_speech()[: sample_count(ANSWER_S)]
    copies = tuple(Member(f"m{number}", bundle.members[0].voice) for number in range(CROWD))
    attempts = TimedAttempt(bundle), TimedAttempt(replace(bundle, members=copies))
    by_duet = Verifier(bundle, method="duet-refined")
    file = folder / "attempt.wav"
    file.write_bytes(encode_audio(visitor.answer("47192")[0][: len(speech)], "WAV"))
    rounds = [
        [
            _cpu_ms(lambda: peer.embed(speech)),
            *(attempt.run()[0] for attempt in attempts),
            _cpu_ms(lambda: by_duet.verify(read_audio(file))),
        ]
        for _ in range(_REPEATS)
    ]
    return Costs(*np.median(rounds, axis=0).tolist())


def _cpu_ms(work: Callable[[], object]) -> float:
    began_s = time.thread_time()
    work()
    return 1e3 * (time.thread_time() - began_s)


def _stages(bundle: Bundle, embedding_ms: float) -> Table:
    times = time_attempt(bundle, _REPEATS)
    parts = times.stages_ms | {"All": times.total_ms, "Of which at the verdict": times.verdict_ms}
    return Table(
        "Stages of one attempt",
        ["Stage", "CPU (ms)", "Peer embeddings"],
        [[stage, spent_ms, spent_ms / embedding_ms] for stage, spent_ms in parts.items()],
        f"The verifier alone, fed {times.audio_s:.1f} s in 20 ms blocks with no waits between.",
        decimals=[0, 1, 2],
    )
