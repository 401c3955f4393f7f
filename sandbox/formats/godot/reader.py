"""Reads a Godot 4 scene from its text. What Godot collides with is solid, and other meshes are scenery.

A scene is refused where the shape or the place of a solid would have to be guessed.
"""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.formats.godot.animation import moves_a_solid
from sandbox.formats.godot.doubts import EVERY_LAYER, Doubts
from sandbox.formats.godot.materials import colour_of
from sandbox.formats.godot.nodes import COLLISION_SHAPES, STATIC_BODIES, Resource, SceneNode
from sandbox.formats.godot.solids import PlacedShape, ShapeMaker, TooManyFaces, UnreadCsg
from sandbox.formats.godot.syntax import node_path
from sandbox.formats.godot.tree import ProjectFiles
from sandbox.formats.imported import AREA, COLLIDER, VISUAL, ImportedNode, ImportedScene
from sandbox.formats.meshes import place_node
from sandbox.formats.native.game import as_text
from sandbox.formats.role_matching import BODY_ROLES, rule_applies
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import Bounds, centre_of, size_of, union
from sandbox.level.game import GameFile, matches
from sandbox.level.model import ImportOptions
from sandbox.physics.body import Body

_RIGID_BODIES = ("RigidBody3D", "VehicleBody3D")
_SAME_SIZE = 0.6  # A mesh whose box shares this much with that of its colliders is only how they look.
_DISABLED = 4  # a process_mode
_BUILDERS = ("Node", "Node3D")  # With a script and no children, one of these is likely to build something.
_DEEPEST = 4 * limits.NESTING


@dataclass(frozen=True, slots=True)
class _Visit:
    """A node, with what it takes from the nodes above it."""

    lineage: tuple[SceneNode, ...]  # from the root down to the node
    node: ImportedNode
    matrix: Floats  # (4, 4), in the world
    object_parts: list[ImportedNode]  # the shapes of the object that it is part of
    in_character: bool  # It is or is under a character, which is no part of the level.
    is_disabled: bool  # by its process_mode
    unknown_place: str  # why it may be elsewhere in Godot

    @property
    def scene_node(self) -> SceneNode:
        return self.lineage[-1]


@dataclass(frozen=True, slots=True)
class _Use:
    """What a node's shapes are for."""

    role: str
    why: str
    purpose: int
    layers: int = 0  # on which they block


@dataclass(frozen=True, slots=True)
class _Skipped:
    """A shape that could not be read, and that is not solid in Godot."""

    visit: _Visit
    cause: str


def read_tscn(path: Path, options: ImportOptions, game: GameFile) -> ImportedScene:
    """Read a scene without running any script. Raises NeedsEngine if only Godot can tell what is solid."""
    return _Reader(path, options, game).read()


