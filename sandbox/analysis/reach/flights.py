"""One try at getting somewhere, played by the real character. It knows buttons, and nothing of what they do."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from sandbox.analysis.reach.prizes import Prize
from sandbox.geometry.vec import ZERO, Vec, Vec2, add, centre_of, horizontal_distance, norm, raised, sub, unit
from sandbox.player.data import Controls
from sandbox.player.states import LEDGE_STATES, MoveState, State
from sandbox.sim.character import Character, CharacterState
from sandbox.sim.simulation import Simulation

_CREEP = 1e-3  # an input that leaves nothing to coast on: without any, a classic runner keeps its speed
_EASE = 7.0  # per second: how the speed falls off toward the goal
_LONGEST = 14.0  # seconds of one try, after its wait
_STEER_EVERY = 3  # ticks, so that scripts stay short


class Press(NamedTuple):
    """A button that is pressed in the air. Times are in seconds."""

    button: str
    after: float  # the press before it, or leaving the ground
    hold: float


class Tactic(NamedTuple):
    goal: Vec
    way: tuple[Vec, ...] = ()  # places to walk through first
    mover: int | None = None  # whose top the goal is on, wherever that goes
    wait: float = 0.0  # seconds, before anything; below zero is until the mover is nearest
    back: float = 0.0  # seconds of backing away for a run-up
    jump: str = "never"  # or "brink", "near" or "now"; any but "never" also jumps at what stops it
    late: float = 0.0  # seconds past the brink, or metres from the goal
    presses: tuple[Press, ...] = ()
    held: tuple[str, ...] = ()  # all the way
    at_walls: str = ""  # a button to press at every wall that it meets in the air
    bounce: bool = False  # after that it goes on the way that it is thrown
    pace: float = 1.0
    off: Vec2 | None = None  # the way to step off a ledge first, to get under it or to catch it from above
    hang: float = 0.0  # seconds of shimmying before it climbs or lets go
    script: tuple[Controls, ...] = ()  # in place of all the above


class Try(NamedTuple):
    state: CharacterState
    tactic: Tactic
    prizes: tuple[tuple[int, Prize], ...]  # those that are near and not yet won, by number
    cell: float


class Stop(NamedTuple):
    """A moment from which the search can go on."""

    key: tuple[int, ...]
    tick: int
    foot: Vec
    state: CharacterState
    standing: bool  # on ground that stays still
    carrier: int | None


class Leap(NamedTuple):
    kind: str
    path: tuple[Vec, ...]


class Tried(NamedTuple):
    controls: list[Controls]
    stops: list[Stop]
    gaps: dict[int, tuple[float, int, Vec]]  # by prize: the least gap, its tick, and the foot then
    miss: float  # from the goal
    leaps: list[Leap]  # from still ground to still ground


def play(sim: Simulation, job: Try) -> Tried:
    tactic = job.tactic
    if not (
        tactic.way
        or tactic.off
        or tactic.script
        or tactic.mover is not None
        or _in_sight(sim, job.state.kcc.position, tactic.goal)
    ):
        return Tried([], [], {}, math.inf, [])
    character = sim.character("pilot", sim.spawn._replace(position=job.state.kcc.position))
    character.restore(job.state)
    return _Pilot(character, job).fly()


def _in_sight(sim: Simulation, start: Vec, goal: Vec) -> bool:
    """Whether some simple way, straight or over the top, is free of still bodies."""
    world, height = sim.world, sim.settings.height

    def clear(*points: Vec) -> bool:
        return not any(
            a != b and world.ray(a, unit(sub(b, a)), math.dist(a, b)) for a, b in zip(points, points[1:])
        )

    a, b = raised(start, 0.9 * height), raised(goal, 0.5 * height)
    tops = (max(a[1], b[1]) + more for more in (0.0, height))
    return clear(a, b) or any(clear(a, (a[0], top, a[2]), (b[0], top, b[2]), b) for top in tops)


class _Pilot:
    def __init__(self, character: Character, job: Try) -> None:
        self._me, self._job, self._tactic, self._settings = character, job, job.tactic, character.kcc.settings
        self._tried = Tried([], [], {}, math.inf, [])
        self._miss, self._keys = math.inf, set[tuple[int, ...]]()
        self._prizes: Sequence[tuple[int, Prize]] = ()
        self._flight: list[Vec] = [character.position] if character.kcc.floor else []
        self._kind = "drop"
        self._move = (0.0, 0.0)
        self._alive = True
        self._memories = character.data.memories

    def fly(self) -> Tried:
        tactic, rate = self._tactic, self._settings.tick_rate
        for controls in tactic.script:
            self._press(controls)
        if not tactic.script:
            for _ in range(round(self._wait() * rate)):
                self._press(Controls(self._still()))
            for _ in range(round(tactic.back * rate)):
                x, z = self._toward(self._goal(), 1.0, False)
                self._press(Controls((-x, -z), walk=True) if self._at_brink((-x, -z)) else Controls((-x, -z)))
            if self._walk():
                self._go()
        return self._tried._replace(miss=self._miss)

    def _goal(self) -> Vec:
        number, kcc = self._tactic.mover, self._me.kcc
        if number is None:
            return self._tactic.goal
        return kcc.world.bodies[number].transform.carry(self._tactic.goal, kcc.traffic.pose(number).transform)

    def _wait(self) -> float:
        number, me = self._tactic.mover, self._me
        if self._tactic.wait >= 0 or number is None:
            return max(0.0, self._tactic.wait)
        body, traffic = me.kcc.world.bodies[number], me.kcc.traffic.state
        assert body.motion

        def distance(wait: float) -> float:
            place = body.transform.carry(self._tactic.goal, traffic.transform_of(body, wait))
            return round(math.dist(place, me.position), 3)

        best = min((min(body.motion.period, 90.0) * n / 120 for n in range(121)), key=distance)
        return max(0.0, best + self._tactic.wait + 0.01)

    def _still(self) -> tuple[float, float]:
        coasts = (
            self._me.state is State.Running and self._settings.braking is None and norm(self._me.machine.hv) > 0.1
        )
        return (
            (round(math.sin(self._me.data.facing) * _CREEP, 6), round(math.cos(self._me.data.facing) * _CREEP, 6))
            if coasts
            else (0.0, 0.0)
        )

    def _at_brink(self, move: tuple[float, float]) -> bool:
        me, reach = self._me, self._settings.radius + 0.15 * self._settings.run_speed
        ahead = raised(add(me.position, (move[0] * reach, 0.0, move[1] * reach)), self._settings.height / 2)
        return not me.kcc.space.ray(ahead, (0.0, -1.0, 0.0), self._settings.height)

    def _toward(self, goal: Vec, pace: float, ease: bool) -> tuple[float, float]:
        me, settings = self._me, self._settings
        dx, dz = goal[0] - me.position[0], goal[2] - me.position[2]
        length = math.hypot(dx, dz) or 1.0
        share = min(pace, max(0.05, length * _EASE / settings.run_speed)) if ease else pace
        x, z = dx / length * share, dz / length * share
        if settings.air_acceleration is not None and not me.kcc.floor and ease:
            # What it has across its way is steered out.
            vx, _, vz = me.machine.hv
            across = (vx * dz - vz * dx) / length / settings.run_speed
            x, z = x - dz / length * across, z + dx / length * across
        return round(x, 3) + 0.0, round(z, 3) + 0.0

    def _walk(self) -> bool:
        """Returns whether it got to the end of its way."""
        me, settings, way = self._me, self._settings, self._tactic.way
        near = max(0.3, 2.5 * settings.run_speed * settings.dt * self._tactic.pace)
        for point in way:
            best, stuck = math.inf, 0.0
            while (left := horizontal_distance(me.position, point)) > near:
                stuck, best = (0.0, left) if left < best - 0.01 else (stuck + settings.dt, best)
                if (
                    not self._alive
                    or stuck > self._patience(0.12 if settings.responsive else 0.45)
                    or me.event == "teleported"
                ):
                    return False
                if me.data.grip or me.data.thrown:
                    return True
                self._press(Controls(self._toward(point, self._tactic.pace, False)))
        return self._alive

    def _patience(self, usual: float) -> float:
        """A door may be slow to open."""
        move, traffic = self._me.machine.refused_move or self._me.machine.move, self._me.kcc.traffic
        met = (contact.body for contact in (move.contacts if move else ()) if contact.body in traffic.world.movers)
        return 6.0 if any(traffic.pose(n).transform != traffic.earlier(n).transform for n in met) else usual

    def _go(self) -> None:
        me, tactic, settings, dt = self._me, self._tactic, self._settings, self._settings.dt
        presses, until = list(tactic.presses), dict.fromkeys(tactic.held, math.inf)
        jumped, flown, since, stuck, hung, best, course = False, 0.0, 0.0, 0.0, 0.0, math.inf, None
        coasting = False
        for tick in range(round(_LONGEST / dt)):
            if not self._alive:
                return
            goal, now, floor, state = self._goal(), tick * dt, me.kcc.floor, me.state
            left, below = horizontal_distance(me.position, goal), goal[1] - me.position[1] > settings.step_height
            if tactic.off and flown <= tactic.late and not hung:
                flown += dt * (not floor)
                self._press(Controls(tactic.off))
                if now > 4 and floor:
                    return
                continue
            coasting = (coasting or me.event == "launched") and not floor
            if floor and (
                left < 0.15
                and not below
                or me.event == "teleported"
                or (flown > 0.15 and left < 2 * self._job.cell and not below)
            ):
                break
            if floor and flown > 0.15 and (jumped or left > best + 1):
                break
            stuck, best = (0.0, left) if left < best - 0.01 or not floor else (stuck + dt, best)
            if stuck > self._patience(0.7 if state is not State.Idle or not settings.responsive else 0.15):
                return
            if not floor and me.machine.vv < 0 and me.position[1] < goal[1] - 12 - 3 * settings.height:
                return
            if tick % _STEER_EVERY == 0 or left < 1:
                self._move = course or self._toward(goal, tactic.pace, not (below and left > 0.3))
            if state in LEDGE_STATES:
                hung += dt
                act = hung > tactic.hang and state is not State.Climbing and tick % 2 == 0
                drop = goal[1] < me.position[1] + settings.height / 2
                self._press(
                    Controls(self._move if hung <= tactic.hang else (0.0, 0.0), act and drop, act and not drop)
                )
                flown, jumped, course = 0.0, False, None
                if hung > tactic.hang + 0.2 and me.state is State.Hanging:
                    return
                continue
            fresh, move = "", me.machine.refused_move or me.machine.move
            if floor and not jumped and tactic.jump != "never":
                blocked = bool(move and move.contacts and stuck > 0)
                if blocked or tactic.jump == "now" or (tactic.jump == "near" and left <= tactic.late) or left < 0.2:
                    fresh = "jump"
            elif not floor:
                flown, since = flown + dt, since + dt
                if not jumped and tactic.jump == "brink" and tactic.late and flown >= tactic.late:
                    fresh = "jump"
                elif tactic.at_walls and move and any(abs(each.ny) < 0.3 for each in move.contacts) and since > 0.1:
                    fresh = tactic.at_walls
                elif presses and since >= presses[0].after and (jumped or tactic.jump != "brink"):
                    fresh = presses[0].button
            if fresh and me.data.controls.holds(fresh):
                until.pop(fresh, None)  # It must be let go for a tick first.
            elif fresh:
                planned = jumped or tactic.jump == "never" or not floor and tactic.jump != "brink"
                hold = (
                    presses.pop(0).hold
                    if planned and presses and presses[0].button == fresh and fresh != tactic.at_walls
                    else math.inf
                )
                until[fresh], since, jumped = now + hold, 0.0, True
            held = Controls((0.0, 0.0) if coasting else self._move).with_buttons(
                [name for name, end in until.items() if end > now]
            )
            if floor and not jumped and tactic.jump == "brink" and not tactic.late and self._would_fall(held):
                held, until["jump"], since, jumped = held._replace(jump=True), math.inf, 0.0, True
            self._press(held)
            if tactic.bounce and fresh == tactic.at_walls != "" and me.data.controls.holds(fresh):
                x, _, z = unit(me.machine.hv) if me.machine.hv != ZERO else ZERO
                course = self._move = (round(x, 3), round(z, 3))
            course = None if course and tactic.bounce and goal[1] < me.position[1] + 1 else course
        for _ in range(0 if tactic.way and tactic.pace == 1 else round(0.4 / dt)):
            if self._alive and norm(me.machine.hv) > 0.1:
                self._press(Controls(self._still()))

    def _would_fall(self, held: Controls) -> bool:
        me = self._me
        if not self._at_brink(held.move) and not me.kcc.nearby.around(me.position, 1.0, 0.5):
            return False
        state, floor = me.save(), True
        for _ in range(1 if self._settings.responsive else 2):
            me.tick(held)
            floor = floor and me.kcc.grounded and not me.respawned
        me.restore(state)
        return not floor

    def _press(self, controls: Controls) -> None:
        if not self._alive:
            return
        me, tried, cell, start = self._me, self._tried, self._job.cell, self._me.position
        me.tick(controls)
        if me.respawned:
            self._alive = False
            return
        tried.controls.append(controls)
        foot, tick, floor = me.position, len(tried.controls), me.kcc.floor
        if tick % 10 == 1 or me.event:
            self._prizes = [
                (n, each)
                for n, each in self._job.prizes
                if each.gap(foot, self._settings) < 6.0 + math.dist(start, foot) * 10
            ]
        for number, prize in self._prizes:
            gap = prize.gap_seen(me)
            if gap < tried.gaps.get(number, (math.inf,))[0] and tried.gaps.get(number, (1.0,))[0] > 0:
                tried.gaps[number] = gap, tick, foot
        self._miss = min(self._miss, math.dist(foot, self._goal()))
        movers = me.kcc.world.movers
        carrier = me.carrier if movers and me.carrier in movers else None
        self._note_leap(floor is not None and carrier is None, carrier)
        refilled, self._memories = not floor and len(me.data.memories) < len(self._memories), me.data.memories
        slow_move = isinstance(me.state, MoveState) and me.machine.ts > 0.7
        if floor or me.state in (State.Hanging, State.Shimmying) or me.data.thrown or refilled or slow_move:
            size = cell if floor or me.data.grip else 2 * cell
            mode = (
                (2 if me.data.grip else 3 + refilled)
                if not floor
                else int(norm(me.machine.hv) < 0.3 * self._settings.run_speed)
            )
            group = -1 if carrier is None else carrier
            key = (int(foot[0] // size), int((foot[1] + 0.137) // (size / 2)), int(foot[2] // size), mode, group)
            if key not in self._keys:
                self._keys.add(key)
                tried.stops.append(Stop(key, tick, foot, me.save(), floor is not None and carrier is None, carrier))

    def _note_leap(self, standing: bool, carrier: int | None) -> None:
        me, flight = self._me, self._flight
        if flight:
            flight.append(me.position)
        if me.event or carrier is not None:
            self._kind = {"teleported": "teleport", "launched": "launch"}.get(me.event, "ride")
        elif self._kind == "drop" and me.machine.vv > 0 or (self._kind == "jump" and me.data.grip):
            self._kind = "grab" if me.data.grip else "jump"
        if standing:
            if len(flight) > 3 or (flight and self._kind == "teleport"):
                self._tried.leaps.append(Leap(self._kind, (*flight[:-1:4], flight[-1])))
            self._flight, self._kind = [me.position], "drop"


def top_of(sim: Simulation, number: int) -> Vec:
    box = sim.world.bodies[number].bounds()
    return raised(centre_of(box), (box[4] - box[1]) / 2)
