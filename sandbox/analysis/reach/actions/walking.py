"""The pilot on the ground and in water. Each generator yields a tick's controls, then looks at what they did."""

import math
from collections.abc import Generator, Iterator

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap, Walk
from sandbox.analysis.reach.actions.steering import NO_INPUT, approach_speed, feather, stick, stopping_speed
from sandbox.analysis.reach.actions.waiting import door_opening_time, seconds_until_cue
from sandbox.geometry.vec import ZERO, Vec, dot, from_heading, grown, horizontal, norm, raised, scale, sub, unit
from sandbox.player.data import Controls
from sandbox.player.moves.swim import DRAG, SWIMMING, Swim
from sandbox.player.states import State
from sandbox.sim.character import Character
from sandbox.sim.triggers import surface_over

_EXACT = 0.005  # metres from its end at which a walk has arrived, if it can get nearer
_ROUGH = 0.15  # metres from its end at which a walk has arrived, if it cannot get nearer or need not stop
_PROGRESS = 0.001  # metres by which a tick must get nearer, or it counts as stalled
_AT_REST = 0.001  # metres a second, below which the character needs no braking
_PASSING_TICKS = 1.5  # ticks of travel from its end at which a walk with no stop arrives, so as not to overshoot
_TURN_ALLOWANCE = 2.5  # braking times that a walk may take to slow down and then come back as far
_MOST_FRESH_STARTS = 8  # climbs and swims in a row that get a walk no nearer, after which it has failed
_WIDEST_TURN = 0.99  # radians off its direction that the character may face without turning first


class _Progress:
    """Counts the ticks since the character last got nearer to its goal."""

    def __init__(self) -> None:
        self.nearest = math.inf
        self.stalled_ticks = 0
        self._nearest_ever = math.inf
        self._fresh_starts = 0  # since it was nearer than ever before
        self._was_climbing = False

    @property
    def goes_in_circles(self) -> bool:
        """Whether the character keeps climbing or leaving the water, and never gets nearer by that."""
        return self._fresh_starts > _MOST_FRESH_STARTS

    def start_afresh(self) -> None:
        """Forget how near the character has been, since it has climbed or swum to somewhere else."""
        self.nearest = math.inf
        self._fresh_starts += 1

    def update(self, distance: float, is_climbing: bool = False) -> None:
        """Take note of the distance that is left. A climb always counts as progress."""
        if distance < self._nearest_ever - _ROUGH:
            self._nearest_ever = distance
            self._fresh_starts = 0
        if is_climbing and not self._was_climbing:
            self.start_afresh()
        self._was_climbing = is_climbing
        if distance < self.nearest - _PROGRESS or is_climbing:
            self.nearest = distance
            self.stalled_ticks = 0
        else:
            self.stalled_ticks += 1


def stall_timeout(me: Character) -> float:
    """Return the ticks without progress after which an action has failed. A nearby door is given time to open."""
    settings = me.kcc.settings
    head = raised(me.position, settings.height)
    surroundings = grown((*me.position, *head), 2 * settings.radius)
    return (config.STALL + door_opening_time(me.kcc.world, surroundings)) * settings.tick_rate


def is_swimming(me: Character) -> bool:
    """Return whether the character is in the swimming state."""
    return me.state.name == Swim.state


def is_at_ease(me: Character) -> bool:
    """Return whether the character could stay where it is, on the ground or afloat."""
    return bool(me.kcc.floor) or is_swimming(me)


def is_afloat_at(me: Character, foot: Vec) -> bool:
    """Return whether the character would swim if its foot were at a point."""
    settings = me.kcc.settings
    if not settings.swim_speed:
        return False
    surface = surface_over(me.kcc.world, foot, settings.height, me.flags)
    return surface is not None and surface - foot[1] >= SWIMMING * settings.height


def _swim(me: Character, action: Walk) -> Generator[Controls, None, bool | None]:
    """Swim to a spot. Return whether the character arrived, or None once it is out of the water."""
    settings = me.kcc.settings
    progress = _Progress()
    leaves_water = not is_afloat_at(me, action.to.at(me))
    while is_swimming(me):
        offset = sub(action.to.at(me), me.position)
        distance = norm(offset)
        progress.update(distance)
        tolerance = max(2 * settings.swim_speed * settings.dt, _ROUGH)
        if progress.stalled_ticks or not action.stop:
            tolerance *= 2
        if not leaves_water and distance <= tolerance:
            return True
        if progress.stalled_ticks > stall_timeout(me):
            return False
        yield _swimming_controls(me, offset, leaves_water)
        if me.event or me.respawned:
            return False
    return None


def _swimming_controls(me: Character, offset: Vec, leaves_water: bool) -> Controls:
    """Return the controls that swim toward a goal at this offset."""
    settings = me.kcc.settings
    top_speed = settings.swim_speed
    direction = unit(horizontal(offset))
    if leaves_water:
        return Controls(stick(scale(direction, top_speed), top_speed), jump=True)
    speed = stopping_speed(norm(horizontal(offset)), DRAG * top_speed, settings.dt)
    vertical_glide = me.machine.vv * abs(me.machine.vv) / (2 * DRAG * top_speed)
    rise = offset[1] - vertical_glide
    # Walk is held unless the character means to rise, so that it does not climb a bank.
    return Controls(stick(scale(direction, speed), top_speed), walk=rise < _ROUGH / 2, jump=rise > -_ROUGH / 2)


