"""Linking a key or a switch to what it opens, by picking one and then the other."""

from dataclasses import replace

from sandbox.analysis.logic_remarks import wiring_of
from sandbox.app.editor.selection import PointEntity, Selection
from sandbox.app.workspace import Workspace
from sandbox.errors import InputError
from sandbox.geometry.vec import size_of
from sandbox.level.edit import Edit
from sandbox.level.marker import Marker
from sandbox.level.wiring import Part, Wiring, flags_read_by, flags_set_by
from sandbox.physics.body import Body
from sandbox.physics.logic import ALWAYS, Condition, Signal


def picked(work: Workspace, selection: Selection) -> Part | None:
    entity, bodies = selection.live_point_entity(work.sim), selection.bodies(work.sim)
    if entity and entity.kind == "marker":
        return work.sim.setup.markers[entity.number]
    return bodies[0] if len(bodies) == 1 else None


def pick(work: Workspace, selection: Selection) -> None:
    """The first pick is only selected. The second is linked to it, or unlinked if it was."""
    work.session.catch_up()
    first, second = picked(work, work.selection) if work.linking else None, picked(work, selection)
    work.selection, work.linking = selection, second is not None and (first is None or first == second)
    if first is None or second is None or first == second:
        work.notify(
            "Now pick the other end of the link" if second else "Pick a key, a switch or what it should open"
        )
        return
    # A key or a switch is the source, whichever was picked first.
    source, target = sorted((first, second), key=lambda each: (not flags_set_by(each), isinstance(each, Body)))
    markers, bodies, wiring = work.sim.setup.markers, list[Body](), wiring_of(work.sim)
    if isinstance(source, Body) and not flags_set_by(source):
        raise InputError("One end of a link must be a key, a switch or a marker")
    if isinstance(source, Marker) and isinstance(target, Marker):
        after = tuple(name for name in target.traits.after if name != source.name)
        after += (source.name,) * (after == target.traits.after)
        changes: dict[Part, Part] = {target: target.with_traits(after=after)}
        words = f"{target.name} {'now comes' if source.name in after else 'no longer comes'} after {source.name}"
    else:
        flag = (*flags_set_by(source), wiring.fresh_flag("key"))[0]
        changed, words = _linked(target, flag, wiring)
        changes = {target: changed}
        if isinstance(source, Marker) and not source.traits.sets:
            changes[source] = source.with_traits(sets=Signal((flag,)))
    for number in (number for number, each in enumerate(markers) if each in changes):
        if PointEntity("marker", number).is_fixed(work.sim):
            raise InputError(
                "The markers of an imported file are linked in that file, or by a rule of its game file"
            )
    bodies = [each for each in changes.values() if isinstance(each, Body)]
    edited = tuple(new if isinstance(new := changes.get(each), Marker) else each for each in markers)
    work.session.do("link", Edit(tuple(bodies), markers=None if edited == markers else edited))
    work.notify(words)
    work.tool = "move"


def _linked(target: Part, flag: str, wiring: Wiring) -> tuple[Part, str]:
    """A mover sets off, a wall goes, and anything else appears."""
    name, unlink = target.name or "It", flag in flags_read_by(target)

    def changed(condition: Condition | None, goes: bool = False) -> Condition | None:
        # A flag that nothing sets only held the place of this one.
        when, unless = (
            tuple(e for e in names if e != flag and e in wiring.setters) for names in (condition or ALWAYS)[:2]
        )
        found = Condition(when + (flag,) * (not unlink and not goes), unless + (flag,) * (not unlink and goes))
        return found if found.flags else None

    if isinstance(target, Marker):
        made: Part = target.with_traits(exists=changed(target.traits.exists))
        verb = "appears"
    elif motion := target.motion:
        power = changed(motion.power) or (
            Condition((wiring.fresh_flag("lock"),)) if motion.start == "held" else None
        )
        made, verb = replace(target, motion=replace(motion, power=power)), "sets off"
    else:
        wide, tall, deep = size_of(target.bounds())
        goes = target.hazard or bool(target.effect.kill if target.effect else tall > min(wide, deep))
        made, verb = replace(target, exists=changed(target.exists, goes)), "goes" if goes else "appears"
    return made, f"{name} no longer waits for {flag}" if unlink else f"{name} {verb} when {flag} is on"
