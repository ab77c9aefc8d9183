"""Reading the recordings that people have: any common format, rate and encoding."""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import av
import numpy as np
import soundfile

from edge_sv.audio.pcm import RATE_HZ, sample_count, to_pcm
from edge_sv.audio.resample import Resampler
from edge_sv.errors import EdgeSvError

MAX_RECORDING_MINUTES = 10
_RATES_HZ = range(8_000, 384_001)
# Playlists are left out, because FFmpeg would open the files and addresses that they name.
_CONTAINERS = "wav,w64,flac,ogg,mp3,mov,aac,aiff,caf,au,matroska,amr,asf,wv"
_AUDIO_NAME = re.compile(
    r"[^.].*\.(wave?|w64|flac|og[ga]|opus|mp[34]|m4a|mov|qta|3gp|aac|aif[fc]?|caf|au|mka|webm|amr|wma)",
    re.IGNORECASE,
)
_BLOCK_SAMPLES = 16_384
# Left to probe on, FFmpeg searches every WAV file for DTS, at five times the cost of decoding it.
_FFMPEG_OPTIONS = {"format_whitelist": _CONTAINERS, "max_probe_packets": "1"}


def read_audio(path: Path, channels: Sequence[int] = ()) -> np.ndarray:
    """A mono or stereo file as pcm, or these `channels` of any file, counted from 1.

    The format is told from the contents, not from the name.
    """
    if not path.is_file():
        raise EdgeSvError(f"{path} {'is not a file' if path.exists() else 'does not exist'}")
    if not path.stat().st_size:
        raise EdgeSvError(f"{path} is empty")
    with _opened(path) as source:
        _check_track(path, source)
        return _to_pipeline_format(path, _frames(source), channels)


@contextmanager
def _opened(path: Path) -> Iterator[av.container.InputContainer]:
    try:
        with path.open("rb") as file, av.open(file, "r", options=_FFMPEG_OPTIONS) as source:
            yield source
    except (av.FFmpegError, ValueError) as error:
        raise EdgeSvError(
            f"{path} is damaged, is not audio, or has a rare encoding: use ordinary WAV, FLAC, "
            "Opus, MP3 or M4A"
        ) from error
    except OSError as error:
        raise EdgeSvError(f"{path} cannot be read: {error.strerror}") from error


def encode_audio(pcm: np.ndarray, container: str) -> bytes:
    """pcm as the bytes of a "WAV" or "FLAC" file."""
    file = io.BytesIO()
    soundfile.write(file, pcm, RATE_HZ, "PCM_16", format=container)
    return file.getvalue()


def find_files(paths: Iterable[Path], wanted: Callable[[Path], bool] = bool) -> list[Path]:
    """The files named, and whatever the folders named hold, at any depth.

    A folder that is not entered, being a link or unreadable, is listed like a file.
    """
    found: list[Path] = []
    for path in paths:
        if not path.exists():
            raise EdgeSvError(f"{path} does not exist")
        inside = (entry for entry in path.rglob("*") if not _is_entered(entry) and wanted(entry))
        files = sorted(inside) if path.is_dir() else [path]
        if not files:
            raise EdgeSvError(f"the folder {path} holds no audio files")
        found += files
    return list(dict.fromkeys(found))


def find_recordings(paths: Iterable[Path]) -> list[Path]:
    """As `find_files`, but of a folder only what is audio by its name or by its contents."""
    return find_files(paths, lambda path: looks_like_audio(path) or _holds_audio(path))


def looks_like_audio(path: Path) -> bool:
    return bool(_AUDIO_NAME.fullmatch(path.name)) and path.is_file()


def _is_entered(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink() and os.access(path, os.R_OK | os.X_OK)


def _holds_audio(path: Path) -> bool:
    with suppress(EdgeSvError):
        if path.is_file() and path.stat().st_size:
            with _opened(path) as source:
                return bool(source.streams.audio)
    return False


def _check_track(path: Path, source: av.container.InputContainer) -> None:
    if not source.streams.audio:
        raise EdgeSvError(f"{path} holds no sound track")
    # FFmpeg takes this layout for an old editor's floats, and would give silence.
    codec = source.streams.audio[0].codec_context
    if codec and codec.name == "pcm_f24le":
        raise EdgeSvError(
            f"{path} has 24-bit samples in 4 bytes, which recorders lay out in different ways: "
            "record as S32_LE, S24_3LE or S16_LE"
        )


def _frames(source: av.container.InputContainer) -> Iterator[av.AudioFrame]:
    """Decoded frames of interleaved floats."""
    converter = av.AudioResampler(format="flt", frame_size=_BLOCK_SAMPLES)
    for packet in source.demux(source.streams.audio[0]):
        # A recorder that was interrupted leaves half a packet at the end.
        with suppress(av.InvalidDataError):
            for frame in packet.decode():
                frame.pts = None
                yield from converter.resample(frame)
    yield from converter.resample(None)


def _to_pipeline_format(
    path: Path, frames: Iterator[av.AudioFrame], channels: Sequence[int]
) -> np.ndarray:
    resampler = None
    blocks, length = [], 0
    for frame in frames:
        samples = _chosen(path, frame.to_ndarray().reshape(-1, frame.layout.nb_channels), channels)
        resampler = resampler or _resampler_for(path, frame.sample_rate, samples.shape[1])
        if not np.isfinite(samples).all():
            raise EdgeSvError(f"{path} holds samples that are not numbers (NaN or infinity)")
        blocks.append(to_pcm(resampler.feed(samples.clip(-1, 1))))
        length += len(blocks[-1])
        if length > sample_count(MAX_RECORDING_MINUTES * 60):
            raise EdgeSvError(
                f"{path} is longer than {MAX_RECORDING_MINUTES} minutes: cut out the part you need"
            )
    if resampler is None:
        raise EdgeSvError(f"{path} holds no samples")
    return np.concatenate([*blocks, to_pcm(resampler.flush())])


def _chosen(path: Path, samples: np.ndarray, channels: Sequence[int]) -> np.ndarray:
    count = samples.shape[1]
    if not channels and count > 2:
        raise EdgeSvError(f"{path} has {count} channels: choose two, as in --channels 1,2")
    if max(channels, default=0) > count:
        raise EdgeSvError(f"{path} has no channel {max(channels)}: it has {count}")
    return samples.take(np.subtract(channels, 1), axis=1) if channels else samples


def _resampler_for(path: Path, rate_hz: int, channels: int) -> Resampler:
    if rate_hz not in _RATES_HZ:
        raise EdgeSvError(
            f"{path} is sampled at {rate_hz} Hz: record at {_RATES_HZ[0]} to {_RATES_HZ[-1]} Hz"
        )
    return Resampler(rate_hz, RATE_HZ, channels)
