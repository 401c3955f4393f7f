"""The character's range, measured by playing its buttons on a rig. Users' own moves are measured like any other."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap, Press
from sandbox.analysis.reach.actions.leaping import Pilot
from sandbox.geometry.arrays import Floats
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import Vec
from sandbox.kcc.climbs import MANTLE
from sandbox.kcc.grips import ARM
from sandbox.level.model import Level, Spawn
from sandbox.physics.body import Body, Box
from sandbox.player.data import Controls
from sandbox.player.moveset import MoveSet
from sandbox.player.states import State
from sandbox.settings import Settings
from sandbox.sim.character import Character, CharacterState
from sandbox.sim.simulation import Simulation

EAST, WEST = (1.0, 0.0, 0.0), (-1.0, 0.0, 0.0)
WALL = 2000.0  # The rig's runway ends at x = 0, and its far block begins here. Both have their tops at y = 0.
DEEP = 400.0  # how far the far block goes down
RISES = np.concatenate((np.arange(-100, -12, 2.0), np.arange(-12, 20, 0.05), np.arange(20, 200, 2.0)))
_FOLLOWED = 12.0  # metres of fall that are played. Below that an arc is taken to be straight.
_TOO_HIGH = 3.0  # metres of range that each metre above an arc's top counts as


class Arc(NamedTuple):
    """A flight from a full run, whose first press is at the brink."""

    presses: tuple[Press, ...]
    path: Floats  # (N, 2) forward and up
    foot: Floats  # (len(RISES),) how far the foot gets while it is no lower than each rise
    gap: Floats  # (len(RISES),) the widest gap to a ledge at each rise

    @property
    def buttons(self) -> tuple[str, ...]:
        return tuple(press.button for press in self.presses)

    def range(self, rise: float, to_ledge: bool = True) -> float:
        return float(np.interp(rise, RISES, self.gap if to_ledge else self.foot))


def rig(settings: Settings, moves: MoveSet, headroom: float | None = None) -> Character:
    boxes = [((WALL, 1.0, 20.0), (-WALL / 2, -0.5, 0.0)), ((100.0, DEEP, 20.0), (WALL + 50, -DEEP / 2, 0.0))]
    boxes.append(((20.0, 1.0, 20.0), (WALL - 10, -DEEP / 2 - 0.5, 0.0)))  # to stand on, at the foot of the wall
    if headroom is not None:
        boxes.append(((WALL, 1.0, 20.0), (0.0, headroom + settings.height + 0.5, 0.0)))
    bodies = tuple(Body(n, Box(size), Transform(place)) for n, (size, place) in enumerate(boxes))
    return Simulation(Level(bodies, spawn=Spawn((-1.0, 0.0, 0.0), 90), settings=settings, moves=moves)).player


def run_up_length(settings: Settings) -> float:
    """In which it gets to full speed."""
    rate = settings.acceleration
    return settings.run_speed * (2 * settings.dt + (settings.run_speed / (2 * rate) if rate else 0.0))


def takeoffs(me: Character, length: float) -> list[CharacterState]:
    """After a run of this length, the last state on the ground from which Jump works, and those in coyote time."""
    me.place(Spawn((-length, 0.0, 0.0), 90))
    states: list[CharacterState] = []
    while me.kcc.floor or me.machine.in_coyote_time:
        states = [*states[-1 if me.kcc.floor else 0 :], me.save()]
        me.tick(Controls((1.0, 0.0)))

    def jumps(state: CharacterState) -> bool:
        me.restore(state)
        me.tick(Controls((1.0, 0.0), jump=True))
        return State.Jumping in (me.state, me.machine.next)

    states = [state for state in states if jumps(state)] or states
    return states[max(0, sum(state.kcc.floor is not None for state in states) - 1) :]


def fly(
    me: Character, presses: Sequence[Press], lowest: float, hold: str = "", way: Vec = EAST
) -> tuple[list[Vec], list[Controls]]:
    """With the stick held ahead, until it has fallen to a height or come down on something."""
    pilot, path = Pilot(me, Leap(None, presses=tuple(presses), heading=way, hold=hold)), [me.position]
    controls: list[Controls] = []
    while len(path) < config.LONGEST_LEAP * me.kcc.settings.tick_rate / 2 and not me.data.grip and not me.respawned:
        controls.append(pilot.controls())
        me.tick(controls[-1])
        path.append(me.position)
        if not pilot.has_presses and me.machine.vv < 0 and (me.position[1] < lowest or me.kcc.floor):
            break
    return path, controls


def arc_of(presses: Sequence[Press], path: Sequence[Vec], settings: Settings) -> Arc:
    points = np.array(path)[:, :2]
    x, y = points[::-1, 0], np.maximum.accumulate(points[::-1, 1])
    keep = np.concatenate(([True], np.diff(y) > 0))
    x, y = x[keep], y[keep]
    slope = (x[0] - x[1]) / (y[1] - y[0]) if len(x) > 1 else 0.0

    def reach(rises: Floats) -> Floats:
        within = np.interp(rises, y, x) + slope * np.maximum(y[0] - rises, 0)
        return np.asarray(np.where(rises > y[-1], _TOO_HIGH * (y[-1] - rises), within))

    gap = reach(RISES - settings.radius * (1 - settings.walkable_y)) + settings.radius / 2
    if settings.can_mantle:
        gap = np.maximum(gap, reach(RISES - MANTLE[1]) + settings.radius + ARM)
    if settings.can_grab:
        gap = np.maximum(gap, reach(RISES - settings.hand_height) + settings.radius + ARM)
    return Arc(tuple(presses), points, reach(RISES), gap)


def hill_climb(score: Callable[[tuple[Press, ...]], float], presses: tuple[Press, ...]) -> tuple[Press, ...]:
    """Timings near these that score higher. An infinite score ends the search."""
    scores = {presses: score(presses)}
    for step in (6, 3, 1):
        known = None
        while known != presses:
            known = presses
            for at, sign in product(range(len(presses)), (1, -1)):
                press = presses[at]._replace(delay=presses[at].delay + sign * step)
                other = (*presses[:at], press, *presses[at + 1 :])
                if scores[presses] == np.inf or len(scores) > config.REFINEMENTS * len(presses):
                    return presses
                if press.delay >= (2 if at else 0) and other not in scores:
                    scores[other] = score(other)
                    presses = other if scores[other] > scores[presses] + 1e-6 else presses
    return presses


class Envelope:
    def __init__(self, settings: Settings, moves: MoveSet) -> None:
        self.settings, self.moves, self._me = settings, moves, rig(settings, moves)
        self._takeoffs = takeoffs(self._me, run_up_length(settings) + settings.run_speed / 4)
        self.drop, self.jump = self._arc(()), self._arc((Press("jump", 0),))
        self.jump_height = max(float(self.jump.path[:, 1].max()), 0.0)
        self.apex = max(int(self.jump.path[:, 1].argmax()), 3)  # ticks to the top of a jump
        buttons = ("jump", *moves.buttons_of(settings))
        self.uses = {button: count for button in buttons if (count := self._uses_in_the_air(button))}
        # Each technique is one order of buttons, in several timings. Those with the fewest presses come first.
        self.techniques = [[self.drop], [self.jump], *map(self._timings, self._orders())]
        arcs = [arc for technique in self.techniques for arc in technique]
        self.gap, self.foot = np.max([arc.gap for arc in arcs], axis=0), np.max([arc.foot for arc in arcs], axis=0)
        self.top = max(float(arc.path[:, 1].max()) for arc in arcs)
        self.climb = next((each for each in buttons[1:] if self._up_the_wall((), each) > self.top + 2), "")
        self.kick = next((each for each in buttons if each != self.climb and self._kicks_off(each)), "")

    def _arc(self, presses: tuple[Press, ...]) -> Arc:
        """From the brink. Its range is stretched by most of what coyote time adds."""
        self._me.restore(self._takeoffs[0])
        arc = arc_of(presses, fly(self._me, presses, -_FOLLOWED)[0], self.settings)
        late = self._takeoffs[-1].kcc.position[0] - self._takeoffs[0].kcc.position[0]
        more = np.where(arc.foot > 0, config.CAUTION * late * bool(presses), 0.0)
        return arc._replace(foot=arc.foot + more, gap=arc.gap + more)

    def _uses_in_the_air(self, button: str) -> int:
        """How many presses of a button each take a jump further."""
        presses, best = self.jump.presses, self.jump
        while len(presses) <= config.MOST_PRESSES:
            arc = self._arc((*presses, Press(button, self.apex + 2)))
            if (arc.foot - best.foot)[RISES > -_FOLLOWED].max() < config.RANGE_TOLERANCE:
                break
            presses, best = arc.presses, arc
        return len(presses) - 1

    def _orders(self) -> list[tuple[str, ...]]:
        orders: set[tuple[str, ...]] = set()
        for counts in product(*({0, 1, min(2, most), most} for most in self.uses.values())):
            used = [(button,) * count for button, count in zip(self.uses, counts) if count]
            for order in (sum(each, ()) for each in permutations(used) if used):
                orders |= {("jump", *order), order} if order[0] != "jump" else {("jump", *order)}
        return sorted(orders, key=lambda order: (len(order) - (order[0] == "jump"), len(order), order))

    def _timings(self, order: tuple[str, ...]) -> list[Arc]:
        """What follows a jump is tried at several points of its arc, and what follows any other move sooner."""
        found = {
            tuple(
                Press(button, round(self.apex * (share if before == "jump" else quick)) if before else 0)
                for before, button in zip(("", *order), order)
            )
            for share, quick in product(config.AIR_DELAYS, (config.AIR_DELAYS[0] * 0.6, config.AIR_DELAYS[0]))
        }
        return [self._arc(presses) for presses in sorted(found)]

    def _at_the_wall(self) -> Character:
        me = self._me
        me.place(Spawn((WALL - self.settings.radius - 0.01, -DEEP / 2, 0.0), 90))
        me.tick(Controls((1.0, 0.0)))
        return me

    def _up_the_wall(self, presses: tuple[Press, ...], hold: str = "") -> float:
        """The highest that the foot gets beside a wall, from a jump at its base."""
        path = fly(self._at_the_wall(), (Press("jump", 0), *presses), -DEEP / 2, hold)[0]
        return max(y for x, y, _ in path if x > WALL - self.settings.radius - ARM) + DEEP / 2

    def _kicks_off(self, button: str) -> bool:
        path = fly(self._at_the_wall(), (Press("jump", 0), Press(button, self.apex)), -DEEP / 2)[0]
        return min(x for x, _, _ in path) < path[0][0] - config.STANDOFF

    @cached_property
    def chimney(self) -> float:
        """The greatest width in which a wall jump loses no height."""
        if not self.kick:
            return 0.0
        me, settings = self._at_the_wall(), self.settings
        fly(me, (Press("jump", 0),), math.inf)
        me.tick(Controls((1.0, 0.0)))
        start = me.position
        path = fly(me, (Press(self.kick, 0),), start[1], way=WEST)[0]
        arc = arc_of((), [(start[0] - x, y - start[1], z) for x, y, z in path], settings)
        return arc.range(config.RISE_PER_KICK, to_ledge=False) + 2 * settings.radius

    @cached_property
    def wall_ways(self) -> list[tuple[float, tuple[Press, ...]]]:
        """Ways up a single wall, by kicking off it and using another move to get back. Each has its height."""
        spare = [button for button, count in self.uses.items() for _ in range(min(count, 2))] * bool(self.kick)
        found = []
        for order in sorted({each for n in (1, 2) for each in permutations(spare, n)}, key=lambda o: (len(o), o)):
            presses = tuple(Press(button, self.apex) for each in order for button in (self.kick, each))
            presses = hill_climb(self._up_the_wall, presses)
            found.append((self._up_the_wall(presses), (Press("jump", 0), *presses)))
        return found


@lru_cache(maxsize=4)
def envelope_of(settings: Settings, moves: MoveSet) -> Envelope:
    return Envelope(settings, moves)
