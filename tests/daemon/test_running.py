"""The daemon as a process, in real time, through the commands that owners type."""

import importlib.util
import io
import json
import signal
import subprocess
import sys
import tarfile
import time
import wave
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest

from edge_sv.audio.pcm import RATE_HZ
from edge_sv.bundle import Bundle, Member, write_bundle
from edge_sv.errors import EdgeSvError
from edge_sv.lab.benchmarks.door.trials import LEAD_IN_S, QUIET, Protocol
from edge_sv.lab.rig import DoorRig
from edge_sv.lab.simulation import porch
from edge_sv.lab.simulation.door_speaker import DoorSpeaker
from edge_sv.lab.simulation.loudspeakers import Loudspeaker, high_pass
from edge_sv.lab.simulation.scenes import calibration_recording
from edge_sv.lab.speed import visitor
from edge_sv.spatial.calibration import calibrate
from edge_sv.speaker.voices import Models, enroll_voice
from edge_sv.trainer.network import obtain_network
from tests.support import demo, require
from tests.support.commands import COMMAND, edge_sv

VOICE_ALONE = {"challenge": {"mode": "voice"}}
EARLY_S = 0.15
# Goes before `python -m edge_sv`, and makes the door ask for the same digits in every run.
SEEDED = """
import random, runpy, sys
import edge_sv.daemon.controller
edge_sv.daemon.controller.SystemRandom = lambda: random.Random(0)
del sys.argv[:3]
runpy.run_module("edge_sv", run_name="__main__")
"""
DEFAULTS = {
    "settings": {"pins": {"relay": {"open_s": 0.2}}},
    "prefix": [sys.executable, "-c", SEEDED],
}


@pytest.fixture
def alsa():
    require(importlib.util.find_spec("alsaaudio"), "pyalsaaudio is not installed")


def test_real_speech_through_real_alsa_opens_for_a_member_only(
    alsa, tmp_path, data_folder, checkpoint_folder
):
    trials = Protocol.open(data_folder / "librispeech", data_folder / "noise", "tune", None, 8)
    room, member = trials.rooms[0], trials.members[0]
    stranger = next(s for s in trials.speakers if s != member and s.sex == member.sex)
    models = Models.shipped(obtain_network(checkpoint_folder))
    calibration = calibrate(calibration_recording(room, np.random.default_rng(0)), room.spacing_m)
    voice = enroll_voice(models, [trials.enrolment(member, room)])
    write_bundle(tmp_path / "bundle", Bundle.assemble(models, calibration, [Member("ana", voice)]))

    with DoorRig(tmp_path, tmp_path / "bundle", alsa=True, settings=VOICE_ALONE) as rig:

        def visit(speaker):
            (scene,) = trials.scenes(speaker, room, QUIET, 1)  # From another day than enrolment.
            rig.press()
            rig.say(scene.pcm[round(LEAD_IN_S * RATE_HZ) :])
            return rig.outcome()

        assert visit(stranger).reason == "unknown_voice"
        assert [on for _, on in rig.relay_edges()] == [False]
        rig.wait_for_quiet()
        opened = visit(member)
        assert opened.user == "ana"
        assert rig.relay_edges()[1][0] <= opened.monotonic_s
    assert [on for _, on in rig.relay_edges()] == [False, True, False]
    assert rig.process.returncode == 0
    assert (tmp_path / "journal.txt").read_text().endswith("stopped\n")


def test_the_default_door_opens_for_its_digits_and_not_for_a_replay_or_a_tablet(
    alsa, tmp_path, bundle_path
):
    with DoorRig(tmp_path, bundle_path, alsa=True, **DEFAULTS) as rig:
        rig.say(recording := demo.answer("ben", rig.press()))
        assert rig.outcome().user == "ben"
        rig.wait_for_quiet()
        rig.press()
        rig.say(recording)
        assert rig.outcome().reason == "wrong_digits"
        rig.wait_for_quiet()
        tablet = Loudspeaker(high_pass(300, 2), drive=0.2)
        rig.say(porch.heard(tablet.radiated(porch.spoken_digits("ben", rig.press()))))
        alert = rig.wait_for("alert", "opened", "refused")
        assert (alert.event, alert.reason, alert.user) == ("alert", "loudspeaker_replay", "ben")
        assert [on for _, on in rig.relay_edges()] == [False, True, False]


def test_an_answer_over_the_fading_prompt_opens_through_real_alsa(alsa, tmp_path, bundle_path):
    speaker = DoorSpeaker(porch.ROOM, late_s=0.05)
    visitor.answer("0")  # Simulating the room now keeps the visitor from being late.
    with DoorRig(tmp_path, bundle_path, alsa=True, speaker=speaker, **DEFAULTS) as rig:
        rig.wait_for_quiet()
        pressed_s = time.monotonic()
        digits, prompt_ends_s = rig.press_and_hear()
        pcm, spoken_s = visitor.answer(digits)
        rig.say(pcm, prompt_ends_s - EARLY_S)
        outcome = rig.outcome()
        assert (outcome.user, outcome.answers) == ("ben", None)
        own_s = rig.relay_edges()[1][0] - pressed_s - spoken_s + EARLY_S
    print(f"The answer took {spoken_s:.2f} s, and the door {own_s:.2f} s from the press on")


