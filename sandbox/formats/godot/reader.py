"""The things in a Godot 4 scene. What Godot collides with is solid, and other meshes are scenery."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sandbox.errors import InputError, NeedsEngine
from sandbox.formats import limits
from sandbox.formats.godot.nodes import Resource, SceneNode
from sandbox.formats.godot.shapes import Geometry, geometry_of, number, placed
from sandbox.formats.godot.syntax import Call
from sandbox.formats.godot.tree import ProjectFiles
from sandbox.formats.imported import AREA, COLLIDER, VISUAL, ImportedNode, ImportedScene
from sandbox.formats.meshes import MeshObject, placed_at
from sandbox.formats.native.game import as_text
from sandbox.geometry.arrays import Floats
from sandbox.geometry.booleans import difference, intersection
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import centre_of, size_of, union, vec
from sandbox.level.game import GameFile
from sandbox.level.model import ImportOptions
from sandbox.physics.body import Body, Hull, Shape, Sphere

_STATIC = ("StaticBody3D", "AnimatableBody3D")
_UNREAD = {"GridMap": "a GridMap", "RigidBody3D": "a rigid body", "VehicleBody3D": "a vehicle"}
_SAME_SIZE = 0.6  # A mesh whose box shares this much with that of its colliders is only how they look.
_MOST_CSG_PARTS = 2000
_DISABLED = 4  # a process_mode
_BUILDERS = ("Node", "Node3D")


@dataclass(frozen=True, slots=True)
class _ParentContext:
    node: ImportedNode | None
    scene_node: SceneNode | None
    matrix: Floats
    scene: list[ImportedNode]  # the shapes of the object that this is part of
    actor: bool = False  # within a character, which is no part of the level
    depth: int = 0
    disabled: bool = False  # by its process_mode


def read_tscn(path: Path, options: ImportOptions, game: GameFile) -> ImportedScene:
    found = ImportedScene([])
    project = ProjectFiles(path, found)
    root = project.scene(path)
    reader = _Reader(project, found, path, scaling := np.diag([options.scale] * 3 + [1.0]))
    reader.add(root, root.name, _ParentContext(None, None, scaling, []))
    reader.finish()
    roles = {each.role for each in found.nodes if each.shape}
    if project.doubts.lost_solid and "solid" not in roles | {
        rule.role for rule in game.rules if "scenery" in roles
    }:
        raise NeedsEngine(f"{project.doubts.lost_solid}; nothing solid is left, so read the scene with --engine")
    found.warnings += project.doubts.warnings()
    return found


def _is_object(scene_node: SceneNode) -> bool:
    """Whether the meshes and the colliders under a node are likely to be of one object."""
    with_body = scene_node.type == "MeshInstance3D" and any(
        each.type in _STATIC for each in scene_node.children.values()
    )
    return bool(scene_node.scenes) or scene_node.type in _STATIC or with_body


class _Reader:
    def __init__(self, project: ProjectFiles, found: ImportedScene, path: Path, scaling: Floats) -> None:
        self._project, self._found, self._path, self._scaling = project, found, path, scaling
        self._scenes: list[list[ImportedNode]] = []
        self._actors: dict[ImportedNode, object] = {}  # each with its collision mask
        self._layers: dict[ImportedNode, object] = {}  # of each solid
        self._faces = 0

    def add(self, scene_node: SceneNode, path: str, above: _ParentContext) -> None:
        if above.depth > 4 * limits.NESTING:
            raise InputError(f"{scene_node.place}: nodes are nested deeper than the limit of {4 * limits.NESTING}")
        keys = {key.removeprefix("metadata/"): _text(value) for key, value in scene_node.values.items()}
        keys["path"] = path if above.scene_node else "."
        script, solids = scene_node.values.get("script"), len(self._layers)
        stems = [script.path.stem] if isinstance(script, Resource) and script.path else []
        labels = {
            "class": (*scene_node.scenes, scene_node.type, *stems),
            "name": (scene_node.name, *scene_node.groups),
        }
        own = scene_node.scenes and scene_node.scenes[0].lower() not in scene_node.name.lower()
        node = ImportedNode(
            f"node {path}",
            f"{scene_node.scenes[0]} {scene_node.name}" if own else scene_node.name,
            labels=labels,
            keys=keys,
            parent=above.node,
        )
        self._found.nodes.append(node)
        scene, matrix = above.scene, above.matrix
        if _is_object(scene_node) and not (above.scene_node and _is_object(above.scene_node)):
            self._scenes.append(scene := [])
        try:
            is_top = scene_node.values.get("top_level") is True and not scene_node.type.startswith("Collision")
            free = is_top or not scene_node.is_spatial
            with np.errstate(all="ignore"):
                matrix = (self._scaling if free else above.matrix) @ scene_node.matrix()
            placed_at(node, matrix, ImportOptions(), forward=-1.0)
            node.matrix = matrix
            self._shapes(scene_node, node, replace(above, matrix=matrix, scene=scene))
        except InputError as error:
            if self._faces > limits.MESH_FACES:
                raise InputError(f"{scene_node.place}: {error}") from None
            if not above.actor:
                solid = scene_node.type.startswith(("Collision", "CSG", "GridMap"))
                self._project.doubts.skip(scene_node.place, scene_node.name, str(error), may_be_solid=solid)
        if is_actor := scene_node.type == "CharacterBody3D":
            self._actors[node] = scene_node.values.get("collision_mask", 1.0)
        mode = scene_node.values.get("process_mode")
        disabled = mode == _DISABLED if mode else above.disabled
        below = _ParentContext(node, scene_node, matrix, scene, above.actor or is_actor, above.depth + 1, disabled)
        for child in scene_node.children.values():
            self.add(child, f"{path}/{child.name}" if above.scene_node else child.name, below)
        if not below.actor and (doubt := _doubt_of(scene_node, above.scene_node, len(self._layers) > solids)):
            self._project.doubts.note(scene_node.place, scene_node.name, doubt)

    def finish(self) -> None:
        players = [
            each
            for each in self._actors
            if any("player" in name.lower() for names in each.labels.values() for name in names)
        ]
        for player in (players or list(self._actors)[: len(self._actors) == 1])[:1]:
            player.role, player.why = "spawn", "it is the player's CharacterBody3D"
            player.has_own_role = True
            for part in (
                part for part, layer in self._layers.items() if not _bits(layer) & _bits(self._actors[player])
            ):
                part.role, part.why, part.purpose = (
                    "ignore",
                    "it is on no layer that the player collides with",
                    AREA,
                )
        for shapes in self._scenes:
            boxes = [(each, Body(0, each.shape, each.transform).bounds()) for each in shapes if each.shape]
            if solid := [box for each, box in boxes if each.role == "solid"]:
                whole = union(solid)
                for each, box in boxes:
                    shared = math.prod(
                        max(0.0, min(box[k + 3], whole[k + 3]) - max(box[k], whole[k])) for k in range(3)
                    )
                    if each.role == "scenery" and shared >= _SAME_SIZE * math.prod(size_of(box)):
                        each.role, each.why = "ignore", "its collider is drawn in its place"

    def _shapes(self, scene_node: SceneNode, node: ImportedNode, at: _ParentContext) -> None:
        holder, values = at.scene_node, scene_node.values
        if scene_node.type in _UNREAD and not at.actor:
            raise InputError(f"Ledgelab does not read {_UNREAD[scene_node.type]}")
        if (
            scene_node.type in ("CollisionShape3D", "CollisionPolygon3D")
            and holder
            and values.get("disabled") is not True
        ):
            solid = holder.type in _STATIC and holder.values.get("collision_layer") != 0 and not at.actor
            solid = solid and not (at.disabled and not holder.values.get("disable_mode"))
            shapes = (
                self._resource(values.get("shape"), at.matrix)
                if scene_node.type == "CollisionShape3D"
                else self._made(geometry_of(scene_node.type, values), at.matrix)
            )
            if holder.type == "CharacterBody3D" and at.node and shapes and node.point:
                at.node.point = centre_of(Body(0, *shapes[0]).bounds())  # It is set down from there.
            why = (
                "Godot collides with it"
                if solid
                else "an area is nothing until a rule names it"
                if holder.type == "Area3D"
                else "its body does not block the player"
            )
            self._keep(node, at, shapes, "solid" if solid else "ignore", why, COLLIDER if solid else AREA, holder)
        elif at.actor:
            return
        elif scene_node.type.startswith("CSG") and not (holder and holder.type.startswith("CSG")):
            solid = values.get("use_collision") is True and values.get("collision_layer") != 0
            shapes = [(shape, Transform()) for shape in self._csg(scene_node, at.matrix, 0)]
            why = f"its CSG has collision {'on' if solid else 'off'}"
            self._keep(
                node, at, shapes, "solid" if solid else "scenery", why, COLLIDER if solid else VISUAL, scene_node
            )
        elif "col" in scene_node.hint:
            shapes = self._made(
                [each.vertices if "conv" in scene_node.hint else each for each in scene_node.meshes], at.matrix
            )
            self._keep(node, at, shapes, "solid", "Godot's importer gives it a collider", COLLIDER, scene_node)
        elif scene_node.type == "MeshInstance3D" and values.get("visible") is not False:
            shapes = (
                self._resource(values["mesh"], at.matrix)
                if "mesh" in values
                else self._made(list(scene_node.meshes), at.matrix)
            )
            self._keep(node, at, shapes, "scenery", "a mesh does not collide", VISUAL, scene_node)

    def _keep(
        self,
        node: ImportedNode,
        at: _ParentContext,
        shapes: list[tuple[Shape, Transform]],
        role: str,
        why: str,
        purpose: int,
        body: SceneNode,
    ) -> None:
        owner = node
        while owner.parent and owner.parent.parent and owner.labels["class"][0].startswith(("Collision", *_STATIC)):
            owner = owner.parent
        for shape, transform in shapes:
            part = replace(
                node,
                name=owner.name,
                role=role,
                why=why,
                parent=node,
                shape=shape,
                transform=transform,
                purpose=purpose,
            )
            self._found.nodes.append(part)
            at.scene.append(part)
            if role == "solid":
                self._layers[part] = body.values.get("collision_layer", 1.0)

    def _resource(self, link: object, matrix: Floats) -> list[tuple[Shape, Transform]]:
        resource = self._project.resource(link)
        if resource is None:
            return []
        sizes = np.linalg.norm(matrix[:3, :3], axis=0)
        if resource.type == "SphereShape3D" and np.ptp(sizes) < 1e-4 and (np.abs(matrix) < limits.COORDINATE).all():
            radius = number(resource.values, "radius", 0.5) * float(sizes[0])
            if limits.THINNEST <= radius <= limits.COORDINATE:
                return [(Sphere(radius), Transform(vec(matrix[:3, 3].tolist())))]
        return self._made(geometry_of(resource.type, resource.values), matrix)

    def _made(self, geometries: list[Geometry], matrix: Floats) -> list[tuple[Shape, Transform]]:
        self._faces += sum(len(each.sizes) if isinstance(each, MeshObject) else len(each) for each in geometries)
        if self._faces > limits.MESH_FACES:
            raise InputError(f"the scene has more faces than the limit of {limits.MESH_FACES:,}")
        return [(placed(each, matrix), Transform()) for each in geometries]

    def _csg(self, scene_node: SceneNode, matrix: Floats, depth: int) -> list[Shape]:
        """Each child is joined to, intersected with or taken from what comes before it."""
        own = (
            self._resource(scene_node.values.get("mesh"), matrix)
            if scene_node.type == "CSGMesh3D"
            else self._made(geometry_of(scene_node.type, scene_node.values), matrix)
        )
        shapes = [shape for shape, _ in own]
        for child in scene_node.children.values() if depth < limits.NESTING else ():
            if not child.type.startswith("CSG") or child.values.get("visible") is False:
                continue
            try:
                others, operation = (
                    self._csg(child, matrix @ child.matrix(), depth + 1),
                    child.values.get("operation"),
                )
                shapes = _combined(shapes, others, operation) if operation else shapes + others
            except InputError as error:
                self._project.doubts.skip(child.place, child.name, str(error), may_be_solid=True)
        return shapes


def _bits(value: object) -> int:
    return int(value) if isinstance(value, float) and math.isfinite(value) else 1


def _doubt_of(node: SceneNode, parent: SceneNode | None, holds_solids: bool) -> str:
    """Why the running game may differ from what was read."""
    values, mesh = node.values, node.values.get("mesh")
    if node.doubt:
        return node.doubt
    if node.type.startswith("CSG") and values.get("flip_faces") is True:
        return "its faces are flipped, and it is read as a solid"
    if node.type == "CSGSphere3D" or (
        node.type == "CSGMesh3D" and isinstance(mesh, Resource) and mesh.type != "BoxMesh"
    ):
        return "its facets may differ from Godot's"
    if node.type == "AnimationPlayer" and values.get("autoplay") and parent and _holds_a_body(parent):
        return "it plays an animation, and what that moves is read as still"
    if node.type == "AnimatableBody3D" and holds_solids:
        return "it is made to move, and is read as still"
    if values.get("script") and (holds_solids or (node.type in _BUILDERS and not node.children)):
        return "its script may build, move or remove what is solid"
    return ""


def _holds_a_body(node: SceneNode) -> bool:
    pending = [node]
    while pending:
        if (
            (each := pending.pop()).type in _STATIC
            or each.values.get("use_collision") is True
            or "col" in each.hint
        ):
            return True
        pending += each.children.values()
    return False


def _combined(shapes: list[Shape], others: list[Shape], operation: object) -> list[Shape]:
    solids, tools = ([each.solid for each in group if isinstance(each, Hull)] for group in (shapes, others))
    if len(solids) + len(tools) < len(shapes) + len(others):
        raise InputError("only convex CSG shapes are subtracted and intersected")
    if operation == 1:
        return [Hull(part) for solid in solids for tool in tools for part in intersection(solid, tool)]
    for tool in tools:
        if len(solids := [part for solid in solids for part in difference(solid, tool)]) > _MOST_CSG_PARTS:
            raise InputError(f"subtracting it makes more parts than the limit of {_MOST_CSG_PARTS:,}")
    return list(map(Hull, solids))


def _text(value: object) -> str:
    is_path = isinstance(value, Call) and value.name == "NodePath" and len(value.arguments)
    return str(value.arguments[0]) if is_path and isinstance(value, Call) else as_text(value)
