"""Noticing that the microphones are no longer as they were calibrated.

Such a change moves the spot, so that a bystander could seem to stand on it. Nothing here repairs
it: a voice from an unknown place is no measure of the microphones.
"""

import numpy as np

from edge_sv.audio.percentile import percentile
from edge_sv.audio.stft import FREQUENCIES_HZ, power
from edge_sv.spatial.listener import Frames
from edge_sv.spatial.steering import Covariance, SteeringVector, find_delay_s

_BASS, _MIDDLE, _TREBLE = (
    slice(*np.searchsorted(FREQUENCIES_HZ, band_hz))
    for band_hz in ((150, 600), (400, 1200), (2500, 5000))
)
_LOUDEST_PERCENT = 10
_MOST_TILT_DB = 5.0
_REVERSED_RATIO = 4.0
_MIRROR_TOLERANCE = 0.8


def microphone_drift(frames: Frames) -> str | None:
    """What has changed since calibration, by the sound in these frames, or None."""
    total, difference = power(frames.pair[..., _BASS]).sum(axis=(1, 2))
    if difference > _REVERSED_RATIO * total:
        return "one microphone's polarity has been reversed since calibration: calibrate again"
    channels = frames.channels()
    tilt_db = _imbalance_db(channels[..., _TREBLE]) - _imbalance_db(channels[..., _MIDDLE])
    if abs(tilt_db) > _MOST_TILT_DB:
        return (
            f"microphone {1 if tilt_db > 0 else 2} is muffled, by {abs(tilt_db):.0f} dB of treble "
            "against the other since calibration: clear its sound hole, or calibrate again"
        )
    return None


def comes_from_mirror_image(frames: Frames, steering: SteeringVector) -> bool:
    """Whether the sound is from where swapped channels would put a spot that lies to one side."""
    # Seen from the spot, its mirror image is twice as far to the other side.
    delay_s = find_delay_s(Covariance.of(frames.channels()).coherence, 2 * steering.spacing_m)
    return abs(delay_s + 2 * steering.delay_s) < abs(steering.delay_s) * _MIRROR_TOLERANCE


def _imbalance_db(band: np.ndarray) -> float:
    """Microphone 2 over microphone 1, in the units that are loudest in both: wind is in one."""
    first, second = np.log10(power(band) + 1e-20).reshape(2, -1)
    softer = np.minimum(first, second)
    loudest = softer >= percentile(softer, 100 - _LOUDEST_PERCENT)
    return 10 * percentile((second - first)[loudest], 50)
