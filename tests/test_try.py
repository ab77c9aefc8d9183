"""`edge-sv try` through PortAudio, ALSA and PulseAudio, in real time."""

import shutil
from ctypes.util import find_library

import pytest

from edge_sv.lab.simulation.laptop import trying
from edge_sv.lab.speed.trial import read_aloud
from tests.support import demo, require


@pytest.fixture(autouse=True)
def sound_server():
    require(shutil.which("pulseaudio") and find_library("portaudio"), "no PulseAudio or PortAudio")


def answer(laptop, name, change=str):
    laptop.say(demo.answer(name, change(laptop.asked_digits()), 0.3))
    return laptop.line_with("OPEN", "LOCKED")


def test_a_reader_enrols_and_gets_in_and_neither_wrong_digits_nor_a_stranger_do(checkpoint_folder):
    with trying(f"--from={checkpoint_folder}") as laptop:
        laptop.line_with("cannot show")
        read_aloud(laptop)
        laptop.press_enter()
        assert "OPEN. The voice scored" in answer(laptop, "ben")
        laptop.press_enter()
        others = str.maketrans("0123456789", "3456789012")
        assert "not the digits" in answer(laptop, "ben", lambda x: x.translate(others))
        laptop.press_enter()
        assert all("LOCKED: no member" in answer(laptop, "stranger") for _ in range(2))
        assert "Nothing of your voice was saved" in laptop.process.communicate("q\n")[0]
        assert laptop.process.returncode == 0


def test_a_missing_microphone_is_named_before_any_download():
    with trying("--device=headset") as laptop:
        assert "no such microphone" in laptop.process.communicate()[0]
        assert laptop.process.returncode == 2


def test_a_muted_microphone_is_named(checkpoint_folder):
    with trying(f"--from={checkpoint_folder}") as laptop:
        assert "gives only silence" in laptop.process.communicate("\n")[0]
