"""`edge-sv evaluate recordings` on synthetic voices, which test the plumbing only."""

import json
import os
import shutil
import signal
import subprocess
from functools import partial

import numpy as np
import pytest

from edge_sv.trainer.recordings import read_audio
from tests.support import demo
from tests.support.commands import COMMAND, edge_sv

STRANGER = "<b>post|man"


@pytest.fixture
def folder(tmp_path):
    for label, voice in {"ANA": "ana", "ben": "ben", STRANGER: "stranger"}.items():
        (person := tmp_path / "attempts" / label).mkdir(parents=True)
        for number in range(2):
            demo.save_wav(person / f"{number}.wav", demo.sentence(voice, number))
    return tmp_path / "attempts"


def evaluate(folder, *options):
    out = folder.parent / "out"
    arguments = (demo.bundle_path(), folder, "--out", out, "--jobs", 1, *options)
    return edge_sv("evaluate", "recordings", *arguments), out


def tables(out):
    (report,) = json.loads((out / "report.json").read_text())["reports"]
    return {table["title"]: table["rows"] for table in report["tables"]}


def test_the_report_counts_what_verify_decides(folder):
    demo.save_wav(folder / "ben" / "silent.wav", np.zeros((32_000, 2), np.int16))
    demo.save_wav(folder / STRANGER / "mislabelled.wav", demo.answer("ana", "47192"))
    result, out = evaluate(folder)
    files = sorted(folder.glob("*/*.wav"))
    verdicts = edge_sv("verify", demo.bundle_path(), *files, "--json").lines
    opened = [path.parent.name for path, v in zip(files, verdicts, strict=True) if v["accepted"]]

    assert result.status == 0
    assert "A stranger was let in" in result.out
    found = tables(out)
    assert {name: row for name, *row, _ in found["By person"]} == {
        "ana": ["member", 2, opened.count("ANA")],
        "ben": ["member", 3, opened.count("ben")],
        STRANGER: ["stranger", 3, opened.count(STRANGER)],
    }
    kept_out, _, let_in = found["At the bundle's threshold"]
    assert kept_out[1:3] == [5 - opened.count("ANA") - opened.count("ben"), 5]
    assert let_in[1:3] == [opened.count(STRANGER), 3]
    wrong = {file: verdict for file, verdict, _ in found["Wrong verdicts"]}
    assert wrong[f"{STRANGER}/mislabelled.wav"] == "let in as ana"
    assert "ben/silent.wav" in wrong
    assert "<b>" not in (out / "report.html").read_text()
    assert {path.name for path in out.iterdir()} == {"report.html", "report.json", "report.md"}


def test_a_bad_file_is_named_and_does_not_stop_the_rest(folder):
    (folder / "ben" / "notes\udcff.wav").write_text("not audio")
    result, out = evaluate(folder, "--method", "mlr")
    assert result.status == 2
    assert "lacks 1 of the files" in result.err
    assert "notes" in tables(out)["Files left out"][0][0]
    assert sum(row[2] for row in tables(out)["By person"]) == 6


def test_strangers_alone_give_only_the_rates_that_they_can(folder):
    shutil.rmtree(folder / "ANA")
    shutil.rmtree(folder / "ben")
    result, out = evaluate(folder)
    assert result.status == 0
    assert "At any threshold" not in tables(out)
    assert tables(out)["At the bundle's threshold"][0][1:] == [0, 0, None]


def test_unlabelled_recordings_are_refused_with_the_layout(folder):
    result, _ = evaluate(folder / "ben")
    assert result.status == 2
    assert "NAME/recording.wav" in result.err


def test_it_resumes_after_ctrl_c(folder):
    for number in range(60):
        (folder / "ben" / f"copy {number}.wav").hardlink_to(folder / "ben" / "0.wav")
    options = ["--method", "mlr", "--out", folder.parent / "out", "--jobs", "2"]
    command = [*COMMAND, "evaluate", "recordings", demo.bundle_path(), folder, *options]
    # A test run in the background ignores Ctrl-C, and its children would inherit that.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, process_group=0, preexec_fn=heed
    ) as first:
        assert "of 66" in first.stderr.readline()
        os.killpg(first.pid, signal.SIGINT)
        assert "Traceback" not in first.stderr.read()
    assert first.returncode != 0

    result, out = evaluate(folder, "--method", "mlr")
    assert "of 66 kept from an earlier run" in result.err
    assert sum(row[2] for row in tables(out)["By person"]) == 66


def test_two_channels_of_an_array_are_judged_as_a_stereo_file_is(folder):
    expected = tables(evaluate(folder)[1])
    for path in folder.glob("*/*.wav"):
        demo.save_wav(path, np.pad(read_audio(path), ((0, 0), (1, 1))))
    assert "--channels" in evaluate(folder)[0].err
    assert tables(evaluate(folder, "--channels", "2,3")[1]) == expected
