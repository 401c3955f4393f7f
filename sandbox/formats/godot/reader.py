"""The things in a Godot 4 scene. What Godot collides with is solid, and other meshes are scenery."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.formats.godot.shapes import Geometry, array, geometry_of, number, placed
from sandbox.formats.godot.syntax import Call
from sandbox.formats.godot.tree import Project, SceneNode
from sandbox.formats.imported import AREA, COLLIDER, VISUAL, ImportedNode, ImportedScene
from sandbox.formats.meshes import MeshObject, placed_at
from sandbox.formats.native.game import as_text
from sandbox.geometry.arrays import Floats
from sandbox.geometry.booleans import difference, intersection
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import centre_of, size_of, union, vec
from sandbox.level.game import Game
from sandbox.level.model import ImportOptions
from sandbox.physics.body import Body, Hull, Shape, Sphere

_STATIC = ("StaticBody3D", "AnimatableBody3D")
_NOT_SPATIAL = ("Node", "WorldEnvironment", "CanvasLayer", "Control", "Node2D", "SubViewport", "AnimationPlayer")
_UNREAD = {"GridMap": "a GridMap", "RigidBody3D": "a rigid body", "VehicleBody3D": "a vehicle"}
_SAME_SIZE = 0.6  # A mesh whose box shares this much with that of its colliders is only how they look.
_MOST_CSG_PARTS = 2000
_LISTED = 3  # places in a warning


class _ParentContext(NamedTuple):
    node: ImportedNode | None
    scene_node: SceneNode | None
    matrix: Floats
    scene: list[ImportedNode]  # the shapes of the object that this is part of
    actor: bool = False  # within a character, which is no part of the level
    depth: int = 0


def read_tscn(path: Path, options: ImportOptions, game: Game) -> ImportedScene:
    found = ImportedScene([])
    project = Project(path, found)
    root = project.scene(path)
    reader = _Reader(project, found, path, scaling := np.diag([options.scale] * 3 + [1.0]))
    reader.add(root, root.name, _ParentContext(None, None, scaling, []))
    reader.finish()
    return found


def grouped_warnings(path: Path, places: Mapping[str, Sequence[str]]) -> list[str]:
    """One for each cause, with the first few of its places."""
    found = []
    for cause, listed in ((cause, list(dict.fromkeys(each))) for cause, each in places.items()):
        more = f" and {len(listed) - _LISTED:,} more" * (len(listed) > _LISTED)
        found.append(f"{path}: {', '.join(listed[:_LISTED])}{more}: {cause}")
    return found


def _matrix(scene_node: SceneNode) -> Floats:
    given, matrix = scene_node.values.get("transform"), np.eye(4)
    if isinstance(given, np.ndarray):
        return given
    if isinstance(given, Call) and given.name == "Transform3D":
        rows = array(scene_node.values, "transform", 3, [0] * 12)
        matrix[:3, :3], matrix[:3, 3] = rows[:3], rows[3]
    return matrix


def _is_object(scene_node: SceneNode) -> bool:
    """Whether the meshes and the colliders under a node are likely to be of one object."""
    with_body = scene_node.type == "MeshInstance3D" and any(
        each.type in _STATIC for each in scene_node.children.values()
    )
    return bool(scene_node.scenes) or scene_node.type in _STATIC or with_body


class _Reader:
    def __init__(self, project: Project, found: ImportedScene, path: Path, scaling: Floats) -> None:
        self._project, self._found, self._path, self._scaling = project, found, path, scaling
        self._scenes: list[list[ImportedNode]] = []
        self._actors: list[ImportedNode] = []
        self._faces = 0

    def add(self, scene_node: SceneNode, path: str, above: _ParentContext) -> None:
        if above.depth > 4 * limits.NESTING:
            raise InputError(f"{scene_node.place}: nodes are nested deeper than the limit of {4 * limits.NESTING}")
        keys = {key.removeprefix("metadata/"): _text(value) for key, value in scene_node.values.items()}
        labels = {"class": (*scene_node.scenes, scene_node.type), "name": (scene_node.name, *scene_node.groups)}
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
            free = scene_node.values.get("top_level") is True or scene_node.type in _NOT_SPATIAL
            with np.errstate(all="ignore"):
                matrix = (self._scaling if free else above.matrix) @ _matrix(scene_node)
            placed_at(node, matrix, ImportOptions(), forward=-1.0)
            self._shapes(scene_node, node, above._replace(matrix=matrix, scene=scene))
        except InputError as error:
            if self._faces > limits.MESH_FACES:
                raise InputError(f"{scene_node.place}: {error}") from None
            if not above.actor:
                self._found.warnings.append(f"{scene_node.place}: skipped {scene_node.name}: {error}")
        self._actors += [node] if scene_node.type == "CharacterBody3D" else []
        below = _ParentContext(
            node, scene_node, matrix, scene, above.actor or scene_node.type == "CharacterBody3D", above.depth + 1
        )
        for child in scene_node.children.values():
            self.add(child, f"{path}/{child.name}" if above.scene_node else child.name, below)

    def finish(self) -> None:
        players = [
            each
            for each in self._actors
            if any("player" in name.lower() for names in each.labels.values() for name in names)
        ]
        for player in (players or self._actors[: len(self._actors) == 1])[:1]:
            player.role, player.why = "spawn", "it is the player's CharacterBody3D"
            player.has_own_role = True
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
            self._keep(node, at, shapes, "solid" if solid else "ignore", why, COLLIDER if solid else AREA)
        elif at.actor:
            return
        elif scene_node.type.startswith("CSG") and not (holder and holder.type.startswith("CSG")):
            solid = values.get("use_collision") is True and values.get("collision_layer") != 0
            shapes = [(shape, Transform()) for shape in self._csg(scene_node, at.matrix, 0)]
            why = f"its CSG has collision {'on' if solid else 'off'}"
            self._keep(node, at, shapes, "solid" if solid else "scenery", why, COLLIDER if solid else VISUAL)
        elif "col" in scene_node.hint:
            shapes = self._made(
                [each.vertices if "conv" in scene_node.hint else each for each in scene_node.meshes], at.matrix
            )
            self._keep(node, at, shapes, "solid", "Godot's importer gives it a collider", COLLIDER)
        elif scene_node.type == "MeshInstance3D" and values.get("visible") is not False:
            shapes = (
                self._resource(values["mesh"], at.matrix)
                if "mesh" in values
                else self._made(list(scene_node.meshes), at.matrix)
            )
            self._keep(node, at, shapes, "scenery", "a mesh does not collide", VISUAL)

    def _keep(
        self,
        node: ImportedNode,
        at: _ParentContext,
        shapes: list[tuple[Shape, Transform]],
        role: str,
        why: str,
        purpose: int,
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
                    self._csg(child, matrix @ _matrix(child), depth + 1),
                    child.values.get("operation"),
                )
                shapes = (
                    _combined(shapes, others, operation)
                    if operation and (shapes or scene_node.type != "CSGCombiner3D")
                    else shapes + others
                )
            except InputError as error:
                self._found.warnings.append(f"{child.place}: skipped {child.name}: {error}")
        return shapes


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