class _Reader:
    """Walks a scene's tree, and makes an imported node of each node and of each of its shapes."""

    def __init__(self, path: Path, options: ImportOptions, game: GameFile) -> None:
        self._path = path
        self._rules = game.rules
        self._scaling = np.diag([options.scale] * 3 + [1.0])
        self._scene = ImportedScene([])
        self._project = ProjectFiles(path, self._scene)
        self._shapes = ShapeMaker(self._project)
        self._doubts = Doubts()
        self._objects: list[list[ImportedNode]] = []
        self._masks: dict[ImportedNode, int] = {}  # of each CharacterBody3D
        self._layers: dict[ImportedNode, int] = {}  # of each solid shape
        self._skipped: list[_Skipped] = []

    def read(self) -> ImportedScene:
        self._add(self._project.scene(self._path), None)
        player_mask = self._choose_player()
        self._refuse_what_rules_make_solid()
        self._scene.warnings += self._doubts.settle(self._path, player_mask)
        for parts in self._objects:
            _hide_meshes_of_colliders(parts)
            _colour_colliders(parts)
        return self._scene

    def _add(self, scene_node: SceneNode, parent: _Visit | None) -> None:
        """Add a node, its shapes, and everything under it."""
        solids_before = len(self._layers)
        visit = self._enter(scene_node, parent)
        if scene_node.type == "CharacterBody3D":
            self._masks[visit.node] = scene_node.layers("collision_mask")
        if parent and parent.scene_node.type == "CharacterBody3D":
            self._set_down_from_shape(parent.node, visit)
        if not visit.in_character:
            self._refuse_if_unknown(visit)
        if use := _use_of(visit, parent):
            self._add_shapes(visit, use)
        for child in scene_node.children.values():
            self._add(child, visit)
        if visit.in_character:
            return
        holds_solids = len(self._layers) > solids_before
        if cause := _change_at_run_time(scene_node, holds_solids):
            self._doubts.warn(scene_node, cause)

    def _enter(self, scene_node: SceneNode, parent: _Visit | None) -> _Visit:
        """Add a node to the scene, and work out what it inherits."""
        node = _imported_node(scene_node, parent)
        self._scene.nodes.append(node)
        above = parent or _Visit(
            lineage=(),
            node=node,
            matrix=self._scaling,
            object_parts=[],
            in_character=False,
            is_disabled=False,
            unknown_place="",
        )
        if len(above.lineage) > _DEEPEST:
            raise InputError(f"{scene_node.place}: nodes are nested deeper than the limit of {_DEEPEST}")
        object_parts = above.object_parts
        if _is_object(scene_node) and not (parent and _is_object(parent.scene_node)):
            object_parts = []
            self._objects.append(object_parts)
        is_top_level = scene_node.values.get("top_level") is True and scene_node.type not in COLLISION_SHAPES
        matrix = self._scaling if is_top_level or not scene_node.is_spatial else above.matrix
        unknown_place = scene_node.unknown_place or above.unknown_place
        try:
            with np.errstate(all="ignore"):
                matrix = matrix @ scene_node.matrix()
        except InputError as error:
            unknown_place = f"{scene_node.name} cannot be placed, since {error}"
            self._doubts.warn(scene_node, str(error))
        else:
            place_node(node, matrix, ImportOptions(), forward=-1.0)
            node.matrix = matrix
        # Only the exact word will do here, or a crate that is "player_pushable" would be left out.
        is_rigid_player = scene_node.type in _RIGID_BODIES and matches(node.labels["name"], "player")
        process_mode = scene_node.values.get("process_mode")
        is_disabled = above.is_disabled
        if process_mode:  # Zero means that it is inherited.
            is_disabled = process_mode == _DISABLED
        return _Visit(
            lineage=(*above.lineage, scene_node),
            node=node,
            matrix=matrix,
            object_parts=object_parts,
            in_character=above.in_character or scene_node.type == "CharacterBody3D" or is_rigid_player,
            is_disabled=is_disabled,
            unknown_place=unknown_place,
        )

    def _refuse_if_unknown(self, visit: _Visit) -> None:
        """Note a node that brings solids which the text does not give, or that moves them."""
        scene_node = visit.scene_node
        if scene_node.unknown_contents:
            self._doubts.refuse(scene_node, scene_node.unknown_contents)
        elif scene_node.type == "GridMap":
            self._doubts.refuse(scene_node, "only Godot can read a GridMap", scene_node.layers())
        elif scene_node.type in _RIGID_BODIES:
            self._doubts.refuse(
                scene_node, "only Godot knows where a rigid body comes to rest", scene_node.layers()
            )
        elif moves_a_solid(visit.lineage, self._project):
            self._doubts.refuse(scene_node, "it may move or change something solid as the scene starts")

    def _set_down_from_shape(self, character: ImportedNode, visit: _Visit) -> None:
        """Move a character's point to the middle of its collision shape, from where it is set down."""
        if not _is_active_shape(visit.scene_node) or not character.point:
            return
        with contextlib.suppress(InputError):
            for placed in self._shapes.collision_shape(visit.scene_node, visit.matrix, is_solid=False)[:1]:
                character.point = centre_of(Body(0, placed.shape, placed.transform).bounds())

    def _add_shapes(self, visit: _Visit, use: _Use) -> None:
        """Add an imported node for each of a node's shapes, or note why they cannot be read."""
        scene_node = visit.scene_node
        is_solid = use.role == "solid"
        try:
            shapes = self._shapes_of(scene_node, visit.matrix, is_solid)
        except TooManyFaces as error:
            raise InputError(f"{scene_node.place}: {error}") from None
        except InputError as error:
            culprit = error.node if isinstance(error, UnreadCsg) else scene_node
            if is_solid:
                self._doubts.refuse(culprit, str(error), use.layers)
            elif not visit.in_character:
                self._doubts.skip(culprit, str(error))
                self._skipped.append(_Skipped(visit, str(error)))
            return
        if is_solid and shapes and visit.unknown_place:
            self._doubts.refuse(scene_node, visit.unknown_place, use.layers)
        name = _owner_name(visit.node)
        colour = colour_of(scene_node, self._project)
        for placed in shapes:
            part = replace(visit.node, name=name, parent=visit.node, shape=placed.shape, transform=placed.transform)
            part.colour = colour
            part.role = use.role
            part.why = use.why
            part.purpose = use.purpose
            self._scene.nodes.append(part)
            visit.object_parts.append(part)
            if is_solid:
                self._layers[part] = use.layers

    def _shapes_of(self, scene_node: SceneNode, matrix: Floats, is_solid: bool) -> list[PlacedShape]:
        if scene_node.type in COLLISION_SHAPES:
            return self._shapes.collision_shape(scene_node, matrix, is_solid)
        if scene_node.is_csg:
            return self._shapes.csg_tree(scene_node, matrix)
        if is_solid:
            return self._shapes.imported_collider(scene_node, matrix)
        return self._shapes.mesh(scene_node, matrix)

    def _choose_player(self) -> int:
        """Make the player the spawn, leave out the solids that it passes through, and return its collision mask."""
        player = next(filter(_is_called_player, self._masks), None)
        if player is None and len(self._masks) == 1:
            (player,) = self._masks
        if player is None:
            return EVERY_LAYER
        player.role = "spawn"
        player.why = "it is the player's CharacterBody3D"
        player.has_own_role = True
        mask = self._masks[player]
        for part, layers in self._layers.items():
            if not layers & mask:
                part.role = "ignore"
                part.why = "it is on no layer that the player collides with"
                part.purpose = AREA
        return mask

    def _refuse_what_rules_make_solid(self) -> None:
        """Note each skipped shape that a rule would make a body of, since its thing has no collider to use."""
        if not self._skipped or not self._rules:
            return
        with_colliders = {node for part in self._layers if part.role == "solid" for node in _upward(part)}
        for skipped in self._skipped:
            for node in _upward(skipped.visit.node):
                rule = next((rule for rule in self._rules if rule_applies(rule, node)), None)
                if rule is None:
                    continue
                if rule.role in BODY_ROLES and node not in with_colliders:
                    self._doubts.refuse(skipped.visit.scene_node, f"a rule makes it a body, but {skipped.cause}")
                break


