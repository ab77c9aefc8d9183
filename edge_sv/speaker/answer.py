"""A finished answer, in the forms that the scorers take."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edge_sv.audio.activity import (
    FRAME_S,
    FRAME_SAMPLES,
    frame_levels_db,
    is_one_sound,
    speech_frames,
)
from edge_sv.audio.filterbank import log_mel
from edge_sv.audio.pcm import at_working_level, to_float
from edge_sv.audio.stft import HOP, whole_hops
from edge_sv.spatial.enhancement import Beam, beamform
from edge_sv.spatial.listener import Frames
from edge_sv.spatial.post_filter import PostFilter


@dataclass(frozen=True)
class Answer:
    pcm: np.ndarray  # whole hops, without the lead-in
    kept: np.ndarray  # per hop: the speech, with a margin around it
    speech_s: float
    frames: Frames | None = None  # None with one microphone
    lead_in: Frames | None = None

    @classmethod
    def from_one_microphone(cls, pcm: np.ndarray, counted: np.ndarray | None = None) -> "Answer":
        """`counted` flags the hops that may be scored; by default, all."""
        pcm = whole_hops(pcm)
        signal = to_float(pcm[:, 0])
        kept = np.ones(len(pcm) // HOP, bool) if counted is None else counted
        speech_s = float(speech_frames(signal)[kept.repeat(HOP // FRAME_SAMPLES)].sum() * FRAME_S)
        if speech_s and is_one_sound(np.exp(log_mel(at_working_level(signal)))):
            speech_s = 0.0
        return cls(pcm, kept, speech_s)

    @cached_property
    def spoken_pcm(self) -> np.ndarray:
        return self.pcm.compress(self.kept.repeat(HOP), axis=0)

    @cached_property
    def beam(self) -> Beam:
        assert self.frames is not None, "a beam needs two microphones"
        return beamform(self.lead_in, self.frames, self.kept)

    def signal(self, post_filter: PostFilter) -> np.ndarray:
        """The voice, as clean as the microphones allow."""
        if self.frames is None:
            return to_float(self.spoken_pcm[:, 0])
        return self.beam.filtered_signal(post_filter)

    @cached_property
    def snr_db(self) -> float:
        """A rough figure at the microphones, for calibration and for the owner's log."""
        if self.frames is None:
            floor_db, peak_db = np.percentile(frame_levels_db(to_float(self.pcm[:, 0])), [10, 90])
            return float(peak_db - floor_db - 10)
        return self.frames.snr_db(self.kept)
