"""The pilot on the ground. Each generator yields one tick's controls, and then looks at what they did."""

import math
from collections.abc import Generator, Iterator

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap, Walk
from sandbox.analysis.reach.survey.platforms import cycle_of
from sandbox.geometry.vec import (
    ZERO,
    Vec,
    Vec2,
    dot,
    from_heading,
    grown,
    horizontal,
    norm,
    raised,
    scale,
    sub,
    unit,
)
from sandbox.physics.mover_poses import MoverPoses, MoverState
from sandbox.player.data import Controls
from sandbox.player.moves.swim import DRAG, SWIMMING, Swim
from sandbox.player.states import State
from sandbox.sim.character import Character
from sandbox.sim.triggers import surface_over

_FEATHER = 1e-20  # a push of the stick that is input, and moves nothing
_EXACT, _ROUGH = 0.005, 0.15  # metres from its end at which a walk has arrived, if it can get nearer and if not
_PROGRESS = 0.001  # metres
_LOOK_AHEAD = (0.0, 0.3, 1.0, 2.0)  # seconds at which the movers are compared with a cue
_WORTH_A_LOOK = 2.0  # metres of difference from a cue that the ticks between two looks may make up
_IMPATIENCE = 0.01  # metres of difference from a cue that a second of waiting is worth


def stick(velocity: Vec, top_speed: float) -> Vec2:
    """The input that asks for a velocity. It is rounded, so that scripts have runs of equal ticks."""
    x, _, z = scale(velocity, 1 / max(top_speed, norm(velocity)))
    return round(x, 4) + 0.0, round(z, 4) + 0.0


def feather(direction: Vec) -> Vec2:
    return direction[0] * _FEATHER, direction[2] * _FEATHER


def stopping_speed(distance: float, rate: float | None, dt: float) -> float:
    """The most from which it can stop within a distance, braking at this rate. None is instant."""
    if rate is None:
        return distance / dt
    step = config.CAUTION * rate * dt
    return min(distance / dt, math.sqrt(step * step / 4 + 2 * step * distance / dt) - step / 2 + step / 8)


def approach_speed(me: Character, distance: float) -> float:
    """The speed to ask for, so as to come to rest after a distance."""
    settings, grounded = me.kcc.settings, bool(me.kcc.floor)
    if easing := settings.ground_easing if grounded else settings.air_easing:
        # Left to itself it would slide on by its speed over the rate.
        return (distance - norm(me.machine.hv) * max(1 / easing - settings.dt, 0.0)) / settings.dt
    return stopping_speed(distance, settings.acceleration if grounded else settings.air_acceleration, settings.dt)


def patience(me: Character) -> float:
    """Ticks without progress after which an action has failed."""
    kcc = me.kcc
    box = grown((*me.position, *raised(me.position, kcc.settings.height)), 2 * kcc.settings.radius)
    doors = (kcc.world.bodies[number].motion for number in kcc.world.triggered.touching(box))
    opening = max((each.delay + each.legs[0] for each in doors if each and each.start == "near"), default=0.0)
    return (config.STALL + min(opening, config.MOVER_STALL)) * kcc.settings.tick_rate


def is_swimming(me: Character) -> bool:
    return me.state.name == Swim.state


def is_at_ease(me: Character) -> bool:
    """Whether it could stay where it is."""
    return bool(me.kcc.floor) or is_swimming(me)


def is_afloat_at(me: Character, foot: Vec) -> bool:
    settings = me.kcc.settings
    surface = surface_over(me.kcc.world, foot, settings.height, me.flags) if settings.swim_speed else None
    return surface is not None and surface - foot[1] >= SWIMMING * settings.height


def _swim(me: Character, action: Walk) -> Generator[Controls, None, bool | None]:
    """Returns None once it is out of the water. Walk is held unless it means to rise, lest it climb a bank."""
    settings, nearest, stalled = me.kcc.settings, math.inf, 0
    leaves, speed = not is_afloat_at(me, action.to.at(me)), settings.swim_speed
    while is_swimming(me):
        offset = sub(action.to.at(me), me.position)
        left, rise = norm(offset), offset[1] - me.machine.vv * abs(me.machine.vv) / (2 * DRAG * speed)
        nearest, stalled = (left, 0) if left < nearest - _PROGRESS else (nearest, stalled + 1)
        if not leaves and left <= max(2 * speed * settings.dt, _ROUGH) * (2 if stalled or not action.stop else 1):
            return True
        if stalled > patience(me):
            return False
        wish = stopping_speed(norm(horizontal(offset)), DRAG * speed, settings.dt)
        move = stick(scale(unit(horizontal(offset)), speed if leaves else wish), speed)
        yield Controls(move, walk=not leaves and rise < _ROUGH / 2, jump=leaves or rise > -_ROUGH / 2)
        if me.event or me.respawned:
            return False
    return None


