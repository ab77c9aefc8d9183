"""From finished answers to decisions. A visit has one answer, or two that are judged together."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from edge_sv.bundle import Bundle
from edge_sv.challenge.check import DigitCheck, DigitResult
from edge_sv.challenge.loudspeaker import LoudspeakerCheck, second_margin
from edge_sv.challenge.loudspeaker_cues import SourceCues
from edge_sv.errors import EdgeSvError
from edge_sv.spatial.calibration import Calibration
from edge_sv.speaker.answer import Answer
from edge_sv.speaker.household import Household, Scores
from edge_sv.speaker.measurement import Measurement, Scorers
from edge_sv.speaker.methods import Method
from edge_sv.verifier.admission import Ruling, rule_on_voice
from edge_sv.verifier.attempt import Outcome
from edge_sv.verifier.decision import Decision, Reason
from edge_sv.verifier.screening import unscorable

_LIKELIEST_MEMBERS = 3
_COVERED = Ruling(Reason.too_little_speech, "noise covered most of the voice")
_WRONG_DIGITS = Ruling(Reason.wrong_digits, "the answer was not the digits that were asked for")
_OTHERS_DIGITS = Ruling(Reason.wrong_digits, "the digits were said in another member's own way")
_TWO_VOICES = Ruling(Reason.two_voices, "the two answers were not in one voice")
_LOUDSPEAKER = Ruling(Reason.loudspeaker, "the voice was a member's, but seemed to be played")
_BASS_COVERED = Ruling(Reason.unknown_voice, "noise covered the bass that tells a live voice")


@dataclass(frozen=True)
class _Verdict:
    ruling: Ruling
    measured: Measurement | None = None
    scores: Scores | None = None
    source: SourceCues | None = None
    loudspeaker_margin: float | None = None


@dataclass(frozen=True)
class _FirstAnswer:
    measured: Measurement
    source: SourceCues | None
    counts_for: Collection[str] | None  # None where its digits count for everybody


class Judge:
    def __init__(
        self,
        bundle: Bundle,
        calibration: Calibration | None,
        method: Method,
        digit_check: DigitCheck,
        loudspeaker_check: LoudspeakerCheck,
    ) -> None:
        self._bundle, self._calibration, self._digit_check = bundle, calibration, digit_check
        self._method, self._loudspeaker_check = method, loudspeaker_check
        voices, removed = [one.voice for one in bundle.members], [*bundle.voiceprints.values()]
        self._scorers = Scorers(bundle.models, calibration, [*voices, *removed], method)
        self._household = Household(bundle.models, voices, method, removed)
        self._awaiting_second: _FirstAnswer | None = None
        self._first: _FirstAnswer | None = None

    def expect(self, second: bool) -> None:
        """A first answer serves for one second answer, however that ends."""
        first, self._awaiting_second = self._awaiting_second, None
        if second and first is None:
            raise EdgeSvError("a second answer must follow a decision that has may_answer_again")
        self._first = first if second else None

    def decide(self, outcome: Outcome, allowed: Collection[str]) -> Decision:
        verdict, answer, digits = self._weigh(outcome, allowed), outcome.answer, outcome.digits
        ruling, names = verdict.ruling, (member.name for member in self._bundle.members)
        scores = (
            dict(zip(names, verdict.scores.members.tolist(), strict=True)) if verdict.scores else {}
        )
        accepted = ruling.reason is Reason.accepted
        digits_ok = None if digits is None else bool(digits.matched) and ruling != _OTHERS_DIGITS
        # Whatever the score and whoever it was, so that the visitor learns nothing from it.
        if scores and not (accepted or self._first or ruling.reason is Reason.wrong_digits):
            assert verdict.measured
            owners = self._owners(digits, scores)
            self._awaiting_second = _FirstAnswer(verdict.measured, verdict.source, owners)
        return Decision(
            accepted=accepted,
            user=max(scores, key=scores.__getitem__) if accepted else None,
            reason=ruling.reason,
            detail=ruling.detail,
            scores=scores,
            threshold=self._bundle.threshold,
            digits_ok=digits_ok,
            digits=digits.matched if digits and digits_ok else None,
            speech_s=round(answer.speech_s, 2),
            snr_db=round(answer.snr_db, 1) if scores else None,
            barred=ruling.barred,
            removed=ruling.removed,
            answers=2 if self._first else 1,
            may_answer_again=self._awaiting_second is not None,
            loudspeaker_margin=verdict.loudspeaker_margin,
        )

    def _weigh(self, outcome: Outcome, allowed: Collection[str]) -> _Verdict:
        if refusal := unscorable(outcome, self._calibration):
            return _Verdict(refusal)
        measured = self._scorers.measure(outcome.answer) if self._bundle.members else None
        scores = self._score(measured) if measured else None
        if scores is None and self._bundle.members:
            return _Verdict(_COVERED)
        source = self._source(outcome.answer) if scores else None
        margin = self._margin(source, scores) if source and scores else None
        if outcome.digits is not None and outcome.digits.matched is None:
            return _Verdict(_WRONG_DIGITS, measured, scores, source, margin)
        scores = scores or Scores(np.zeros(0))
        ruling = rule_on_voice(self._bundle, scores, allowed)
        if ruling.reason is Reason.accepted and not scores.is_one_voice:
            ruling = _TWO_VOICES
        if ruling.reason is Reason.accepted:
            name = self._bundle.members[scores.members.argmax()].name
            ruling = ruling if self._digits_count_for(name, outcome.digits) else _OTHERS_DIGITS
        if ruling.reason is Reason.accepted and margin is not None and not margin >= 0:
            heard = (source, self._first and self._first.source)
            ruling = _BASS_COVERED if any(x and x.bass_is_covered for x in heard) else _LOUDSPEAKER
        return _Verdict(ruling, measured, scores, source, margin)

    def _source(self, answer: Answer) -> SourceCues | None:
        """None for any method but `door`: the others judge the voice alone."""
        if self._method != "door":
            return None
        assert answer.frames and self._calibration
        return SourceCues.of(answer.frames, answer.kept, answer.beam, self._calibration)

    def _margin(self, source: SourceCues, scores: Scores) -> float:
        return second_margin(self._first_margin(scores), self._own_margin(source, scores))

    def _first_margin(self, scores: Scores) -> float:
        source = self._first and self._first.source
        return self._own_margin(source, scores) if source else 0.0

    def _own_margin(self, source: SourceCues, scores: Scores) -> float:
        voice = self._bundle.members[scores.members.argmax()].voice
        return self._loudspeaker_check.margin(source, voice.harmonics, voice.through_door)

    def _digits_count_for(self, name: str, digits: DigitResult | None) -> bool:
        first = self._first.counts_for if self._first else None
        if first is not None and name not in first:
            return False
        return digits is None or self._digit_check.counts_for(name)

    def _owners(self, digits: DigitResult | None, scores: dict[str, float]) -> list[str] | None:
        """Whom a first answer's digits count for. The next answer wipes the evidence."""
        if digits is None or digits.in_english:
            return None
        likeliest = sorted(scores, key=scores.__getitem__)[-_LIKELIEST_MEMBERS:]
        return [name for name in likeliest if self._digit_check.counts_for(name)]

    def _score(self, measured: Measurement) -> Scores | None:
        """A first answer from a loudspeaker lends the second nothing."""
        if self._first:
            together = self._household.score_together(self._first.measured, measured)
            if together is None or self._first_margin(together) >= 0:
                return together
        return self._household.score(measured)
