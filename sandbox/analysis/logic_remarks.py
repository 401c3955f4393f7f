"""Remarks on a level's logic."""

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
    world = sim.world
    return Wiring((world.bodies[number] for number in sorted({*world.movers, *world.volumes})), sim.setup.markers)


def _named(part: Part) -> str:
    name = part.label if isinstance(part, Body) else f"the marker {part.name!r}"
    return name + f", at {part.source}," * bool(part.source)


def logic_remarks(sim: Simulation) -> Iterator[Finding]:
    wiring = wiring_of(sim)
    for flag, readers in wiring.readers.items():
        if flag not in wiring.setters:
            hint = did_you_mean(flag, wiring.setters) if wiring.setters else ""
            detail = f"{_named(readers[0])} waits for {flag!r}, which nothing sets" + f"; {hint}" * (
                "did you" in hint
            )
            yield Finding(
                "flag never set", place_of(readers[0]), tuple(e.id for e in readers if isinstance(e, Body)), detail
            )
    yield from unchecked_orders(sim.setup.markers)
    yield from _cycles(sim, wiring)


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


def _cycles(sim: Simulation, wiring: Wiring) -> Iterator[Finding]:
    relays = {number: sim.world.bodies[number] for number in sorted(sim.world.relays)}
    feeders = {
        number: {
            each.id for flag in body.exists.when for each in wiring.setters.get(flag, ()) if isinstance(each, Body)
        }
        & relays.keys()
        for number, body in relays.items()
        if body.exists
    }
    while True:
        try:
            TopologicalSorter(feeders).prepare()
            return
        except CycleError as error:
            cycle = error.args[1][1:]
        places = ", ".join(relays[number].source or relays[number].label for number in cycle)
        yield Finding(
            "cycle of relays",
            place_of(relays[cycle[0]]),
            tuple(cycle),
            f"these fire each other in a ring: {places}",
        )
        feeders = {number: own for number, own in feeders.items() if number not in cycle}
