"""Plays a leap in the real simulation, and says how it ended."""

import math
from collections.abc import Generator

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap, Spot, Walk
from sandbox.analysis.reach.actions.flight import Ending, Flight, Phase, Play
from sandbox.analysis.reach.actions.hanging import leave_ledge
from sandbox.analysis.reach.actions.known_walks import KnownWalks
from sandbox.analysis.reach.actions.leaping import Pilot
from sandbox.analysis.reach.actions.swimming import splash
from sandbox.analysis.reach.actions.walking import halt, is_swimming, walk
from sandbox.analysis.reach.logic.gates import is_deck
from sandbox.analysis.reach.survey.platforms import deck_key
from sandbox.analysis.reach.survey.walks import walks_to
from sandbox.analysis.reach.targets import Target
from sandbox.geometry.vec import Vec, bounds_between, dot, grown, horizontal, horizontal_distance, norm, sub
from sandbox.player.data import Controls
from sandbox.player.states import LEDGE_STATES, MoveState, State
from sandbox.sim.character import Character, CharacterState

_STILL = 0.001  # metres in a tick, below which the character counts as stalled
_AT_GOAL = 0.1  # metres from a goal within which the character is there
_JUST_AHEAD = 3 * config.INSIDE  # metres from its goal within which a character that has landed walks on
_MOST_PHASES = 8  # after which a leap has failed, so that a loop of pads comes to an end


def play(
    me: Character,
    leap: Leap,
    clock: int = 0,
    brief: bool = False,
    run_up: list[CharacterState] | None = None,
    known_walks: KnownWalks | None = None,
) -> Flight:
    """Play a leap from where the character is, and return the record of it.

    A `brief` play stops as soon as the result is plain. `run_up` is filled with the state before each tick,
    until a second after the takeoff. `known_walks` are those that earlier plays have made to their landings.
    """
    tick_rate = me.kcc.settings.tick_rate
    pilot = Pilot(me, leap, clock)
    flight = Flight(path=[me.position], pressed=pilot.pressed)
    recorder = _Recorder(pilot, flight)
    steps = _Rollout(pilot, flight, brief, known_walks or KnownWalks()).steps()
    for tick in range(round(config.LONGEST_LEAP * tick_rate)):
        try:
            controls = next(steps)
        except StopIteration as stop:
            flight.ending = stop.value
            break
        if run_up is not None and (flight.takeoff is None or tick <= flight.takeoff + tick_rate):
            run_up.append(me.save())
        me.tick(controls)
        flight.controls.append(controls)
        if me.respawned:
            flight.ending = "arrived" if pilot.touched and not leap.goal else "died"
            break
        recorder.record(tick)
    return flight


class _Recorder:
    """Writes what each tick did into a flight, and tells the pilot when it is done with the leap's `via`."""

    def __init__(self, pilot: Pilot, flight: Flight) -> None:
        self._pilot = pilot
        self._flight = flight
        self._via = pilot.leap.via  # It becomes None once the character is past its deepest point.
        self._least_off_centre = math.inf

    def record(self, tick: int) -> None:
        """Take note of the tick that has just been played."""
        me = self._pilot.me
        flight = self._flight
        flight.path.append(me.position)
        if type(me.machine.curr) is MoveState and not is_swimming(me):
            flight.used_a_move = True
        if me.state in LEDGE_STATES:
            flight.caught = True
        if me.event:
            self._record_event(tick, me.event)
        if flight.takeoff is None and not me.kcc.floor and not (self._via and me.event):
            flight.takeoff = tick
        if me.machine.move and me.machine.move.hit_ceiling and flight.ceiling is None:
            flight.ceiling = me.position[1]
        leap = self._pilot.leap
        if self._via:
            self._record_approach(tick, self._via)
        elif leap.goal and not leap.via:
            goal = leap.goal.at(me)
            too_short = max(0.0, horizontal_distance(goal, me.position) - config.INSIDE)
            too_low = max(0.0, goal[1] - me.position[1])
            flight.miss = min(flight.miss, math.hypot(too_short, too_low))

    def _record_event(self, tick: int, event: str) -> None:
        """Add a phase for an event. One that lasts several ticks is a single phase, at the last of them."""
        phases = self._flight.phases
        if phases and phases[-1] == Phase(tick - 1, event):
            phases.pop()
        phases.append(Phase(tick, event))

    def _record_approach(self, tick: int, via: Target) -> None:
        """Take note of how near the character is to the leap's `via`, or how deep in it."""
        pilot = self._pilot
        flight = self._flight
        gap = via.gap_from(pilot.me)
        if gap <= 0:
            self._record_touch(tick, via)
        elif flight.touch is None:
            flight.miss = min(flight.miss, gap)
        else:
            pilot.touched = True

    def _record_touch(self, tick: int, via: Target) -> None:
        pilot = self._pilot
        settings = pilot.me.kcc.settings
        off_centre = via.off_centre(pilot.me.position, settings)
        if off_centre < self._least_off_centre:
            self._flight.touch = tick
            self._flight.miss = 0.0
            self._least_off_centre = off_centre
        elif self._least_off_centre < math.inf:
            self._via = None
        if pilot.leap.steering.eager or not self._via or not pilot.leap.goal or off_centre < settings.radius:
            pilot.touched = True


