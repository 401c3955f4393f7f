"""Reads the entities of a .map file, with their brushes and patches."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sandbox.errors import InputError, excerpt, shortlist
from sandbox.formats import limits
from sandbox.formats.files import read_text
from sandbox.formats.imported import AREA, ImportedNode, ImportedScene
from sandbox.formats.quake.contents import Contents, bare, contents_of, contents_of_patch, dialect_of, is_origin
from sandbox.formats.quake.entities import GRAVITY, Entities, EntityRole
from sandbox.formats.quake.external import ExternalMaps
from sandbox.formats.quake.falling import drop_to_floor
from sandbox.formats.quake.keys import class_of, is_item, is_world, origin_of, yaw_of
from sandbox.formats.quake.patches import Surface, subdivision_of, tessellate
from sandbox.formats.quake.shaders import read_surface_parms
from sandbox.formats.quake.syntax import Brush, Entity, parse_map
from sandbox.geometry.polyhedron import DegenerateError, Polyhedron, from_planes
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import (
    ZERO,
    Bounds,
    Plane,
    Vec,
    add,
    around,
    bounds_of,
    centre_of,
    cross,
    dot,
    norm,
    scale,
    size_of,
    sub,
    vec,
)
from sandbox.level.game import GameFile, matches
from sandbox.level.model import ImportOptions
from sandbox.physics.body import Box, Hull, Mesh
from sandbox.physics.effects import Effect
from sandbox.physics.logic import Condition
from sandbox.settings import Settings

UNITS_PER_METRE = 32
MAP_SETTINGS = Settings(step_height=0.57)  # such maps are built for steps of 18 units
# The highest bank that each game's water jump clears, in units: from the depth at which it starts, up to the point
# that must be free.
_WATER_JUMPS = {1: 28.0, 2: 21.0, 3: 19.0}
_RELAY_SIZE = 4.0  # units
_LIQUID_EFFECTS = {"kill": Effect(kill=True), "water": Effect(water=True)}
_LIQUID_NAMES = {"kill": "lava or slime", "water": "water"}
_MOST_LINES = 50  # that a warning lists
_UNKNOWN = EntityRole("solid", "its class is not known, so it is taken as solid")


@dataclass(frozen=True, slots=True)
class _SolidBrush:
    """A brush with its solid, which is in metres and in Ledgelab's axes."""

    brush: Brush
    solid: Polyhedron


def swim_bank_of(game: int) -> float:
    """Return the metres of the highest bank that a swimmer climbs in Quake 1, 2 or 3."""
    return _WATER_JUMPS[game] / UNITS_PER_METRE


def read_map(path: Path, options: ImportOptions, game: GameFile) -> ImportedScene:
    """Read a .map file. The spawn is left where the file has it, which is in mid-air."""
    return _Reader(path, options).read()


