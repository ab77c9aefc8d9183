"""Feed blocks of audio, get a decision."""

from collections.abc import Collection, Sequence

import numpy as np

from edge_sv.audio.health import channel_fault
from edge_sv.audio.pcm import RATE_HZ, sample_count, to_pcm
from edge_sv.audio.resample import Resampler
from edge_sv.audio.ring import Ring
from edge_sv.audio.stft import HOP_S
from edge_sv.bundle import Bundle
from edge_sv.challenge.check import DigitCheck
from edge_sv.challenge.loudspeaker import LoudspeakerCheck
from edge_sv.errors import EdgeSvError
from edge_sv.spatial.listener import Listener
from edge_sv.speaker.methods import METHODS, ONE_MICROPHONE_METHODS, Method
from edge_sv.verifier.attempt import Attempt, DoorAttempt, MonoAttempt, Outcome, Pace
from edge_sv.verifier.decision import Decision, Recording
from edge_sv.verifier.judge import Judge

LEAD_IN_S = 1.5
MAX_DEADLINE_S = 30.0
_RATES_HZ = range(8_000, 384_001)
_GREETING_WINDOW_S = 1.0
_GREETING_S = 0.5
# The door answers quickly. The papers' methods, which need more speech, take long, cheap steps.
_DOOR_PACE = Pace(long_hops=12, short_hops=2, enough_speech_s=2.5)
_PAPER_PACE = Pace(long_hops=50, short_hops=50, enough_speech_s=10.0)


