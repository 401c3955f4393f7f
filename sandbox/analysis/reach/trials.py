"""Trying proposed links with the real state machine."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from sandbox.analysis.reach.pilot import Plan, Style, Traverse, first_heading, fly
from sandbox.analysis.reach.places import Lip
from sandbox.analysis.reach.sight import is_clear
from sandbox.analysis.reach.walks import walks_to
from sandbox.geometry.vec import (
    Bounds,
    Vec,
    advance,
    bounds_of,
    grown,
    heading,
    horizontal,
    horizontal_distance,
    raised,
    sub,
    unit,
)
from sandbox.level.model import Spawn
from sandbox.player.states import State
from sandbox.sim.simulation import Simulation

_WALK_ON = 3.0  # metres from its goal within which a landing may be walked to it
_RUN_UP = 3.0  # metres further back from which a margin is measured, where there is room
_PATH_EVERY = 3  # ticks


class Proposal(NamedTuple):
    start: Vec
    goal: Vec
    lip: Lip
    leaving: bool  # the lip is the start's, and not the goal's
    traverse: Traverse | None = None


class Attempt(NamedTuple):
    """Proposals for one pair of regions, likeliest first, and how many of those in plain sight to try."""

    proposals: tuple[Proposal, ...]
    tries: int


class Flight(NamedTuple):
    plan: Plan
    kind: str  # "drop", "jump" or "grab"
    path: tuple[Vec, ...]
    takeoff: Vec | None  # where Jump was pressed
    on_target: bool


class Outcome(NamedTuple):
    flights: list[Flight]  # those that ended on the ground
    box: Bounds  # nothing outside this bears on them
    ticks: int


def attempt(sim: Simulation, job: Attempt) -> Outcome:
    flights, tried, ticks = [], 0, 0
    points = [point for each in job.proposals for point in each[:2]]
    for proposal in (each for each in job.proposals if _in_sight(sim, each)):
        for plan in _plans(sim, proposal):
            flight, path = try_plan(sim, plan)
            box = bounds_of(path)
            points += [box[:3], box[3:]]
            ticks += len(path)
            flights += [flight] if flight else []
            if flight and flight.on_target:
                tried = job.tries
                break
        tried += 1
        if tried >= job.tries:
            break
    return Outcome(flights, grown(bounds_of(points), 2 * sim.settings.height + sim.settings.hand_height), ticks)


def _in_sight(sim: Simulation, proposal: Proposal) -> bool:
    """A quick way to pass over proposals through walls and floors, which most are."""
    settings, (start, goal, lip, leaving, traverse) = sim.settings, proposal
    low = min(settings.step_height + settings.radius, settings.height - settings.radius)
    over = raised(advance(lip.point, lip.out, settings.radius), low)
    near, far = (start, goal) if leaving else (goal, start)

    clear = partial(is_clear, sim.world)
    if traverse:
        over = advance(lip.point, lip.out, settings.radius)
    elif not clear(raised(near, low), over):
        return False
    high = raised(far, settings.height - settings.radius)
    return clear(over, high) or clear(over, (far[0], max(over[1], high[1]), far[2]), high)


def _plans(sim: Simulation, proposal: Proposal) -> Iterator[Plan]:
    start, goal, lip, leaving, traverse = proposal
    styles: Sequence[Style] = ("drop", "brink") if leaving else ("now", "brink")
    if not leaving and horizontal_distance(start, lip.point if traverse else goal) > 2 * sim.settings.height:
        styles = ("brink", "now")
    for style in (*styles, "late") if sim.settings.coyote_time else styles:
        yield Plan(start, goal, None if leaving else lip, style, traverse)


def try_plan(sim: Simulation, plan: Plan) -> tuple[Flight | None, list[Vec]]:
    """The flight, if it ends on the ground, and the foot at each tick."""
    character = sim.character("pilot", Spawn(plan.start))
    character.data.facing = heading(first_heading(character, plan))
    path, states, takeoff = [character.position], set(), None
    for controls in fly(character, plan):
        character.tick(controls)
        states.add(character.state)
        if character.respawned:
            return None, path
        path.append(character.position)
        if takeoff is None and controls.jump:
            takeoff = character.position
    if not character.kcc.grounded or not states & {State.Falling, State.Climbing}:
        return None, path
    kind = "grab" if states & {State.Climbing, State.Hanging} else "jump" if State.Jumping in states else "drop"
    end = character.position
    on_target = horizontal_distance(end, plan.goal) <= _WALK_ON and walks_to(character.kcc, end, plan.goal)
    takeoff = takeoff if State.Jumping in states else None
    return Flight(plan, kind, (*path[:-1:_PATH_EVERY], end), takeoff, on_target), path


def margin(sim: Simulation, flight: Flight) -> tuple[float, float] | None:
    """How many seconds earlier and later than in this flight Jump may be pressed. None if it has no jump."""
    if flight.takeoff is None:
        return None
    settings, kcc = sim.settings, sim.player.copy().kcc
    goal = flight.plan.goal if flight.on_target else flight.path[-1]
    plan, stride = flight.plan._replace(goal=goal, style="brink"), settings.run_speed * settings.dt
    back = unit(horizontal(sub(plan.start, plan.lip.point if plan.lip else goal)))
    for strides in (round(share * _RUN_UP / stride) for share in (1, 0.5, 0.2)):
        behind = advance(plan.start, back, strides * stride)
        if walks_to(kcc, plan.start, behind):
            plan = plan._replace(start=kcc.position)
            break
    usual = max(0, round(horizontal_distance(plan.start, flight.takeoff) / stride) - 1)

    def works(press: int) -> bool:
        tried, _ = try_plan(sim, plan._replace(press=press))
        return bool(tried and tried.on_target and tried.takeoff)

    counts = []
    for way in (-1, 1):
        count = 0
        while count < settings.tick_rate and usual + way * (count + 1) >= 0 and works(usual + way * (count + 1)):
            count += 1
        counts.append(count * settings.dt)
    return counts[0], counts[1]
