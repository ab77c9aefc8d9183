"""Running a network's convolutional head on a few frames at a time.

The head's feature maps are many times the size of the rest of the network's. On a whole answer
they would take 25 MB, and on a tile they take 3.
"""

from collections.abc import Callable

import numpy as np

HEAD_SIGNATURE = "tiled_head"
TILE_FRAMES = 72
REACH_FRAMES = 10  # An output depends on no frame further from it.


def run_in_tiles(head: Callable[[np.ndarray], np.ndarray], frames: np.ndarray) -> np.ndarray:
    """What `head` would make of all (1, frames, values) at once. All tiles have one size."""
    last_start = max(frames.shape[1] - TILE_FRAMES, 0)
    parts, done = [], 0
    for start in (*range(0, last_start, TILE_FRAMES - 2 * REACH_FRAMES), last_start):
        exact_end = TILE_FRAMES if start == last_start else TILE_FRAMES - REACH_FRAMES
        parts.append(head(frames[:, start : start + TILE_FRAMES])[:, done - start : exact_end])
        done = start + exact_end
    return np.concatenate(parts, axis=1)
