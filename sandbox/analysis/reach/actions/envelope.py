"""The character's range, measured by playing its buttons on a rig. Users' own moves are measured like any other."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import chain, permutations, product
from typing import NamedTuple

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.climbing import climbing_with
from sandbox.analysis.reach.actions.data import LEAST_PRESS_GAP, Leap, Press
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

EAST = (1.0, 0.0, 0.0)
WEST = (-1.0, 0.0, 0.0)
_STICK_EAST = (1.0, 0.0)
_FACING_EAST = 90  # degrees

# The rig, in metres. Its runway ends at x = 0. The runway and the far block have their tops at y = 0.
WALL = 2000.0  # the x at which the far block begins
DEEP = 400.0  # how far the far block goes down
_RIG_WIDTH = 20.0
_BLOCK_LENGTH = 100.0
_SHELF_LENGTH = 20.0  # of the shelf to stand on, at the foot of the far block's wall
_SLAB = 1.0  # the thickness of the runway, the shelf and the ceiling
_WALL_CLEARANCE = 0.01  # between the wall and a capsule that is placed beside it

# The heights in metres, above the takeoff, at which each arc's range is tabled. They are finest where jumps end.
RISES = np.concatenate((np.arange(-100, -12, 2.0), np.arange(-12, 20, 0.05), np.arange(20, 200, 2.0)))
_FOLLOWED = 12.0  # metres of fall that are played. Below that an arc is taken to be straight.
_TOO_HIGH = 3.0  # metres of range that each metre above an arc's top counts as
_FULL_SPEED_RUN = 0.25  # seconds of running that are added to the run-up, so that it is sure to end at full speed
_LEAST_APEX = 3  # ticks that a jump is taken to rise for, so that presses timed by it stay apart
_PAST_APEX = 2  # ticks after the top of a jump at which a button is tried in the air
_QUICK_FOLLOW_UP = 0.6  # of the shortest air delay, for a press that follows a move other than a jump
_CLIMB_GAIN = 2.0  # metres above the highest arc that a held button must reach to count as a climb
_HILL_STEPS = (6, 3, 1)  # ticks by which a hill climb moves a press, from coarse to fine
_LEAST_GAIN = 1e-6  # of score, so that a hill climb does not follow rounding errors


class Arc(NamedTuple):
    """A flight from a full run, whose first press is at the brink."""

    presses: tuple[Press, ...]
    path: Floats  # (N, 2) forward and up
    foot: Floats  # (len(RISES),) how far the foot gets while it is no lower than each rise
    gap: Floats  # (len(RISES),) the widest gap to a ledge at each rise

    @property
    def buttons(self) -> tuple[str, ...]:
        """The buttons that are pressed, in order."""
        return tuple(press.button for press in self.presses)

    @property
    def heights(self) -> Floats:
        """The height of the foot at each tick, of shape (N,)."""
        return self.path[:, 1]

    def range(self, rise: float, to_ledge: bool = True) -> float:
        """Return the widest gap that the arc crosses to a ledge at a rise, or else how far the foot gets."""
        ranges = self.gap if to_ledge else self.foot
        return float(np.interp(rise, RISES, ranges))


def rig(settings: Settings, moves: MoveSet, headroom: float | None = None) -> Character:
    """Return a character on a test level that has a runway, a far wall and, with `headroom`, a ceiling."""

    def box(number: int, length: float, height: float, x: float, y: float) -> Body:
        return Body(number, Box((length, height, _RIG_WIDTH)), Transform((x, y, 0.0)))

    runway = box(0, length=WALL, height=_SLAB, x=-WALL / 2, y=-_SLAB / 2)
    far_block = box(1, length=_BLOCK_LENGTH, height=DEEP, x=WALL + _BLOCK_LENGTH / 2, y=-DEEP / 2)
    shelf = box(2, length=_SHELF_LENGTH, height=_SLAB, x=WALL - _SHELF_LENGTH / 2, y=-DEEP / 2 - _SLAB / 2)
    bodies = [runway, far_block, shelf]
    if headroom is not None:
        ceiling = box(3, length=WALL, height=_SLAB, x=0.0, y=headroom + settings.height + _SLAB / 2)
        bodies.append(ceiling)
    level = Level(tuple(bodies), spawn=Spawn((-1.0, 0.0, 0.0), _FACING_EAST), settings=settings, moves=moves)
    return Simulation(level).player


def run_up_length(settings: Settings) -> float:
    """Return the distance needed to reach running speed."""
    seconds_lost = settings.run_speed / (2 * settings.acceleration) if settings.acceleration else 0.0
    return settings.run_speed * (2 * settings.dt + seconds_lost)


def takeoffs(me: Character, length: float) -> list[CharacterState]:
    """Run this far to the rig's brink, and return the states from which to jump.

    They are the last state on the ground from which Jump works, and those in coyote time.
    """
    me.place(Spawn((-length, 0.0, 0.0), _FACING_EAST))
    states: list[CharacterState] = []
    while me.kcc.floor or me.machine.in_coyote_time:
        if me.kcc.floor:
            states = states[-1:]
        states.append(me.save())
        me.tick(Controls(_STICK_EAST))
    states = [state for state in states if _can_jump_from(me, state)] or states
    grounded_count = sum(state.kcc.floor is not None for state in states)
    last_grounded = max(0, grounded_count - 1)
    return states[last_grounded:]


def _can_jump_from(me: Character, state: CharacterState) -> bool:
    me.restore(state)
    me.tick(Controls(_STICK_EAST, jump=True))
    return State.Jumping in (me.state, me.machine.next)


def fly(
    me: Character, presses: Sequence[Press], lowest: float, hold: str = "", way: Vec = EAST
) -> tuple[list[Vec], list[Controls]]:
    """Play some presses with the stick held one way, and return the path of the foot and the controls.

    It ends when the character has fallen to the height `lowest`, come down on something or caught a ledge.
    """
    pilot = Pilot(me, Leap(start=None, presses=tuple(presses), heading=way, manoeuvre=climbing_with(hold)))
    path = [me.position]
    controls: list[Controls] = []
    most_ticks = config.LONGEST_LEAP * me.kcc.settings.tick_rate / 2
    while len(path) < most_ticks and not me.data.grip and not me.respawned:
        controls.append(pilot.controls())
        me.tick(controls[-1])
        path.append(me.position)
        if not pilot.has_presses and me.machine.vv < 0 and (me.position[1] < lowest or me.kcc.floor):
            break
    return path, controls


def arc_of(presses: Sequence[Press], path: Sequence[Vec], settings: Settings) -> Arc:
    """Return the arc of a path that was flown east from the origin, with its range at every rise."""
    points = np.array(path)[:, :2]
    # Going backward from the end, keep each point that is higher than all those after it.
    distances = points[::-1, 0]
    heights = np.maximum.accumulate(points[::-1, 1])
    is_higher = np.concatenate(([True], np.diff(heights) > 0))
    distances = distances[is_higher]
    heights = heights[is_higher]
    final_slope = (distances[0] - distances[1]) / (heights[1] - heights[0]) if len(distances) > 1 else 0.0
    bottom = heights[0]
    top = heights[-1]

    def foot_range(rises: Floats) -> Floats:
        below_top = np.interp(rises, heights, distances) + final_slope * np.maximum(bottom - rises, 0)
        return np.asarray(np.where(rises > top, _TOO_HIGH * (top - rises), below_top))

    gap = foot_range(RISES - settings.radius * (1 - settings.walkable_y)) + settings.radius / 2
    if settings.can_mantle:
        _, highest_mantle = MANTLE
        gap = np.maximum(gap, foot_range(RISES - highest_mantle) + settings.radius + ARM)
    if settings.can_grab:
        gap = np.maximum(gap, foot_range(RISES - settings.hand_height) + settings.radius + ARM)
    return Arc(presses=tuple(presses), path=points, foot=foot_range(RISES), gap=gap)


def hill_climb(score: Callable[[tuple[Press, ...]], float], presses: tuple[Press, ...]) -> tuple[Press, ...]:
    """Return the timing near these presses that scores highest. An infinite score ends the search."""
    best = presses
    scores = {best: score(best)}
    most_scores = config.REFINEMENTS * len(presses)
    for step in _HILL_STEPS:
        previous = None
        while previous != best:
            previous = best
            for index, sign in product(range(len(presses)), (1, -1)):
                if scores[best] == np.inf or len(scores) > most_scores:
                    return best
                moved = best[index]._replace(delay=best[index].delay + sign * step)
                candidate = (*best[:index], moved, *best[index + 1 :])
                least_delay = LEAST_PRESS_GAP if index else 0
                if moved.delay < least_delay or candidate in scores:
                    continue
                scores[candidate] = score(candidate)
                if scores[candidate] > scores[best] + _LEAST_GAIN:
                    best = candidate
    return best


class Envelope:
    """The techniques that a character has, and how far and how high each takes it."""

    def __init__(self, settings: Settings, moves: MoveSet) -> None:
        self.settings = settings
        self.moves = moves
        self._me = rig(settings, moves)
        self._takeoffs = takeoffs(self._me, run_up_length(settings) + settings.run_speed * _FULL_SPEED_RUN)
        self.drop = self._measure_arc(())
        self.jump = self._measure_arc((Press("jump", 0),))
        self.jump_height = max(float(self.jump.heights.max()), 0.0)
        self.apex = max(int(self.jump.heights.argmax()), _LEAST_APEX)  # ticks to the top of a jump

        move_buttons = moves.buttons_of(settings)
        buttons = ("jump", *move_buttons)
        air_uses = {button: self._uses_in_the_air(button) for button in buttons}
        self.uses = {button: count for button, count in air_uses.items() if count}

        # Each technique is one order of buttons, in several timings. Those with the fewest presses come first.
        self.techniques = [[self.drop], [self.jump]]
        self.techniques += [self._measure_timings(order) for order in self._button_orders()]
        for button in move_buttons:
            if button not in self.uses:
                self.techniques += self._from_the_ground(button)
        self.techniques.sort(key=lambda technique: _extra_moves(technique[0].buttons))
        arcs = [arc for technique in self.techniques for arc in technique]
        self.gap = np.max([arc.gap for arc in arcs], axis=0)
        self.foot = np.max([arc.foot for arc in arcs], axis=0)
        self.top = max(float(arc.heights.max()) for arc in arcs)

        # These are the buttons that climb a wall and that jump off one. Each is empty if there is none.
        self.climb = next((button for button in move_buttons if self._climbs_walls(button)), "")
        self.kick = next((button for button in buttons if button != self.climb and self._kicks_off(button)), "")

    def _measure_arc(self, presses: tuple[Press, ...]) -> Arc:
        """Return the arc of some presses from the brink. Its range gains most of what coyote time adds."""
        earliest = self._takeoffs[0]
        latest = self._takeoffs[-1]
        self._me.restore(earliest)
        path, _ = fly(self._me, presses, -_FOLLOWED)
        arc = arc_of(presses, path, self.settings)
        coyote_distance = latest.kcc.position[0] - earliest.kcc.position[0] if presses else 0.0
        stretch = np.where(arc.foot > 0, config.CAUTION * coyote_distance, 0.0)
        return arc._replace(foot=arc.foot + stretch, gap=arc.gap + stretch)

    def _uses_in_the_air(self, button: str) -> int:
        """Return how many presses of a button each take a jump further."""
        best = self.jump
        while len(best.presses) <= config.MOST_PRESSES:
            arc = self._measure_arc((*best.presses, Press(button, self.apex + _PAST_APEX)))
            if _gain_of(arc, best) < config.RANGE_TOLERANCE:
                break
            best = arc
        return len(best.presses) - 1

    def _from_the_ground(self, button: str) -> list[list[Arc]]:
        """Return the techniques that begin with a move which starts on the ground, such as a long jump.

        Each must go further or higher than a jump, and than the move alone if more presses follow.
        """
        alone = self._measure_arc((Press(button, 0),))
        if _gain_of(alone, self.drop) < config.RANGE_TOLERANCE:
            return []
        techniques = [[alone]] if _gain_of(alone, self.jump) >= config.RANGE_TOLERANCE else []
        for follow_up in dict.fromkeys(("jump", *self.uses)):
            arcs = self._measure_timings((button, follow_up))
            if any(min(_gain_of(arc, alone), _gain_of(arc, self.jump)) >= config.RANGE_TOLERANCE for arc in arcs):
                techniques.append(arcs)
        return techniques

    def _button_orders(self) -> list[tuple[str, ...]]:
        """Return the orders of buttons to measure, with those that use the fewest moves first."""
        orders: set[tuple[str, ...]] = set()
        count_choices = [{0, 1, min(2, most), most} for most in self.uses.values()]
        for counts in product(*count_choices):
            runs = [(button,) * count for button, count in zip(self.uses, counts) if count]
            if not runs:
                continue
            for ordered_runs in permutations(runs):
                order = tuple(chain.from_iterable(ordered_runs))
                orders.add(("jump", *order))
                if order[0] != "jump":
                    orders.add(order)
        return sorted(orders, key=lambda order: (_extra_moves(order), len(order), order))

    def _measure_timings(self, order: tuple[str, ...]) -> list[Arc]:
        """Return the arcs of one order of buttons.

        What follows a jump is tried at several points of its arc, and what follows any other move sooner.
        """
        shortest = config.AIR_DELAYS[0]
        timings = set()
        for after_jump, after_move in product(config.AIR_DELAYS, (shortest * _QUICK_FOLLOW_UP, shortest)):
            presses = [Press(order[0], 0)]
            for button in order[1:]:
                share = after_jump if presses[-1].button == "jump" else after_move
                presses.append(Press(button, round(self.apex * share)))
            timings.add(tuple(presses))
        return [self._measure_arc(timing) for timing in sorted(timings)]

    def _place_at_wall(self) -> Character:
        """Stand the character at the foot of the rig's wall, and return it."""
        foot = (WALL - self.settings.radius - _WALL_CLEARANCE, -DEEP / 2, 0.0)
        self._me.place(Spawn(foot, _FACING_EAST))
        self._me.tick(Controls(_STICK_EAST))
        return self._me

    def _height_up_wall(self, presses: tuple[Press, ...], hold: str = "") -> float:
        """Return the highest that the foot gets beside a wall, from a jump at its base."""
        path, _ = fly(self._place_at_wall(), (Press("jump", 0), *presses), -DEEP / 2, hold)
        return max(y for x, y, _ in path if x > WALL - self.settings.radius - ARM) + DEEP / 2

    def _climbs_walls(self, button: str) -> bool:
        return self._height_up_wall((), hold=button) > self.top + _CLIMB_GAIN

    def _kicks_off(self, button: str) -> bool:
        """Return whether a button, pressed at the top of a jump beside a wall, pushes the character away."""
        path, _ = fly(self._place_at_wall(), (Press("jump", 0), Press(button, self.apex)), -DEEP / 2)
        start = path[0]
        return min(x for x, _, _ in path) < start[0] - config.STANDOFF

    @cached_property
    def chimney(self) -> float:
        """The greatest width in which a wall jump loses no height."""
        if not self.kick:
            return 0.0
        me = self._place_at_wall()
        fly(me, (Press("jump", 0),), math.inf)
        me.tick(Controls(_STICK_EAST))
        start = me.position
        path, _ = fly(me, (Press(self.kick, 0),), start[1], way=WEST)
        eastward_path = [(start[0] - x, y - start[1], z) for x, y, z in path]
        arc = arc_of((), eastward_path, self.settings)
        return arc.range(config.RISE_PER_KICK, to_ledge=False) + 2 * self.settings.radius

    @cached_property
    def wall_ways(self) -> list[tuple[float, tuple[Press, ...]]]:
        """The height and the presses of each way up a single wall, by a kick off it and then a move back."""
        if not self.kick:
            return []
        air_moves = [button for button, count in self.uses.items() for _ in range(min(count, 2))]
        orders = {order for length in (1, 2) for order in permutations(air_moves, length)}
        ways = []
        for order in sorted(orders, key=lambda order: (len(order), order)):
            presses = tuple(Press(button, self.apex) for move in order for button in (self.kick, move))
            presses = hill_climb(self._height_up_wall, presses)
            ways.append((self._height_up_wall(presses), (Press("jump", 0), *presses)))
        return ways


def _extra_moves(order: tuple[str, ...]) -> int:
    """Return how many of these presses go beyond a plain jump."""
    return len(order) - 1 if order[:1] == ("jump",) else len(order)


def _gain_of(arc: Arc, other: Arc) -> float:
    """Return the most metres by which one arc outreaches another, at any rise."""
    return float((arc.foot - other.foot)[RISES > -_FOLLOWED].max())


@lru_cache(maxsize=4)
def envelope_of(settings: Settings, moves: MoveSet) -> Envelope:
    """Return the envelope of a character. The latest few are kept, since measuring one is slow."""
    return Envelope(settings, moves)
