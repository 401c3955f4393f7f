"""Finds the plain colour in which a node of a Godot scene is drawn."""

from sandbox.errors import InputError
from sandbox.formats.colours import commonest, from_shares
from sandbox.formats.godot.nodes import SceneNode
from sandbox.formats.godot.shapes import array
from sandbox.formats.godot.tree import ProjectFiles
from sandbox.physics.body import Colour

_MATERIAL_KEYS = ("material_override", "surface_material_override/0", "material")  # The first that is set wins.


def colour_of(node: SceneNode, project: ProjectFiles) -> Colour | None:
    """Return the colour of a node's mesh or CSG. It has none if it is textured, or its material cannot be read."""
    try:
        mesh = project.resource(node.values.get("mesh"))
        links = [node.values.get(key) for key in _MATERIAL_KEYS]
        if mesh:
            links.append(mesh.values.get("material"))
        material = project.resource(next(filter(None, links), None))
        if material is None:
            return commonest((part.colour, len(part.sizes)) for part in node.meshes)
        if "albedo_color" not in material.values or "albedo_texture" in material.values:
            return None
        return from_shares(array(material.values, "albedo_color", 4, [0] * 4)[0].tolist())
    except InputError:
        return None
