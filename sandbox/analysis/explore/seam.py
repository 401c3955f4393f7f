"""What the explorer asks of a character, and what it is told. Lengths are in metres, and times in seconds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from typing import Protocol

from sandbox.geometry.arrays import Floats, Ints, Mask
from sandbox.geometry.vec import ZERO, Vec

STILL_GROUND = -1  # the carrier of a point that does not move


@dataclass(frozen=True)
class Anchor:
    """A point that stays in the world, or that goes with a platform or a thing."""

    point: Vec  # in the world, when it was noted
    carrier: int = STILL_GROUND
    local: Vec = ZERO  # in the carrier's own space


@dataclass(frozen=True)
class Press:
    """A button that is held for a while during a flight."""

    action: str
    start: float  # after the flight began
    seconds: float


def taps(action: str, start: float, seconds: float, period: float = 0.3) -> tuple[Press, ...]:
    """Return presses that tap a button again and again for some seconds."""
    return tuple(Press(action, start + count * period, period / 2) for count in range(round(seconds / period)))


class Until(StrEnum):
    """What ends a flight."""

    LANDING = "landing"
    AID = "aid"  # the touch of the flight's aid, such as a spring
    TOP = "top"  # The player pushes at its aim for as long as that takes it higher, as on a ladder.
    REST = "rest"  # The player stands on the flight's aid, such as a lift, until that has carried it and stopped.


@dataclass(frozen=True)
class Flight:
    """One part of a leap, in the air or on a ladder or a lift. It steers at its aims and presses by the clock."""

    aims: tuple[Anchor, ...]
    presses: tuple[Press, ...] = ()
    held: tuple[str, ...] = ()  # buttons that are down throughout, and in the run-up to a first flight
    coast: float = 0.0  # how long the stick is left alone at first, which takes the player round an overhang
    brake: float = 0.0  # how early it slows for an aim: its stopping distance over its speed
    until: Until = Until.LANDING
    aid: int | None = None  # the thing that ends it
    hesitation: float = 0.0  # how long the player is in a thing that has a button, before it presses that
    presses_again: bool = False  # It follows a ride, and begins with another press of that lift's button.
    rides_boost: bool = False  # It follows a boost, which may go along the ground at first.


@dataclass(frozen=True)
class Phase:
    """Where a moving platform is on its way, and how fast it goes."""

    carrier: int
    position: Vec
    velocity: Vec


@dataclass(frozen=True)
class Leap:
    """A run-up from rest, and the flights that follow one another with no stop."""

    start: Anchor
    takeoff: Anchor
    flights: tuple[Flight, ...]
    overshoot: float = 0.0  # how far past the takeoff it may run, if the ground goes on
    wait: float = 0.0  # It sets off once the takeoff and the first aim are this near. Zero does not wait.
    cue: tuple[Phase, ...] = ()  # Once it has been played, it waits instead for its platforms to be as they were.


class Fate(Enum):
    """What cut a stretch of play short."""

    NONE = ""
    STUCK = "stuck"
    FELL = "fell"  # below all ground
    DIED = "died"  # It touched something deadly.
    FINISHED = "finished"  # It touched a finish.
    ENDED = "ended"  # The game stopped the play.


@dataclass(frozen=True)
class Event:
    """Something that happened between the player and a thing."""

    thing: int
    tick: int  # of its stretch of play


@dataclass(frozen=True)
class Outcome:
    """What came of a stretch of play."""

    fate: Fate
    end: Anchor  # the foot, on whatever it stands on
    is_grounded: bool
    trail: Floats = field(repr=False)  # (N, 3) of the foot after each tick
    touches: tuple[Event, ...] = ()
    takeoff_tick: int = 0
    last_flight_tick: int = 0  # at which the last flight began
    landing_tick: int = 0
    cue: tuple[Phase, ...] = ()  # of the platforms that a leap uses, as it set off

    @property
    def last_flight_path(self) -> Floats:
        """The part (M, 3) of the trail from the start of the last flight until its landing."""
        return self.trail[self.last_flight_tick : self.landing_tick]


@dataclass(frozen=True)
class Carrier:
    """A platform that moves by itself."""

    to_local: Floats  # (3, 4): from the world, as it was surveyed, to its own space
    offsets: Floats  # (N, 3): where it has been seen, from where it was surveyed


@dataclass(frozen=True)
class Survey:
    """The places where the player could stand, on a grid."""

    cell: float
    feet: Floats  # (N, 3), in any order
    carrier: Ints  # (N,)
    links: Ints  # (M, 2) of places that adjoin
    carriers: Mapping[int, Carrier]


@dataclass(frozen=True)
class Goal:
    """A thing to get to."""

    thing: int
    anchor: Anchor  # its middle. Its carrier is the thing itself, so that a pilot knows when it has got there.
    half_size: Vec
    is_buried: bool = False  # Its middle is inside something solid.
    is_doubtful: bool = False  # It is an aid that was not seen to do anything.
    is_floor: bool = False  # It is to be landed on, and its anchor is the middle of its top.
    is_lift: bool = False  # It is a floor that sets off when it is stood on.
    lift_speed: float = 0.0  # upward, with which it was seen to throw the player
    is_booster: bool = False  # It was seen to push the player along, and not only up.
    has_button: bool = False  # It acts only when a button is pressed in it.


@dataclass(frozen=True)
class Technique:
    """A way of leaving the ground, with how far it was seen to carry."""

    name: str
    presses: tuple[Press, ...]
    held: tuple[str, ...]
    arc: Floats = field(repr=False)  # (N, 2): the distance and the height after each tick, from the takeoff


@dataclass(frozen=True)
class Abilities:
    """All that has been measured of a character."""

    techniques: tuple[Technique, ...]  # the plainest first
    spare_buttons: tuple[str, ...]  # that did nothing on test ground, and may do something in the level
    jump: str  # the action, or "" if there is none
    tick_rate: int
    height: float
    radius: float
    run_speed: float
    run_up: float  # the distance needed to reach running speed
    ground_brake: float  # the stopping distance over the speed
    air_brake: float
    forward: str = ""  # the action that many games use for going up a ladder, if the character has one

    @property
    def buttons(self) -> tuple[str, ...]:
        """Every button that is safe to press."""
        held = [button for technique in self.techniques for button in technique.held]
        pressed = [press.action for technique in self.techniques for press in technique.presses]
        return tuple(dict.fromkeys((*pressed, *held, *self.spare_buttons)))


@dataclass(frozen=True)
class Discovery:
    """News that the character can do more than was known."""

    needs: frozenset[int]  # the things that it must have collected first


class Player(Protocol):
    """A character in its level, which the explorer may put wherever it has already been."""

    def abilities(self) -> Abilities:
        """Return what the character can do now."""

    def survey(self) -> Survey:
        """Return the ground as it is now."""

    def are_clear(self, paths: Floats) -> Mask:
        """Return whether (N,) each path (N, M, 3), of straight lines, is free of all that stays where it is."""

    def try_leap(self, leap: Leap) -> Outcome:
        """Stand the character, at rest, at the start of a leap, and play the leap."""

    def note_collected(self, thing: int) -> bool:
        """Take note that a try has got a thing. Return whether that changed the ground or the abilities."""

    def find_more_moves(self) -> Discovery | None:
        """Look for the moves that are rare or slow to find, and add them to the abilities and the survey."""

    def may_count(self, thing: int, openers: frozenset[int]) -> bool:
        """Return whether a way that opened when `openers` were got may also have needed this thing."""


class Life(Protocol):
    """A character that is moved by input alone, from a fresh start."""

    def position(self) -> Anchor:
        """Return where its foot is."""

    def walk(self, path: Sequence[Anchor], settles: bool, pace: float) -> Outcome:
        """Walk through some points at a share of the running speed, and come to rest at the last if `settles`."""

    def leap(self, leap: Leap) -> Outcome:
        """Play a leap from where the character is."""

    def pause(self, seconds: float) -> None:
        """Stand still."""
