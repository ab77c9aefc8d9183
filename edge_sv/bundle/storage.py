"""Writing a bundle, and reading one back without trusting it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import msgspec

from edge_sv.bundle.container import damaged, read_sections, write_sections
from edge_sv.bundle.contents import Bundle
from edge_sv.bundle.front_end import FrontEnd
from edge_sv.bundle.migration import unpack_bundle
from edge_sv.bundle.validation import find_flaw
from edge_sv.errors import EdgeSvError
from edge_sv.packing import pack, unpack


@dataclass(frozen=True)
class _FrontEndOnly:
    """The part of a bundle that says whether the rest can be understood."""

    front_end: FrontEnd


def write_bundle(path: Path | str, bundle: Bundle) -> None:
    """Replace the file in one step, readable by its owner only."""
    network = bundle.models.network
    contents = pack(_with_network_bytes(bundle, b""))
    write_sections(Path(path), contents, network.tflite if network else b"")


def read_bundle(path: Path | str) -> Bundle:
    """Raises `EdgeSvError`, with the cause, for a damaged, newer or mismatched bundle."""
    return read_bundle_and_sha256(Path(path))[0]


def read_bundle_and_sha256(path: Path) -> tuple[Bundle, str]:
    """The hash is of the very bytes that were read, even if the file is replaced meanwhile."""
    contents, network, version, file_sha256 = read_sections(path)
    with _decoding(path):
        front_end = unpack(contents, _FrontEndOnly).front_end
    _check_front_end(path, front_end)
    with _decoding(path):
        bundle = unpack_bundle(contents, version)
    if (bundle.models.network is None) == bool(network):
        raise damaged(path, "its network and the network's description do not go together")
    if flaw := find_flaw(bundle):
        raise damaged(path, flaw)
    return _with_network_bytes(bundle, network), file_sha256


@contextmanager
def _decoding(path: Path) -> Iterator[None]:
    try:
        yield
    except (
        msgspec.DecodeError,
        ValueError,
        TypeError,
        LookupError,
        RecursionError,
        EdgeSvError,
    ) as error:
        raise damaged(path, error) from error


def _check_front_end(path: Path, stored: FrontEnd) -> None:
    for setting, expected in asdict(FrontEnd.current()).items():
        if (found := getattr(stored, setting)) != expected:
            raise EdgeSvError(
                f"the bundle {path} was made for another front end ({setting} is {found}, and "
                f"{expected} here): export it again with the version of edge-sv that reads it"
            )


def _with_network_bytes(bundle: Bundle, tflite: bytes) -> Bundle:
    if bundle.models.network is None:
        return bundle
    network = replace(bundle.models.network, tflite=tflite)
    return replace(bundle, models=replace(bundle.models, network=network))
