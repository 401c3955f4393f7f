"""Let seeded bots roam a level, and report faults of the controller and remarks on the level."""

import math
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from sandbox.analysis.bots import Bot
from sandbox.analysis.reach.solver import Reach
from sandbox.analysis.remarks import remarks_on
from sandbox.analysis.stages import stages
from sandbox.analysis.workers import Workers
from sandbox.edges.index import Progress
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import DOWN, Vec, from_heading, grown, horizontal_distance, top_of, touching
from sandbox.kcc.record import Support
from sandbox.level.model import Spawn
from sandbox.level.script import Script
from sandbox.level.spawns import standing_near
from sandbox.physics.capsule_queries import CapsuleQueries
from sandbox.physics.mover_poses import MoverPoses
from sandbox.physics.world import World
from sandbox.player.data import Controls
from sandbox.player.states import State
from sandbox.sim.character import Character
from sandbox.sim.faults import FaultDetector, Finding
from sandbox.sim.simulation import Simulation

DEFAULT_TICKS = 20_000
OPEN_EDGE = "open edge"
_TRAIL_STEP = 6  # ticks between the points that are kept of a bot's path
_RUN_TICKS = 500  # ticks that one bot roams from one starting place
_MOST_FAULTS = 10  # that are kept from one bot
_PIT_DEPTH = 1.0  # metres that a pit is deep, at the least
_PIT_WIDTH = 4.0  # metres that a pit is across, at the most
_ESCAPE_SECONDS = 4  # for which a way out of a pit is tried in each direction
_IN_THE_AIR = (math.nan, math.nan, math.nan)  # a gap in a bot's path
_EFFORT = 0.25  # of the search for where the player can get
_TICKS_PER_BODY = 50  # about what that search costs, for the progress bar
_IN_PLAY = 3.0  # metres from there, past which a remark is about the roof or the outside
_BAD_ARRIVALS = (
    "deadly spawn",
    "deadly teleport",
    "spawn inside a body",
    "teleport into a body",
    "teleport in a teleporter",
)
_REPORTED_ANYWHERE = (*_BAD_ARRIVALS, "duplicate bodies")  # even far from where the player can get
_WORST_FIRST = (
    "passing through",
    "sinking",
    "thrown",
    "walker falls",
    "stuck",
    "lost speed",
    "jitter",
    *_BAD_ARRIVALS,
    "crush",
    "pit",
    OPEN_EDGE,
)
_SAME_PLACE = 2.0  # findings of one kind and the same bodies this close together are one


@dataclass(frozen=True, slots=True)
class BotRun:
    """The job of one bot: where it starts, and for how long it roams."""

    seed: str
    start: Spawn
    ticks: int


@dataclass(frozen=True, slots=True)
class Fault:
    """A fault of the controller, with a script that reproduces it."""

    finding: Finding
    script: Script  # it ends on the tick of the fault


@dataclass
class CheckReport:
    """What one bot met, or what all of them did."""

    ticks: int = 0
    bots: int = 0
    faults: list[Fault] = field(default_factory=list)
    remarks: list[Finding] = field(default_factory=list)
    states: Counter[str] = field(default_factory=Counter)  # ticks spent in each
    paths: list[Floats] = field(default_factory=list, compare=False)  # (N, 3) of each bot; NaN in the air

    def add(self, other: "CheckReport") -> None:
        """Take in the report of a further bot."""
        self.ticks += other.ticks
        self.faults += other.faults
        self.remarks += other.remarks
        self.states += other.states
        self.paths += other.paths


