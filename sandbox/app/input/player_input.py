"""What the player holds: keys by their position on the keyboard, and a gamepad."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pygame

from sandbox.app.input.gamepads import Gamepads
from sandbox.player.data import Controls
from sandbox.view.camera import Camera


@dataclass(frozen=True, slots=True)
class Key:
    """A key that steers the player, known by its place on the keyboard."""

    scancode: int
    name: str

    def stored(self) -> str:
        """Return the key as the preferences keep it."""
        return f"{self.scancode} {self.name}"

    @staticmethod
    def from_stored(text: str) -> "Key | None":
        """Return the key that the preferences kept, or None if the text is not one."""
        scancode, _, name = text.partition(" ")
        return Key(int(scancode), name) if scancode.isdecimal() else None


_USUAL_KEYS = {
    "forward": [Key(pygame.KSCAN_W, "W"), Key(pygame.KSCAN_UP, "Up")],
    "left": [Key(pygame.KSCAN_A, "A"), Key(pygame.KSCAN_LEFT, "Left")],
    "back": [Key(pygame.KSCAN_S, "S"), Key(pygame.KSCAN_DOWN, "Down")],
    "right": [Key(pygame.KSCAN_D, "D"), Key(pygame.KSCAN_RIGHT, "Right")],
    "walk": [Key(pygame.KSCAN_LSHIFT, "Shift"), Key(pygame.KSCAN_RSHIFT, "Shift")],
    "jump": [Key(pygame.KSCAN_SPACE, "Space")],
    "dash": [Key(pygame.KSCAN_Z, "Z"), Key(pygame.KSCAN_SLASH, "/")],
    "climb": [Key(pygame.KSCAN_GRAVE, "`"), Key(pygame.KSCAN_SEMICOLON, ";")],
}
_DIRECTIONS = {"forward", "back", "left", "right"}
# The buttons of a user's moves take these, in order.
_SPARE_KEYS = (
    Key(pygame.KSCAN_APOSTROPHE, "'"),
    Key(pygame.KSCAN_BACKSLASH, "\\"),
    Key(pygame.KSCAN_6, "6"),
    Key(pygame.KSCAN_7, "7"),
    Key(pygame.KSCAN_0, "0"),
)


def stored_name(control: str) -> str:
    """Return the name under which the preferences keep a control's key, apart from those of the commands."""
    return f"control {control}"


class PlayerInput:
    """The player's controls, tracked from events since polling misses quick taps.

    A tap is held until a tick has seen it.
    """

    def __init__(self, rebound: Mapping[str, str]) -> None:
        self._rebound = rebound
        self.own_buttons: Sequence[str] = ()  # those that the user's moves declare
        self._down: dict[int, str] = {}  # the control of each key that is down, by its scancode
        self._tapped: set[str] = set()
        self._pads = Gamepads()

    def _keys(self) -> dict[str, list[Key]]:
        """Return the keys of every control. A key that the user gave to one control is taken from the others."""
        usual = _USUAL_KEYS | {button: [key] for button, key in zip(self.own_buttons, _SPARE_KEYS)}
        chosen = {
            control: Key.from_stored(self._rebound.get(stored_name(control), ""))
            for control in (*_USUAL_KEYS, *self.own_buttons)
        }
        taken = {key.scancode for key in chosen.values() if key}
        keys = {}
        for control, chosen_key in chosen.items():
            if chosen_key:
                keys[control] = [chosen_key]
            else:
                keys[control] = [key for key in usual.get(control, ()) if key.scancode not in taken]
        return keys

    def key_names(self) -> dict[str, str]:
        """Return the keys of every control in words, such as "W or Up"."""
        return {
            control: " or ".join(dict.fromkeys(key.name for key in keys)) for control, keys in self._keys().items()
        }

    def control_of(self, scancode: int) -> str | None:
        """Return the control that a key works, if it is one of the player's."""
        for control, keys in self._keys().items():
            if any(key.scancode == scancode for key in keys):
                return control
        return None

    def press(self, scancode: int) -> bool:
        """Take in a key press, and return whether it is one of the player's keys."""
        control = self.control_of(scancode)
        if control is None:
            return False
        self._down[scancode] = control
        self._tapped.add(control)
        return True

    def release(self, scancode: int) -> None:
        self._down.pop(scancode, None)

    def take_pad_event(self, event: pygame.event.Event) -> str:
        """Take in a gamepad's event. Return a message for the user if a pad came or went."""
        news = self._pads.take(event, self.own_buttons)
        self._tapped |= self._pads.held
        return news

    def clear(self) -> None:
        """Let go of every key and button."""
        self._down.clear()
        self._tapped.clear()
        self._pads.let_go()

    def forget_taps(self) -> None:
        self._tapped.clear()

    def controls(self, camera: Camera) -> Controls:
        """Return what is held, with the direction as seen through a camera. The keys win over a stick."""
        held = {*self._down.values(), *self._pads.held, *self._tapped}
        right = _axis(held, "left", "right")
        forward = _axis(held, "back", "forward")
        if not right and not forward:
            right, forward = self._pads.stick()
        x, z = camera.steer(right, forward)
        direction = (x + 0.0, z + 0.0)  # Adding zero turns -0.0 into 0.0, which keeps recordings tidy.
        return Controls(direction).with_buttons(held - _DIRECTIONS)


def _axis(held: set[str], negative: str, positive: str) -> float:
    """Return 1 or -1 if just one of two opposite controls is held, and otherwise 0."""
    value = 0.0
    if positive in held:
        value += 1.0
    if negative in held:
        value -= 1.0
    return value
