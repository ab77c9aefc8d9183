"""A fixed-size memory of the latest audio."""

import numpy as np

from edge_sv.audio.pcm import RATE_HZ, sample_count, to_float, to_pcm
from edge_sv.audio.resample import resample

_SETTLING_S = 0.02  # The resampler rings where its input begins.


class Ring:
    """Holds audio at its own rate, since most of what a door hears is never asked for."""

    def __init__(self, longest_s: float, rate_hz: int, channels: int) -> None:
        self._rate_hz = rate_hz
        self._samples = np.zeros((self._count(longest_s), channels), np.float32)
        self._written = 0

    @property
    def written_s(self) -> float:
        return self._written / self._rate_hz

    def write(self, block: np.ndarray) -> None:
        capacity = len(self._samples)
        self._written += len(block)
        kept = to_float(block[-capacity:])
        start = (self._written - len(kept)) % capacity
        before_wrap = min(len(kept), capacity - start)
        self._samples[start : start + before_wrap] = kept[:before_wrap]
        self._samples[: len(kept) - before_wrap] = kept[before_wrap:]

    def latest(self, length_s: float) -> np.ndarray:
        """The last `length_s` as pcm; less if it holds less."""
        end = self._written % len(self._samples)
        start = end - min(self._count(length_s), self._written, len(self._samples))
        wrapped = self._samples[len(self._samples) + min(start, 0) :]
        samples = np.concatenate([wrapped, self._samples[max(start, 0) : end]])
        heard = resample(samples, self._rate_hz, RATE_HZ)
        return to_pcm(heard[max(len(heard) - sample_count(length_s), 0) :])

    def clear(self) -> None:
        self._written = 0

    def _count(self, length_s: float) -> int:
        return round((length_s + _SETTLING_S) * self._rate_hz)
