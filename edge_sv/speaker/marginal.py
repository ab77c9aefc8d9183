"""Scoring a voice on its reliable subbands, with the others marginalised out.

Where noise covers a unit, the voice there was no louder than what was heard. Such a *covered*
unit is integrated up to that bound, which tells far more than leaving it out does.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edge_sv.audio import framing
from edge_sv.audio.activity import bridge, speech_frames
from edge_sv.audio.pcm import to_pcm
from edge_sv.errors import EdgeSvError
from edge_sv.models.gmm import Gmm, component_log_densities, map_adapt, responsibilities, train_gmm
from edge_sv.packing import load_shipped

COMPONENTS = 64
COHORT_SIZE = 160
# As many units as ten whole frames hold.
MIN_RELIABLE_UNITS = 10 * framing.SUBBANDS

_RELEVANCE = 6.0
_KEPT_PAUSE_FRAMES = 50
# 52 dB under a frame of speech. Below it lie only hiss, rounding and a phone's noise gate.
_POWER_FLOOR = np.float32(6e-6)
# The logistic function of this slope is within 0.01 of the normal distribution function.
_SLOPE = np.float32(1.7)
_SURE = 30.0  # log odds beyond which float32 would only overflow


@dataclass(frozen=True)
class MarginalModel:
    ubm: Gmm
    cohort: np.ndarray  # float16 profiles of strangers, which set the scale of scores

    def __post_init__(self) -> None:
        if self.cohort.shape[1:] != self.ubm.means.shape:
            raise ValueError("the cohort does not match the background model")

    @classmethod
    def shipped(cls) -> "MarginalModel":
        return load_shipped("marginal", cls)

    @cached_property
    def cohort_float32(self) -> np.ndarray:
        return self.cohort.astype(np.float32)


@dataclass(frozen=True)
class Evidence:
    """What a test says about the voice. Each field is (frames, dimensions)."""

    features: np.ndarray
    reliable: np.ndarray  # the voice's value is the feature
    covered: np.ndarray  # the voice's value is at most the feature


def train_marginal(
    signals: Iterable[np.ndarray], on_step: Callable[[], object] | None = None
) -> MarginalModel:
    """Train on clean speech of many people, one a signal. `on_step` follows each EM step."""
    return fit_background([clean_features(signal) for signal in signals], on_step)


def enroll_marginal(model: MarginalModel, signals: Sequence[np.ndarray]) -> np.ndarray:
    """A member's profile, float32 (64, 24)."""
    parts = [clean_features(signal) for signal in signals]
    if not any(map(len, parts)):
        raise EdgeSvError("too little speech to learn a voice from: record whole sentences")
    return adapt_profile(model.ubm, np.concatenate(parts))


def score_marginal(
    model: MarginalModel,
    profiles: np.ndarray,
    powers: np.ndarray,
    mask: np.ndarray,
    refined: np.ndarray | None = None,
) -> np.ndarray | None:
    """Score (frames, 24) subband powers against each profile; None with too few reliable."""
    evidence = gather_evidence(powers, mask, refined)
    return None if evidence is None else standard_scores(model, profiles, evidence)


def gather_evidence(
    powers: np.ndarray, mask: np.ndarray, refined: np.ndarray | None = None
) -> Evidence | None:
    """Units outside `mask` are covered. Those that `refined` drops from it are unknown."""
    reliable = mask if refined is None else refined
    if reliable.sum() < MIN_RELIABLE_UNITS:
        return None
    kept = reliable.any(1)
    return Evidence(_log_powers(powers, mask)[kept], reliable[kept], ~mask[kept])


def standard_scores(model: MarginalModel, profiles: np.ndarray, evidence: Evidence) -> np.ndarray:
    """By how many standard deviations each member's ratio exceeds the cohort's (T-norm)."""
    weights = ratio_weights(model.ubm, evidence)
    cohort = log_ratios(model.cohort_float32, weights)
    return (log_ratios(profiles, weights) - cohort.mean()) / (cohort.std() + np.float32(1e-6))


def log_ratios(profiles: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each profile's mean log-likelihood ratio a frame against the UBM, given `ratio_weights`."""
    shifts = profiles.reshape(len(profiles), -1).astype(np.float32, copy=False)
    of_values, of_squares = np.split(weights, 2)
    return shifts @ of_values + np.square(shifts) @ of_squares


def ratio_weights(ubm: Gmm, evidence: Evidence) -> np.ndarray:
    """What multiplies a profile's values, and then their squares, in its log-likelihood ratio.

    Frames keep the components that the UBM gives them, and covered units count to second order.
    The ratio is then quadratic in the profile, and a further member costs one dot product.
    """
    features, reliable = evidence.features, evidence.reliable.astype(np.float32)
    deviations = np.sqrt(ubm.variances)
    # The chances that a component lies under and above each unit's bound. They are worked out in
    # place and in one allocation, because fresh memory costs more than the arithmetic does.
    under, above = np.empty((2, *ubm.means.shape, len(features)), np.float32)
    bounds = np.where(evidence.covered, features, np.inf).T.copy()
    np.subtract(ubm.means[..., None], bounds, out=under)
    under *= (_SLOPE / deviations)[..., None]
    np.exp(under.clip(-_SURE, _SURE, out=under), out=under)
    np.reciprocal(np.add(under, 1, out=under), out=under)
    log_densities = component_log_densities(ubm, features, reliable)
    posteriors, _ = responsibilities(log_densities + np.log(under, out=above).sum(1))
    np.subtract(1, under, out=above)

    counts = posteriors @ reliable
    slope = (posteriors @ (features * reliable) - counts * ubm.means) / deviations
    slope -= _SLOPE * (above @ posteriors[..., None])[..., 0]
    above *= under
    curvature = counts + _SLOPE**2 * (above @ posteriors[..., None])[..., 0]
    return np.concatenate([slope, -0.5 * curvature], axis=None) / np.float32(len(features))


def fit_background(
    recordings: Sequence[np.ndarray], on_step: Callable[[], object] | None = None
) -> MarginalModel:
    """From the features of each recording. The longest recordings become the cohort."""
    # Neighbouring frames overlap, so every second one teaches as much as all.
    ubm = train_gmm(np.concatenate([one[::2] for one in recordings]), COMPONENTS, on_step=on_step)
    longest = sorted(recordings, key=len)[-COHORT_SIZE:]
    return MarginalModel(ubm, np.array([adapt_profile(ubm, one) for one in longest], np.float16))


def adapt_profile(ubm: Gmm, features: np.ndarray) -> np.ndarray:
    """How far MAP adaptation moves each mean, in its standard deviations."""
    return (map_adapt(ubm, features, _RELEVANCE).means - ubm.means) / np.sqrt(ubm.variances)


def clean_features(signal: np.ndarray) -> np.ndarray:
    """The (frames, 24) features of a signal without noise, less its long pauses."""
    powers = framing.subband_powers(framing.spectra(to_pcm(signal[:, None]))[0])
    powers = powers[bridge(speech_frames(signal), _KEPT_PAUSE_FRAMES)]
    return _log_powers(powers, np.ones(powers.shape, bool)) if len(powers) else powers


def _log_powers(powers: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Natural logs of power, relative to the level of the units in `mask`."""
    # Weighting each frame by its own amplitude keeps pauses and lost frames out of the level.
    amplitudes = np.sqrt((powers * mask).sum(1))
    level = np.square(np.square(amplitudes).sum() / amplitudes.sum())
    return np.log(powers / level + _POWER_FLOOR)
