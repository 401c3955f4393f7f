"""Builds the report of a level's ledges, and writes it in the format that a file's name asks for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sandbox.edges.chains import Chain
from sandbox.edges.filtering import LedgeFilter, filtered
from sandbox.edges.index import EdgeIndex
from sandbox.edges.model import Ledge
from sandbox.errors import InputError
from sandbox.formats.axes import Axes
from sandbox.formats.export.baking import BakeOutcome, check_bake_target, write_bake
from sandbox.formats.export.godot_scene import ledge_scene
from sandbox.formats.export.ledge_files import glb_bytes, gltf_text, ledge_table, obj_text
from sandbox.formats.export.lines import Report, chain_lines
from sandbox.formats.export.places import places_on
from sandbox.formats.files import write_file
from sandbox.formats.json_document import FORMAT, dumps
from sandbox.geometry.vec import Vec
from sandbox.kcc.controller import Kcc
from sandbox.level.model import Level, Owner
from sandbox.physics.body import Body
from sandbox.player.clips import bundled_clips
from sandbox.player.state_machine import QUICK_CLIMB

OwnerOf = Callable[[Body], Owner]


def _rounded(point: Vec) -> list[float]:
    """Round a point to a nanometre, which is finer than any level and coarser than the noise of arithmetic."""
    return [round(value, 9) + 0.0 for value in point]


@dataclass(frozen=True, slots=True)
class Export:
    """What to export. The default is every ledge as it is."""

    ledge_filter: LedgeFilter = LedgeFilter()
    polylines: bool = False  # one for each chain, in OBJ and glTF


def edge_report(index: EdgeIndex, ledges: Sequence[Ledge], axes: Axes) -> Report:
    """Return the ledges alone, as `edges --json` prints them."""
    edges = [
        {
            "a": _rounded(axes.point(ledge.a)),
            "b": _rounded(axes.point(ledge.b)),
            "normal": [round(value, 12) + 0.0 for value in axes.direction(ledge.normal)],
            "body": ledge.body,
            "kind": ledge.kind,
        }
        for ledge in ledges
    ]
    counts = {"bodies": len(index.world.bodies), "initial": index.initial_count}
    return {"format": FORMAT, "rule": index.rule, **counts, "edges": edges}


def chosen(owner_of: OwnerOf, index: EdgeIndex, ledge_filter: LedgeFilter) -> tuple[list[Ledge], list[Chain]]:
    """Return the ledges that pass a filter, and their chains, which are split where the owner changes."""
    return filtered(index.ledges(), ledge_filter, lambda body: owner_of(index.world.bodies[body]).name)


def _character(level: Level, index: EdgeIndex) -> dict[str, float]:
    """Describe the character that the places are for. Its sizes are in metres, whatever the axes."""
    if level.settings.responsive:
        climb_time = QUICK_CLIMB
    else:
        clips = {**bundled_clips(), **level.clips}
        climb_time = clips["climb"].events[0].time
    return {
        "radius": index.settings.radius,
        "height": index.settings.height,
        "hand_height": index.settings.hand_height,
        "hang_reach": index.settings.hang_reach,
        "shimmy_speed": level.settings.shimmy_speed,
        "climb_time": climb_time,
    }


def _write_chain(chain: Chain, numbers: dict[int, int], owner: Owner, kcc: Kcc, axes: Axes) -> dict[str, Any]:
    """Return a chain as JSON values. `numbers` gives each ledge's place in the report, by its `id()`."""
    places = []
    for ledge in chain.ledges:
        for place in places_on(kcc, ledge):
            places.append(
                {
                    "edge": numbers[id(ledge)],
                    "grip": _rounded(axes.point(place.grip)),
                    "hang": _rounded(axes.point(place.hang)),
                    "stand": _rounded(axes.point(place.stand)) if place.stand else None,
                }
            )
    has_godot_axes = axes.name in ("ledgelab", "godot")
    return {
        "closed": chain.closed,
        "edges": [numbers[id(ledge)] for ledge in chain.ledges],
        "points": [_rounded(axes.point(point)) for point in chain.points()],
        "owner": owner.name,
        "owner_transform": [_rounded(row) for row in owner.transform] if has_godot_axes else [],
        "places": places,
    }


def full_report(
    level: Level, index: EdgeIndex, axes: Axes, ledge_filter: LedgeFilter, owner_of: OwnerOf | None = None
) -> Report:
    """Return the ledges with their chains, and the name and source of each body that has any.

    The bodies have the owners that the level gives them, unless `owner_of` gives others.
    """
    owner_of = owner_of or level.owner_of
    ledges, linked = chosen(owner_of, index, ledge_filter)
    kcc = Kcc(index.world, index.settings, ledges=index)
    numbers = {id(ledge): number for number, ledge in enumerate(ledges)}
    bodies = [index.world.bodies[number] for number in sorted({ledge.body for ledge in ledges})]
    chains = []
    for chain in linked:
        owner = owner_of(index.world.bodies[chain.ledges[0].body])
        chains.append(_write_chain(chain, numbers, owner, kcc, axes))
    sources = [{"body": body.id, "name": body.name, "source": body.source} for body in bodies]
    return {
        **edge_report(index, ledges, axes),
        "axes": axes.name,
        "chains": chains,
        "sources": sources,
        "character": _character(level, index),
    }


EXPORTERS: dict[str, Callable[[Report, bool], str | bytes]] = {
    ".json": lambda report, polylines: dumps(report),
    ".csv": lambda report, polylines: ledge_table(report),
    ".tscn": lambda report, polylines: ledge_scene(chain_lines(report), report["character"]),
    ".obj": obj_text,
    ".gltf": gltf_text,
    ".glb": glb_bytes,
}
_MIRRORED_BY_UNITY = (".obj", ".gltf", ".glb")  # Its importers make these left-handed themselves.


def check_export_name(path: Path) -> None:
    """Refuse a name that has no format, or that is taken by a scene of the user's."""
    if path.suffix.lower() == ".tscn":
        check_bake_target(path)
    if path.suffix.lower() not in EXPORTERS:
        raise InputError(f"{path}: ledges are exported as {', '.join(EXPORTERS)}")


def export_ledges(level: Level, index: EdgeIndex, axes: Axes, path: Path, export: Export) -> BakeOutcome:
    """Write the ledges. The outcome is empty unless a baked scene held work of the user's."""
    check_export_name(path)
    suffix = path.suffix.lower()
    report = full_report(level, index, axes, export.ledge_filter)
    if axes.name == "unity" and suffix in _MIRRORED_BY_UNITY:
        # Only the geometry is mirrored on import. The normals are plain data, and stay in Unity's axes.
        for edge in report["edges"]:
            for point in (edge["a"], edge["b"]):
                point[0] = 0.0 - point[0]  # A plain minus would turn 0.0 into -0.0.
    content = EXPORTERS[suffix](report, export.polylines)
    if suffix == ".tscn":
        return write_bake(path, str(content))
    write_file(path, content)
    return BakeOutcome()
