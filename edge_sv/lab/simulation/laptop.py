"""`edge-sv try` as on a Linux laptop, with a private PulseAudio whose microphone hears a script."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge_sv.audio.pcm import RATE_HZ
from edge_sv.errors import EdgeSvError
from edge_sv.trainer.network.cache import cache_folder


@dataclass(frozen=True)
class Laptop:
    process: subprocess.Popen[str]
    environment: dict[str, str]

    def say(self, pcm: np.ndarray) -> None:
        """Returns at once."""
        command = ["pacat", f"--rate={RATE_HZ}", f"--channels={pcm.shape[1]}", "--format=s16le"]
        options = {"input": pcm.tobytes(), "env": self.environment, "capture_output": True}
        threading.Thread(target=subprocess.run, args=[command], kwargs=options).start()

    def press_enter(self) -> None:
        print(file=self.process.stdin, flush=True)

    def line_with(self, *words: str) -> str:
        """The next line on the screen that holds any of these."""
        skipped = []
        for line in self.process.stdout or ():
            if any(word in line for word in words):
                return line
            skipped.append(line)
        raise EdgeSvError(f"`try` ended without {words}: {''.join(skipped)}")

    def asked_digits(self) -> str:
        return "".join(filter(str.isdigit, self.line_with("Say:")))


@contextmanager
def trying(*options: str) -> Iterator[Laptop]:
    with ExitStack() as stack:
        # A socket's path is limited to about 100 bytes.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="edge-sv-")))
        environment = _start_sound_server(stack, folder)
        process = subprocess.Popen(
            [sys.executable, "-m", "edge_sv", "try", *options],
            env=environment,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        stack.callback(stack.enter_context(process).kill)
        yield Laptop(process, environment)


def _start_sound_server(stack: ExitStack, folder: Path) -> dict[str, str]:
    """Returns the environment in which ALSA's default device is that server."""
    config, socket = folder / "asound.conf", folder / "socket"
    config.write_text("pcm.default { type pulse }\n")
    environment = os.environ | {
        "XDG_CACHE_HOME": str(cache_folder().parent),
        "HOME": str(folder),
        "XDG_RUNTIME_DIR": str(folder),
        "PULSE_SERVER": f"unix:{socket}",
        "ALSA_CONFIG_PATH": str(config),
    }
    command = [
        *("pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no"),
        "--log-level=error",
        "--load=module-null-sink rate=48000 norewinds=1",
        f"--load=module-native-protocol-unix socket={socket} auth-anonymous=1",
    ]
    server = stack.enter_context(subprocess.Popen(command, env=environment))
    stack.callback(server.kill)
    while not socket.exists():
        if server.poll() is not None:
            raise EdgeSvError("PulseAudio did not start")
        time.sleep(0.05)
    return environment
