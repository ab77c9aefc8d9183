import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_sv.audio.activity import bridge, speech_frames
from edge_sv.audio.pcm import to_float, to_pcm
from edge_sv.audio.resample import Resampler
from edge_sv.audio.ring import Ring
from edge_sv.audio.stft import HOP, analyse, synthesise
from edge_sv.errors import EdgeSvError


def test_every_int16_survives_float_and_int32():
    pcm = np.arange(-32768, 32768).astype(np.int16)
    assert np.array_equal(to_pcm(to_float(pcm)), pcm)
    assert np.array_equal(to_pcm(pcm.astype(np.int32) << 16), pcm)


def test_overload_saturates_rather_than_wraps():
    assert to_pcm(np.array([-3.0, 1.0, 3.0])).tolist() == [-32768, 32767, 32767]


def test_integers_of_unknown_scale_are_refused():
    with pytest.raises(EdgeSvError, match="int64"):
        to_float(np.zeros(4, np.int64))


@given(st.lists(st.integers(0, 400), max_size=12), st.integers(0, 600))
def test_ring_holds_the_latest_samples(block_sizes, count):
    stream = np.arange(sum(block_sizes), dtype=np.int16)[:, None]
    ring = Ring(0.01, 16000, 1)
    for block in np.split(stream, np.cumsum(block_sizes)):
        ring.write(block)
    held = min(count, 480)  # The 10 ms asked for, and 20 in which the resampler settles.
    assert np.array_equal(ring.latest(count / 16000), stream[max(len(stream) - held, 0) :])


@pytest.mark.parametrize("rate_hz", [8000, 44100, 48000])
def test_ring_gives_pcm_that_begins_without_a_click(rate_hz):
    ring = Ring(0.5, rate_hz, 2)
    ring.write(np.full((rate_hz, 2), 0.25))
    pcm = ring.latest(0.5)
    assert pcm.shape == (8000, 2)
    assert np.abs(pcm[:-400] - 8192).max() <= 1


@pytest.mark.parametrize("rate_hz", [8000, 16000, 44100, 48000])
def test_resampling_keeps_a_tone_however_it_is_cut(rate_hz):
    tone = np.sin(2 * np.pi * 1000 * np.arange(rate_hz) / rate_hz, dtype=np.float32)[:, None]
    resampler = Resampler(rate_hz, 16000, 1)
    whole, pieces = (
        np.concatenate([*map(resampler.feed, np.array_split(tone, count)), resampler.flush()])
        for count in (1, 137)
    )
    assert np.array_equal(whole, pieces)
    wanted = np.sin(2 * np.pi * np.arange(16000) / 16)
    assert np.abs(whole[:, 0] - wanted)[400:-400].max() < 0.01


def test_synthesis_undoes_analysis_and_drops_dc():
    times_s = np.arange(20 * HOP) / 16000
    voice = np.sin(2 * np.pi * np.outer([310, 1234, 5100], times_s)).sum(0).astype(np.float32)
    again = synthesise(analyse(voice + np.float32(0.5)))
    assert np.abs(again - voice)[HOP:-HOP].max() < 0.01


def test_speech_frames_find_a_burst_at_any_level():
    signal = np.random.default_rng(0).normal(0, 1e-3, 16000).astype(np.float32)
    signal[4800:9600] *= 30
    for gain in (0.1, 10):
        assert np.flatnonzero(speech_frames(signal * gain)).tolist() == list(range(30, 60))


@given(st.lists(st.booleans(), max_size=30), st.integers(0, 5))
def test_bridge_marks_whatever_is_near_a_flag(flags, reach):
    near = [any(flags[max(i - reach, 0) : i + reach + 1]) for i in range(len(flags))]
    assert bridge(np.array(flags, bool), reach).tolist() == near