def walk(me: Character, action: Walk) -> Generator[Controls, None, bool]:
    settings, nearest, stalled, top = me.kcc.settings, math.inf, 0, me.position[1]
    # With momentum it may first have to slow down, and then come back as far.
    turning = (
        2.5
        * settings.tick_rate
        * (
            1 / settings.ground_easing
            if settings.ground_easing
            else norm(me.machine.hv) / (settings.acceleration or math.inf)
        )
    )
    while True:
        if is_swimming(me):
            if (arrived := (yield from _swim(me, action))) is not None:
                return arrived
            nearest = math.inf
        goal = action.to.at(me)
        offset = horizontal(sub(goal, me.position))
        left, speed, level = norm(offset), norm(me.machine.hv), abs(goal[1] - me.position[1]) <= settings.radius
        if me.kcc.floor and level and left <= (_EXACT if action.stop else max(1.5 * speed * settings.dt, _ROUGH)):
            return (yield from halt(me)) if action.stop else True
        top = me.position[1] if me.kcc.floor else top
        nearest, stalled = (
            (left, 0) if left < nearest - _PROGRESS or me.state is State.Climbing else (nearest, stalled + 1)
        )
        if left <= _ROUGH and level and stalled > config.PAUSE * settings.tick_rate and me.kcc.floor:
            return (yield from halt(me))
        if me.position[1] < min(top, goal[1]) - settings.height or (
            stalled > turning and stalled > turning + patience(me)
        ):
            return False
        wish = approach_speed(me, left) if action.stop else settings.run_speed
        yield Controls(stick(scale(unit(offset), wish), settings.run_speed))
        if me.event or me.respawned:
            return False


def halt(me: Character, facing: Vec = ZERO, fenced: bool = False) -> Generator[Controls, None, bool]:
    """Come to rest, and turn if a turn takes time. Walk is held if it is `fenced`. Returns whether it stands."""
    settings, machine = me.kcc.settings, me.machine
    coasts = settings.ground_easing or (settings.braking or 0.0) >= (settings.acceleration or math.inf)
    for _ in range(round(config.MOVER_STALL * settings.tick_rate)):
        if not me.kcc.floor or is_swimming(me) or me.event or me.respawned:
            return is_swimming(me)
        ahead = from_heading(me.data.facing)
        if me.state is not State.Idle or machine.next not in (None, State.Idle) or machine.hv != ZERO:
            moving = norm(machine.hv) > _PROGRESS
            yield Controls(feather(ahead) if moving and not coasts else (0.0, 0.0), walk=fenced and moving)
        elif facing != ZERO and not settings.responsive and dot(facing, ahead) < math.cos(0.99):
            yield Controls(feather(facing))
            facing = ZERO
        else:
            return True
    return False


def wait(me: Character, seconds: float) -> Iterator[Controls]:
    for _ in range(round(seconds * me.kcc.settings.tick_rate)):
        yield Controls()
        if me.event or me.respawned:
            return


def run_direction(me: Character, leap: Leap) -> Vec:
    point = leap.via.aim_from(me.position) if leap.via else leap.goal.at(me) if leap.goal else me.position
    return leap.heading if leap.heading != ZERO else unit(horizontal(sub(point, me.position)))


def await_cue(me: Character, leap: Leap) -> Generator[Controls, None, bool]:
    """Stand until it is time for a leap, facing the way that it will go."""
    due = me.kcc.poses.state.time + _seconds_until_cue(me, leap) + leap.dwell
    yield from wait(me, due - me.kcc.poses.state.time - config.STALL / 2)
    stands = yield from halt(me, run_direction(me, leap))
    yield from wait(me, due - me.kcc.poses.state.time) if stands else ()
    return stands


def _seconds_until_cue(me: Character, leap: Leap) -> float:
    """How long to stand here until the movers that a leap uses are most nearly as its cue has them."""
    kcc, cue = me.kcc, leap.cue
    spots = [spot for spot in (leap.start, leap.landing) if spot and spot.mover is not None]
    if not (cue and spots):
        return 0.0
    movers = [(kcc.world.bodies[spot.mover], spot.point) for spot in spots if spot.mover is not None]

    def places(state: MoverState, later: float) -> list[Vec]:
        moments = (later + each for each in _LOOK_AHEAD)
        return [
            body.transform.carry(point, state.transform_of(body, at)) for at in moments for body, point in movers
        ]

    def cost(state: MoverState, later: float) -> float:
        differences = map(math.dist, places(state, later), wanted)
        return sum(each / (1 + at // len(movers)) for at, each in enumerate(differences))

    alone = len({body.motion for body, _ in movers}) == 1
    longest = min(1.5 * cycle_of(movers[0][0]) + 1, 5 * config.LONGEST_WAIT) if alone else config.LONGEST_WAIT
    poses, wanted, dt, best = (
        MoverPoses(kcc.world, kcc.poses.state),
        places(cue, 0.0),
        kcc.settings.dt,
        (math.inf, 0.0),
    )
    stride = max(1, round(config.WAIT_STEP / dt))
    for tick in range(0, round(longest / dt), stride):
        if tick * dt * _IMPATIENCE > best[0]:
            break
        if cost(poses.state, 0.0) < best[0] + _WORTH_A_LOOK:
            waits = ((each * dt, (tick + each) * dt) for each in range(-stride * bool(tick) // 2, stride))
            best = min(
                best, *((cost(poses.state, later) + seconds * _IMPATIENCE, seconds) for later, seconds in waits)
            )
        poses.advance(stride * dt, me.position, kcc.space.size, me.carrier)
    return best[1]
