"""Kaldi's log mel filter bank, the input on which open speaker networks are trained."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_sv.audio.mel import mel_filters
from edge_sv.audio.pcm import RATE_HZ
from edge_sv.audio.stft import power, spectrum

FRAME_SAMPLES = 400
HOP_SAMPLES = 160
FFT_SAMPLES = 512
PREEMPHASIS = 0.97
_LOWEST_HZ = 20.0
_FRAMES_AT_ONCE = 128  # A frame's temporaries take 30 times the memory of its result.
_POWER_FLOOR = np.finfo(np.float32).eps
POVEY_WINDOW = (np.hanning(FRAME_SAMPLES) ** 0.85).astype(np.float32)


def log_mel(signal: np.ndarray, bins: int = 80) -> np.ndarray:
    """(samples,) at 16 kHz -> float32 (frames, bins): a 25 ms frame every 10 ms, no dither.

    Frame `n` starts at sample `160 n`; a last part too short for a frame is left out.
    """
    if len(signal) < FRAME_SAMPLES:
        return np.empty((0, bins), np.float32)
    frames = sliding_window_view(np.asarray(signal, np.float32), FRAME_SAMPLES)[::HOP_SAMPLES]
    energies = np.empty((len(frames), bins), np.float32)
    for start in range(0, len(frames), _FRAMES_AT_ONCE):
        some = slice(start, start + _FRAMES_AT_ONCE)
        energies[some] = _power_spectra(frames[some]) @ mel_weights(bins)
    return np.log(np.maximum(energies, _POWER_FLOOR))


def _power_spectra(frames: np.ndarray) -> np.ndarray:
    frames = frames - frames.mean(axis=1, keepdims=True)
    # Kaldi also scales each frame's first sample, which the window then sets to zero.
    frames[:, 1:] -= PREEMPHASIS * frames[:, :-1]
    frames *= POVEY_WINDOW
    return power(spectrum(frames, FFT_SAMPLES))


@cache
def mel_weights(bins: int) -> np.ndarray:
    """(FFT bins, mel bins): triangles of height 1 whose sides are straight on the mel scale."""
    return mel_filters(np.fft.rfftfreq(FFT_SAMPLES, 1 / RATE_HZ), bins, _LOWEST_HZ, RATE_HZ / 2)
