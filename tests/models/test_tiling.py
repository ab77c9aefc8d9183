import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edge_sv.models.tiling import REACH_FRAMES, TILE_FRAMES, run_in_tiles


def head(frames):
    """Pads at every layer and reaches as far as a head may, so any seam would show."""
    for _ in range(REACH_FRAMES):
        padded = np.pad(frames, ((0, 0), (1, 1), (0, 0)))
        frames = np.abs(padded[:, :-2] - 2 * padded[:, 2:] + frames + 1)
    return frames


@given(st.integers(1, 6 * TILE_FRAMES))
def test_tiles_of_one_size_give_what_the_whole_would(length):
    frames, sizes = np.random.default_rng(length).standard_normal((1, length, 3)), set()
    tiled = run_in_tiles(lambda tile: sizes.add(tile.shape[1]) or head(tile), frames)
    np.testing.assert_array_equal(tiled, head(frames))
    assert sizes == {min(length, TILE_FRAMES)}
