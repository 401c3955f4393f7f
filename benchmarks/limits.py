"""The widest gap and the highest rise that reach crosses, against a sweep of every timing of the buttons."""

import multiprocessing
from collections.abc import Callable, Iterator
from itertools import combinations
from pathlib import Path

from benchmarks.report import Line
from sandbox import Controls, Level, Settings, Simulation
from sandbox.analysis.reach.search import Reach
from sandbox.analysis.workers import Workers, cores
from sandbox.geometry.transform import Transform
from sandbox.level.model import Marker, Spawn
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
    """Whether any timing of the buttons does, with the stick held ahead. States within 5 cm count as one."""
    me = Simulation(level).player
    held = Controls((1.0, 0.0), climb=level.settings.climb_speed > 0)
    presses = [
        held._replace(jump=True),
        held,
        *([held._replace(jump=True, dash=True)] * int(level.settings.dashes)),
    ]
    while me.position[0] < (-3.0 if level.markers[0].position[1] else -0.6):
        me.tick(held)
    waiting, seen = [me.save()], set[object]()
    while waiting:
        state = waiting.pop()
        for controls in presses:
            me.restore(state)
            let_go = me.data.controls.jump and not controls.jump
            if let_go and me.machine.vv > 1 and not me.data.grip:
                continue  # Cutting a jump short never helps.
            me.tick(controls)
            if me.kcc.floor and me.kcc.floor.body == 1:
                return True
            x, y, _ = me.position
            timed = round(me.machine.ts * 30) if me.state.name in ("Dashing", "WallJump", "Climbing") else 0
            motion = round(x * 20), round(y * 20), round(me.machine.hv[0] * 2), round(me.machine.vv * 2)
            key = (
                *motion,
                me.state.name,
                me.machine.next,
                timed,
                me.data.memories,
                controls,
                me.machine.in_coyote_time,
            )
            if y > -_DEPTH - level.settings.height and key not in seen:
                seen.add(key)
                waiting.append(me.save())
    return False


def reach_crosses(level: Level) -> bool:
    sim = Simulation(level)
    return Reach(sim).solve(Workers(sim)).markers[0][1]


def _limit(crosses: Callable[[float], bool]) -> float:
    low, high = 1.0, _MOST
    while high - low > 0.01 * low:
        middle = (low * high) ** 0.5
        low, high = (middle, high) if crosses(middle) else (low, middle)
    return low


def _compare(job: tuple[tuple[str, ...], str]) -> Line:
    (moves, kind), settings = job, character(*job[0])
    swept = _limit(lambda size: sweep_crosses(obstacle(settings, kind, size)))
    slack = max(0.1, 0.05 * swept)
    sizes = (swept - slack * share for share in (0.0, 0.5, 1.0, 2.0, 4.0))
    found = next((size for size in sizes if reach_crosses(obstacle(settings, kind, size))), 0.0)
    work = f"Reach's limit, {kind}, {' and '.join(moves) or 'jump'}"
    return Line(work, f"{found:.2f} m of {swept:.2f}", "10 cm or 5% less", found >= swept - slack)


def measure_limits(medium: Path, large: Path) -> Iterator[Line]:
    jobs = [(moves, kind) for count in range(3) for moves in combinations(MOVES, count) for kind in ("gap", "rise")]
    with multiprocessing.get_context("spawn").Pool(cores()) as pool:
        yield from pool.imap(_compare, jobs)
