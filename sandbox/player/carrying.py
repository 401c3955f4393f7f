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
    """Return the id of the body whose ledge or wall the character holds."""
    grip = _held_grip(data)
    return grip.ledge.body if grip else data.held_wall


def carrier_of(data: PlayerData) -> int | None:
    """Return the id of the body that the character holds or stands on."""
    held = held_body(data)
    if held is not None:
        return held
    if data.kcc.floor:
        return data.kcc.floor.body
    if data.grip:
        return data.grip.ledge.body
    return None


def follow_world(machine: StateMachine) -> None:
    """Update a character after an edit. A dragged ledge takes it along, and one that is gone drops it."""
    was, now = machine.data.kcc.follow_world(held_body(machine.data))
    _carry_by(machine, was, now)


def follow_movers(machine: StateMachine, carrier: int | None) -> CarryResult | None:
    """Let one tick of the movers carry and push a character, and return the outcome if any touched it."""
    data = machine.data
    kcc = machine.data.kcc
    ride = kcc.follow_movers(held_body(data))
    if ride and carrier is not None and carrier in ride.pushers:
        _carry_by(machine, kcc.poses.earlier(carrier).transform, kcc.poses.pose(carrier).transform)
    elif data.grip and (ride or kcc.poses.moved_in(around(data.grip.point, kcc.settings.radius))):
        _carry_by(machine, Transform(), Transform())  # Its own body stood still, but the grip must be found again.
    return ride


def has_let_go(machine: StateMachine) -> bool:
    """Return whether the character neither stands on anything nor holds anything."""
    data = machine.data
    return not data.kcc.floor and data.held_wall is None and (not data.grip or machine.next is State.Falling)


def inherit_velocity(machine: StateMachine, velocity: Vec) -> None:
    """Give a character the velocity of a body that it has just left."""
    data = machine.data
    rise = velocity[1]
    data.drift = horizontal(velocity)
    if rise:
        machine.vv = machine.vv + rise
        data.lift = rise
        data.launched = True


def _held_grip(data: PlayerData) -> grips.Grip | None:
    """Return the grip, or None at the end of a climb, when the character already stands."""
    return None if len(data.path) == 1 else data.grip


def _carry_by(machine: StateMachine, was: Transform, now: Transform) -> None:
    """Take the facing, the grip and the path of a climb along with a body that has moved."""
    data = machine.data
    kcc = machine.data.kcc
    grip = _held_grip(machine.data)
    _turn_with(machine, was, now)
    if grip is None:
        if data.path:
            data.path = (kcc.position,)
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
    """Turn the facing and the velocity round with a body that has turned."""
    data = machine.data
    if was.rotation != now.rotation:
        turn = turn_between(data.facing, heading(was.carry_direction(from_heading(data.facing), now)))
        data.facing = turn_between(0.0, data.facing + turn)
        if data.fade:
            data.fade = replace(data.fade, start=data.fade.start + turn)
        machine.hv = Transform(ZERO, (0.0, math.degrees(turn), 0.0)).turn(machine.hv)
