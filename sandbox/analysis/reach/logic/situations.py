"""The records of the search over the flags, the counts and the checkpoints."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sandbox.analysis.reach import config
from sandbox.analysis.reach.logic.gates import Gates, Need
from sandbox.analysis.reach.search.graph import SPAWN, Allows, Death, Graph, Node
from sandbox.geometry.vec import Vec
from sandbox.physics.logic import ALWAYS, Condition, Flags, Signal


class Switch(NamedTuple):
    """Something that sends a signal, or becomes the checkpoint, when the player touches it."""

    signal: Signal
    point: Vec
    label: str = ""
    exists: Condition = ALWAYS
    respawn: Node | None = None  # where a death puts the player afterward, if it is a checkpoint

    def would_act(self, situation: "Situation", death_restarts: bool) -> bool:
        """Return whether a touch would change the flags, make timed ones last, or save anything."""
        lasting_flags = situation.flags - situation.timed if situation.timed else situation.flags
        if self.respawn and self.respawn != situation.respawn:
            return True
        if self.respawn and death_restarts and lasting_flags != situation.saved:
            return True
        if self.signal.changes(situation.flags):
            return True
        return bool(situation.timed) and not self.signal.lasts and self.signal.changes(lasting_flags)


class Stop(NamedTuple):
    """A point on a route at which the situation changes."""

    switch: Node | None  # With none, the player only goes to the node, and lets any timed flags run out.
    node: Node  # where the player is afterward, or from which the player sets out to die
    dies: bool = False
    steps_off_to: Node | None = None  # from ground that the switch is about to take away
    gathered: tuple["Stop", ...] = ()  # the other switches of its bundle, which are taken first


class Situation(NamedTuple):
    """A node that the player is in, with the state of the level and the stops that led there."""

    node: Node
    flags: Flags = frozenset()
    timed: Flags = frozenset()  # those of the flags that will run out
    ease: float = config.EASY  # of the way here
    stops: tuple[Stop, ...] = ()
    respawn: Node = SPAWN  # where a death puts the player
    saved: Flags = frozenset()  # that a death puts back, in a level where it restarts

    @property
    def deaths(self) -> int:
        """How many times the player has died on the way here."""
        return sum(stop.dies for stop in self.stops)


class Bundle(NamedTuple):
    """Many switches of one kind, such as coins, which matter only by how many have been taken."""

    members: frozenset[Node]
    thresholds: tuple[Condition, ...]  # Each changes at most once as the members are taken.


@dataclass
class Rules:
    """The data that every search over one level's flags shares."""

    graph: Graph
    gates: Gates
    switches: Mapping[Node, Switch]
    need_of: Callable[[Node], Need]
    aftermath: Callable[[Node, Flags], Node]  # where a player comes to be whose ground the flags have changed
    deaths: Mapping[Node, Sequence[Death]] = field(default_factory=dict)  # the known ways to die from each node
    death_restarts: bool = False
    bundles: Mapping[Node, Bundle] = field(default_factory=dict)  # by each of their members
    met: dict[object, Allows] = field(default_factory=dict)  # remembers which needs are met
    # Pairs of a timed flag and a node, where the timer runs out before the player gets to the node.
    late: set[tuple[str, Node]] = field(default_factory=set)

    def choice_count(self) -> int:
        """Return how many switches change the flags, with each bundle counted once."""
        singles = [node for node, switch in self.switches.items() if switch.signal.subjects]
        return len({id(self.bundles[node]) if node in self.bundles else node for node in singles})


def single_stops(stops: Sequence[Stop]) -> list[Stop]:
    """Return stops in the order in which they are made, with each member of a bundle on its own."""
    return [single for stop in stops for single in (*stop.gathered, stop._replace(gathered=()))]
