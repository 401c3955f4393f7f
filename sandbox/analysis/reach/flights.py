"""One try at getting somewhere: the real character plays a tactic."""

import math
from typing import NamedTuple

from sandbox.analysis.reach.prizes import Prize
from sandbox.analysis.reach.recorder import Approach, Leap, Recorder, Stop
from sandbox.analysis.reach.tactics import Tactic
from sandbox.geometry.vec import DOWN, Vec, Vec2, add, horizontal, horizontal_distance, norm, raised, unit
from sandbox.level.model import Spawn
from sandbox.player.data import Controls
from sandbox.player.states import LEDGE_STATES, MoveState, State
from sandbox.sim.character import Character
from sandbox.sim.simulation import Simulation

_CREEP = 1e-3  # an input that leaves nothing to coast on: without any, a classic runner keeps its speed
_EASE = 7.0  # per second: how the speed falls off toward the goal
_STEER_EVERY = 3  # ticks, so that scripts stay short
_AT_A_WALL = 0.04  # metres
# Seconds.
_LONGEST = 60.0
_ADRIFT = 3.0  # without getting nearer to the goal
_LONGEST_WAIT = 90.0
_DOOR = 6.0  # of leaning on a body that moves
_RETRY = 0.3  # for which a press that started no move is made again
_AIRBORNE = 0.15  # in the air, after which coming down ends a try


class Try(NamedTuple):
    start: Stop
    tactic: Tactic
    prizes: tuple[tuple[int, Prize], ...]  # those that are not yet won, by number
    cell: float


class Tried(NamedTuple):
    controls: list[Controls]
    stops: list[Stop]
    approaches: dict[int, Approach]
    leaps: list[Leap]
    used: set[int]  # the volumes that acted on it
    walked: Stop | None  # the end of its way
    lost: Vec | None  # where it last stood, if it did not get to the end of its way
    nearest: Approach  # to the goal
    takeoff: int  # the last tick before that on which it stood


def play(sim: Simulation, job: Try) -> Tried:
    me, tactic = sim.character("pilot", Spawn(job.start.state.kcc.position)), job.tactic
    me.spawn = sim.spawn
    me.restore(job.start.state)
    record = Recorder(me, job.prizes, job.cell, job.start.leap)
    for controls in tactic.script:
        record.press(controls)
    lost = _walk(me, record, tactic)
    walked = record.stop() if tactic.way and not lost else None
    nearest, takeoff = Approach(math.inf, 0, me.position), 0
    if tactic.goal and not lost:
        nearest, takeoff = _Pilot(me, record, tactic, tactic.goal).fly()
    _settle(me, record, 0.4 if tactic.goal else 20.0)
    stops = list(record.stops.values())
    return Tried(
        record.controls, stops, record.approaches, record.leaps, record.used, walked, lost, nearest, takeoff
    )


def _still(me: Character) -> Controls:
    if me.state is State.Running and me.kcc.settings.braking is None and norm(me.machine.hv) > 0.1:
        return Controls((round(math.sin(me.data.facing) * _CREEP, 6), round(math.cos(me.data.facing) * _CREEP, 6)))
    return Controls()


def _settle(me: Character, record: Recorder, seconds: float) -> None:
    for _ in range(round(seconds * me.kcc.settings.tick_rate)):
        if not record.alive or me.data.grip or (me.kcc.floor and norm(me.machine.hv) <= 0.1):
            return
        record.press(_still(me))


def _toward(me: Character, goal: Vec, pace: float) -> Vec2:
    dx, dz = goal[0] - me.position[0], goal[2] - me.position[2]
    share = pace / (math.hypot(dx, dz) or 1.0)
    return round(dx * share, 3) + 0.0, round(dz * share, 3) + 0.0


def _patience(me: Character, usual: float) -> float:
    """For how long it leans on what stops it. A door may be slow to open."""
    move, poses = me.machine.refused_move or me.machine.move, me.kcc.poses
    met = (contact.body for contact in (move.contacts if move else ()) if contact.body in poses.world.movers)
    return _DOOR if any(map(poses.has_moved, met)) else usual


