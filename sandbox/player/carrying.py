"""Going along with a body that moves, whether an edit or its own motion moves it."""

import math
from dataclasses import replace

from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import ZERO, Vec, around, from_heading, heading, horizontal, turn_between
from sandbox.kcc import climbs, grips
from sandbox.kcc.carrying import CarryResult
from sandbox.player.data import PlayerData
from sandbox.player.state_machine import StateMachine
from sandbox.player.states import State


def held_body(data: PlayerData) -> int | None:
    """The body whose ledge or wall it holds."""
    grip = _held_grip(data)
    return grip.ledge.body if grip else data.held_wall


def carrier_of(data: PlayerData) -> int | None:
    """The body that it holds or stands on."""
    held, floor = held_body(data), data.kcc.floor
    return held if held is not None else floor.body if floor else data.grip.ledge.body if data.grip else None


def follow_world(machine: StateMachine) -> None:
    """Answer an edit. A ledge that is dragged takes the character along, and one that is gone drops it."""
    _carry_by(machine, *machine.data.kcc.follow_world(held_body(machine.data)))


def follow_movers(machine: StateMachine, carrier: int | None) -> CarryResult | None:
    """Answer one tick of the movers."""
    data, kcc = machine.data, machine.data.kcc
    found = kcc.follow_movers(held_body(data))
    if found and carrier is not None and carrier in found.pushers:
        _carry_by(machine, kcc.poses.earlier(carrier).transform, kcc.poses.pose(carrier).transform)
    elif data.grip and (found or kcc.poses.moved_in(around(data.grip.point, kcc.settings.radius))):
        _carry_by(machine, Transform(), Transform())
    return found


def has_let_go(machine: StateMachine) -> bool:
    data = machine.data
    return not data.kcc.floor and data.held_wall is None and (not data.grip or machine.next is State.Falling)


def inherit_velocity(machine: StateMachine, velocity: Vec) -> None:
    """Keep the velocity of a body that it has just left."""
    data, rise = machine.data, velocity[1]
    data.drift = horizontal(velocity)
    if rise:
        machine.vv, data.lift, data.launched = machine.vv + rise, rise, True


def _held_grip(data: PlayerData) -> grips.Grip | None:
    """At the end of a climb it stands, and holds nothing."""
    return None if len(data.path) == 1 else data.grip


def _carry_by(machine: StateMachine, was: Transform, now: Transform) -> None:
    data, kcc, grip = machine.data, machine.data.kcc, _held_grip(machine.data)
    _turn_with(machine, was, now)
    if grip is None:
        data.path = data.path and (kcc.position,)
        return
    if data.path:
        data.path = climbs.carry_path(kcc, data.path, was, now)
        data.grip = grip if data.path else None
    elif held := grips.regrip(kcc, grip, was, now):
        machine.hang(held)
    else:
        data.grip = None
    if data.grip:
        kcc.suspend(kcc.position)
    else:
        machine.ask(State.Falling, "the ledge is gone")


def _turn_with(machine: StateMachine, was: Transform, now: Transform) -> None:
    """A body that turns takes the facing and the velocity round with it."""
    data = machine.data
    if was.rotation != now.rotation:
        turn = turn_between(data.facing, heading(was.carry_direction(from_heading(data.facing), now)))
        data.facing = turn_between(0.0, data.facing + turn)
        data.fade = data.fade and replace(data.fade, start=data.fade.start + turn)
        machine.hv = Transform(ZERO, (0.0, math.degrees(turn), 0.0)).turn(machine.hv)
