"""Speech to a speaker embedding, through a TFLite network."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

import msgspec
import numpy as np

from edge_sv.audio.filterbank import log_mel
from edge_sv.errors import EdgeSvError
from edge_sv.models.tflite import TfliteModel

_Frames = Annotated[int, msgspec.Meta(ge=4, le=3000)]


class Description(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """What a network takes and gives. Its input is Kaldi's filter bank at 16 kHz."""

    version: Literal[1] = 1
    name: Annotated[str, msgspec.Meta(min_length=1, max_length=80)]
    size: Annotated[int, msgspec.Meta(ge=2, le=4096)]
    bins: Annotated[int, msgspec.Meta(ge=10, le=128)] = 80
    full_scale: Literal[1, 32768] = 1
    """The size of a full-scale sample when the network was trained."""
    remove_mean: bool = True
    layout: Literal["frames-bins", "bins-frames"] = "frames-bins"
    shortest_frames: _Frames = 30
    longest_frames: _Frames = 1000
    """More is cut into windows."""
    threshold: Annotated[float, msgspec.Meta(gt=0, lt=1)] | None = None
    """The cosine that 1 stranger in 1,000 reaches. None for CAM++, whose calibration ships."""


@dataclass(frozen=True)
class Network:
    tflite: bytes = field(repr=False)
    description: Description

    @property
    def is_campplus(self) -> bool:
        """An owner's own network must state a threshold."""
        return self.description.threshold is None


class Embedder:
    """Embeddings have unit length, so a dot product is a cosine. For one thread at a time."""

    def __init__(self, network: Network) -> None:
        self.description = network.description
        self._model = TfliteModel(network.tflite)
        self._bins_first = self.description.layout == "bins-frames"
        shape = self._model.input_shape
        axes = shape[:0:-1] if self._bins_first else shape[1:]
        if len(axes) != 2 or axes[1] != self.description.bins:
            raise EdgeSvError(
                f"the speaker network takes an input of shape {shape}, but is described as "
                f"(1, {self.description.layout.replace('-', ', ')}) "
                f"with {self.description.bins} bins"
            )
        self._fixed_frames = axes[0] if axes[0] > 0 else None

    def features(self, signal: np.ndarray) -> np.ndarray:
        """(samples,) -> (frames, bins) log mel energies, one frame per 10 ms, mean not removed."""
        return log_mel(signal * np.float32(self.description.full_scale), self.description.bins)

    def embed(self, signal: np.ndarray) -> np.ndarray:
        return self.embed_features(self.features(signal))

    def embed_features(self, features: np.ndarray) -> np.ndarray:
        """(frames, bins) -> float32 (size,). Raises on too few frames; never returns NaN."""
        if len(features) < self.description.shortest_frames:
            raise EdgeSvError(
                f"the speaker network needs {self.description.shortest_frames / 100:.2f} s "
                f"of speech and got {len(features) / 100:.2f} s"
            )
        if not np.isfinite(features).all():
            raise EdgeSvError("the speech holds samples that are not finite numbers")
        return _unit(np.sum([self._embed_window(part) for part in self._windows(features)], axis=0))

    def _windows(self, features: np.ndarray) -> list[np.ndarray]:
        frames = len(features)
        length = self._fixed_frames or self.description.longest_frames
        count = -(-frames // length)
        if self._fixed_frames is None:
            return np.array_split(features, count)
        # Short speech is repeated: padding with silence would shift the network's statistics.
        starts = np.linspace(0, max(frames - length, 0), count).astype(int)
        return [features[(start + np.arange(length)) % frames] for start in starts]

    def _embed_window(self, features: np.ndarray) -> np.ndarray:
        if self.description.remove_mean:
            features = features - features.mean(axis=0)
        embedding = self._model.run((features.T if self._bins_first else features)[None]).ravel()
        if len(embedding) != self.description.size:
            raise EdgeSvError(
                f"the speaker network gives {len(embedding)} values, "
                f"but is described with size {self.description.size}"
            )
        return _unit(embedding)


def _unit(embedding: np.ndarray) -> np.ndarray:
    length = np.linalg.norm(embedding)
    if not 0 < length < np.inf:
        raise EdgeSvError("the speaker network gave an embedding that is zero or not finite")
    return embedding / length