def _imported_node(scene_node: SceneNode, parent: _Visit | None) -> ImportedNode:
    """Make the node that rules are matched against."""
    if parent is None:
        path = "."
    elif len(parent.lineage) == 1:
        path = scene_node.name
    else:
        path = f"{parent.node.keys['path']}/{scene_node.name}"
    keys = {
        key.removeprefix("metadata/"): node_path(value) or as_text(value)
        for key, value in scene_node.values.items()
    }
    keys["path"] = path
    classes = [*scene_node.scenes, scene_node.type]
    script = scene_node.values.get("script")
    if isinstance(script, Resource) and script.path:
        classes.append(script.path.stem)
    name = scene_node.name
    if scene_node.scenes and scene_node.scenes[0].lower() not in name.lower():
        name = f"{scene_node.scenes[0]} {name}"
    return ImportedNode(
        f"node {path if parent else scene_node.name}",
        name,
        labels={"class": tuple(classes), "name": (scene_node.name, *scene_node.groups)},
        keys=keys,
        parent=parent.node if parent else None,
    )


def _use_of(visit: _Visit, parent: _Visit | None) -> _Use | None:
    """Return what a node's shapes are for, or None if it has none that matter."""
    node = visit.scene_node
    if node.type in COLLISION_SHAPES:
        return _use_of_collision_shape(parent) if parent and _is_active_shape(node) else None
    if visit.in_character:
        return None
    if node.is_csg:
        if parent and parent.scene_node.is_csg:
            return None  # It is read with the root of its tree.
        if node.values.get("use_collision") is True and node.layers():
            return _Use("solid", "its CSG has collision on", COLLIDER, node.layers())
        return _Use("scenery", "its CSG has collision off", VISUAL)
    if node.collider and _blocks(visit):
        return _Use("solid", "Godot's importer gives it a collider", COLLIDER, node.layers())
    if node.type == "MeshInstance3D" and node.values.get("visible") is not False:
        return _Use("scenery", "a mesh does not collide", VISUAL)
    return None


