"""Makes up leaps at random, with every button, to find the moves that no measurement has shown."""

import numpy as np

from sandbox.analysis.explore.seam import Abilities, Anchor, Flight, Goal, Leap, Press, taps
from sandbox.analysis.explore.terrain import Terrain
from sandbox.geometry.vec import add, vec

_USUAL_DISTANCE = 4.0  # metres by which a takeoff is typically further from the goal than the nearest one
_DETOUR = 4.0  # metres by which a flight may be aimed to one side of the goal
_LONGEST_PRESSING = 2.5  # seconds
_MOST_FLIGHTS = 3  # A game may give a higher jump for each that follows at once on a landing.


def scramble(
    terrain: Terrain, abilities: Abilities, regions: set[int], goal: Goal, rng: np.random.Generator
) -> Leap:
    """Return a random leap toward a goal, from a place near it in one of some regions."""
    places = np.flatnonzero(np.isin(terrain.region, sorted(regions)))
    distances = np.linalg.norm(terrain.feet[places] - goal.anchor.point, axis=1)
    wanted_distance = distances.min() + rng.exponential(_USUAL_DISTANCE)
    takeoff = int(places[np.argmin(np.abs(distances - wanted_distance) + rng.random(len(places)))])
    x, _, z = (terrain.feet[takeoff] - goal.anchor.point).tolist()
    away = np.array((x, 0.0, z)) / max(np.hypot(x, z), 1e-6)
    start = terrain.straight_on(takeoff, vec(away.tolist()), abilities.run_up * rng.uniform(0.0, 2.0))
    flights = [_flight(abilities, goal, rng) for _ in range(rng.integers(1, _MOST_FLIGHTS + 1))]
    return Leap(terrain.anchor(start), terrain.anchor(takeoff), tuple(flights))


def _flight(abilities: Abilities, goal: Goal, rng: np.random.Generator) -> Flight:
    """Return one of the known techniques, with some random presses added."""
    technique = abilities.techniques[rng.integers(len(abilities.techniques))]
    presses = technique.presses
    for button in abilities.buttons:
        if rng.random() < 1 / len(abilities.buttons):
            presses = _with_random_use(presses, button, rng)
    aim = goal.anchor
    if rng.random() < 0.3:
        x, z = rng.uniform(-_DETOUR, _DETOUR, 2).tolist()
        aim = Anchor(add(aim.point, (x, 0.0, z)))
    return Flight((aim,), presses, technique.held, brake=abilities.air_brake * rng.random())


def _with_random_use(presses: tuple[Press, ...], button: str, rng: np.random.Generator) -> tuple[Press, ...]:
    """Return presses in which a button is tapped again and again, or pressed once, from a random moment."""
    start = 0.0 if rng.random() < 0.4 else rng.uniform(0.0, 1.0)
    if rng.random() < 0.5:
        others = tuple(press for press in presses if press.action != button)
        return others + taps(button, start, _LONGEST_PRESSING, rng.uniform(0.15, 0.6))
    return (*presses, Press(button, start, rng.uniform(0.05, _LONGEST_PRESSING)))
