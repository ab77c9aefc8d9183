"""Digit strings as graphs of sounds, and the Viterbi search through them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from edge_sv.challenge.recogniser import BACKGROUND

# For each digit, each way to say it, as a row of sounds. A sound is a column of the evidence.
Lexicon = Mapping[str, Sequence[Sequence[int]]]

# Whatever lies around the digits: background or, at a price, any speech.
FILLER = -1
FILLER_COST = 3.0
# What comes between a false start and the fresh one: a wrong digit, a "sorry". `weigh` lets
# only background pass for it, and the matcher adds what the rivals say.
APOLOGY = -2
# No one step may outvote a whole digit.
_HIGHEST_COST = 8.0
_CLOSING_STEPS = 2


class Mark(IntEnum):
    """What it means to pass through a state. A marked state lasts one step."""

    NOTHING = 0
    DIGIT = 1  # one begins
    REPEAT = 2  # the last digit is about to be said again
    RESTART = 3  # the string is about to be begun again


_COSTS = {Mark.NOTHING: 0.0, Mark.DIGIT: 4.0, Mark.REPEAT: 4.0, Mark.RESTART: 4.0}


@dataclass(frozen=True)
class Graph:
    """A path starts in state 0 and spends each step in one state.

    `sources` (ways, states) lists the states that may come before each, and `to_come` the digits
    that are still to be begun after it. `finals` has one state for each string, and `last_sounds`
    the states in which a string's last digit ends.
    """

    sounds: np.ndarray
    sources: np.ndarray
    marks: np.ndarray
    to_come: np.ndarray
    finals: np.ndarray
    last_sounds: np.ndarray


class Search:
    """The best path into each state of a graph. Only a `traceable` one remembers its way."""

    def __init__(self, graph: Graph, traceable: bool = True) -> None:
        self.graph = graph
        self.scores = np.full(len(graph.sounds), -np.inf, np.float32)
        self.scores[0] = self.best_score = np.float32(0)
        self.steps = 0
        self._entry_costs = np.array([*_COSTS.values()], np.float32)[graph.marks]
        self._history: list[np.ndarray] | None = [] if traceable else None
        self._path: list[int] = []

    def advance(self, evidence: np.ndarray) -> None:
        scores = np.maximum.reduce(self.scores.take(self.graph.sources))
        scores += evidence.take(self.graph.sounds)
        scores -= self._entry_costs
        self.scores, self.best_score = scores, scores[scores.argmax()]
        self.steps += 1
        if self._history is not None:
            self._history.append(scores)

    def trace(self, state: int) -> list[int]:
        """Each step's state on the best path into `state`. Work stops where it meets the last."""
        assert self._history is not None
        tail, step = [], self.steps - 1
        while step >= 0 and not (step < len(self._path) and self._path[step] == state):
            tail.append(state)
            step -= 1
            sources = self.graph.sources[:, state]
            state = int(sources[self._history[step][sources].argmax()])
        self._path = self._path[: step + 1] + tail[::-1]
        return self._path


def weigh(logits: np.ndarray) -> np.ndarray:
    """From (steps, sounds) to the evidence for each sound and the fillers: 0 for the likeliest."""
    log_likelihoods = logits - logits.max(axis=1, keepdims=True)
    floors = np.array([-_HIGHEST_COST, -FILLER_COST], np.float32)
    fillers = np.maximum(log_likelihoods[:, BACKGROUND, None], floors)
    return np.concatenate([np.maximum(log_likelihoods, -_HIGHEST_COST), fillers], axis=1)


def asked_strings(strings: Sequence[str], lexicon: Lexicon) -> Graph:
    """Any one of `strings`, with filler around each digit and a moment of quiet at the end.

    A digit may be said again, and a string that was begun rightly may be begun again.
    """
    builder = _Builder(lexicon)
    finals, last_sounds = [], []
    for string in strings:
        builder.to_come = len(string)
        restart = builder.state(FILLER, [], Mark.RESTART)
        sources = [0, builder.state(APOLOGY, [restart])]
        for digit in string[:-1]:
            repeat = builder.state(FILLER, [], Mark.REPEAT)
            builder.to_come -= 1
            ends = builder.digit(digit, [*sources, repeat])
            pause = builder.state(FILLER, ends)
            sources = [*ends, pause]
            builder.sources[repeat] += sources
            builder.sources[restart].append(pause)
        builder.to_come = 0
        ends = builder.digit(string[-1], sources)
        sources = [*ends, builder.state(FILLER, ends)]
        for _ in range(_CLOSING_STEPS):
            sources = [builder.state(BACKGROUND, sources)]
        finals += sources
        last_sounds += ends
    return builder.graph(finals, last_sounds)


def exact_strings(strings: Sequence[str], lexicon: Lexicon) -> Graph:
    """Any one of `strings`, with filler around each digit, and no slip."""
    builder = _Builder(lexicon)
    finals = []
    for string in strings:
        sources = [0]
        for digit in string:
            ends = builder.digit(digit, sources)
            sources = [*ends, builder.state(FILLER, ends)]
        finals.append(sources[-1])
    return builder.graph(finals)


def any_digits(lexicon: Lexicon) -> Graph:
    """Every string of any length, with each digit equally likely."""
    builder = _Builder(lexicon)
    ends = [end for digit in lexicon for end in builder.digit(digit, [0])]
    for state, mark in enumerate(builder.marks):
        if mark is Mark.DIGIT or not state:
            builder.sources[state] += ends
    return builder.graph()


class _Builder:
    def __init__(self, lexicon: Lexicon) -> None:
        self.sources: list[list[int]] = []
        self.marks: list[Mark] = []
        self.to_come = 0  # for the states that are added next
        self._lexicon = lexicon
        self._sounds: list[int] = []
        self._to_come: list[int] = []
        self.state(FILLER, [])

    def state(self, sound: int, sources: list[int], mark: Mark = Mark.NOTHING) -> int:
        index = len(self.marks)
        self.sources.append([*sources] if mark else [*sources, index])
        self.marks.append(mark)
        self._sounds.append(sound)
        self._to_come.append(self.to_come)
        return index

    def digit(self, digit: str, sources: list[int]) -> list[int]:
        """Add each way to say a digit, and return their last states."""
        ends = []
        for sounds in self._lexicon[digit]:
            state = self.state(sounds[0], sources, Mark.DIGIT)
            for sound in sounds:
                state = self.state(sound, [state])
            ends.append(state)
        return ends

    def graph(self, finals: Sequence[int] = (), last_sounds: Sequence[int] = ()) -> Graph:
        ways = max(map(len, self.sources))
        sources = np.array([(row * ways)[:ways] for row in self.sources]).T.copy()
        to_come = np.array([max(self._to_come), *self._to_come[1:]])
        ends = np.array(finals, int), np.array(last_sounds, int)
        return Graph(np.array(self._sounds), sources, np.array(self.marks), to_come, *ends)
