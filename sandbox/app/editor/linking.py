"""Linking a key or a switch to what it opens, by picking one and then the other."""

import re
from dataclasses import replace

from sandbox.analysis.logic_remarks import wiring_of
from sandbox.app.editor import edit_commands
from sandbox.app.editor.selection import PointEntity, PointKind, Selection
from sandbox.app.editor.state import Editor
from sandbox.app.editor.tools import Tool
from sandbox.app.modes import Modes
from sandbox.errors import InputError
from sandbox.geometry.vec import size_of
from sandbox.level.edit import Edit
from sandbox.level.marker import Marker
from sandbox.level.marker_names import fresh_name, marker_names_in, rename_marker
from sandbox.level.wiring import Part, Wiring, flags_read_by, flags_set_by, signal_of
from sandbox.physics.body import Body
from sandbox.physics.counts import at_least, flag_test
from sandbox.physics.logic import ALWAYS, Condition, Signal
from sandbox.sim.simulation import Simulation

_GENERATED_FLAG = re.compile(r"(lock|key|switch) \d+")


def picked(sim: Simulation, selection: Selection) -> Part | None:
    """Return the marker or the single body that a selection holds, if it holds one."""
    entity = selection.live_point_entity(sim)
    bodies = selection.bodies(sim)
    if entity and entity.kind is PointKind.MARKER:
        return sim.setup.markers[entity.number]
    return bodies[0] if len(bodies) == 1 else None


def pick(editor: Editor, modes: Modes, selection: Selection) -> None:
    """Select the first pick. Link the second to it, or unlink the two if they were linked."""
    first = picked(editor.sim, editor.selection) if modes.base.linking else None
    second = picked(editor.sim, selection)
    editor.selection = selection
    modes.base.linking = second is not None and (first is None or first is second)
    if first is None or second is None or first is second:
        editor.notify(
            "Now pick the other end of the link" if second else "Pick a key, a switch or what it should open"
        )
        return
    ends = edit_commands.latest_parts(editor, [first, second])
    # A key or a switch is the source, whichever was picked first.
    source, target = sorted(ends, key=lambda part: (not flags_set_by(part), isinstance(part, Body)))
    if isinstance(source, Body) and not flags_set_by(source):
        raise InputError("One end of a link must be a key, a switch or a marker")
    if isinstance(source, Marker) and isinstance(target, Marker):
        _link_markers(editor, source, target)
    else:
        _link_by_flag(editor, source, target)
    modes.use(Tool.MOVE)


def _link_markers(editor: Editor, source: Marker, target: Marker) -> None:
    """Make one marker come after another, or no longer so. A source with no name is given one."""
    level = editor.sim.setup
    target_number = _changeable_number(editor.sim, target)
    name = source.name
    if not name.strip():
        name = fresh_name("marker", marker_names_in(level))
        naming = rename_marker(level, _changeable_number(editor.sim, source), name)
        level = replace(level, markers=naming.markers or (), dismissed=naming.dismissed or ())
    markers = list(level.markers)
    after = markers[target_number].traits.after
    if name in after:
        after = tuple(earlier for earlier in after if earlier != name)
        message = f"{target.name} no longer comes after {name}"
    else:
        after = (*after, name)
        message = f"{target.name} now comes after {name}"
    markers[target_number] = markers[target_number].with_traits(after=after)
    editor.session.do("link", Edit(markers=tuple(markers), dismissed=level.dismissed))
    editor.notify(message)


