"""Finds the nodes that move a solid with no script: animations that play by themselves, and remote transforms."""

from collections.abc import Sequence

from sandbox.errors import InputError
from sandbox.formats.godot.nodes import COLLISION_SHAPES, STATIC_BODIES, Resource, SceneNode
from sandbox.formats.godot.syntax import node_path
from sandbox.formats.godot.tree import ProjectFiles

Lineage = Sequence[SceneNode]  # the nodes from a scene's root down to one node

_ONLY_LOOKS = ("material", "surface_material", "transparency", "instance_shader_parameters", "light_")


def moves_a_solid(lineage: Lineage, project: ProjectFiles) -> bool:
    """Tell whether a node may move or change something solid as soon as the scene starts."""
    node = lineage[-1]
    if node.type == "RemoteTransform3D":
        target = node_path(node.values.get("remote_path"))
        return bool(target) and _bears_on_a_solid(lineage, target)
    if node.values.get("active") is False:
        return False
    if node.type == "AnimationTree":
        player = _follow(lineage, node_path(node.values.get("anim_player"))) or lineage
        return _animates_a_solid(player, None, project)
    autoplay = node.values.get("autoplay")
    if isinstance(autoplay, str) and autoplay and (node.type == "AnimationPlayer" or node.is_stand_in):
        return _animates_a_solid(lineage, autoplay, project)
    return False


def _animates_a_solid(player: Lineage, name: str | None, project: ProjectFiles) -> bool:
    """Tell whether a player's animation of this name, or any if there is no name, may change a solid."""
    root = _follow(player, node_path(player[-1].values.get("root_node")) or "..") or player[:1]
    try:
        animations = _animations(player[-1], name, project)
    except InputError:
        animations = []
    if not animations:  # They are in a model or in a binary file.
        return root[-1].holds_a_solid()
    for animation in animations:
        for key, value in animation.values.items():
            track = key.removesuffix("/path")
            if track != key and _track_changes_a_solid(animation, track, node_path(value), root):
                return True
    return False


def _track_changes_a_solid(animation: Resource, track: str, path: str, root: Lineage) -> bool:
    kind = animation.values.get(f"{track}/type")
    target, _, attribute = path.partition(":")
    if kind in ("audio", "method") or animation.values.get(f"{track}/enabled") is False:
        return False
    if kind == "animation":  # It starts another player.
        return root[-1].holds_a_solid()
    if attribute.startswith(_ONLY_LOOKS):
        return False
    return _bears_on_a_solid(root, target)


def _animations(player: SceneNode, name: str | None, project: ProjectFiles) -> list[Resource]:
    """Return a player's animations of this name, or all of them. Raises InputError for a file that is not text."""
    libraries = [value for key, value in player.values.items() if key.startswith("libraries/")]
    if isinstance(player.values.get("libraries"), dict):  # Older scenes keep them in one dictionary.
        libraries += player.values["libraries"].values()
    animations = []
    for library in filter(None, map(project.resource, libraries)):
        links = library.values.get("_data")
        if isinstance(links, dict):
            wanted = list(links.values())
            if name is not None:
                _, _, name_in_library = name.rpartition("/")
                wanted = [link for key, link in links.items() if key == name_in_library]
            animations += list(filter(None, map(project.resource, wanted)))
    return animations


def _bears_on_a_solid(start: Lineage, path: str) -> bool:
    """Tell whether the node at a path holds a solid or is part of one. Where it cannot be found, it may."""
    target = _follow(start, path)
    if not target:
        return start[0].holds_a_solid()
    node = target[-1]
    if node.type in COLLISION_SHAPES:
        return len(target) > 1 and target[-2].type in STATIC_BODIES
    if node.is_csg and any(ancestor.values.get("use_collision") is True for ancestor in target):
        return True
    return node.holds_a_solid()


def _follow(start: Lineage, path: str) -> Lineage:
    """Return the lineage of the node at a relative path, or an empty one if there is no such node."""
    lineage = list(start)
    for name in path.split("/"):
        if name == ".." and len(lineage) > 1:
            lineage.pop()
        elif name in lineage[-1].children:
            lineage.append(lineage[-1].children[name])
        elif name not in ("", "."):
            return []
    return lineage
