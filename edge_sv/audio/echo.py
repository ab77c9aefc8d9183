"""Finding a known sound in what the microphones heard, and taking it out again."""

from collections.abc import Sequence

import numpy as np

from edge_sv.audio.stft import BINS, HOP, analyse, bin_groups, delayed, power, spectrum, synthesise

# Standard deviations of the correlation. Speech that is not the sound reaches about 12.
_LEAST_PROMINENCE = 35.0
_FFT_STEP = 2**13
# In frames. A frame overlaps the next, and so holds a little of what is played after it.
_DELAYS = range(8, -2, -1)
# A loudspeaker so near is heard mostly directly. Left free, late taps would invent an echo.
_RIDGE = (1e-3 + 0.1 * np.maximum(np.array(_DELAYS) - 1, 0) ** 2).astype(np.float32)
_ROUNDS = 2
_BIN_GROUPS = bin_groups(27)
_OVER_SUBTRACTION = 15.0
_LEAST_GAIN = 0.01


def locate(sound: np.ndarray, heard: np.ndarray) -> int | None:
    """The sample of the signal `heard` at which `sound` starts, if it does. It may be cut short.

    By correlation with the phase transform (GCC-PHAT), to which level and colouring are nothing.
    """
    size = -(-(len(sound) + len(heard)) // _FFT_STEP) * _FFT_STEP
    cross = spectrum(heard, size) * spectrum(sound, size).conj()
    correlation = np.abs(np.fft.irfft(cross / (np.abs(cross) + 1e-12), size))
    start = int(correlation[: len(heard)].argmax())
    return start if correlation[start] * np.sqrt(size) > _LEAST_PROMINENCE else None


def holds(heard: np.ndarray, sound: np.ndarray) -> bool:
    """Whether both halves of `sound` are in `heard`, in step. One word alike is not enough."""
    if (start := locate(sound, heard)) is None:
        return False
    middle = len(sound) // 2
    there = np.pad(heard, (HOP, len(sound) + HOP))[start:]
    halves = (0, sound[:middle]), (middle, sound[middle:])
    return all(
        locate(half, there[at : at + len(half) + 2 * HOP]) is not None for at, half in halves
    )


def cancel(sound: np.ndarray, start: int, heard: np.ndarray, keep_from: int) -> np.ndarray:
    """Float (samples, channels) `heard` from `keep_from` on, less `sound`, which began at `start`.

    What comes before teaches how the sound is heard. Bins where the error of that would prevail are
    turned down, equally in every channel to keep the cues to direction.
    """
    before, after = -keep_from % HOP + HOP, -(len(heard) - keep_from) % HOP + HOP
    padded = np.pad(heard.T, ((0, 0), (before, after)))
    played = np.pad(sound, (before + start, padded.shape[1]))[: padded.shape[1]]
    rest, first_kept = _by_bin(padded), (before + keep_from) // HOP - 1
    bent = _as_radiated(played, rest[:, :1, :first_kept])
    loudness = np.zeros(rest.shape[2], np.float32)
    for bins in _BIN_GROUPS:
        taps = delayed(bent[bins], _DELAYS)
        echo = _room_path(taps[..., :first_kept], rest[bins, :, :first_kept]) @ taps
        rest[bins] -= echo
        loudness += power(echo).sum(axis=(0, 1))
    rest_power = power(rest).sum(axis=1)
    error = _error_power(loudness, rest_power[:, :first_kept])
    gain = np.maximum(1 - _OVER_SUBTRACTION * error / (rest_power + 1e-12), _LEAST_GAIN)
    kept = rest[..., first_kept:] * gain[:, None, first_kept:]
    return np.stack([synthesise(one)[HOP:-after] for one in kept.transpose(1, 2, 0)], axis=1)


def _by_bin(signals: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """The spectra of each, as (BINS, signals, frames)."""
    spectra = np.empty((BINS, len(signals), len(signals[0]) // HOP - 1), np.complex64)
    for row, signal in enumerate(signals):
        spectra[:, row] = analyse(signal).T
    return spectra


def _as_radiated(played: np.ndarray, heard: np.ndarray) -> np.ndarray:
    """(BINS, frames): what the loudspeaker made of `played`, by one microphone's first frames.

    A Hammerstein model: the loudspeaker bends the waveform, and then the room filters it. The two
    are fitted in turn, by least squares.
    """
    known = heard.shape[2]
    shapes = _by_bin([played, played**2, played * np.abs(played), played**2 * played])
    bent = shapes[:, 0]
    for _ in range(_ROUNDS):
        gram, target = np.zeros((shapes.shape[1],) * 2), np.zeros(shapes.shape[1])
        for bins in _BIN_GROUPS:
            path = _room_path(delayed(bent[bins], _DELAYS)[..., :known], heard[bins])
            parts = (path[:, None] @ delayed(shapes[bins], _DELAYS))[:, :, 0, :known]
            # As pairs of floats, so that a product is the real part of the complex one.
            parts = parts.swapaxes(0, 1).ravel().view(np.float32).reshape(len(target), -1)
            gram += parts @ parts.T
            target += parts @ heard[bins].ravel().view(np.float32)
        bent = np.linalg.lstsq(gram, target, rcond=None)[0].astype(np.float32) @ shapes
    return bent


def _room_path(taps: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    """(bins, taps, frames) and (bins, channels, frames) to (bins, channels, taps)."""
    conjugate = taps.conj()
    gram = conjugate @ taps.swapaxes(1, 2)
    ridge = (gram[:, :1, :1].real + 1e-9) * np.diag(_RIDGE)
    return np.linalg.solve(gram + ridge, conjugate @ spectra.swapaxes(1, 2)).swapaxes(1, 2)


def _error_power(loudness: np.ndarray, rest_power: np.ndarray) -> np.ndarray:
    """(bins, frames): the part of the rest that rises and falls with the echo's `loudness`.

    `rest_power` holds the first frames only, in which it is learnt.
    """
    swing = loudness[: rest_power.shape[1]] - loudness[: rest_power.shape[1]].mean()
    return np.outer(np.maximum(rest_power @ swing / (swing @ swing + 1e-12), 0), loudness)
