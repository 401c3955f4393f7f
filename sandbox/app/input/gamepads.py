"""Gamepads, read by SDL's game controller names, so that a button is in the same place on every make."""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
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
# Of a pad that SDL has no names for, two axes and four buttons are read, as the stick and A, B, X and Y.
_UNNAMED_BUTTONS = 4
_NAMED = (pygame.CONTROLLERAXISMOTION, pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLERBUTTONUP)
_RAW = (pygame.JOYAXISMOTION, pygame.JOYBUTTONDOWN, pygame.JOYBUTTONUP)
PAD_EVENTS = (pygame.JOYDEVICEADDED, pygame.JOYDEVICEREMOVED, *_NAMED, *_RAW)


def start_gamepads() -> None:
    """Start listening for gamepads. If SDL cannot, the keys still work."""
    with contextlib.suppress(pygame.error):
        pygame.joystick.init()
        controller.init()


@dataclass
class _Pad:
    """One gamepad, with its stick and the buttons that are held on it."""

    devices: list[Any] = field(default_factory=list)  # A pad sends events only while these are kept open.
    is_named: bool = False  # SDL has names for its buttons.
    x: float = 0.0
    y: float = 0.0
    held: dict[int, str] = field(default_factory=dict)  # the control of each button that is down

    def tilt(self, axis: int, value: float) -> None:
        if axis == pygame.CONTROLLER_AXIS_LEFTX:
            self.x = value
        elif axis == pygame.CONTROLLER_AXIS_LEFTY:
            self.y = value


class Gamepads:
    """All the gamepads that are plugged in, read as one."""

    def __init__(self) -> None:
        self._pads: dict[int, _Pad] = {}  # by SDL's instance id

    @property
    def held(self) -> set[str]:
        """The controls whose buttons are down on any pad."""
        return {control for pad in self._pads.values() for control in pad.held.values()}

    def take(self, event: pygame.event.Event, own_buttons: Sequence[str]) -> str:
        """Take in one of `PAD_EVENTS`. Return a message for the user if a pad came or went."""
        if event.type == pygame.JOYDEVICEADDED:
            return self._connect(event.device_index)
        if event.type == pygame.JOYDEVICEREMOVED:
            self._pads.pop(event.instance_id, None)
            return "Gamepad disconnected"
        pad = self._pads.setdefault(event.instance_id, _Pad())
        if event.type in _RAW and (pad.is_named or getattr(event, "button", 0) >= _UNNAMED_BUTTONS):
            return ""  # SDL sends each event of a named pad in its raw numbers too.
        if event.type == pygame.CONTROLLERAXISMOTION:
            pad.tilt(event.axis, event.value / _AXIS_RANGE)
        elif event.type == pygame.JOYAXISMOTION:
            pad.tilt(event.axis, event.value)
        elif event.type in (pygame.CONTROLLERBUTTONUP, pygame.JOYBUTTONUP):
            pad.held.pop(event.button, None)
        else:
            controls = _BUTTONS | dict(zip(_SPARE_BUTTONS, own_buttons))
            if event.button in controls:
                pad.held[event.button] = controls[event.button]
        return ""

    def _connect(self, index: int) -> str:
        with contextlib.suppress(pygame.error):
            joystick = pygame.joystick.Joystick(index)
            pad = self._pads[joystick.get_instance_id()] = _Pad([joystick])
            if controller.is_controller(index):
                pad.devices.append(controller.Controller(index))
                pad.is_named = True
            return f"Gamepad connected: {joystick.get_name()}"
        return ""

    def let_go(self) -> None:
        """Release every button, and centre every stick."""
        for pad in self._pads.values():
            pad.held.clear()
            pad.x = pad.y = 0.0

    def stick(self) -> tuple[float, float]:
        """Return how far right and forward the most tilted stick is.

        The dead zone is round, and the rest of the travel is stretched to start from zero.
        """
        pad = max(self._pads.values(), key=lambda pad: math.hypot(pad.x, pad.y), default=_Pad())
        tilt = math.hypot(pad.x, pad.y)
        if tilt <= DEAD_ZONE:
            return 0.0, 0.0
        share = min(1.0, (tilt - DEAD_ZONE) / (_FULL - DEAD_ZONE)) / tilt
        return pad.x * share, -pad.y * share
