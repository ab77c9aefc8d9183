"""The product and the peer as running processes, fed through ALSA in real time."""

import math
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from edge_sv.audio.pcm import RATE_HZ, to_float
from edge_sv.errors import EdgeSvError
from edge_sv.lab.evaluation.peer import SherpaPeer, silero_model
from edge_sv.lab.rig import DoorRig, alsa_config
from edge_sv.lab.simulation import porch
from edge_sv.lab.simulation.door_speaker import DoorSpeaker
from edge_sv.lab.simulation.microphone_feed import MicrophoneFeed
from edge_sv.lab.speed import visitor
from edge_sv.lab.speed.process import cpu_s
from edge_sv.verifier import Reason

# Only the rules that would make the benchmark wait differ from the defaults.
SETTINGS: dict[str, dict[str, Any]] = {
    "challenge": {"burst": 100},
    "pins": {"relay": {"line": 13, "open_s": 0.2}},
}
SILENT = "with no verdict"  # Such a visit is counted, and has no wait.
_PEER_PATIENCE_S = 5.0
_PEER_SETTLING_S = 0.2


@dataclass(frozen=True)
class Visit:
    digits: str
    verdict: str  # As in `Reason`.
    wait_s: float  # From the last spoken sample to the relay's edge, or to the refusal.
    cpu_s: float
    spoken_s: float
    asking_s: float = 0.0  # From the press to the answer's first sample.


class ProductDoor:
    def __init__(self, rig: DoorRig) -> None:
        self._rig, self.feed, self.pid, self.ready_s = rig, rig.feed, rig.pid, rig.ready_s

    def visit(self, answer: visitor.Answering) -> Visit:
        """Its CPU time runs from before the button to the verdict, the spoken prompt included."""
        before_s, pressed_s = cpu_s(self.pid), time.monotonic()
        digits = self._rig.press()
        pcm, spoken_s = answer(digits)
        ended_s = self.feed.say(pcm) + spoken_s
        outcome = self._rig.verdict()
        spent_s = cpu_s(self.pid) - before_s
        opened = outcome.event == "opened"
        edges_s = [time_s for time_s, on in self._rig.relay_edges() if on]
        decided_s = edges_s[-1] if opened else outcome.monotonic_s
        assert decided_s is not None, "live events carry the monotonic time"
        if outcome.event == "second_chance":
            self._rig.client.suspend()  # Ends the visit sooner than walking off would.
            self._rig.client.resume()
        self._rig.client.clear_lockout()
        time.sleep(0.5)  # The relay drops, and the echo dies away.
        verdict = Reason.accepted if opened else str(outcome.reason)
        asking_s = ended_s - spoken_s - pressed_s
        return Visit(digits, verdict, decided_s - ended_s, spent_s, spoken_s, asking_s)


class PeerDoor:
    def __init__(self, pid: int, feed: MicrophoneFeed, output: Path, began_s: float) -> None:
        self.pid, self.feed, self._output = pid, feed, output
        if not (ready := self._line_after(began_s, 30)):
            raise EdgeSvError("the peer door did not start")
        self.ready_s = ready[0] - began_s

    def visit(self, answer: visitor.Answering, digits: str) -> Visit:
        """Its verdict is the first that comes after the last word; it drives no relay."""
        before_s = cpu_s(self.pid)
        pcm, spoken_s = answer(digits)
        ended_s = self.feed.say(pcm) + spoken_s
        decided_s, name = self._line_after(ended_s, _PEER_PATIENCE_S) or (math.nan, SILENT)
        spent_s = cpu_s(self.pid) - before_s
        time.sleep(_PEER_SETTLING_S)
        verdict = {"member": Reason.accepted, SILENT: SILENT}.get(name, Reason.unknown_voice)
        return Visit(digits, verdict, decided_s - ended_s, spent_s, spoken_s)

    def _line_after(self, since_s: float, patience_s: float) -> tuple[float, str] | None:
        while time.monotonic() < since_s + patience_s:
            for line in self._output.read_text().split("\n")[:-1]:
                time_s, word = line.split()
                if float(time_s) > since_s:
                    return float(time_s), word
            time.sleep(0.02)
        return None


@contextmanager
def product_door(
    folder: Path, bundle: Path, prefix: Sequence[str], speaker: DoorSpeaker | None = None
) -> Iterator[ProductDoor]:
    with DoorRig(folder, bundle, True, SETTINGS, prefix, speaker) as rig:
        rig.background(visitor.street())
        yield ProductDoor(rig)


@contextmanager
def peer_door(folder: Path, model: Path, prefix: Sequence[str]) -> Iterator[PeerDoor]:
    """It is spared two of the product's costs: its card gives 16 kHz, and it plays no sound."""
    folder.mkdir(exist_ok=True)
    fifo, enrolled, output = folder / "microphone", folder / "member.npy", folder / "verdicts.txt"
    if not enrolled.exists():
        speech = porch.heard(np.concatenate(porch.clips(visitor.VISITOR, "enrolment")))
        np.save(enrolled, SherpaPeer(model).embed(to_float(speech[:, 0])))
    (folder / "asound.conf").write_text(alsa_config(fifo))
    script = Path(__file__).with_name("peer_door.py")
    command: list[str | Path] = [
        *prefix,
        sys.executable,
        script,
        model,
        silero_model(),
        enrolled,
        "mic",
    ]
    environment = os.environ | {"ALSA_CONFIG_PATH": str(folder / "asound.conf")}
    with closing(MicrophoneFeed(fifo, RATE_HZ, "S16_LE")) as feed, output.open("w") as lines:
        feed.background(visitor.street())
        began_s = time.monotonic()
        with subprocess.Popen(command, env=environment, stdout=lines) as process:
            try:
                yield PeerDoor(process.pid, feed, output, began_s)
            finally:
                process.kill()
