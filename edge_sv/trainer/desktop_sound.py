"""The desktop's own loudspeaker and microphone, through PortAudio."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from edge_sv.audio.pcm import RATE_HZ, to_pcm
from edge_sv.audio.resample import Resampler
from edge_sv.errors import EdgeSvError

_BLOCK_S = 0.04
_BUFFER_S = 0.4  # for a busy computer


def play(pcm: np.ndarray) -> None:
    with _port_audio("This computer cannot play it") as sounddevice:
        sounddevice.play(pcm, RATE_HZ, blocking=True)


class Microphone:
    """`device` is a number or part of a name. By default, the system chooses."""

    def __init__(self, device: str | None = None) -> None:
        self._device = int(device) if device and device.isdecimal() else device
        with _port_audio("there is no such microphone" if device else "no microphone") as audio:
            found = audio.query_devices(self._device, "input")
        self.name, self._rate_hz = str(found["name"]), round(found["default_samplerate"])

    def blocks(self) -> Generator[np.ndarray, None, None]:
        """Mono pcm from now on. It records only until this is closed."""
        resampler = Resampler(self._rate_hz, RATE_HZ, 1)
        with (
            _port_audio(f"cannot record from {self.name}") as audio,
            audio.InputStream(
                self._rate_hz, device=self._device, channels=1, latency=_BUFFER_S
            ) as stream,
        ):
            while True:
                samples, _overflowed = stream.read(round(_BLOCK_S * self._rate_hz))
                yield to_pcm(resampler.feed(samples))


@contextmanager
def _port_audio(failure: str) -> Iterator[Any]:
    try:
        import sounddevice  # It loads PortAudio, which no other command should need.
    except OSError as error:
        raise EdgeSvError("sound needs PortAudio: `sudo apt install libportaudio2`") from error
    try:
        yield sounddevice
    except (sounddevice.PortAudioError, ValueError) as error:
        raise EdgeSvError(
            f"{failure} ({error}). `python -m sounddevice` lists the devices"
        ) from error
