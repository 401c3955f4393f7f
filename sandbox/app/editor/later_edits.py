"""Keeps later edits when the user changes a thing while the timeline shows an earlier version of it."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any, TypeVar, cast

from sandbox.errors import InputError
from sandbox.geometry.transform import Transform
from sandbox.level.marker import MarkerTraits
from sandbox.physics.body import Body
from sandbox.physics.effects import Effect
from sandbox.physics.logic import Condition, Crumble, Signal
from sandbox.physics.motion import Motion
from sandbox.sim.simulation import Simulation

_Value = TypeVar("_Value")


def on_latest(shown: _Value, changed: _Value, latest: _Value) -> _Value:
    """Return `latest`, with the fields in which `changed` differs from the version that was `shown`."""
    if shown is latest or shown == latest:
        return changed
    if changed == shown:
        return latest
    if type(shown) is not type(changed) or type(shown) is not type(latest):
        return changed

    def merged(names: Sequence[str]) -> dict[str, Any]:
        return {
            name: on_latest(getattr(shown, name), getattr(changed, name), getattr(latest, name)) for name in names
        }

    if isinstance(latest, Body | Motion | Transform | Condition | Crumble | Effect | MarkerTraits | Signal):
        return cast(_Value, replace(latest, **merged([field.name for field in fields(latest)])))
    return changed


def latest_bodies(sim: Simulation, shown: Sequence[Body]) -> list[Body]:
    """Return these bodies as a simulation that has caught up has them. Raises InputError if one is gone."""
    for body in shown:
        if body.id not in sim.world.bodies:
            raise InputError(f"{body.label} was deleted later on the timeline")
    return [sim.world.bodies[body.id] for body in shown]


def with_later_edits(shown: Sequence[Body], changed: Sequence[Body], latest: Sequence[Body]) -> list[Body]:
    """Return the changed bodies, each put on its latest version. One that was not shown is new."""
    shown_by_id = {body.id: body for body in shown}
    latest_by_id = {body.id: body for body in latest}
    merged = []
    for body in changed:
        if body.id in shown_by_id:
            merged.append(on_latest(shown_by_id[body.id], body, latest_by_id[body.id]))
        else:
            merged.append(body)
    return merged