def _walk(me: Character, record: Recorder, tactic: Tactic) -> Vec | None:
    """Returns where it last stood, if it did not get to the end of its way."""
    settings, stood, pace = me.kcc.settings, me.position, 0.45 if tactic.careful else 1.0
    near, usual = max(0.3, 2.5 * settings.run_speed * settings.dt * pace), 0.15 if settings.responsive else 0.45
    for point in tactic.way:
        best, stuck, tick, held = math.inf, 0.0, 0, Controls()
        low = min(point[1], me.position[1]) - settings.height
        while (left := horizontal_distance(me.position, point)) > near:
            stuck, best = (0.0, left) if left < best - 0.01 else (stuck + settings.dt, best)
            astray = me.position[1] < low or me.event or me.data.grip
            if not record.alive or astray or (stuck and stuck > _patience(me, usual)):
                return stood
            if tick % (_STEER_EVERY if left < 2 else 5 * _STEER_EVERY) == 0:
                held = Controls(_toward(me, point, pace))
            stood, tick = me.position if me.kcc.floor else stood, tick + 1
            record.press(held)
    return None if record.alive else stood


class _Pilot:
    """Steers for the goal, and presses the tactic's buttons as their moments come."""

    def __init__(self, me: Character, record: Recorder, tactic: Tactic, goal: Vec) -> None:
        self._me, self._record, self._tactic, self._settings = me, record, tactic, me.kcc.settings
        self._built_goal = self._goal = goal
        self._left = math.inf  # metres to the goal, seen from above
        self._move: Vec2 = (0.0, 0.0)
        self._course: Vec2 | None = None  # the way that a wall threw it, which it keeps to
        self._via = tactic.via
        self._presses = list(tactic.presses)
        self._down = {*tactic.held, *(() if tactic.lets_go or me.kcc.floor else me.data.controls.buttons)} - {
            "walk"
        }
        self._jumped, self._coasting = not me.kcc.floor, False
        self._flown = self._since = self._trying = self._stuck = self._hung = 0.0  # seconds
        self._best, self._began = math.inf, 0
        self._nearest, self._stood, self._takeoff = Approach(math.inf, 0, me.position), 0, 0

    def fly(self) -> tuple[Approach, int]:
        """Returns how near it came, and the tick on which it left the ground for that."""
        me, tactic, rate = self._me, self._tactic, self._settings.tick_rate
        for _ in range(round(self._wait() * rate)):
            self._record.press(_still(me))
        self._find_goal()
        for _ in range(round(tactic.back * rate) if me.kcc.floor else 0):
            move = _toward(me, self._goal, -1.0)
            self._press(Controls(move, walk=self._at_brink(move)))
        if tactic.off and not self._step_off(tactic.off):
            return self._nearest, self._takeoff
        self._began = len(self._record.controls)
        for tick in range(round(_LONGEST * rate)):
            if not self._record.alive or self._is_over():
                break
            if tick % _STEER_EVERY == 0 or self._left < 1:
                self._move = self._course or self._steering()
            if me.state not in LEDGE_STATES:
                self._run_or_fly()
            elif not self._leave_ledge(tick):
                break
        return self._nearest, self._takeoff

    def _press(self, controls: Controls) -> None:
        me, record = self._me, self._record
        record.press(controls)
        self._find_goal()
        self._stood = len(record.controls) if me.kcc.floor else self._stood
        if record.alive and (miss := math.dist(me.position, self._goal)) < self._nearest.gap - 1e-4:
            self._nearest, self._takeoff = Approach(miss, len(record.controls), me.position), self._stood

    def _find_goal(self) -> None:
        if (number := self._tactic.mover) is not None:
            kcc = self._me.kcc
            self._goal = kcc.world.bodies[number].transform.carry(
                self._built_goal, kcc.poses.pose(number).transform
            )
        self._left = horizontal_distance(self._me.position, self._goal)

    def _wait(self) -> float:
        me, number = self._me, self._tactic.mover
        if number is None:
            return self._tactic.wait
        body, poses = me.kcc.world.bodies[number], me.kcc.poses.state
        assert body.motion

        def distance(wait: float) -> float:
            goal = body.transform.carry(self._built_goal, poses.transform_of(body, wait))
            return round(math.dist(goal, me.position), 3)

        period = min(body.motion.period or 360 / abs(body.motion.spin or math.inf), _LONGEST_WAIT)
        return max(0.0, min((period * n / 120 for n in range(121)), key=distance) - self._tactic.wait)

    def _step_off(self, way: Vec2) -> bool:
        for _ in range(round(4 * self._settings.tick_rate)):
            if self._flown > self._tactic.late or self._me.data.grip:
                return True
            self._flown += self._settings.dt * (not self._me.kcc.floor)
            self._press(Controls(way))
        return False

    def _is_over(self) -> bool:
        me, settings, left = self._me, self._settings, self._left
        below = self._goal[1] - me.position[1]
        patience = _ADRIFT + self._tactic.hang + _ADRIFT * self._coasting
        if (len(self._record.controls) - max(self._nearest.tick, self._began)) * settings.dt > _patience(
            me, patience
        ):
            return True
        if not me.kcc.floor:
            self._stuck, self._best = 0.0, left
            return me.machine.vv < 0 and below > 3 * settings.height + (
                100 if self._tactic.held or self._tactic.at_walls else 8
            )
        if me.event == "teleported" or (left < 0.15 and below <= settings.step_height):
            return True
        if self._flown > _AIRBORNE and (
            self._jumped or left > self._best + 1 or (left < 3 and below <= settings.step_height)
        ):
            return True
        self._stuck, self._best = (
            (0.0, left) if left < self._best - 0.01 else (self._stuck + settings.dt, self._best)
        )
        return bool(self._stuck) and self._stuck > _patience(
            me, 0.15 if me.state is State.Idle and settings.responsive else 0.7
        )

    def _steering(self) -> Vec2:
        me, settings, tactic = self._me, self._settings, self._tactic
        below = self._goal[1] - me.position[1] > settings.step_height
        if self._via and horizontal_distance(me.position, self._via) > 0.3:
            return _toward(me, self._via, tactic.pace)
        self._via = None
        if below and tactic.held and (wall := self._wall()):
            # Straight up, or it would climb off the side of the wall on the way to a goal that is further in.
            x, z = _toward(me, self._goal, 0.25 if self._left > 1 else 0.0)
            return round(x - wall[0], 3), round(z - wall[2], 3)
        if tactic.through or (below and self._left > 0.3):
            x, z = _toward(me, self._goal, tactic.pace)
        else:
            x, z = _toward(me, self._goal, min(tactic.pace, max(0.05, self._left * _EASE / settings.run_speed)))
        if settings.air_acceleration is None or me.kcc.floor:
            return x, z
        # What it has across its way is steered out.
        (dx, dz), (vx, _, vz) = _toward(me, self._goal, 1.0), me.machine.hv
        across = (vx * dz - vz * dx) / settings.run_speed
        return round(x - dz * across, 3) + 0.0, round(z + dx * across, 3) + 0.0

    def _wall(self) -> Vec | None:
        """The normal of a wall that it is against."""
        contacts = self._me.kcc.space.contacts(self._me.position, _AT_A_WALL)
        return next((unit(horizontal(each.normal)) for each in contacts if abs(each.ny) < 0.5), None)

    def _leave_ledge(self, tick: int) -> bool:
        """Shimmy, and then climb or let go. Returns whether there is any point in going on."""
        me, hang = self._me, self._tactic.hang
        self._hung += self._settings.dt
        acts = self._hung > hang and me.state is not State.Climbing and tick % 2 == 0
        drops = self._goal[1] < me.position[1] + self._settings.height / 2
        self._press(Controls(self._move if self._hung <= hang else (0.0, 0.0), acts and drops, acts and not drops))
        self._flown, self._jumped, self._course, self._down = 0.0, False, None, set(self._tactic.held)
        return self._hung <= hang + 0.2 or me.state is not State.Hanging

    def _run_or_fly(self) -> None:
        me, tactic, dt = self._me, self._tactic, self._settings.dt
        self._coasting = (self._coasting or me.event == "launched") and not me.kcc.floor
        if self._record.refilled:
            self._presses = list(tactic.presses)
        if not me.kcc.floor:
            self._flown, self._since = self._flown + dt, self._since + dt
        move = (0.0, 0.0) if self._coasting else self._move
        jumps, kicks = self._jumps(move), self._kicks()
        button = "jump" if jumps or kicks else self._due()
        if button and me.data.controls.holds(button):
            self._down.discard(button)  # It must be let go for a tick first.
            button = ""
        elif button:
            self._down.add(button)
        self._press(Controls(move).with_buttons(self._down - {*tactic.held} if kicks and button else self._down))
        if button:
            self._pressed(planned=not (jumps or kicks), kicked=kicks)
        if self._course and self._goal[1] < me.position[1] + 1:
            self._course = None

    def _pressed(self, planned: bool, kicked: bool) -> None:
        me, change = self._me, self._me.machine.transition
        if planned and not (change and isinstance(change.target, MoveState)) and self._trying < _RETRY:
            self._trying += 2 * self._settings.dt  # An earlier move may have to end first.
            return
        del self._presses[: int(planned)]
        self._since, self._trying, self._jumped = 0.0, 0.0, True
        if kicked:
            x, _, z = unit(me.machine.hv)
            self._via, self._course = None, (round(x, 3), round(z, 3)) if self._tactic.bounce else None
            self._move = self._course or self._move

    def _jumps(self, move: Vec2) -> bool:
        """Whether this is the tick for its jump from the ground."""
        me, tactic = self._me, self._tactic
        if self._jumped or tactic.jump == "never":
            return False
        if not me.kcc.floor:
            return tactic.jump == "brink" and self._flown + 1e-9 >= tactic.late
        last = me.machine.refused_move or me.machine.move
        if (last and last.contacts and self._stuck) or tactic.jump == "now" or self._left < 0.2:
            return True
        if tactic.jump == "near" and self._left <= tactic.late:
            return True
        return (tactic.jump == "near" or not tactic.late) and self._would_fall(
            Controls(move).with_buttons(self._down)
        )

    def _kicks(self) -> bool:
        me, tactic = self._me, self._tactic
        if not tactic.at_walls or me.kcc.floor or self._since <= 0.1:
            return False
        # A jump that still rises quickly is worth riding out, unless the wall is about to be left behind.
        return (me.machine.vv < 2 or not tactic.bounce) and self._wall() is not None

    def _due(self) -> str:
        """The button of the next press, if its moment has come."""
        me, settings = self._me, self._settings
        if me.kcc.floor or not self._presses or not (self._jumped or self._tactic.jump == "never"):
            return ""
        (button, after, level), above = self._presses[0], me.position[1] - self._goal[1]
        if self._since < after or (level is not None and (me.machine.vv > 0 or above > level)):
            return ""
        if self._tactic.held and isinstance(me.state, MoveState) and self._wall():
            return ""
        # There is no need for it if it will come down on the goal anyway.
        fall = math.sqrt(2 * max(above, 0.0) / (settings.fall_gravity or settings.gravity))
        there = above > -0.05 and self._left < 0.3 + 0.6 * fall * min(norm(me.machine.hv), settings.run_speed)
        return "" if there and not self._tactic.through else button

    def _at_brink(self, move: Vec2) -> bool:
        me, reach = self._me, self._settings.radius + 0.15 * self._settings.run_speed
        ahead = raised(add(me.position, (move[0] * reach, 0.0, move[1] * reach)), self._settings.height / 2)
        return not me.kcc.space.ray(ahead, DOWN, self._settings.height)

    def _would_fall(self, held: Controls) -> bool:
        me = self._me
        if not me.kcc.nearby.around(me.position, 0.6, 0.5) and not self._at_brink(held.move):
            return False
        state, floor = me.save(), True
        for _ in range(1 if self._settings.responsive else 2):
            me.tick(held)
            floor = floor and me.kcc.grounded and not me.respawned
        me.restore(state)
        return not floor
