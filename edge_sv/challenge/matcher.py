"""Holds an answer against the asked strings and their rivals, in one vocabulary."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edge_sv.audio.percentile import percentile
from edge_sv.challenge.grammar import (
    APOLOGY,
    FILLER_COST,
    Graph,
    Lexicon,
    Mark,
    Search,
    any_digits,
    asked_strings,
)
from edge_sv.challenge.recogniser import BACKGROUND, STEP_S

SHORTEST = 4

Spans = tuple[tuple[float, float], ...]

_MOST_REPEATS = 2
_MOST_RESTARTS = 1
_APOLOGY_COST = 0.5
_LOUD_WITHIN_DB = 10.0
_ABOVE_PAUSES_DB = 15.0
# From the start of a step's first frame to the stretch that the step stands for.
_STEP_OFFSET_S = 0.0125
_ROUNDING = 0.01


@dataclass(frozen=True)
class Limits:
    """How much worse the asked string may fit, in log-likelihood."""

    # Than the best of all digit strings.
    slack: float
    # Less after a fresh start, or if a digit seems missing or extra. Otherwise the end of "one"
    # could pass for a whole "nine", and a recital for a string that begins a digit later.
    tight_slack: float
    # Than free speech, for each step of its digits. Other loud speech counts against it: there is
    # room for an "um", but not for a speech that happens to contain the digits.
    misfit: float
    # Whether a string that no other fits better matches in its last sound, before any quiet.
    eager: bool = False


@dataclass(frozen=True)
class Vocabulary:
    lexicon: Lexicon
    limits: Limits
    limits_of_shortest: Limits

    @cached_property
    def rivals(self) -> Graph:
        return any_digits(self.lexicon)

    def limits_for(self, string: str) -> Limits:
        return self.limits if len(string) > SHORTEST else self.limits_of_shortest


class Matcher:
    """Takes an answer step by step. Once `matched` is set, it takes no more."""

    def __init__(self, vocabulary: Vocabulary, candidates: Sequence[str]) -> None:
        self.matched: str | None = None
        self.spans_s: Spans = ()
        self.margin = -np.inf  # the most slack that was left against the rivals
        self._vocabulary, self._candidates = vocabulary, candidates
        # Remembering the way through hundreds of strings would take tens of megabytes.
        alone = len(candidates) == 1
        self._asked = Search(asked_strings(candidates, vocabulary.lexicon), traceable=alone)
        self._traceable = {candidates[0]: self._asked} if alone else {}
        self._rivals = Search(vocabulary.rivals)
        self._slacks = np.array([vocabulary.limits_for(string).slack for string in candidates])
        self._evidence: list[np.ndarray] = []
        self._levels_db: list[float] = []
        self._doubted: list[bool] = []

    @property
    def steps(self) -> int:
        return self._asked.steps

    def advance(self, evidence: np.ndarray, level_db: float, doubted: bool) -> None:
        """A step is `doubted` if direction says that it is not the visitor's speech."""
        if self.matched:
            return
        self._evidence.append(evidence)
        self._levels_db.append(level_db)
        self._doubted.append(doubted)
        before = self._rivals.best_score
        self._rivals.advance(evidence)
        # An apology fits a little worse than the best rival, so it can never gain on them.
        gain = self._rivals.best_score - before
        evidence[APOLOGY] = max(evidence[APOLOGY], gain - _APOLOGY_COST)
        self._asked.advance(evidence)
        # A doubtful answer is over only when the visitor is quiet; a NaN never counts as quiet.
        if evidence[BACKGROUND] >= 0:
            self._judge()
        if self._vocabulary.limits.eager and not self.matched:
            self._judge_eagerly()

    @property
    def digits_heard(self) -> int:
        """How many digits, right or wrong, have been begun so far."""
        path = self._rivals.trace(int(self._rivals.scores.argmax()))
        return int(np.count_nonzero(self._rivals.graph.marks[path] == Mark.DIGIT))

    def free_reading(self) -> tuple[float, str, Spans]:
        """The best of all digit strings, whatever was asked: its score, digits and their places."""
        graph, best = self._rivals.graph, int(self._rivals.scores.argmax())
        path = self._rivals.trace(best)
        ways = [digit for digit, said in self._vocabulary.lexicon.items() for _ in said]
        begun_by = dict(zip(np.flatnonzero(graph.marks == Mark.DIGIT).tolist(), ways, strict=True))
        string = "".join(begun_by.get(state, "") for state in path)
        spans_s = _spans_s(graph.sounds[path], graph.marks[path]) if string else ()
        return float(self._rivals.scores[best]), string, spans_s

    @property
    def digits_to_come(self) -> int | None:
        """How many a right answer has still to begin, slips aside. None if it is a wrong one."""
        best = int(self._asked.scores.argmax())
        if self._asked.scores[best] + self._slacks.max() >= self._rivals.best_score:
            return int(self._asked.graph.to_come[best])
        return None

    @property
    def about_to_match(self) -> bool:
        """Whether the last digit is under way, and all so far fits."""
        scores, finals = _in_last_digit(self._asked), self._asked.graph.finals
        best = int(finals.searchsorted(scores.argmax()))
        if self.matched or not scores.max() + self._slacks[best] >= self._rivals.best_score:
            return False
        string = self._candidates[best]
        sounds, _ = self._path(string, ended=False)
        return self._misfit(sounds) <= self._vocabulary.limits_for(string).misfit

    def _judge(self) -> None:
        finished = self._asked.scores[self._asked.graph.finals] + self._slacks
        best = int(finished.argmax())
        margin = float(finished[best] - self._rivals.best_score)
        if not margin >= 0:
            self.margin = max(self.margin, margin)
            return
        string = self._candidates[best]
        limits = self._vocabulary.limits_for(string)
        sounds, marks = self._path(string, ended=True)
        counts = np.bincount(marks, minlength=len(Mark))
        if counts[Mark.RESTART] or self.digits_heard != counts[Mark.DIGIT]:
            margin -= limits.slack - limits.tight_slack
        self.margin = max(self.margin, margin)
        if margin < 0:
            return
        searching = counts[Mark.REPEAT] > _MOST_REPEATS or counts[Mark.RESTART] > _MOST_RESTARTS
        if searching or not self._misfit(sounds) <= limits.misfit:
            self._slacks[best] = -np.inf
        else:
            self.matched, self.spans_s = string, _spans_s(sounds, marks)

    def _judge_eagerly(self) -> None:
        """Every slip costs something, so only a plain answer can be the best of all readings."""
        graph = self._asked.graph
        scores = self._asked.scores.take(graph.last_sounds)
        if not scores.max() >= self._rivals.best_score - _ROUNDING:
            return
        best = int(graph.finals.searchsorted(graph.last_sounds[scores.argmax()]))
        string = self._candidates[best]
        limits, (sounds, marks) = self._vocabulary.limits_for(string), self._path(string, False)
        if limits.eager and self._slacks[best] > 0 and self._misfit(sounds) <= limits.misfit:
            self.matched, self.spans_s, self.margin = string, _spans_s(sounds, marks), limits.slack

    def _path(self, string: str, ended: bool) -> tuple[np.ndarray, np.ndarray]:
        """Each step's sound and mark, if this string was said, or is being said."""
        if string not in self._traceable:
            self._traceable = {string: Search(asked_strings([string], self._vocabulary.lexicon))}
        search = self._traceable[string]
        for evidence in self._evidence[search.steps :]:
            search.advance(evidence)
        path = search.trace(
            search.graph.finals[0] if ended else int(_in_last_digit(search).argmax())
        )
        return search.graph.sounds[path], search.graph.marks[path]

    def _misfit(self, sounds: np.ndarray) -> float:
        in_digit = sounds > BACKGROUND
        fit = np.array(self._evidence)[np.arange(len(sounds)), sounds]
        levels_db = np.array(self._levels_db)
        loud = levels_db > percentile(levels_db[in_digit], 75) - _LOUD_WITHIN_DB
        # Before the digits set the level, the network may take any voice for a distant one.
        prominent = levels_db > percentile(levels_db, 10) + _ABOVE_PAUSES_DB
        fit[loud & prominent & ~in_digit & ~np.array(self._doubted)] = -FILLER_COST
        return float(-fit[loud | in_digit].sum() / in_digit.sum())


def _in_last_digit(search: Search) -> np.ndarray:
    return np.where(search.graph.to_come == 0, search.scores, -np.inf)


def _spans_s(sounds: np.ndarray, marks: np.ndarray) -> Spans:
    """Where the digits that count lie: after any fresh start, the last saying of each."""
    marked = np.flatnonzero(marks)
    lengths = np.add.reduceat((sounds > BACKGROUND).astype(int), marked)
    spans: list[tuple[int, int]] = []
    for start, length in zip(marked.tolist(), lengths.tolist(), strict=True):
        match marks[start]:
            case Mark.DIGIT:
                spans.append((start, start + length))
            case Mark.REPEAT:
                spans.pop()
            case Mark.RESTART:
                spans.clear()
    return tuple((a * STEP_S + _STEP_OFFSET_S, b * STEP_S + _STEP_OFFSET_S) for a, b in spans)
