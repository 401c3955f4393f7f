"""Let seeded bots roam a level, and report faults of the controller and remarks on the level."""

import math
import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from sandbox.analysis.bots import Bot
from sandbox.analysis.reach.solver import Reach
from sandbox.analysis.remarks import remarks_on
from sandbox.analysis.stages import stages
from sandbox.analysis.workers import Workers
from sandbox.edges.index import Progress
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import (
    DOWN,
    Vec,
    from_heading,
    grown,
    horizontal_distance,
    top_of,
    touching,
)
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
_PIT = (1.0, 4.0)  # a pit is at least this deep, and nowhere further across than this
_EFFORT = 0.25  # of the search for where the player can get
_TICKS_PER_BODY = 50  # about what that search costs, for the progress bar
_IN_PLAY = 3.0  # metres from there, past which a remark is about the roof or the outside
_ANYWHERE = (
    "deadly spawn",
    "deadly teleport",
    "spawn inside a body",
    "teleport into a body",
    "teleport in a teleporter",
    "duplicate bodies",
)
_WORST_FIRST = (
    "passing through",
    "sinking",
    "thrown",
    "walker falls",
    "stuck",
    "lost speed",
    "jitter",
    *_ANYWHERE[:-1],
    "crush",
    "pit",
    OPEN_EDGE,
)
_SAME_PLACE = 2.0  # findings of one kind and the same bodies this close together are one


@dataclass(frozen=True, slots=True)
class BotRun:
    seed: str
    start: Spawn
    ticks: int


@dataclass(frozen=True, slots=True)
class Fault:
    finding: Finding
    script: Script  # it ends on the tick of the fault


@dataclass
class CheckReport:
    ticks: int = 0
    bots: int = 0
    faults: list[Fault] = field(default_factory=list)
    remarks: list[Finding] = field(default_factory=list)
    states: Counter[str] = field(default_factory=Counter)  # ticks spent in each
    paths: list[Floats] = field(default_factory=list, compare=False)  # (N, 3) of each bot; NaN in the air


