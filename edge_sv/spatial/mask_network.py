"""A small recurrent network that refines DUET's mask, and says who is speaking."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from edge_sv.audio.activity import bridge
from edge_sv.packing import load_shipped
from edge_sv.spatial.cues import BANDS, CUES_PER_BAND

_MARGIN_FRAMES = 8
_HALF = np.array(0.5, np.float32)  # A Python float would be converted anew at each frame.


@dataclass(frozen=True)
class Layer:
    weights: np.ndarray  # (inputs, outputs)
    bias: np.ndarray

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.weights + self.bias


@dataclass(frozen=True)
class MaskEstimate:
    """Probabilities, one row a frame."""

    mask: np.ndarray  # (frames, BANDS): the visitor's share of the power
    visitor: np.ndarray  # somebody speaks from the door
    elsewhere: np.ndarray  # somebody speaks from another direction

    @property
    def visitor_speaks(self) -> np.ndarray:
        return self.visitor > 0.5

    @property
    def worth_keeping(self) -> np.ndarray:
        """The visitor's speech with a generous margin: weak sounds tell voices apart too."""
        return bridge(self.visitor > 0.2, _MARGIN_FRAMES)

    @property
    def other_speaks(self) -> np.ndarray:
        return self.elsewhere > 0.5


@dataclass(frozen=True)
class MaskNetwork:
    """A dense layer and a GRU follow the scene; one small band layer, shared, makes the mask."""

    entry: Layer
    gates_from_input: Layer
    gates_from_state: Layer
    context: Layer
    band_hidden: Layer
    band_exit: Layer
    speech: Layer

    @staticmethod
    @cache
    def shipped() -> "MaskNetwork":
        return load_shipped("mask", MaskNetwork)

    def first_state(self) -> np.ndarray:
        return np.zeros(len(self.gates_from_state.weights), np.float32)

    def run(self, cues: np.ndarray, state: np.ndarray) -> tuple[MaskEstimate, np.ndarray]:
        """(frames, CUE_COUNT) cues to what they mean, and the state for the frames that follow."""
        states = self._recur(self.gates_from_input(np.maximum(self.entry(cues), 0)), state)
        per_band = np.hstack([cues[:, : CUES_PER_BAND * BANDS], self.context(states)])
        per_band = per_band.reshape(len(cues), -1, BANDS).transpose(0, 2, 1)
        mask = sigmoid(self.band_exit(np.maximum(self.band_hidden(per_band), 0))[..., 0])
        visitor, elsewhere = sigmoid(self.speech(states)).T
        return MaskEstimate(mask, visitor, elsewhere), states[-1]

    def _recur(self, incoming: np.ndarray, state: np.ndarray) -> np.ndarray:
        """The GRU's state after each frame."""
        size = len(state)
        states = np.empty((len(incoming), size), np.float32)
        for to_gates, to_fresh, after in zip(*np.hsplit(incoming, [2 * size]), states, strict=True):
            recalled = self.gates_from_state(state)
            gates = sigmoid(to_gates + recalled[: 2 * size])
            fresh = np.tanh(to_fresh + gates[:size] * recalled[2 * size :])
            state = np.add(fresh, gates[size:] * (state - fresh), out=after)
        return states


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return _HALF + _HALF * np.tanh(_HALF * logits)
