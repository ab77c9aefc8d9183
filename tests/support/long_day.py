"""Fast-forwards a door through visits, in a process of its own so that its memory can be read.

Arguments: a scratch folder, a bundle and the number of attempts, of which 1,000 fill 24 hours.
"""

import json
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from edge_sv.daemon.heap import keep_one_heap
from edge_sv.hardware.settings import SoundSettings
from tests.support import demo
from tests.support.fast_door import FastDoor, fast_config

VISIT_S = 86.4
WARM_UP_VISITS = 12  # Until the network has its workspace and the kept attempts are at their most.


def private_mb():
    """Leaves out the pages of libraries, which the kernel drops and reads again as it likes."""
    sizes_kb = re.findall(r"(?:RssAnon|VmSwap):\s*(\d+)", Path("/proc/self/status").read_text())
    return sum(map(int, sizes_kb)) * 1024 / 1e6


def visit(door, porch, number):
    began_s, digits = door.now_s, door.ask()
    visitors = [("ana", digits), ("stranger", digits), ("ben", digits), ("ben", "12345")]
    door.answer(porch.submit(demo.answer, *visitors[number % len(visitors)]).result())
    door.entries.clear()
    door.wait(VISIT_S - (door.now_s - began_s))


def main(porch, folder, bundle_path, attempts):
    keep_one_heap()
    door = FastDoor(fast_config(folder, bundle_path, sound=SoundSettings("simulated")))
    for number in range(WARM_UP_VISITS):
        visit(door, porch, number)
    before_mb, began_s, openings = private_mb(), door.now_s, door.openings
    for number in range(attempts):
        visit(door, porch, number)
    return {
        "growth_mb": round(private_mb() - before_mb, 2),
        "hours": round((door.now_s - began_s) / 3600, 2),
        "openings": door.openings - openings,
    }


if __name__ == "__main__":
    # The voices are made elsewhere, since SciPy's cache of FFT plans is no part of the daemon.
    with ProcessPoolExecutor(1) as porch:
        print(json.dumps(main(porch, Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))))
