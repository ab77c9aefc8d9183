"""How long `edge-sv try` keeps its user waiting."""

import time
from statistics import median

import numpy as np

from edge_sv.audio.pcm import sample_count
from edge_sv.errors import EdgeSvError
from edge_sv.lab.evaluation.report import Cell, Table
from edge_sv.lab.simulation import porch
from edge_sv.lab.simulation.laptop import Laptop, trying
from edge_sv.lab.speed import visitor
from edge_sv.lab.speed.process import peak_memory_mb
from edge_sv.trainer.reading import TAKE_S

_ANSWERS = 10


def measure() -> Table:
    with trying() as laptop:
        began_s = time.monotonic()
        laptop.line_with("Each take lasts")
        start_s = time.monotonic() - began_s
        enrolling_s = read_aloud(laptop)
        laptop.press_enter()
        waits_s = [_answer(laptop) for _ in range(_ANSWERS)]
        peak_mb = peak_memory_mb(laptop.process.pid)
    columns = ["To the first text (s)", "Last take to enrolled (s)", "Last word to verdict (s)"]
    row: list[Cell] = [start_s, enrolling_s, median(waits_s), peak_mb]
    note = (
        f"Through PortAudio, ALSA and PulseAudio, whose own delays are included. The median of "
        f"{_ANSWERS} answers."
    )
    return Table("try", [*columns, "Peak memory (MB)"], [row], note, decimals=[2, 2, 2, 0])


def read_aloud(laptop: Laptop) -> float:
    """Enrol the visitor. Returns the seconds from the end of the last take."""
    laptop.say(porch.street_noise(120, 35))
    clips = porch.clips(visitor.VISITOR, "enrolment")
    for take in (clips[:3], clips[3:]):
        laptop.press_enter()
        laptop.line_with("Go ahead")
        ends_s = time.monotonic() + TAKE_S
        laptop.say(porch.heard(np.concatenate(take)[: sample_count(8.5)], 0.3))
        if "usable" not in (verdict := laptop.line_with(" s of speech")):
            raise EdgeSvError(f"`try` refused a take: {verdict}")
    laptop.line_with("enrolled")
    return time.monotonic() - ends_s


def _answer(laptop: Laptop) -> float:
    pcm, spoken_s = visitor.answer(laptop.asked_digits())
    ends_s = time.monotonic() + spoken_s
    laptop.say(pcm)
    laptop.line_with("OPEN", "LOCKED")
    wait_s = time.monotonic() - ends_s
    if "once more" not in laptop.line_with("\n"):  # A second challenge comes by itself.
        laptop.press_enter()
    return wait_s
