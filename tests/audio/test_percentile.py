import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_sv.audio.percentile import percentile


@given(st.lists(st.floats(-100, 100), min_size=1), st.floats(0, 100))
def test_it_is_numpys_percentile(values, percent):
    expected = np.percentile(values, percent)
    assert percentile(np.array(values), percent) == pytest.approx(expected, abs=1e-9)
