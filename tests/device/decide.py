"""`decide.py BUNDLE ATTEMPTS.npz` prints each attempt's decision, with the Pi's packages alone."""

import json
import platform
import sys
from pathlib import Path

import numpy as np

import edge_sv.cli.app
import edge_sv.daemon.service
import edge_sv.diagnostics.doctor.examination
import edge_sv.hardware.gpio  # noqa: F401
from edge_sv.bundle import read_bundle
from edge_sv.verifier import Verifier

verifier = Verifier(read_bundle(Path(sys.argv[1])), rate_hz=48000)
decisions = {}
for title, samples in np.load(sys.argv[2]).items():
    decision = verifier.verify(samples, lead_in_s=1.5, digits=(title.split()[-1],))
    decisions[title] = {"verdict": [decision.user, decision.reason], "scores": decision.scores}
python = ".".join(platform.python_version_tuple()[:2])
print(json.dumps({"on": [platform.machine(), python], "decisions": decisions}))
