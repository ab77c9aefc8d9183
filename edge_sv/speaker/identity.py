"""Whether two voices are one person. Nothing else in the package answers that question.

The limits were set on LibriSpeech's dev speakers and on every second speaker of AN4 and
speechocean, with `edge_sv.lab.enrolment_trials`.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np

from edge_sv.packing import pack
from edge_sv.speaker.embedding import compare
from edge_sv.speaker.population import unit
from edge_sv.speaker.voices import Models, Voice

# With this much, a stretch is judged as surely as a whole profile is.
AMPLE_SPEECH_S = 6.0
# Between two tuning speakers of one sex, about 1 pair in 100 is above this.
_ALIKE_LIKENESS = 0.4
# Conversions of CAM++ agree to within rounding, so all go by the first one's digest.
_CAMPPLUS_DIGEST = "bbe3100eaf64ff003b5636c18580087a8c8a7a1fe895bf8a02e50e3a605c3bd0"


@dataclass(frozen=True)
class _Limits:
    """One scorer's cosines. Those for stretches are first corrected for their length."""

    same_profile: float
    half_heard_s: float  # two stretches of one person this long have a cosine of one half
    same_stretch: float
    same_in_one_recording: float
    doubtful_word: tuple[float, float]  # for 1 s; it closes on `same_stretch` with ample speech


_NETWORK_LIMITS = _Limits(0.6, 1.5, 0.6, 0.62, (0.52, 0.7))
_GMM_LIMITS = _Limits(0.5, 5.0, 0.48, 0.48, (0.4, 0.65))


class Match(IntEnum):
    other = 0
    unsure = 1  # too short to tell
    same = 2


@dataclass(frozen=True)
class Speech:
    """A stretch of speech, as the voice that was made from it."""

    voice: Voice
    seconds: float


@dataclass(frozen=True)
class Voiceprint:
    """The least that recognises a voice: one profile, and a digest of the model that made it."""

    model_digest: str
    embedding: np.ndarray | None = None
    marginal: np.ndarray | None = None

    def __post_init__(self) -> None:
        if (self.embedding is None) == (self.marginal is None):
            raise ValueError("a voiceprint holds exactly one profile")

    @classmethod
    def of(cls, models: Models, voice: Voice) -> "Voiceprint":
        if voice.embedding is None:
            return cls(_marginal_digest(models), marginal=voice.marginal)
        return cls(_network_digest(models), embedding=voice.embedding)

    def suits(self, models: Models) -> bool:
        """A profile means nothing to any model but the one that made it."""
        digest = _marginal_digest if self.embedding is None else _network_digest
        return self.model_digest == digest(models)


def same_person(models: Models, voices: Sequence[Voice], other: Voice | Voiceprint) -> np.ndarray:
    """For each of `voices`, whether it is `other` enrolled a second time."""
    return _likeness(models, voices, other) > _limits(other).same_profile


def match(
    models: Models, speeches: Sequence[Speech], reference: Speech, one_recording: bool = False
) -> np.ndarray:
    """For each of `speeches`, a `Match`: whether the person who spoke `reference` spoke it."""
    limits = _limits(reference.voice)
    seconds = np.array([speech.seconds for speech in speeches])
    # Spearman's correction for attenuation: a short stretch is a noisy measure of a voice.
    reliability = seconds / (seconds + limits.half_heard_s)
    reliability *= reference.seconds / (reference.seconds + limits.half_heard_s)
    cosines = _likeness(models, [speech.voice for speech in speeches], reference.voice)
    likeness = cosines / np.sqrt(reliability)
    same = limits.same_in_one_recording if one_recording else limits.same_stretch
    low, high = (np.interp(seconds, [1, AMPLE_SPEECH_S], [x, same]) for x in limits.doubtful_word)
    low = np.maximum(low, same) if one_recording else low
    return np.select([likeness >= high, likeness >= low], [Match.same, Match.unsure], Match.other)


def pooled(speeches: Sequence[Speech]) -> Speech:
    """Stretches of one person as one, near enough to compare with and with no further audio."""
    seconds = [speech.seconds for speech in speeches]

    def mean(profiles: list[Any]) -> np.ndarray:
        return np.average(profiles, axis=0, weights=seconds).astype(np.float32)

    voices = [speech.voice for speech in speeches]
    marginal = mean([one.marginal for one in voices])
    voice = replace(voices[0], marginal=marginal, speech_s=sum(seconds))
    if voice.embedding is not None:
        voice = replace(voice, embedding=unit(mean([one.embedding for one in voices])))
    return Speech(voice, sum(seconds))


def sound_alike(models: Models, one: Voice, other: Voice) -> bool:
    """Whether the door may take one for the other."""
    return bool(_likeness(models, [one], other)[0] > _ALIKE_LIKENESS)


def _likeness(models: Models, voices: Sequence[Voice], other: Voice | Voiceprint) -> np.ndarray:
    """Cosines, under the best scorer that `other` has a profile for."""
    if not voices:
        return np.zeros(0)
    if models.network is not None and other.embedding is not None:
        embeddings = np.array([voice.embedding for voice in voices])
        return compare(models.network, models.scoring, embeddings, other.embedding)
    assert other.marginal is not None
    profiles = np.array([voice.marginal.ravel() for voice in voices])
    return unit(profiles) @ unit(other.marginal.ravel())


def _limits(voice: Voice | Voiceprint) -> _Limits:
    return _GMM_LIMITS if voice.embedding is None else _NETWORK_LIMITS


def _network_digest(models: Models) -> str:
    network = models.network
    if network and network.is_campplus:
        return _CAMPPLUS_DIGEST
    return hashlib.sha256(network.tflite if network else b"").hexdigest()


def _marginal_digest(models: Models) -> str:
    return hashlib.sha256(pack(models.marginal.ubm)).hexdigest()
