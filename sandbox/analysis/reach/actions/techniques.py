"""The leaps to play for one aim. Those that use the fewest moves come first."""

import math
import random
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.aiming import Aim
from sandbox.analysis.reach.actions.climbing import WallClimb, wall_climbs
from sandbox.analysis.reach.actions.data import LEAST_PRESS_GAP, Leap, Press
from sandbox.analysis.reach.actions.envelope import Arc, Envelope, run_up_length
from sandbox.analysis.reach.actions.flight import Flight
from sandbox.analysis.reach.actions.leaping import seconds_to
from sandbox.analysis.reach.actions.sight import wall_depth
from sandbox.analysis.reach.actions.trial import Trial
from sandbox.analysis.reach.actions.wall_jumping import chimney_jumps, single_wall_jumps
from sandbox.analysis.reach.grading.slack import wall_range
from sandbox.analysis.reach.targets import Target
from sandbox.geometry.vec import ZERO, advance, dot, horizontal_distance, norm, raised, sub
from sandbox.settings import Settings

_AT_BRINK = 1e-3  # metres from its furthest point within which a run-up has got there
_SLOWEST_DROP = 0.1  # the least share of the stick with which a drop walks off its ledge
_SLOW_PACE = 0.3  # the share of the stick for a thorough try at a slow drop, and the least for a random try
_PACE_DECIMALS = 2

# One draw from 0 to 1 chooses the main change of a random try.
_ADDS_PRESS_BELOW = 0.25
_SLOWS_ABOVE = 0.6
_SLOWS_BELOW = 0.8
_CUTS_JUMP_ABOVE = 0.85
# These changes each have a draw of their own.
_RETIME_CHANCE = 0.6  # for each press
_EAGER_CHANCE = 0.5
_COAST_CHANCE = 0.3
_LONGEST_COAST = 3  # in times to the top of a jump

Group = list[Leap]  # alternatives of one technique, of which the first that works is enough


