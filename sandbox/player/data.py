"""The data that the state machine works on."""

import math
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field

from sandbox.geometry.vec import Vec, Vec2
from sandbox.kcc.climbs import Path
from sandbox.kcc.controller import Kcc
from sandbox.kcc.grips import Grip
from sandbox.player.animation import ClipPlayback, Fade
from sandbox.player.clips import Clips
from sandbox.settings import Settings

BUTTONS = ("walk", "jump", "dash", "climb")


@dataclass(frozen=True, slots=True)
class Controls:
    """What is held during one tick. `move` is a world direction, X and Z; a longer one than 1 counts as 1."""

    move: Vec2 = (0.0, 0.0)
    walk: bool = False
    jump: bool = False
    dash: bool = False
    climb: bool = False
    others: frozenset[str] = frozenset()  # the buttons of the user's own moves

    def holds(self, button: str) -> bool:
        """Return whether a button is held."""
        return bool(getattr(self, button)) if button in BUTTONS else button in self.others

    def with_buttons(self, buttons: Collection[str]) -> "Controls":
        """Return the same movement, with just these buttons held."""
        walk, jump, dash, climb = (name in buttons for name in BUTTONS)
        return Controls(self.move, walk, jump, dash, climb, frozenset(buttons).difference(BUTTONS))

    @property
    def buttons(self) -> tuple[str, ...]:
        """The names of the buttons that are held."""
        return (*(name for name in BUTTONS if getattr(self, name)), *sorted(self.others))

    @property
    def input(self) -> Vec:
        """The movement as a horizontal vector that is no longer than 1."""
        x, z = self.move
        length = math.hypot(x, z)
        return (x / length, 0.0, z / length) if length > 1 else (x, 0.0, z)


@dataclass(frozen=True, slots=True)
class ShimmyChoice:
    """The way along the chain that an input chose, which stands for as long as that input does."""

    input: Vec
    forward: bool


@dataclass(slots=True)
class PlayerData:
    """What a character remembers from tick to tick, apart from its state and its velocity.

    Every field after `clips` is an immutable value, so a snapshot is a tuple of them.
    """

    kcc: Kcc
    clips: Clips
    facing: float = 0.0  # radians about Y
    controls: Controls = field(default_factory=Controls)
    previous: Controls = field(default_factory=Controls)  # the tick before, which tells a new press from a held key
    fade: Fade | None = None
    animation: ClipPlayback = field(default_factory=ClipPlayback)
    grip: Grip | None = None
    released_grip: Grip | None = None  # the grip that was let go of, until the next landing
    shimmy: ShimmyChoice | None = None
    path: Path = ()  # what is left of a climb
    coyote: bool = False  # this flight began by running or dashing off a ledge
    coyote_spent: float = 0.0  # seconds of that flight which passed in a move, before the fall
    jump_age: float = math.inf  # seconds since a press of Jump that has not been used
    rising: bool = False  # a jump is still pushing upward
    may_cut: bool = False  # this rise has not been cut short yet
    launched: bool = False  # this flight began with a velocity from outside, which fall_speed does not limit
    lift: float = 0.0  # the upward speed of the body that this jump left
    # The memories of the moves, by the names of their states, where they differ from the first value.
    memories: tuple[tuple[str, Hashable], ...] = ()
    drift: Vec = (0.0, 0.0, 0.0)  # the horizontal velocity of the body that this flight left
    unbraked: bool = False  # a pad began this flight, which goes on unbraked until there is input
    held_wall: int | None = None  # the body whose wall a move held on to in the latest tick
    inside: frozenset[int] = frozenset()  # the ids of the volumes that it is in
    tags: frozenset[str] = frozenset()  # of the volumes that it is in
    surface: float | None = None  # the height of the water that it is in

    @property
    def settings(self) -> Settings:
        return self.kcc.settings
