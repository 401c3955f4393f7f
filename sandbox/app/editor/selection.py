"""What is selected, and finding what is under the pointer."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Literal, TypeVar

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

_Record = TypeVar("_Record", MarkerTraits, Spawn, Marker, Npc)


@dataclass(frozen=True, slots=True)
class PointEntity:
    """Something in the level that has a place but no shape."""

    kind: Literal["spawn", "marker", "npc"]
    number: int = 0

    def exists(self, sim: Simulation) -> bool:
        return self.number < {"spawn": 1, "marker": len(sim.setup.markers), "npc": len(sim.setup.npcs)}[self.kind]

    def records(self, sim: Simulation) -> Sequence[Marker | Npc]:
        """The list that a marker or a character is in."""
        return sim.setup.markers if self.kind == "marker" else sim.setup.npcs

    def position(self, sim: Simulation) -> Vec:
        if self.kind == "npc":
            return sim.setup.npcs[self.number].spawn.position
        return sim.spawn.position if self.kind == "spawn" else sim.setup.markers[self.number].position

    def is_fixed(self, sim: Simulation) -> bool:
        """An imported file's own markers are changed in that file."""
        return self.kind == "marker" and sim.setup.markers[self.number] in sim.setup.origin.stored.imported_markers

    def changed(self, sim: Simulation, **values: object) -> Edit:
        """The edit that gives it another `position` or `facing`, or a marker other traits."""
        if self.kind == "spawn":
            return Edit(spawn=_with(sim.spawn, values))
        if self.kind == "marker":
            markers = list(sim.setup.markers)
            marker = _with(markers[self.number], values)
            markers[self.number] = marker.with_traits(**field_values(_with(marker.traits, values)))
            return Edit(markers=tuple(markers))
        npcs = list(sim.setup.npcs)
        npcs[self.number] = _with(npcs[self.number], {**values, "spawn": _with(npcs[self.number].spawn, values)})
        return Edit(npcs=tuple(npcs))

    def renamed(self, sim: Simulation, name: str) -> Edit:
        """Return the edit that renames a character, or a marker and all that refers to it. Raises InputError."""
        if self.kind == "marker":
            return rename_marker(sim.setup, self.number, name)
        return self.changed(sim, name=name)

    def removed(self, sim: Simulation) -> Edit:
        if self.kind == "marker":
            return remove_marker(sim.setup, self.number)
        return Edit(npcs=tuple(each for n, each in enumerate(sim.setup.npcs) if n != self.number))


def _with(record: _Record, values: Mapping[str, Any]) -> _Record:
    return replace(record, **{name: value for name, value in values.items() if name in field_names(record)})


@dataclass
class Selection:
    """It may name things that an undo or a rewind has taken away, so ask it what it holds in a simulation."""

    ids: list[int] = field(default_factory=list)
    point_entity: PointEntity | None = None
    edge: EdgeKey | None = None

    def bodies(self, sim: Simulation) -> list[Body]:
        return [sim.world.bodies[number] for number in self.ids if number in sim.world.bodies]

    def items(self, sim: Simulation) -> Sequence[Item]:
        entity = self.live_point_entity(sim)
        return [sim.setup.markers[entity.number]] if entity and entity.kind == "marker" else self.ids

    def live_point_entity(self, sim: Simulation) -> PointEntity | None:
        return self.point_entity if self.point_entity and self.point_entity.exists(sim) else None

    def live_edge(self, sim: Simulation) -> Clipped | None:
        return sim.edges.get(self.edge) if self.edge else None


def pin_at(
    sim: Simulation, pane: Pane, pixel: Pixel, scale: float, is_free: Callable[[Item], bool]
) -> PointEntity | None:
    """A character is picked by its figure, wherever that has walked to."""
    camera, reach = pane.camera, _PIN_PIXELS * scale
    for number, npc in enumerate(sim.entities[1:]):
        _, off = camera.nearest(pixel, npc.position, raised(npc.position, sim.settings.height))
        if off <= max(reach, sim.settings.radius * camera.zoom) and pane.shows(npc.position):
            return PointEntity("npc", number)
    pins = [
        PointEntity("spawn"),
        *(PointEntity("marker", number) for number, each in enumerate(sim.setup.markers) if is_free(each)),
    ]
    near = (
        point_entity
        for point_entity in pins
        if math.dist(camera.project(point_entity.position(sim)), pixel) <= reach
    )
    return next((point_entity for point_entity in near if pane.shows(point_entity.position(sim))), None)


