"""Keeps the door's own sounds out of what it listens to, and loses none of a quick answer."""

from enum import Enum, auto

import numpy as np

from edge_sv.audio import echo
from edge_sv.audio.pcm import RATE_HZ, sample_count, to_float
from edge_sv.audio.resample import resample
from edge_sv.verifier import Recording

ECHO_S = 0.2
# An answer may begin this long before the prompt ends. It is less than a digit, so that the prompt
# cannot answer itself however poorly it is cancelled.
OVERLAP_S = 0.2
_SPEAKER_PATIENCE_S = 5.0
_LATEST_REPORT_S = 0.3


class Sound(Enum):
    CUE = auto()  # Dropped with its echo, for what follows teaches the verifier the noise.
    BEEP = auto()  # Asks for an answer, which counts from its end.
    DIGITS = auto()  # Asks for an answer, which may overlap its end.


class EchoGate:
    """Holds audio back until a sound has ended by every measure there is.

    The loudspeaker must say that it has finished, since it may start late. As much audio as the
    sound is long must have gone by, since capture may be running behind. And digits are looked for
    in the audio itself, which shows their true end whatever either of those delays is.
    """

    def __init__(self, rate_hz: int) -> None:
        self.sound_number = 0
        self.sounding = False
        self._rate_hz = rate_hz
        self._kind, self._signal = Sound.CUE, np.zeros(0, np.float32)
        self._playing = self._holding = False
        self._overdue_s = 0.0
        self._held: list[np.ndarray] = []
        # Counted in captured frames since the sound was asked for.
        self._heard = self._reported_end = self._end = 0
        self._found_at: int | None = None  # at `RATE_HZ`

    @property
    def remaining_s(self) -> float:
        """Of the sound, as far as is known. Zero or less once it should have ended."""
        return (self._end - self._heard) / self._rate_hz

    def speaker_hangs(self, now_s: float) -> bool:
        return self._playing and now_s > self._overdue_s

    def sound_began(self, signal: np.ndarray, kind: Sound, now_s: float) -> int:
        length_s = len(signal) / RATE_HZ
        self.sound_number += 1
        self._kind, self._signal = kind, signal
        self.sounding = self._playing = self._holding = True
        self._overdue_s = now_s + length_s + _SPEAKER_PATIENCE_S
        self._held, self._heard, self._end, self._found_at = [], 0, self._frames(length_s), None
        return self.sound_number

    def sound_ended(self) -> None:
        if self._playing:
            self._playing, self._reported_end = False, self._heard
            self._end = max(self._end, self._heard)

    def audible(self, block: np.ndarray) -> np.ndarray:
        """What is fit to be listened to, given the next (frames, channels). It may be longer."""
        if not self._holding:
            return block
        self._held.append(block)
        self._heard += len(block)
        if self.sounding and not self._playing and self._heard >= self._end:
            if self._kind is Sound.DIGITS:
                self._find_end()
            self.sounding = self._heard < self._end
        if self.sounding or self._heard < self._end + self._frames(ECHO_S):
            return block[:0]
        held, self._held, self._holding = np.concatenate(self._held), [], False
        return self._after_sound(held)

    def leaked_into(self, attempt: Recording) -> bool:
        """Whether an answer holds the digits' second half: a loudspeaker later than they are long.

        The answer's start is passed over, for what is left of the last digit may be there.
        """
        answer = to_float(attempt.pcm[sample_count(attempt.lead_in_s + OVERLAP_S + ECHO_S) :, 0])
        if self._kind is not Sound.DIGITS or not len(answer):
            return False
        return echo.holds(answer, self._signal[len(self._signal) // 2 :])

    def _find_end(self) -> None:
        first_microphone = np.concatenate([block[:, 0] for block in self._held])
        heard = resample(first_microphone, self._rate_hz, RATE_HZ)
        self._found_at = echo.locate(self._signal, heard)
        if self._found_at is not None:
            end = self._frames((self._found_at + len(self._signal)) / RATE_HZ)
            self._end = max(end, self._reported_end - self._frames(_LATEST_REPORT_S))

    def _after_sound(self, held: np.ndarray) -> np.ndarray:
        margin_s = {Sound.CUE: ECHO_S, Sound.BEEP: 0, Sound.DIGITS: -OVERLAP_S}[self._kind]
        first = self._end + self._frames(margin_s)
        if self._found_at is None:
            return held[first:]
        heard = resample(held, self._rate_hz, RATE_HZ)
        keep_from = sample_count(first / self._rate_hz)
        cleaned = echo.cancel(self._signal, self._found_at, heard, keep_from)
        return resample(cleaned, RATE_HZ, self._rate_hz)

    def _frames(self, seconds: float) -> int:
        return round(seconds * self._rate_hz)