def check(
    workers: Workers, seed: int = 0, ticks: int = DEFAULT_TICKS, progress: Progress | None = None
) -> CheckReport:
    counts = [min(_RUN_TICKS, ticks - done) for done in range(0, ticks, _RUN_TICKS)]
    sim, rng = workers.sim, random.Random(seed)
    searching, roaming = stages(progress, (1 + _TICKS_PER_BODY * len(sim.world.bodies), ticks))
    stood = Reach(sim).stood_on(workers, _EFFORT, searching)
    feet = [place.foot for place in stood] or [sim.spawn.position]
    # Faults live at ledges and walls, so open floor gets few of the starts.
    pools = [
        feet,
        *(pool for pool in ([p.foot for p in stood if p.lips], [p.foot for p in stood if not p.plain]) if pool),
    ]
    starts = [sim.spawn, *_on_movers(sim, rng, len(counts) // 3, feet)]
    starts += [Spawn(rng.choice(pools[n % len(pools)]), rng.randrange(360)) for n in range(len(counts))]
    bot_runs = [BotRun(f"{seed} {n}", start, count) for n, (start, count) in enumerate(zip(starts, counts))]
    places = np.array([sim.spawn.position, *feet])
    whole = CheckReport(
        bots=len(bot_runs),
        remarks=[each for each in remarks_on(sim) if each.kind in _ANYWHERE or _is_near(places, each.position)],
    )
    for part in workers.map(run_bot, bot_runs):
        whole.ticks += part.ticks
        whole.faults += part.faults
        whole.remarks += part.remarks
        whole.states += part.states
        whole.paths += part.paths
        roaming(whole.ticks / ticks)
    whole.faults = [whole.faults[index] for index in _distinct(fault.finding for fault in whole.faults)]
    whole.remarks = [whole.remarks[index] for index in _distinct(whole.remarks)]
    whole.faults.sort(key=lambda fault: severity(fault.finding))
    whole.remarks.sort(key=severity)
    return whole


def severity(finding: Finding) -> tuple[int, str]:
    """The worst sort first, and those of one kind together."""
    return _WORST_FIRST.index(finding.kind) if finding.kind in _WORST_FIRST else len(_WORST_FIRST), finding.kind


def _is_near(places: Floats, point: Vec) -> bool:
    return bool(np.abs(places - point).max(axis=1).min() <= _IN_PLAY)


def _distinct(findings: Iterable[Finding]) -> list[int]:
    places: dict[object, list[Vec]] = {}
    kept = []
    for index, finding in enumerate(findings):
        known = places.setdefault((finding.kind, frozenset(finding.bodies)), [])
        if all(math.dist(place, finding.position) > _SAME_PLACE for place in known):
            known.append(finding.position)
            kept.append(index)
    return kept


def _on_movers(sim: Simulation, rng: random.Random, most: int, feet: list[Vec]) -> list[Spawn]:
    """A place on top of each mover that is in play, as it is at the first tick."""
    places = []
    space = CapsuleQueries(sim.world, sim.settings.radius, sim.settings.height, poses=MoverPoses(sim.world))
    for number in rng.sample(sorted(sim.world.movers), min(most, len(sim.world.movers))):
        box = grown(sim.world.movers[number], _IN_PLAY)
        near = any(touching(box, (*foot, *foot)) for foot in feet)
        if near and (foot := standing_near(space, sim.settings, top_of(sim.world.bodies[number].bounds()))):
            places.append(Spawn(foot, rng.randrange(360)))
    return places


def run_bot(sim: Simulation, bot_run: BotRun) -> CheckReport:
    character = sim.character("bot", bot_run.start)
    character.spawn = sim.spawn
    bot, detector, report = Bot(character, bot_run.seed), FaultDetector(character), CheckReport(bot_run.ticks)
    held: list[Controls] = []
    feet = [character.position]
    flight: list[Vec] = []  # since it last stood
    stood, landed, fell = character.kcc.floor, None, False
    for _ in range(bot_run.ticks):
        held.append(bot.controls())
        character.tick(held[-1])
        feet.append(character.position if character.kcc.grounded else (math.nan,) * 3)
        report.states[character.state.name] += 1
        if (finding := detector.observe()) and len(report.faults) < 10:
            report.faults.append(Fault(finding, sim.script(held, bot_run.start)))
        floor = character.kcc.floor
        if character.crushed_by:
            report.remarks.append(
                Finding("crush", character.died_at, character.crushed_by, "a bot was crushed here")
            )
        if character.respawned or character.event == "teleported":
            if stood and not character.event:
                report.remarks.append(_open_edge(sim.world, stood, flight))
            stood, landed, flight = floor, None, []
        elif floor:
            if fell and stood and stood.point[1] - floor.point[1] >= _PIT[0]:
                landed = floor
            elif landed and horizontal_distance(landed.point, floor.point) > _PIT[1]:
                landed = None
            stood, flight = floor, []
        else:
            flight.append(character.position)
        fell = character.state is State.Falling and not floor
    report.paths.append(np.array(feet[::_TRAIL_STEP]))
    if landed and not _can_escape(character, landed.point):
        report.remarks.append(Finding("pit", landed.point, (landed.body,), "a bot fell in, and found no way out"))
    return report


def _open_edge(world: World, stood: Support, flight: list[Vec]) -> Finding:
    """At the last ground that the bot passed over, which a jump may have begun far from."""
    point, body = stood.point, stood.body
    for foot in reversed(flight):
        if hit := world.ray(foot, DOWN, max(0.0, foot[1] - world.bounds()[1])):
            point, body = hit.point, hit.piece.body.id
            break
    return Finding(OPEN_EDGE, point, (body,), "a bot fell out of the level")


def _can_escape(character: Character, bottom: Vec) -> bool:
    """Whether running, jumping and climbing in any direction gets a character away from where it landed."""
    rate = character.kcc.settings.tick_rate
    for angle in range(0, 360, 30):
        double, (x, _, z) = character.copy(), from_heading(math.radians(angle))
        for tick in range(round(4 * rate)):
            double.tick(Controls((x, z), jump=tick % round(rate / 4 + 1) == 0))
            away = (
                horizontal_distance(double.position, bottom) > _PIT[1]
                or abs(double.position[1] - bottom[1]) >= _PIT[0]
            )
            if double.respawned or double.event or (away and double.kcc.grounded):
                return True
    return False
