"""Gaussian mixtures with diagonal covariances, in float32: densities, EM and MAP adaptation.

A log density is linear in (x, x², 1), so the E step is one matrix product and the M step another.
Features are (frames, dimensions). Per-component results are (components, frames), which keeps
every reduction on a contiguous axis.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from edge_sv.errors import EdgeSvError

MAX_EM_STEPS = 50

# Frames are taken in blocks that fit the second-level cache.
_BLOCK_VALUES = 1 << 17
# Smaller responsibilities would be denormal floats, which are many times slower to multiply.
_LOG_FLOOR = np.float32(-40.0)
# While the mixture is still being split, this many frames a component are plenty.
_GROWTH_FRAMES = 150
_GROWTH_STEPS = 6


@dataclass(frozen=True)
class Gmm:
    weights: np.ndarray  # (components,)
    means: np.ndarray  # (components, dimensions)
    variances: np.ndarray  # (components, dimensions)

    @cached_property
    def coefficients(self) -> np.ndarray:
        """What multiplies x, x² and 1 in each component's log(weight * density)."""
        linear, quadratic, constant = _terms(self)
        offset = constant.sum(1) + np.log(self.weights)
        return np.concatenate([linear, quadratic, offset[:, None]], axis=1, dtype=np.float32)


@dataclass(frozen=True)
class Statistics:
    """Sums over frames, weighted by each component's responsibility."""

    counts: np.ndarray  # (components,)
    sums: np.ndarray  # (components, dimensions)
    squares: np.ndarray  # (components, dimensions)
    mean_log_likelihood: float


def component_log_densities(
    gmm: Gmm, features: np.ndarray, mask: np.ndarray | None = None
) -> np.ndarray:
    """log(weight * density) as (components, frames).

    Dimensions where `mask` (frames, dimensions) is false are marginalised out.
    """
    if mask is None:
        return gmm.coefficients @ _powers(features)
    kept = mask.astype(np.float32)
    values = np.hstack([features * kept, features * features * kept, kept], dtype=np.float32)
    coefficients = np.hstack(_terms(gmm), dtype=np.float32)
    return coefficients @ values.T + np.log(gmm.weights, dtype=np.float32)[:, None]


def log_likelihoods(gmm: Gmm, features: np.ndarray, mask: np.ndarray | None = None) -> np.ndarray:
    """log p(frame) as (frames,)."""
    return log_sum_exp(component_log_densities(gmm, features, mask))


def log_sum_exp(values: np.ndarray, axis: int = 0) -> np.ndarray:
    peak = values.max(axis, keepdims=True)
    return np.log(_exp(values - peak).sum(axis)) + peak.squeeze(axis)


