"""The cleanest version of a finished answer, made with hindsight over all its frames."""

from dataclasses import dataclass

import numpy as np

from edge_sv.audio.framing import subband_weights
from edge_sv.audio.stft import BINS, FREQUENCIES_HZ, HOP, bin_groups, power, synthesise
from edge_sv.spatial import beamformer
from edge_sv.spatial.cues import BAND_SHARES, BANDS
from edge_sv.spatial.listener import Frames
from edge_sv.spatial.mask_network import MaskEstimate, sigmoid
from edge_sv.spatial.post_filter import PostFilter

_LAGS = beamformer.Lags(blocked=(0, 1, -1, 2, 3), total=(2, 3))
_VARIANCE_FLOOR = 0.03
_BIN_GROUPS = bin_groups(41)
_SUBBAND_WEIGHTS = subband_weights(FREQUENCIES_HZ)
# The beamformer lifts a unit with this share at the microphones above the noise.
_RELIABLE_SHARE = 0.25
_TINY = np.float32(1e-14)


@dataclass(frozen=True)
class Beam:
    """The kept frames of an answer after the beamformer. Its signal joins them end to end."""

    spectra: np.ndarray  # (frames, BINS)
    mask: np.ndarray  # (frames, BINS): the visitor's share at the microphones
    cues: np.ndarray  # (frames, BANDS, cues) for the post-filter

    def subband_powers(self) -> np.ndarray:
        return power(self.spectra) @ _SUBBAND_WEIGHTS

    def subband_mask(self) -> np.ndarray:
        return self.mask @ _SUBBAND_WEIGHTS > _RELIABLE_SHARE

    def filtered_signal(self, post_filter: PostFilter) -> np.ndarray:
        gains = sigmoid(post_filter.gain_logits(self.cues)) @ BAND_SHARES.T
        return synthesise(self.spectra * gains)[HOP:-HOP]


def beamform(lead_in: Frames | None, frames: Frames, kept: np.ndarray) -> Beam:
    parts = [frames] if lead_in is None else [lead_in, frames]
    mask = np.concatenate([part.bin_mask() for part in parts])
    chosen = np.flatnonzero(kept) + len(mask) - len(kept)
    spectra = np.empty((len(chosen), BINS), np.complex64)
    tracked, steady = np.empty(spectra.shape, np.float32), np.empty(BINS, np.float32)
    energy = 0.0
    for bins in _BIN_GROUPS:
        pair = np.concatenate([part.pair[..., bins] for part in parts], axis=1)
        beam, blocked = _cancel(pair, mask[:, bins])
        steady[bins], coming_and_going = _noise_left(beam, blocked, mask[:, bins])
        spectra[:, bins], tracked[:, bins] = beam[chosen], coming_and_going[chosen]
        energy += float(power(beam).sum())
    powers = (power(spectra), power(frames.pair[0, kept]), tracked, steady)
    floor = 1e-7 * energy / mask.size + _TINY
    levels = [np.log(each @ BAND_SHARES / floor + 1) for each in powers]
    estimate = MaskEstimate(*(column[kept] for column in vars(frames.estimate).values()))
    return Beam(spectra, mask[chosen], _post_filter_cues(estimate, *levels))


def _cancel(pair: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The beamformer's output, and the blocked signal that it drew on."""
    blocked = beamformer.block(pair, beamformer.voice_sums(pair, mask))
    rows = beamformer.delayed_rows(pair[0], blocked, _LAGS)
    # Units count for less the louder the voice is in them, so the voice does not cancel itself.
    total = power(pair[0])
    variances = total * mask * mask + (_VARIANCE_FLOOR * total.mean(axis=0) + _TINY)
    taps = beamformer.cancelling_taps(beamformer.gram(rows, 1 / variances))
    return beamformer.apply(taps, rows), blocked


def _noise_left(
    spectra: np.ndarray, blocked: np.ndarray, mask: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Its power if it is steady, and if it comes and goes with the blocked signal."""
    noisy = np.square(np.square(1 - mask)) + np.float32(1e-4)
    residue, blocked_power = (noisy * power(spectra)).sum(axis=0), power(blocked)
    tracked = blocked_power * (residue / ((noisy * blocked_power).sum(axis=0) + _TINY))
    return residue / noisy.sum(axis=0), tracked


def _post_filter_cues(
    estimate: MaskEstimate,
    beam: np.ndarray,
    before: np.ndarray,
    tracked: np.ndarray,
    steady: np.ndarray,
) -> np.ndarray:
    """From log band powers, scaled to about -1 to 1."""
    cues = np.broadcast_arrays(
        (beam - 14) / 3,
        before - beam,
        (beam - tracked) / 2,
        (beam - steady) / 3,
        np.log((estimate.mask + 0.01) / (1.01 - estimate.mask)) / 2,
        estimate.visitor[:, None],
        estimate.elsewhere[:, None],
        np.linspace(-1, 1, BANDS, dtype=np.float32),
    )
    return np.stack(cues, axis=-1).clip(-6, 6)
