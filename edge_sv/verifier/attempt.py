"""One attempt, from its first sample to the answer that is worth scoring."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from edge_sv.audio.activity import FRAME_SAMPLES, speech_frames
from edge_sv.audio.pcm import RATE_HZ, sample_count, to_float
from edge_sv.audio.stft import HOP, HOP_S, whole_hops
from edge_sv.challenge.check import DigitCheck, DigitResult
from edge_sv.spatial.listener import Frames, Listener, LiveBeam
from edge_sv.speaker.answer import Answer
from edge_sv.verifier.decision import Recording
from edge_sv.verifier.endpoint import Endpoint

_PAUSE_AFTER_SPEECH_S = 0.8
_PAUSE_BETWEEN_DIGITS_S = 2.8
_SEVERAL = 3
_EDGE_S = 0.06  # around a digit: its weak first and last sounds tell voices apart too


@dataclass(frozen=True)
class Pace:
    """Audio is worked on in steps that it alone sets, so block size cannot change the result.

    Long steps are cheap, and are doubled while several digits are to come. Short ones take over
    once the end may be near, to answer quickly.
    """

    long_hops: int
    short_hops: int
    enough_speech_s: float


@dataclass(frozen=True)
class Outcome:
    answer: Answer
    elsewhere_s: float = 0.0  # speech from other directions
    digits: DigitResult | None = None


class Attempt(ABC):
    """Collects pcm until the answer is over. A `digit_check` has been told what to expect."""

    def __init__(
        self, lead_in: np.ndarray, deadline_s: float, pace: Pace, digit_check: DigitCheck | None
    ) -> None:
        self._lead_in, self._pace, self._digit_check = lead_in, pace, digit_check
        self._pcm = np.empty((sample_count(deadline_s), lead_in.shape[1]), np.int16)
        self._filled = self._done = 0
        self._long_hops = pace.long_hops * (2 if digit_check else 1)
        self.nearly_done = False

    @property
    def recording(self) -> Recording:
        pcm = np.concatenate([self._lead_in, self._pcm[: self._filled]])
        return Recording(pcm, len(self._lead_in) / RATE_HZ)

    @property
    def wanted_samples(self) -> int:
        """Until the next step, or the deadline."""
        return min(self._step_end, len(self._pcm)) - self._filled

    @property
    def _step_end(self) -> int:
        return self._done + HOP * (self._pace.short_hops if self.nearly_done else self._long_hops)

    def feed(self, pcm: np.ndarray) -> bool:
        """Whether the attempt is over."""
        taken = pcm[: len(self._pcm) - self._filled]
        self._pcm[self._filled : self._filled + len(taken)] = taken
        self._filled += len(taken)
        while (end := self._step_end) <= self._filled:
            if self._step(self._pcm[self._done : end]):
                self._filled = end
                return True
        return self._filled == len(self._pcm)

    def finish(self) -> Outcome:
        if len(rest := whole_hops(self._pcm[self._done : self._filled])):
            self._step(rest)
        digits = self._digit_check.finish() if self._digit_check else None
        counted = np.ones(self._done // HOP, bool)
        if digits and digits.matched:
            # Only the voice that said the digits counts, whoever spoke before, between or after.
            counted = _within(digits.spans_s, len(counted))
        return self._outcome(counted, digits)

    def _step(self, pcm: np.ndarray) -> bool:
        self._done += len(pcm)
        return self._work_on(pcm)

    def _keep_pace_with(self, check: DigitCheck) -> None:
        to_come = check.fewest_to_come
        self.nearly_done = to_come == 0
        self._long_hops = self._pace.long_hops * (2 if _SEVERAL <= to_come < math.inf else 1)

    @abstractmethod
    def _work_on(self, pcm: np.ndarray) -> bool:
        """Take the next whole hops, and say whether the answer is over."""

    @abstractmethod
    def _outcome(self, counted: np.ndarray, digits: DigitResult | None) -> Outcome:
        """`counted` has a flag for each hop."""


class MonoAttempt(Attempt):
    """There is no direction to follow, so without digits only the deadline ends it."""

    def _work_on(self, pcm: np.ndarray) -> bool:
        if not (check := self._digit_check):
            return False
        if check.feed(to_float(pcm[:, 0])):
            return True
        self._keep_pace_with(check)
        # Afresh each time, since what counts as speech depends on all that has been heard.
        endpoint = Endpoint(math.inf)
        endpoint.hear(speech_frames(to_float(self._pcm[: self._done, 0]))[:: HOP // FRAME_SAMPLES])
        return _has_given_up(check, endpoint)

    def _outcome(self, counted: np.ndarray, digits: DigitResult | None) -> Outcome:
        pcm = self._pcm[: self._done]
        return Outcome(Answer.from_one_microphone(pcm, counted), digits=digits)


class DoorAttempt(Attempt):
    """Follows speech from the door, and the digits in it, and ends as soon as the answer has."""

    def __init__(
        self,
        lead_in: np.ndarray,
        deadline_s: float,
        pace: Pace,
        digit_check: DigitCheck | None,
        listener: Listener,
    ) -> None:
        super().__init__(lead_in, deadline_s, pace, digit_check)
        self._listener = listener
        self._beam = LiveBeam(listener.lead_in) if digit_check else None
        self._endpoint = Endpoint(math.inf if digit_check else pace.enough_speech_s)
        self._frames: list[Frames] = []

    def _work_on(self, pcm: np.ndarray) -> bool:
        frames, check = self._listener.feed(pcm), self._digit_check
        self._frames.append(frames)
        self._endpoint.hear(frames.estimate.visitor_speaks)
        if not (check and self._beam):
            long_step_s = self._pace.long_hops * HOP_S
            self.nearly_done = self._endpoint.reached(_PAUSE_AFTER_SPEECH_S, long_step_s)
            return self._endpoint.reached(_PAUSE_AFTER_SPEECH_S)
        if check.feed(self._beam.feed(frames), frames.estimate.visitor):
            return True
        self._keep_pace_with(check)
        return _has_given_up(check, self._endpoint)

    def _outcome(self, counted: np.ndarray, digits: DigitResult | None) -> Outcome:
        if not self._frames:
            return Outcome(Answer(self._pcm[:0], counted, 0.0), digits=digits)
        self._frames = [frames := Frames.join(self._frames)]  # Frees the parts.
        answer = Answer(
            self._pcm[: self._done],
            frames.estimate.worth_keeping & counted,
            float((frames.estimate.visitor_speaks & counted).sum() * HOP_S),
            frames,
            self._listener.lead_in,
        )
        return Outcome(answer, float(frames.estimate.other_speaks.sum() * HOP_S), digits)


def _has_given_up(check: DigitCheck, endpoint: Endpoint) -> bool:
    """Whether a visitor who has not said the right digits has stopped speaking."""
    return endpoint.reached(_PAUSE_AFTER_SPEECH_S) and (
        not check.midway or endpoint.reached(_PAUSE_BETWEEN_DIGITS_S)
    )


def _within(spans_s: tuple[tuple[float, float], ...], frames: int) -> np.ndarray:
    centres_s = np.arange(frames)[:, None] * HOP_S
    starts_s, ends_s = np.transpose(spans_s)
    return ((starts_s - _EDGE_S <= centres_s) & (centres_s <= ends_s + _EDGE_S)).any(axis=1)
