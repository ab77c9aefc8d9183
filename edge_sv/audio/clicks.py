"""Clicks and pops: a loose contact or a glitch is in one channel, and a sound in both."""

import numpy as np

from edge_sv.audio.stft import HOP

_BLOCKS_PER_HOP = 10  # of 2 ms
_BLOCK_SAMPLES = HOP // _BLOCKS_PER_HOP
_BLOCK_MEAN = np.full(_BLOCK_SAMPLES, 1 / _BLOCK_SAMPLES, np.float32)
_STANDS_OUT = 4.0


def find_clicks(samples: np.ndarray) -> np.ndarray:
    """Of float (2, whole hops) samples, a flag for each block: (2, hops, blocks).

    A click stands out from the rest of its hop, and from all of the other channel's.
    """
    blocks = _blocks(samples)
    swings = np.abs(blocks - _offsets(blocks)).ravel()
    # Three times as quick as `max` over so short an axis.
    peaks = np.maximum.reduceat(swings, np.arange(0, len(swings), _BLOCK_SAMPLES))
    peaks = peaks.reshape(blocks.shape[:-1])
    ranked = np.sort(peaks)
    usual, other = ranked[..., _BLOCKS_PER_HOP // 2], ranked[::-1, :, -1]
    return peaks > _STANDS_OUT * np.maximum(usual, other)[..., None]


def without_clicks(samples: np.ndarray) -> np.ndarray:
    """Blanks both channels, since a repair of one from the other would have a direction."""
    clicks = np.logical_or(*find_clicks(samples))
    if not clicks.any():
        return samples
    # A click's skirts reach into the blocks beside it.
    blanked = clicks.copy()
    blanked[:, 1:] |= clicks[:, :-1]
    blanked[:, :-1] |= clicks[:, 1:]
    blocks = _blocks(samples)
    return np.where(blanked[..., None], _offsets(blocks), blocks).reshape(samples.shape)


def _blocks(samples: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(samples).reshape(2, -1, _BLOCKS_PER_HOP, _BLOCK_SAMPLES)


def _offsets(blocks: np.ndarray) -> np.ndarray:
    """Each hop's DC offset, which a click cannot move."""
    return np.sort(blocks @ _BLOCK_MEAN)[..., _BLOCKS_PER_HOP // 2, None, None]