def walk(me: Character, action: Walk) -> Generator[Controls, None, bool]:
    """Walk or swim straight to a spot, and return whether the character arrived."""
    settings = me.kcc.settings
    progress = _Progress()
    ground_height = me.position[1]
    turning_ticks = _turning_ticks(me)
    while True:
        if is_swimming(me):
            arrived = yield from _swim(me, action)
            if arrived is not None:
                return arrived
            progress.start_afresh()
        goal = action.to.at(me)
        offset = horizontal(sub(goal, me.position))
        distance = norm(offset)
        progress.update(distance, is_climbing=me.state is State.Climbing)
        if me.kcc.floor:
            ground_height = me.position[1]
        if me.kcc.floor and abs(goal[1] - me.position[1]) <= settings.radius:
            if distance <= _arrival_distance(me, action):
                return (yield from halt(me)) if action.stop else True
            if distance <= _ROUGH and progress.stalled_ticks > config.PAUSE * settings.tick_rate:
                return (yield from halt(me))
        has_fallen = me.position[1] < min(ground_height, goal[1]) - settings.height
        if has_fallen or progress.goes_in_circles or _has_timed_out(me, progress.stalled_ticks, turning_ticks):
            return False
        speed = approach_speed(me, distance) if action.stop else settings.run_speed
        yield Controls(stick(scale(unit(offset), speed), settings.run_speed))
        if me.event or me.respawned:
            return False


def _turning_ticks(me: Character) -> float:
    """Return the ticks that a character with momentum may need to slow down, and then to come back as far."""
    settings = me.kcc.settings
    if settings.ground_easing:
        braking_time = 1 / settings.ground_easing
    else:
        braking_time = norm(me.machine.hv) / (settings.acceleration or math.inf)
    return _TURN_ALLOWANCE * settings.tick_rate * braking_time


def _arrival_distance(me: Character, action: Walk) -> float:
    if action.stop:
        return _EXACT
    return max(_PASSING_TICKS * norm(me.machine.hv) * me.kcc.settings.dt, _ROUGH)


def _has_timed_out(me: Character, stalled_ticks: int, turning_ticks: float) -> bool:
    # The first test saves looking for doors on most ticks.
    return stalled_ticks > turning_ticks and stalled_ticks > turning_ticks + stall_timeout(me)


def halt(me: Character, facing: Vec = ZERO, fenced: bool = False) -> Generator[Controls, None, bool]:
    """Come to rest, and return whether the character stands or floats.

    It then turns to `facing`, if a turn takes time. With `fenced`, Walk is held while it slows down.
    """
    settings = me.kcc.settings
    machine = me.machine
    brakes_unaided = settings.ground_easing or (settings.braking or 0.0) >= (settings.acceleration or math.inf)
    for _ in range(round(config.MOVER_STALL * settings.tick_rate)):
        if not me.kcc.floor or is_swimming(me) or me.event or me.respawned:
            return is_swimming(me)
        ahead = from_heading(me.data.facing)
        if me.state is not State.Idle or machine.next not in (None, State.Idle) or machine.hv != ZERO:
            is_moving = norm(machine.hv) > _AT_REST
            move = feather(ahead) if is_moving and not brakes_unaided else NO_INPUT
            yield Controls(move, walk=fenced and is_moving)
        elif facing != ZERO and not settings.responsive and dot(facing, ahead) < math.cos(_WIDEST_TURN):
            yield Controls(feather(facing))
            facing = ZERO
        else:
            return True
    return False


def wait(me: Character, seconds: float) -> Iterator[Controls]:
    """Give no input for some seconds, or until an event or a respawn."""
    for _ in range(round(seconds * me.kcc.settings.tick_rate)):
        yield Controls()
        if me.event or me.respawned:
            return


def run_direction(me: Character, leap: Leap) -> Vec:
    """Return the horizontal direction in which a leap sets off, or zero if it has none."""
    if leap.heading != ZERO:
        return leap.heading
    if leap.via:
        point = leap.via.aim_from(me.position)
    elif leap.goal:
        point = leap.goal.at(me)
    else:
        return ZERO
    return unit(horizontal(sub(point, me.position)))


def await_cue(me: Character, leap: Leap) -> Generator[Controls, None, bool]:
    """Stand until it is time for a leap, facing the way that it will go. Return whether the character stands."""
    start_time = me.kcc.poses.state.time + seconds_until_cue(me, leap) + leap.dwell
    yield from wait(me, start_time - me.kcc.poses.state.time - config.STALL / 2)
    stands = yield from halt(me, run_direction(me, leap))
    if stands:
        yield from wait(me, start_time - me.kcc.poses.state.time)
    return stands
