"""Turns a crossing into a leap. The first tries are the plainest that leave a margin, and later ones vary."""

import math
from dataclasses import replace

import numpy as np

from sandbox.analysis.explore.crossings import Crossing, NodeKind, Proposer
from sandbox.analysis.explore.ranges import range_of
from sandbox.analysis.explore.seam import (
    STILL_GROUND,
    Abilities,
    Anchor,
    Flight,
    Goal,
    Leap,
    Press,
    Technique,
    Until,
)
from sandbox.analysis.explore.terrain import Terrain
from sandbox.analysis.explore.throws import Throw
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import Vec, advance, raised, vec

_SAFE_SHARE = 0.8  # of a technique's range, which a first try may need
_SAFE_RISE = 0.2  # metres by which a first try clears its landing
PLAIN_TRIES = 2  # of a crossing, before its leaps begin to vary at random
_WAIT_STEPS = 6  # Each try waits for a platform at another of this many distances.
_LADDER_PUSH = 1.5  # metres beyond a ladder at which the player aims
_FOR_EVER = 1000.0  # seconds
_LONGEST_STRIDE = 0.2  # seconds of running between a landing and the next takeoff
_LONGEST_RUN_UP = 2.5  # times the usual one
_INSIDE = 1.0  # metres by which a landing is inside its region