def check(
    workers: Workers, seed: int = 0, ticks: int = DEFAULT_TICKS, progress: Progress | None = None
) -> CheckReport:
    """Let bots roam the workers' level for so many ticks in all, and report the worst findings first."""
    sim = workers.sim
    search_cost = 1 + _TICKS_PER_BODY * len(sim.world.bodies)
    on_searching, on_roaming = stages(progress, (search_cost, ticks))
    places = Reach(sim).stood_on(workers, _EFFORT, on_searching)
    feet = [place.foot for place in places] or [sim.spawn.position]
    # Faults live at ledges and walls, so open floor gets few of the starts.
    at_ledges = [place.foot for place in places if place.lips]
    obstructed = [place.foot for place in places if not place.plain]
    pools = [pool for pool in (feet, at_ledges, obstructed) if pool]
    bot_runs = _plan_runs(sim, seed, ticks, feet, pools)

    report = CheckReport(bots=len(bot_runs), remarks=_remarks_in_play(sim, feet))
    for bot_report in workers.map(run_bot, bot_runs):
        report.add(bot_report)
        on_roaming(report.ticks / ticks)
    fault_findings = [fault.finding for fault in report.faults]
    report.faults = [report.faults[index] for index in _distinct_indices(fault_findings)]
    report.remarks = [report.remarks[index] for index in _distinct_indices(report.remarks)]
    report.faults.sort(key=lambda fault: severity(fault.finding))
    report.remarks.sort(key=severity)
    return report


def severity(finding: Finding) -> tuple[int, str]:
    """Return a key that sorts the worst findings first, and keeps those of one kind together."""
    if finding.kind in _WORST_FIRST:
        return _WORST_FIRST.index(finding.kind), finding.kind
    return len(_WORST_FIRST), finding.kind


