"""The leaps to play for one aim. Those that use the fewest moves come first."""

import math
import random
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.aiming import Aim
from sandbox.analysis.reach.actions.data import Leap, Press
from sandbox.analysis.reach.actions.envelope import Arc, Envelope, run_up_length
from sandbox.analysis.reach.actions.leaping import seconds_to
from sandbox.analysis.reach.actions.sight import chimneys, wall_depth
from sandbox.analysis.reach.actions.trial import Trial
from sandbox.analysis.reach.grading.slack import wall_range
from sandbox.geometry.vec import ZERO, advance, dot, horizontal_distance, lerp, norm, raised, sub

_KICK_DELAY = 2  # ticks from meeting a wall to the first try at jumping off it

Group = list[Leap]  # alternatives of one technique, of which the first that works is enough


class Techniques:
    def __init__(self, trial: Trial, envelope: Envelope, aim: Aim, thorough: bool) -> None:
        self._trial, self._envelope, self._aim, self._thorough = trial, envelope, aim, thorough
        self._settings = settings = envelope.settings
        self._gap, self._rise, via = aim.gap, aim.rise, aim.leap.via
        if via:
            start = raised(advance(aim.edge, aim.ahead, -aim.gap), -aim.rise)
            side = (min(max(start[0], via.box[0]), via.box[3]), 0.0, min(max(start[2], via.box[2]), via.box[5]))
            self._gap = max(
                0.0, horizontal_distance(start, side) - via.radius - settings.radius * (not via.by_foot)
            )
            self._rise = via.box[1] - via.radius - settings.height * (not via.by_foot) - start[1]

    def __iter__(self) -> Iterator[Group]:
        if not self._aim.leap.start:
            yield from self._in_flight()
            return
        best, hope = -math.inf, config.RANGE_TOLERANCE if self._thorough else config.RANGE_TOLERANCE / 2
        for arcs in self._envelope.techniques:
            arc = max(arcs, key=self._spare)
            spare = self._spare(arc)
            # More moves are worth a try if they go further, or if what is in the way is not known.
            if spare >= -hope and (
                self._thorough or len(arc.presses) < 2 or (best < config.SAFE_MARGIN and spare > best)
            ):
                yield self._drops() if not arc.presses else self._leaps(arc.presses, arc, spare)
                best = max(best, spare) if arc.presses else best
        if best < config.SAFE_MARGIN or self._thorough:
            yield from self._on_walls()

    def _spare(self, arc: Arc) -> float:
        """The metres of range that an arc has left."""
        aim, settings = self._aim, self._settings
        jump = math.sqrt(2 * settings.gravity * max(arc.path[:, 1].max(), 0.0))
        up = max(jump + aim.carried[1], 0.0)
        rise = self._rise - (up * up - jump * jump) / (2 * settings.gravity)
        reach = arc.range(rise, not aim.leap.via)
        seconds = max(reach, 0.0) / settings.run_speed + 2 * (up - jump) / settings.gravity
        moving = aim.leap.goal is not None and aim.leap.goal.mover is not None
        return reach + seconds * dot(aim.carried, aim.ahead) + config.RANGE_TOLERANCE * moving - self._gap

    def _styles(self, leap: Leap) -> list[Leap]:
        eager = leap._replace(eager=True, outside=None)
        if leap.via and leap.goal:
            onward = dot(sub(leap.goal.point, self._aim.edge), self._aim.ahead) > config.INSIDE
            return [eager, leap] if onward else [leap, eager]
        return [leap, eager] if leap.outside or leap.via or self._thorough else [leap]

    def _drops(self) -> Group:
        aim, settings = self._aim, self._settings
        if aim.rise > settings.step_height and not aim.leap.via and aim.gap < settings.radius and not aim.leap.cue:
            return []
        paces = [1.0]
        if settings.air_acceleration is not None and aim.rise < 0:
            seconds = math.sqrt(-2 * aim.rise / (settings.fall_gravity or settings.gravity))
            needed = (aim.gap + config.INSIDE) / seconds + settings.air_acceleration * seconds / 4
            slow = round(max(needed / settings.run_speed, 0.1), 2)
            paces = [slow, 1.0] if slow < config.CAUTION else [1.0, 0.3] if self._thorough else paces
        leap = aim.from_back(run_up_length(settings), settings.run_speed)
        return [each._replace(pace=pace) for pace in paces for each in self._styles(leap)]

    def _leaps(self, presses: tuple[Press, ...], arc: Arc, spare: float, **more: object) -> Group:
        """From rest if it goes straight up, and from a run with the first press at several ticks."""
        aim, settings, found = self._aim, self._settings, list[Leap]()
        stride, upward = settings.run_speed * settings.dt, presses[0].button == "jump" and aim.rise > 0
        if upward and aim.gap <= settings.radius + config.STANDOFF:
            found += self._styles(aim.leap._replace(presses=presses, pace=0.0, **more))  # type: ignore[arg-type]
        length = spare if len(presses) == 1 and not aim.leap.via else config.RUN_UP * settings.run_speed
        length = max(length + config.RANGE_TOLERANCE, config.INSIDE) + run_up_length(settings)
        leap = aim.from_back(length, settings.run_speed)._replace(**more)  # type: ignore[arg-type]
        bare = self._trial.run_up(leap._replace(outside=None))[1]
        found = [leap._replace(outside=None)] * bare.arrived + found
        ahead = [
            dot(sub(aim.edge, each), aim.ahead)
            for each in bare.path[: None if bare.takeoff is None else bare.takeoff + 1]
        ]
        last = (
            next(tick for tick, each in enumerate(ahead) if each <= min(ahead) + 1e-3)
            if leap.cue is None
            else len(ahead) - 1
        )
        latest = last + int(settings.coyote_time * settings.tick_rate) * (bare.takeoff is not None)
        latest -= not settings.responsive
        if aim.leap.via:  # The arc should pass through its middle.
            x, y = arc.path[: max(2, int((arc.path[:, 1] >= min(aim.rise, 0)).sum()))].T
            middle = min(latest, int(np.abs(np.array(ahead) - x[np.abs(y - aim.rise).argmin()]).argmin()))
        else:
            middle = latest - round(min(max(spare, 0.0), config.RUN_UP * settings.run_speed) / 2 / stride)
        ticks = [middle, latest, *([latest - 1, last // 2, last * 3 // 4, last // 4] if self._thorough else [])]
        earliest = (
            -math.inf
            if aim.leap.via or aim.leap.cue
            else latest - (max(spare, 0.0) + config.RANGE_TOLERANCE / 2) / stride
        )
        for tick in dict.fromkeys(max(each, 0) for each in ticks if each >= earliest):
            found += self._styles(leap._replace(presses=(presses[0]._replace(delay=tick), *presses[1:])))
        return found

    def _on_walls(self) -> Iterator[Group]:
        aim, envelope, settings, world = self._aim, self._envelope, self._settings, self._trial.me.kcc.world
        if not (envelope.climb or envelope.kick):
            return
        out = aim.out if aim.out != ZERO else (-aim.ahead[0], 0.0, -aim.ahead[2])
        wall = wall_depth(world, aim.edge, out, settings.radius + config.INSIDE * bool(aim.leap.via))
        if envelope.climb and aim.gap <= settings.radius and wall >= aim.rise - settings.height / 2:
            yield [aim.leap._replace(hold=envelope.climb, outside=None)]
        for arcs in envelope.techniques[1:] if envelope.climb and wall > settings.radius else ():
            spare, arc = max(
                ((wall_range(envelope, each.foot, aim.rise, wall) - aim.gap, each) for each in arcs),
                key=lambda x: x[0],
            )
            if spare >= -config.RANGE_TOLERANCE:
                yield self._leaps(arc.presses, arc, spare, hold=envelope.climb, outside=None)
        if not envelope.kick:
            return
        start = raised(advance(aim.edge, aim.ahead, -aim.gap), settings.height - aim.rise)
        points = [lerp(start, advance(aim.edge, out, settings.radius), share) for share in (0.0, 0.5)]
        count = math.ceil((max(aim.rise, 0) + aim.gap) / config.RISE_PER_KICK) + 1
        for toward in chimneys(world, points, aim.ahead)[: 1 + self._thorough]:
            for delay in (_KICK_DELAY, envelope.apex // 2):
                kicks = (Press("jump", 0), *[Press(envelope.kick, delay, True)] * count)
                yield self._leaps(kicks, envelope.jump, config.INSIDE, wall=toward, outside=None)[:3]
        hands = settings.hand_height * settings.can_grab + settings.height / 2
        if aim.rise > envelope.jump_height and wall > aim.rise - 2 * envelope.top and aim.gap < config.NEARBY:
            for height, presses in envelope.wall_ways:
                if height + hands >= aim.rise:
                    yield self._leaps(presses, envelope.jump, config.INSIDE, eager=True, outside=None)[:3:2]

    def _in_flight(self) -> Iterator[Group]:
        """From the spawn or a volume. It may be best not to steer at first, and to press at the top."""
        envelope, settings, leap = self._envelope, self._settings, self._aim.leap
        self._trial.reset()
        me = self._trial.me
        top = round(seconds_to(me, math.inf) * settings.tick_rate)
        fast = norm(me.machine.hv) > 0 and me.data.unbraked
        coasts = [0, top, 3 * top // 2, 3 * top] if fast else [0, top // 2] if top and self._thorough else [0]
        yield [each._replace(coast=coast) for coast in dict.fromkeys(coasts) for each in self._styles(leap)]
        for arcs in envelope.techniques[1:]:
            arc = max(arcs, key=lambda each: each.range(self._rise))
            if arc.buttons.count("jump") <= envelope.uses.get("jump", 0) or me.kcc.floor:
                firsts = (
                    arc.presses[0]._replace(delay=top + each) for each in (1, envelope.apex // 2, envelope.apex)
                )
                leaps = (
                    leap._replace(presses=(first, *arc.presses[1:]), coast=coast)
                    for first, coast in product(firsts, {0, top * fast})
                )
                yield [each for one in leaps for each in self._styles(one)]
        if envelope.climb:
            yield [leap._replace(hold=envelope.climb, outside=None)]


def varied(leap: Leap, envelope: Envelope, rng: random.Random) -> Leap:
    """The same leap with a few things changed at random."""
    presses, apex, change = list(leap.presses), envelope.apex, rng.random()
    if change < 0.25 and (buttons := [*envelope.uses, *[envelope.kick] * bool(envelope.kick)]):
        presses.insert(rng.randint(min(1, len(presses)), len(presses)), Press(rng.choice(buttons), apex))
    presses = [
        each._replace(delay=max(2 * bool(at), each.delay + round(rng.gauss(0, apex / 3))))
        if rng.random() < 0.6 and not each.at_wall
        else each
        for at, each in enumerate(presses)
    ]
    leap = leap._replace(presses=tuple(presses), eager=rng.random() < 0.5)
    if change > 0.85 and envelope.settings.jump_cut < 1:
        leap = leap._replace(cut=rng.randint(1, apex))
    if 0.6 < change < 0.8 and leap.start and leap.pace:
        leap = leap._replace(pace=round(rng.uniform(0.3, 1), 2))
    if rng.random() < 0.3:
        leap = leap._replace(coast=rng.randint(0, 3 * apex) + sum(each.delay for each in presses[:1]))
    if leap.cue:
        leap = leap._replace(cue=replace(leap.cue, time=leap.cue.time + rng.gauss(0, config.EASY)))
    return leap
