"""Finds which things in a level set each flag, and which wait for it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from sandbox.geometry.vec import Vec, centre_of
from sandbox.level.marker import Marker
from sandbox.level.marker_names import fresh_name
from sandbox.physics.body import Body
from sandbox.physics.logic import Signal

Part = Body | Marker


def signal_of(part: Part) -> Signal | None:
    """Return what touching a marker or a volume does to the flags and the counts."""
    if isinstance(part, Marker):
        return part.traits.sets
    return part.effect.sets if part.effect else None


def flags_set_by(part: Part) -> tuple[str, ...]:
    """Return the flags and the counts that touching a marker or a volume changes."""
    signal = signal_of(part)
    return (*signal.flags, *(name for name, _ in signal.gives), *signal.clears) if signal else ()


def flags_read_by(part: Part) -> tuple[str, ...]:
    """Return the flags and the counts on which it depends whether a part exists, moves or acts."""
    signal = signal_of(part)
    taken = tuple(name for name, _ in signal.takes) if signal else ()
    if isinstance(part, Marker):
        conditions = [part.traits.exists]
    else:
        conditions = [part.exists]
        if part.motion:
            conditions.append(part.motion.power)
    return (*(name for condition in conditions if condition for name in condition.subjects), *taken)


def place_of(part: Part) -> Vec:
    """Return the point at which a part's wires end."""
    return part.position if isinstance(part, Marker) else centre_of(part.bounds())


@dataclass(frozen=True, slots=True)
class Wire:
    """A link from a part that sets a flag to one that waits for it."""

    source: Part
    target: Part
    flag: str  # or nothing, where the target is only meant to come after the source


class Wiring:
    """The parts of a level that set each flag, and those that read it."""

    def __init__(self, bodies: Iterable[Body], markers: Sequence[Marker]) -> None:
        self.setters: dict[str, list[Part]] = defaultdict(list)
        self.readers: dict[str, list[Part]] = defaultdict(list)
        self._markers = markers
        parts: list[Part] = [*bodies, *markers]
        for part in parts:
            for flag in flags_set_by(part):
                self.setters[flag].append(part)
            for flag in flags_read_by(part):
                self.readers[flag].append(part)

    def wires(self) -> Iterator[Wire]:
        """Yield the wires of the flags, and then those between markers that are meant to come in order."""
        for flag, readers in self.readers.items():
            for setter in self.setters.get(flag, ()):
                for reader in readers:
                    yield Wire(setter, reader, flag)
        for marker in self._markers:
            if not marker.traits.after:
                continue
            for earlier in self._markers:
                if earlier.name in marker.traits.after:
                    yield Wire(earlier, marker, "")

    def fresh_flag(self, word: str) -> str:
        """Return a flag that nothing sets or waits for."""
        return fresh_name(word, self.flags)

    @property
    def flags(self) -> set[str]:
        """All the flags that something sets or waits for."""
        return self.setters.keys() | self.readers.keys()
