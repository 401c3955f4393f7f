"""Finds which things in a level set each flag, and which wait for it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from sandbox.geometry.vec import Vec, centre_of
from sandbox.level.marker import Marker
from sandbox.level.marker_names import fresh_name
from sandbox.physics.body import Body

Part = Body | Marker


def flags_set_by(part: Part) -> tuple[str, ...]:
    """Return the flags that touching a marker or a volume changes."""
    signal = None
    if isinstance(part, Marker):
        signal = part.traits.sets
    elif part.effect:
        signal = part.effect.sets
    return signal.flags if signal else ()


def flags_read_by(part: Part) -> tuple[str, ...]:
    """Return the flags on which it depends whether a part exists or moves."""
    if isinstance(part, Marker):
        conditions = [part.traits.exists]
    else:
        conditions = [part.exists]
        if part.motion:
            conditions.append(part.motion.power)
    return tuple(flag for condition in conditions if condition for flag in condition.flags)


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
