"""Percentiles without `np.percentile`, which is ten times slower on a few hundred values and
imports `numpy.ma`."""

import numpy as np


def percentile(values: np.ndarray, percent: float) -> float:
    """Of one or more finite values, interpolated between the two nearest."""
    ranked = np.sort(values, axis=None)
    below, part = divmod(percent / 100 * (len(ranked) - 1), 1)
    low, high = ranked[int(below)], ranked[min(int(below) + 1, len(ranked) - 1)]
    return float(low + part * (high - low))
