"""The pipeline's sample formats.

"pcm" is int16 (Q15) of shape (samples, channels) at `RATE_HZ`. A "signal" is float32 of shape
(samples,) at the same rate, with full scale at 1.0.
"""

import numpy as np

from edge_sv.errors import EdgeSvError

RATE_HZ = 16_000
FULL_SCALE = 32_768
WORKING_RMS = 0.05


def to_float(samples: np.ndarray) -> np.ndarray:
    """Signed integer or float samples as float32 with full scale at 1.0."""
    if samples.dtype.kind == "f":
        return samples.astype(np.float32, copy=False)
    if samples.dtype not in (np.int16, np.int32):
        raise EdgeSvError(f"samples must be int16, int32 or float, not {samples.dtype}")
    return np.multiply(samples, 2.0 ** (1 - 8 * samples.itemsize), dtype=np.float32)


def to_pcm(samples: np.ndarray) -> np.ndarray:
    """Samples as int16, rounded and saturated."""
    if samples.dtype == np.int16:
        return samples
    scaled = np.rint(to_float(samples) * np.float32(FULL_SCALE))
    return scaled.clip(-FULL_SCALE, FULL_SCALE - 1).astype(np.int16)


def sample_count(seconds: float) -> int:
    return round(seconds * RATE_HZ)


def at_working_level(signal: np.ndarray) -> np.ndarray:
    """Scaled clear of both rounding and clipping, so that what follows cannot depend on level."""
    return signal * np.float32(WORKING_RMS / (signal.std() + 1e-12))
