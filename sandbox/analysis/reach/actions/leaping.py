"""The pilot of a leap. It presses by the clock, and steers by what it sees."""

import math

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap
from sandbox.analysis.reach.actions.steering import NO_INPUT, approach_speed, feather, stick
from sandbox.geometry.vec import ZERO, Vec, Vec2, dot, horizontal, norm, raised, scale, sub, unit
from sandbox.player.ability import Ability, Actor
from sandbox.player.data import Controls
from sandbox.player.states import State
from sandbox.sim.character import Character

_NO_MOVE = Ability()
_PUSH_OFF = 4  # ticks after a press in which a wall that is still touched does not count as met
_CLEARING_PUSH = 0.5  # the share of the stick with which the character gets clear of the ledge that it has left


def seconds_to(me: Character, height: float, rising: bool = False) -> float:
    """Return the seconds until the foot falls to a height, or rises to it, or peaks if it does not get so high."""
    settings = me.kcc.settings
    gravity = settings.gravity
    up_speed = max(me.machine.vv, 0.0)
    peak_above = me.position[1] + up_speed * up_speed / (2 * gravity) - height
    if peak_above < 0:
        return up_speed / gravity
    if rising:
        return (up_speed - math.sqrt(2 * gravity * peak_above)) / gravity
    down_speed = max(-me.machine.vv, 0.0)
    fall_gravity = settings.fall_gravity or gravity
    final_speed = math.sqrt(down_speed * down_speed + 2 * fall_gravity * peak_above)
    free_fall_time = (final_speed - down_speed) / fall_gravity
    return up_speed / gravity + max(free_fall_time, peak_above / settings.fall_speed)


