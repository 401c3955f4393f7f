"""Which things in a level set each flag, and which wait for it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from sandbox.geometry.vec import Vec, centre_of
from sandbox.level.marker import Marker
from sandbox.level.marker_names import fresh_name
from sandbox.physics.body import Body

Part = Body | Marker


def flags_set_by(part: Part) -> tuple[str, ...]:
    signal = part.traits.sets if isinstance(part, Marker) else part.effect and part.effect.sets
    return signal.flags if signal else ()


def flags_read_by(part: Part) -> tuple[str, ...]:
    conditions = (
        (part.traits.exists,) if isinstance(part, Marker) else (part.exists, part.motion and part.motion.power)
    )
    return tuple(flag for each in conditions if each for flag in each.flags)


def place_of(part: Part) -> Vec:
    return part.position if isinstance(part, Marker) else centre_of(part.bounds())


@dataclass(frozen=True, slots=True)
class Wire:
    source: Part
    target: Part
    flag: str  # or nothing, where the target is only meant to come after the source


class Wiring:
    def __init__(self, bodies: Iterable[Body], markers: Sequence[Marker]) -> None:
        self.setters: dict[str, list[Part]] = defaultdict(list)
        self.readers: dict[str, list[Part]] = defaultdict(list)
        self._markers = markers
        for part in list[Part]((*bodies, *markers)):
            for table, flags in ((self.setters, flags_set_by(part)), (self.readers, flags_read_by(part))):
                for flag in flags:
                    table[flag].append(part)

    def wires(self) -> Iterator[Wire]:
        for flag, readers in self.readers.items():
            yield from (Wire(source, each, flag) for source in self.setters.get(flag, ()) for each in readers)
        for marker in (each for each in self._markers if each.traits.after):
            yield from (Wire(each, marker, "") for each in self._markers if each.name in marker.traits.after)

    def fresh_flag(self, word: str) -> str:
        """Return a flag that nothing sets or waits for."""
        return fresh_name(word, self.flags)

    @property
    def flags(self) -> set[str]:
        """All the flags that something sets or waits for."""
        return self.setters.keys() | self.readers.keys()
