"""CAM++ as a `Network`: fetched, converted, checked against the original and cached."""

import hashlib
from pathlib import Path

import numpy as np

from edge_sv.errors import EdgeSvError
from edge_sv.files import write_atomically
from edge_sv.models.embedder import Description, Embedder, Network
from edge_sv.trainer.network import campplus
from edge_sv.trainer.network.cache import cache_folder
from edge_sv.trainer.network.checkpoint import Weights, read_weights
from edge_sv.trainer.network.probe import probe_speech
from edge_sv.trainer.network.reference import reference_embedding
from edge_sv.trainer.network.source import CAMPPLUS, Progress, download, read_copy

DESCRIPTION = Description(
    name="CAM++", size=192, bins=campplus.BINS, longest_frames=campplus.LONGEST_FRAMES
)
LEAST_COSINE = 0.995
_CACHE_NAME = "campplus-int8-v2"  # Count up whenever the converter's output changes.


def obtain_network(source: Path | None = None, progress: Progress | None = None) -> Network:
    """From the cache, or else from the checkpoint in `source`, or else from the hub.

    A `source` is checked even when the cache could serve, so a wrong one never seems to work.
    """
    checkpoint = read_copy(CAMPPLUS, source) if source else None
    for path in cache_folder().glob(f"{_CACHE_NAME}-*.tflite"):
        tflite = path.read_bytes()
        if path == _cache_path(tflite):
            return Network(tflite, DESCRIPTION)
    weights = read_weights(checkpoint or download(CAMPPLUS, progress))
    network = Network(campplus.convert(weights), DESCRIPTION)
    check_conversion(network, weights)
    write_atomically(_cache_path(network.tflite), network.tflite)
    return network


def check_conversion(network: Network, weights: Weights) -> None:
    """Compare with the original on part of one pooling segment, and on several."""
    embedder = Embedder(network)
    speech = embedder.features(probe_speech())
    for features in (speech[:151], speech):
        original = reference_embedding(weights, features - features.mean(axis=0))
        cosine = embedder.embed_features(features) @ original / np.linalg.norm(original)
        if not cosine >= LEAST_COSINE:
            raise EdgeSvError(
                f"the converted network strays from the original (cosine {cosine:.4f}, at least "
                f"{LEAST_COSINE} needed); try another version of ai-edge-litert"
            )


def _cache_path(tflite: bytes) -> Path:
    """The name holds the hash of the contents, which shows up a damaged file."""
    return cache_folder() / f"{_CACHE_NAME}-{hashlib.sha256(tflite).hexdigest()[:16]}.tflite"
