"""Plumbing and rules, on synthetic voices."""

from dataclasses import replace

import numpy as np
import pytest

from edge_sv.audio.pcm import to_float
from edge_sv.audio.resample import resample
from edge_sv.errors import EdgeSvError
from edge_sv.lab.simulation import porch
from edge_sv.speaker.methods import GMM_METHODS
from edge_sv.verifier import Reason, Verifier
from tests.support import demo


@pytest.fixture(scope="module")
def verifier():
    return Verifier(demo.bundle())


def stream(verifier, samples, lead_in, block, **attempt):
    for start in range(0, lead_in, block):
        assert verifier.feed(samples[start : min(start + block, lead_in)]) is None
    verifier.begin(**attempt)
    for start in range(lead_in, len(samples), block):
        if decision := verifier.feed(samples[start : start + block]):
            return decision
    return verifier.finish()


@pytest.mark.parametrize("method", GMM_METHODS)
def test_each_method_ranks_the_speaker_first(method):
    scores = Verifier(demo.bundle(), method=method).verify(demo.sentence("ben")).scores
    assert scores["ben"] > scores["ana"]


def test_a_member_is_named_and_a_stranger_is_not(verifier):
    member, stranger = (verifier.verify(demo.sentence(name, 2)) for name in ("ana", "stranger"))
    assert (member.accepted, member.user) == (True, "ana")
    assert (stranger.accepted, stranger.user) == (False, None)
    assert stranger.reason is Reason.unknown_voice
    assert set(stranger.scores) == {"ana", "ben"}


@pytest.mark.parametrize("rate_hz", [16000, 48000])
@pytest.mark.parametrize("digits", [None, "47192"])
def test_block_size_changes_nothing(rate_hz, digits):
    samples = resample(demo.answer("ana", "47192", lead_in_s=1.0), 16000, rate_hz)
    whole = Verifier(demo.bundle(), rate_hz=rate_hz).verify(samples, 1.0, digits)
    assert whole.scores
    for block in (97, 4096):
        fresh = Verifier(demo.bundle(), rate_hz=rate_hz)
        assert stream(fresh, samples, rate_hz, block, digits=digits) == whole


def test_an_earlier_recording_leaves_no_trace(verifier):
    first = verifier.verify(demo.sentence("ana"))
    verifier.verify(demo.sentence("ben", lead_in_s=1.0), 1.0)
    assert verifier.verify(demo.sentence("ana")) == first


@pytest.mark.parametrize("method", GMM_METHODS)
def test_level_offset_and_gain_mismatch_hardly_move_scores(method):
    verifier = Verifier(demo.bundle(), method=method)
    samples = to_float(demo.sentence("ana", 2, lead_in_s=1.0))
    samples = samples * 0.12 / np.abs(samples).max()
    samples += np.random.default_rng(0).normal(0, 3e-4, samples.shape)
    plain = verifier.verify(samples, 1.0).scores
    for changed in (samples * 5.6, samples / 5.6, samples + 0.1, samples * [1, 1.26]):
        assert verifier.verify(changed, 1.0).scores == pytest.approx(plain, abs=0.5, rel=0.05)


def test_a_member_who_stands_aside_is_no_attempt(verifier):
    decision = verifier.verify(demo.sentence("ana", role="bystander"))
    assert (decision.reason, decision.scores) == (Reason.not_at_door, {})


@pytest.mark.parametrize("samples", [0, 1, 319, 320, 700, 4800])
@pytest.mark.parametrize("method", GMM_METHODS)
def test_a_moment_of_speech_is_refused_by_name(method, samples):
    decision = Verifier(demo.bundle(), method=method).verify(demo.sentence("ana")[8000:][:samples])
    assert decision.reason in (Reason.no_speech, Reason.too_little_speech)
    assert decision.scores == {}


@pytest.mark.parametrize(
    ("second", "named"),
    [
        (lambda first: 0 * first, "microphone 2 is dead"),
        (lambda first: first, "copy"),
        (lambda first: first * -0.5, "copy"),
        (lambda first: (np.arange(len(first)) % 900 == 0) * 0.9, "microphone 2 crackles"),
    ],
)
def test_a_broken_microphone_is_named_and_keeps_a_member_out(verifier, second, named):
    first = to_float(demo.sentence("ana", 2)[:, 0])
    decision = verifier.verify(np.stack([first, second(first)], axis=1))
    assert decision.reason is Reason.microphone_fault
    assert named in decision.detail


def test_samples_that_are_not_numbers_end_the_attempt(verifier):
    verifier.begin()
    with pytest.raises(EdgeSvError, match="NaN"):
        verifier.feed(np.full((160, 2), np.nan))
    assert verifier.feed(demo.sentence("ana")) is None


@pytest.mark.parametrize("digits", [None, "47192"])
def test_endless_talk_gets_a_verdict_by_the_deadline(verifier, digits):
    talk = np.concatenate([demo.sentence("stranger", n) for n in range(3)])
    verifier.begin(digits, deadline_s=4)
    decision = verifier.feed(talk[: 4 * 16000])
    assert not decision.accepted