@pytest.mark.parametrize(("death", "active_low"), [(signal.SIGKILL, True), (signal.SIGABRT, False)])
def test_release_relay_locks_the_door_after_a_kill(tmp_path, bundle_path, death, active_low):
    settings = VOICE_ALONE | {"pins": {"relay": {"active_low": active_low, "open_s": 30}}}
    with DoorRig(tmp_path, bundle_path, settings=settings) as rig:
        rig.press()
        rig.say(demo.sentence("ana", 2))
        assert rig.outcome().user == "ana"
        rig.process.send_signal(death)
        rig.process.wait()
        assert rig.relay_edges()[-1][1], "like a Pi's, the pin keeps its level"
        assert edge_sv("release-relay", rig.config_path).status == 0
        assert not rig.relay_edges()[-1][1]


def test_the_watchdog_is_fed_only_while_audio_flows(alsa, tmp_path, bundle_path, monkeypatch):
    monkeypatch.setenv("WATCHDOG_USEC", "1000000")
    with DoorRig(tmp_path, bundle_path, alsa=True) as rig:
        rig.notifications.settimeout(30)
        assert rig.notifications.recv(64) == b"WATCHDOG=1"
        with rig.feed.stalled():
            assert rig.wait_for("fault").reason == "sound_card"
            rig.notifications.settimeout(1)
            with pytest.raises(TimeoutError):
                for _ in range(8):  # No more than this can have been waiting from before.
                    rig.notifications.recv(64)
        assert rig.wait_for("recovered").reason == "sound_card"
        rig.notifications.settimeout(30)
        assert rig.notifications.recv(64) == b"WATCHDOG=1"


def test_a_missing_card_is_reported_and_never_replaced_by_a_simulation(alsa, tmp_path, bundle_path):
    settings = {"sound": {"capture": "absent"}}
    with DoorRig(tmp_path, bundle_path, alsa=True, settings=settings) as rig:
        status = edge_sv("status", "--config", rig.config_path)
        assert status.status == 1 and "arecord -L" in status.out
        assert not rig.client.status().ready


def test_the_owners_commands(tmp_path, bundle_path):
    with DoorRig(
        tmp_path, bundle_path, settings={"lockout": {"failures": 1}}, prefix=DEFAULTS["prefix"]
    ) as rig:

        def command(*arguments):
            return edge_sv(*arguments, "--config", rig.config_path)

        assert command("status", "--json").lines[0]["healthy"]
        digits = rig.press()
        rig.say(demo.answer("stranger", digits))
        assert rig.verdict().event == "second_chance"
        rig.say(demo.answer("stranger", rig.next_digits()))
        rig.wait_for("locked_out")
        assert "clear-lockout" in command("status").out
        assert command("clear-lockout").status == 0 and rig.client.status().wait_s == 0

        command("attempts", tmp_path / "why")
        facts = json.loads((tmp_path / "why/attempt-1.json").read_text())
        again = edge_sv(
            *("verify", bundle_path, tmp_path / "why/attempt-1.wav", "--json"),
            *("--lead-in", facts["lead_in_s"], "--digits", facts["digits"]),
        ).lines[0]
        assert (facts["digits"], again["reason"]) == (digits, facts["entry"]["reason"])
        assert max(again["scores"].values()) == pytest.approx(facts["entry"]["score"], abs=0.01)
        tar = subprocess.check_output([*COMMAND, "attempts", "-", "--config", rig.config_path])
        with tarfile.open(fileobj=io.BytesIO(tar)) as archive:
            assert archive.getnames() == [
                f"attempt-{n}.{kind}" for n in "12" for kind in ("wav", "json")
            ]

        command("record", tmp_path / "door.wav", "--seconds", 0.5)
        with wave.open(str(tmp_path / "door.wav")) as file:
            assert file.getparams()[:4] == (2, 2, RATE_HZ, RATE_HZ // 2)
        assert (tmp_path / "door.wav").stat().st_mode & 0o777 == 0o600

        assert command("revoke", "Ana").status == 0 and "REVOKED" in command("status").out
        assert "no member 'eve'" in command("revoke", "eve").err
        rig.process.send_signal(signal.SIGHUP)
        rig.wait_for("reloaded")
        assert "already using" in edge_sv("run", rig.config_path).err

        libraries = Path(f"/proc/{rig.pid}/maps").read_text()
        assert not [name for name in ("/scipy/", "/av/", "/torch/", "/_ssl.") if name in libraries]

    assert "not running" in command("status").err
    assert command("revoke", "ben").status == 0
    assert f"refused ({again['reason']}) score" in command("log").out
    assert [line["event"] for line in command("log", "-n", 1, "--json").lines] == ["stopped"]


def test_a_damaged_bundle_stops_start_up_with_the_relay_off(tmp_path):
    (tmp_path / "bundle").write_bytes(demo.bundle_path().read_bytes()[:-1])
    rig = DoorRig(tmp_path, tmp_path / "bundle")
    with pytest.raises(EdgeSvError, match="is damaged"), rig:
        pass
    assert [on for _, on in rig.relay_edges()] == [False]


def test_the_daemon_loads_nothing_that_only_other_commands_need(alsa, tmp_path, bundle_path):
    with DoorRig(
        tmp_path, bundle_path, alsa=True, prefix=["env", "PYTHONPROFILEIMPORTTIME=1"]
    ) as rig:
        rig.say(demo.answer("ana", rig.press(), 0))
        rig.verdict()
        assert rig.client.status().bundle_sha256 == sha256(bundle_path.read_bytes()).hexdigest()
    lines = (tmp_path / "journal.txt").read_text().splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "numpy" in imported
    assert not imported & {"typer", "rich", "scipy", "numpy.ma", "numpy.random"}
