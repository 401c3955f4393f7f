"""All that is kept of a real game's play, tick by tick. Looking at any tick needs no Godot."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import groupby

import numpy as np

from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import Bounds, Vec, Vec2, vec
from sandbox.level.game_script import GameInput, GameScript, NodeShift
from sandbox.player.data import Controls
from sandbox.player.states import MoveState, Transition
from sandbox.sim.character import TraceLine
from sandbox.sim.series import RowSeries, TextSeries
from sandbox.sim.tick_log import TickLog

GAME_EVENTS = ("died", "teleported", "launched", "collected", "finished")
STRAY = 0.05  # metres from where it was, at which a player has left its recording

NodePose = tuple[float, float, float, float]  # a position, and a yaw in degrees


class PropKind(StrEnum):
    """How a node that changes in play is shown."""

    PLATFORM = "platform"  # It moves bodies of the level.
    COLLECTABLE = "collectable"
    ROAMER = "roamer"  # It is an enemy or a loose body, which the level leaves out.


@dataclass(frozen=True, slots=True)
class Prop:
    """A node of the game whose place is followed."""

    node: str
    kind: PropKind
    pose: NodePose  # as the level was read
    box: Bounds  # round it then


@dataclass(frozen=True)
class GameSetup:
    """What stays the same through a play."""

    scene: str  # as Godot names it
    player: str
    tick_rate: int
    radius: float
    height: float
    jump: str  # the action, or "" if there is none
    directions: tuple[str, ...]  # the actions that steer
    seed: int
    ready: int
    props: tuple[Prop, ...] = ()
    tuned: tuple[str, ...] = ()  # the exported values that were changed in the sandbox, in words


@dataclass(frozen=True, slots=True)
class Contact:
    """A point at which the player's body touched something."""

    point: Vec
    normal: Vec


@dataclass(frozen=True)
class GameTick:
    """One tick of a game. Its variables and poses are only those that changed in it."""

    line: TraceLine
    held: GameInput  # as the game's own actions
    direction: Vec2  # the direction of the world, X and Z, in which the held actions push
    forward: float = 0.0  # the heading in degrees in which the forward action would push
    contacts: Sequence[float] = ()  # the floor's normal, and then the point and the normal of each contact
    variables: Mapping[str, str] = field(default_factory=dict)
    poses: Mapping[str, Sequence[float]] = field(default_factory=dict)  # That of a node which has gone is empty.
    errors: tuple[str, ...] = ()  # of the game's scripts, each the first time that it happens


class GameLog:
    """A table of a game's ticks, in which row 0 is the start and row n is the end of tick n."""

    def __init__(self, setup: GameSetup, start: GameTick) -> None:
        self.setup = setup
        self.log = TickLog(start.line)
        self.inputs: list[GameInput] = []  # That of tick n is at n - 1.
        self.shifts: list[NodeShift] = []
        self.errors: list[tuple[int, str]] = []
        self.forward = RowSeries()
        self.contacts = RowSeries()
        self.variables: dict[str, TextSeries] = defaultdict(TextSeries)
        self.poses: dict[str, RowSeries] = defaultdict(RowSeries)
        self._note_details(start)

    @property
    def last(self) -> int:
        """The number of the latest tick."""
        return self.log.last

    def add(self, tick: GameTick) -> None:
        """Add the next tick."""
        previous = self.held(self.last)
        self.inputs.append(previous if tick.held == previous else tick.held)  # Equal inputs share their memory.
        buttons = {action for action, _ in tick.held.actions} - set(self.setup.directions)
        others = frozenset(buttons - {self.setup.jump})
        controls = Controls(tick.direction, jump=self.setup.jump in buttons, others=others)
        transition = self._transition(tick)
        self.log.append(tick.line, controls, 1 / self.setup.tick_rate, transition, False)
        self._note_details(tick)

    def held(self, tick: int) -> GameInput:
        """Return what was held during a tick."""
        return self.inputs[tick - 1] if tick else GameInput()

    def contacts_at(self, tick: int) -> tuple[Vec | None, list[Contact]]:
        """Return the floor's normal at a tick, if the player stood on one, and all its contacts."""
        row = self.contacts.at(tick)
        vectors = [vec(row[first : first + 3]) for first in range(0, len(row), 3)]
        contacts = [Contact(point, normal) for point, normal in zip(vectors[1::2], vectors[2::2])]
        has_floor = bool(vectors) and any(vectors[0])
        return (vectors[0] if has_floor else None), contacts

    def path(self) -> Floats:
        """Return where the foot was (N, 3) at the start, and after each tick."""
        numbers, _ = self.log.rows(np.arange(self.last + 1))
        return numbers[:, :3]

    def script(self, last: int | None = None) -> GameScript:
        """Return the script that plays it again, as far as a tick."""
        last = self.last if last is None else last
        runs = tuple((len(list(run)), held) for held, run in groupby(self.inputs[:last]))
        shifts = tuple(shift for shift in self.shifts if shift.tick <= last)
        return GameScript(runs, self.setup.seed, self.setup.ready, shifts)

    def has_strayed_from(self, other: "GameLog", tick: int) -> bool:
        """Return whether the player was somewhere else at a tick than it was in another play."""
        return math.dist(self.log.line(tick).position, other.log.line(tick).position) > STRAY

    def _transition(self, tick: GameTick) -> Transition | None:
        """Return the change of state in a tick, if there was one. Its cause is whatever else changed then."""
        before = self.log.line(self.last)
        line = tick.line
        if line.state == before.state:
            return None
        # Many games change their state, or their animation, one tick after the input that causes it.
        old_actions = {action for action, _ in self.held(max(self.last - 1, 0)).actions}
        recent_actions = {action for action, _ in (*self.held(self.last).actions, *tick.held.actions)}
        new_actions = {action for action, _ in tick.held.actions}
        causes = [line.event] if line.event else []
        causes += [f"{action} pressed" for action in sorted(recent_actions - old_actions)]
        earlier = self.log.line(max(self.last - 1, 0))
        if before.grounded != line.grounded or earlier.grounded != line.grounded:
            causes.append("landed" if line.grounded else "left the ground")
        causes += [f"{action} let go" for action in sorted(old_actions - new_actions)]
        return Transition(MoveState(before.state, ""), MoveState(line.state, ""), ", ".join(causes))

    def _note_details(self, tick: GameTick) -> None:
        number = tick.line.tick
        self.forward.put(number, [tick.forward])
        self.contacts.put(number, tick.contacts)
        self.errors += [(number, error) for error in tick.errors]
        for name, text in tick.variables.items():
            self.variables[name].put(number, text)
        for node, pose in tick.poses.items():
            self.poses[node].put(number, pose)
