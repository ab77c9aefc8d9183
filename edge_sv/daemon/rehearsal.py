"""Trying every part of an attempt on a made-up visitor, so that no real one finds it broken."""

import string
from random import Random

import numpy as np

from edge_sv.audio.pcm import RATE_HZ, sample_count, to_float, to_pcm
from edge_sv.audio.resample import resample
from edge_sv.audio.stft import HOP, analyse, synthesise, whole_hops
from edge_sv.bundle import Bundle
from edge_sv.errors import EdgeSvError
from edge_sv.hardware.settings import CHANNELS
from edge_sv.hardware.sounds import spoken
from edge_sv.spatial.calibration import Calibration
from edge_sv.speaker.embedding import VoiceEmbedder
from edge_sv.verifier import Verifier

DIGITS = "47192"


def load_prompts() -> None:
    for digit in string.digits:
        spoken(digit)


def tried_verifier(bundle: Bundle, rate_hz: int) -> Verifier:
    try:
        verifier = Verifier(bundle, rate_hz=rate_hz, channels=CHANNELS)
        _rehearse(verifier, rate_hz)
    except EdgeSvError:
        raise
    except Exception as error:  # Damaged weights can fail in any way, and a reload must survive.
        raise EdgeSvError(
            f"a trial attempt failed ({error}): the bundle or the installed edge-sv is damaged"
        ) from error
    return verifier


def _rehearse(verifier: Verifier, rate_hz: int) -> None:
    """With no lead-in, none of this is left in the verifier for the next attempt."""
    bundle = verifier.bundle
    assert bundle.calibration, "the verifier refuses a door without one"
    decision = verifier.verify(made_up_answer(bundle.calibration, rate_hz), digits=DIGITS)
    answer = verifier.last_outcome.answer if verifier.last_outcome else None
    if not (answer and answer.speech_s):
        raise ValueError("no speech came through")
    # The made-up voice lacks this door's acoustics, so a sound door may find it too noisy to score.
    if not decision.scores:
        signal, network = answer.signal(bundle.models.post_filter), bundle.models.network
        if not np.isfinite(VoiceEmbedder(network).embed(signal) if network else signal).all():
            raise ValueError("the cleaned voice is not a number")


def made_up_answer(
    calibration: Calibration,
    rate_hz: int,
    answer_s: float = 0,
    lead_in_s: float = 0,
    tail_s: float = 0,
) -> np.ndarray:
    """The door's own voice says `DIGITS` from the calibrated spot, as int32 (samples, 2)."""
    words = [spoken(digit) for digit in DIGITS]
    pause = max(0, sample_count(answer_s) - sum(map(len, words))) // (len(words) - 1)
    answer = np.concatenate([np.pad(word, (pause, 0)) for word in words])[pause:]
    first = np.pad(answer, (sample_count(lead_in_s), sample_count(tail_s)))
    spectra = analyse(np.pad(whole_hops(first), HOP)) / calibration.equaliser()
    pair = np.stack([synthesise(channel)[HOP:-HOP] for channel in spectra], axis=1)
    # `numpy.random` would stay in the daemon's memory for good.
    hiss = to_float(np.frombuffer(Random(0).randbytes(2 * pair.size), np.int16)) / 600
    heard = 0.03 * pair / answer.std() + hiss.reshape(pair.shape)
    return to_pcm(resample(heard, RATE_HZ, rate_hz)).astype(np.int32) << 16