def _use_of_collision_shape(body: _Visit) -> _Use:
    kind = body.scene_node.type
    if kind in STATIC_BODIES and _blocks(body):
        return _Use("solid", "Godot collides with it", COLLIDER, body.scene_node.layers())
    if kind == "Area3D":
        return _Use("ignore", "an area is nothing until a rule names it", AREA)
    return _Use("ignore", "its body does not block the player", AREA)


def _is_active_shape(node: SceneNode) -> bool:
    return node.type in COLLISION_SHAPES and node.values.get("disabled") is not True


def _blocks(body: _Visit) -> bool:
    """Tell whether a static body is in the physics world, on some layer, and part of the level."""
    is_removed = body.is_disabled and not body.scene_node.values.get("disable_mode")
    return body.scene_node.layers() != 0 and not is_removed and not body.in_character


def _change_at_run_time(node: SceneNode, holds_solids: bool) -> str:
    """Return how a script may make the running game differ from what was read, or nothing."""
    if node.is_placeholder:
        return "its scene is loaded later, by a script"
    if node.type == "AnimatableBody3D" and holds_solids:
        return "a script may move it, and it is read as still"
    if node.values.get("script") and (holds_solids or (node.type in _BUILDERS and not node.children)):
        return "its script may build, move or remove what is solid"
    return ""


def _is_called_player(node: ImportedNode) -> bool:
    return any("player" in name.lower() for names in node.labels.values() for name in names)


def _is_object(node: SceneNode) -> bool:
    """Tell whether the meshes and the colliders under a node are likely to be of one object."""
    if node.scenes or node.type in STATIC_BODIES:
        return True
    return node.type == "MeshInstance3D" and any(child.type in STATIC_BODIES for child in node.children.values())


def _owner_name(node: ImportedNode) -> str:
    """Return the name of the nearest node, from this one up, that is more than a shape or a static body."""
    while node.parent and node.parent.parent and node.labels["class"][0] in (*COLLISION_SHAPES, *STATIC_BODIES):
        node = node.parent
    return node.name


def _upward(node: ImportedNode | None) -> Iterator[ImportedNode]:
    """Yield a node and then each of its ancestors."""
    while node:
        yield node
        node = node.parent


def _hide_meshes_of_colliders(parts: list[ImportedNode]) -> None:
    """Leave out the meshes of an object that fill much the same box as its colliders."""
    boxes = {part: Body(0, part.shape, part.transform).bounds() for part in parts if part.shape}
    solid_boxes = [box for part, box in boxes.items() if part.role == "solid"]
    if not solid_boxes:
        return
    colliders = union(solid_boxes)
    for part, box in boxes.items():
        if part.role == "scenery" and _shared_volume(box, colliders) >= _SAME_SIZE * math.prod(size_of(box)):
            part.role = "ignore"
            part.why = "its collider is drawn in its place"


def _colour_colliders(parts: list[ImportedNode]) -> None:
    """Give the colliders of an object the colour of its meshes, if those all have the same."""
    colours = {part.colour for part in parts if part.purpose == VISUAL}
    if len(colours) == 1:
        (colour,) = colours
        for part in parts:
            part.colour = part.colour or colour


def _shared_volume(a: Bounds, b: Bounds) -> float:
    return math.prod(max(0.0, min(a[axis + 3], b[axis + 3]) - max(a[axis], b[axis])) for axis in range(3))
