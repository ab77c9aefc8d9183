"""Comparing voices with the speaker network."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from edge_sv.audio.pcm import at_working_level
from edge_sv.models.embedder import Embedder, Network
from edge_sv.speaker.fusion import Scoring
from edge_sv.speaker.population import profile_traits, unit

# Longer windows gain nothing, and the network's memory grows with the longest that it has seen.
WINDOW_FRAMES = 330
_RARE_COSINE = 0.4  # about what 1 stranger in 1,000 reaches, before any discount


class VoiceEmbedder:
    def __init__(self, network: Network) -> None:
        self._embedder = Embedder(network)

    @staticmethod
    @lru_cache(maxsize=1)
    def shared(network: Network) -> "VoiceEmbedder":
        """One interpreter for every enrolment in a process."""
        return VoiceEmbedder(network)

    def embed(self, signal: np.ndarray) -> np.ndarray:
        """A unit vector for speech of any length and level."""
        features = self._embedder.features(at_working_level(signal))
        windows = np.array_split(features, max(-(-len(features) // WINDOW_FRAMES), 1))
        return unit(np.sum([self._embedder.embed_features(part) for part in windows], axis=0))


class EmbeddingProfiles:
    """Profiles that are ready to score answers. One that is None scores NaN."""

    def __init__(
        self,
        network: Network,
        scoring: Scoring,
        embeddings: Sequence[np.ndarray | None],
        through_door: Sequence[bool],
    ) -> None:
        self._scoring, self._own_rare_cosine = scoring, network.description.threshold
        missing = np.full(network.description.size, np.nan, np.float32)
        self._profiles = np.array([missing if one is None else one for one in embeddings])
        if self._own_rare_cosine is None:
            traits = profile_traits(scoring.population, self._profiles, np.array(through_door))
            self._discounts = scoring.discounts.for_profiles(traits)
            self._profiles = scoring.population.project(self._profiles)

    def score(self, embedding: np.ndarray) -> np.ndarray:
        """Each profile's cosine with an answer, less what strangers would reach as easily."""
        scoring = self._scoring
        if self._own_rare_cosine is not None:
            # An owner's own network: its 1-in-1,000 point is moved onto that of CAM++.
            cosines = self._profiles @ embedding * (_RARE_COSINE / self._own_rare_cosine)
            return cosines - (_RARE_COSINE - scoring.rare_cosine)
        answer = scoring.population.project(embedding)
        crowded = scoring.discounts.for_answer(scoring.population.crowding(answer))
        return self._profiles @ answer - self._discounts - crowded


def compare(
    network: Network, scoring: Scoring, profiles: np.ndarray, embedding: np.ndarray
) -> np.ndarray:
    """Each profile's cosine with an embedding, on the scale of CAM++ whatever the network."""
    if (rare_cosine := network.description.threshold) is not None:
        return profiles @ embedding * (_RARE_COSINE / rare_cosine)
    return scoring.population.project(profiles) @ scoring.population.project(embedding)
