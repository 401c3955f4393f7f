"""The widest gap and the highest rise that reach crosses, against a sweep of every timing of the buttons."""

import multiprocessing
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from benchmarks.report import Line
from sandbox import Controls, Level, Settings, Simulation, reach
from sandbox.analysis.workers import cores
from sandbox.geometry.transform import Transform
from sandbox.level.marker import Marker
from sandbox.level.model import Spawn
from sandbox.physics.body import Body, Box
from sandbox.presets import with_preset

MOVES: dict[str, dict[str, float | bool]] = {
    "air jump": {"air_jumps": 1},
    "dash": {"dashes": 1},
    "wall jump": {"wall_jump_speed": 7},
    "climb": {"climb_speed": 3},
    "grab": {"can_grab": True, "can_mantle": True},
}
_NONE = {"air_jumps": 0, "dashes": 0, "wall_jump_speed": 0, "can_grab": False, "can_mantle": False}
_EFFORT = 0.3  # of reach, so that the searches which must fail do so sooner
_ALIKE = 0.02  # metres
_MOST = 24.0  # metres, past which a limit is not sought
_DEPTH = 4.0  # metres that the far block goes down below the start


def character(*moves: str) -> Settings:
    """The platformer, with only these moves beside its jump."""
    chosen = {name: value for move in moves for name, value in MOVES[move].items()}
    return with_preset(Settings(), "platformer").changed(_NONE | chosen)


def obstacle(settings: Settings, kind: str, size: float) -> Level:
    """A runway, and then a block with a marker on it: across a `gap`, or at the top of a `rise`."""
    gap, rise = (size, 0.0) if kind == "gap" else (0.0, size)
    runway = Body(0, Box((8.0, 1.0, 3.0)), Transform((-4.0, -0.5, 0.0)))
    block = Body(1, Box((4.0, rise + _DEPTH, 3.0)), Transform((gap + 2, (rise - _DEPTH) / 2, 0.0)))
    markers = (Marker("far", (gap + 3, rise, 0.0)),)
    return Level((runway, block), spawn=Spawn((-6.0, 0.0, 0.0), 90), settings=settings, markers=markers)


def sweep_crosses(level: Level) -> bool:
    """Whether any timing of the buttons does, with the stick held ahead.

    Each tick of the takeoff, and every other tick after it, is tried with and without a press. A state is dropped
    if a like one was as far ahead and as high.
    """
    me, settings = Simulation(level).player, level.settings
    held = Controls((1.0, 0.0), climb=settings.climb_speed > 0)
    choices = [replace(held, jump=True), held, *([replace(held, jump=True, dash=True)] * int(settings.dashes))]
    while me.position[0] < (-3.0 if level.markers[0].position[1] else -0.6):
        me.tick(held)
    waiting, fronts = deque([me.save()]), defaultdict[object, list[tuple[float, float]]](list)
    while waiting:
        state = waiting.popleft()
        for controls in choices:
            me.restore(state)
            if me.data.controls.jump and not controls.jump and me.machine.vv > 1 and not me.data.grip:
                continue  # Cutting a jump short never helps.
            if not (
                me.data.controls.jump
                or controls.jump
                or me.kcc.floor
                or me.machine.in_coyote_time
                or me.state.name == "Dashing"
            ):
                continue  # Jump is let go only so as to press it again.
            me.tick(controls)
            if not (me.kcc.floor or me.machine.in_coyote_time) and controls.jump:
                me.tick(controls)
            if me.kcc.floor and me.kcc.floor.body == 1:
                return True
            (x, y, _), machine = me.position, me.machine
            timed = machine.in_coyote_time or me.state.name in ("Dashing", "WallJump", "Climbing")
            speeds = round(machine.hv[0]), round(machine.vv * 2)
            front = fronts[speeds, me.state, machine.next, timed and machine.ts, me.data.memories, controls]
            if y > -_DEPTH - settings.height and not any(a > x - _ALIKE and b > y - _ALIKE for a, b in front):
                front[:] = [*((a, b) for a, b in front if a > x or b > y), (x, y)]
                waiting.append(me.save())
    return False


def reach_crosses(level: Level) -> bool:
    return reach(level, _EFFORT).markers[0].reachable


def _limit(crosses: Callable[[float], bool]) -> float:
    low, high = 1.0, _MOST
    while high - low > 0.01 * low:
        middle = (low * high) ** 0.5
        low, high = (middle, high) if crosses(middle) else (low, middle)
    return low


def _compare(job: tuple[tuple[str, ...], str]) -> Line:
    (moves, kind), settings = job, character(*job[0])
    found = _limit(lambda size: reach_crosses(obstacle(settings, kind, size)))
    work, beyond = f"Reach's limit, {kind}, {' and '.join(moves) or 'jump'}", max(found + 0.1, found / 0.95)
    if beyond > _MOST:
        return Line(work, f"over {found:.0f} m")
    holds = not sweep_crosses(obstacle(settings, kind, beyond))
    return Line(work, f"{found:.2f} m", f"no timing makes {beyond:.2f} m", holds)


def measure_limits(medium: Path, large: Path) -> Iterator[Line]:
    jobs = [(moves, kind) for count in range(3) for moves in combinations(MOVES, count) for kind in ("gap", "rise")]
    with multiprocessing.get_context("spawn").Pool(cores()) as pool:
        yield from pool.imap(_compare, jobs)
