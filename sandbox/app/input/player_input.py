"""What the player holds: keys by their position on the keyboard, and a gamepad."""

from collections.abc import Sequence

import pygame

from sandbox.app.input.gamepads import Gamepads
from sandbox.player.data import Controls
from sandbox.view.camera import Camera

_KEYS = {
    pygame.KSCAN_W: "forward",
    pygame.KSCAN_UP: "forward",
    pygame.KSCAN_S: "back",
    pygame.KSCAN_DOWN: "back",
    pygame.KSCAN_A: "left",
    pygame.KSCAN_LEFT: "left",
    pygame.KSCAN_D: "right",
    pygame.KSCAN_RIGHT: "right",
    pygame.KSCAN_LSHIFT: "walk",
    pygame.KSCAN_RSHIFT: "walk",
    pygame.KSCAN_SPACE: "jump",
    pygame.KSCAN_Z: "dash",
    pygame.KSCAN_SLASH: "dash",
    pygame.KSCAN_GRAVE: "climb",
    pygame.KSCAN_SEMICOLON: "climb",
}
_DIRECTIONS = {"forward", "back", "left", "right"}
# The buttons of a user's moves take these, in order.
_SPARE_KEYS = (
    (pygame.KSCAN_APOSTROPHE, "'"),
    (pygame.KSCAN_BACKSLASH, "\\"),
    (pygame.KSCAN_6, "6"),
    (pygame.KSCAN_7, "7"),
    (pygame.KSCAN_0, "0"),
)


def key_names(own_buttons: Sequence[str]) -> dict[str, str]:
    return {"dash": "Z or /", "climb": "` or ;", **{name: key for name, (_, key) in zip(own_buttons, _SPARE_KEYS)}}


class PlayerInput:
    """Tracked from events, as polling misses quick taps. A tap is held until a tick has seen it."""

    def __init__(self) -> None:
        self.own_buttons: Sequence[str] = ()
        self._down: dict[int, str] = {}
        self._tapped: set[str] = set()
        self._pads = Gamepads()

    def press(self, scancode: int) -> bool:
        """Returns whether this is one of the player's keys."""
        spare = {code: name for name, (code, _) in zip(self.own_buttons, _SPARE_KEYS)}
        if role := _KEYS.get(scancode) or spare.get(scancode):
            self._down[scancode] = role
            self._tapped.add(role)
        return role is not None

    def release(self, scancode: int) -> None:
        self._down.pop(scancode, None)

    def take_pad_event(self, event: pygame.event.Event) -> str:
        """Returns news to tell, if a pad came or went."""
        news = self._pads.take(event, self.own_buttons)
        self._tapped.update(self._pads.held.values())
        return news

    def clear(self) -> None:
        self._down.clear()
        self._tapped.clear()
        self._pads.let_go()

    def forget_taps(self) -> None:
        self._tapped.clear()

    def controls(self, camera: Camera) -> Controls:
        roles = {*self._down.values(), *self._pads.held.values(), *self._tapped}
        keys = ("right" in roles) - ("left" in roles), ("forward" in roles) - ("back" in roles)
        x, z = camera.steer(*(keys if any(keys) else self._pads.stick()))
        return Controls((x + 0.0, z + 0.0)).with_buttons(roles - _DIRECTIONS)