def shown_volumes(sim: Simulation, pane: Pane, chosen: Sequence[int]) -> list[int]:
    """The volumes that are selected, or whose middle or top is in sight."""
    volumes = sim.world.volumes
    middles = (volumes.boxes[:, :3] + volumes.boxes[:, 3:]) / 2
    found = [number for number in chosen if number in volumes]
    for at in pane.within(middles) if volumes else ():
        if volumes.ids[at] in sim.world.relays and sim.setup.imported:
            continue
        x, y, z = middles[at].tolist()
        if pane.sees((x, y, z)) or pane.sees((x, float(volumes.boxes[at, 4]), z)):
            found.append(int(volumes.ids[at]))
    return [number for number in dict.fromkeys(found) if number not in pane.picture.scene.hidden]


def is_at(pane: Pane, point: Vec, pixel: Pixel, scale: float) -> bool:
    return math.dist(pane.camera.project(point), pixel) <= _PIN_PIXELS * scale


def volume_at(sim: Simulation, pane: Pane, pixel: Pixel, scale: float, chosen: Sequence[int]) -> int | None:
    """A volume is picked by the mark in its middle, so that it hides nothing from the pointer."""
    shown = shown_volumes(sim, pane, chosen)
    shown += absent_bodies(sim)
    return next((n for n in shown if is_at(pane, centre_of(marked_box(sim, n)), pixel, scale)), None)


def absent_bodies(sim: Simulation) -> list[int]:
    """They are picked as volumes are."""
    return [number for number in sorted(sim.world.fleeting) if not sim.poses.pose(number).present]


def marked_box(sim: Simulation, number: int) -> Bounds:
    return sim.world.volumes.get(number) or sim.poses.pose(number).extent


def edge_at(sim: Simulation, pane: Pane, pixel: Pixel, scale: float) -> EdgeKey | None:
    """The edge, kept or removed, that is drawn nearest the pointer. Of two in one place, a kept one wins."""
    camera, reach = pane.camera, round(_EDGE_PIXELS * scale)
    dx, dy = camera.shift()
    depths = pane.picture.depth_in(
        pygame.Rect(pixel[0] - dx - reach, pixel[1] - dy - reach, 2 * reach + 1, 2 * reach + 1)
    )
    slack = 0.02 + 2 * reach / camera.zoom
    found, under = [], pane.depth_at(pixel)[1]
    for depth in np.unique(np.round(depths[depths > -1e8] / slack)).tolist():
        for each in sim.edges.edges_in(around(camera.unproject(pixel, depth * slack), 2 * slack)):
            share, distance = camera.nearest(pixel, each.edge.a, each.edge.b)
            point = lerp(each.edge.a, each.edge.b, share)
            if (
                distance <= reach
                and abs(dot(point, camera.projection.toward) - depth * slack) <= 2 * slack
                and pane.shows(point)
                and each.edge.body not in pane.picture.scene.hidden
            ):
                kept = any(start <= share * each.edge.length <= end for start, end in each.kept)
                found.append((round(distance), not kept, each.edge.body != under, each.edge.key))
    return min(found)[3] if found else None


def obstructions(sim: Simulation, clipped: Clipped) -> list[tuple[Ledge, Obstruction]]:
    """The longest ranges of an edge that cannot be grabbed for lack of room, with what is in the way of each."""
    space = CapsuleQueries(sim.world, sim.settings.radius, sim.settings.height)
    longest = sorted(clipped.ledges, key=lambda ledge: -ledge.length)
    found = ((ledge, blocked) for ledge in longest if (blocked := obstruction(space, sim.settings, ledge)))
    return list(islice(found, _MOST_OBSTRUCTIONS))
