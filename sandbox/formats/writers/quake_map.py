"""Writes a level as a Quake map in the standard format, with a brush for each convex part."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from sandbox.formats.quake.reader import MAP_SETTINGS, UNITS_PER_METRE, swim_bank_of
from sandbox.formats.writers.common import (
    HAZARD_LABEL,
    Names,
    WrittenLevel,
    hazard_rules,
    loss_sentences,
    losses_of_a_still_level,
    number_text,
    parts_of,
)
from sandbox.geometry.polyhedron import Polyhedron
from sandbox.geometry.vec import Vec, advance, cross, mean, norm, raised, sub
from sandbox.level.model import Level
from sandbox.physics.body import Body, Sphere, at_start

_Keys = Mapping[str, str]

_TEXTURE = "__TB_empty"  # TrenchBroom's own, for a face that has none yet
_PLAYER_MIDDLE = 24 / UNITS_PER_METRE  # metres above the foot, where a player start's origin is
_TELEPORT_LIFT = 27 / UNITS_PER_METRE  # metres by which Quake raises a teleporter's destination
_SHEET_DEPTH = 0.25 / UNITS_PER_METRE  # metres by which a flat polygon is thickened, behind its middle
_MOST_CORNERS_TRIED = 12  # of a face, for the three that give its plane best


def write_map(level: Level) -> WrittenLevel:
    """Return the level as it starts, with its water, its kill volumes and its teleporters."""
    names = Names()
    world = []
    entities: list[str] = []
    solids = at_start(level.bodies)
    for body in solids:
        if isinstance(body.shape, Sphere):
            keys = {"classname": "func_group", "_tb_type": "_tb_group", "_tb_name": names.claim_for_body(body)}
            entities.append(_entity(keys | {"_tb_id": str(len(entities) + 1)}, _brushes(body, _texture_of(body))))
        else:
            world += _brushes(body, _texture_of(body))
    for volume in at_start(filter(_has_quake_equivalent, level.volumes)):
        assert volume.effect
        if volume.effect.water and not volume.effect.kill:
            world += _brushes(volume, "*water")
        else:
            entities += _triggers(volume, names)
    if level.spawn:
        middle = raised(level.spawn.position, _PLAYER_MIDDLE)
        entities.append(_entity({"classname": "info_player_start", **_place(middle, level.spawn.facing)}))
    for marker in level.markers:
        keys = {"classname": "info_notnull", "targetname": names.claim(marker.name, "marker")}
        entities.append(_entity(keys | {"origin": _units(marker.position)}))
    worldspawn = _entity({"classname": "worldspawn", "message": names.claim(level.name, "level")}, world)
    text = "\n".join(["// Game: Quake", "// Format: Standard", worldspawn, *entities]) + "\n"
    conventions = MAP_SETTINGS.changed({"swim_bank": swim_bank_of(1)})
    return WrittenLevel(text, _losses(level, solids), hazard_rules(level, "texture"), conventions)


def _losses(level: Level, solids: Sequence[Body]) -> list[str]:
    meshes = sum(1 for body in solids if any(part.flat for part in parts_of(body)))
    coloured = sum(1 for body in solids if body.colour)
    return [
        *losses_of_a_still_level(level),
        *loss_sentences(
            meshes, "mesh that is not convex", "meshes that are not convex", "a thin brush for each face"
        ),
        *loss_sentences(coloured, "coloured body", "coloured bodies", "no colour"),
        *_volume_losses(level.volumes),
        *loss_sentences(len(level.markers), "marker", "markers", "info_notnull entities, and in the sidecar"),
        *loss_sentences(len(level.scenery), "piece of scenery", "pieces of scenery", "left out"),
    ]


def _volume_losses(volumes: Sequence[Body]) -> list[str]:
    """Return what is lost when only the volumes that Quake has are written, as they are at the start."""
    supported = [volume for volume in volumes if _has_quake_equivalent(volume)]
    present = at_start(supported)
    unsupported = sum(1 for volume in volumes if not _has_quake_equivalent(volume))
    vanishing = sum(1 for volume in present if volume.is_conditional)
    absent = len(supported) - len(present)
    return [
        *loss_sentences(unsupported, "volume that Quake lacks", "volumes that Quake lacks", "left out"),
        *loss_sentences(vanishing, "volume that can go", "volumes that can go", "always there"),
        *loss_sentences(absent, "volume that appears later", "volumes that appear later", "left out"),
    ]


def _has_quake_equivalent(volume: Body) -> bool:
    effect = volume.effect
    return bool(effect and (effect.water or effect.kill or effect.teleport))


def _texture_of(body: Body) -> str:
    if body.hazard:
        return HAZARD_LABEL
    return "clip" if body.ghost else _TEXTURE


def _triggers(volume: Body, names: Names) -> list[str]:
    """Return the entities that do what a kill volume or a teleporter does."""
    effect = volume.effect
    assert effect
    if effect.kill:
        return [_entity({"classname": "trigger_hurt", "dmg": "1000"}, _brushes(volume, "trigger"))]
    assert effect.teleport
    target = names.claim("destination", "")
    place = _place(raised(effect.teleport, _PLAYER_MIDDLE - _TELEPORT_LIFT), effect.facing or 0.0)
    return [
        _entity({"classname": "trigger_teleport", "target": target}, _brushes(volume, "trigger")),
        _entity({"classname": "info_teleport_destination", "targetname": target, **place}),
    ]


def _entity(keys: _Keys, brushes: Sequence[str] = ()) -> str:
    return "\n".join(["{", *(f'"{key}" "{value}"' for key, value in keys.items()), *brushes, "}"])


def _place(point: Vec, facing: float) -> _Keys:
    return {"origin": _units(point), "angle": number_text((facing - 90) % 360)}


def _units(point: Vec) -> str:
    """Return a point in the map's units, with Z up."""
    x, y, z = point
    return " ".join(number_text(value * UNITS_PER_METRE) for value in (x, -z, y))


def _brushes(body: Body, texture: str) -> list[str]:
    brushes = []
    for part in parts_of(body):
        planes = [_plane(corners, texture) for corners in _closed_faces(part.placed(body.transform))]
        brushes.append("\n".join(["{", *planes, "}"]))
    return brushes


def _closed_faces(part: Polyhedron) -> Iterator[Sequence[Vec]]:
    """Yield the corners of each face of a solid. A flat polygon becomes the base of a very low pyramid."""
    for face in range(len(part.faces)):
        yield part.corners(face)
    if part.flat:
        corners = part.corners(0)
        apex = advance(mean(corners), part.planes[0][:3], -_SHEET_DEPTH)
        for start, end in zip(corners, [*corners[1:], corners[0]]):
            yield end, start, apex


def _plane(corners: Sequence[Vec], texture: str) -> str:
    """Return a face's line, which has three of its corners, clockwise from outside."""

    def area(triangle: tuple[Vec, Vec, Vec]) -> float:
        first, second, third = triangle
        return norm(cross(sub(second, first), sub(third, first)))

    candidates = corners[:: len(corners) // _MOST_CORNERS_TRIED + 1]
    widest = max(combinations(candidates, 3), key=area)
    points = " ".join(f"( {_units(corner)} )" for corner in reversed(widest))
    return f"{points} {texture} 0 0 0 1 1"
