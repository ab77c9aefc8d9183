"""A small causal network that says, every 20 ms, which half of which phone it hears."""

import hashlib
import math
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from edge_sv.audio.filterbank import FRAME_SAMPLES, HOP_SAMPLES, log_mel
from edge_sv.audio.pcm import FULL_SCALE, RATE_HZ
from edge_sv.packing import load_shipped, pack

PHONES = (  # noqa: SIM905
    "AA AE AH AO AW AY B CH D DH EH ER EY F G HH IH IY JH K L M N NG OW OY P R S SH T TH UH UW "
    "V W Y Z ZH"
).split()
# Sound 0 is silence, noise or somebody further off. Then come the two halves of each phone.
BACKGROUND = 0
SOUNDS = 1 + 2 * len(PHONES)

MEL_BINS = 40
FRAMES_PER_STEP = 2
INPUTS = FRAMES_PER_STEP * MEL_BINS + 1
STEP_SAMPLES = FRAMES_PER_STEP * HOP_SAMPLES
STEP_S = STEP_SAMPLES / RATE_HZ
# The network hears this many steps past the one that it names.
LAG_STEPS = 2

DB_PER_LOG_POWER = 10 / math.log(10)
# In natural logs of power.
_PEAK_DECAY_PER_STEP = 0.01
_DYNAMIC_RANGE = 16.0
_OVERLAP_SAMPLES = FRAME_SAMPLES - HOP_SAMPLES
_FEW_STEPS = 4  # So few are multiplied faster one by one.


@dataclass(frozen=True)
class CausalLayer:
    """Weights (outputs, 2 * inputs) over the present step and the one `reach` steps before."""

    weights: np.ndarray
    bias: np.ndarray
    reach: int


@dataclass(frozen=True)
class Recogniser:
    """The first layer widens the features, the last scores the sounds, the rest are residual."""

    layers: tuple[CausalLayer, ...]

    @staticmethod
    @cache
    def shipped() -> "Recogniser":
        return load_shipped("digits", Recogniser)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(pack(self)).hexdigest()


class Steps(NamedTuple):
    """For each 20 ms: a logit for each sound, and the strongest band's level in dB.

    `hidden` is what the last layer was given, which knows more of a sound than its English name.
    """

    logits: np.ndarray
    levels_db: np.ndarray
    hidden: np.ndarray


def halves(phone: str) -> tuple[int, int]:
    first = 1 + 2 * PHONES.index(phone)
    return first, first + 1


def spectrogram(signal: np.ndarray) -> np.ndarray:
    """Log mel powers, (frames, MEL_BINS), scaled so that only digital silence meets the floor."""
    return log_mel(signal * np.float32(FULL_SCALE), MEL_BINS)


def relative_to_peak(steps: np.ndarray, peak: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Features that do not depend on level: log powers under a slowly falling peak, and its rise.

    `steps` is (..., steps, 80) and `peak` (..., 1), as the step before left it. Returns the
    features, (..., steps, INPUTS), and the new peak.
    """
    decay = _PEAK_DECAY_PER_STEP * np.arange(steps.shape[-2] + 1, dtype=np.float32)
    loudest = np.concatenate([peak, steps.max(axis=-1)], axis=-1)
    peaks = np.maximum.accumulate(loudest + decay, axis=-1) - decay
    below = np.maximum(steps - peaks[..., 1:, None], -_DYNAMIC_RANGE)
    rise = np.minimum(peaks[..., 1:] - peaks[..., :-1], 4)
    return np.concatenate([below / 4 + 2, rise[..., None]], axis=-1), peaks[..., -1:]


class SoundStream:
    """Runs the network over a signal that arrives in blocks of any size."""

    def __init__(self, recogniser: Recogniser) -> None:
        self._layers = recogniser.layers
        self._matrices = [layer.weights.T.astype(np.float32, order="C") for layer in self._layers]
        self.reset()

    def reset(self) -> None:
        self._pending = np.empty(0, np.float32)
        self._peak = np.full(1, -np.inf, np.float32)
        self._levels_db = np.empty(0, np.float32)
        self._pasts = [
            np.zeros((layer.reach, layer.weights.shape[1] // 2), np.float32)
            for layer in self._layers
        ]

    def feed(self, signal: np.ndarray) -> Steps:
        samples = np.concatenate([self._pending, signal], dtype=np.float32)
        steps = max(len(samples) - _OVERLAP_SAMPLES, 0) // STEP_SAMPLES
        self._pending = samples[steps * STEP_SAMPLES :]
        if not steps:
            shapes = (0, SOUNDS), 0, (0, self._pasts[-1].shape[1])
            return Steps(*(np.empty(shape, np.float32) for shape in shapes))
        log_powers = spectrogram(samples[: steps * STEP_SAMPLES + _OVERLAP_SAMPLES])
        log_powers = log_powers.reshape(steps, -1)
        features, self._peak = relative_to_peak(log_powers, self._peak)
        logits, hidden = self._run(features)
        levels_db = np.concatenate([self._levels_db, DB_PER_LOG_POWER * log_powers.max(axis=1)])
        levels_db, self._levels_db = levels_db[:-LAG_STEPS], levels_db[-LAG_STEPS:]
        named = slice(steps - len(levels_db), None)
        return Steps(logits[named], levels_db, hidden[named])

    def _run(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        def apply(index: int, present: np.ndarray) -> np.ndarray:
            joined = np.concatenate([self._pasts[index], present])
            self._pasts[index] = joined[len(present) :]
            inputs = np.concatenate([present, joined[: len(present)]], axis=1)
            rows = inputs[:, None] if len(inputs) <= _FEW_STEPS else inputs
            product = (rows @ self._matrices[index]).reshape(len(inputs), -1)
            return product + self._layers[index].bias

        hidden = np.maximum(apply(0, features), 0)
        for index in range(1, len(self._layers) - 1):
            hidden = hidden + np.maximum(apply(index, hidden), 0)
        return apply(-1, hidden), hidden
