"""Some bodies, volumes and markers that are edited as one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from sandbox.app.editor import body_edits
from sandbox.app.editor.session import UndoEntry
from sandbox.geometry.vec import Bounds, Vec, add, around, union
from sandbox.level.edit import Edit
from sandbox.level.marker import Marker
from sandbox.physics.body import Body


@dataclass(frozen=True)
class Things:
    """Bodies and volumes, and markers by their numbers in the level. A number past the end is a new marker's."""

    bodies: Sequence[Body] = ()
    markers: Mapping[int, Marker] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.bodies or self.markers)

    @staticmethod
    def joined(parts: Sequence["Things"]) -> "Things":
        """Return several sets of things as one. Of a thing that is in two, the later version is kept."""
        bodies = {body.id: body for part in parts for body in part.bodies}
        markers = {number: marker for part in parts for number, marker in part.markers.items()}
        return Things(list(bodies.values()), markers)

    @property
    def bounds(self) -> Bounds:
        """The box round them all."""
        points = [around(marker.position, 0.0) for marker in self.markers.values()]
        return union([*(body.bounds() for body in self.bodies), *points])

    @property
    def groups(self) -> set[str]:
        """The groups that they are in, with "" for any that is in none."""
        return {body.group for body in self.bodies} | {marker.traits.group for marker in self.markers.values()}

    def shifted(self, by: Vec) -> "Things":
        """Return them moved by an offset. Raises InputError if one would be too far from the origin."""
        markers = {
            number: replace(marker, position=body_edits.tidy(add(marker.position, by)))
            for number, marker in self.markers.items()
        }
        return Things([body_edits.shifted(body, by) for body in self.bodies], markers)

    def regrouped(self, names: Mapping[str, str]) -> "Things":
        """Return them in other groups, given the new name for each of the old."""
        bodies = [replace(body, group=names[body.group]) for body in self.bodies]
        markers = {
            number: marker.with_traits(group=names[marker.traits.group]) for number, marker in self.markers.items()
        }
        return Things(bodies, markers)

    def edit(self, level_markers: Sequence[Marker]) -> Edit:
        """Return the edit that puts them in a level that has these markers."""
        if not self.markers:
            return Edit(tuple(self.bodies))
        by_number = {**dict(enumerate(level_markers)), **self.markers}
        return Edit(tuple(self.bodies), markers=tuple(by_number[number] for number in sorted(by_number)))


@dataclass(frozen=True, slots=True)
class Duplication:
    """What a duplicate made, and from where, so that the next can go as far again."""

    ids: Sequence[int]
    marker_numbers: Sequence[int]
    source: Vec  # the lowest corner of what was copied
    entry: UndoEntry  # Once this is undone, the same numbers may belong to other markers.


@dataclass(frozen=True, slots=True)
class CutLink:
    """A marker that came after some markers that were cut, so that a paste can link them again."""

    follower: Marker  # as the cut left it
    names: Sequence[str]  # those that it lost from its `after`
