"""Detects faults of the controller by watching a character from the outside, tick by tick."""

import math
from collections import deque
from dataclasses import dataclass
from itertools import combinations, pairwise

from sandbox.geometry.solver import nearest_3d
from sandbox.geometry.vec import (
    DOWN,
    ZERO,
    Vec,
    add,
    advance,
    around,
    bounds_of,
    dot,
    horizontal,
    horizontal_distance,
    norm,
    raised,
    scale,
    sub,
    unit,
)
from sandbox.kcc.record import Move, MoveFlags
from sandbox.kcc.tolerances import WALL_Y
from sandbox.physics.capsule_queries import CapsuleQueries
from sandbox.physics.clearance import penetrations
from sandbox.physics.piece import pieces_in
from sandbox.physics.world import first_hit
from sandbox.player.data import Controls
from sandbox.player.states import GROUND_STATES, MoveState, State
from sandbox.sim.character import Character

SINK = 0.005  # metres
_STRETCH = 1.2  # how many times further than it asked a character may move
_SIDESTEPS = [math.radians(angle) for angle in (0, 30, -30, 55, -55)]
_FREE = 1e-6  # metres of overlap that still count as room
_NO_STEP = 1e-4  # metres: a shorter step than this is lost in the tolerances
_FACING = -0.9999  # the cosine between the two walls of a slot
_SHAKE = 0.001  # a move shorter than this is not seen
_REVERSALS = 4  # this many within _WINDOW, under unchanged controls, are jitter
_WINDOW = 0.25  # seconds
_SLOW = 1.0  # m/s: nobody misses a speed under this
_MOST_LOST = 0.5  # the share of its speed that a character must keep, where nothing opposes it
_UNOPPOSED = 0.9  # surfaces do not oppose a direction when sliding along them all keeps this share of it
_CEILING = -0.7  # the Y of a normal under which a surface is overhead
_HOVER = 0.5  # seconds of falling without getting lower
_NEAR = -0.02  # a depth: bodies within this many metres of the capsule are named in a finding
_TURNED_BACK = -0.5  # the cosine between two steps, under which the second reverses the first


@dataclass(frozen=True, slots=True)
class Finding:
    """A fault of the controller, or a remark on a level."""

    kind: str
    position: Vec
    bodies: tuple[int, ...]
    detail: str


def _slid_back(move: Move) -> bool:
    """Return whether a move did go ahead, and its fall down a steep slope brought it back."""
    has_fallen = not move.floor and move.made[1] < -_NO_STEP
    return has_fallen and any(contact.ny > WALL_Y for contact in move.contacts)