class _Reader:
    """Makes an imported node of each of a map's entities, brushes and patches."""

    def __init__(self, path: Path, options: ImportOptions) -> None:
        text = read_text(path)
        self._path = path
        self._options = options
        self._metres = options.scale / UNITS_PER_METRE  # in one of the map's units
        self._all = parse_map(text, str(path))
        self._dialect = dialect_of(text, self._all)
        self._groups_and_layers = {
            (entity.properties.get("_tb_type"), entity.properties["_tb_id"]): entity
            for entity in self._all
            if "_tb_id" in entity.properties
        }
        name = " ".join(self._all[0].properties.get("message", "").replace("\\n", " ").split())
        bank = swim_bank_of(self._dialect.game)
        self._scene = ImportedScene([], name, MAP_SETTINGS.changed({"swim_bank": bank}), death="restart")
        self._degenerate_brushes: list[int] = []
        self._degenerate_patches: list[int] = []
        self._patch_triangles = 0
        self._skipped: set[tuple[str, str]] = set()
        self._items: list[ImportedNode] = []
        self._crates: list[ImportedNode] = []  # solid boxes that fall as items do
        self._unmodelled: dict[str, list[int]] = defaultdict(list)

    def read(self) -> ImportedScene:
        exported = self._exported_entities()
        solids = {id(entity): self._solids_of(entity) for entity in exported}
        self._surfaces = {id(entity): self._tessellated(entity) for entity in exported}
        self._surface_parms = read_surface_parms(self._path, self._scene) if any(self._surfaces.values()) else {}
        boxes = {
            id(entity): self._box_of(entity, solids[id(entity)])
            for entity in exported
            if solids[id(entity)] or self._surfaces[id(entity)]
        }
        world_solids = [part.solid for entity in exported if is_world(entity) for part in solids[id(entity)]]
        world_boxes = [bounds_of(map(self._to_map, solid.vertices)) for solid in world_solids]
        self._entities = Entities(exported, boxes, world_boxes, self._dialect.game, self._to_world)
        self._scene.gravity = self._entities.gravity / GRAVITY
        for entity in exported:
            self._add(entity, solids[id(entity)], boxes.get(id(entity)))
        self._add_relays(boxes)
        drop_to_floor(self._scene.nodes, self._items, self._crates, self._dialect.game, self._metres)
        self._add_warnings()
        return self._scene

    def _exported_entities(self) -> list[Entity]:
        """Return the entities of the layers that TrenchBroom exports, with any external maps filled in."""
        default_layer = next((entity for entity in self._all if class_of(entity) == "worldspawn"), Entity(0))
        external = ExternalMaps(self._path, self._scene)
        exported = []
        for entity in self._all:
            outermost = [entity, *self._holders(entity)][-1]
            layer = outermost if outermost.properties.get("_tb_type") == "_tb_layer" else default_layer
            if layer.properties.get("_tb_layer_omit_from_export") != "1":
                exported.append(external.included(entity))
        if sum(len(entity.brushes) + len(entity.patches) for entity in exported) > limits.BODIES:
            raise InputError(f"{self._path}: line 1: there are more brushes than the limit of {limits.BODIES:,}")
        return exported

    def _solids_of(self, entity: Entity) -> list[_SolidBrush]:
        solids = []
        for brush in entity.brushes:
            if solid := self._solid(brush):
                solids.append(_SolidBrush(brush, solid))
        return solids

    def _add_warnings(self) -> None:
        for words, lines in self._unmodelled.items():
            self._warn(f"{_list_lines(lines)}: {words}")
        self._warn_of_degenerate(self._degenerate_patches, "patch", "patches")
        self._warn_of_degenerate(self._degenerate_brushes, "brush", "brushes")
        for kind, patterns in (("class", self._options.skip_class), ("texture", self._options.skip_texture)):
            for pattern in patterns:
                if (kind, pattern) not in self._skipped:
                    self._warn(f"--skip-{kind} {pattern} matches nothing")

    def _warn_of_degenerate(self, lines: Sequence[int], singular: str, plural: str) -> None:
        if lines:
            noun = singular if len(lines) == 1 else plural
            self._warn(f"skipped {len(lines)} degenerate {noun}, at {_list_lines(lines)}")

    def _warn(self, words: str) -> None:
        self._scene.warnings.append(f"{self._path}: {words}")

    def _holders(self, entity: Entity) -> Iterator[Entity]:
        """Yield the TrenchBroom groups that an entity is in, from the innermost, and then its layer."""
        for _ in range(limits.NESTING):
            keys = [(key, entity.properties.get(key, "")) for key in ("_tb_group", "_tb_layer")]
            parent = next((self._groups_and_layers[key] for key in keys if key in self._groups_and_layers), None)
            if parent is None or entity.properties.get("_tb_type") == "_tb_layer":
                return
            yield parent
            entity = parent

    def _skips(self, kind: str, names: tuple[str, ...], patterns: Sequence[str]) -> bool:
        """Tell whether a --skip pattern matches any of these names, and remember those that did."""
        matched = {(kind, pattern) for pattern in patterns if matches(names, pattern)}
        self._skipped |= matched
        return bool(matched)

    def _box_of(self, entity: Entity, solids: Sequence[_SolidBrush]) -> Bounds:
        """Return the box round an entity's brushes and patches, in the map's units. The world needs none."""
        if class_of(entity) in ("worldspawn", "func_group"):
            return bounds_of([ZERO])
        vertices = [vertex for part in solids if not is_origin(part.brush) for vertex in part.solid.vertices]
        corners = [self._to_map(vertex) for vertex in vertices]
        for surface in self._surfaces[id(entity)]:
            corners.append(vec(surface.points.min(axis=0).tolist()))
            corners.append(vec(surface.points.max(axis=0).tolist()))
        return bounds_of(vec(round(value, 6) for value in corner) for corner in corners or [ZERO])

    def _add(self, entity: Entity, solids: Sequence[_SolidBrush], box: Bounds | None) -> None:
        """Add the nodes of an entity, of the boxes that it brings, and of its brushes and patches."""
        entities = self._entities
        kind = class_of(entity)
        pivots = [centre_of(bounds_of(part.solid.vertices)) for part in solids if is_origin(part.brush)]
        if pivots:
            entity.properties["origin"] = " ".join(map(str, self._to_map(pivots[0])))
        entity_role = entities.entity_role(entity, box) or _UNKNOWN
        if self._skips("class", (kind,), self._options.skip_class):
            entity_role = EntityRole("ignore", "--skip-class leaves it out", absent=True)
        node = self._entity_node(entity, entity_role, has_brushes=box is not None)
        self._locate(node, entity, entity_role, box)
        self._scene.nodes.append(node)
        if entity_role.assumed:
            self._scene.assumed_open.append(f"{kind} at line {entity.line}: {entity_role.assumed}")
        if entity_role.absent:
            node.point = None  # No rule brings it back.
            return
        if words := entities.not_modelled(entity):
            self._unmodelled[f"{kind}: {words}"].append(entity.line)
        node.exists = entity_role.exists
        node.sets = entity_role.sets
        for part in entities.parts(entity, box):
            part_node = self._add_box(node.source, node.name or kind, part.box, part.effect, part.exists)
            if kind.startswith("misc_explobox"):
                self._crates.append(part_node)
        if box and entity_role.is_solid_box:
            self._scene.nodes.append(self._solid_box(node, entity_role, box))
            return
        for solid_brush in solids:
            self._scene.nodes.append(self._brush(node, entity_role, solid_brush.brush, solid_brush.solid))
        for surface in self._surfaces[id(entity)]:
            self._scene.nodes.append(self._patch(node, entity_role, surface))

    def _entity_node(self, entity: Entity, entity_role: EntityRole, has_brushes: bool) -> ImportedNode:
        """Make an entity's node, with the name that is shown for it and the labels that rules match."""
        keys = entity.properties
        kind = class_of(entity)
        group_names = [holder.properties.get("_tb_name") for holder in (entity, *self._holders(entity))]
        names = tuple(filter(None, (keys.get("targetname"), *group_names)))
        labels = {"class": (keys.get("classname", ""),), "name": names}
        given_name = keys.get("_tb_name") or keys.get("targetname")
        if has_brushes and entity_role.role != "marker":
            name = given_name or kind
        else:
            name = " ".join(filter(None, (keys.get("classname"), given_name or keys.get("map"))))
        node = ImportedNode(f"line {entity.line}", name, entity_role.role, entity_role.why, labels, keys)
        node.rank = 0 if kind == "info_player_start" else 1
        node.has_own_role = True
        return node

    def _solid_box(self, owner: ImportedNode, entity_role: EntityRole, box: Bounds) -> ImportedNode:
        """Make the unseen box that stands in place of an entity's brushes."""
        box = self._box_to_world(box)
        node = ImportedNode(owner.source, owner.name, "solid", entity_role.why, owner.labels, owner.keys, owner)
        node.shape = Box(size_of(box))
        node.transform = Transform(centre_of(box))
        node.ghost = True
        node.exists = entity_role.exists
        return node

    def _add_box(
        self, source: str, name: str, box: Bounds, effect: Effect | None, exists: Condition | None
    ) -> ImportedNode:
        """Add a switch or, with no effect, a solid. `box` is in the map's units."""
        box = self._box_to_world(box)
        node = ImportedNode(source, name, "solid", "a solid box", exists=exists)
        node.shape = Box(size_of(box))
        node.transform = Transform(centre_of(box))
        if effect:
            node.role = "switch"
            node.why = "it fires its target"
            node.effect = effect
            node.purpose = AREA
        if max(map(abs, box)) <= limits.COORDINATE:
            self._scene.nodes.append(node)
        return node

    def _add_relays(self, boxes: Mapping[int, Bounds]) -> None:
        """Add a small volume for each relay, at the entity that it stands for."""
        for relay in self._entities.wiring.relays:
            entity = relay.entity
            point = origin_of(entity) or ZERO
            if id(entity) in boxes:
                point = centre_of(boxes[id(entity)])
            effect = Effect(sets=relay.sets, relay=True, assumed=relay.assumed)
            self._add_box(f"line {entity.line}", class_of(entity), around(point, _RELAY_SIZE), effect, relay.exists)

    def _locate(self, node: ImportedNode, entity: Entity, entity_role: EntityRole, box: Bounds | None) -> None:
        """Give an entity's node its point, its facing and the bounds in which it is touched."""
        to_world = self._to_world
        origin = origin_of(entity)
        if origin and max(map(abs, origin)) * self._metres > limits.COORDINATE:
            origin = None
        node.point = to_world(origin) if origin else None
        node.facing = (90 + yaw_of(entity)) % 360
        if box:
            node.bounds = self._box_to_world(box) if entity_role.role == "marker" else None
        elif origin and entity_role.box:
            node.bounds = bounds_of(
                to_world(add(origin, end)) for end in (entity_role.box[:3], entity_role.box[3:])
            )
            node.effect = entity_role.effect
            if is_item(entity) and not self._entities.floats(entity):
                self._items.append(node)
        elif entity_role.box and "origin" in entity.properties:
            self._warn(
                f"line {entity.line}: skipped {class_of(entity)}, whose origin is "
                f"{excerpt(entity.properties['origin'])}"
            )

    def _brush(self, owner: ImportedNode, entity_role: EntityRole, brush: Brush, solid: Polyhedron) -> ImportedNode:
        """Make the node of a brush, whose role comes from its entity and from what fills it."""
        textures = tuple(
            dict.fromkeys(name for face in brush.faces for name in (face.texture.lower(), bare(face.texture)))
        )
        if entity_role.shift != ZERO:
            solid = solid.placed(Transform(self._to_world(entity_role.shift)))
        labels = {**owner.labels, "texture": textures}
        role = "ignore" if entity_role.role == "marker" else entity_role.role
        node = ImportedNode(
            f"line {brush.line}", owner.name, role, entity_role.why, labels, owner.keys, owner, Hull(solid)
        )
        node.motion = entity_role.motion
        node.effect = entity_role.effect
        node.exists = entity_role.exists
        if self._skips("texture", textures, self._options.skip_texture) or is_origin(brush):
            node.role = "ignore"
            node.why = "it is skipped, or only marks an origin"
            node.shape = None
        elif role in ("solid", "mover", "scenery", "water"):
            contents = contents_of(brush, self._dialect)
            node.guessed = entity_role is _UNKNOWN and contents.role == "solid" and not contents.ghost
            _fill(node, contents)
        elif role != "ignore":
            node.purpose = AREA
        return node

    def _patch(self, owner: ImportedNode, entity_role: EntityRole, surface: Surface) -> ImportedNode:
        """Make the node of a patch, whose role comes from its entity and from its shader."""
        patch = surface.patch
        textures = tuple(dict.fromkeys((patch.texture.lower(), bare(patch.texture))))
        labels = {**owner.labels, "texture": textures}
        node = ImportedNode(f"line {patch.line}", owner.name, "ignore", entity_role.why, labels, owner.keys, owner)
        if self._skips("texture", textures, self._options.skip_texture):
            node.why = "it is skipped"
            return node
        x, y, z = (surface.points + entity_role.shift).T * self._metres
        points = np.stack([x, z, 0.0 - y], axis=1)
        node.shape = Mesh(points, surface.triangles, np.full(len(surface.triangles), 3))
        if entity_role.role not in ("solid", "mover", "scenery"):
            node.why = "a patch has no inside, so it is no part of a volume"
            return node
        parms = self._surface_parms.get(patch.texture.lower().removeprefix("textures/"))
        contents = contents_of_patch(patch, self._dialect, parms)
        node.role = entity_role.role if contents.role == "solid" else contents.role
        if node.role == contents.role:
            node.why = contents.why
        node.ghost = contents.ghost
        node.motion = entity_role.motion
        node.exists = entity_role.exists
        node.guessed = entity_role is _UNKNOWN and node.role == "solid" and not contents.ghost
        return node

    def _tessellated(self, entity: Entity) -> list[Surface]:
        """Return the triangles of an entity's patches, and note the patches that have no area."""
        surfaces = []
        for patch in entity.patches:
            place = f"{self._path}: line {patch.line}"
            if not np.all(np.abs(patch.rows) * self._metres <= limits.COORDINATE):
                raise InputError(f"{place}: the patch lies beyond the limit of {limits.COORDINATE:,.0f} m")
            subdivision = subdivision_of(patch)
            self._patch_triangles += subdivision.triangle_count
            if self._patch_triangles > limits.MESH_FACES:
                raise InputError(
                    f"{place}: the patches need more triangles than the limit of {limits.MESH_FACES:,}"
                )
            surface = tessellate(patch, subdivision)
            if len(surface.triangles):
                surfaces.append(surface)
            else:
                self._degenerate_patches.append(patch.line)
        return surfaces

    def _to_world(self, point: Vec) -> Vec:
        """Convert a point from the map's units, with Z up, to metres with Y up."""
        x, y, z = point
        return x * self._metres, z * self._metres, 0.0 - y * self._metres

    def _box_to_world(self, box: Bounds) -> Bounds:
        """Convert a box from the map's units and axes to Ledgelab's."""
        return bounds_of([self._to_world(box[:3]), self._to_world(box[3:])])

    def _to_map(self, point: Vec) -> Vec:
        """Convert a point from metres with Y up to the map's units, with Z up."""
        x, y, z = point
        return scale((x, -z, y), 1 / self._metres)

    def _solid(self, brush: Brush) -> Polyhedron | None:
        """Return the solid that a brush's planes enclose, or None if they enclose none."""
        planes: dict[Plane, None] = {}
        for face in brush.faces:
            if max(map(abs, face.points)) * self._metres > limits.COORDINATE:
                raise InputError(
                    f"{self._path}: line {brush.line}: the brush lies beyond the limit of "
                    f"{limits.COORDINATE:,.0f} m"
                )
            a, b, c = (self._to_world(vec(face.points[start : start + 3])) for start in (0, 3, 6))
            area = cross(sub(a, b), sub(c, b))
            if length := norm(area):
                normal = (area[0] / length, area[1] / length, area[2] / length)
                planes[(*normal, dot(normal, b))] = None
        try:
            return from_planes(list(planes))
        except DegenerateError:
            self._degenerate_brushes.append(brush.line)
            return None


def _fill(brush: ImportedNode, contents: Contents) -> None:
    """Change a brush that has its entity's role to suit what fills it."""
    brush.ghost = contents.ghost
    brush.why = contents.why or brush.why
    if contents.role != "solid":
        brush.role = "ignore" if brush.role == "scenery" else contents.role
        brush.effect = _LIQUID_EFFECTS.get(brush.role)
        brush.name = _LIQUID_NAMES.get(brush.role, brush.name)
    if brush.effect or contents.role != "solid":
        brush.purpose = AREA


def _list_lines(lines: Sequence[int]) -> str:
    noun = "lines" if len(lines) > 1 else "line"
    return f"{noun} {shortlist(lines, _MOST_LINES)}"
