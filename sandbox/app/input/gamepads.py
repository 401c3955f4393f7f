"""Gamepads, read by SDL's game controller names, so that a button is in the same place on every make."""

import contextlib
import math
from collections.abc import Sequence
from typing import Any

import pygame
from pygame._sdl2 import controller

DEAD_ZONE = 0.2  # of the stick's travel
_FULL = 0.95  # Few sticks reach 1 in every direction.
_AXIS_RANGE = 32767
_BUTTONS = {
    pygame.CONTROLLER_BUTTON_A: "jump",
    pygame.CONTROLLER_BUTTON_B: "walk",
    pygame.CONTROLLER_BUTTON_X: "dash",
    pygame.CONTROLLER_BUTTON_RIGHTSHOULDER: "climb",
}
_SPARE_BUTTONS = (pygame.CONTROLLER_BUTTON_Y, pygame.CONTROLLER_BUTTON_LEFTSHOULDER)  # for a user's moves
_STICK = (pygame.CONTROLLER_AXIS_LEFTX, pygame.CONTROLLER_AXIS_LEFTY)
# Of a pad that SDL has no names for, two axes and four buttons are read, as the stick and A, B, X and Y.
_UNNAMED_BUTTONS = 4
_NAMED = (pygame.CONTROLLERAXISMOTION, pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLERBUTTONUP)
_RAW = (pygame.JOYAXISMOTION, pygame.JOYBUTTONDOWN, pygame.JOYBUTTONUP)
PAD_EVENTS = (pygame.JOYDEVICEADDED, pygame.JOYDEVICEREMOVED, *_NAMED, *_RAW)


def start_gamepads() -> None:
    with contextlib.suppress(pygame.error):  # The keys still work.
        pygame.joystick.init()
        controller.init()


class Gamepads:
    def __init__(self) -> None:
        self.held: dict[tuple[int, int], str] = {}  # by pad and button
        self._open: dict[int, list[Any]] = {}  # A pad sends events only while it is kept open.
        self._named: set[int] = set()
        self._sticks: dict[int, list[float]] = {}

    def take(self, event: pygame.event.Event, own_buttons: Sequence[str]) -> str:
        """Returns news to tell, if a pad came or went."""
        if event.type == pygame.JOYDEVICEADDED:
            return self._connect(event.device_index)
        pad = event.instance_id
        if event.type == pygame.JOYDEVICEREMOVED:
            self._open.pop(pad, None)
            self._sticks.pop(pad, None)
            self.held = {key: role for key, role in self.held.items() if key[0] != pad}
            return "Gamepad disconnected"
        named = event.type in _NAMED
        if not named and (pad in self._named or getattr(event, "button", 0) >= _UNNAMED_BUTTONS):
            return ""  # SDL sends each event of a named pad in its raw numbers too.
        if event.type in (pygame.CONTROLLERAXISMOTION, pygame.JOYAXISMOTION):
            if event.axis in _STICK:
                tilt = event.value / _AXIS_RANGE if named else event.value
                self._sticks.setdefault(pad, [0.0, 0.0])[_STICK.index(event.axis)] = tilt
        elif event.type in (pygame.CONTROLLERBUTTONUP, pygame.JOYBUTTONUP):
            self.held.pop((pad, event.button), None)
        elif role := (_BUTTONS | dict(zip(_SPARE_BUTTONS, own_buttons))).get(event.button):
            self.held[pad, event.button] = role
        return ""

    def _connect(self, index: int) -> str:
        with contextlib.suppress(pygame.error):
            joystick = pygame.joystick.Joystick(index)
            self._open[pad := joystick.get_instance_id()] = [joystick]
            if controller.is_controller(index):
                self._open[pad].append(controller.Controller(index))
                self._named.add(pad)
            return f"Gamepad connected: {joystick.get_name()}"
        return ""

    def let_go(self) -> None:
        self.held.clear()
        self._sticks.clear()

    def stick(self) -> tuple[float, float]:
        """The dead zone is round, and the rest of the travel is stretched to start from zero."""
        x, y = max(self._sticks.values(), key=lambda each: math.hypot(*each), default=(0.0, 0.0))
        tilt = math.hypot(x, y)
        share = min(1.0, (tilt - DEAD_ZONE) / (_FULL - DEAD_ZONE)) / tilt if tilt > DEAD_ZONE else 0.0
        return x * share, -y * share