class Verifier:
    """Judges attempts against a bundle's members. Not thread-safe: give each stream its own."""

    def __init__(
        self,
        bundle: Bundle,
        *,
        rate_hz: int = RATE_HZ,
        channels: int = 2,
        method: Method = "door",
        digit_check: DigitCheck | None = None,
        loudspeaker_check: LoudspeakerCheck | None = None,
    ) -> None:
        _check_setup(bundle, rate_hz, channels, method)
        self.bundle = bundle
        self.last_attempt: Recording | None = None
        self.last_outcome: Outcome | None = None
        self._rate_hz, self._channels, self._method = rate_hz, channels, method
        calibration = None if method in ONE_MICROPHONE_METHODS else bundle.calibration
        self._calibration = calibration
        self._digit_check = digit_check or DigitCheck()
        loudspeaker_check = loudspeaker_check or LoudspeakerCheck.shipped()
        self._judge = Judge(bundle, calibration, method, self._digit_check, loudspeaker_check)
        self._resampler = Resampler(rate_hz, RATE_HZ, channels)
        self._ring = Ring(LEAD_IN_S + _GREETING_WINDOW_S, rate_hz, channels)
        self._decided_at_s = 0.0  # on the ring's clock
        self._attempt: Attempt | None = None
        self._allowed: set[str] = set()

    def feed(self, block: np.ndarray) -> Decision | None:
        """Take (samples, channels) of int16, int32 or float, and decide if that ends an attempt.

        Between attempts this only remembers the lead-in.
        """
        block = self._checked(block)
        if self._attempt is None:
            self._ring.write(block)
            return None
        pcm = to_pcm(self._resampler.feed(block))
        return self._decide(self._attempt) if self._attempt.feed(pcm) else None

    def begin(
        self,
        digits: str | Sequence[str] | None = None,
        users: Collection[str] | None = None,
        deadline_s: float = 8.0,
        second: bool = False,
    ) -> None:
        """Start an attempt that ends within `deadline_s` of audio.

        The visitor must say one of the strings in `digits`, and be one of `users`. Only None
        waives either, so a list that comes out empty cannot open the door to any speech.
        A `second` answer follows a decision with `may_answer_again`, and is judged with the first.
        """
        self.cancel()
        self._judge.expect(second)
        self.last_outcome = None  # Its frames would add to the peak of memory.
        if not 0 < deadline_s <= MAX_DEADLINE_S:
            raise EdgeSvError(f"the deadline must be above 0 and at most {MAX_DEADLINE_S:g} s")
        self._allowed = self._names(users)
        check = None if digits is None else self._expecting(digits)
        self._resampler.flush()
        lead_in = self._ring.latest(LEAD_IN_S)
        pace = _DOOR_PACE if check or self._method == "door" else _PAPER_PACE
        if self._calibration is None:
            self._attempt = MonoAttempt(lead_in, deadline_s, pace, check)
        else:
            self._attempt = DoorAttempt(lead_in, deadline_s, pace, check, self._listener(lead_in))

    def finish(self) -> Decision:
        """Decide now, on what has been heard."""
        if self._attempt is None:
            raise EdgeSvError("no attempt is under way: call begin() first")
        self._attempt.feed(to_pcm(self._resampler.flush()))
        return self._decide(self._attempt)

    @property
    def nearly_done(self) -> bool:
        """Whether the end may be near. Until then, blocks of 240 ms cost less and lose no time."""
        return self._attempt is not None and self._attempt.nearly_done

    @property
    def wanted_s(self) -> float:
        """About how much audio the next step waits for, which may as well come in one block."""
        return self._attempt.wanted_samples / RATE_HZ if self._attempt else np.inf

    def cancel(self) -> None:
        self._attempt = None

    def verify(
        self,
        samples: np.ndarray,
        lead_in_s: float = 0.0,
        digits: str | Sequence[str] | None = None,
        users: Collection[str] | None = None,
        second: bool = False,
    ) -> Decision:
        """Judge a whole recording, as if it had been heard live by a new verifier."""
        if not 0 <= lead_in_s < np.inf:
            raise EdgeSvError(f"the lead-in must be 0 seconds or more, not {lead_in_s}")
        self.cancel()
        self._ring.clear()
        self._decided_at_s = 0.0
        samples, start = self._checked(samples), round(lead_in_s * self._rate_hz)
        if start and start >= len(samples):
            raise EdgeSvError(f"the lead-in of {lead_in_s:g} s covers the whole recording")
        self.feed(samples[:start])
        self.begin(digits, users, MAX_DEADLINE_S, second)
        end = start + round((MAX_DEADLINE_S + 1) * self._rate_hz)
        return self.feed(samples[start:end]) or self.finish()

    def visitor_is_speaking(self) -> bool:
        """Whether half of the last second was speech from the door: a hands-free door's button."""
        since_decision_s = self._ring.written_s - self._decided_at_s
        if self._calibration is None or since_decision_s < _GREETING_WINDOW_S:
            return False
        window = sample_count(_GREETING_WINDOW_S)
        recent = self._ring.latest(LEAD_IN_S + _GREETING_WINDOW_S)
        frames = self._listener(recent[:-window]).feed(recent[-window:])
        speech_s = frames.estimate.visitor_speaks.sum() * HOP_S
        return bool(speech_s >= _GREETING_S) and channel_fault(recent) is None

    def _listener(self, lead_in: np.ndarray) -> Listener:
        assert self._calibration
        return Listener(self._calibration, self.bundle.models.mask, lead_in)

    def _checked(self, block: np.ndarray) -> np.ndarray:
        block = np.asarray(block)
        block = block[:, None] if block.ndim == 1 else block
        if block.shape[1:] != (self._channels,):
            problem = f"expected samples of shape (n, {self._channels}), not {block.shape}"
        elif block.dtype.kind != "f" and block.dtype not in (np.int16, np.int32):
            problem = f"samples must be int16, int32 or float, not {block.dtype}"
        elif block.dtype.kind == "f" and not np.isfinite(block).all():
            problem = "the audio holds samples that are not numbers (NaN or infinity)"
        else:
            return block
        self.cancel()
        raise EdgeSvError(problem)

    def _names(self, users: Collection[str] | None) -> set[str]:
        admitted = {member.name for member in self.bundle.members if member.admitted}
        if users is None:
            return admitted
        names = set()
        for user in [users] if isinstance(users, str) else users:
            if (member := self.bundle.find(user)) is None:
                raise EdgeSvError(f"nobody in the bundle is called {user!r}")
            names.add(member.name)
        return names & admitted

    def _expecting(self, digits: str | Sequence[str]) -> DigitCheck:
        candidates = [digits] if isinstance(digits, str) else digits
        if not isinstance(candidates, Sequence) or not all(isinstance(x, str) for x in candidates):
            raise EdgeSvError(f"digits must be text, such as '47192', not {digits!r}")
        taught = {one.name: one.own_digits for one in self.bundle.members if one.own_digits}
        self._digit_check.begin(candidates, taught)
        return self._digit_check

    def _decide(self, attempt: Attempt) -> Decision:
        self.cancel()
        self._decided_at_s = self._ring.written_s
        outcome = attempt.finish()
        self.last_attempt, self.last_outcome = attempt.recording, outcome
        return self._judge.decide(outcome, self._allowed)


def _check_setup(bundle: Bundle, rate_hz: int, channels: int, method: Method) -> None:
    if method not in METHODS:
        raise EdgeSvError(f"there is no method {method!r}; choose from {', '.join(METHODS)}")
    if rate_hz not in _RATES_HZ:
        raise EdgeSvError(f"the rate must be {_RATES_HZ[0]} to {_RATES_HZ[-1]} Hz, not {rate_hz}")
    if method == "network" and bundle.models.network is None:
        raise EdgeSvError("the bundle has no speaker network: run `edge-sv model` and export")
    if method in ONE_MICROPHONE_METHODS and channels >= 1:
        return
    alternative = "or choose the method 'network', for one microphone"
    if bundle.models.network is None:
        alternative += ", after `edge-sv model`"
    if channels != 2:
        raise EdgeSvError(
            f"the method {method!r} needs two microphones, not {channels}: "
            f"record in stereo, {alternative}"
        )
    if bundle.calibration is None:
        raise EdgeSvError(
            f"the method {method!r} needs a calibration: "
            f"run `edge-sv calibrate` and export, {alternative}"
        )
