"""Joins the door's rules to the verifier and the hardware. All of it runs on one thread."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from random import SystemRandom
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from edge_sv.daemon.config import Config
from edge_sv.daemon.heap import return_free_pages
from edge_sv.daemon.loaded_bundle import LoadedBundle
from edge_sv.daemon.recorder import Recorder
from edge_sv.daemon.reporter import Reporter
from edge_sv.door import holds, messages, revocations
from edge_sv.door.audit import Entry, read_entries
from edge_sv.door.holds import Holds
from edge_sv.door.interview import Phase
from edge_sv.door.machine import Door
from edge_sv.door.messages import Cue, Interrupted, MembersChanged, Memory, Signal, Unavailable
from edge_sv.door.revocations import Revocations
from edge_sv.door.state_files import read_state, write_state
from edge_sv.door.trend import RefusalWatch
from edge_sv.door.verdicts import voice_id
from edge_sv.errors import EdgeSvError
from edge_sv.hardware.clock import Clock
from edge_sv.hardware.echo_gate import EchoGate, Sound
from edge_sv.hardware.player import SoundEnded
from edge_sv.hardware.relay import Relay
from edge_sv.hardware.sounds import compose
from edge_sv.names import clean_name, get_named
from edge_sv.verifier import Decision, Reason, Recording, Verifier

MEMORY_FILE = "door.json"
ATTEMPTS_KEPT = 10
# Hands-free looks this often, and not until the last exchange has left the verifier's lead-in.
_VOICE_POLL_S, _SETTLE_S = 0.2, 2.0


class KeptAttempt(NamedTuple):
    entry: Entry
    digits: str
    recording: Recording


class Controller:
    def __init__(
        self,
        config: Config,
        clock: Clock,
        relay: Relay,
        play: Callable[[int, np.ndarray], None],
        chime: Relay | None = None,
    ) -> None:
        self._chime = chime
        self.config, self.clock, self._relay, self._play = config, clock, relay, play
        self.reporter = Reporter(config.state_folder, config.log.max_kb * 1024, clock)
        self.revocations = Revocations.read(config.state_folder)
        self.loaded = LoadedBundle.load(config)
        self.door = Door(
            config.door_settings(),
            self._recall(),
            Holds.read(config.state_folder),
            clock.monotonic(),
            SystemRandom(),
        )
        self._refusals = RefusalWatch()
        self.reporter.subscribers.append(self._refusals.note)
        with suppress(EdgeSvError):  # An unreadable log must not keep the door from working.
            for entry in read_entries(config.state_folder):
                self._refusals.note(entry)
        self.echo_gate = EchoGate(config.sound.rate_hz)
        self.attempts: deque[KeptAttempt] = deque(maxlen=ATTEMPTS_KEPT)
        self.recorder: Recorder | None = None
        self.mqtt_address: str | None = None
        self._digits_said = ""
        self._until_poll_s = _SETTLE_S
        self._admit(self.revocations.after_loading(self.loaded.bundle))

    def tell(self, event: messages.Event) -> list[Entry]:
        """Hand the door an event and do what it asks. Returns what was reported."""
        actions = self.door.handle(event, self.clock.now())
        return [entry for action in actions for entry in self._carry_out(action)]

    def hear(self, block: np.ndarray) -> None:
        """Take (frames, channels) samples at the card's rate."""
        if self.recorder:
            self.recorder.feed(block)
            if self.recorder.wav.done():
                self.recorder = None
        block = self.echo_gate.audible(block)
        if self.echo_gate.speaker_hangs(self.clock.monotonic()):
            self.sound_ended(SoundEnded(self.echo_gate.sound_number, "the loudspeaker hangs"))
        if self.echo_gate.sounding or not (verifier := self.loaded.verifier):
            return
        if self.door.phase is Phase.PROMPTING:
            self.tell(Signal.PROMPT_ENDED)
        if decision := verifier.feed(block):
            self._decide(decision, verifier.last_attempt)
        elif self.config.challenge.hands_free:
            self._poll_for_voice(verifier, len(block) / self.config.sound.rate_hz)

    def press(self) -> None:
        """The one button is also the bell, unless the door has another for that."""
        if not self.recorder:
            self.tell(Signal.PRESSED)
        if not self.config.pins.bell_button:
            self.tell(Signal.BELL_PRESSED)

    def play(self, cue: Cue, digits: str = "") -> None:
        signal = np.zeros(0, np.float32)
        if self.config.sound.playback:
            signal = compose(cue, digits, self.loaded.bundle.prompts)
        kind = Sound.CUE
        if self.door.phase is Phase.PROMPTING:
            kind = Sound.DIGITS if digits else Sound.BEEP
        self._play(self.echo_gate.sound_began(signal, kind, self.clock.monotonic()), signal)

    def often_refused(self) -> list[str]:
        """The members whom the door has lately found hard to recognise."""
        voices = self._refusals.often_refused()
        members = self.loaded.members(self.revocations.revoked) if voices else ()
        return [member.name for member in members if voice_id(member) in voices]

    def sound_ended(self, sound: SoundEnded) -> None:
        self.reporter.set_fault("loudspeaker", sound.fault)
        if sound.number == self.echo_gate.sound_number:
            self.echo_gate.sound_ended()
            if sound.fault and self._digits_said and self.door.phase is Phase.PROMPTING:
                self.tell(Interrupted(sound.fault))

    def lose_audio(self, cause: str) -> None:
        if self.recorder:
            self.recorder.fail(cause)
            self.recorder = None
        self.tell(Interrupted(cause))

    def set_card_fault(self, cause: str | None) -> None:
        if cause:
            self.lose_audio(cause)
        self._set_blocking_fault("sound_card", cause)

    def reload(self) -> None:
        """A bundle that cannot be used leaves the one in memory in force."""
        self.tell(Interrupted("the bundle is being reloaded"))
        try:
            self.loaded = LoadedBundle.load(self.config)
        except EdgeSvError as error:
            self.reporter.set_fault("bundle", f"{error}; the previous bundle is still in use")
            raise
        self._admit(self.revocations.after_loading(self.loaded.bundle))
        return_free_pages()  # Those of the bundle before.
        self.reporter.set_fault("bundle", None)
        self.reporter.report(Entry(event="reloaded", detail=self.loaded.sha256[:12]))

    def revoke(self, name: str) -> None:
        name = clean_name(name)
        revoked = self.revocations.after_revoking(name)
        self._admit(revoked)
        self.reporter.report(Entry(event="revoked", user=name))
        self._check_saved(revocations.FILE_NAME, f"{name} is shut out")

    def suspend(self, name: str | None, suspended: bool) -> None:
        """With no name, the whole door."""
        identity = None if name is None else get_named(self.door.household.everyone, name).identity
        self.tell(messages.Suspension(identity, suspended))
        self._check_saved(holds.FILE_NAME, "it is in force")

    def stop(self) -> None:
        self.lose_audio("the daemon is stopping")
        self.reporter.save(MEMORY_FILE, self.door.memory(self.clock.monotonic()))
        self.reporter.report(Entry(event="stopped"))
        del self.loaded  # Threads outlive the loop, and soxr reports what they keep as a leak.

    def _check_saved(self, file_name: str, done: str) -> None:
        if not self.reporter.is_saved(file_name):
            raise EdgeSvError(
                f"{done} now, but a restart would undo that until the disk is mended: "
                f"{self.reporter.faults['disk']}"
            )

    def _recall(self) -> Memory:
        path, memory = self.config.state_folder / MEMORY_FILE, Memory()
        try:
            memory = read_state(path, Memory)
            write_state(path, memory)
            return memory
        except EdgeSvError as error:
            doubt = str(error)
        except OSError as error:
            doubt = f"{path} cannot be written, so it may be out of date: {error.strerror}"
        # The last run may have ended in a lockout, or spent rolling codes that are still valid.
        self.reporter.report(Entry(event="locked_out", reason="state_lost", detail=doubt))
        rules, keypad = self.config.lockout, self.config.keypad
        memory = replace(
            memory,
            failures=max(memory.failures, rules.failures),
            fade_served_s=0.0,
            wait_s=max(rules.longest_wait_s, 60),
            keypad_owed_s=keypad.burst * keypad.refill_s,
        )
        self.reporter.save(MEMORY_FILE, memory)
        return memory

    def _admit(self, updated: Revocations) -> None:
        changed, self.revocations = updated != self.revocations, updated
        members = self.loaded.members(updated.revoked)
        bundle = self.loaded.bundle
        self.tell(MembersChanged(bundle.members, bundle.keyring, updated.revoked, updated.names))
        if changed:
            self.reporter.save(revocations.FILE_NAME, updated)
        lack = None if members else "the door has no members: run `make enroll NAME=...`"
        if not self.loaded.verifier:
            lack = "the door is not calibrated: run `make calibrate`"
        self._set_blocking_fault("setup", lack)

    def _set_blocking_fault(self, name: str, cause: str | None) -> None:
        self.reporter.set_fault(name, cause)
        faults = self.reporter.faults
        self.tell(Unavailable(faults.get("sound_card") or faults.get("setup")))

    def _decide(self, decision: Decision, recording: Recording | None) -> None:
        digits_said = self._digits_said
        if recording and decision.digits_ok and self.echo_gate.leaked_into(recording):
            entries = self.tell(Interrupted("the door heard its own prompt in the answer"))
        else:
            entries = self.tell(decision)
        self._until_poll_s = _SETTLE_S
        faulty = decision.reason == Reason.microphone_fault
        self.reporter.set_fault("microphones", (decision.detail or "faulty") if faulty else None)
        # What hands-free overheard of passers-by is not the owner's to keep.
        if recording and entries and entries[0].event != "ignored":
            self.attempts.append(KeptAttempt(entries[0], digits_said, recording))

    def _poll_for_voice(self, verifier: Verifier, heard_s: float) -> None:
        if self.door.phase is not Phase.IDLE or self.recorder:
            self._until_poll_s = _SETTLE_S
            return
        self._until_poll_s -= heard_s
        if self._until_poll_s <= 0:
            self._until_poll_s = _VOICE_POLL_S
            waiting = self.door.wait_s(self.clock.monotonic(), Signal.VOICE_HEARD)
            if not waiting and verifier.visitor_is_speaking():
                self.tell(Signal.VOICE_HEARD)

    def _carry_out(self, action: messages.Action) -> list[Entry]:
        match action:
            case messages.Unlock():
                self._relay.pulse()
            case messages.Lock():
                self._relay.release()
            case messages.Ring() if self._chime:
                self._chime.pulse()
            case messages.Play(cue, digits):
                if cue is Cue.LISTENING:
                    self._digits_said = digits
                self.play(cue, digits)
            case messages.Listen(digits, users, second) if verifier := self.loaded.verifier:
                verifier.begin(digits or None, users, self.config.challenge.answer_s, second)
            case messages.DecideNow() if verifier := self.loaded.verifier:
                self._decide(verifier.finish(), verifier.last_attempt)
            case messages.StopListening() if self.loaded.verifier:
                self.loaded.verifier.cancel()
            case messages.Save(state, confirm):
                file_name = holds.FILE_NAME if isinstance(state, Holds) else MEMORY_FILE
                self.reporter.save(file_name, state)
                if confirm:
                    saved = self.reporter.is_saved(file_name)
                    return self.tell(Signal.SAVED if saved else Signal.NOT_SAVED)
            case Entry():
                return [self.reporter.report(action)]
        return []
