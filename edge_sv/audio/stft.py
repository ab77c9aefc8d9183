"""The invertible 16 kHz spectrum that the beamformer works on: 40 ms frames every 20 ms."""

from collections.abc import Sequence

import numpy as np

from edge_sv.audio.pcm import RATE_HZ

HOP = 320
HOP_S = HOP / RATE_HZ
BINS = HOP + 1
FREQUENCIES_HZ = np.linspace(0, RATE_HZ / 2, BINS, dtype=np.float32)
# Squared, the overlapping halves of a sine window add up to one.
WINDOW = np.sin(np.pi * (np.arange(2 * HOP) + 0.5) / (2 * HOP)).astype(np.float32)


def analyse(samples: np.ndarray) -> np.ndarray:
    """Float (..., (frames + 1) * HOP) samples to complex64 (..., frames, BINS), without DC."""
    return transform(overlapping_frames(samples))


def overlapping_frames(samples: np.ndarray) -> np.ndarray:
    hops = samples.reshape(*samples.shape[:-1], -1, HOP)
    return np.concatenate([hops[..., :-1, :], hops[..., 1:, :]], axis=-1)


def transform(frames: np.ndarray) -> np.ndarray:
    centred = frames - (frames @ (WINDOW / WINDOW.sum()))[..., None]
    return spectrum(centred * WINDOW)


def spectrum(samples: np.ndarray, size: int | None = None) -> np.ndarray:
    """The complex64 FFT of real (..., samples), padded to `size`."""
    # NumPy 2 stays in float32, several rows at once, only with a norm and no padding of its own.
    scaled = np.zeros((*samples.shape[:-1], size or samples.shape[-1]), np.float32)
    np.multiply(samples, scaled.shape[-1], out=scaled[..., : samples.shape[-1]])
    return np.fft.rfft(scaled, norm="forward").astype(np.complex64, copy=False)


def synthesise(spectra: np.ndarray) -> np.ndarray:
    """(frames, BINS) to (frames + 1) * HOP samples. The outer hops lack their other halves."""
    frames = np.fft.irfft(spectra).astype(np.float32, copy=False) * WINDOW
    hops = np.zeros((len(frames) + 1, HOP), np.float32)
    hops[:-1] = frames[:, :HOP]
    hops[1:] += frames[:, HOP:]
    return hops.ravel()


def delayed(spectra: np.ndarray, lags: Sequence[int]) -> np.ndarray:
    """(..., frames) to (..., lags, frames): later by each lag, with silence beyond the ends."""
    frames = spectra.shape[-1]
    rows = np.zeros((*spectra.shape[:-1], len(lags), frames), np.complex64)
    for row, lag in enumerate(lags):
        late, early = max(lag, 0), max(-lag, 0)
        rows[..., row, late : frames - early] = spectra[..., early : max(frames - late, 0)]
    return rows


def bin_groups(size: int) -> list[slice]:
    """Working on so many bins at a time keeps arrays in cache, and the peak of memory low."""
    return [slice(first, first + size) for first in range(0, BINS, size)]


def whole_hops(samples: np.ndarray) -> np.ndarray:
    """Drop what is left over after the last whole hop of (samples, ...)."""
    return samples[: len(samples) // HOP * HOP]


def power(spectra: np.ndarray) -> np.ndarray:
    return spectra.real**2 + spectra.imag**2
