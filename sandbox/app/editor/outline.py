"""What the user has hidden or locked. It is part of the view, and is not saved with the level."""

from collections.abc import Iterable
from dataclasses import dataclass

from sandbox.level.marker import Marker
from sandbox.sim.simulation import Simulation

Item = int | Marker  # a body or a volume by its id, or a marker


@dataclass
class Outline:
    hidden: frozenset[Item] = frozenset()
    locked: frozenset[Item] = frozenset()

    def is_free(self, item: Item) -> bool:
        """Whether the pointer can take hold of it."""
        return item not in self.hidden and item not in self.locked

    def carried(self, old: Simulation, new: Simulation) -> "Outline":
        """For another reading of the same file."""
        hidden, locked = (
            frozenset[Item]((*same_bodies(items, old, new), *(each for each in items if isinstance(each, Marker))))
            for items in (self.hidden, self.locked)
        )
        return Outline(hidden, locked)


def same_bodies(items: Iterable[Item], old: Simulation, new: Simulation) -> frozenset[int]:
    """Ids shift as a file is edited, so bodies are found again by their bounds."""
    boxes = {
        old.world.bodies[each].bounds() for each in items if isinstance(each, int) and each in old.world.bodies
    }
    return frozenset(number for number, body in new.world.bodies.items() if boxes and body.bounds() in boxes)