def _plan_runs(sim: Simulation, seed: int, ticks: int, feet: list[Vec], pools: list[list[Vec]]) -> list[BotRun]:
    """Share the ticks among bots, which start at the spawn, on movers, and then in each pool of places in turn."""
    rng = random.Random(seed)
    lengths = [min(_RUN_TICKS, ticks - done) for done in range(0, ticks, _RUN_TICKS)]
    starts = [sim.spawn, *_starts_on_movers(sim, rng, len(lengths) // 3, feet)]
    for number in range(len(lengths)):
        pool = pools[number % len(pools)]
        starts.append(Spawn(rng.choice(pool), rng.randrange(360)))
    return [BotRun(f"{seed} {number}", starts[number], length) for number, length in enumerate(lengths)]


def _starts_on_movers(sim: Simulation, rng: random.Random, most: int, feet: list[Vec]) -> list[Spawn]:
    """Return a start on top of some of the movers that are in play, as they are at the first tick."""
    world = sim.world
    space = CapsuleQueries(world, sim.settings.radius, sim.settings.height, poses=MoverPoses(world))
    starts = []
    for number in rng.sample(sorted(world.movers), min(most, len(world.movers))):
        surroundings = grown(world.movers[number], _IN_PLAY)
        if not any(touching(surroundings, (*foot, *foot)) for foot in feet):
            continue
        on_top = standing_near(space, sim.settings, top_of(world.bodies[number].bounds()))
        if on_top:
            starts.append(Spawn(on_top, rng.randrange(360)))
    return starts


def _remarks_in_play(sim: Simulation, feet: list[Vec]) -> list[Finding]:
    """Return the remarks on the level's geometry, without those that are far from where the player can get."""
    places = np.array([sim.spawn.position, *feet])
    return [
        remark
        for remark in remarks_on(sim)
        if remark.kind in _REPORTED_ANYWHERE or _is_near(places, remark.position)
    ]


def _is_near(places: Floats, point: Vec) -> bool:
    distances = np.abs(places - point).max(axis=1)
    return bool(distances.min() <= _IN_PLAY)


def _distinct_indices(findings: Sequence[Finding]) -> list[int]:
    """Return the indices of the findings that do not repeat an earlier one nearby."""
    places: dict[tuple[str, frozenset[int]], list[Vec]] = {}
    kept = []
    for index, finding in enumerate(findings):
        known = places.setdefault((finding.kind, frozenset(finding.bodies)), [])
        if all(math.dist(place, finding.position) > _SAME_PLACE for place in known):
            known.append(finding.position)
            kept.append(index)
    return kept


def run_bot(sim: Simulation, bot_run: BotRun) -> CheckReport:
    """Let one bot roam, and report what it met."""
    character = sim.character("bot", bot_run.start)
    character.spawn = sim.spawn
    bot = Bot(character, bot_run.seed)
    detector = FaultDetector(character)
    falls = _FallWatcher(sim.world, character)
    report = CheckReport(bot_run.ticks)
    inputs: list[Controls] = []
    feet = [character.position]
    for _ in range(bot_run.ticks):
        controls = bot.controls()
        inputs.append(controls)
        character.tick(controls)
        feet.append(character.position if character.kcc.grounded else _IN_THE_AIR)
        report.states[character.state.name] += 1
        finding = detector.observe()
        if finding and len(report.faults) < _MOST_FAULTS:
            report.faults.append(Fault(finding, sim.script(inputs, bot_run.start)))
        if character.crushed_by:
            crush = Finding("crush", character.died_at, character.crushed_by, "a bot was crushed here")
            report.remarks.append(crush)
        if open_edge := falls.observe():
            report.remarks.append(open_edge)
    report.paths.append(np.array(feet[::_TRAIL_STEP]))
    if pit := falls.pit():
        report.remarks.append(pit)
    return report


class _FallWatcher:
    """Follows a character's falls, to notice when it leaves the level or ends up in a pit."""

    def __init__(self, world: World, character: Character) -> None:
        self._world = world
        self._character = character
        self._last_floor = character.kcc.floor
        self._flight: list[Vec] = []  # the foot on each tick since it last stood
        self._was_falling = False
        self._landing: Support | None = None  # where a deep fall ended, until it gets away from there

    def observe(self) -> Finding | None:
        """Take note of the last tick, and return a remark if the character fell out of the level in it."""
        character = self._character
        floor = character.kcc.floor
        remark = None
        if character.respawned or character.event == "teleported":
            if self._last_floor and not character.event:
                remark = self._open_edge(self._last_floor)
            self._last_floor = floor
            self._landing = None
            self._flight = []
        elif floor:
            self._stand_on(floor)
        else:
            self._flight.append(character.position)
        self._was_falling = character.state is State.Falling and not floor
        return remark

    def pit(self) -> Finding | None:
        """Return a remark if the character is still where a deep fall ended, and cannot get away."""
        landing = self._landing
        if not landing or _can_escape(self._character, landing.point):
            return None
        return Finding("pit", landing.point, (landing.body,), "a bot fell in, and found no way out")

    def _stand_on(self, floor: Support) -> None:
        if self._was_falling and self._last_floor and self._last_floor.point[1] - floor.point[1] >= _PIT_DEPTH:
            self._landing = floor
        elif self._landing and horizontal_distance(self._landing.point, floor.point) > _PIT_WIDTH:
            self._landing = None
        self._last_floor = floor
        self._flight = []

    def _open_edge(self, last_floor: Support) -> Finding:
        """Return a remark at the last ground that the bot passed over, since a jump may begin far from the edge."""
        detail = "a bot fell out of the level"
        for foot in reversed(self._flight):
            _, bottom, _, _, _, _ = self._world.bounds()
            above_bottom = max(0.0, foot[1] - bottom)
            if hit := self._world.ray(foot, DOWN, above_bottom):
                return Finding(OPEN_EDGE, hit.point, (hit.piece.body.id,), detail)
        return Finding(OPEN_EDGE, last_floor.point, (last_floor.body,), detail)


def _can_escape(character: Character, bottom: Vec) -> bool:
    """Return whether running, jumping and climbing in any direction gets a character away from where it landed."""
    tick_rate = character.kcc.settings.tick_rate
    ticks_between_jumps = round(tick_rate / 4 + 1)
    for degrees in range(0, 360, 30):
        double = character.copy()
        x, _, z = from_heading(math.radians(degrees))
        for tick in range(round(_ESCAPE_SECONDS * tick_rate)):
            double.tick(Controls((x, z), jump=tick % ticks_between_jumps == 0))
            if double.respawned or double.event:
                return True
            is_beyond = horizontal_distance(double.position, bottom) > _PIT_WIDTH
            is_on_another_level = abs(double.position[1] - bottom[1]) >= _PIT_DEPTH
            if double.kcc.grounded and (is_beyond or is_on_another_level):
                return True
    return False