class FaultDetector:
    """A watcher of one character, which reports the faults of its controller.

    Call `observe` after each tick. Make a new one whenever the character is put elsewhere.
    """

    def __init__(self, character: Character) -> None:
        self._character = character
        self._space = CapsuleQueries(character.kcc.world, *character.kcc.space.size, poses=character.kcc.poses)
        self._held = Controls()
        self._last_step: Vec | None = None
        self._reversals: deque[int] = deque(maxlen=_REVERSALS)
        self._ticks = 0
        self._hovering = 0  # ticks for which it has fallen without getting lower
        self._last_checked: tuple[Vec, Vec] | None = None  # the start of a blocked move, and what it asked

    def observe(self) -> Finding | None:
        """Return the first fault in the tick that has just run, if it has any."""
        character = self._character
        self._ticks += 1
        if character.respawned or character.kcc.crushed or character.event == "teleported":
            self._last_step = None
            return None
        start = character.previous_position
        end = character.position
        kcc = character.kcc
        movers = kcc.world.movers.touching(around(end, kcc.settings.height + math.dist(start, end)))
        if movers:
            fault = self._passed_by(movers, start, end)
            if fault:
                return fault
            # From here on it is judged by its own move, which began where the movers left it.
            move = character.machine.move
            start = move.start if move else end
        if start != end or self._ticks == 1 or movers:
            fault = self._sinking(end) or self._passing_on_the_way(start, end)
            if fault:
                return fault
        return (
            self._walker_falls()
            or self._stuck()
            or self._thrown()
            or self._loses_speed()
            or self._hovers(start, end)
            or self._jitter(start, end)
        )

    def _sunk(self, foot: Vec, least: float) -> list[tuple[float, int]]:
        """Return the depth and the body of each overlap that is deeper than `least`, which may be negative."""
        settings = self._character.kcc.settings
        x, y, z = foot
        wide = settings.radius - min(least, 0.0)
        pieces = self._space.pieces(
            x - wide, y + min(least, 0.0), z - wide, x + wide, y + settings.height + wide, z + wide
        )
        return penetrations(pieces, foot, settings.radius, settings.height, least)

    def _fault(self, kind: str, detail: str, bodies: tuple[int, ...] = ()) -> Finding:
        """Return a finding at the character, about these bodies or else those that are near it."""
        position = self._character.position
        if not bodies:
            bodies = tuple(sorted({body for _, body in self._sunk(position, _NEAR)}))
        return Finding(kind, position, bodies, detail)

    def _sinking(self, foot: Vec) -> Finding | None:
        overlaps = self._sunk(foot, SINK)
        if not overlaps:
            return None
        depth, _ = overlaps[0]
        bodies = tuple(dict.fromkeys(body for _, body in overlaps))
        return self._fault("sinking", f"{depth * 1000:.0f} mm deep", bodies)

    def _passing_on_the_way(self, start: Vec, end: Vec) -> Finding | None:
        """Report a body that any leg of this tick's path went through."""
        move = self._character.machine.move
        waypoints = move.waypoints if move else ()
        for leg_start, leg_end in pairwise((start, *waypoints, end)):
            fault = self._passing(leg_start, leg_end)
            if fault:
                return fault
        if len(waypoints) > 3:  # A long move may pass a body in short steps.
            for waypoint in waypoints:
                fault = self._sinking(waypoint)
                if fault:
                    return fault
        return None

    def _passing(self, start: Vec, end: Vec) -> Finding | None:
        """Report a body that cuts a leg at every height. A leg may cut a corner, so fewer do not count."""
        settings = self._character.kcc.settings
        length = math.dist(start, end)
        if length < settings.radius:
            return None
        heights = (settings.radius, settings.height / 2, settings.height - settings.radius)
        hits = [self._space.ray(raised(start, height), unit(sub(end, start)), length) for height in heights]
        vertical = horizontal_distance(start, end) < settings.radius
        lowest_hit = next((hit for hit in hits if hit), None)
        if lowest_hit and (vertical or all(hits)):
            return self._fault("passing through", f"in a move of {length:.2f} m", (lowest_hit.piece.body.id,))
        return None

    def _passed_by(self, movers: list[int], start: Vec, end: Vec) -> Finding | None:
        """Report a mover that the middle of the capsule went through, as that mover sees it."""
        kcc = self._character.kcc
        start = raised(start, kcc.settings.height / 2)
        end = raised(end, kcc.settings.height / 2)
        for mover in movers:
            was = kcc.poses.earlier(mover)
            now = kcc.poses.pose(mover)
            origin = was.transform.carry(start, now.transform) if was.present else end
            length = math.dist(origin, end)
            if length > 2 * kcc.settings.radius:
                pieces = pieces_in(now.pieces, bounds_of((origin, end)))
                if first_hit(pieces, origin, unit(sub(end, origin)), length):
                    return self._fault("passing through", f"a mover, by {length:.2f} m in one tick", (mover,))
        return None

    def _walker_falls(self) -> Finding | None:
        machine = self._character.machine
        if machine.curr is State.Walking and machine.move and not machine.move.grounded and self._was_standing():
            return self._fault("walker falls", "a move with STAY_ON_EDGES ended in the air")
        return None

    def _was_standing(self) -> bool:
        move = self._character.machine.move
        return bool(self._sunk(move.start if move else self._character.previous_position, _NEAR))

    def _stuck(self) -> Finding | None:
        """Report a move that got nowhere, though the way is free straight ahead or a little to one side."""
        machine = self._character.machine
        move = machine.refused_move or machine.move
        if isinstance(machine.curr, MoveState) and not self._character.kcc.floor:
            return None  # A move may press against a wall on purpose.
        if not move or move.moved or norm(horizontal(move.asked)) < _NO_STEP:
            return None
        if self._last_checked == (move.start, move.asked):
            return None
        self._last_checked = (move.start, move.asked)
        if _slid_back(move) or self._is_in_a_slot(move.end):
            return None
        turn = self._free_turn(move)
        if turn is None:
            return None
        way = "a small sidestep would pass" if turn else "there is room"
        return self._fault("stuck", f"{way}, but it was stopped by {move.stopped_by or 'nothing'}")

    def _is_in_a_slot(self, foot: Vec) -> bool:
        """Return whether the capsule is in a gap that is exactly as wide as itself, which is no room."""
        walls = [contact.normal for contact in self._space.contacts(foot, _NO_STEP) if abs(contact.ny) < WALL_Y]
        return any(dot(first, second) < _FACING for first, second in combinations(walls, 2))

    def _free_turn(self, move: Move) -> float | None:
        """Return the least turn, in radians, after which a blocked move would have had room, or None."""
        settings = self._character.kcc.settings
        start = move.end if move.floor else move.start
        dx, dy, dz = scale(move.asked, min(1.0, settings.radius / 2 / norm(horizontal(move.asked))))
        if move.flags & MoveFlags.STAY_ON_EDGES and not self._far_from_drops(add(start, (dx, 0.0, dz))):
            return None
        ground = self._space.ray(raised(start, settings.radius), DOWN, 2 * settings.radius) if move.floor else None
        turns = _SIDESTEPS if move.floor else [0.0]
        for turn in turns:
            x = dx * math.cos(turn) - dz * math.sin(turn)
            z = dz * math.cos(turn) + dx * math.sin(turn)
            if self._has_room(start, (x, max(dy, 0.0), z)):
                return turn
            if ground and ground.normal[1] >= settings.walkable_y:
                rise_of_ground = -(ground.normal[0] * x + ground.normal[2] * z) / ground.normal[1]
                if self._has_room(start, (x, rise_of_ground, z)):
                    return turn
        return None

    def _has_room(self, start: Vec, step: Vec) -> bool:
        return not any(self._sunk(advance(start, step, share), _FREE) for share in (0.1, 0.5, 1.0))

    def _thrown(self) -> Finding | None:
        """Report a move that went further than it asked, with no push and no slide through the air."""
        machine = self._character.machine
        move = machine.move
        if not move or move.ledge_push != ZERO or (move.contacts and machine.curr not in GROUND_STATES):
            return None
        asked = norm(horizontal(move.asked))
        made = norm(horizontal(move.made))
        if made > _STRETCH * asked + _NO_STEP and (move.grounded or not move.contacts):
            return self._fault("thrown", f"it asked to move {asked * 100:.1f} cm, and moved {made * 100:.1f} cm")
        return None

    def _loses_speed(self) -> Finding | None:
        """Report a character with momentum that lost most of its speed to surfaces that hardly oppose it."""
        machine = self._character.machine
        settings = self._character.kcc.settings
        move = machine.move
        if not (move and move.contacts and settings.has_momentum) or move.fences or self._character.data.grip:
            return None
        asked = norm(horizontal(move.asked)) / settings.dt
        if self._character.event or asked < _SLOW:
            return None
        # A move sets its velocity as it likes, so it is judged by how far it got.
        in_move = isinstance(machine.curr, MoveState)
        kept = norm(horizontal(move.made)) / settings.dt if in_move else norm(add(machine.hv, machine.data.drift))
        if kept > _MOST_LOST * asked:
            return None
        near = [*move.contacts, *self._space.contacts(move.end, settings.radius / 2)]
        steep = [contact for contact in near if _CEILING < contact.ny < settings.walkable_y]
        planes = [(*contact.normal, 0.0) for contact in near]
        planes += [(*unit(horizontal(contact.normal)), 0.0) for contact in steep]
        free = nearest_3d(unit(horizontal(move.asked)), planes)
        if free is None or norm(horizontal(free)) < _UNOPPOSED:
            return None
        return self._fault("lost speed", f"from {asked:.1f} to {kept:.1f} m/s, against {move.stopped_by}")

    def _far_from_drops(self, foot: Vec) -> bool:
        kcc = self._character.kcc
        settings = kcc.settings
        reach = settings.radius + settings.step_height
        ledges = kcc.nearby.around(foot, reach, reach)
        ground = self._space.ray(raised(foot, settings.radius), DOWN, 2 * settings.radius)
        return bool(ground and ground.normal[1] >= settings.walkable_y) and not ledges

    def _hovers(self, start: Vec, end: Vec) -> Finding | None:
        """Report a fall that has gone on for a while without getting lower."""
        machine = self._character.machine
        hovering = machine.curr is State.Falling and machine.vv < 0 and end[1] > start[1] - 1e-6
        self._hovering = self._hovering + 1 if hovering else 0
        if self._hovering == max(math.ceil(_HOVER * self._character.kcc.settings.tick_rate), _REVERSALS):
            return self._fault("stuck", "it is falling, but gets no lower and never lands")
        return None

    def _jitter(self, start: Vec, end: Vec) -> Finding | None:
        """Report a character that keeps turning back while its controls stay the same."""
        character = self._character
        step = sub(end, start)
        if character.data.controls != self._held or character.event:
            self._held = character.data.controls
            self._last_step = None
            self._reversals.clear()
        if norm(step) < _SHAKE:
            return None
        if self._last_step and dot(unit(step), unit(self._last_step)) < _TURNED_BACK:
            self._reversals.append(self._ticks)
        self._last_step = step
        window = max(_WINDOW * character.kcc.settings.tick_rate, 2 * _REVERSALS)
        if len(self._reversals) == _REVERSALS and self._ticks - self._reversals[0] <= window:
            self._reversals.clear()
            return self._fault("jitter", f"it turned back {_REVERSALS} times under unchanged controls")
        return None
