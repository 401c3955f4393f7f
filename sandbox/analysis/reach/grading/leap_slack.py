"""The slack of a proved leap: how much wider its gap or its chimney could be for the same moves."""

import math

from sandbox.analysis.reach.actions.aiming import Aim
from sandbox.analysis.reach.actions.data import Leap
from sandbox.analysis.reach.actions.envelope import Envelope, run_up_length
from sandbox.analysis.reach.actions.flight import Flight
from sandbox.analysis.reach.actions.sight import chimney_width, wall_depth
from sandbox.analysis.reach.actions.wall_jumping import Chimney
from sandbox.analysis.reach.grading.slack import arcs_with, wall_range, widest_gap
from sandbox.geometry.vec import Vec, dot, horizontal_distance, raised
from sandbox.physics.world import World

_LEAST_HEADROOM = 0.01  # metres, so that the rig's ceiling is clear of the standing capsule
_RUNWAY_ROUNDING = 0.05  # metres that are added to a runway, which is the most that rounding takes off it


def slack_of(world: World, envelope: Envelope, leap: Leap, flight: Flight, aim: Aim | None) -> float:
    """Return the metres of slack that a leap has, given a flight in which it arrived."""
    if isinstance(leap.manoeuvre, Chimney) and len(flight.pressed) > 2:
        return max(0.0, envelope.chimney - _narrowest_chimney(world, envelope, leap.manoeuvre, flight))

    takeoff = flight.path[flight.pressed[0] if flight.pressed else 0]
    if aim:
        gap = aim.gap
        rise = aim.rise
    else:
        landing = flight.path[-1]
        gap = horizontal_distance(takeoff, landing)
        rise = landing[1] - takeoff[1]

    buttons = leap.timed_buttons
    arcs = arcs_with(envelope, buttons) or [envelope.jump]
    if not aim or leap.via or not leap.start:
        widest = max(arc.range(rise, not leap.via) for arc in arcs)
    elif leap.manoeuvre.held_buttons or leap.has_wall_jumps or arcs[0].buttons != buttons:
        wall = wall_depth(world, aim.edge, aim.out, envelope.settings.radius)
        if not leap.manoeuvre.held_buttons:
            wall = min(wall, rise - envelope.settings.height)
        widest = max(wall_range(envelope, arc.foot, rise, wall) for arc in arcs)
    else:
        # These are rounded so that similar leaps share one cached measurement on the rig.
        headroom = _headroom(flight, takeoff)
        runway = _runway(envelope, leap, aim)
        carried = (round(dot(aim.carried, aim.ahead), 1), round(aim.carried[1], 1), 0.0)
        widest = widest_gap(envelope, buttons, round(rise, 2), headroom, runway, carried)
    return max(0.0, widest - gap)


def _narrowest_chimney(world: World, envelope: Envelope, chimney: Chimney, flight: Flight) -> float:
    """Return the least width of a chimney at any of a flight's wall jumps."""
    centres = (raised(flight.path[tick], envelope.settings.height / 2) for tick in flight.pressed[1:])
    return min(chimney_width(world, centre, chimney.toward) for centre in centres)


def _headroom(flight: Flight, takeoff: Vec) -> float | None:
    """Return how far a flight rose before the head hit something, or None if it hit nothing."""
    if flight.ceiling is None:
        return None
    return round(max(flight.ceiling - takeoff[1], _LEAST_HEADROOM), 2)


def _runway(envelope: Envelope, leap: Leap, aim: Aim) -> float:
    """Return the length of a leap's runway, or infinity if that does not limit its speed."""
    length = math.dist(aim.runway[0].point, aim.runway[-1].point)
    if length < run_up_length(envelope.settings) and leap.pace:
        return round(length, 1) + _RUNWAY_ROUNDING
    return math.inf
