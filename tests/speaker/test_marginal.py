from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm

from edge_sv.audio import framing
from edge_sv.audio.pcm import to_float, to_pcm
from edge_sv.errors import EdgeSvError
from edge_sv.lab.simulation.porch import ROOM, clips, heard, street_noise
from edge_sv.lab.simulation.scenes import calibration_recording
from edge_sv.packing import pack
from edge_sv.spatial.calibration import calibrate
from edge_sv.spatial.refinement import refine
from edge_sv.speaker.marginal import (
    Evidence,
    MarginalModel,
    enroll_marginal,
    log_ratios,
    ratio_weights,
    score_marginal,
)

MODEL = MarginalModel.shipped()
NAMES = ("ana", "ben")


@cache
def door():
    calibration = calibrate(calibration_recording(ROOM, np.random.default_rng(0)), ROOM.spacing_m)
    enrolments = ([to_float(heard(clip)[:, 0]) for clip in clips(n, "enrolment")] for n in NAMES)
    return calibration, np.stack([enroll_marginal(MODEL, signals) for signals in enrolments])


def attempt(name):
    voice = heard(clips(name, "sentences")[0])
    return to_float(voice + street_noise(10, snr_db=10)[: len(voice)])


def scores(samples):
    calibration, profiles = door()
    spectra = framing.spectra(to_pcm(samples))
    mask = calibration.duet_mask(spectra)
    return score_marginal(MODEL, profiles, framing.subband_powers(spectra[0]), mask, refine(mask))


@pytest.mark.parametrize("member", range(len(NAMES)))
def test_a_member_stands_out_in_noise(member):
    result = scores(attempt(NAMES[member]))
    assert result.dtype == np.float32
    assert result[member] > max(1.5, result[1 - member] + 3)


@pytest.mark.parametrize(
    ("gains_db", "offset"),
    [((15, 15), 0), ((-15, -15), 0), ((0, 0), 0.2), ((2, 0), 0), ((0, 2), 0)],
)
def test_level_offset_and_gain_mismatch_leave_scores_alone(gains_db, offset):
    samples = attempt("ana") / 2
    changed = samples * 10 ** (np.array(gains_db) / 20) + offset
    np.testing.assert_allclose(scores(changed), scores(samples), atol=0.1)


@pytest.mark.parametrize("samples", [0, 100, 1000])
def test_too_little_speech_gives_no_score(samples):
    assert scores(attempt("ana")[8000 : 8000 + samples]) is None


def test_silence_is_neither_scored_nor_enrolled():
    assert scores(np.zeros((48_000, 2), np.float32)) is None
    with pytest.raises(EdgeSvError, match="too little speech"):
        enroll_marginal(MODEL, [np.zeros(48_000, np.float32)])


def test_the_ratio_is_close_to_the_exact_integral_for_a_near_profile():
    rng, ubm = np.random.default_rng(0), MODEL.ubm
    deviations = np.sqrt(ubm.variances)
    components = rng.integers(64, size=200)
    features = rng.normal(ubm.means[components], deviations[components]).astype(np.float32)
    kind = rng.integers(3, size=features.shape)
    evidence = Evidence(features, kind == 0, kind == 1)

    def exact(means):
        given = (features[:, None], means, deviations)
        each = (
            norm.logpdf(*given) * (kind == 0)[:, None] + norm.logcdf(*given) * (kind == 1)[:, None]
        )
        return logsumexp(each.sum(2) + np.log(ubm.weights), axis=1).mean()

    profiles = rng.normal(0, 0.03, (20, 64, 24)).astype(np.float32)
    expected = [exact(ubm.means + profile * deviations) - exact(ubm.means) for profile in profiles]
    actual = log_ratios(profiles, ratio_weights(ubm, evidence))
    assert np.corrcoef(actual, expected)[0, 1] > 0.97
    assert np.polyfit(expected, actual, 1)[0] == pytest.approx(1, abs=0.15)

    scrambled = replace(evidence, features=np.where(kind == 2, np.float32(3), features))
    np.testing.assert_array_equal(ratio_weights(ubm, scrambled), ratio_weights(ubm, evidence))


def test_scoring_leaves_the_stored_model_unchanged():
    scores(attempt("ana"))
    assert pack(MODEL) == pack(MarginalModel.shipped())
