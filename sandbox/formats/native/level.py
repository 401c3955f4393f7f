"""Reads and writes levels in Ledgelab's own format."""

import contextlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from sandbox.errors import InputError
from sandbox.formats import limits
from sandbox.formats.files import same_file
from sandbox.formats.json_document import FORMAT, Fields, JsonNode, flag_in, text_in, without_empty
from sandbox.formats.native.behaviours import (
    CONDITION_KEYS,
    SIGNAL_KEYS,
    condition_in,
    name_nodes,
    read_death,
    signal_in,
    write_condition,
    write_signal,
)
from sandbox.formats.native.bodies import read_bodies, read_polygons, write_body
from sandbox.formats.native.clips import read_clips, write_clips
from sandbox.formats.native.game import game_candidates, read_game
from sandbox.formats.native.readable import write_readable
from sandbox.formats.native.settings import read_layer, write_layer, write_settings
from sandbox.geometry.polyhedron import DegenerateError
from sandbox.geometry.vec import bounds_of, vec
from sandbox.level.layers import Layer, Layers
from sandbox.level.marker import Marker
from sandbox.level.model import DISMISSAL_RANGE, Dismissal, Level, Npc, Scenery, Spawn, Stored
from sandbox.physics.body import Body
from sandbox.records import field_names, field_values
from sandbox.settings import Settings

_MARKER_KEYS = (
    "name",
    "position",
    "source",
    "bounds",
    "sphere",
    "hull",
    "finish",
    "required",
    "forbidden",
    "group",
    "after",
    *SIGNAL_KEYS,
    *CONDITION_KEYS,
)
# The keys of a level that a sidecar can hold too.
SETUP_KEYS = ("spawn", "character", "player", "markers", "npcs", "clips", "dismissed", "death")
_MOST_WAYPOINTS = 10_000


def read_level(root: JsonNode, layers: Layers | None = None, character: str | None = None) -> Level:
    """Read a level. `layers` lie under its own settings, and `character` is a preset that replaces theirs."""
    root.check_format()
    if "inputs" in root.value and "bodies" not in root.value:
        root.fail("this is a script or a recording, not a level")
    fields = root.fields(("format", "name", "bodies", "volumes", "scenery", *SETUP_KEYS), ("bodies",))
    scenery = tuple(map(_read_scenery, fields["scenery"].items(limits.BODIES))) if "scenery" in fields else ()
    name = text_in(fields, "name")
    contents = read_bodies(fields["bodies"], fields.get("volumes"))
    numbered = any("id" in body for key in ("bodies", "volumes") if key in fields for body in fields[key].value)
    stored = Stored(layers or Layers(), named=bool(name), numbered=numbered)
    level = Level(name=name, scenery=scenery).with_origin(stored=stored)
    return read_setup(fields, level, character).with_contents(contents)


def read_setup(fields: Fields, level: Level, character: str | None = None) -> Level:
    """Return a level with these settings, spawn and clips in place of its own, and these markers and NPCs added."""
    stored = level.origin.stored
    layers = replace(stored.layers, level=read_layer(fields, stored.layers.conventions.declared))
    level = level.with_origin(stored=replace(stored, layers=layers))
    if "spawn" in fields:
        level = replace(level, spawn=read_spawn(fields["spawn"]))
    level = replace(level, settings=layers.resolve(character))
    if "markers" in fields:
        level = replace(level, markers=level.markers + read_markers(fields["markers"]))
    if "npcs" in fields:
        level = replace(level, npcs=level.npcs + read_npcs(fields["npcs"]))
    if "dismissed" in fields:
        level = replace(level, dismissed=read_dismissed(fields["dismissed"]))
    if "death" in fields:
        level = replace(level, death=read_death(fields["death"]))
    if "clips" in fields:
        level = replace(level, clips={**level.clips, **read_clips(fields["clips"])})
    return level


def read_spawn(node: JsonNode) -> Spawn:
    """Read an object with a position and a facing."""
    return _spawn_in(node.fields(("position", "facing"), ("position",)))


def _spawn_in(fields: Fields) -> Spawn:
    return Spawn(fields["position"].vector(), fields["facing"].number() if "facing" in fields else 0.0)


