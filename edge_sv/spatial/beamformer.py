"""The filter that passes the visitor unchanged and as little as it can of everything else.

The pair's difference, less what leaks into it from where this visitor stands, holds noise alone.
Whatever that predicts of the sum is taken away. With the current frame as the only predictor this
is MVDR; neighbouring frames also cancel the noise's echo, and earlier sums the voice's own.
"""

from dataclasses import dataclass

import numpy as np

from edge_sv.audio.stft import delayed, power

_TINY = np.float32(1e-20)
# Until the visitor is heard, this much of the sum is taken to come from the spot itself.
_SPOT_PRIOR = np.float32(0.003)
_RIDGE = np.float32(1e-3)
# Keeps the filter from amplifying the microphones' own noise without bound.
_SELF_NOISE = np.float32(1e-4)


@dataclass(frozen=True)
class Lags:
    """Which frames predict the sum, counted back from the current one."""

    blocked: tuple[int, ...]
    total: tuple[int, ...] = ()


def voice_sums(pair: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Per bin, the numerator and denominator of the leak. They add up over frames."""
    sure = np.square(np.square(mask))
    total, difference = pair
    return np.stack(
        [
            (sure * difference * total.conj()).sum(axis=0),
            ((sure + _SPOT_PRIOR) * power(total)).sum(axis=0),
        ]
    )


def block(pair: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """The (frames, BINS) difference with the visitor taken out."""
    return pair[1] - sums[0] / (sums[1] + _TINY) * pair[0]


def gram(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(BINS, n, n) weighted products of (BINS, n, frames) rows: the sum, then its predictors."""
    weighted = rows.conj()
    weighted *= weights.T[:, None]
    return weighted @ rows.transpose(0, 2, 1)


def cancelling_taps(products: np.ndarray) -> np.ndarray:
    """(BINS, 1, n) taps that leave the least weighted power of the sum."""
    scale = _RIDGE * products[:, 1, 1] + _SELF_NOISE * products[:, 0, 0] + _TINY
    identity = np.eye(products.shape[1] - 1, dtype=np.float32)
    normal = products[:, 1:, 1:] + scale[:, None, None] * identity
    prediction = np.linalg.solve(normal, products[:, 1:, :1])[..., 0]
    return np.hstack([np.ones_like(prediction[:, :1]), -prediction])[:, None]


def apply(taps: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return (taps @ rows)[:, 0].T


def delayed_rows(total: np.ndarray, blocked: np.ndarray, lags: Lags) -> np.ndarray:
    """(BINS, n, frames) rows from two (frames, BINS) spectra, with silence beyond their ends."""
    total, blocked = np.ascontiguousarray(total.T), np.ascontiguousarray(blocked.T)
    rows = [total[:, None], delayed(blocked, lags.blocked), delayed(total, lags.total)]
    return np.concatenate(rows, axis=1, dtype=np.complex64)
