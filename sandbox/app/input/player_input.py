"""What the player holds: keys by their position on the keyboard, and a gamepad."""

from collections.abc import Mapping, Sequence

import pygame

from sandbox.app.input.gamepads import Gamepads
from sandbox.player.data import Controls
from sandbox.view.camera import Camera

_Key = tuple[int, str]  # its place on the keyboard, and its name
_USUAL: dict[str, tuple[_Key, ...]] = {
    "forward": ((pygame.KSCAN_W, "W"), (pygame.KSCAN_UP, "Up")),
    "left": ((pygame.KSCAN_A, "A"), (pygame.KSCAN_LEFT, "Left")),
    "back": ((pygame.KSCAN_S, "S"), (pygame.KSCAN_DOWN, "Down")),
    "right": ((pygame.KSCAN_D, "D"), (pygame.KSCAN_RIGHT, "Right")),
    "walk": ((pygame.KSCAN_LSHIFT, "Shift"), (pygame.KSCAN_RSHIFT, "Shift")),
    "jump": ((pygame.KSCAN_SPACE, "Space"),),
    "dash": ((pygame.KSCAN_Z, "Z"), (pygame.KSCAN_SLASH, "/")),
    "climb": ((pygame.KSCAN_GRAVE, "`"), (pygame.KSCAN_SEMICOLON, ";")),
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
CONTROL = "control "  # begins the name of a control among the user's keys, where its value is "SCANCODE NAME"


class PlayerInput:
    """Tracked from events, as polling misses quick taps. A tap is held until a tick has seen it."""

    def __init__(self, rebound: Mapping[str, str]) -> None:
        self._rebound = rebound
        self.own_buttons: Sequence[str] = ()
        self._down: dict[int, str] = {}
        self._tapped: set[str] = set()
        self._pads = Gamepads()

    def _keys(self) -> dict[str, Sequence[_Key]]:
        usual = _USUAL | {name: (key,) for name, key in zip(self.own_buttons, _SPARE_KEYS)}
        given = (
            (role, self._rebound.get(CONTROL + role, "").partition(" ")) for role in (*_USUAL, *self.own_buttons)
        )
        own = {role: (int(code), name) for role, (code, _, name) in given if code.isdecimal()}
        taken = {code for code, _ in own.values()}
        return {
            role: [own[role]] if role in own else [key for key in usual.get(role, ()) if key[0] not in taken]
            for role in (*_USUAL, *self.own_buttons)
        }

    def key_names(self) -> dict[str, str]:
        return {role: " or ".join(dict.fromkeys(name for _, name in keys)) for role, keys in self._keys().items()}

    def role_of(self, scancode: int) -> str | None:
        return next((role for role, keys in self._keys().items() for code, _ in keys if code == scancode), None)

    def press(self, scancode: int) -> bool:
        """Returns whether this is one of the player's keys."""
        if role := self.role_of(scancode):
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
