"""The pilot of a leap. It presses by the clock, and steers by what it sees."""

import math
from collections.abc import Generator

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap, Shimmy
from sandbox.analysis.reach.actions.walking import approach_speed, feather, stick, wait
from sandbox.geometry.vec import ZERO, Vec, Vec2, add, advance, dot, horizontal, norm, scale, sub, unit
from sandbox.kcc.climbs import climb_path
from sandbox.kcc.grips import direction_along
from sandbox.player.ability import Ability, Actor
from sandbox.player.data import Controls
from sandbox.player.states import State
from sandbox.sim.character import Character

_NO_MOVE = Ability()
_PUSH_OFF = 4  # ticks after a press in which a wall that is still touched does not count as met


def seconds_to(me: Character, height: float, rising: bool = False) -> float:
    """Until the foot falls to a height, or rises to it. If it does not get so high, until it peaks."""
    settings, vv = me.kcc.settings, me.machine.vv
    up, down, gravity = max(vv, 0.0), max(-vv, 0.0), settings.gravity
    spare, falling = me.position[1] + up * up / (2 * gravity) - height, settings.fall_gravity or gravity
    if spare < 0:
        return up / gravity
    if rising:
        return (up - math.sqrt(2 * gravity * spare)) / gravity
    return up / gravity + max(
        (math.sqrt(down * down + 2 * falling * spare) - down) / falling, spare / settings.fall_speed
    )