class _Rollout:
    """Gives the controls of a whole leap: the pilot's, and those for a ledge, for water and for coming to rest.

    A step that returns None has not ended the leap.
    """

    def __init__(self, pilot: Pilot, flight: Flight, brief: bool, known_walks: KnownWalks) -> None:
        self._pilot = pilot
        self._me = pilot.me
        self._leap = pilot.leap
        self._flight = flight
        self._brief = brief
        self._known_walks = known_walks
        self._stalled_ticks = 0
        self._nearest = math.inf  # to the goal, while it runs there with no presses left
        self._has_flown = False
        self._has_hung = False

    def steps(self) -> Generator[Controls, None, Ending]:
        """Yield the controls of each tick, and return how the leap ended."""
        me = self._me
        pilot = self._pilot
        whole_leap = self._leap.manoeuvre.whole_leap(pilot, self._flight)
        if whole_leap:
            return (yield from whole_leap) or "failed"
        while len(self._flight.phases) < _MOST_PHASES:
            before = me.position
            yield pilot.controls()
            is_stuck = self._update_stall(before)
            if pilot.touched and not self._leap.goal:
                return "arrived"
            if me.event == "teleported":
                pilot.goal = None
            elif is_swimming(me):
                return (yield from splash(pilot, self._flight))
            ending = yield from self._follow_up(is_stuck)
            if ending:
                return ending
        return "failed"

    def _update_stall(self, before: Vec) -> bool:
        """Count the ticks without progress, and return whether there have been too many."""
        me = self._me
        point = self._pilot.heading_for()
        if point and me.kcc.floor and not self._pilot.has_presses:
            distance = horizontal_distance(point, me.position)
            made_progress = distance < self._nearest - _STILL
            self._nearest = min(self._nearest, distance)
        else:
            made_progress = math.dist(before, me.position) >= _STILL
            self._nearest = math.inf
        if made_progress or me.state in LEDGE_STATES:
            self._stalled_ticks = 0
        else:
            self._stalled_ticks += 1
        timeout = config.STALL * me.kcc.settings.tick_rate
        if me.kcc.floor:
            timeout /= 2
        return self._stalled_ticks > timeout

    def _follow_up(self, is_stuck: bool) -> Play:
        """Deal with where a tick has left the character: on a ledge, in the air or on the ground."""
        me = self._me
        if me.state is State.Hanging and me.data.grip:
            ending = yield from self._hang()
            if ending:
                return ending
        if me.state is State.Climbing:
            if self._brief and len(me.data.path) > 1 and not self._leap.via:
                me.kcc.place(me.data.path[-1])
                return self._classify_landing()
            while me.state is State.Climbing and me.machine.next is None:
                yield Controls()
        if not me.kcc.floor:
            return self._check_in_air(is_stuck)
        pilot = self._pilot
        if (is_stuck and not pilot.has_presses) or self._has_landed():
            return (yield from self._come_to_rest(me.kcc.floor.body))
        is_blind = not (self._leap.goal or self._leap.via)
        if is_blind and pilot.clock > me.kcc.settings.tick_rate and not pilot.has_presses:
            stands = yield from halt(me, fenced=True)
            return self._classify_landing() if stands else "failed"
        return None

    def _hang(self) -> Play:
        """Deal with a ledge that has been caught. The first may be a part of the leap's manoeuvre."""
        me = self._me
        leap = self._leap
        own_play = None if self._has_hung else leap.manoeuvre.on_ledge(self._pilot, self._flight, self._brief)
        self._has_hung = True
        climbs = not leap.landing or leap.landing.at(me)[1] > me.position[1]
        return own_play or leave_ledge(me, self._flight, climbs)

    def _check_in_air(self, is_stuck: bool) -> Ending | None:
        """Return the ending of a leap that is wedged or hopeless."""
        if self._me.state is not State.Idle:
            self._has_flown = True
        if is_stuck:
            return self._classify_landing()
        if self._brief and _is_hopeless(self._pilot):
            return "failed"
        return None

    def _come_to_rest(self, floor_body: int) -> Play:
        """Stop after a landing. The leap goes on if the character leaves the ground again."""
        me = self._me
        # There is no time to come to rest on what crumbles.
        if (self._brief and not me.kcc.settings.has_momentum) or me.kcc.world.bodies[floor_body].crumble:
            return self._classify_landing()
        goal = self._pilot.goal
        # A character that lands on the brink goes on in, and does not brake there.
        if self._has_flown and not self._leap.via and goal and _is_just_ahead(me, goal, self._flight.path[0]):
            yield from walk(me, Walk(goal))
        stands = yield from halt(me, fenced=self._leap.steering.eager)
        if stands:
            return self._classify_landing()
        self._has_flown = True
        return None

    def _has_landed(self) -> bool:
        """Return whether a character that is on the ground has finished its leap."""
        me = self._me
        leap = self._leap
        pilot = self._pilot
        settings = me.kcc.settings
        if self._has_flown and pilot.pressed:
            return True
        fallen = self._flight.path[0][1] - me.position[1]
        if pilot.has_presses:
            # It may skip down a slope or a stair on its way, but a real fall is the end of a run-up.
            return self._has_flown and fallen > settings.height
        if leap.via and not pilot.touched:
            return False
        if not pilot.goal:
            return self._has_flown or not leap.start
        goal = pilot.goal.at(me)
        is_level = abs(goal[1] - me.position[1]) <= settings.step_height + _AT_GOAL
        if self._has_flown and (is_level or not leap.start or fallen > settings.step_height):
            return True
        return is_level and horizontal_distance(goal, me.position) < _AT_GOAL

    def _classify_landing(self) -> Ending:
        """Classify the landing of a character that has come to rest, and record where that is."""
        me = self._me
        floor = me.kcc.floor
        mover = floor.body if floor and is_deck(me.kcc.world.bodies[floor.body], me.flags) else None
        self._flight.rest = Spot.fixed_to(me, me.position, mover)
        if self._leap.via:
            return "arrived" if self._flight.touch is not None and floor else "failed"
        landing = self._leap.landing
        return "arrived" if landing and _can_walk_to(me, mover, landing, self._known_walks) else "strayed"


