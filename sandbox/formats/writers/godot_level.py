"""Writes a level as one Godot scene that plays as it is. Its scripts are built in, so it needs no other file."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from sandbox.edges.filtering import LedgeFilter
from sandbox.edges.index import EdgeIndex
from sandbox.formats.axes import axes_for
from sandbox.formats.export.godot_scene import ledge_curves, ledge_nodes
from sandbox.formats.export.ledges import full_report
from sandbox.formats.export.lines import chain_lines
from sandbox.formats.writers.common import (
    HAZARD_LABEL,
    SCENERY_COLOUR,
    Names,
    WrittenLevel,
    colour_of,
    corner_normals,
    hazard_rules,
    loss_sentences,
    scenery_triangles,
    triangles_of,
)
from sandbox.formats.writers.godot_behaviours import (
    Values,
    body_values,
    condition_values,
    effect_values,
    godot_heading,
    signal_values,
)
from sandbox.formats.writers.godot_text import (
    Notation,
    Properties,
    SceneText,
    constructor_value,
    points_value,
    surfaces_value,
    transform_value,
)
from sandbox.geometry.polyhedron import from_planes
from sandbox.geometry.transform import Transform, rotation_matrix
from sandbox.geometry.vec import ZERO, centre_of, size_of
from sandbox.level.marker import Marker, is_finish
from sandbox.level.model import Level, Owner
from sandbox.physics.body import Body, Box, Colour, Hull, Mesh, Shape, Sphere, at_start
from sandbox.settings import Settings
from sandbox.sim.character import FALL_OUT
from sandbox.sim.pickups import TOUCH

_SCRIPTS = Path(__file__).parent / "scripts"
_OWN_NODES = ("Bodies", "Volumes", "Markers", "Scenery", "Spawn", "Sun", "Sky", "Ledges")
_HAZARD_SKIN = 0.03  # metres round a hazard in which it kills, since the player never overlaps a solid
_VOLUME_OPACITY = 0.35
_MARKER_RADIUS = 0.25  # metres, as it is drawn
_COIN_COLOUR: Colour = (255, 214, 40)
_KEY_COLOUR: Colour = (255, 112, 44)
_FINISH_COLOUR: Colour = (255, 255, 255)
_MARKER_COLOUR: Colour = (0, 190, 138)
_SKY_COLOUR: Colour = (150, 180, 215)


def write_scene(level: Level, ledges: EdgeIndex, jump_height: float, jump_length: float) -> WrittenLevel:
    """Return a level, which must have a spawn, given the ledges that it starts with and its character's jump."""
    writer = _Writer(level)
    writer.add_root(ledges.world.lowest() - FALL_OUT, _stand_in_values(level.settings, jump_height, jump_length))
    writer.add_contents()
    writer.add_ledges(ledges)
    return WrittenLevel(writer.scene.text(), _losses(level), hazard_rules(level, "name"), holds_markers=True)


def _stand_in_values(settings: Settings, jump_height: float, jump_length: float) -> Properties:
    names = ("radius", "height", "step_height", "max_slope", "run_speed", "coyote_time", "air_jumps")
    return {name: settings.value(name) for name in names} | {"jump_height": jump_height, "jump_length": jump_length}


def _losses(level: Level) -> list[str]:
    effects = [volume.effect for volume in level.volumes if volume.effect]
    passive_count = sum(1 for effect in effects if effect.water or effect.tag or effect.refill)
    turning_count = sum(1 for effect in effects if effect.teleport and effect.facing is not None)
    restarts = ["A death does not put the flags back."] if level.death_restarts else []
    return [
        "The character: the scene's stand-in only runs and jumps. Give the root your own as its Player Scene.",
        *loss_sentences(
            passive_count, "volume of water, refill or tag", "volumes of water, refills or tags", "only signals"
        ),
        *loss_sentences(
            turning_count, "teleporter with a facing", "teleporters with a facing", "only the stand-in is turned"
        ),
        *loss_sentences(len(level.npcs), "wandering character", "wandering characters", "left out"),
        *restarts,
    ]