def _link_by_flag(editor: Editor, source: Part, target: Part) -> None:
    """Make the target wait for the source's flag, or no longer so. A marker with no flag is given one."""
    wiring = wiring_of(editor.sim)
    markers = list(editor.sim.setup.markers)
    if isinstance(source, Marker) and not flags_set_by(source):
        flag = wiring.fresh_flag("key")
        signal = replace(source.traits.sets or Signal(()), flags=(flag,))
        markers[_changeable_number(editor.sim, source)] = source.with_traits(sets=signal)
    else:
        flag = flags_set_by(source)[0]
    if flag in flags_read_by(target):
        changed = _unlinked(target, flag, wiring)
        message = f"{target.name or 'It'} no longer waits for {flag}"
    elif not _gives(source, flag):
        changed, verb = _linked(target, flag, wiring)
        message = f"{target.name or 'It'} {verb} when {flag} is on"
    elif isinstance(target, Body) and target.effect and target.effect.sets:
        signal = replace(target.effect.sets, takes=(*target.effect.sets.takes, (flag, 1)))
        changed = replace(target, effect=replace(target.effect, sets=signal))
        message = f"{target.name or 'It'} acts once, and takes one {flag}"
    else:
        changed, verb = _linked(target, at_least(flag, 1), wiring)
        message = f"{target.name or 'It'} {verb} when {at_least(flag, 1)}"
    bodies = []
    if isinstance(changed, Body):
        bodies.append(changed)
    elif isinstance(target, Marker):
        markers[_changeable_number(editor.sim, target)] = changed
    edited = None if tuple(markers) == editor.sim.setup.markers else tuple(markers)
    editor.session.do("link", Edit(tuple(bodies), markers=edited))
    editor.notify(message)


def _gives(part: Part, name: str) -> bool:
    signal = signal_of(part)
    return signal is not None and name in dict(signal.gives)


def _changeable_number(sim: Simulation, marker: Marker) -> int:
    """Return a marker's place in the level's list. Raises InputError if an imported file brought it."""
    number = next(number for number, other in enumerate(sim.setup.markers) if other is marker)
    if PointEntity(PointKind.MARKER, number).is_fixed(sim):
        raise InputError("The markers of an imported file are linked in that file, or by a rule of its game file")
    return number


def _linked(target: Part, flag: str, wiring: Wiring) -> tuple[Part, str]:
    """Return the target waiting for a flag, and what it then does: a mover sets off, a wall goes, others appear."""
    if isinstance(target, Marker):
        return target.with_traits(exists=_with_flag(target.traits.exists, flag, wiring)), "appears"
    if target.motion:
        power = _with_flag(target.motion.power, flag, wiring)
        return replace(target, motion=replace(target.motion, power=power)), "sets off"
    wide, tall, deep = size_of(target.bounds())
    if target.effect:
        goes = target.hazard or bool(target.effect.kill)
    else:
        is_wall = tall > min(wide, deep)
        goes = target.hazard or is_wall
    exists = _with_flag(target.exists, flag, wiring, must_be_off=goes)
    return replace(target, exists=exists), "goes" if goes else "appears"


def _unlinked(target: Part, flag: str, wiring: Wiring) -> Part:
    """Return the target as it is when it does not wait for a flag. A held mover stays locked."""
    if isinstance(target, Marker):
        return target.with_traits(exists=_without_flag(target.traits.exists, flag))
    if target.effect and target.effect.sets:
        takes = tuple((name, amount) for name, amount in target.effect.sets.takes if name != flag)
        signal = replace(target.effect.sets, takes=takes)
        target = replace(target, effect=replace(target.effect, sets=signal if signal.subjects else None))
    motion = target.motion
    if motion:
        power = _without_flag(motion.power, flag)
        if power is None and motion.start == "held":
            power = Condition((wiring.fresh_flag("lock"),))
        motion = replace(motion, power=power, parked=motion.parked and power is not None)
    return replace(target, motion=motion, exists=_without_flag(target.exists, flag))


def _with_flag(condition: Condition | None, flag: str, wiring: Wiring, must_be_off: bool = False) -> Condition:
    """Add a flag to a condition. A flag that the editor made up, and that nothing sets, only held its place."""
    condition = condition or ALWAYS
    if not condition.at_least:
        for name in condition.flags:
            if _GENERATED_FLAG.fullmatch(name) and name not in wiring.setters:
                condition = _without_flag(condition, name) or ALWAYS
    if must_be_off:
        return replace(condition, unless=(*condition.unless, flag))
    return replace(condition, when=(*condition.when, flag))


def _without_flag(condition: Condition | None, flag: str) -> Condition | None:
    """Take a flag out of a condition, which then asks for no more flags than it has left."""
    if condition is None or flag not in condition.subjects:
        return condition
    when = tuple(name for name in condition.when if flag_test(name).subject != flag)
    unless = tuple(name for name in condition.unless if flag_test(name).subject != flag)
    if not when and not unless:
        return None
    return Condition(when, unless, min(condition.at_least, len(when)))
