"""From pcm to 8 kHz spectra and 24 subband powers, in integers as far as the FFT.

Samples, filter taps and the window are Q15. Their products are Q30 and exact, so the frames
are the same, bit for bit, however the stream was cut into blocks.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_sv.audio import stft
from edge_sv.audio.pcm import FULL_SCALE, RATE_HZ

NARROW_RATE_HZ = RATE_HZ // 2
FRAME_LENGTH = 160
HOP = 80
FFT_LENGTH = 256
FREQUENCIES_HZ = np.fft.rfftfreq(FFT_LENGTH, 1 / NARROW_RATE_HZ).astype(np.float32)

# 128 bins do not divide by 24, but 120 do. This leaves out hum and the filter's slope: the
# subbands are 156.25 Hz wide and span 78 to 3828 Hz.
SUBBANDS = 24
BINS_PER_SUBBAND = 5
SUBBAND_BINS = slice(3, 3 + SUBBANDS * BINS_PER_SUBBAND)

# Well under the rounding noise of int16, so that only digital silence is as quiet.
SILENT_POWER = np.float32(1e-13)

_TAPS = 127
_CUTOFF_HZ = 3900
_HISTORY = _TAPS - 1 + 2 * (FRAME_LENGTH - HOP)
_FRACTION_BITS = 15


def _q15(values: np.ndarray) -> np.ndarray:
    return np.rint(values * (FULL_SCALE - 1)).astype(np.int16)


def _lowpass() -> np.ndarray:
    taps = np.sinc(2 * _CUTOFF_HZ / RATE_HZ * (np.arange(_TAPS) - _TAPS // 2)) * np.kaiser(_TAPS, 6)
    return taps / taps.sum()


LOWPASS_Q15 = _q15(_lowpass())
WINDOW_Q15 = _q15(np.hamming(FRAME_LENGTH))
# The filter as a matrix that makes one hop of output: each column is the taps, two samples on.
_HOP_FILTER = np.stack(
    [np.pad(LOWPASS_Q15, (2 * i, 2 * (HOP - i) - 1)) for i in range(HOP)], axis=1, dtype=np.float64
)


class Framer:
    """Turns pcm blocks of any size into one spectrum for each 10 ms, covering the latest 20 ms."""

    def __init__(self) -> None:
        self._pending: np.ndarray | None = None

    def feed(self, pcm: np.ndarray) -> np.ndarray:
        """The spectra that this block completes, complex64 (channels, frames, 129)."""
        if self._pending is None or not len(self._pending):
            # Repeating the first sample keeps a DC offset from looking like a click.
            self._pending = pcm[:1].repeat(_HISTORY, axis=0)
        samples = np.concatenate([self._pending, pcm])
        frames = max(len(samples) - _HISTORY, 0) // (2 * HOP)
        self._pending = samples[frames * 2 * HOP :].copy()
        if not frames:
            return np.empty((pcm.shape[1], 0, len(FREQUENCIES_HZ)), np.complex64)
        return _transform(_decimate(samples.T))[:, :frames]


def spectra(pcm: np.ndarray) -> np.ndarray:
    """The spectra of a whole recording, complex64 (channels, len(pcm) // 160, 129)."""
    return Framer().feed(pcm)


def power(spectrum: np.ndarray) -> np.ndarray:
    return stft.power(spectrum) + SILENT_POWER


def sum_subbands(values: np.ndarray) -> np.ndarray:
    """Add up (..., 120) values of the bins in `SUBBAND_BINS` to (..., 24)."""
    parts = (values[..., i::BINS_PER_SUBBAND] for i in range(BINS_PER_SUBBAND))
    return sum(parts, np.zeros((), np.float32))


def subband_powers(spectrum: np.ndarray) -> np.ndarray:
    """One channel's (frames, 129) spectrum as float32 (frames, 24)."""
    return sum_subbands(power(spectrum[:, SUBBAND_BINS]))


def subband_weights(frequencies_hz: np.ndarray) -> np.ndarray:
    """(frequencies, 24): from a finer power spectrum to subbands, smeared as this window does."""
    offsets_hz = frequencies_hz[:, None] - FREQUENCIES_HZ[SUBBAND_BINS]
    grid_hz = np.fft.rfftfreq(16 * FFT_LENGTH, 1 / NARROW_RATE_HZ)
    leakage = stft.power(np.fft.rfft(WINDOW_Q15 / FULL_SCALE, 16 * FFT_LENGTH))
    weights = sum_subbands(np.interp(abs(offsets_hz), grid_hz, leakage, right=0))
    return (weights / weights.sum(axis=0)).astype(np.float32)


def _decimate(samples: np.ndarray) -> np.ndarray:
    """Filter (channels, samples) and keep every second one, rounded and saturated to int16."""
    # float64 holds these integer sums exactly, and BLAS multiplies it much faster than int32.
    spans = sliding_window_view(samples, len(_HOP_FILTER), axis=1)[:, :: 2 * HOP]
    sums = (spans.astype(np.float64, order="C") @ _HOP_FILTER).reshape(len(samples), -1)
    sums *= 2.0**-_FRACTION_BITS
    return np.rint(sums, out=sums).clip(-FULL_SCALE, FULL_SCALE - 1, out=sums).astype(np.int16)


def _transform(narrow: np.ndarray) -> np.ndarray:
    frames = sliding_window_view(narrow, FRAME_LENGTH, axis=1)[:, ::HOP].astype(np.int32)
    # Each frame loses its own mean, which removes any DC offset without a filter's memory.
    frames -= (frames.sum(2, keepdims=True, dtype=np.int32) + FRAME_LENGTH // 2) // FRAME_LENGTH
    windowed = (frames * WINDOW_Q15).astype(np.float32) * np.float32(2.0 ** (-2 * _FRACTION_BITS))
    return stft.spectrum(windowed, FFT_LENGTH)
