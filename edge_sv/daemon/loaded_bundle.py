"""The bundle in use, less the members that this device has revoked."""

from contextlib import suppress
from dataclasses import dataclass

from edge_sv.bundle import Bundle, Member, read_bundle
from edge_sv.bundle.storage import read_bundle_and_sha256
from edge_sv.daemon.config import Config
from edge_sv.daemon.rehearsal import load_prompts, tried_verifier
from edge_sv.door import revocations
from edge_sv.door.revocations import Revocations
from edge_sv.door.state_files import hold_state_folder, write_state
from edge_sv.errors import EdgeSvError
from edge_sv.verifier import Verifier


@dataclass(frozen=True)
class LoadedBundle:
    """A new door has no verifier: its calibration is recorded through the running daemon."""

    bundle: Bundle
    sha256: str
    verifier: Verifier | None

    @classmethod
    def load(cls, config: Config) -> "LoadedBundle":
        """Returns only once a whole attempt has been seen to work."""
        load_prompts()
        try:
            bundle, digest = read_bundle_and_sha256(config.bundle)
        except OSError as error:
            raise EdgeSvError(
                f"cannot read the bundle {config.bundle}: {error.strerror}"
            ) from error
        if bundle.calibration is None:
            return cls(bundle, digest, None)
        return cls(bundle, digest, tried_verifier(bundle, config.sound.rate_hz))

    def members(self, revoked: frozenset[str]) -> tuple[Member, ...]:
        return tuple(member for member in self.bundle.members if member.identity not in revoked)


def revoke_while_stopped(config: Config, name: str) -> None:
    with hold_state_folder(config.state_folder):
        known = Revocations.read(config.state_folder)
        with suppress(EdgeSvError, OSError):  # A broken bundle must not stand in the way.
            known = known.after_loading(read_bundle(config.bundle))
        write_state(config.state_folder / revocations.FILE_NAME, known.after_revoking(name))
