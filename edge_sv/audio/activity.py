"""Finding speech with one microphone, by how far it rises above the pauses."""

import numpy as np

from edge_sv.audio.pcm import RATE_HZ
from edge_sv.audio.percentile import percentile

FRAME_S = 0.01
FRAME_SAMPLES = round(FRAME_S * RATE_HZ)
_ABOVE_FLOOR_DB = 6.0
_BELOW_PEAK_DB = 35.0
_ONE_SOUND_COSINE = 0.96


def frame_levels_db(signal: np.ndarray) -> np.ndarray:
    """The level of each 10 ms of a signal, in dB re full scale, without any DC offset."""
    frames = signal[: len(signal) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
    return 10 * np.log10(frames.var(axis=1) + 1e-12)


def speech_frames(signal: np.ndarray) -> np.ndarray:
    """One flag per 10 ms: clearly above the noise floor, and not far below the loudest speech."""
    levels_db = frame_levels_db(signal)
    if not len(levels_db):
        return np.zeros(0, bool)
    floor_db, peak_db = percentile(levels_db, 5), percentile(levels_db, 98)
    return levels_db > max(floor_db + _ABOVE_FLOOR_DB, peak_db - _BELOW_PEAK_DB)


def is_one_sound(spectra: np.ndarray) -> bool:
    """Whether all loud frames have one power spectrum, as a beep or a buzzer has and no speech."""
    lengths = np.linalg.norm(spectra, axis=1)
    return bool(np.linalg.norm(spectra.sum(axis=0)) > _ONE_SOUND_COSINE * lengths.sum())


def bridge(flags: np.ndarray, frames: int) -> np.ndarray:
    """Widen each run of true flags by `frames` on both sides, which joins up short pauses."""
    counts = np.concatenate([[0], np.cumsum(flags)])
    index = np.arange(len(flags))
    return (
        counts[np.minimum(index + frames + 1, len(flags))] > counts[np.maximum(index - frames, 0)]
    )


def speech_samples(signal: np.ndarray, margin_frames: int = 12) -> np.ndarray:
    """The indices of the speech and of a margin around it: what is left when long pauses go."""
    return np.flatnonzero(bridge(speech_frames(signal), margin_frames).repeat(FRAME_SAMPLES))
