"""A script that gets the player to a point. It is made by playing it, so it is known to work."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from sandbox.analysis.reach.ground import Ground
from sandbox.analysis.reach.pilot import fly, steer, toward
from sandbox.analysis.reach.places import stand
from sandbox.analysis.reach.result import Link, ReachMap
from sandbox.analysis.reach.walks import THERE, walks_to
from sandbox.geometry.vec import DOWN, Vec, from_heading, horizontal_distance, raised
from sandbox.player.data import Controls
from sandbox.player.states import State
from sandbox.sim.character import Character

CLOSE_ENOUGH = 0.5  # metres
_LINK_COST = 4.0  # metres of walking that are preferred to one link
_LOOK_AHEAD = (10, 5, 2)  # places of a path that are skipped where the straight way works
_MOST_PLANS = 12
_CREEP = 1e-5  # an input that leaves nothing to coast on: without any, a runner keeps its speed

_Leg = tuple[int, Link | None]  # a place, and the link that leads to it


class Route(NamedTuple):
    controls: list[Controls]
    end: Vec
    miss: float  # metres from the point that was asked for

    @property
    def arrives(self) -> bool:
        return self.miss <= CLOSE_ENOUGH


class _Driver:
    """Plays a double of a character, and keeps what it pressed."""

    def __init__(self, character: Character) -> None:
        self.character = character.copy()
        self.controls: list[Controls] = []
        self.prober = character.copy().kcc

    def press(self, controls: Controls) -> None:
        self.controls.append(controls)
        self.character.tick(controls)

    def rest(self) -> bool:
        """Come to stand where it is."""
        character = self.character
        if character.state is State.Running:
            self.press(toward(from_heading(character.data.facing), _CREEP))
        for _ in range(round(20 * character.kcc.settings.tick_rate)):
            if character.machine.curr is State.Idle and character.machine.next is None:
                return True
            self.press(Controls(jump=character.state is State.Hanging and not character.data.controls.jump))
        return False

    def walk_to(self, goal: Vec, within: float = 1e-6) -> bool:
        character, settings = self.character, self.character.kcc.settings
        ticks = (2 * horizontal_distance(character.position, goal) / settings.run_speed + 1) * settings.tick_rate
        for _ in range(round(ticks)):
            if not character.kcc.grounded or horizontal_distance(character.position, goal) <= within:
                break
            self.press(steer(character, goal, settings.run_speed))
            if character.machine.refused_move:
                break
        there = (
            horizontal_distance(character.position, goal) <= THERE
            and abs(character.position[1] - goal[1]) <= settings.radius
        )
        return there and character.kcc.grounded


def find_route(ground: Ground, reach: ReachMap, character: Character, point: Vec) -> Route:
    """The route from where a character is. If it does not arrive, it is the nearest miss."""
    banned: set[tuple[int, int]] = set()
    best = Route([], character.position, math.dist(character.position, point))
    for plan in range(_MOST_PLANS):
        driver = _Driver(character)
        start = ground.locate(driver.prober, driver.character.position) if driver.rest() else None
        if start is None:
            break
        spot, wanted = _spot_under(ground, driver, point)
        legs = _path(ground, reach, start, wanted, point, banned)
        failed = _follow(ground, driver, legs, shortcuts=plan == 0)
        if failed is None:
            route = _finish(driver, spot if legs[-1][0] == wanted else None, point)
            return route if route.miss <= best.miss else best
        if plan:
            banned.add(failed)
    return best


def _spot_under(ground: Ground, driver: _Driver, point: Vec) -> tuple[Vec | None, int | None]:
    """Where the capsule stands for a point, and the place from which that is walked to."""
    kcc = driver.prober
    hits = (kcc.world.ray(raised(point, lift), DOWN, 2 * kcc.settings.height) for lift in (0.01, CLOSE_ENOUGH))
    spot = next((foot for hit in hits if hit and hit.distance and (foot := stand(kcc, hit.point))), None)
    return spot, ground.locate(kcc, spot, arriving=True) if spot else None


def _path(
    ground: Ground, reach: ReachMap, start: int, wanted: int | None, point: Vec, banned: set[tuple[int, int]]
) -> list[_Leg]:
    """The cheapest way to the wanted place or, if there is none, to the place nearest the point."""
    links = defaultdict(list)
    for link in reach.links:
        if link.flight:
            links[link.start].append(link)

    def ways(place: int) -> Iterator[_Leg]:
        yield from ((other, None) for other in sorted(ground.walks[place]))
        yield from ((link.end, link) for link in links[place])

    came: dict[int, tuple[int, Link | None]] = {}
    order = count(1)
    heap: list[tuple[float, int, int, int, Link | None]] = [(0.0, 0, start, start, None)]
    while heap and wanted not in came:
        cost, _, place, previous, via = heapq.heappop(heap)
        if place not in came:
            came[place] = previous, via
            for other, way in ways(place):
                if other not in came and (place, other) not in banned:
                    length = math.dist(ground.places[place].foot, ground.places[other].foot) + _LINK_COST * bool(
                        way
                    )
                    heapq.heappush(heap, (cost + length, next(order), other, place, way))
    place = (
        wanted
        if wanted is not None and wanted in came
        else min(came, key=lambda each: math.dist(ground.places[each].foot, point))
    )
    legs: list[_Leg] = []
    while place != start:
        legs.append((place, came[place][1]))
        place = came[place][0]
    return [(start, None), *reversed(legs)]


def _follow(ground: Ground, driver: _Driver, legs: list[_Leg], shortcuts: bool) -> tuple[int, int] | None:
    """Returns the two places of the leg that went wrong, if one did."""
    at = 0
    while at < len(legs):
        place, link = legs[at]
        if link and link.flight:
            driver.rest()
            for controls in fly(driver.character, link.flight.plan):
                driver.press(controls)
            driver.rest()
        elif shortcuts:
            for ahead in (min(at + skip, len(legs) - 1) for skip in _LOOK_AHEAD):
                foot = ground.places[legs[ahead][0]].foot
                if not any(way for _, way in legs[at : ahead + 1]) and walks_to(
                    driver.prober, driver.character.position, foot
                ):
                    at, place = ahead, legs[ahead][0]
                    break
        if not driver.walk_to(ground.places[place].foot):
            return legs[max(at - 1, 0)][0], place
        at += 1
    return None


def _finish(driver: _Driver, spot: Vec | None, point: Vec) -> Route:
    """Walk the last bit. If the point is in the air, jump, and end the script at the nearest tick."""
    character = driver.character
    if spot:
        driver.walk_to(spot)
    driver.rest()
    best = Route(list(driver.controls), character.position, math.dist(character.position, point))
    if not best.arrives:
        settings = character.kcc.settings
        for tick in range(round(3 * settings.tick_rate)):
            driver.press(steer(character, point, settings.walk_speed)._replace(jump=tick == 0))
            if (miss := math.dist(character.position, point)) < min(best.miss, CLOSE_ENOUGH):
                best = Route(list(driver.controls), character.position, miss)
            if character.state is State.Landing:
                break
    return best