def read_markers(node: JsonNode) -> tuple[Marker, ...]:
    """Read a `markers` list."""
    return tuple(read_marker(item, index) for index, item in enumerate(node.items(limits.BODIES)))


def read_marker(node: JsonNode, index: int) -> Marker:
    """Read a marker. One with no name is called after its place in the list."""
    fields = node.fields(_MARKER_KEYS, ("position",))
    name = text_in(fields, "name", f"marker {index + 1}")
    marker = Marker(name, fields["position"].vector(), text_in(fields, "source"))
    if len(fields.keys() & {"bounds", "sphere", "hull"}) > 1:
        node.fail("a marker has one shape; give only one of 'bounds', 'sphere' and 'hull'")
    if "bounds" in fields:
        corners = fields["bounds"].numbers(6)
        marker = marker.with_bounds(bounds_of((vec(corners[:3]), vec(corners[3:]))))
    elif "sphere" in fields:
        marker = marker.with_traits(sphere=fields["sphere"].number(0))
    elif "hull" in fields:
        try:
            marker = marker.with_hull([point.vector() for point in fields["hull"].items(limits.BODIES, 4)])
        except DegenerateError as error:
            fields["hull"].fail(str(error))
    # A marker's name may be blank, so a name in `after` may be too.
    after = tuple(dict.fromkeys(item.text() for item in name_nodes(fields.get("after"))))
    return marker.with_traits(
        sets=signal_in(fields),
        exists=condition_in(fields),
        after=after,
        finish=flag_in(fields, "finish"),
        is_no_finish="finish" in fields and not flag_in(fields, "finish"),
        required=flag_in(fields, "required"),
        forbidden=flag_in(fields, "forbidden"),
        group=text_in(fields, "group"),
    )


def read_npcs(node: JsonNode) -> tuple[Npc, ...]:
    """Read an `npcs` list."""
    return tuple(read_npc(item, index) for index, item in enumerate(node.items(limits.NPCS)))


def read_npc(node: JsonNode, index: int) -> Npc:
    """Read a character. One with no name is called after its place in the list."""
    fields = node.fields(("name", "position", "facing", "patrol", "wander", "run"), ("position",))
    if "patrol" in fields and "wander" in fields:
        node.fail("a character either patrols or wanders; give one of the two")
    npc = Npc(text_in(fields, "name", f"npc {index + 1}"), _spawn_in(fields))
    if "patrol" in fields:
        npc = replace(npc, patrol=tuple(point.vector() for point in fields["patrol"].items(_MOST_WAYPOINTS, 1)))
    if "wander" in fields:
        npc = replace(npc, wander=fields["wander"].number(0))
    return replace(npc, run=flag_in(fields, "run"))


def read_dismissed(node: JsonNode) -> tuple[Dismissal, ...]:
    """Read the `dismissed` list of a level or a sidecar."""
    return tuple(map(read_dismissal, node.items(limits.BODIES)))


def read_dismissal(node: JsonNode) -> Dismissal:
    """Read one item of a `dismissed` list."""
    fields = node.fields(field_names(Dismissal), ("kind",))
    name = text_in(fields, "name")
    position = fields["position"].vector() if "position" in fields else None
    within = fields["within"].number(0, DISMISSAL_RANGE) if "within" in fields else DISMISSAL_RANGE
    return Dismissal(fields["kind"].text(), name, position, within)


def write_dismissed(dismissed: Iterable[Dismissal]) -> list[dict[str, Any]]:
    """Return the `dismissed` list of a level or a sidecar, without the values that are the defaults."""
    rows = []
    for dismissal in dismissed:
        row: dict[str, Any] = {"kind": dismissal.kind}
        if dismissal.name:
            row["name"] = dismissal.name
        if dismissal.position:
            row["position"] = dismissal.position
        if dismissal.within != DISMISSAL_RANGE:
            row["within"] = dismissal.within
        rows.append(row)
    return rows


def _read_scenery(node: JsonNode) -> Scenery:
    fields = node.fields(("vertices", "triangles"), ("vertices", "triangles"))
    return Scenery(*read_polygons(fields["vertices"], fields["triangles"], 3))


def write_markers(markers: Iterable[Marker]) -> list[dict[str, Any]]:
    """Return the `markers` list of a level, a sidecar or an edit."""
    return [_write_marker(marker) for marker in markers]


