"""What types alone cannot promise: that a bundle's numbers are finite and its shapes agree."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from edge_sv.audio.harmonics import HARMONIC_CUES
from edge_sv.audio.pcm import RATE_HZ
from edge_sv.bundle.contents import PROMPT_LENGTHS_S, Bundle
from edge_sv.challenge.own_digits import DIGITS
from edge_sv.models.gmm import Gmm
from edge_sv.spatial.cues import BANDS, CUE_COUNT
from edge_sv.spatial.post_filter import CUES
from edge_sv.speaker.fusion import WITHOUT_NETWORK
from edge_sv.speaker.identity import Voiceprint
from edge_sv.speaker.methods import METHODS
from edge_sv.speaker.variants import MAX_VARIANTS
from edge_sv.speaker.voices import Models, Voice


def find_flaw(bundle: Bundle) -> str | None:
    for place, value in _walk(bundle, "bundle"):
        if isinstance(value, np.ndarray | float) and not np.isfinite(value).all():
            return f"{place} is not a finite number"
        if isinstance(value, Gmm) and not _is_mixture(value):
            return f"{place} is not a Gaussian mixture"
    if not _front_end_runs(bundle.models):
        return "its mask network or post-filter does not fit this version's front end"
    if not _serves_every_method(bundle.models):
        return "its score calibration does not fit this version's methods"
    for member in bundle.members:
        if not _fits(bundle.models, member.voice):
            return f"the voice of {member.name} does not fit its models"
    if not all(_voiceprint_fits(bundle.models, one) for one in bundle.voiceprints.values()):
        return "the voiceprint of a removed member does not fit its models"
    if bundle.prompts and not _are_prompts(bundle.prompts):
        return "its prompts are not ten short clips"
    return None


def _are_prompts(clips: tuple[np.ndarray, ...]) -> bool:
    shortest_s, longest_s = PROMPT_LENGTHS_S
    return len(clips) == len(DIGITS) and all(
        clip.ndim == 1 and clip.dtype == np.int16 and shortest_s <= len(clip) / RATE_HZ <= longest_s
        for clip in clips
    )


def _walk(value: Any, place: str) -> Iterator[tuple[str, Any]]:
    """Everything inside nested dataclasses and containers, and where it is."""
    yield place, value
    if is_dataclass(value):
        value = {part.name: getattr(value, part.name) for part in fields(value)}
    if isinstance(value, tuple | dict):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _walk(item, f"{place}.{key}")


def _is_mixture(gmm: Gmm) -> bool:
    return (
        gmm.means.ndim == 2
        and gmm.means.shape == gmm.variances.shape
        and gmm.means.shape[:1] == gmm.weights.shape
        and bool((gmm.variances > 0).all() and (gmm.weights >= 0).all() and gmm.weights.any())
    )


def _front_end_runs(models: Models) -> bool:
    try:
        estimate, _ = models.mask.run(
            np.zeros((1, CUE_COUNT), np.float32), models.mask.first_state()
        )
        gains = models.post_filter.gain_logits(np.zeros((1, BANDS, CUES), np.float32))
    except (ValueError, IndexError, TypeError):
        return False
    return estimate.mask.shape == gains.shape == (1, BANDS)


def _serves_every_method(models: Models) -> bool:
    scoring, network = models.scoring, models.network
    # Only the pretrained network is whitened: an owner's own states a threshold instead.
    size = network.description.size if network and network.is_campplus else None
    if size and scoring.population.centre.shape != (size,):
        return False
    return {*METHODS, WITHOUT_NETWORK} <= scoring.fusions.keys()


def _voiceprint_fits(models: Models, voiceprint: Voiceprint) -> bool:
    if voiceprint.marginal is not None:
        return voiceprint.marginal.shape == models.marginal.ubm.means.shape
    assert voiceprint.embedding is not None
    return voiceprint.embedding.shape == (models.network and (models.network.description.size,))


def _fits(models: Models, voice: Voice) -> bool:
    embedding_shape = None if voice.embedding is None else voice.embedding.shape
    return (
        voice.marginal.shape == models.marginal.ubm.means.shape
        and voice.subbands.shape == models.subbands.profile_shape
        and (voice.harmonics is None or voice.harmonics.shape == (HARMONIC_CUES,))
        and len(voice.variants) <= MAX_VARIANTS
        and all(variant.shape == embedding_shape for variant in voice.variants)
        and embedding_shape == (models.network and (models.network.description.size,))
    )