class Techniques:
    """The groups of leaps to try for one aim. Iterating plays run-ups on the trial, as each is needed."""

    def __init__(self, trial: Trial, envelope: Envelope, aim: Aim, thorough: bool) -> None:
        self._trial = trial
        self.world = trial.me.kcc.world
        self.envelope = envelope
        self.aim = aim
        self.thorough = thorough
        self._settings = envelope.settings
        self._gap = aim.gap
        self._rise = aim.rise
        if aim.leap.via:
            self._gap, self._rise = _gap_and_rise_to_touch(aim, aim.leap.via, self._settings)

    def __iter__(self) -> Iterator[Group]:
        if not self.aim.leap.start:
            yield from self._in_flight()
            return
        best_spare = -math.inf
        tolerance = config.RANGE_TOLERANCE if self.thorough else config.RANGE_TOLERANCE / 2
        for arcs in self.envelope.techniques:
            arc = max(arcs, key=self._spare_range)
            spare = self._spare_range(arc)
            # More moves are worth a try if they go further, or if what is in the way is not known.
            goes_further = best_spare < config.SAFE_MARGIN and spare > best_spare
            is_worth_trying = self.thorough or len(arc.presses) < 2 or goes_further
            if not (spare >= -tolerance and is_worth_trying):
                continue
            if arc.presses:
                yield self.leaps(self.aim.leap, arc.presses, arc, spare)
                best_spare = max(best_spare, spare)
            else:
                yield self._drops()
        if best_spare < config.SAFE_MARGIN or self.thorough:
            yield from self._on_walls()

    def _spare_range(self, arc: Arc) -> float:
        """Return the metres of range that an arc has left, with what the ground's own velocity adds."""
        aim = self.aim
        gravity = self._settings.gravity
        jump_speed = math.sqrt(2 * gravity * max(arc.heights.max(), 0.0))
        up_speed = max(jump_speed + aim.carried[1], 0.0)
        height_gained = (up_speed * up_speed - jump_speed * jump_speed) / (2 * gravity)
        reach = arc.range(self._rise - height_gained, to_ledge=not aim.leap.via)
        air_time = max(reach, 0.0) / self._settings.run_speed + 2 * (up_speed - jump_speed) / gravity
        reach += air_time * dot(aim.carried, aim.ahead)
        if aim.leap.goal is not None and aim.leap.goal.mover is not None:
            reach += config.RANGE_TOLERANCE
        return reach - self._gap

    def _styles(self, leap: Leap) -> list[Leap]:
        """Return the leap with each way of steering that is worth a try, with the likeliest first."""
        eager = leap.steered(eager=True, outside=None)
        if leap.via and leap.goal:
            goes_onward = dot(sub(leap.goal.point, self.aim.edge), self.aim.ahead) > config.INSIDE
            return [eager, leap] if goes_onward else [leap, eager]
        if leap.steering.outside or leap.via or self.thorough:
            return [leap, eager]
        return [leap]

    def _drops(self) -> Group:
        """Return the leaps that run off the ledge with no press."""
        aim = self.aim
        settings = self._settings
        if aim.rise > settings.step_height and not aim.leap.via and aim.gap < settings.radius and not aim.leap.cue:
            return []
        leap = aim.from_back(run_up_length(settings), settings.run_speed)
        return [style._replace(pace=pace) for pace in self._drop_paces() for style in self._styles(leap)]

    def _drop_paces(self) -> list[float]:
        """Return the paces at which to run off. A character that brakes slowly in the air may overshoot."""
        aim = self.aim
        settings = self._settings
        if settings.air_acceleration is None or aim.rise >= 0:
            return [1.0]
        fall_time = math.sqrt(-2 * aim.rise / (settings.fall_gravity or settings.gravity))
        needed_speed = (aim.gap + config.INSIDE) / fall_time + settings.air_acceleration * fall_time / 4
        needed_pace = round(max(needed_speed / settings.run_speed, _SLOWEST_DROP), _PACE_DECIMALS)
        if needed_pace < config.CAUTION:
            return [needed_pace, 1.0]
        if self.thorough:
            return [1.0, _SLOW_PACE]
        return [1.0]

    def leaps(self, template: Leap, presses: tuple[Press, ...], arc: Arc, spare: float) -> Group:
        """Return leaps with these presses, made from the aim's leap or a variant of it.

        They are from rest if it goes straight up, and from a run with the first press at several ticks.
        """
        aim = self.aim._replace(leap=template)
        settings = self._settings
        length = spare if len(presses) == 1 and not template.via else config.RUN_UP * settings.run_speed
        length = max(length + config.RANGE_TOLERANCE, config.INSIDE) + run_up_length(settings)
        running = aim.from_back(length, settings.run_speed)
        plain_run = running.steered(outside=None)
        run_up = self._trial.run_up(plain_run).flight

        group = []
        if run_up.arrived:
            group.append(plain_run)
        first_press, *later_presses = presses
        if first_press.button == "jump" and aim.rise > 0 and aim.gap <= settings.radius + config.STANDOFF:
            group += self._styles(template._replace(presses=presses, pace=0.0))
        for tick in self._first_press_ticks(run_up, arc, spare):
            timed_presses = (first_press._replace(delay=tick), *later_presses)
            group += self._styles(running._replace(presses=timed_presses))
        return group

    def _first_press_ticks(self, run_up: Flight, arc: Arc, spare: float) -> list[int]:
        """Return the ticks of a run-up at which to try the first press, with the likeliest first."""
        aim = self.aim
        settings = self._settings
        stride = settings.run_speed * settings.dt
        ground_path = run_up.path if run_up.takeoff is None else run_up.path[: run_up.takeoff + 1]
        distances = [dot(sub(aim.edge, foot), aim.ahead) for foot in ground_path]
        brink = self._brink_tick(distances)
        latest = brink
        if run_up.takeoff is not None:
            latest += int(settings.coyote_time * settings.tick_rate)
        if not settings.responsive:
            latest -= 1
        if aim.leap.via:
            middle = min(latest, _tick_to_pass_through(arc, aim.rise, distances))
        else:
            useful_spare = min(max(spare, 0.0), config.RUN_UP * settings.run_speed)
            middle = latest - round(useful_spare / 2 / stride)
        ticks = [middle, latest]
        if self.thorough:
            ticks += [latest - 1, brink // 2, brink * 3 // 4, brink // 4]
        if not (aim.leap.via or aim.leap.cue):
            earliest = latest - (max(spare, 0.0) + config.RANGE_TOLERANCE / 2) / stride
            ticks = [tick for tick in ticks if tick >= earliest]
        return _without_repeats([max(tick, 0) for tick in ticks])

    def _brink_tick(self, distances: list[float]) -> int:
        """Return the tick at which a run-up gets nearest to the goal, or its last if a mover is involved."""
        if self.aim.leap.cue is not None:
            return len(distances) - 1
        nearest = min(distances)
        return next(tick for tick, distance in enumerate(distances) if distance <= nearest + _AT_BRINK)

    def _on_walls(self) -> Iterator[Group]:
        """Yield the leaps that climb a wall, go up a chimney, or kick off a single wall."""
        aim = self.aim
        envelope = self.envelope
        if not (envelope.climb or envelope.kick):
            return
        out = aim.out if aim.out != ZERO else (-aim.ahead[0], 0.0, -aim.ahead[2])
        reach = self._settings.radius
        if aim.leap.via:
            reach += config.INSIDE
        depth = wall_depth(self.world, aim.edge, out, reach)
        if envelope.climb:
            yield from wall_climbs(self, depth)
        if envelope.kick:
            yield from chimney_jumps(self, out)
            yield from single_wall_jumps(self, depth)

    def spare_range_to_wall(self, arc: Arc, depth: float) -> float:
        """Return the metres of range that an arc has left, if it need only meet a wall that runs down this far."""
        return wall_range(self.envelope, arc.foot, self.aim.rise, depth) - self.aim.gap

    def _in_flight(self) -> Iterator[Group]:
        """Yield the leaps from the spawn or a volume, which may coast at first and press after the top."""
        envelope = self.envelope
        leap = self.aim.leap
        self._trial.reset()
        me = self._trial.me
        starts_on_ground = bool(me.kcc.floor)  # The caller plays each group with the same character.
        top_tick = round(seconds_to(me, math.inf) * self._settings.tick_rate)
        is_launched = norm(me.machine.hv) > 0 and me.data.unbraked
        if is_launched:
            coasts = [0, top_tick, 3 * top_tick // 2, 3 * top_tick]
        elif self.thorough:
            coasts = [0, top_tick // 2]
        else:
            coasts = [0]
        yield [style.steered(coast=coast) for coast in _without_repeats(coasts) for style in self._styles(leap)]
        coasts_before_press = [0, top_tick] if is_launched and top_tick else [0]
        for arcs in envelope.techniques[1:]:
            arc = max(arcs, key=lambda timing: timing.range(self._rise))
            if arc.buttons.count("jump") <= envelope.uses.get("jump", 0) or starts_on_ground:
                yield self._presses_after_top(arc, top_tick, coasts_before_press)
        if envelope.climb:
            yield [leap._replace(manoeuvre=WallClimb(envelope.climb)).steered(outside=None)]

    def _presses_after_top(self, arc: Arc, top_tick: int, coasts: list[int]) -> Group:
        """Return the leaps that begin an arc's presses at several ticks after the top of a flight."""
        apex = self.envelope.apex
        first_press, *later_presses = arc.presses
        group = []
        for delay in (1, apex // 2, apex):
            presses = (first_press._replace(delay=top_tick + delay), *later_presses)
            for coast in coasts:
                group += self._styles(self.aim.leap._replace(presses=presses).steered(coast=coast))
        return group


def _without_repeats(ticks: list[int]) -> list[int]:
    return list(dict.fromkeys(ticks))


def _gap_and_rise_to_touch(aim: Aim, target: Target, settings: Settings) -> tuple[float, float]:
    """Return how far and how high the foot must get from the takeoff for a target to be touched."""
    takeoff = raised(advance(aim.edge, aim.ahead, -aim.gap), -aim.rise)
    x, y, z = takeoff
    least_x, bottom, least_z, most_x, _, most_z = target.box
    near_side = (min(max(x, least_x), most_x), 0.0, min(max(z, least_z), most_z))
    gap = horizontal_distance(takeoff, near_side) - target.radius
    touch_height = bottom - target.radius
    if not target.by_foot:
        gap -= settings.radius
        touch_height -= settings.height
    return max(0.0, gap), touch_height - y


def _tick_to_pass_through(arc: Arc, rise: float, distances: list[float]) -> int:
    """Return the tick of a run-up from which an arc passes nearest to the middle of a target.

    `distances` holds how far ahead the target is at each tick.
    """
    ticks_aloft = int((arc.heights >= min(rise, 0)).sum())
    forward, up = arc.path[: max(2, ticks_aloft)].T
    best_distance = forward[np.abs(up - rise).argmin()]
    return int(np.abs(np.array(distances) - best_distance).argmin())


def varied(leap: Leap, envelope: Envelope, rng: random.Random) -> Leap:
    """Return the same leap with a few things changed at random."""
    apex = envelope.apex
    change = rng.random()
    presses = list(leap.presses)
    if change < _ADDS_PRESS_BELOW:
        _insert_random_press(presses, envelope, rng)
    _retime_at_random(presses, apex, rng)
    leap = leap._replace(presses=tuple(presses)).steered(eager=rng.random() < _EAGER_CHANCE)
    if change > _CUTS_JUMP_ABOVE and envelope.settings.jump_cut < 1:
        leap = leap.steered(cut=rng.randint(1, apex))
    if _SLOWS_ABOVE < change < _SLOWS_BELOW and leap.start and leap.pace:
        leap = leap._replace(pace=round(rng.uniform(_SLOW_PACE, 1), _PACE_DECIMALS))
    if rng.random() < _COAST_CHANCE:
        first_press_tick = presses[0].delay if presses else 0
        leap = leap.steered(coast=rng.randint(0, _LONGEST_COAST * apex) + first_press_tick)
    if leap.cue:
        cue = replace(leap.cue, time=leap.cue.time + rng.gauss(0, config.EASY))
        leap = leap._replace(cue=cue)
    return leap


def _insert_random_press(presses: list[Press], envelope: Envelope, rng: random.Random) -> None:
    """Add a press of any button that works in the air, anywhere after the first press."""
    buttons = list(envelope.uses)
    if envelope.kick:
        buttons.append(envelope.kick)
    if buttons:
        index = rng.randint(min(1, len(presses)), len(presses))
        presses.insert(index, Press(rng.choice(buttons), envelope.apex))


def _retime_at_random(presses: list[Press], apex: int, rng: random.Random) -> None:
    """Move some of the presses a little earlier or later. Wall jumps are left alone."""
    for index, press in enumerate(presses):
        if rng.random() < _RETIME_CHANCE and not press.at_wall:
            least_delay = LEAST_PRESS_GAP if index else 0
            delay = press.delay + round(rng.gauss(0, apex / 3))
            presses[index] = press._replace(delay=max(least_delay, delay))
