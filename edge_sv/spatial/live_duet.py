"""DUET's two masks on the door's own frames, as they arrive."""

from dataclasses import dataclass

import numpy as np

from edge_sv.audio.framing import SUBBANDS
from edge_sv.audio.stft import FREQUENCIES_HZ, power
from edge_sv.spatial.calibration import Calibration
from edge_sv.spatial.duet import Adaptation, Units, subband_mask
from edge_sv.spatial.refinement import RunningRefinement

BINS_PER_SUBBAND = 6
DUET_BINS = slice(3, 3 + SUBBANDS * BINS_PER_SUBBAND)  # 75 to 3650 Hz
_FRAMES_PER_UPDATE = 24
_REMEMBERED_FRAMES = 60


@dataclass(frozen=True)
class DuetMasks:
    log_ratios: np.ndarray  # (frames, bins of `DUET_BINS`)
    initial: np.ndarray  # bool (frames, SUBBANDS)
    refined: np.ndarray


def units_of(channels: np.ndarray, spacing_m: float) -> Units:
    """From equalised (2, frames, BINS) spectra."""
    bins = channels[..., DUET_BINS]
    return Units.of(bins[1] * bins[0].conj(), power(bins), FREQUENCIES_HZ[DUET_BINS], spacing_m)


class LiveDuet:
    """Adapts to the last 1.2 s, twice a second, however the frames are cut into blocks."""

    def __init__(self, calibration: Calibration) -> None:
        self._spacing_m, self._target = calibration.spacing_m, calibration.spatial_gmm
        self._adaptation = Adaptation(self._target, self._target)
        self._recent: list[Units] = []
        self._until_update = _FRAMES_PER_UPDATE
        self._refinement = RunningRefinement()

    def masks(self, channels: np.ndarray, lead_in: bool) -> DuetMasks:
        """The lead-in, if there is one, comes first and whole."""
        if lead_in:
            self._recent = [units := units_of(channels, self._spacing_m)]
            self._adapt()
            log_ratios = self._adaptation.log_ratios(units)
        else:
            first = self._until_update or _FRAMES_PER_UPDATE
            updates = range(first, channels.shape[1], _FRAMES_PER_UPDATE)
            log_ratios = np.concatenate([*map(self._follow, np.split(channels, updates, axis=1))])
        initial = subband_mask(log_ratios)
        return DuetMasks(log_ratios, initial, self._refinement.refine(initial))

    def _follow(self, channels: np.ndarray) -> np.ndarray:
        if not self._until_update:
            self._adapt()
        self._recent.append(units := units_of(channels, self._spacing_m))
        self._until_update -= channels.shape[1]
        return self._adaptation.log_ratios(units)

    def _adapt(self) -> None:
        self._recent = [Units.join(self._recent, _REMEMBERED_FRAMES)]
        self._adaptation = Adaptation.to(self._recent[0], self._target)
        self._until_update = _FRAMES_PER_UPDATE