class Pilot:
    """Turns a leap into controls, one tick at a time.

    It can take over at any tick up to the first press, so that a run-up need be played only once.
    """

    def __init__(self, me: Character, leap: Leap, clock: int = 0) -> None:
        self.me = me
        self.leap = leap
        self.clock = clock  # ticks since the leap began
        self.pressed: list[int] = []  # the tick of each press so far
        self.touched = False  # whether it is done with the leap's `via`
        self.goal = leap.goal
        self._held: set[str] = set(leap.manoeuvre.held_buttons)
        self._met_wall_tick: int | None = None
        self.last_wall: Vec | None = None  # the normal of the wall that it last jumped off
        self.via_point = ZERO
        if leap.via:
            start = leap.start.at(me) if leap.start else me.position
            self.via_point = leap.via.aim_from(start)

    @property
    def has_presses(self) -> bool:
        """Whether any of the leap's presses is still to be made."""
        return len(self.pressed) < len(self.leap.presses)

    def heading_for(self) -> Vec | None:
        """Return the point that the pilot steers to, or None if it runs by a heading or has no goal."""
        if self.leap.heading != ZERO and not self.touched:
            return None
        if self.leap.via and not self.touched:
            return self.via_point
        return self.goal.at(self.me) if self.goal else None

    def controls(self) -> Controls:
        """Return the controls for the next tick, and advance the clock."""
        new_button = self._update_buttons()
        if self.me.kcc.floor:
            move = self._steer_on_ground()
        else:
            move = self._steer_in_air()
            if new_button and new_button != "jump" and move != NO_INPUT:
                x, z = move
                move = stick(unit((x, 0.0, z)), 1.0)
        self.clock += 1
        if self._held:
            return Controls(move).with_buttons(self._held)
        return Controls(move)

    def _update_buttons(self) -> str:
        """Update the buttons that are held, and return the one that goes down now, or an empty string."""
        last_press = self.pressed[-1] if self.pressed else 0
        if "jump" in self._held and self._is_jump_over(last_press):
            self._held.discard("jump")
        if not self.has_presses:
            return ""
        press = self.leap.presses[len(self.pressed)]
        due_tick = last_press + press.delay
        if press.is_release:
            if self.clock >= due_tick:
                self._held.discard(press.button)
                self.pressed.append(self.clock)
            return ""
        wall_normal = None
        if press.at_wall:
            wall_normal = self._wall_met(last_press)
            if not wall_normal:
                self._met_wall_tick = None
                return ""
            if self._met_wall_tick is None:
                self._met_wall_tick = self.clock
            due_tick = self._met_wall_tick + press.delay
        if self.clock >= due_tick - 1 and press.button in self._held:
            self._held.discard(press.button)
        elif self.clock >= due_tick and not self.me.data.controls.holds(press.button):
            self._held.add(press.button)
            self.pressed.append(self.clock)
            self._met_wall_tick = None
            if wall_normal:
                self.last_wall = wall_normal
            return press.button
        return ""

    def _is_jump_over(self, last_press: int) -> bool:
        """Return whether Jump should be let go, because the jump has peaked or is to be cut short."""
        me = self.me
        has_peaked = me.state is State.Falling and me.machine.vv <= 0 and self.clock > last_press + 1
        cut = self.leap.steering.cut
        is_cut_short = cut != 0 and self.clock >= last_press + cut
        if not (has_peaked or is_cut_short):
            return False
        presses_left = self.leap.presses[len(self.pressed) :]
        return not any(press.is_release and press.button == "jump" for press in presses_left)

    def _wall_met(self, last_press: int) -> Vec | None:
        """Return the normal of the next wall to jump off, if the character is against it and may do so."""
        toward_wall = self.leap.manoeuvre.wall_ahead(self)
        if toward_wall and not self.me.kcc.floor and self.clock > last_press + _PUSH_OFF:
            return Actor(self.me.machine, _NO_MOVE).wall(toward_wall)
        return None

    def _steer_on_ground(self) -> Vec2:
        me = self.me
        leap = self.leap
        settings = me.kcc.settings
        speed = settings.run_speed * leap.pace
        if leap.heading != ZERO and not self.touched:
            return stick(scale(leap.heading, speed), settings.run_speed)
        point = self.heading_for()
        if not point:
            return NO_INPUT
        offset = sub(point, me.position)
        runs_through = leap.via and not self.touched and leap.steering.eager
        if not self.has_presses and abs(offset[1]) <= settings.height and not runs_through:
            speed = min(speed, approach_speed(me, norm(horizontal(offset))))
        return stick(scale(unit(horizontal(offset)), speed), settings.run_speed)

    def _steer_in_air(self) -> Vec2:
        leap = self.leap
        if self.clock < leap.steering.coast:
            return NO_INPUT
        seeks_via = leap.via is not None and not self.touched
        if not (seeks_via or self.goal):
            return NO_INPUT if self.touched else stick(scale(leap.heading, leap.pace or 1.0), 1.0)
        foot = self.me.position
        point = self._air_target(seeks_via)
        offset = horizontal(sub(point, foot))
        clearing_move = self._steer_clear_of_ledge(point, offset)
        own_move = leap.manoeuvre.steer_in_air(self, point)
        if clearing_move is not None and not leap.manoeuvre.wall_ahead(self):
            return clearing_move
        if own_move is not None:
            return own_move
        is_below = foot[1] < point[1] - config.STANDOFF
        outside = leap.steering.outside
        if leap.steering.eager and (is_below or seeks_via):
            return stick(unit(offset), 1.0)
        if outside and is_below and not seeks_via and (self.me.machine.vv > 0 or self.has_presses):
            outside_offset = horizontal(sub(outside.at(self.me), foot))
            seconds = math.inf if self.has_presses else seconds_to(self.me, point[1], rising=True)
            move = self._steer_to_arrive(outside_offset, seconds)
        else:
            move = self._steer_to_arrive(offset, seconds_to(self.me, point[1]))
        return move if move != NO_INPUT else feather(unit(offset))

    def _air_target(self, seeks_via: bool) -> Vec:
        """Return where the foot should get to. A goal on a mover is taken where it will be at the landing."""
        me = self.me
        if seeks_via or not self.goal:
            return raised(self.via_point, -me.kcc.settings.height / 2)
        point = self.goal.at(me)
        if self.goal.mover is None:
            return point
        return self.goal.at(me, seconds_to(me, point[1]))

    def _steer_clear_of_ledge(self, point: Vec, offset: Vec) -> Vec2 | None:
        """Return the input that first gets clear of the ledge just left, if the goal is under it, or else None."""
        leap = self.leap
        settings = self.me.kcc.settings
        if not (leap.heading != ZERO and leap.start and dot(offset, leap.heading) < settings.radius):
            return None
        foot = self.me.position
        fallen = leap.start.at(self.me)[1] - foot[1]
        whole_drop = fallen + foot[1] - point[1]
        if fallen >= min(settings.hand_height + config.STANDOFF, whole_drop * config.CAUTION):
            return None
        if fallen < settings.radius:
            return stick(leap.heading, 1 / _CLEARING_PUSH)
        return feather(leap.heading)

    def _steer_to_arrive(self, offset: Vec, seconds: float) -> Vec2:
        """Return the input that covers a horizontal offset within some seconds, and stops there if it can."""
        me = self.me
        settings = me.kcc.settings
        distance = norm(offset)
        speed = max(approach_speed(me, distance), distance / max(seconds, settings.dt))
        top_speed = settings.run_speed if settings.responsive else me.machine.pv
        return stick(sub(scale(unit(offset), speed), me.data.drift), top_speed)
