"""Starts the daemon's parts in a safe order, and leaves the door locked however it ends."""

import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from queue import SimpleQueue

from edge_sv.daemon.buttons import Button, claim_buttons
from edge_sv.daemon.config import Config
from edge_sv.daemon.control import protocol
from edge_sv.daemon.control.commands import Commands
from edge_sv.daemon.control.server import ControlServer
from edge_sv.daemon.controller import Controller
from edge_sv.daemon.heap import keep_one_heap
from edge_sv.daemon.loop import AudioLoop, Task
from edge_sv.door.audit import Entry
from edge_sv.door.messages import Contact
from edge_sv.door.state_files import hold_state_folder
from edge_sv.hardware.capture import Capture
from edge_sv.hardware.clock import Clock
from edge_sv.hardware.keypad import Keypad
from edge_sv.hardware.lights import Lights
from edge_sv.hardware.pins import Input, Pins, open_pins
from edge_sv.hardware.player import Player
from edge_sv.hardware.relay import Relay
from edge_sv.hardware.settings import PinSettings
from edge_sv.hardware.sound_card import open_sound_card


def run(config: Config) -> None:
    """Guard the door until SIGTERM or SIGINT."""
    keep_one_heap()
    inbox: SimpleQueue[Task] = SimpleQueue()
    with ExitStack() as stack:
        stack.enter_context(hold_state_folder(config.state_folder))
        pins = open_pins(config.pins, config.simulated(config.pins.driver))
        relay = Relay(pins, config.pins.relay)
        chime = Relay(pins, config.pins.chime) if config.pins.chime else None
        held, watchers = _claim_inputs(pins, config.pins, inbox.put)
        lights = Lights(pins, config.pins)
        card = open_sound_card(config.sound, config.simulated(config.sound.driver))
        capture = Capture(card, config.sound, inbox.put)
        player = Player(card, config.sound, inbox.put)
        clock = Clock(config.clock, config.state_folder)
        controller = Controller(config, clock, relay, player.play, chime)
        loop = AudioLoop(controller, capture, lights, held)
        commands = Commands(loop, inbox.put)
        server = ControlServer(config.socket, commands.serve)
        controller.reporter.subscribers.append(server.broadcast)
        accept_clients = stack.enter_context(server.listening())
        if config.mqtt:
            from edge_sv.daemon.mqtt import connected_to_broker

            stack.enter_context(connected_to_broker(config.mqtt, controller, inbox.put))

        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: inbox.put(loop.stop))
        signal.signal(signal.SIGHUP, lambda *_: commands.serve(protocol.Reload()))
        for work in (capture.run, player.run, *watchers, accept_clients):
            threading.Thread(target=_vital, args=(work, inbox.put), daemon=True).start()

        controller.reporter.report(Entry(event="started", detail=f"mode {config.challenge.mode}"))
        try:
            loop.run(inbox)
        finally:
            relay.release()
            if chime:
                chime.release()
            lights.show(None, 0)
        loop.notifier.send("STOPPING=1")
        controller.stop()


def _claim_inputs(
    pins: Pins, settings: PinSettings, post: Callable[[Task], None]
) -> tuple[list[str], list[Callable[[], None]]]:
    """The buttons that are down already, and for each input the work of its thread."""

    def watch(line: Input, message: Callable[[bool], Task]) -> None:
        while True:
            post(message(line.wait()))

    buttons = claim_buttons(pins, settings)
    watchers: list[Callable[[], None]] = [
        partial(watch, line, partial(Button, name=name)) for name, line in buttons.items()
    ]
    if part := settings.contact:
        contact = pins.input("contact", part.line, part.active_low, on_break=True)
        post(Contact(contact.read()))
        watchers.append(partial(watch, contact, Contact))
    if settings.wiegand:
        watchers.append(Keypad(pins.wiegand(settings.wiegand), post).run)
    return [name for name, line in buttons.items() if line.read()], watchers


def _vital(work: Callable[[], None], post: Callable[[Task], None]) -> None:
    """A thread that dies takes the daemon with it, to be restarted whole."""
    try:
        work()
    except Exception as error:
        post(partial(_raise, error))


def _raise(error: Exception) -> None:
    raise error