class _Writer:
    """Adds the nodes of one level to a scene."""

    def __init__(self, level: Level) -> None:
        self.scene = SceneText()
        self._level = level
        self._names = Names(_OWN_NODES)
        self._sources = {script.stem: script.read_text("utf-8") for script in _SCRIPTS.glob("*.gd")}
        self._scripts: dict[str, Notation] = {}
        self._owners: dict[int, Owner] = {}  # of the bodies that take their ledges along or away, by their ids

    def add_root(self, kill_height: float, stand_in: Properties) -> None:
        """Add the root, which runs the level, with the spawn and the light."""
        scene = self.scene
        spawn = self._level.spawn
        assert spawn
        values: Properties = {
            "script": self._script("level"),
            "kill_height": kill_height,
            "stand_in_script": self._script("stand_in"),
            "stand_in": stand_in,
        }
        scene.node(self._names.claim(self._level.name, "Level"), "Node3D", values)
        facing = (0.0, godot_heading(spawn.facing), 0.0)
        scene.node("Spawn", "Marker3D", {"transform": transform_value(Transform(spawn.position, facing))})
        sunlight = transform_value(Transform(ZERO, (-65.0, 25.0, 0.0)))
        scene.node("Sun", "DirectionalLight3D", {"transform": sunlight, "shadow_enabled": True})
        surroundings: Properties = {
            "background_mode": 1,  # a plain colour
            "background_color": _colour_value(_SKY_COLOUR),
            "ambient_light_energy": 0.5,
        }
        scene.node("Sky", "WorldEnvironment", {"environment": scene.resource("Environment", surroundings)})

    def add_contents(self) -> None:
        """Add the bodies, the volumes, the markers and the scenery, each under a node of its own."""
        level = self._level
        for folder in ("Bodies", "Volumes", "Markers", "Scenery"):
            self.scene.node(folder, "Node3D", {})
        for body in level.bodies:
            self._add_body(body)
        for volume in level.volumes:
            self._add_volume(volume)
        for marker in level.markers:
            self._add_marker(marker)
        for scenery in level.scenery:
            if scenery.triangles:
                mesh = self.scene.resource("ArrayMesh", {"_surfaces": surfaces_value(scenery_triangles(scenery))})
                values = {"mesh": mesh, "material_override": self._material(SCENERY_COLOUR)}
                self.scene.node(f"Scenery/{self._names.claim('scenery', '')}", "MeshInstance3D", values)

    def add_ledges(self, ledges: EdgeIndex) -> None:
        """Add the baked ledges, as the add-on reads them."""

        def owner_of(body: Body) -> Owner:
            return self._owners.get(body.id, Owner(""))

        report = full_report(self._level, ledges, axes_for("godot", self._level), LedgeFilter(), owner_of)
        lines = chain_lines(report)
        self.scene.resources += ledge_curves(lines)
        self.scene.nodes += ledge_nodes(lines, report["character"], is_root=False)

    def _add_body(self, body: Body) -> None:
        path = f"Bodies/{self._names.claim(body.name, 'body')}"
        is_there = bool(at_start([body]))
        transform = _starting_transform(body)
        values: Values = {"transform": transform_value(transform)}
        if not is_there:
            values["visible"] = False
        if behaviour := body_values(body):
            self.scene.node(path, "AnimatableBody3D", {**values, "script": self._script("body"), **behaviour})
            self._owners[body.id] = Owner(path, (*rotation_matrix(transform.rotation), transform.position))
        else:
            self.scene.node(path, "StaticBody3D", values)
        self._add_collision(path, body.shape, is_there, HAZARD_LABEL if body.hazard and is_there else "")
        if not body.ghost:
            self._add_mesh(path, body.shape, self._material(colour_of(body)))
        if body.hazard:
            self.scene.node(f"{path}/Hazard", "Area3D", {"script": self._script("volume"), "kill": True})
            self._add_collision(f"{path}/Hazard", _with_skin(body.shape), is_there)

    def _add_volume(self, volume: Body) -> None:
        assert volume.effect
        path = f"Volumes/{self._names.claim(volume.name, 'volume')}"
        values = {"transform": transform_value(volume.transform), "script": self._script("volume")}
        behaviour = effect_values(volume.effect) | condition_values("exists", volume.exists)
        self.scene.node(path, "Area3D", {**values, **behaviour})
        self._add_collision(path, volume.shape)
        if not volume.effect.relay:
            self._add_mesh(path, volume.shape, self._material(volume.effect.kind.colour, _VOLUME_OPACITY))

    def _add_marker(self, marker: Marker) -> None:
        path = f"Markers/{self._names.claim(marker.name, 'marker')}"
        traits = marker.traits
        position = marker.position
        shape: Shape = Sphere(traits.sphere or TOUCH)
        if traits.hull:
            shape = traits.hull
        elif marker.bounds:
            position = centre_of(marker.bounds)
            shape = Box(size_of(marker.bounds))
        values: Properties = {"transform": transform_value(Transform(position))}
        if traits.forbidden:  # It is a place to keep out of, and nothing to collect.
            self.scene.node(path, "Marker3D", values)
            return
        behaviour = signal_values(traits.sets) | condition_values("exists", traits.exists)
        behaviour["finishes" if is_finish(marker) else "is_collectable"] = True
        self.scene.node(path, "Area3D", {**values, "script": self._script("volume"), **behaviour})
        self._add_collision(path, shape)
        self._add_mesh(path, Sphere(_MARKER_RADIUS), self._material(_colour_of_marker(marker)))

    def _add_collision(self, parent: str, shape: Shape, is_enabled: bool = True, group: str = "") -> None:
        resource = self.scene.resource
        match shape:
            case Box(size):
                link = resource("BoxShape3D", {"size": constructor_value("Vector3", size)})
            case Sphere(radius):
                link = resource("SphereShape3D", {"radius": float(radius)})
            case Hull(solid):
                used = sorted({index for face in solid.faces for index in face})
                link = resource("ConvexPolygonShape3D", {"points": points_value(np.array(solid.vertices)[used])})
            case Mesh():
                clockwise = triangles_of(Body(0, shape))[:, ::-1]
                link = resource(
                    "ConcavePolygonShape3D", {"data": points_value(clockwise), "backface_collision": True}
                )
        values: Properties = {"shape": link} if is_enabled else {"shape": link, "disabled": True}
        self.scene.node(f"{parent}/Collision", "CollisionShape3D", values, group)

    def _add_mesh(self, parent: str, shape: Shape, material: Notation) -> None:
        match shape:
            case Box(size):
                mesh = self.scene.resource("BoxMesh", {"size": constructor_value("Vector3", size)})
            case Sphere(radius):
                mesh = self.scene.resource("SphereMesh", {"radius": float(radius), "height": 2.0 * radius})
            case _:
                mesh = self.scene.resource("ArrayMesh", {"_surfaces": surfaces_value(triangles_of(Body(0, shape)))})
        self.scene.node(f"{parent}/Mesh", "MeshInstance3D", {"mesh": mesh, "material_override": material})

    def _material(self, colour: Colour, opacity: float = 1.0) -> Notation:
        blending = {"transparency": 1} if opacity < 1 else {}
        return self.scene.resource(
            "StandardMaterial3D", {**blending, "albedo_color": _colour_value(colour, opacity)}
        )

    def _script(self, name: str) -> Notation:
        if name not in self._scripts:
            self._scripts[name] = self.scene.script(self._sources[name])
        return self._scripts[name]


