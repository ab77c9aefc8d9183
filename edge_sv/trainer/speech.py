"""Telling talk from noise and music, by the rise and fall of syllables and a pitch that glides.

The limits were set on LibriSpeech's dev speakers and every second speaker of AN4 and speechocean,
dry and in halls, against music, ringtones, traffic and weather.
"""

from collections.abc import Callable

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from edge_sv.audio.activity import FRAME_SAMPLES, bridge, frame_levels_db, speech_frames
from edge_sv.audio.pcm import RATE_HZ

_WINDOW = np.hanning(1024).astype(np.float32)
_FRAMES_PER_STEP = 2
_VOICE_BINS = slice(5, 220)  # 78 to 3400 Hz.
_BAND_EDGES = [0, 20, 45, 80, 140]
_HARMONIC_BINS = 125
_NOTE_BINS = slice(5, 130)  # Of the voice's bins: 156 to 2100 Hz.
_PITCH_PERIODS = slice(32, 260)  # In samples: 500 down to 62 Hz.
_SYLLABLE_STEPS = 20
_CONTEXT_STEPS = 150
_NOTE_STEPS = 3
_PAUSE_FRAMES = 15
_BELOW_PEAK_DB = 25.0

_MIN_SWING = 0.45
_MIN_PITCH_STRENGTH = 0.068
_MAX_STEADINESS = 0.85
# A word or two may lie on the scale by chance, so a short recording is allowed more.
_LENGTHS_S, _MAX_TUNING = (1.0, 4.0), (0.6, 0.36)


def sound_frames(signal: np.ndarray) -> np.ndarray:
    """One flag per 10 ms: sound that stands out, with the short pauses inside it."""
    levels_db, active = frame_levels_db(signal), speech_frames(signal)
    if not active.any():
        return active
    loud = levels_db > np.percentile(levels_db[active], 95) - _BELOW_PEAK_DB
    return bridge(active & loud, _PAUSE_FRAMES)


def talk_frames(signal: np.ndarray) -> np.ndarray:
    """One flag per 10 ms: the three seconds around it sound like someone talking."""
    padded = np.pad(signal - signal.mean(), len(_WINDOW) // 2)
    steps = sliding_window_view(padded, len(_WINDOW))[:: FRAME_SAMPLES * _FRAMES_PER_STEP]
    power = _in_pieces(_voice_power, steps)
    loudness = np.sqrt(power.sum(axis=1))
    harmonics = _harmonics(power)
    max_tuning = np.interp(len(signal) / RATE_HZ, _LENGTHS_S, _MAX_TUNING)
    tuning = _in_pieces(_tuning, power)
    talk = (
        (_around(_swing(power) ** 2, np.ones_like(loudness)) > _MIN_SWING**2)
        & (_around(_in_pieces(_pitch_strength, harmonics), loudness) > _MIN_PITCH_STRENGTH)
        & (_around(_steadiness(harmonics), loudness) < _MAX_STEADINESS)
        & (np.hypot(_around(tuning.real, loudness), _around(tuning.imag, loudness)) < max_tuning)
    )
    return talk.repeat(_FRAMES_PER_STEP)[: len(signal) // FRAME_SAMPLES]


def _in_pieces(work: Callable[[np.ndarray], np.ndarray], steps: np.ndarray) -> np.ndarray:
    """So that a long recording is never held as whole spectra."""
    return np.concatenate([work(part) for part in np.array_split(steps, len(steps) // 1000 + 1)])


def _voice_power(steps: np.ndarray) -> np.ndarray:
    return abs(np.fft.rfft(steps * _WINDOW)[:, _VOICE_BINS]) ** 2 + np.float32(1e-14)


def _swing(power: np.ndarray) -> np.ndarray:
    """How far the log levels of five bands stray from their mean over a syllable."""
    bands = np.add.reduceat(power, _BAND_EDGES, axis=1)
    levels = np.log(bands + 1e-4 * np.percentile(bands.sum(axis=1), 95))
    now, usual = (scipy.ndimage.uniform_filter1d(levels, n, axis=0) for n in (2, _SYLLABLE_STEPS))
    return np.sqrt(np.mean((now - usual) ** 2, axis=1))


def _harmonics(power: np.ndarray) -> np.ndarray:
    """The log spectrum below 2 kHz without its envelope, which leaves the ripple of the pitch."""
    levels = np.log(power + 1e-4 * power.max(axis=1, keepdims=True))
    return (levels - scipy.ndimage.uniform_filter1d(levels, 25, axis=1))[:, :_HARMONIC_BINS]


def _pitch_strength(harmonics: np.ndarray) -> np.ndarray:
    """The cepstral peak, which is low for any noise."""
    spectrum = np.pad(harmonics, ((0, 0), (_VOICE_BINS.start, 0)))
    return np.fft.irfft(spectrum, len(_WINDOW))[:, _PITCH_PERIODS].max(axis=1)


def _steadiness(harmonics: np.ndarray) -> np.ndarray:
    """How well the harmonics match those of 60 ms before. Notes hold; voices glide."""
    unit = harmonics / (np.linalg.norm(harmonics, axis=1, keepdims=True) + 1e-6)
    return np.sum(unit * np.roll(unit, _NOTE_STEPS, axis=0), axis=1)


def _tuning(power: np.ndarray) -> np.ndarray:
    """Where the spectral peaks lie between semitones, as a mean phasor.

    Music keeps to one scale, so its phasors add up. A voice's cancel, however long the echo.
    """
    levels = np.log(power[:, _NOTE_BINS])
    below, level, above = levels[:, :-2], levels[:, 1:-1], levels[:, 2:]
    is_peak = (level > below) & (level > above)
    offsets = is_peak * (below - above) / np.minimum(2 * (below - 2 * level + above), -1e-6)
    bins = _VOICE_BINS.start + _NOTE_BINS.start + 1 + np.arange(level.shape[1]) + offsets
    weights = is_peak * np.exp(level / 2)
    phasors = weights * np.exp(2j * np.pi * 12 * np.log2(bins))
    return phasors.sum(axis=1) / (weights.sum(axis=1) + 1e-12)


def _around(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    weights = weights.astype(np.float64)
    total = scipy.ndimage.uniform_filter1d(weights, _CONTEXT_STEPS)
    return scipy.ndimage.uniform_filter1d(values * weights, _CONTEXT_STEPS) / (abs(total) + 1e-12)