def _is_just_ahead(me: Character, goal: Spot, start: Vec) -> bool:
    """Return whether a goal is near, and further on in the direction that the character has come from a start."""
    settings = me.kcc.settings
    offset = sub(goal.at(me), me.position)
    is_near = abs(offset[1]) < settings.radius + settings.step_height and norm(offset) < _JUST_AHEAD
    return is_near and dot(horizontal(offset), sub(me.position, start)) > 0


def _is_hopeless(pilot: Pilot) -> bool:
    """Return whether the character has fallen too far for its leap to succeed."""
    me = pilot.me
    leap = pilot.leap
    settings = me.kcc.settings
    if me.machine.vv >= 0 or leap.manoeuvre.regains_height or pilot.has_presses:
        return False
    if leap.via and not pilot.touched:
        via_bottom = leap.via.box[1] - leap.via.radius
        return me.position[1] + settings.height < via_bottom
    if leap.via or not leap.landing:
        return False
    catch_height = settings.hand_height if settings.can_grab or settings.can_mantle else settings.radius
    return me.position[1] + catch_height + settings.step_height < leap.landing.at(me)[1]


def _can_walk_to(me: Character, mover: int | None, landing: Spot, known_walks: KnownWalks) -> bool:
    """Return whether the character can walk to a landing from the mover that it is on, or from fixed ground."""
    if landing.mover is None and math.dist(me.position, landing.point) < _AT_GOAL:
        return True
    if (mover is None) != (landing.mover is None):
        return False
    decks = {deck_key(me.kcc.world.bodies[number]) for number in (mover, landing.mover) if number is not None}
    if len(decks) > 1:
        return False
    state = me.kcc.save()
    goal = landing.at(me)
    passage = grown(bounds_between(me.position, goal), me.kcc.settings.height)
    if me.kcc.world.movers.touching(passage):  # A walk near a mover may not work twice.
        gets_there = walks_to(me.kcc, me.position, goal)
    else:
        gets_there = known_walks.leads_to(me.kcc, me.position, goal)
    me.kcc.restore(state)
    return gets_there