def responsibilities(log_densities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Posteriors (components, frames) and log p(frame). Overwrites `log_densities`."""
    peak = log_densities.max(0)
    log_densities -= peak
    posteriors = _exp(log_densities)
    total = posteriors.sum(0)
    posteriors *= 1 / total
    return posteriors, np.log(total) + peak


def expectation(gmm: Gmm, features: np.ndarray) -> Statistics:
    """The E step, in memory that does not grow with the number of frames."""
    components, dimensions = gmm.means.shape
    coefficients = gmm.coefficients
    totals = np.zeros(coefficients.shape)
    log_likelihood = 0.0
    block = max(256, _BLOCK_VALUES // max(components, 2 * dimensions))
    for start in range(0, len(features), block):
        powers = _powers(features[start : start + block])
        posteriors, per_frame = responsibilities(coefficients @ powers)
        totals += posteriors @ powers.T
        log_likelihood += float(per_frame.sum())
    return Statistics(
        counts=totals[:, -1],
        sums=totals[:, :dimensions],
        squares=totals[:, dimensions:-1],
        mean_log_likelihood=log_likelihood / max(len(features), 1),
    )


def maximisation(gmm: Gmm, statistics: Statistics, variance_floor: float | np.ndarray) -> Gmm:
    """The M step. A component that no frame supports keeps its mean and variance."""
    counts = np.maximum(statistics.counts, 1e-3)[:, None]
    means = statistics.sums / counts
    variances = np.maximum(statistics.squares / counts - means * means, variance_floor)
    supported = counts >= 1
    return Gmm(
        (counts[:, 0] / counts.sum()).astype(np.float32),
        np.where(supported, means, gmm.means).astype(np.float32),
        np.where(supported, variances, gmm.variances).astype(np.float32),
    )


def em_steps(gmm: Gmm, features: np.ndarray, steps: int, variance_floor: float | np.ndarray) -> Gmm:
    for _ in range(steps):
        gmm = maximisation(gmm, expectation(gmm, features), variance_floor)
    return gmm


def train_gmm(
    features: np.ndarray,
    components: int,
    *,
    max_steps: int = MAX_EM_STEPS,
    tolerance: float = 1e-3,
    relative_floor: float = 1e-3,
    seed: int = 0,
    on_step: Callable[[], object] | None = None,
) -> Gmm:
    """Grow a mixture by splitting, then run EM until a step gains under `tolerance` nats a frame.

    No variance falls below `relative_floor` of the data's. `on_step` follows each full step.
    """
    if len(features) < 2 * components:
        raise EdgeSvError(
            f"{components} components need at least {2 * components} frames, not {len(features)}"
        )
    # Standardised features keep float32 sums of squares from cancelling.
    centre = features.mean(0, dtype=np.float64).astype(np.float32)
    scale = np.maximum(features.std(0, dtype=np.float64), 1e-6).astype(np.float32)
    standard = np.asfortranarray((features - centre) / scale, np.float32)

    gmm = _grow(standard, components, relative_floor, seed)
    previous = -np.inf
    for _ in range(max_steps):
        statistics = expectation(gmm, standard)
        gmm = maximisation(gmm, statistics, relative_floor)
        if on_step:
            on_step()
        if statistics.mean_log_likelihood - previous < tolerance:
            break
        previous = statistics.mean_log_likelihood
    return Gmm(gmm.weights, gmm.means * scale + centre, gmm.variances * scale * scale)


def map_adapt(ubm: Gmm, features: np.ndarray, relevance: float = 16.0) -> Gmm:
    """Move each mean toward the frames that it explains: halfway for `relevance` frames."""
    statistics = expectation(ubm, features)
    means = (statistics.sums + relevance * ubm.means) / (statistics.counts + relevance)[:, None]
    return replace(ubm, means=means.astype(np.float32))


def _grow(standard: np.ndarray, components: int, floor: float, seed: int) -> Gmm:
    rng = np.random.default_rng(seed)
    shape = (1, standard.shape[1])
    gmm = Gmm(np.ones(1, np.float32), np.zeros(shape, np.float32), np.ones(shape, np.float32))
    while (size := len(gmm.weights)) < components:
        gmm = _split(gmm, min(size, components - size))
        count = min(len(standard), max(2000, _GROWTH_FRAMES * len(gmm.weights)))
        sample = standard[rng.choice(len(standard), count, replace=False)]
        gmm = em_steps(gmm, sample, _GROWTH_STEPS, floor)
    return gmm


def _split(gmm: Gmm, count: int) -> Gmm:
    """Halve the `count` heaviest components, each across its widest dimension."""
    chosen = np.argsort(-gmm.weights, kind="stable")[:count]
    widest = gmm.variances[chosen].argmax(1)
    step = np.zeros_like(gmm.means)
    step[chosen, widest] = 0.8 * np.sqrt(gmm.variances[chosen, widest])
    weights = gmm.weights.copy()
    weights[chosen] /= 2
    return Gmm(
        np.concatenate([weights, weights[chosen]]),
        np.concatenate([gmm.means - step, (gmm.means + step)[chosen]]),
        np.concatenate([gmm.variances, gmm.variances[chosen]]),
    )


def _terms(gmm: Gmm) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What multiplies x, x² and 1 in each dimension's log density, as (components, dimensions)."""
    linear = gmm.means / gmm.variances
    constant = -0.5 * (gmm.means * linear + np.log(2 * np.pi * gmm.variances))
    return linear, -0.5 / gmm.variances, constant


def _powers(features: np.ndarray) -> np.ndarray:
    """x, x² and 1 as (2 * dimensions + 1, frames)."""
    frames, dimensions = features.shape
    powers = np.empty((2 * dimensions + 1, frames), np.float32)
    powers[:dimensions] = features.T
    np.square(powers[:dimensions], out=powers[dimensions:-1])
    powers[-1] = 1
    return powers


def _exp(values: np.ndarray) -> np.ndarray:
    """Of values that are at most 0. NumPy clips faster at both ends than at one."""
    return np.exp(values.clip(_LOG_FLOOR, 0, out=values), out=values)
