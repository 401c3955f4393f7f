"""The widest gap and the highest rise that reach crosses, against a sweep of every timing of the buttons."""

import multiprocessing
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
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
from sandbox.sim.character import Character

MOVES: dict[str, dict[str, float | bool]] = {
    "air jump": {"air_jumps": 1},
    "dash": {"dashes": 1},
    "wall jump": {"wall_jump_speed": 7},
    "climb": {"climb_speed": 3},
    "grab": {"can_grab": True, "can_mantle": True},
}
_NO_MOVES = {"air_jumps": 0, "dashes": 0, "wall_jump_speed": 0, "can_grab": False, "can_mantle": False}
_EFFORT = 0.3  # of reach, so that the searches which must fail do so sooner
_ALIKE = 0.02  # metres, within which two positions count as the same
_LARGEST_SIZE = 24.0  # metres, past which a limit is not sought
_DEPTH = 4.0  # metres that the far block goes down below the start
_FAR_BLOCK = 1  # its body's id
_TIMED_STATES = ("Dashing", "WallJump", "Climbing")  # in which the time since entering changes what comes next


def character(*moves: str) -> Settings:
    """Return the platformer's settings, with only these moves beside its jump."""
    chosen = {name: value for move in moves for name, value in MOVES[move].items()}
    return with_preset(Settings(), "platformer").changed(_NO_MOVES | chosen)


def obstacle(settings: Settings, kind: str, size: float) -> Level:
    """Return a runway and a block with a marker on it, across a `gap`, or at the top of a `rise`."""
    gap = size if kind == "gap" else 0.0
    rise = size if kind == "rise" else 0.0
    runway = Body(0, Box((8.0, 1.0, 3.0)), Transform((-4.0, -0.5, 0.0)))
    block = Body(_FAR_BLOCK, Box((4.0, rise + _DEPTH, 3.0)), Transform((gap + 2, (rise - _DEPTH) / 2, 0.0)))
    markers = (Marker("far", (gap + 3, rise, 0.0)),)
    return Level((runway, block), spawn=Spawn((-6.0, 0.0, 0.0), 90), settings=settings, markers=markers)


class _Frontier:
    """The furthest and highest positions at which the sweep has seen each kind of state."""

    def __init__(self) -> None:
        self._positions: defaultdict[object, list[tuple[float, float]]] = defaultdict(list)

    def add(self, player: Character, controls: Controls) -> bool:
        """Record the player's state and return True, unless a like one was as far ahead and as high."""
        machine = player.machine
        is_timed = machine.in_coyote_time or player.state.name in _TIMED_STATES
        timer = machine.ts if is_timed else 0.0
        speeds = (round(machine.hv[0]), round(machine.vv * 2))
        positions = self._positions[speeds, player.state, machine.next, timer, player.data.memories, controls]
        x, y, _ = player.position
        if any(seen_x > x - _ALIKE and seen_y > y - _ALIKE for seen_x, seen_y in positions):
            return False
        positions[:] = [(seen_x, seen_y) for seen_x, seen_y in positions if seen_x > x or seen_y > y]
        positions.append((x, y))
        return True


def _can_take_off(player: Character) -> bool:
    return bool(player.kcc.floor or player.machine.in_coyote_time)


def _is_worth_trying(player: Character, controls: Controls) -> bool:
    """Return whether these controls could get the player any further than the others do."""
    if controls.jump:
        return True
    if player.data.controls.jump:
        cuts_jump_short = player.machine.vv > 1 and not player.data.grip
        return not cuts_jump_short
    # In the air, jump is let go only so as to press it again.
    return _can_take_off(player) or player.state.name == "Dashing"


def sweep_crosses(level: Level) -> bool:
    """Return whether any timing of the buttons crosses an obstacle, with the stick held ahead.

    Each tick of the takeoff, and every other tick after it, is tried with and without a press.
    """
    player = Simulation(level).player
    settings = level.settings
    running = Controls((1.0, 0.0), climb=settings.climb_speed > 0)
    choices = [replace(running, jump=True), running]
    if settings.dashes:
        choices.append(replace(running, jump=True, dash=True))
    is_rise = level.markers[0].position[1] > 0
    earliest_takeoff = -3.0 if is_rise else -0.6
    while player.position[0] < earliest_takeoff:
        player.tick(running)
    waiting = deque([player.save()])
    frontier = _Frontier()
    while waiting:
        state = waiting.popleft()
        for controls in choices:
            player.restore(state)
            if not _is_worth_trying(player, controls):
                continue
            player.tick(controls)
            if controls.jump and not _can_take_off(player):
                player.tick(controls)
            if player.kcc.floor and player.kcc.floor.body == _FAR_BLOCK:
                return True
            is_above_bottom = player.position[1] > -_DEPTH - settings.height
            if is_above_bottom and frontier.add(player, controls):
                waiting.append(player.save())
    return False


def reach_crosses(level: Level) -> bool:
    """Return whether reach finds a route across an obstacle."""
    return reach(level, _EFFORT).markers[0].reachable


def _largest_crossed(crosses: Callable[[float], bool]) -> float:
    """Find by bisection, to within 1%, the largest size that is crossed."""
    low = 1.0
    high = _LARGEST_SIZE
    while high - low > 0.01 * low:
        middle = (low * high) ** 0.5
        if crosses(middle):
            low = middle
        else:
            high = middle
    return low


@dataclass(frozen=True, slots=True)
class _Trial:
    """A character's moves, and the kind of obstacle on which they are tried."""

    moves: tuple[str, ...]
    kind: str


def _compare_with_sweep(trial: _Trial) -> Line:
    """Find reach's limit, and check that the sweep does not cross a slightly larger obstacle."""
    settings = character(*trial.moves)
    limit = _largest_crossed(lambda size: reach_crosses(obstacle(settings, trial.kind, size)))
    work = f"Reach's limit, {trial.kind}, {' and '.join(trial.moves) or 'jump'}"
    beyond = max(limit + 0.1, limit / 0.95)
    if beyond > _LARGEST_SIZE:
        return Line(work, f"over {limit:.0f} m")
    holds = not sweep_crosses(obstacle(settings, trial.kind, beyond))
    return Line(work, f"{limit:.2f} m", f"no timing makes {beyond:.2f} m", holds)


def measure_limits(medium: Path, large: Path) -> Iterator[Line]:
    """Measure reach's limits with the jump alone, with each move, and with each pair of moves."""
    move_sets = [moves for count in range(3) for moves in combinations(MOVES, count)]
    trials = [_Trial(moves, kind) for moves in move_sets for kind in ("gap", "rise")]
    with multiprocessing.get_context("spawn").Pool(cores()) as pool:
        yield from pool.imap(_compare_with_sweep, trials)