def _write_marker(marker: Marker) -> dict[str, Any]:
    traits = marker.traits
    optional: dict[str, Any] = {"source": marker.source}
    if traits.hull:
        optional["hull"] = traits.hull.solid.vertices
    else:
        optional["bounds"] = marker.bounds
        optional["sphere"] = traits.sphere
    optional["finish"] = traits.finish
    optional["required"] = traits.required
    optional["forbidden"] = traits.forbidden
    optional["after"] = traits.after
    optional["group"] = traits.group
    return {
        "name": marker.name,
        "position": marker.position,
        **without_empty(optional),
        **({"finish": False} if traits.is_no_finish and not traits.finish else {}),
        **write_signal(traits.sets),
        **write_condition(traits.exists),
    }


def write_npcs(npcs: Iterable[Npc]) -> list[dict[str, Any]]:
    """Return the `npcs` list of a level, a sidecar or an edit."""
    return [_write_npc(npc) for npc in npcs]


def _write_npc(npc: Npc) -> dict[str, Any]:
    written = {"name": npc.name, **field_values(npc.spawn)}
    if npc.patrol:
        written["patrol"] = npc.patrol
    else:
        written["wander"] = npc.wander
    if npc.run:
        written["run"] = True
    return written


def write_setup(level: Level, layers: Layers | None) -> dict[str, Any]:
    """Return the members of a level that a sidecar can hold too.

    The settings are written as the top one of these layers or, with no layers, so that they stand alone.
    """
    settings = write_layer(layers.own_for(level.settings)) if layers else write_settings(level.settings)
    written = {
        "spawn": field_values(level.spawn) if level.spawn else None,
        **settings,
        "markers": write_markers(level.markers),
        "npcs": write_npcs(level.npcs),
        "clips": write_clips(level.clips),
        "dismissed": write_dismissed(level.dismissed),
        "death": "restart" if layers is None and level.death_restarts else level.death,
    }
    return without_empty(written)


def write_level(level: Level, layers: Layers | None = None) -> dict[str, Any]:
    """Return a level as JSON values.

    Without the `layers` of a place to keep it, it is exact to the bit and stands alone, as a recording needs.
    """

    def write(body: Body) -> dict[str, Any]:
        members = write_body(body, exact=layers is None)
        return {"id": body.id, **members} if level.origin.stored.numbered else members

    written: dict[str, Any] = {"format": FORMAT}
    if level.name:
        written["name"] = level.name
    written.update(write_setup(level, layers))
    written["bodies"] = [write(body) for body in level.bodies]
    if level.volumes:
        written["volumes"] = [write(volume) for volume in level.volumes]
    if level.scenery:
        written["scenery"] = [field_values(scenery) for scenery in level.scenery]
    return written


def save_level(level: Level, path: str | Path) -> None:
    """Write a level in Ledgelab's own format. The file is replaced whole or not at all.

    It opens with the same settings. Those that the game file of its folder gives are left to that file.
    Raises InputError, and writes nothing, if the level holds anything that could not be read again.
    """
    path = Path(path)
    stored = level.origin.stored
    if path.suffix.lower() != ".json":
        raise InputError(f"{path}: levels are saved as .json")
    in_place = bool(level.path and same_file(level.path, path))
    game = stored.layers.game if in_place else game_layer_at(path, level)
    if in_place and not stored.named and level.name == path.stem:
        level = replace(level, name="")  # The name came from the file's own, and should go on following it.
    document = write_level(level, Layers(Settings(), game, stored.layers.level))
    below = Layers(Settings(declared=level.settings.declared), game)
    write_readable(path, document, lambda root: read_level(root, below))


def game_layer_at(path: Path, level: Level) -> Layer:
    """Return the settings that a level saved at this path would get from the game file there."""
    place = game_candidates(path)[-1]
    if level.origin.game.path and same_file(level.origin.game.path, place):
        return level.origin.stored.layers.game
    with contextlib.suppress(InputError):  # A game file that is missing or broken must not stop a save.
        layer = read_layer(read_game(place).fields, level.settings.declared) if place.is_file() else Layer()
        Layers(game=layer).preset(level.settings.character)  # This raises if the layer's values are not valid.
        return layer
    return Layer()
