"""Finds the flags, orders and relays of a level that cannot work as they are wired."""

from collections import Counter
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from sandbox.errors import did_you_mean
from sandbox.level.marker import Marker
from sandbox.level.wiring import Part, Wiring, place_of
from sandbox.physics.body import Body
from sandbox.sim.faults import Finding
from sandbox.sim.simulation import Simulation

UNKNOWN_AFTER = "unknown marker in after"


def wiring_of(sim: Simulation) -> Wiring:
    """Return which of a level's movers, volumes and markers set and read each flag."""
    world = sim.world
    numbers = sorted({*world.movers, *world.volumes})
    return Wiring((world.bodies[number] for number in numbers), sim.setup.markers)


def logic_remarks(sim: Simulation) -> Iterator[Finding]:
    """Yield a remark for each flag that is never set, each order that names no marker, and each ring of relays."""
    wiring = wiring_of(sim)
    yield from _flags_never_set(wiring)
    yield from unchecked_orders(sim.setup.markers)
    yield from _relay_cycles(sim, wiring)


def _named(part: Part) -> str:
    """Return the words for a body or a marker as the subject of a sentence."""
    name = part.label if isinstance(part, Body) else f"the marker {part.name!r}"
    if part.source:
        return f"{name}, at {part.source},"
    return name


def _flags_never_set(wiring: Wiring) -> Iterator[Finding]:
    for flag, readers in wiring.readers.items():
        if flag in wiring.setters:
            continue
        detail = f"{_named(readers[0])} waits for {flag!r}, which nothing sets"
        hint = did_you_mean(flag, wiring.setters) if wiring.setters else ""
        if "did you" in hint:  # Otherwise it is only a list of every flag.
            detail += f"; {hint}"
        bodies = tuple(reader.id for reader in readers if isinstance(reader, Body))
        yield Finding("flag never set", place_of(readers[0]), bodies, detail)


def unchecked_orders(markers: Sequence[Marker]) -> Iterator[Finding]:
    """Find the names in `after` that are those of no other marker, so that no skip can be looked for."""
    counts = Counter(marker.name for marker in markers)
    for marker in markers:
        for name in marker.traits.after:
            if name not in counts:
                cause = f"which is no marker; {did_you_mean(name, sorted(counts))}"
            elif name == marker.name and counts[name] == 1:
                cause = "which is itself"
            else:
                continue
            yield Finding(UNKNOWN_AFTER, marker.position, (), f"{_named(marker)} comes after {name!r}, {cause}")


def _relay_cycles(sim: Simulation, wiring: Wiring) -> Iterator[Finding]:
    """Yield a remark for each ring of relays that fire each other."""
    relays = {number: sim.world.bodies[number] for number in sorted(sim.world.relays)}
    fired_by: dict[int, set[int]] = {}
    for number, relay in relays.items():
        if relay.exists:
            setters = [part for flag in relay.exists.when for part in wiring.setters.get(flag, ())]
            fired_by[number] = {part.id for part in setters if isinstance(part, Body)} & relays.keys()
    while cycle := _find_cycle(fired_by):
        places = ", ".join(relays[number].source or relays[number].label for number in cycle)
        detail = f"these fire each other in a ring: {places}"
        yield Finding("cycle of relays", place_of(relays[cycle[0]]), cycle, detail)
        for number in cycle:
            del fired_by[number]


def _find_cycle(predecessors: dict[int, set[int]]) -> tuple[int, ...]:
    """Return the nodes of one cycle in a graph, or none if it has no cycle."""
    try:
        TopologicalSorter(predecessors).prepare()
    except CycleError as error:
        nodes = error.args[1]  # The first is repeated at the end.
        return tuple(nodes[1:])
    return ()
