"""Hanging from a ledge: shimmying along it, climbing it and letting go."""

import math
from collections.abc import Generator
from dataclasses import dataclass

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Manoeuvre
from sandbox.analysis.reach.actions.flight import Flight, Play
from sandbox.analysis.reach.actions.leaping import Pilot
from sandbox.analysis.reach.actions.steering import stick
from sandbox.analysis.reach.actions.walking import wait
from sandbox.geometry.vec import Vec, scale
from sandbox.kcc.climbs import climb_path
from sandbox.kcc.grips import direction_along
from sandbox.player.data import Controls
from sandbox.player.states import State
from sandbox.sim.character import Character


@dataclass(frozen=True)
class Shimmy(Manoeuvre):
    """A move along the ledge that a leap catches."""

    regains_height = True

    to: Vec
    forward: bool  # It goes in the direction of the ledge, and not against it.
    climbs: bool  # It climbs up at the end. Otherwise it lets go.

    def on_ledge(self, pilot: Pilot, flight: Flight, brief: bool) -> Play:
        """Shimmy to the end, and leave the ledge there. A brief play only checks that it has the right ledge."""
        me = pilot.me
        leap = pilot.leap
        assert me.data.grip
        flight.begin_phase("shimmy")
        if brief:
            is_right_ledge = leap.goal and math.dist(me.data.grip.point, leap.goal.point) < config.NEARBY
            return "arrived" if is_right_ledge else "failed"
        got_to_end = yield from self._move_along(me)
        if not got_to_end:
            return "failed"
        pilot.goal = leap.landing
        return (yield from leave_ledge(me, flight, self.climbs))

    def _move_along(self, me: Character) -> Generator[Controls, None, bool]:
        """Return whether the character got to the end. If there is no room to climb there, it goes a little on."""
        settings = me.kcc.settings
        sign = 1.0 if self.forward else -1.0
        stalled_ticks = 0
        has_passed_end = False
        while me.data.grip and stalled_ticks < config.STALL * settings.tick_rate:
            grip = me.data.grip
            distance = math.dist(grip.point, self.to)
            if distance <= max(settings.shimmy_speed * settings.dt, config.STANDOFF):
                has_passed_end = True
            must_stop = not self.climbs or distance > 2 * config.HOLD_SPACING
            if has_passed_end and (must_stop or climb_path(me.kcc, grip)):
                return True
            before = me.position
            yield Controls(stick(scale(direction_along(grip), sign), 1.0))
            stalled_ticks = stalled_ticks + 1 if me.position == before else 0
        return False


def leave_ledge(me: Character, flight: Flight, climbs: bool) -> Play:
    """Climb onto the ledge that is held, or let go of it. The leap fails if the character is still hanging."""
    flight.begin_phase("climb" if climbs else "let go")
    yield from wait(me, config.PAUSE)
    yield Controls(jump=climbs, walk=not climbs)
    yield Controls()
    return "failed" if me.state is State.Hanging else None