class Pilot:
    """It can take over at any tick up to the first press, so that a run-up need be played only once."""

    def __init__(self, me: Character, leap: Leap, clock: int = 0) -> None:
        self.me, self.leap, self.clock = me, leap, clock
        self.pressed: list[int] = []  # the tick of each press so far
        self.touched = False  # the leap's `via`
        self.goal = leap.goal
        self._held = {leap.hold} if leap.hold else set[str]()
        self._met_wall: int | None = None
        self._wall = leap.wall
        self._via = leap.via.aim_from(leap.start.at(me) if leap.start else me.position) if leap.via else ZERO

    @property
    def has_presses(self) -> bool:
        return len(self.pressed) < len(self.leap.presses)

    def heading_for(self) -> Vec | None:
        """What it steers to, unless it runs by a heading."""
        if self.leap.heading != ZERO and not self.touched:
            return None
        return self._via if self.leap.via and not self.touched else self.goal and self.goal.at(self.me)

    def controls(self) -> Controls:
        pressing = self._press()
        move = self._run() if self.me.kcc.floor else self._fly()
        if pressing and move != (0.0, 0.0) and not self.me.kcc.floor and pressing != "jump":
            move = stick(unit((move[0], 0.0, move[1])), 1.0)
        self.clock += 1
        return Controls(move).with_buttons(self._held) if self._held else Controls(move)

    def _press(self) -> str:
        """Updates the buttons that are held, and returns the one that goes down now."""
        me, leap, held = self.me, self.leap, self._held
        last = self.pressed[-1] if self.pressed else 0
        peaked = me.state is State.Falling and me.machine.vv <= 0 and self.clock > last + 1
        if "jump" in held and (peaked or (leap.cut and self.clock >= last + leap.cut)):
            held.discard("jump")
        if not self.has_presses:
            return ""
        press, normal = leap.presses[len(self.pressed)], None
        if press.at_wall:
            free = self._is_bouncing() and not me.kcc.floor and self.clock > last + _PUSH_OFF
            if not (normal := Actor(me.machine, _NO_MOVE).wall(self._wall) if free else None):
                self._met_wall = None
                return ""
            last = self._met_wall = self.clock if self._met_wall is None else self._met_wall
        if self.clock >= last + press.delay - 1 and press.button in held:
            held.discard(press.button)
        elif self.clock >= last + press.delay and not me.data.controls.holds(press.button):
            held.add(press.button)
            self.pressed.append(self.clock)
            self._met_wall, self._wall = None, normal or self._wall
            return press.button
        return ""

    def _is_bouncing(self) -> bool:
        if self._wall == ZERO or self.touched:
            return False
        offset = sub(self.goal.at(self.me) if self.goal and not self.leap.via else self._via, self.me.position)
        return offset[1] > 0 or (self.has_presses and norm(horizontal(offset)) > config.NEARBY)

    def _run(self) -> Vec2:
        me, leap, settings = self.me, self.leap, self.me.kcc.settings
        speed = settings.run_speed * leap.pace
        if leap.heading != ZERO and not self.touched:
            return stick(scale(leap.heading, speed), settings.run_speed)
        if not (point := self.heading_for()):
            return 0.0, 0.0
        offset, seeking = sub(point, me.position), leap.via and not self.touched
        if not self.has_presses and abs(offset[1]) <= settings.height and not (seeking and leap.eager):
            speed = min(speed, approach_speed(me, norm(horizontal(offset))))
        return stick(scale(unit(horizontal(offset)), speed), settings.run_speed)

    def _fly(self) -> Vec2:
        me, leap, settings = self.me, self.leap, self.me.kcc.settings
        foot, seeking = me.position, leap.via and not self.touched
        if self.clock < leap.coast or not (seeking or self.goal):
            blind = self.clock >= leap.coast and not self.touched
            return stick(scale(leap.heading, leap.pace or 1.0), 1.0) if blind else (0.0, 0.0)
        if seeking or not self.goal:
            point = (self._via[0], self._via[1] - settings.height / 2, self._via[2])
        else:
            point = self.goal.at(me)
            point = point if self.goal.mover is None else self.goal.at(me, seconds_to(me, point[1]))
        offset = horizontal(sub(point, foot))
        if self._is_bouncing():
            along = advance(offset, self._wall, -dot(offset, self._wall))
            return stick(add(self._wall, scale(along, 1 / max(norm(along), config.NEARBY))), 1e-9)
        if leap.heading != ZERO and leap.start and dot(offset, leap.heading) < settings.radius:
            # The goal is under the ledge that it has just left, so it must first get clear of that.
            drop = leap.start.at(me)[1] - foot[1]
            if drop < min(settings.hand_height + config.STANDOFF, (drop + foot[1] - point[1]) * config.CAUTION):
                return stick(leap.heading, 2.0) if drop < settings.radius else feather(leap.heading)
        below = foot[1] < point[1] - config.STANDOFF
        if (leap.eager and (below or seeking)) or (leap.hold and below):
            return stick(unit(offset), 1.0)
        seconds = seconds_to(me, point[1])
        if leap.outside and below and not seeking and (me.machine.vv > 0 or self.has_presses):
            offset = horizontal(sub(leap.outside.at(me), foot))
            seconds = math.inf if self.has_presses else seconds_to(me, point[1], rising=True)
        distance = norm(offset)
        speed = max(approach_speed(me, distance), distance / max(seconds, settings.dt))
        top = settings.run_speed if settings.responsive else me.machine.pv
        move = stick(sub(scale(unit(offset), speed), me.data.drift), top)
        return move if move != (0.0, 0.0) else feather(unit(horizontal(sub(point, foot))))


def shimmy(me: Character, action: Shimmy) -> Generator[Controls, None, bool]:
    """If there is no room to climb at the end, it goes a little further."""
    settings, stalled, passed = me.kcc.settings, 0, False
    while (grip := me.data.grip) and stalled < config.STALL * settings.tick_rate:
        left = math.dist(grip.point, action.to)
        passed = passed or left <= max(settings.shimmy_speed * settings.dt, config.STANDOFF)
        if passed and (not action.climbs or left > 2 * config.HOLD_SPACING or climb_path(me.kcc, grip)):
            return True
        before = me.position
        yield Controls(stick(scale(direction_along(grip), 1.0 if action.forward else -1.0), 1.0))
        stalled = stalled + 1 if me.position == before else 0
    return False


def leave_ledge(me: Character, climbs: bool) -> Generator[Controls, None, bool]:
    yield from wait(me, config.PAUSE)
    yield Controls(jump=climbs, walk=not climbs)
    yield Controls()
    return me.state is not State.Hanging
