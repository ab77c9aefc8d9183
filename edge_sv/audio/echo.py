"""Finding a known sound in what the microphones heard, and taking it out again."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_sv.audio.stft import HOP, analyse, power, spectrum, synthesise

# Standard deviations of the correlation. Speech that is not the sound reaches about 12.
_LEAST_PROMINENCE = 35.0
_FFT_STEP = 2**13
# In frames. A frame overlaps the next, and so holds a little of what is played after it.
_DELAYS = np.arange(8, -2, -1)
# A loudspeaker so near is heard mostly directly. Left free, late taps would invent an echo.
_RIDGE = (1e-3 + 0.1 * np.maximum(_DELAYS - 1, 0) ** 2).astype(np.float32)
_ROUNDS = 2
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
    spectra, first_kept = analyse(padded).T, (before + keep_from) // HOP - 1
    echo = _predicted_echo(played, spectra[:, :first_kept])
    rest = spectra - echo
    echo_power, rest_power = power(echo).sum(axis=2), power(rest).sum(axis=2)
    error = _error_power(echo_power, rest_power[:, :first_kept])
    gain = np.maximum(1 - _OVER_SUBTRACTION * error / (rest_power + 1e-12), _LEAST_GAIN)
    kept = (rest * gain[..., None])[:, first_kept:].T
    return np.stack([synthesise(channel)[HOP:-after] for channel in kept], axis=1)


def _predicted_echo(played: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    """(bins, frames, channels), from `spectra` of the first frames.

    A Hammerstein model: the loudspeaker bends the waveform, and then the room filters it. The two
    are fitted in turn, by least squares.
    """
    known = spectra.shape[1]
    shapes = analyse(np.stack([played, played**2, played * np.abs(played), played**2 * played])).T
    bent = shapes[..., 0]
    for _ in range(_ROUNDS):
        path = _room_path(_taps(bent)[:, :known], spectra)[..., :1]
        parts = np.concatenate(
            [_taps(one)[:, :known] @ path for one in shapes.transpose(2, 0, 1)], 2
        )
        parts = parts.reshape(-1, shapes.shape[2])
        gram, target = (
            (parts.conj().T @ parts).real,
            (parts.conj().T @ spectra[..., 0].ravel()).real,
        )
        bent = shapes @ np.linalg.lstsq(gram, target, rcond=None)[0]
    taps = _taps(bent)
    return taps @ _room_path(taps[:, :known], spectra)


def _taps(spectra: np.ndarray) -> np.ndarray:
    """(bins, frames) to (bins, frames, taps), in the order of `_DELAYS`."""
    padded = np.pad(spectra, ((0, 0), (_DELAYS[0], -_DELAYS[-1])))
    return sliding_window_view(padded, len(_DELAYS), axis=1).copy()


def _room_path(taps: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    """(bins, frames, taps) and (bins, frames, channels) to (bins, taps, channels)."""
    transposed = taps.conj().swapaxes(1, 2)
    gram = transposed @ taps
    ridge = (gram[:, :1, :1].real + 1e-9) * np.diag(_RIDGE)
    return np.linalg.solve(gram + ridge, transposed @ spectra)


def _error_power(echo_power: np.ndarray, rest_power: np.ndarray) -> np.ndarray:
    """(bins, frames): the part of the rest that rises and falls with the echo's whole power.

    `rest_power` holds the first frames only, in which it is learnt.
    """
    loudness = echo_power.sum(axis=0)
    swing = loudness[: rest_power.shape[1]] - loudness[: rest_power.shape[1]].mean()
    return np.outer(np.maximum(rest_power @ swing / (swing @ swing + 1e-12), 0), loudness)
