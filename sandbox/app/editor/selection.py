"""What is selected, and finding what is under the pointer."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, TypeVar

import numpy as np
import pygame

from sandbox.app.editor.outline import Item
from sandbox.app.panes import Pane
from sandbox.edges.model import Clipped, EdgeKey, Ledge
from sandbox.geometry.vec import Bounds, Vec, around, centre_of, dot, lerp, raised
from sandbox.kcc.standoff import Obstruction, obstruction
from sandbox.level.edit import Edit
from sandbox.level.marker import Marker, MarkerTraits
from sandbox.level.marker_names import remove_marker, rename_marker
from sandbox.level.model import Npc, Spawn
from sandbox.physics.body import Body
from sandbox.physics.capsule_queries import CapsuleQueries
from sandbox.records import field_names, field_values
from sandbox.sim.simulation import Simulation
from sandbox.view.ui import Pixel

_EDGE_PIXELS = 5  # how near the pointer must be, at an interface scale of 1
_PIN_PIXELS = 9
_MOST_OBSTRUCTIONS = 4
_BACKGROUND_DEPTH = -1e8  # Nothing is drawn where the depth is less than this.

_Record = TypeVar("_Record", MarkerTraits, Spawn, Marker, Npc)


class PointKind(Enum):
    """The kind of a point entity. Its value is what the labels of edits call it."""

    SPAWN = "spawn"
    MARKER = "marker"
    NPC = "npc"


@dataclass(frozen=True, slots=True)
class PointEntity:
    """Something in the level that has a place but no shape."""

    kind: PointKind
    number: int = 0

    def exists(self, sim: Simulation) -> bool:
        return self.kind is PointKind.SPAWN or self.number < len(self.records(sim))

    def records(self, sim: Simulation) -> Sequence[Marker | Npc]:
        """Return the list that this marker or character is in."""
        return sim.setup.markers if self.kind is PointKind.MARKER else sim.setup.npcs

    def position(self, sim: Simulation) -> Vec:
        if self.kind is PointKind.NPC:
            return sim.setup.npcs[self.number].spawn.position
        return sim.spawn.position if self.kind is PointKind.SPAWN else sim.setup.markers[self.number].position

    def is_fixed(self, sim: Simulation) -> bool:
        """Return whether this is a marker of an imported file, which can be changed only in that file."""
        return (
            self.kind is PointKind.MARKER
            and sim.setup.markers[self.number] in sim.setup.origin.stored.imported_markers
        )

    def changed(self, sim: Simulation, **values: object) -> Edit:
        """Return the edit that gives it another `position` or `facing`, or a marker other traits."""
        if self.kind is PointKind.SPAWN:
            return Edit(spawn=_with(sim.spawn, values))
        if self.kind is PointKind.MARKER:
            markers = list(sim.setup.markers)
            marker = _with(markers[self.number], values)
            markers[self.number] = marker.with_traits(**field_values(_with(marker.traits, values)))
            return Edit(markers=tuple(markers))
        npcs = list(sim.setup.npcs)
        npcs[self.number] = _with(npcs[self.number], {**values, "spawn": _with(npcs[self.number].spawn, values)})
        return Edit(npcs=tuple(npcs))

    def renamed(self, sim: Simulation, name: str) -> Edit:
        """Return the edit that renames a character, or a marker and all that refers to it. Raises InputError."""
        if self.kind is PointKind.MARKER:
            return rename_marker(sim.setup, self.number, name)
        return self.changed(sim, name=name)

    def removed(self, sim: Simulation) -> Edit:
        if self.kind is PointKind.MARKER:
            return remove_marker(sim.setup, self.number)
        return Edit(npcs=tuple(npc for number, npc in enumerate(sim.setup.npcs) if number != self.number))


def _with(record: _Record, values: Mapping[str, Any]) -> _Record:
    """Return a record with those of the values that it has fields for."""
    return replace(record, **{name: value for name, value in values.items() if name in field_names(record)})


@dataclass
class Selection:
    """The bodies and markers, the one point entity or the edge that the user has selected.

    It may name things that an undo or a rewind has taken away, so ask it what it holds in a simulation.
    """

    ids: list[int] = field(default_factory=list)
    point_entity: PointEntity | None = None
    edge: EdgeKey | None = None
    markers: list[int] = field(default_factory=list)  # by their numbers. One alone is a point entity instead.

    @staticmethod
    def of(sim: Simulation, ids: Iterable[int], marker_numbers: Iterable[int]) -> "Selection":
        """Return the selection of some bodies and markers, but for the markers that an imported file fixes."""
        fixed = set(sim.setup.origin.stored.imported_markers)
        body_ids = list(dict.fromkeys(ids))
        numbers = [number for number in dict.fromkeys(marker_numbers) if sim.setup.markers[number] not in fixed]
        if len(numbers) == 1 and not body_ids:
            return Selection(point_entity=PointEntity(PointKind.MARKER, numbers[0]))
        return Selection(body_ids, markers=numbers)

    @staticmethod
    def of_group(sim: Simulation, group: str) -> "Selection":
        """Return the selection of all that is in a group."""
        ids = sorted(number for number, body in sim.world.bodies.items() if body.group == group)
        numbers = [number for number, marker in enumerate(sim.setup.markers) if marker.traits.group == group]
        return Selection.of(sim, ids, numbers)

    def marker_numbers(self, sim: Simulation) -> list[int]:
        """Return the numbers of the selected markers, whether one is selected alone or with other things."""
        entity = self.point_entity
        numbers = [entity.number] if entity and entity.kind is PointKind.MARKER else self.markers
        return [number for number in numbers if number < len(sim.setup.markers)]

    def bodies(self, sim: Simulation) -> list[Body]:
        return [sim.world.bodies[number] for number in self.ids if number in sim.world.bodies]

    def items(self, sim: Simulation) -> Sequence[Item]:
        return [*self.ids, *(sim.setup.markers[number] for number in self.marker_numbers(sim))]

    def live_point_entity(self, sim: Simulation) -> PointEntity | None:
        return self.point_entity if self.point_entity and self.point_entity.exists(sim) else None

    def live_edge(self, sim: Simulation) -> Clipped | None:
        return sim.edges.get(self.edge) if self.edge else None


def point_entity_at(
    sim: Simulation, pane: Pane, pixel: Pixel, scale: float, is_free: Callable[[Item], bool]
) -> PointEntity | None:
    """Return the point entity under the pointer. A character is picked by its figure, wherever that has walked."""
    camera = pane.camera
    figure_reach = max(_PIN_PIXELS * scale, sim.settings.radius * camera.zoom)
    for number, npc in enumerate(sim.entities[1:]):
        _, distance = camera.nearest(pixel, npc.position, raised(npc.position, sim.settings.height))
        if distance <= figure_reach and pane.shows(npc.position):
            return PointEntity(PointKind.NPC, number)
    pins = [PointEntity(PointKind.SPAWN)]
    pins += [
        PointEntity(PointKind.MARKER, number) for number, marker in enumerate(sim.setup.markers) if is_free(marker)
    ]
    for pin in pins:
        position = pin.position(sim)
        if is_at(pane, position, pixel, scale) and pane.shows(position):
            return pin
    return None


def shown_volumes(sim: Simulation, pane: Pane, chosen: Sequence[int]) -> list[int]:
    """Return the volumes that are selected, or whose middle or top is in sight."""
    volumes = sim.world.volumes
    middles = (volumes.boxes[:, :3] + volumes.boxes[:, 3:]) / 2
    shown = [number for number in chosen if number in volumes]
    for row in pane.within(middles) if volumes else ():
        if volumes.ids[row] in sim.world.relays and sim.setup.imported:
            continue
        x, y, z = middles[row].tolist()
        if pane.sees((x, y, z)) or pane.sees((x, float(volumes.boxes[row, 4]), z)):
            shown.append(int(volumes.ids[row]))
    return [number for number in dict.fromkeys(shown) if number not in pane.picture.scene.hidden]


def is_at(pane: Pane, point: Vec, pixel: Pixel, scale: float) -> bool:
    """Return whether a world point is drawn near enough to the pointer to be picked."""
    return math.dist(pane.camera.project(point), pixel) <= _PIN_PIXELS * scale


def volume_at(sim: Simulation, pane: Pane, pixel: Pixel, scale: float, chosen: Sequence[int]) -> int | None:
    """Return the volume under the pointer. Only the mark in its middle counts, so that it hides nothing."""
    shown = shown_volumes(sim, pane, chosen)
    shown += absent_bodies(sim)
    return next((number for number in shown if is_at(pane, centre_of(marked_box(sim, number)), pixel, scale)), None)


def absent_bodies(sim: Simulation) -> list[int]:
    """Return the bodies that are not present at this tick. They are picked as volumes are."""
    return [number for number in sorted(sim.world.conditional) if not sim.poses.pose(number).present]


def marked_box(sim: Simulation, number: int) -> Bounds:
    """Return the box of a volume or an absent body, in whose middle its mark is drawn."""
    return sim.world.volumes.get(number) or sim.poses.pose(number).extent


def edge_at(sim: Simulation, pane: Pane, pixel: Pixel, scale: float) -> EdgeKey | None:
    """Return the edge, kept or removed, that is drawn nearest the pointer. Of two in one place, a kept one wins."""
    camera = pane.camera
    reach = round(_EDGE_PIXELS * scale)
    slack = 0.02 + 2 * reach / camera.zoom  # metres of depth that count as one surface
    _, body_under = pane.depth_at(pixel)
    candidates = []
    for depth in _depths_near(pane, pixel, reach, slack):
        for clipped in sim.edges.edges_in(around(camera.unproject(pixel, depth), 2 * slack)):
            edge = clipped.edge
            share, distance = camera.nearest(pixel, edge.a, edge.b)
            point = lerp(edge.a, edge.b, share)
            is_near = distance <= reach and abs(dot(point, camera.projection.toward) - depth) <= 2 * slack
            if is_near and pane.shows(point) and edge.body not in pane.picture.scene.hidden:
                is_kept = any(start <= share * edge.length <= end for start, end in clipped.kept)
                rank = (round(distance), not is_kept, edge.body != body_under)
                candidates.append((rank, edge.key))
    if not candidates:
        return None
    _, key = min(candidates)
    return key


def _depths_near(pane: Pane, pixel: Pixel, reach: int, step: float) -> list[float]:
    """Return the depths of the surfaces that are drawn within some pixels of the pointer, rounded to a step."""
    dx, dy = pane.camera.shift()
    square = pygame.Rect(pixel[0] - dx - reach, pixel[1] - dy - reach, 2 * reach + 1, 2 * reach + 1)
    depths = pane.picture.depth_in(square)
    steps = np.unique(np.round(depths[depths > _BACKGROUND_DEPTH] / step))
    return [count * step for count in steps.tolist()]


def obstructions(sim: Simulation, clipped: Clipped) -> list[tuple[Ledge, Obstruction]]:
    """Return the longest ranges of an edge that lack room for a grab, with what is in the way of each."""
    space = CapsuleQueries(sim.world, sim.settings.radius, sim.settings.height)
    longest = sorted(clipped.ledges, key=lambda ledge: -ledge.length)
    blocked = []
    for ledge in longest:
        obstacle = obstruction(space, sim.settings, ledge)
        if obstacle:
            blocked.append((ledge, obstacle))
        if len(blocked) == _MOST_OBSTRUCTIONS:
            break
    return blocked