def test_only_allowed_users_get_in(verifier):
    assert verifier.verify(demo.sentence("ana", 2), users=["ANA"]).user == "ana"
    for users in (["ben"], []):
        assert not verifier.verify(demo.sentence("ana", 2), users=users).accepted
    with pytest.raises(EdgeSvError, match="nobody in the bundle"):
        verifier.begin(users=["cy"])


def test_a_barred_member_does_not_get_in_as_the_next_best():
    lax = Verifier(replace(demo.bundle(), threshold=-1e3))
    assert not lax.verify(demo.sentence("ana", 2), users=["ben"]).accepted


def test_digits_and_voice_must_both_be_right(verifier):
    assert verifier.verify(demo.answer("ana", "47192"), digits="47192").accepted
    replayed = verifier.verify(demo.answer("ana", "47192"), digits="80356")
    assert (replayed.reason, replayed.digits_ok) == (Reason.wrong_digits, False)
    stranger = verifier.verify(demo.answer("stranger", "47192"), digits="47192")
    assert (stranger.reason, stranger.digits_ok) == (Reason.unknown_voice, True)


def test_one_microphone_checks_digits_too_and_scores_only_their_voice():
    verifier = Verifier(demo.bundle(), channels=1, method="mlr")
    said, other = demo.answer("ben", "47192", 0.5)[:, 0], demo.sentence("ana")[:, 0]
    right = verifier.verify(np.concatenate([said, other]), digits="47192")
    assert (right.digits_ok, right.closest, right.speech_s < 3.5) == (True, "ben", True)
    wrong = verifier.verify(np.pad(said, (0, 20 * 16000), "wrap"), digits="80356")
    assert wrong.reason is Reason.wrong_digits


def test_a_plain_answer_is_judged_before_the_quiet_after_it(verifier):
    decision = verifier.verify(demo.answer("ben", "47196"), digits="47196")
    assert decision.accepted
    assert len(verifier.last_attempt.pcm) < len(porch.spoken_digits("ben", "47196")) - 1600


def test_a_members_voice_around_a_strangers_digits_stays_out(verifier):
    member, digits = demo.sentence("ana", 2), demo.answer("stranger", "47192")
    for parts in ([member, digits], [digits, member], [member[:12000], digits, member]):
        assert not verifier.verify(np.concatenate(parts), digits="47192").accepted


def test_hands_free_wakes_for_the_door_alone():
    for role, wakes in (("visitor", True), ("bystander", False)):
        verifier, heard = Verifier(demo.bundle()), []
        for block in np.array_split(demo.sentence("ben", lead_in_s=1.5, role=role), 20):
            verifier.feed(block)
            heard.append(verifier.visitor_is_speaking())
        assert any(heard) == wakes


def test_a_setup_that_cannot_work_says_why():
    with pytest.raises(EdgeSvError, match="two microphones"):
        Verifier(demo.bundle(), channels=1)
    with pytest.raises(EdgeSvError, match="calibrate"):
        Verifier(replace(demo.bundle(), calibration=None))
    alone = Verifier(replace(demo.bundle(), calibration=None), channels=1, method="mlr")
    assert alone.verify(demo.sentence("ana")[:, 0]).scores


@pytest.mark.parametrize("digits", [[], "", 0, 47192, [47192], b"47192", "471"])
def test_a_malformed_challenge_never_falls_back_to_the_voice_alone(verifier, digits):
    with pytest.raises(EdgeSvError, match="digit"):
        verifier.verify(demo.sentence("ana", 2), digits=digits)


def test_the_greeting_that_began_an_attempt_does_not_begin_another():
    verifier = Verifier(demo.bundle())
    verifier.feed(demo.sentence("ben", lead_in_s=1.5)[:42000])
    assert verifier.visitor_is_speaking()
    verifier.begin()
    verifier.finish()
    assert not verifier.visitor_is_speaking()


@pytest.mark.parametrize("method", GMM_METHODS)
@pytest.mark.parametrize("pitch_hz", [130, 400, 1000])
def test_beeps_are_not_speech(method, pitch_hz):
    times_s = np.arange(64000) / 16000
    beeps = 0.1 * np.sin(2 * np.pi * pitch_hz * times_s) * (times_s % 0.6 < 0.35)
    samples = beeps[:, None] + np.random.default_rng(0).normal(0, 1e-3, (64000, 2))
    assert Verifier(demo.bundle(), method=method).verify(samples).scores == {}


@pytest.mark.parametrize("lead_in_s", [0.0, 1.0])
def test_hiss_in_each_microphone_does_not_hide_the_visitor(verifier, lead_in_s):
    samples = to_float(demo.answer("ana", "47192", lead_in_s))
    samples = samples + np.random.default_rng(0).normal(0, samples.std() / 3, samples.shape)
    assert verifier.verify(samples, lead_in_s).speech_s > 1


def test_one_microphone_ends_an_answer_as_promptly_as_two():
    pcm, lengths = demo.answer("ana", "47192", 0.3), []
    for method in ("door", "mlr"):
        verifier = Verifier(demo.bundle(), method=method)
        assert verifier.verify(np.pad(pcm, ((0, 16_000), (0, 0))), digits="47192").digits_ok
        lengths.append(len(verifier.last_attempt.pcm))
    assert lengths[1] == pytest.approx(lengths[0], abs=0.1 * 16_000)
