"""Finds the switches that are alike, so that a thousand coins are not tried in every order."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from sandbox.analysis.reach import config
from sandbox.analysis.reach.logic.gates import Gate, Gates
from sandbox.analysis.reach.logic.situations import Bundle, Switch
from sandbox.analysis.reach.search.graph import Node
from sandbox.geometry.vec import Vec
from sandbox.physics.counts import at_least, flag_test
from sandbox.physics.logic import Condition


def bundles_of(switches: Mapping[Node, Switch], gates: Gates) -> dict[Node, Bundle]:
    """Return the bundle of each switch that is in one. Its members only add, and the same conditions test them."""
    conditions = list(dict.fromkeys(_conditions_of(switches, gates)))
    tested_by: dict[str, set[int]] = defaultdict(set)
    for number, condition in enumerate(conditions):
        for subject in condition.subjects:
            tested_by[subject].add(number)
    kinds: dict[frozenset[int], list[Node]] = defaultdict(list)
    for node, switch in switches.items():
        signal = switch.signal
        if not (switch.respawn or signal.lasts or signal.clears or signal.takes):
            kind = frozenset(number for subject in signal.subjects for number in tested_by[subject])
            kinds[kind].append(node)
    bundles = {}
    for kind, members in kinds.items():
        if len(members) >= config.LEAST_BUNDLE:
            thresholds = (threshold for number in sorted(kind) for threshold in _thresholds_of(conditions[number]))
            bundles.update(dict.fromkeys(members, Bundle(frozenset(members), tuple(thresholds))))
    return bundles


def _conditions_of(switches: Mapping[Node, Switch], gates: Gates) -> Iterator[Condition]:
    """Yield all that tests the flags, except the conditions by which a coin goes once it has been taken."""
    vanishing = {Gate(switch.exists) for switch in switches.values() if _only_removes_itself(switch)}
    fixture_gates = {fixture.gate for fixture in gates.fixtures}
    for gate in gates.bodies:
        if gate in fixture_gates or gate not in vanishing:
            yield gate.exists
            yield gate.power
    for relay in gates.relays:
        yield relay.condition
    for signal in (*(switch.signal for switch in switches.values()), *(relay.signal for relay in gates.relays)):
        yield Condition(when=tuple(at_least(name, amount) for name, amount in signal.takes))


def _only_removes_itself(switch: Switch) -> bool:
    return not switch.exists.when and set(switch.exists.unless) <= set(switch.signal.flags)


def _thresholds_of(condition: Condition) -> Iterator[Condition]:
    """Split a condition into monotonic tests. Whenever the condition changes, at least one of them does."""
    flags_wanted = tuple(item for item in condition.when if flag_test(item).subject == item)
    flags_barred = tuple(item for item in condition.unless if flag_test(item).subject == item)
    comparisons = len(condition.when) - len(flags_wanted)
    needed = condition.at_least or len(condition.when)
    for count in range(max(needed - comparisons, 1), min(needed, len(flags_wanted)) + 1):
        yield Condition(when=flags_wanted, at_least=count)
    yield Condition(unless=flags_barred)
    for flag in sorted(set(condition.flags).difference(flags_wanted, flags_barred)):
        yield Condition(when=(flag,))


def nearest_first(points: Sequence[Vec], start: Vec) -> list[int]:
    """Return the indices of some points, in the order of a tour that always goes on to the nearest."""
    positions = np.array(points, float)
    is_visited = np.zeros(len(points), bool)
    here = np.array(start, float)
    order = []
    for _ in points:
        distances = np.where(is_visited, np.inf, np.linalg.norm(positions - here, axis=1))
        nearest = int(distances.argmin())
        order.append(nearest)
        is_visited[nearest] = True
        here = positions[nearest]
    return order