class Aimer:
    """Makes the leaps for one terrain."""

    def __init__(
        self, terrain: Terrain, abilities: Abilities, proposer: Proposer, rng: np.random.Generator
    ) -> None:
        self._terrain = terrain
        self._abilities = abilities
        self._proposer = proposer
        self._rng = rng

    def leap_from_region(self, crossing: Crossing) -> Leap:
        """Return the next leap to try for a crossing that begins on the ground."""
        is_varied = crossing.tries >= PLAIN_TRIES
        noise = min(0.06 * crossing.tries, 0.4) if is_varied else 0.0
        sites, strains = self._proposer.takeoffs_for(crossing)
        number = _easiest(crossing, strains + noise * self._rng.random(len(strains)))
        place = int(sites.places[number])
        point = sites.points[number]
        aims = self._aims(crossing, point, self._terrain.anchor(self._terrain.inward(place, 2)))
        flight = self._flight(crossing, aims, point, 0.0)
        ahead = self._proposer.landing_points[crossing.landing] - point
        gap, rise = self._proposer.gap_and_rise(point, crossing.landing)
        run_up = self._abilities.run_up
        if is_varied or (gap < 1 and rise > 0):
            run_up *= self._rng.choice((0.0, 0.5, 1.0, 1.5)) if is_varied else 0.3
        start = self._terrain.straight_on(place, self._level_direction(-ahead), run_up)
        takeoff = self._terrain.anchor(place)
        overshoot = 1.5 * self._terrain.cell if gap > 1 and self._terrain.depth[place] == 0 else 0.0
        if is_varied and self._rng.random() < 0.4:
            overshoot = -self._rng.uniform(0.0, min(run_up, 2.0))
        return Leap(
            self._terrain.anchor(start),
            takeoff,
            self._with_ride(crossing, flight, point),
            overshoot,
            self._wait(crossing, takeoff, point, aims[0]),
        )

    def leap_from_aid(self, crossing: Crossing, throw: Throw) -> Leap:
        """Return the next leap to try for a crossing that goes on from an aid."""
        number = _easiest(crossing, self._proposer.strains_from(crossing, throw.points))
        if crossing.tries >= PLAIN_TRIES:
            number = int(self._rng.integers(min(number + 2, len(throw.points))))
        aims = self._aims(crossing, throw.points[number], throw.leap.start)
        flight = self._flight(crossing, aims, throw.points[number], float(throw.seconds[number]))
        aid = self._proposer.aids[crossing.origin]
        if aid.has_button:
            flight = replace(flight, hesitation=self._hesitation(aid, throw.leap, crossing.tries))
        if aid.is_lift:  # A second press of its button, if it has one, may do something new or may send it back.
            flight = replace(flight, presses_again=crossing.tries % 2 == 0)
        is_beside_ground = len(throw.leap.flights) == 1 and crossing.origin.kind is NodeKind.AID
        uses_boost = crossing.tries % 3 != 2  # in two tries of three
        runs_through = crossing.tries % 2 == 1  # in every other try
        if throw.boosted_jump and uses_boost:
            flight = self._with_boosted_jump(flight, throw.boosted_jump, crossing.tries)
        elif is_beside_ground and runs_through:
            return self._leap_through(crossing, throw, flight)
        return throw.followed_by(aid.thing, *self._with_ride(crossing, flight, throw.points[number]))

    def _hesitation(self, aid: Goal, approach: Leap, tries: int) -> float:
        """Return how long to run in an aid before its button is pressed.

        What worked at an earlier aid of the same leap is tried first. Later tries alternate between a time near
        that one and a random time.
        """
        earlier = [flight.hesitation for flight in approach.flights if flight.hesitation]
        if tries == 0:
            return earlier[-1] if earlier else 0.0
        if earlier and tries % 2 == 1:
            return earlier[-1] * self._rng.uniform(0.7, 1.3)
        crossing_time = 2 * max(aid.half_size) / self._abilities.run_speed
        return self._rng.uniform(0.0, crossing_time)

    def _with_boosted_jump(self, flight: Flight, jump: Flight, tries: int) -> Flight:
        """Return a flight with the presses of a boosted jump. Later tries make fewer of them, or sooner."""
        presses = jump.presses
        if tries and presses:
            haste = self._rng.uniform(0.0, 0.5) * presses[0].start
            count = self._rng.integers(1, len(presses) + 1)
            presses = tuple(replace(press, start=press.start - haste) for press in presses[:count])
        return replace(flight, presses=presses, held=jump.held, coast=0.0)

    def leap_after(self, crossing: Crossing, arrival: Leap, landing: Anchor) -> Leap:
        """Return a leap that lands in a crossing's region and goes straight on, with no rest there."""
        foot = np.array(landing.point)
        stride = self._rng.uniform(0.0, _LONGEST_STRIDE)
        flight = self._flight(crossing, self._aims(crossing, foot, arrival.start), foot, stride)
        return replace(arrival, flights=(*arrival.flights, *self._with_ride(crossing, flight, foot)))

    def _leap_through(self, crossing: Crossing, throw: Throw, onward: Flight) -> Leap:
        """Return a leap that runs at an aid in line with the landing, since the player may keep that speed."""
        terrain = self._terrain
        aid = self._proposer.aids[crossing.origin]
        middle = np.array(aid.anchor.point)
        back = self._level_direction(middle - self._proposer.landing_points[crossing.landing])
        behind = middle + np.multiply(back, np.abs(np.multiply(back, aid.half_size)).sum())
        places = np.flatnonzero(terrain.region == terrain.region_of(throw.leap.start))
        takeoff = int(places[np.linalg.norm(terrain.feet[places] - behind, axis=1).argmin()])
        start = terrain.straight_on(takeoff, back, self._abilities.run_up * self._rng.uniform(1.0, _LONGEST_RUN_UP))
        approach = replace(throw.leap.flights[0], aims=(aid.anchor,), brake=0.0, until=Until.AID, aid=aid.thing)
        flights = (approach, *self._with_ride(crossing, onward, middle))
        return Leap(terrain.anchor(start), terrain.anchor(takeoff), flights)

    def _with_ride(self, crossing: Crossing, flight: Flight, start: Floats) -> tuple[Flight, ...]:
        """Return a flight, and after it the way up its ladder or along on its lift, if it leads to one."""
        thing = self._proposer.landing_things[crossing.landing]
        if thing is None or not (thing.is_lift or crossing.target.kind is NodeKind.LADDER):
            return (flight,)
        approach = replace(flight, aims=flight.aims[:1], until=Until.AID, aid=thing.thing)
        if thing.is_lift:
            return approach, Flight(
                approach.aims, brake=self._abilities.ground_brake, until=Until.REST, aid=thing.thing
            )
        return approach, self._climb(thing, start, crossing.tries)

    def _climb(self, ladder: Goal, start: Floats, tries: int) -> Flight:
        """Return a flight up a ladder. Games differ in what climbs one, so each try presses something else."""
        half_width, half_height, half_depth = ladder.half_size
        ahead = np.array(ladder.anchor.point) - start
        if half_width < 0.7 * half_depth:
            ahead[2] = 0.0
        elif half_depth < 0.7 * half_width:
            ahead[0] = 0.0
        top = raised(ladder.anchor.point, half_height)
        aim = Anchor(advance(top, self._level_direction(ahead), _LADDER_PUSH))
        ways = [Flight((aim,), until=Until.TOP)]
        if self._abilities.forward:
            ways.append(Flight((aim,), held=(self._abilities.forward,), coast=_FOR_EVER, until=Until.TOP))
        ways += [Flight((aim,), held=(button,), until=Until.TOP) for button in self._abilities.buttons]
        return ways[tries // 2 % len(ways)]  # Each way gets two tries.

    def _wait(self, crossing: Crossing, takeoff: Anchor, point: Floats, aim: Anchor) -> float:
        """Return how near a moving platform must have come, or zero if there is none to wait for."""
        carriers = self._terrain.survey.carriers
        if takeoff.carrier not in carriers and aim.carrier not in carriers:
            return 0.0
        end = np.array(aim.point)
        if self._proposer.landing_things[crossing.landing] is None:
            landing = crossing.landing
            end += (
                self._proposer.landing_points[landing] - self._terrain.feet[self._proposer.landing_places[landing]]
            )
        return float(np.linalg.norm(end - point)) + 0.3 + 0.4 * (crossing.tries % _WAIT_STEPS)

    def _aims(self, crossing: Crossing, start: Floats, home: Anchor) -> tuple[Anchor, ...]:
        """Return the landing, or a thing and then the ground to come down on."""
        thing = self._proposer.landing_things[crossing.landing]
        if thing is None:
            place = int(self._proposer.landing_places[crossing.landing])
            ahead = self._level_direction(self._proposer.landing_points[crossing.landing] - start)
            inside = _INSIDE * self._rng.uniform(0.5, 3.0) if crossing.tries >= PLAIN_TRIES else _INSIDE
            place = self._terrain.straight_on(place, ahead, inside)
            return (self._terrain.anchor(self._terrain.inward(place, 1)),)
        if thing.is_floor:
            return (thing.anchor,)
        return _nearest_part(thing, start), self._ground_near(thing, home)

    def _ground_near(self, thing: Goal, home: Anchor) -> Anchor:
        """Return a safe place under or beside a thing."""
        offsets = self._terrain.feet - thing.anchor.point
        costs = np.hypot(offsets[:, 0], offsets[:, 2]) + 0.3 * np.abs(offsets[:, 1])
        is_usable = (offsets[:, 1] < 0.2) & (self._terrain.survey.carrier == STILL_GROUND)
        costs = np.where(is_usable, costs, math.inf)
        if not np.isfinite(costs.min(initial=math.inf)):
            return home
        return self._terrain.anchor(self._terrain.inward(int(costs.argmin()), 1))

    def _flight(self, crossing: Crossing, aims: tuple[Anchor, ...], start: Floats, delay: float) -> Flight:
        gap, rise = self._proposer.gap_and_rise(start, crossing.landing)
        technique = self._technique(gap, rise, crossing.tries)
        presses = tuple(replace(press, start=press.start + delay) for press in technique.presses)
        brake = self._abilities.air_brake
        if crossing.tries < PLAIN_TRIES:
            return Flight(aims, presses, technique.held, 0.0, brake if crossing.tries == 0 else 0.4 * brake)
        rng = self._rng
        stretch = rng.uniform(0.75, 1.2)
        presses = tuple(Press(press.action, press.start * stretch, press.seconds * stretch) for press in presses)
        if self._abilities.spare_buttons and rng.random() < 0.35:
            spare = str(rng.choice(self._abilities.spare_buttons))
            presses += (Press(spare, delay + float(rng.choice((0.0, 0.25, 0.5))), float(rng.choice((0.1, 2.0)))),)
        coast = rng.uniform(0.1, 0.5) + delay * rng.random() if rng.random() < 0.3 else 0.0
        return Flight(aims, presses, technique.held, coast, brake * float(rng.choice((0.0, 0.4, 1.0))))

    def _technique(self, gap: float, rise: float, tries: int) -> Technique:
        """Return the plainest technique with a margin at first, then the strongest, and then any that might do."""
        techniques = self._abilities.techniques
        rises = np.array((rise + _SAFE_RISE, rise))
        ranges = [range_of(technique, rises) for technique in techniques]
        if tries == 0:
            for technique, (safe_range, _) in zip(techniques, ranges):
                if (
                    safe_range > 0
                    and gap <= _SAFE_SHARE * safe_range
                    and (technique.presses or rise < -0.3 or gap < 0.1)
                ):
                    return technique
        best = max(
            range(len(techniques)), key=lambda number: (ranges[number][1], techniques[number].arc[:, 1].max())
        )
        if tries < PLAIN_TRIES:
            return techniques[best]
        able = [number for number, pair in enumerate(ranges) if pair[1] > 0 and pair[1] >= 0.85 * gap]
        return techniques[int(self._rng.choice([*able, best]))]

    def _level_direction(self, offset: Floats) -> Vec:
        """Return the horizontal direction of an offset (3,), or any direction if it has none."""
        x, _, z = offset.tolist()
        if math.hypot(x, z) < 0.05:
            x, z = self._rng.normal(size=2).tolist()
        length = math.hypot(x, z)
        return x / length, 0.0, z / length


def _easiest(crossing: Crossing, strains: Floats) -> int:
    """Return the number of the start with the least strain, among those with a clear way if there are any."""
    if crossing.starts is None or crossing.is_blocked:
        return int(strains.argmin())
    return int(crossing.starts[strains[crossing.starts].argmin()])


def _nearest_part(thing: Goal, start: Floats) -> Anchor:
    """Return the middle of a small thing, or a point just inside the near side of a large one."""
    room = np.maximum(np.array(thing.half_size) - _INSIDE, 0.0)
    if room.max() < _INSIDE:
        return thing.anchor
    middle = np.array(thing.anchor.point)
    return Anchor(vec(np.clip(start, middle - 0.7 * room, middle + 0.7 * room).tolist()))
