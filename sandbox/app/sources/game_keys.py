"""The keys and the pad of a game's own input map, as they are held at the sandbox's window."""

from collections.abc import Mapping, Sequence

import pygame
from pygame.event import Event

from sandbox.app.input.shortcuts import scancode_of
from sandbox.engine.live.game import Binding
from sandbox.engine.play.controls import Controls
from sandbox.level.game_script import GameInput

# These are Godot's names for keys, where SDL's differ by more than their case.
_SDL_NAMES = {
    "Shift": ("LSHIFT", "RSHIFT"),
    "Ctrl": ("LCTRL", "RCTRL"),
    "Alt": ("LALT", "RALT"),
    "Enter": ("RETURN",),
    "Equal": ("EQUALS",),
    "QuoteLeft": ("GRAVE",),
}
# The timeline keeps its keys, whatever the game does with them.
_KEPT_KEYS = (
    "Escape",
    "P",
    "Period",
    "Comma",
    "BracketLeft",
    "BracketRight",
    "Home",
    "End",
    "F1",
    "F2",
    "F3",
    "F5",
)
_USUAL_KEYS = {"forward": "W", "left": "A", "back": "S", "right": "D", "jump": "Space"}
_SPARE_KEYS = ("Z", "Semicolon", "Apostrophe", "Slash", "BackSlash", "QuoteLeft", "6", "7", "0")
_TURN_KEYS = {"Left": -1, "Right": 1}
_TURN_RATE = 2.5  # radians a second, at which those turn a first-person player
_AXIS_RANGE = 32767


def _scancodes(key: str) -> list[int]:
    names = _SDL_NAMES.get(key, (key.upper().replace(" ", "_"),))
    return [getattr(pygame, f"KSCAN_{name}") for name in names if hasattr(pygame, f"KSCAN_{name}")]


class GameKeys:
    """Turns events into the game's actions. A tap is held until a tick has seen it."""

    def __init__(self, bindings: Mapping[str, Binding], controls: Controls, turn_pixels: float) -> None:
        """`turn_pixels` is how far the mouse moves in a tick to turn the player by a radian a second, or zero."""
        used = {*controls.named.values(), *controls.buttons}
        self._bindings = {
            action: binding
            for action, binding in bindings.items()
            if action in used or not action.startswith("ui_")
        }
        self._keys = self._choose_keys(controls)
        self._turn = turn_pixels * _TURN_RATE
        taken = {key for keys in self._keys.values() for key in keys}
        self._turn_keys = [key for key in _TURN_KEYS if self._turn and key not in taken]
        self._down: set[str] = set()  # Godot's names for the keys
        self._buttons: set[int] = set()
        self._axes: dict[int, float] = {}
        self._tapped: set[str] = set()  # actions

    @property
    def is_held(self) -> bool:
        """Whether any action is down."""
        return bool(self._strengths() or self._down)

    def help(self) -> Sequence[tuple[str, str]]:
        """Return each action that a key works, with the names of its keys."""
        rows = [(action, " or ".join(keys)) for action, keys in self._keys.items() if keys]
        if self._turn_keys:
            rows.append(("turn", " and ".join(self._turn_keys)))
        return rows

    def take(self, event: Event) -> bool:
        """Take in an event, and return whether it was one of the game's."""
        before = self._strengths()
        is_taken = True
        if event.type in (pygame.KEYDOWN, pygame.KEYUP):
            is_taken = self._take_key(event)
        elif event.type == pygame.CONTROLLERBUTTONDOWN:
            self._buttons.add(event.button)
        elif event.type == pygame.CONTROLLERBUTTONUP:
            self._buttons.discard(event.button)
        elif event.type == pygame.CONTROLLERAXISMOTION:
            self._axes[event.axis] = event.value / _AXIS_RANGE
        elif event.type in (pygame.WINDOWFOCUSLOST, pygame.JOYDEVICEREMOVED):
            self._let_go()
            is_taken = False
        else:
            is_taken = False
        fully_pressed = {action for action, strength in self._strengths().items() if strength == 1}
        self._tapped |= fully_pressed - before.keys()
        return is_taken

    def forget_taps(self) -> None:
        """Forget the keys that were pressed and let go while no tick was played."""
        self._tapped.clear()

    def take_input(self) -> GameInput:
        """Return the input for one tick."""
        strengths = dict.fromkeys(self._tapped, 1.0) | self._strengths()
        self.forget_taps()
        turn = sum(_TURN_KEYS[key] for key in self._turn_keys if key in self._down)
        return GameInput(tuple(sorted(strengths.items())), (round(turn * self._turn, 2) + 0.0, 0.0))

    def _choose_keys(self, controls: Controls) -> dict[str, list[str]]:
        """Return the keys of each action. One that moves the player and has no key here is given a spare one."""
        keys = {}
        for action, binding in self._bindings.items():
            keys[action] = [key for key in binding.keys if key not in _KEPT_KEYS and _scancodes(key)]
        taken = {key for names in keys.values() for key in names}
        usual = {action: _USUAL_KEYS[meaning] for meaning, action in controls.named.items()}
        for action in (*usual, *controls.buttons):
            free = [key for key in (usual.get(action), *_SPARE_KEYS) if key and key not in taken]
            if not keys.get(action) and free:
                keys[action] = free[:1]
                taken.add(free[0])
        return keys

    def _take_key(self, event: Event) -> bool:
        names = {*self._turn_keys, *(key for keys in self._keys.values() for key in keys)}
        pressed = {key for key in names if scancode_of(event) in _scancodes(key)}
        if event.type == pygame.KEYDOWN:
            self._down |= pressed
        else:
            self._down -= pressed
        return bool(pressed)

    def _let_go(self) -> None:
        self._down.clear()
        self._buttons.clear()
        self._axes.clear()
        self.forget_taps()

    def _strengths(self) -> dict[str, float]:
        strengths = {}
        for action, binding in self._bindings.items():
            tilt = max((self._axes.get(axis, 0.0) * sign for axis, sign in binding.axes), default=0.0)
            if self._down.intersection(self._keys[action]) or self._buttons.intersection(binding.buttons):
                strengths[action] = 1.0
            elif tilt > 0 and tilt >= binding.deadzone:
                strengths[action] = round(min(tilt, 1.0), 2)
        return strengths