def _starting_transform(body: Body) -> Transform:
    """Return where a body waits at the start, even if it appears only later."""
    (placed,) = at_start([replace(body, exists=None)])
    return placed.transform


def _colour_value(colour: Colour, opacity: float = 1.0) -> Notation:
    return constructor_value("Color", [*(round(part / 255, 4) for part in colour), opacity])


def _colour_of_marker(marker: Marker) -> Colour:
    if is_finish(marker):
        return _FINISH_COLOUR
    if marker.is_coin:
        return _COIN_COLOUR
    return _KEY_COLOUR if marker.traits.sets else _MARKER_COLOUR


def _with_skin(shape: Shape) -> Shape:
    """Return a shape that is a little larger all round."""
    match shape:
        case Box((width, height, depth)):
            extra = 2 * _HAZARD_SKIN
            return Box((width + extra, height + extra, depth + extra))
        case Sphere(radius):
            return Sphere(radius + _HAZARD_SKIN)
        case Hull(solid):
            planes = [(x, y, z, offset + _HAZARD_SKIN) for x, y, z, offset in solid.planes]
            return Hull(from_planes(planes))
        case Mesh():
            triangles = triangles_of(Body(0, shape))
            points = triangles.reshape(-1, 3) + corner_normals(triangles) * _HAZARD_SKIN
            return Mesh(points, np.arange(len(points)), np.full(len(triangles), 3))
