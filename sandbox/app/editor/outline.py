"""What the user has hidden or locked. It is part of the view, and is not saved with the level."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from sandbox.level.marker import Marker
from sandbox.sim.simulation import Simulation

Item = int | Marker  # a body or a volume by its id, or a marker


@dataclass
class Outline:
    """The items that the user has hidden or locked in the Outliner tab."""

    hidden: frozenset[Item] = frozenset()
    locked: frozenset[Item] = frozenset()
    search: str = ""
    canvas: int | None = None  # the floor of a new level, on which a drag draws a box unless it is selected
    _markers: Sequence[Marker] = field(default=(), init=False, repr=False, compare=False)  # as last followed

    def follow(self, markers: Sequence[Marker]) -> None:
        """Keep markers hidden or locked if they have moved since the last call. They are held by value."""
        earlier = self._markers
        self._markers = markers
        if markers is earlier or len(markers) != len(earlier) or not (self.hidden or self.locked):
            return
        moves: dict[Item, Item] = {
            old: new
            for old, new in zip(earlier, markers)
            if old.position != new.position and differ_only_in_place(old, new)
        }
        self.hidden = frozenset(moves.get(item, item) for item in self.hidden)
        self.locked = frozenset(moves.get(item, item) for item in self.locked)

    def is_free(self, item: Item) -> bool:
        """Return whether the pointer can take hold of an item."""
        return item not in self.hidden and item not in self.locked

    def carried(self, old: Simulation, new: Simulation) -> "Outline":
        """Return the outline for another reading of the same file."""
        return Outline(_same_items(self.hidden, old, new), _same_items(self.locked, old, new), self.search)


def differ_only_in_place(first: Marker, second: Marker) -> bool:
    """Return whether two markers are equal, leaving their positions aside."""
    return first.name == second.name and replace(first, position=second.position) == second


def same_bodies(items: Iterable[Item], old: Simulation, new: Simulation) -> frozenset[int]:
    """Return the ids that these bodies have in a new reading. Ids shift, so bodies are matched by their bounds."""
    boxes = {
        old.world.bodies[item].bounds() for item in items if isinstance(item, int) and item in old.world.bodies
    }
    return frozenset(number for number, body in new.world.bodies.items() if boxes and body.bounds() in boxes)


def _same_items(items: frozenset[Item], old: Simulation, new: Simulation) -> frozenset[Item]:
    markers = frozenset(item for item in items if isinstance(item, Marker))
    return same_bodies(items, old, new) | markers
