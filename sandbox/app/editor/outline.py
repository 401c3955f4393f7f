"""What the user has hidden or locked. It is part of the view, and is not saved with the level."""

from collections.abc import Iterable
from dataclasses import dataclass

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

    def is_free(self, item: Item) -> bool:
        """Return whether the pointer can take hold of an item."""
        return item not in self.hidden and item not in self.locked

    def carried(self, old: Simulation, new: Simulation) -> "Outline":
        """Return the outline for another reading of the same file."""
        return Outline(_same_items(self.hidden, old, new), _same_items(self.locked, old, new), self.search)


def same_bodies(items: Iterable[Item], old: Simulation, new: Simulation) -> frozenset[int]:
    """Return the ids that these bodies have in a new reading. Ids shift, so bodies are matched by their bounds."""
    boxes = {
        old.world.bodies[item].bounds() for item in items if isinstance(item, int) and item in old.world.bodies
    }
    return frozenset(number for number, body in new.world.bodies.items() if boxes and body.bounds() in boxes)


def _same_items(items: frozenset[Item], old: Simulation, new: Simulation) -> frozenset[Item]:
    markers = frozenset(item for item in items if isinstance(item, Marker))
    return same_bodies(items, old, new) | markers
