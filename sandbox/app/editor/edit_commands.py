"""Edits that take one click or one key."""

from collections.abc import Sequence
from dataclasses import replace

from sandbox.app.editor import body_edits, movers_and_volumes
from sandbox.app.editor.selection import Pin, Selection
from sandbox.app.panes import Pointed
from sandbox.app.workspace import Workspace
from sandbox.errors import InputError
from sandbox.geometry.vec import DOWN, Vec, add, advance, around, centre_of, dot, raised, size_of, vec
from sandbox.level.edit import Edit
from sandbox.level.marker import Marker
from sandbox.level.model import Npc, Spawn
from sandbox.physics.body import Body

# The tools that act where the user clicks.
PLACEABLE = (*body_edits.SHAPES, "spawn", "marker", "npc", *movers_and_volumes.NEW, "player", "goal")


def place(work: Workspace, what: str, at: Pointed) -> None:
    sim, session = work.sim, work.session
    x, y, z = _ground_at(work, at)
    spot = (work.snap.to_grid(x), round(y, 9), work.snap.to_grid(z))
    if what in body_edits.SHAPES:
        bodies = body_edits.new_bodies(what, spot, sim.settings, session.new_id)
        session.do(f"add {what}", Edit(tuple(bodies)))
        work.selection = Selection([body.id for body in bodies])
    elif what in movers_and_volumes.NEW:
        body = movers_and_volumes.new_body(what, spot, session.new_id())
        session.do(f"add {body.name}", Edit((body,)))
        work.selection, work.tab = Selection([body.id]), "inspect"
    elif what == "player":
        session.apply(Edit(place=Spawn((x, y, z), sim.player.trace(0).facing)))
    elif what == "goal":
        work.insights.send_player((x, y, z))
    else:
        session.catch_up()
        markers, npcs, point = sim.setup.markers, sim.setup.npcs, body_edits.tidy((round(x, 2), y, round(z, 2)))
        edit, work.selection.pin = {
            "spawn": (Edit(spawn=Spawn(point, sim.spawn.facing)), Pin("spawn")),
            "marker": (
                Edit(markers=(*markers, Marker(f"marker {len(markers) + 1}", point))),
                Pin("marker", len(markers)),
            ),
            "npc": (Edit(npcs=(*npcs, Npc(f"npc {len(npcs) + 1}", Spawn(point)))), Pin("npc", len(npcs))),
        }[what]
        session.do(f"place {what}", edit)
        work.selection = Selection(pin=work.selection.pin)
    work.tool = what if what == "goal" and work.tool == what else "move"


def _ground_at(work: Workspace, at: Pointed) -> Vec:
    """A click on a wall means the ground at its foot."""
    if at.normal[1] > 0.5:
        return at.point
    start = advance(at.point, at.normal, work.sim.settings.radius + 0.01)
    hit = work.sim.world.ray(start, DOWN, 50.0)
    return hit.point if hit else start


def put(work: Workspace, label: str, bodies: Sequence[Body]) -> None:
    if bodies:
        work.session.do(label, Edit(tuple(bodies)))


def latest_pin(work: Workspace, pin: Pin) -> Pin:
    """The same pin in the latest level. An edit names whole lists of pins, so none may be made from an old list."""
    if pin.kind == "spawn":
        return pin
    old = pin.records(work.sim)
    work.session.catch_up()
    new, name = pin.records(work.sim), old[pin.number].name
    if new is not old:
        numbers = [number for number, each in enumerate(new) if each.name == name]
        if not numbers:
            work.selection = Selection()
            raise InputError(f"{name} was deleted or renamed later on the timeline")
        pin = work.selection.pin = pin._replace(number=min(numbers, key=lambda number: abs(number - pin.number)))
    return pin


def delete(work: Workspace) -> None:
    pin = work.selection.live_pin(work.sim)
    if pin and (pin.kind == "spawn" or pin.is_fixed(work.sim)):
        work.tell("The spawn, and the markers of an imported file, cannot be deleted here")
        return
    ids = tuple(body.id for body in work.selection.bodies(work.sim))
    edit = latest_pin(work, pin).removed(work.sim) if pin else Edit(remove=ids)
    work.session.do("delete", edit)
    work.selection = Selection()


def duplicate(work: Workspace) -> None:
    """The copies go right beside the originals, where they can be seen."""
    bodies = work.selection.bodies(work.sim)
    beside = (size_of(body_edits.bounds_of_all(bodies))[0], 0.0, 0.0)
    copies = [replace(body_edits.shifted(body, beside), id=work.session.new_id(), source="") for body in bodies]
    put(work, "duplicate", copies)
    work.selection = Selection([body.id for body in copies])


def nudge(work: Workspace, right: int, up: int, forward: int) -> None:
    """One step of the grid, along the world axes that are nearest to the screen's."""
    sim, step = work.sim, work.snap.grid or 0.01
    across = max(
        ((1.0, 0.0, 0.0), (-1.0, 0.0, 0.0), (0.0, 0.0, 1.0), (0.0, 0.0, -1.0)),
        key=lambda axis: dot(axis, work.panes.steering.lens.right),
    )
    by = vec(
        step * each
        for each in (across[0] * right + across[2] * forward, up, across[2] * right - across[0] * forward)
    )
    pin = work.selection.live_pin(sim)
    if pin and not pin.is_fixed(sim):
        pin = latest_pin(work, pin)
        work.session.do("nudge", pin.changed(sim, position=body_edits.tidy(add(pin.position(sim), by))))
    put(work, "nudge", [body_edits.shifted(body, by) for body in work.selection.bodies(sim)])


def turn(work: Workspace, degrees: float) -> None:
    bodies = work.selection.bodies(work.sim)
    pivot = centre_of(body_edits.bounds_of_all(bodies))
    put(work, "rotate", [body_edits.turned(body, pivot, (0.0, degrees, 0.0)) for body in bodies])


def select_all(work: Workspace) -> None:
    work.selection = Selection(sorted(work.sim.world.bodies))


def frame_selection(work: Workspace) -> None:
    """With nothing selected, that is the whole level."""
    sim, bodies, pin = work.sim, work.selection.bodies(work.sim), work.selection.live_pin(work.sim)
    if pin:
        work.panes.frame(around(raised(pin.position(sim), 1.0), 3.0))
    elif bodies:
        work.panes.frame(body_edits.bounds_of_all(bodies))
    else:
        work.frame_level()


def reset(work: Workspace) -> None:
    work.playback.route.clear()
    work.session.apply(Edit(place=work.sim.spawn))
    work.panes.wandered = False


def switch_rule(work: Workspace) -> None:
    work.session.apply(Edit(rule="classic" if work.sim.edges.rule == "solid" else "solid"))
    work.tell(f"Clipping by the {work.sim.edges.rule} rule")
