"""Leaps that start or end in water."""

from collections.abc import Generator
from dataclasses import dataclass

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Manoeuvre, Spot, Walk
from sandbox.analysis.reach.actions.flight import Ending, Flight
from sandbox.analysis.reach.actions.leaping import Pilot
from sandbox.analysis.reach.actions.walking import is_afloat_at, is_at_ease, wait, walk
from sandbox.geometry.vec import raised
from sandbox.player.data import Controls


@dataclass(frozen=True)
class StraightSwim(Manoeuvre):
    """A swim into water, out of it or to a target, with no jump."""

    action = "swim"

    def whole_leap(self, pilot: Pilot, flight: Flight) -> Generator[Controls, None, Ending]:
        """Swim straight to the leap's landing, or else to its `via`."""
        me = pilot.me
        leap = pilot.leap
        goal = leap.landing
        if not goal:
            centre = leap.via.centre if leap.via else me.position
            goal = Spot(raised(centre, -me.kcc.settings.height / 2))
        got_to_goal = yield from walk(me, Walk(goal))
        flight.rest = Spot(me.position)
        succeeded = pilot.touched if leap.via else got_to_goal
        return "arrived" if succeeded else "failed"


def splash(pilot: Pilot, flight: Flight) -> Generator[Controls, None, Ending]:
    """End a leap that has come down in water. If it was meant to, it swims on to its landing."""
    me = pilot.me
    leap = pilot.leap
    if leap.landing and not leap.via and is_afloat_at(me, leap.landing.at(me)):
        return (yield from StraightSwim().whole_leap(pilot, flight))
    yield from wait(me, config.STALL / 2)
    if not is_at_ease(me):
        return "failed"
    flight.rest = Spot(me.position)
    return "arrived" if flight.touch is not None else "strayed"
