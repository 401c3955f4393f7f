"""The things in a .map file: its entities, and their brushes and patches."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from sandbox.errors import InputError, excerpt
from sandbox.formats import limits
from sandbox.formats.files import read_text
from sandbox.formats.imported import AREA, COLLIDER, ImportedNode, ImportedScene
from sandbox.formats.quake.contents import bare, contents_of, contents_of_patch, dialect_of, is_origin
from sandbox.formats.quake.entities import GRAVITY, ITEM_DROP, Entities, EntityRole
from sandbox.formats.quake.external import ExternalMaps
from sandbox.formats.quake.keys import class_of, is_item, is_world, origin_of, yaw_of
from sandbox.formats.quake.patches import Surface, subdivision_of, tessellate
from sandbox.formats.quake.shaders import read_surface_parms
from sandbox.formats.quake.syntax import Brush, Entity, parse_map
from sandbox.geometry.polyhedron import DegenerateError, Polyhedron, from_planes
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import (
    DOWN,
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
    raised,
    scale,
    size_of,
    sub,
    vec,
)
from sandbox.level.game import GameFile, matches
from sandbox.level.model import ImportOptions
from sandbox.physics.body import Body, Box, Hull, Mesh
from sandbox.physics.effects import Effect
from sandbox.physics.logic import Condition
from sandbox.physics.world import World, first_hit
from sandbox.settings import Settings

UNITS_PER_METRE = 32
MAP_SETTINGS = Settings(step_height=0.57)  # such maps are built for steps of 18 units
# The highest bank that each game's water jump clears, in units: from the depth at which it starts, up to the point
# that must be free.
_WATER_JUMPS = {1: 28.0, 2: 21.0, 3: 19.0}
_ITEM_REACH = 15.0  # units by which Quake widens an item, to make it easier to pick up
_RELAY_SIZE = 4.0  # units
_LIQUIDS = {"kill": (Effect(kill=True), "lava or slime"), "water": (Effect(water=True), "water")}
_UNKNOWN = EntityRole("solid", "its class is not known, so it is taken as solid")


def read_map(path: Path, options: ImportOptions, game: GameFile) -> ImportedScene:
    """The spawn is where the file has it, which is in mid-air."""
    return _Reader(path, options).read()


class _Reader:
    def __init__(self, path: Path, options: ImportOptions) -> None:
        text = read_text(path)
        self._path, self._options, self._metres = path, options, options.scale / UNITS_PER_METRE
        self._all = parse_map(text, str(path))
        self._dialect = dialect_of(text, self._all)
        self._owners = {
            (each.properties.get("_tb_type"), each.properties["_tb_id"]): each
            for each in self._all
            if "_tb_id" in each.properties
        }
        name = " ".join(self._all[0].properties.get("message", "").replace("\\n", " ").split())
        bank = _WATER_JUMPS[self._dialect.game] / UNITS_PER_METRE
        self._found = ImportedScene([], name, MAP_SETTINGS.changed({"swim_bank": bank}))
        self._degenerate: list[int] = []
        self._degenerate_patches: list[int] = []
        self._patch_triangles = 0
        self._skipped: set[tuple[str, str]] = set()
        self._items: list[ImportedNode] = []
        self._crates: list[ImportedNode] = []  # solid boxes that fall as items do
        self._unmodelled: dict[str, list[int]] = defaultdict(list)

    def read(self) -> ImportedScene:
        world = next((each for each in self._all if class_of(each) == "worldspawn"), Entity(0))
        external = ExternalMaps(self._path, self._found)
        layers = ((each, [each, *self._holders(each)][-1]) for each in self._all)
        exported = [
            external.included(each)
            for each, top in layers
            if (top if top.properties.get("_tb_type") == "_tb_layer" else world).properties.get(
                "_tb_layer_omit_from_export"
            )
            != "1"
        ]
        if sum(len(entity.brushes) + len(entity.patches) for entity in exported) > limits.BODIES:
            raise InputError(f"{self._path}: line 1: there are more brushes than the limit of {limits.BODIES:,}")
        solids = {id(each): [(b, solid) for b in each.brushes if (solid := self._solid(b))] for each in exported}
        self._surfaces = {id(entity): self._tessellated(entity) for entity in exported}
        self._surface_parms = read_surface_parms(self._path, self._found) if any(self._surfaces.values()) else {}
        boxes = {
            id(entity): self._box_of(entity, solids[id(entity)])
            for entity in exported
            if solids[id(entity)] or self._surfaces[id(entity)]
        }
        world_solids = [solid for entity in exported if is_world(entity) for _, solid in solids[id(entity)]]
        world_boxes = [bounds_of(map(self._to_map, solid.vertices)) for solid in world_solids]
        self._entities = Entities(exported, boxes, world_boxes, self._dialect.game, self._to_world)
        self._found.gravity = self._entities.gravity / GRAVITY
        for entity in exported:
            self._add(entity, solids[id(entity)], boxes.get(id(entity)))
        self._add_relays(boxes)
        for words, lines in self._unmodelled.items():
            self._warn(f"{_list_lines(lines)}: {words}")
        self._drop_items()
        for lines, one, many in (
            (self._degenerate_patches, "degenerate patch", "degenerate patches"),
            (self._degenerate, "degenerate brush", "degenerate brushes"),
        ):
            if lines:
                self._warn(f"skipped {len(lines)} {one if len(lines) == 1 else many}, at {_list_lines(lines)}")
        for kind, patterns in (("class", self._options.skip_class), ("texture", self._options.skip_texture)):
            for pattern in (each for each in patterns if (kind, each) not in self._skipped):
                self._warn(f"--skip-{kind} {pattern} matches nothing")
        return self._found

    def _warn(self, words: str) -> None:
        self._found.warnings.append(f"{self._path}: {words}")

    def _holders(self, entity: Entity) -> Iterator[Entity]:
        """The TrenchBroom groups that an entity is in, from the innermost, and then its layer."""
        for _ in range(limits.NESTING):
            keys = [(key, entity.properties.get(key, "")) for key in ("_tb_group", "_tb_layer")]
            parent = next((self._owners[key] for key in keys if key in self._owners), None)
            if parent is None or entity.properties.get("_tb_type") == "_tb_layer":
                return
            yield (entity := parent)

    def _skips(self, kind: str, names: tuple[str, ...], patterns: Sequence[str]) -> bool:
        found = {(kind, pattern) for pattern in patterns if matches(names, pattern)}
        self._skipped |= found
        return bool(found)

    def _box_of(self, entity: Entity, solids: Sequence[tuple[Brush, Polyhedron]]) -> Bounds:
        if class_of(entity) in ("worldspawn", "func_group"):
            return bounds_of([ZERO])
        vertices = [vertex for brush, solid in solids if not is_origin(brush) for vertex in solid.vertices]
        corners = [self._to_map(vertex) for vertex in vertices]
        for surface in self._surfaces[id(entity)]:
            corners.append(vec(surface.points.min(axis=0).tolist()))
            corners.append(vec(surface.points.max(axis=0).tolist()))
        return bounds_of(vec(round(value, 6) for value in corner) for corner in corners or [ZERO])

    def _add(self, entity: Entity, solids: Sequence[tuple[Brush, Polyhedron]], box: Bounds | None) -> None:
        kind, keys, entities = class_of(entity), entity.properties, self._entities
        hubs = [centre_of(bounds_of(solid.vertices)) for brush, solid in solids if is_origin(brush)]
        if hubs:
            keys["origin"] = " ".join(map(str, self._to_map(hubs[0])))
        entity_role = entities.entity_role(entity, box) or _UNKNOWN
        if self._skips("class", (kind,), self._options.skip_class):
            entity_role = EntityRole("ignore", "--skip-class leaves it out", absent=True)
        names = [
            keys.get("targetname"),
            *(each.properties.get("_tb_name") for each in (entity, *self._holders(entity))),
        ]
        labels = {"class": (keys.get("classname", ""),), "name": tuple(name for name in names if name)}
        own = keys.get("_tb_name") or keys.get("targetname")
        name = (
            (own or kind)
            if box and entity_role.role != "marker"
            else " ".join(filter(None, (keys.get("classname"), own or keys.get("map"))))
        )
        node = ImportedNode(
            f"line {entity.line}",
            name,
            entity_role.role,
            entity_role.why,
            labels,
            keys,
            rank=kind != "info_player_start",
        )
        node.has_own_role = True
        self._locate(node, entity, entity_role, box)
        self._found.nodes.append(node)
        if entity_role.assumed:
            self._found.assumed_open.append(f"{kind} at line {entity.line}: {entity_role.assumed}")
        if entity_role.absent:
            node.point = None  # No rule brings it back.
            return
        if words := entities.not_modelled(entity):
            self._unmodelled[f"{kind}: {words}"].append(entity.line)
        node.exists, node.sets = entity_role.exists, entity_role.sets
        for part in entities.parts(entity, box):
            made = self._add_box(node.source, node.name or kind, part.box, part.effect, part.exists)
            self._crates += [made] * kind.startswith("misc_explobox")
        if box and entity_role.is_solid_box:
            self._found.nodes.append(self._solid_box(node, entity_role, box))
            return
        for brush, solid in solids:
            self._found.nodes.append(self._brush(node, entity_role, brush, solid))
        for surface in self._surfaces[id(entity)]:
            self._found.nodes.append(self._patch(node, entity_role, surface))

    def _solid_box(self, owner: ImportedNode, entity_role: EntityRole, box: Bounds) -> ImportedNode:
        """Make the unseen box that stands in place of an entity's brushes."""
        box = bounds_of(map(self._to_world, (box[:3], box[3:])))
        node = ImportedNode(owner.source, owner.name, "solid", entity_role.why, owner.labels, owner.keys, owner)
        node.shape = Box(size_of(box))
        node.transform = Transform(centre_of(box))
        node.ghost = True
        node.exists = entity_role.exists
        return node

    def _add_box(
        self, source: str, name: str, box: Bounds, effect: Effect | None, exists: Condition | None
    ) -> ImportedNode:
        box = bounds_of(map(self._to_world, (box[:3], box[3:])))
        role, why = ("switch", "it fires its target") if effect else ("solid", "a solid box")
        node = ImportedNode(source, name, role, why, shape=Box(size_of(box)), transform=Transform(centre_of(box)))
        node.effect, node.exists, node.purpose = effect, exists, AREA if effect else COLLIDER
        self._found.nodes += [node] * (max(map(abs, box)) <= limits.COORDINATE)
        return node

    def _add_relays(self, boxes: Mapping[int, Bounds]) -> None:
        for relay in self._entities.wiring.relays:
            entity = relay.entity
            point = centre_of(boxes[id(entity)]) if id(entity) in boxes else origin_of(entity) or ZERO
            effect = Effect(sets=relay.sets, relay=True, assumed=relay.assumed)
            self._add_box(f"line {entity.line}", class_of(entity), around(point, _RELAY_SIZE), effect, relay.exists)

    def _locate(self, node: ImportedNode, entity: Entity, entity_role: EntityRole, box: Bounds | None) -> None:
        origin, to_world = origin_of(entity), self._to_world
        if origin and max(map(abs, origin)) * self._metres > limits.COORDINATE:
            origin = None
        node.point, node.facing = origin and to_world(origin), (90 + yaw_of(entity)) % 360
        if box:
            node.bounds = bounds_of(map(to_world, (box[:3], box[3:]))) if entity_role.role == "marker" else None
        elif origin and entity_role.box:
            node.bounds = bounds_of(
                to_world(add(origin, end)) for end in (entity_role.box[:3], entity_role.box[3:])
            )
            node.effect = entity_role.effect
            self._items += [node] if is_item(entity) and not self._entities.floats(entity) else []
        elif entity_role.box and "origin" in entity.properties:
            self._warn(
                f"line {entity.line}: skipped {class_of(entity)}, whose origin is "
                f"{excerpt(entity.properties['origin'])}"
            )

    def _brush(self, owner: ImportedNode, entity_role: EntityRole, brush: Brush, solid: Polyhedron) -> ImportedNode:
        textures = tuple(
            dict.fromkeys(name for face in brush.faces for name in (face.texture.lower(), bare(face.texture)))
        )
        if entity_role.shift != ZERO:
            solid = solid.placed(Transform(self._to_world(entity_role.shift)))
        labels, role = (
            {**owner.labels, "texture": textures},
            "ignore" if entity_role.role == "marker" else entity_role.role,
        )
        node = ImportedNode(
            f"line {brush.line}", owner.name, role, entity_role.why, labels, owner.keys, owner, Hull(solid)
        )
        node.motion, node.effect, node.exists = entity_role.motion, entity_role.effect, entity_role.exists
        if self._skips("texture", textures, self._options.skip_texture) or is_origin(brush):
            node.role, node.why, node.shape = "ignore", "it is skipped, or only marks an origin", None
        elif role in ("solid", "mover", "scenery", "water"):
            contents = contents_of(brush, self._dialect)
            node.ghost, node.why = contents.ghost, contents.why or node.why
            node.guessed = entity_role is _UNKNOWN and contents.role == "solid" and not contents.ghost
            if contents.role != "solid":
                node.role, node.purpose = "ignore" if role == "scenery" else contents.role, AREA
                node.effect, node.name = _LIQUIDS.get(node.role, (None, node.name))
            node.purpose = AREA if node.effect else node.purpose
        else:
            node.purpose = AREA if role != "ignore" else COLLIDER
        return node

    def _patch(self, owner: ImportedNode, entity_role: EntityRole, surface: Surface) -> ImportedNode:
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

    def _drop_items(self) -> None:
        """Let each item fall until its box rests on a brush or a patch."""
        nodes = self._found.nodes if self._items or self._crates else ()
        floors = (node for node in nodes if node.role in ("solid", "mover"))
        shapes = (node.shape for node in floors if isinstance(node.shape, Hull | Mesh))
        world = World(Body(number, shape) for number, shape in enumerate(shapes))
        for item in self._items:
            assert item.point and item.bounds
            x0, y0, z0, x1, y1, z1 = item.bounds
            fall, wide = self._fall(world, item.bounds), _ITEM_REACH * self._metres * (self._dialect.game == 1)
            item.point = raised(item.point, -fall)
            item.bounds = (x0 - wide, y0 - fall, z0 - wide, x1 + wide, y1 - fall, z1 + wide)
        for crate in self._crates:
            assert crate.shape
            fall = self._fall(world, Body(0, crate.shape, crate.transform).bounds())
            crate.transform = Transform(raised(crate.transform.position, -fall))

    def _fall(self, world: World, box: Bounds) -> float:
        (x0, y0, z0, x1, _, z1), depth = box, ITEM_DROP[self._dialect.game] * self._metres
        inset, lift = 0.5 * self._metres, 6 * self._metres
        near = world.near((x0, y0 - depth, z0, x1, y0 + lift, z1))
        xs, zs = (x0 + inset, (x0 + x1) / 2, x1 - inset), (z0 + inset, (z0 + z1) / 2, z1 - inset)
        hits = (first_hit(near, (x, y0 + lift, z), DOWN, depth) for x in xs for z in zs)
        return min((hit.distance for hit in hits if hit and hit.distance), default=lift) - lift

    def _to_world(self, point: Vec) -> Vec:
        return point[0] * self._metres, point[2] * self._metres, 0.0 - point[1] * self._metres

    def _to_map(self, point: Vec) -> Vec:
        return scale((point[0], -point[2], point[1]), 1 / self._metres)

    def _solid(self, brush: Brush) -> Polyhedron | None:
        planes: dict[Plane, None] = {}
        for face in brush.faces:
            if max(map(abs, face.points)) * self._metres > limits.COORDINATE:
                raise InputError(
                    f"{self._path}: line {brush.line}: the brush lies beyond the limit of "
                    f"{limits.COORDINATE:,.0f} m"
                )
            a, b, c = (self._to_world(vec(face.points[at : at + 3])) for at in (0, 3, 6))
            nx, ny, nz = area = cross(sub(a, b), sub(c, b))
            if length := norm(area):
                normal = (nx / length, ny / length, nz / length)
                planes[(*normal, dot(normal, b))] = None
        try:
            return from_planes(list(planes))
        except DegenerateError:
            self._degenerate.append(brush.line)
            return None


def _list_lines(lines: Sequence[int]) -> str:
    more = f" and {len(lines) - 50} more" if len(lines) > 50 else ""
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:50]))}{more}"
