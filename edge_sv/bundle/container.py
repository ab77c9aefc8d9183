"""The bundle's envelope: a header, the contents, the network's bytes, and a checksum of it all.

The network lies outside the contents so that it is read straight into the object that keeps it.
"""

import hashlib
import struct
from pathlib import Path
from typing import NamedTuple

from edge_sv.errors import EdgeSvError
from edge_sv.files import write_atomically

FORMAT_VERSION = 2
MAX_BUNDLE_BYTES = 64 * 2**20
_MAGIC = b"edge-sv\n"
_HEADER = struct.Struct("<8sIII")  # Magic, format version, bytes of contents, bytes of network.
_CHECKSUM_BYTES = 32


class Sections(NamedTuple):
    contents: bytes
    network: bytes
    version: int
    file_sha256: str


def write_sections(path: Path, contents: bytes, network: bytes) -> None:
    _check_size(path, _HEADER.size + len(contents) + len(network) + _CHECKSUM_BYTES)
    header = _HEADER.pack(_MAGIC, FORMAT_VERSION, len(contents), len(network))
    checksum = _hashed(header, contents, network).digest()
    write_atomically(path, b"".join([header, contents, network, checksum]))


def read_sections(path: Path) -> Sections:
    """Returns only what the checksum has vouched for."""
    if not path.is_file():
        found = "is not a file" if path.exists() else "does not exist"
        raise EdgeSvError(f"the bundle {path} {found}: `edge-sv export DOOR BUNDLE` writes one")
    with path.open("rb") as file:
        header = file.read(_HEADER.size)
        if len(header) < _HEADER.size or not header.startswith(_MAGIC):
            raise EdgeSvError(f"{path} is not a bundle: `edge-sv export DOOR BUNDLE` writes one")
        _, version, contents_bytes, network_bytes = _HEADER.unpack(header)
        if version > FORMAT_VERSION:
            raise EdgeSvError(
                f"{path} has bundle format {version}, newer than format {FORMAT_VERSION} that "
                "this edge-sv reads: upgrade edge-sv here, or export with this version"
            )
        _check_size(path, _HEADER.size + contents_bytes + network_bytes + _CHECKSUM_BYTES)
        contents, network = file.read(contents_bytes), file.read(network_bytes)
        checksum = file.read(_CHECKSUM_BYTES + 1)
    if len(checksum) != _CHECKSUM_BYTES:
        raise damaged(path, "it is cut short" if len(checksum) < _CHECKSUM_BYTES else "too long")
    so_far = _hashed(header, contents, network)
    if checksum != so_far.digest():
        raise damaged(path, "its checksum is wrong")
    so_far.update(checksum)
    return Sections(contents, network, version, so_far.hexdigest())


def is_bundle(path: Path) -> bool:
    """Whether a file begins as a bundle does, damaged or not."""
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def damaged(path: Path, cause: object) -> EdgeSvError:
    return EdgeSvError(f"the bundle {path} is damaged ({cause}): export it again")


def _check_size(path: Path, size_bytes: int) -> None:
    if size_bytes > MAX_BUNDLE_BYTES:
        raise EdgeSvError(
            f"the bundle {path} is too large: {size_bytes / 2**20:.0f} MiB, "
            f"and a door takes at most {MAX_BUNDLE_BYTES // 2**20} MiB"
        )


def _hashed(*parts: bytes) -> "hashlib._Hash":
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest
