"""Restoring the peaks that full scale cut off.

Speech has few strong frequencies in a frame, and clipping adds many weak ones. So keep the strong
ones, put back the samples that are known, and repeat with a falling threshold: consistent iterative
hard thresholding.
"""

import numpy as np

from edge_sv.audio.stft import spectrum

# Resampling leaves a ripple on what was flat.
_CLIPPED_LEVEL = 0.98
_THRESHOLDS_DB = np.linspace(-8, -48, 24)


def declipped(frames: np.ndarray, window: np.ndarray) -> np.ndarray:
    """Float (..., samples) frames, each restored by itself if it is clipped."""
    clipped = np.abs(frames) >= _CLIPPED_LEVEL
    if not (chosen := clipped.any(axis=-1)).any():
        return frames
    heard, unknown = frames[chosen] * window, clipped[chosen]
    sign, estimate = np.sign(heard), heard
    strongest = np.abs(spectrum(heard)).max(axis=-1, keepdims=True)
    for threshold_db in _THRESHOLDS_DB.tolist():
        spectra = spectrum(estimate)
        sparse = np.fft.irfft(spectra * (np.abs(spectra) > strongest * 10 ** (threshold_db / 20)))
        estimate = np.where(unknown & (sign * sparse > sign * heard), sparse, heard)
    restored = frames.copy()
    restored[chosen] = estimate / window
    return restored
