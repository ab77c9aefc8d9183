"""Reads the microphones on a thread of its own, so that a slow verdict loses no audio."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from edge_sv.audio.pcm import to_float
from edge_sv.errors import EdgeSvError
from edge_sv.hardware.settings import SAMPLE_TYPES, SoundSettings
from edge_sv.hardware.sound_card import PERIOD_S, Microphones, SoundCard

BATCH_S, LONG_BATCH_S = 0.24, 0.48
RETRY_S = 1.0
_SLOWEST_CARD = 1.001
_MOST_OF_BUFFER = 0.4  # The rest is for a process that is starved.


@dataclass(frozen=True)
class Overrun:
    """Audio was lost between the last block and the next."""


@dataclass(frozen=True)
class CardLost:
    """Sent once every `RETRY_S` for as long as the card cannot be read."""

    cause: str


Captured = np.ndarray | Overrun | CardLost


class Capture:
    """Posts (frames, 2) blocks of the chosen microphones that are `batch_s` long.

    Waking up is most of what waiting costs, so an idle door lets the card's buffer fill a little.
    """

    def __init__(
        self, card: SoundCard, settings: SoundSettings, post: Callable[[Captured], None]
    ) -> None:
        self.batch_s = BATCH_S
        self._hurry = threading.Event()
        self.measured_rate_hz: float | None = None
        self._card, self._settings, self._post = card, settings, post
        self._sample_type = np.dtype(SAMPLE_TYPES[settings.format])
        self._frame_bytes = settings.channels * self._sample_type.itemsize
        first, second = settings.microphones
        # Steps from the first microphone to the second, backwards if need be, with no copy.
        self._from_first = slice(first - 1, None, second - first)
        self._gain = np.float32(10 ** (settings.gain_db / 20))

    def set_pace(self, batch_s: float) -> None:
        """A shorter batch takes effect at once."""
        sooner, self.batch_s = batch_s < self.batch_s, batch_s
        if sooner:
            self._hurry.set()

    def run(self) -> None:
        while True:
            try:
                with closing(self._card.open_microphones()) as microphones:
                    while True:
                        self._stream_until_overrun(microphones)
                        self._post(Overrun())
            except EdgeSvError as error:
                self._post(CardLost(str(error)))
                time.sleep(RETRY_S)

    def _stream_until_overrun(self, microphones: Microphones) -> None:
        # The first read starts the card, and shows at once that it works.
        if not self._pass_on(microphones, -math.inf, PERIOD_S):
            return
        began_s = captured_s = time.monotonic()
        frames, longest_s = 0, max(_MOST_OF_BUFFER * microphones.buffer_s, PERIOD_S)
        while passed := self._pass_on(microphones, captured_s, longest_s):
            frames, now_s = frames + passed, time.monotonic()
            # Waking late does not push back the next batch, so no backlog builds up.
            captured_s = min(captured_s + _SLOWEST_CARD * passed / self._settings.rate_hz, now_s)
            if now_s - began_s > 2:
                self.measured_rate_hz = frames / (now_s - began_s)

    def _pass_on(self, microphones: Microphones, start_s: float, longest_s: float) -> int:
        """Post the batch that began at `start_s`. Returns its frames: zero after an overrun."""
        periods, frames, rate_hz = [], 0, self._settings.rate_hz
        # A card's period may be a little shorter than the one asked for.
        while frames < ((batch_s := min(self.batch_s, longest_s)) - PERIOD_S / 2) * rate_hz:
            # Wake a period early, so that the last read waits for the card and keeps us in step.
            sleep_s = start_s + batch_s - PERIOD_S - time.monotonic()
            if sleep_s > PERIOD_S / 2 and self._hurry.wait(sleep_s):
                self._hurry.clear()
            elif (period := microphones.read()) is None:
                return 0
            else:
                periods.append(period)
                frames += len(period) // self._frame_bytes
        samples = np.frombuffer(b"".join(periods), self._sample_type)
        block = samples.reshape(frames, -1)[:, self._from_first][:, :2]
        self._post(block if self._gain == 1 else to_float(block) * self._gain)
        return frames
