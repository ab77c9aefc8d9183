"""Was the string that the door asked for said, and nothing much besides?"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from edge_sv.audio.pcm import sample_count
from edge_sv.challenge.english import ENGLISH, english_evidence
from edge_sv.challenge.matcher import SHORTEST, Matcher, Spans
from edge_sv.challenge.own_digits import (
    OwnDigits,
    Shortlist,
    answer_evidence,
    background_odds,
    pause_evidence,
    standardised,
)
from edge_sv.challenge.recogniser import BACKGROUND, STEP_SAMPLES, Recogniser, SoundStream
from edge_sv.errors import EdgeSvError

LONGEST = 10
MOST_CANDIDATES = 1000
LONGEST_ANSWER_S = 30.0

_DIRECTION_WEIGHT = 2.0
_LEAST_PROBABILITY = 1e-3
_FLUSH_STEPS = 8
# One vocabulary may end a word at a silence within it, this long before another does.
_GRACE_STEPS = 25


@dataclass(frozen=True)
class DigitResult:
    """`matched` was said `in_english`, or in the own digits of those `taught_by`, or both.

    Only a few members' digits were searched: ask `DigitCheck.counts_for` about any one member.
    `spans_s` hold the digits that count, from the first sample fed. `margin` is the slack left
    against rivals.
    """

    matched: str | None
    spans_s: Spans
    margin: float
    in_english: bool = False
    taught_by: frozenset[str] = frozenset()


def check_candidates(candidates: Sequence[str]) -> None:
    if isinstance(candidates, str) or not 1 <= len(candidates) <= MOST_CANDIDATES:
        raise EdgeSvError(f"a challenge must be a list of 1 to {MOST_CANDIDATES} digit strings")
    if not all(re.fullmatch(f"[0-9]{{{SHORTEST},{LONGEST}}}", string) for string in candidates):
        raise EdgeSvError(f"a challenge must be {SHORTEST} to {LONGEST} digits, such as 47192")


class DigitCheck:
    """Follows one answer at a time, in blocks of any size and at any level."""

    def __init__(self, recogniser: Recogniser | None = None) -> None:
        self._recogniser = recogniser or Recogniser.shipped()
        self._sounds = SoundStream(self._recogniser)

    def begin(
        self, candidates: Sequence[str], own_digits: Mapping[str, OwnDigits] | None = None
    ) -> None:
        """Start listening for any one of these strings, in English or in a member's own digits."""
        check_candidates(candidates)
        self._own_digits = dict(own_digits or {})
        for member, own in self._own_digits.items():
            if own.recogniser_digest != self._recogniser.digest:
                raise EdgeSvError(
                    f"the digits of {member} were taught to another recogniser: export again"
                )
        self._candidates = tuple(candidates)
        self._english = Matcher(ENGLISH, self._candidates)
        self._shortlist = Shortlist(self._own_digits)
        self._taught: dict[str, Matcher] = {}
        self._templates: dict[str, np.ndarray] = {}
        self._following = [self._english]
        self._first_match: Matcher | None = None
        self._hidden: list[np.ndarray] = []
        self._background: list[float] = []
        self._levels_db: list[float] = []
        self._doubts: list[float] = []
        self._from_door: list[float] = []
        self._samples_left = sample_count(LONGEST_ANSWER_S)
        self._last_step = -1
        self._over = False
        self._sounds.reset()

    def feed(self, signal: np.ndarray, from_door: np.ndarray | None = None) -> bool:
        """True once the last digit of a right answer has ended. Later audio changes nothing.

        `from_door` continues the probabilities, one for each 20 ms from the first sample on, that
        somebody speaks from the door. They must not lag the signal.
        """
        if self._over or not self._samples_left:
            return self._over
        signal = signal[: self._samples_left]
        self._samples_left -= len(signal)
        steps = self._sounds.feed(signal)
        if from_door is not None:
            self._from_door += from_door.tolist()
        first = len(self._doubts)
        self._doubts += map(self._doubt, range(first, first + len(steps.logits)))
        self._levels_db += steps.levels_db.tolist()
        doubts = np.array(self._doubts[first:], np.float32)
        steps.logits[:, BACKGROUND] += doubts
        if self._own_digits:
            self._hidden += list(steps.hidden)
            self._background += background_odds(steps.logits).tolist()
        self._over = any(map(self._step, enumerate(english_evidence(steps.logits), first)))
        return self._over

    def finish(self) -> DigitResult:
        """The verdict. A recording may stop as soon as its last digit does."""
        self.feed(np.zeros(_FLUSH_STEPS * STEP_SAMPLES, np.float32))
        if (first := self._first_match) is None:
            return DigitResult(None, (), max(matcher.margin for matcher in self._following))
        return DigitResult(
            first.matched,
            first.spans_s,
            first.margin,
            self._english.matched == first.matched,
            frozenset(name for name, own in self._taught.items() if own.matched == first.matched),
        )

    def as_heard(self) -> tuple[str, Spans]:
        """After `finish`: the digits that count, or for a wrong answer those that fit it best."""
        if (first := self._first_match) and first.matched:
            return first.matched, first.spans_s
        return max(matcher.free_reading() for matcher in self._following)[1:]

    def counts_for(self, member: str) -> bool:
        """After `finish`: whether the match stands if the voice is this member's.

        English counts for everybody, and a member's own digits for that member only.
        """
        if self._first_match is None:
            return False
        if self._english.matched == self._first_match.matched:
            return True
        if member not in self._own_digits:
            return False
        matcher = self._caught_up(member, self._last_step)
        # The answer ended on another's match, perhaps before this one had heard its closing quiet.
        for evidence in pause_evidence(self._own_digits[member], _FLUSH_STEPS):
            matcher.advance(evidence, min(self._levels_db), doubted=True)
        return matcher.matched == self._first_match.matched

    @property
    def fewest_to_come(self) -> float:
        """The digits that a right answer has still to begin. Infinite once it is a wrong one."""
        return min(self._digits_to_come(), default=math.inf)

    @property
    def midway(self) -> bool:
        """Whether the visitor has more to say, so that a silence is only a pause."""
        if to_come := self._digits_to_come():
            return any(to_come)
        heard = max(matcher.digits_heard for matcher in self._following)
        return heard < max(map(len, self._candidates))

    def _digits_to_come(self) -> list[int]:
        """In each vocabulary in which the answer is still a right one."""
        counts = (matcher.digits_to_come for matcher in self._following)
        return [count for count in counts if count is not None]

    def _doubt(self, step: int) -> float:
        """How strongly direction says that this step is not the visitor's speech."""
        probability = max(self._from_door[step + 1 : step + 4], default=1.0)
        log_odds = math.log(
            (1 + _LEAST_PROBABILITY - probability) / (probability + _LEAST_PROBABILITY)
        )
        return max(_DIRECTION_WEIGHT * (log_odds + 1), 0.0)

    def _step(self, numbered: tuple[int, np.ndarray]) -> bool:
        """Whether the answer is over."""
        step, evidence = numbered
        self._last_step = step
        self._english.advance(evidence, self._levels_db[step], self._doubts[step] > 0)
        if self._own_digits:
            if self._background[step] < 0:
                self._shortlist.hear_speech(self._hidden[step])
            taught = (self._caught_up(member, step) for member in self._shortlist.names)
            self._following = [self._english, *taught]
        first = self._first_match or next((m for m in self._following if m.matched), None)
        self._first_match = first
        if first is None:
            return False
        # One member's digits may match just before those of the member who is speaking.
        close = any(matcher.about_to_match for matcher in self._following)
        return not close or step >= first.steps + _GRACE_STEPS

    def _caught_up(self, member: str, step: int) -> Matcher:
        own = self._own_digits[member]
        if member not in self._taught:
            self._taught[member] = Matcher(own.vocabulary, self._candidates)
            self._templates[member] = own.templates.astype(np.float32)
        matcher, templates = self._taught[member], self._templates[member]
        if not matcher.matched and matcher.steps <= step:
            new = slice(matcher.steps, step + 1)
            heard = standardised(np.array(self._hidden[new]), own.centre, own.spread)
            evidence = answer_evidence(heard @ templates.T, np.array(self._background[new]))
            for row, level_db, doubt in zip(
                evidence, self._levels_db[new], self._doubts[new], strict=True
            ):
                matcher.advance(row, level_db, doubt > 0)
        return matcher
