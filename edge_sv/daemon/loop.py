"""The audio loop: takes each input in turn from one queue, and watches the daemon's health."""

import math
from collections.abc import Callable, Iterable
from queue import Empty, SimpleQueue

import numpy as np

from edge_sv.daemon.buttons import BUTTONS, Button, HeldButtons
from edge_sv.daemon.controller import Controller
from edge_sv.daemon.systemd import Notifier
from edge_sv.door.audit import Entry
from edge_sv.door.interview import Phase
from edge_sv.door.messages import Contact, Cue, KeyPressed, Signal, TagShown
from edge_sv.hardware import clock
from edge_sv.hardware.capture import BATCH_S, LONG_BATCH_S, Capture, Captured, CardLost, Overrun
from edge_sv.hardware.clock import ClockMemory
from edge_sv.hardware.keypad import Keyed, KeypadHealth
from edge_sv.hardware.lights import BEAT_S, Lights
from edge_sv.hardware.player import SoundEnded
from edge_sv.hardware.sound_card import PERIOD_S

STALL_S = 3.0
OVERRUN_SHOWN_S = 60.0
_SAVE_RETRY_S = 60.0
_ATTENTIVE_S = 4 * PERIOD_S
_BUTTON_SIGNALS = {"bell_button": Signal.BELL_PRESSED, "exit_button": Signal.EXIT_PRESSED}

Task = Captured | SoundEnded | Button | Contact | Keyed | Callable[[], object]


class AudioLoop:
    def __init__(
        self, controller: Controller, capture: Capture, lights: Lights, buttons_held: Iterable[str]
    ) -> None:
        self.controller, self.capture, self._lights = controller, capture, lights
        self._clock, self._reporter = controller.clock, controller.reporter
        self.started_s = self._audio_s = self._check_due_s = self._clock.monotonic()
        self.frames_captured = self.overruns = 0
        self.notifier = Notifier()
        self._running = True
        self._stored_clock = ClockMemory()
        self._overrun_s = self._saved_s = -math.inf
        self._buttons = HeldButtons(buttons_held, self.started_s)
        self.last_tag: tuple[TagShown, float] | None = None

    @property
    def ready(self) -> bool:
        return self.frames_captured > 0 and "sound_card" not in self._reporter.faults

    def run(self, inbox: SimpleQueue[Task]) -> None:
        while self._running:
            try:
                item = inbox.get(timeout=BEAT_S / 2 if self._lights.blinking else 1)
            except Empty:
                self.step(None)
                continue
            for merged in self._with_backlog(item, inbox):
                self.step(merged)

    def stop(self) -> None:
        self._running = False

    def step(self, item: Task | None) -> None:
        """Handle one input, or the lack of any."""
        now_s = self._clock.monotonic()
        match item:
            case np.ndarray():
                self._audio_s = now_s
                self.frames_captured += len(item)
                if "sound_card" in self._reporter.faults:
                    self.controller.set_card_fault(None)
                self.controller.hear(item)
                self.notifier.audio_loop_ran(now_s)
            case Overrun():
                self.overruns += 1
                self._overrun_s = now_s
                self.controller.lose_audio("audio was lost")
                self._reporter.set_fault("overrun", "audio was lost: is the Pi overloaded?")
            case CardLost(cause):
                self.controller.set_card_fault(cause)
                self.notifier.audio_loop_ran(now_s)  # A restart would not bring the card back.
            case SoundEnded():
                self.controller.sound_ended(item)
            case Button(name=name):
                if self._buttons.is_press(item, now_s):
                    self._press(name)
            case Contact() | KeyPressed():
                self.controller.tell(item)
            case TagShown():
                self.last_tag = item, now_s
                if not self.controller.recorder:  # Like the button, it would start a prompt.
                    self.controller.tell(item)
            case KeypadHealth(fault):
                self._reporter.set_fault("keypad", fault)
            case None:
                pass
            case _:
                item()
        # Audio queues up behind slow work, such as a reload. That is not a stall.
        self._audio_s += self._clock.monotonic() - now_s
        self._keep_house()

    def _press(self, button: str) -> None:
        if signal := _BUTTON_SIGNALS.get(button):
            self.controller.tell(signal)
        else:
            self.controller.press()

    def _with_backlog(self, item: Task, inbox: SimpleQueue[Task]) -> list[Task]:
        """Joins the blocks that are waiting, since a slow core catches up faster on large ones."""
        if not isinstance(item, np.ndarray) or inbox.empty():
            return [item]
        blocks, most_frames = [item], LONG_BATCH_S * self.controller.config.sound.rate_hz
        while not inbox.empty() and sum(map(len, blocks)) < most_frames:
            following = inbox.get()
            if not isinstance(following, np.ndarray):
                return [np.concatenate(blocks), following]
            blocks.append(following)
        return [np.concatenate(blocks)]

    def _keep_house(self) -> None:
        controller, now_s = self.controller, self._clock.monotonic()
        cue = controller.door.cue(now_s)
        checking = now_s >= self._check_due_s
        if cue or checking:
            controller.tell(Signal.TICK)
        if checking:
            self._check_due_s = now_s + 1
            self._check_health(now_s)
        if controller.recorder:
            cue = Cue.LISTENING
        elif cue is None and "sound_card" in self._reporter.faults:
            cue = Cue.FAULT
        self._lights.show(cue, now_s)
        self.capture.set_pace(self._batch_s())

    def _batch_s(self) -> float:
        """Each wake-up costs CPU, so audio comes period by period only when time matters."""
        controller = self.controller
        if controller.door.phase is Phase.LISTENING and (verifier := controller.loaded.verifier):
            # The resampler often holds a period back, which would cost a second wake-up.
            spare_s = 0 if verifier.nearly_done else PERIOD_S
            wanted_s = verifier.wanted_s + spare_s
        elif controller.echo_gate.sounding:
            # Capture must be up to date by the end of a sound, to tell it from what follows.
            wanted_s = controller.echo_gate.remaining_s - _ATTENTIVE_S
        else:
            is_listening = controller.config.challenge.hands_free or controller.recorder
            is_at_rest = controller.door.phase is Phase.IDLE and not is_listening
            wanted_s = LONG_BATCH_S if is_at_rest else BATCH_S
        return min(max(wanted_s, PERIOD_S), LONG_BATCH_S)

    def _check_health(self, now_s: float) -> None:
        reporter = self._reporter
        if now_s - self._audio_s > STALL_S and "sound_card" not in reporter.faults:
            self.controller.set_card_fault("the sound card sends no audio")
        if jump_s := self._clock.check():
            reporter.report(Entry(event="clock_jumped", detail=f"by {jump_s:+.0f} s"))
        if self._clock.memory != self._stored_clock:
            self._stored_clock = self._clock.memory
            reporter.save(clock.FILE_NAME, self._stored_clock)
        reporter.set_fault("clock", self._clock_fault())
        for button in BUTTONS:
            reporter.set_fault(button, self._buttons.fault(button, now_s))
        if now_s - self._overrun_s > OVERRUN_SHOWN_S:
            reporter.set_fault("overrun", None)
        if "disk" in reporter.faults and now_s - self._saved_s > _SAVE_RETRY_S:
            self._saved_s = now_s
            reporter.save_pending()

    def _clock_fault(self) -> str | None:
        if self._clock.trusted:
            return None
        household = self.controller.door.household
        if self.controller.config.challenge.mode == "totp" or household.code_sayers:
            return "the time is not synchronised, so no rolling code is accepted"
        if household.needs_time:
            return "the time is not synchronised, so members with hours or an end date stay out"
        return None
