"""A level as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from sandbox.geometry.vec import Bounds, Vec, add, sub
from sandbox.level.game import Game, Understood
from sandbox.physics.body import Body
from sandbox.player.clips import Clips
from sandbox.player.moveset import BUNDLED_MOVES, MoveSet
from sandbox.settings import Settings


class Spawn(NamedTuple):
    position: Vec
    facing: float = 0.0  # degrees about Y: 0 is +Z and 90 is +X


class Marker(NamedTuple):
    """A place that the player should be able to reach."""

    name: str
    position: Vec
    source: str = ""  # its line, for one that the imported file brought

    @property
    def bounds(self) -> Bounds | None:
        """For one that has a shape, the box that must be touched."""
        return None


class BoxMarker(Marker):
    """Its size is no field, so that programs can still unpack any marker into three."""

    _offsets: Bounds

    @staticmethod
    def of(marker: Marker, box: Bounds) -> "BoxMarker":
        made = BoxMarker(*marker)
        made._offsets = (*sub(box[:3], marker.position), *sub(box[3:], marker.position))
        return made

    @property
    def bounds(self) -> Bounds:
        return (*add(self._offsets[:3], self.position), *add(self._offsets[3:], self.position))

    def _replace(self, **values: Any) -> "BoxMarker":
        made = BoxMarker(*Marker(*self)._replace(**values))
        made._offsets = self._offsets
        return made


class Npc(NamedTuple):
    """A character that follows its waypoints in a loop, or with none wanders."""

    name: str
    spawn: Spawn
    patrol: tuple[Vec, ...] = ()
    wander: float = 5.0  # how far from its spawn it roams
    run: bool = False


class Scenery(NamedTuple):
    """Triangles that are only drawn."""

    vertices: tuple[Vec, ...]
    triangles: tuple[tuple[int, ...], ...]


class ImportOptions(NamedTuple):
    """How to read a file that is not in Ledgelab's own format."""

    scale: float = 1.0
    up: str = "y"
    skip_class: tuple[str, ...] = ()
    skip_texture: tuple[str, ...] = ()


@dataclass(frozen=True)
class Level:
    bodies: tuple[Body, ...] = ()
    name: str = ""
    spawn: Spawn | None = None  # with none, the player starts on open ground
    settings: Settings = field(default_factory=Settings)
    scenery: tuple[Scenery, ...] = ()
    markers: tuple[Marker, ...] = ()
    npcs: tuple[Npc, ...] = ()
    clips: Clips = field(default_factory=dict)  # those that replace the bundled ones
    path: Path | None = field(default=None, compare=False)
    options: ImportOptions = field(default=ImportOptions(), compare=False)
    warnings: tuple[str, ...] = field(default=(), compare=False)
    moves: MoveSet = field(default=BUNDLED_MOVES, compare=False, repr=False)
    # What its format and its game give, before any preset. A save writes what differs from these.
    conventions: Settings = field(default_factory=Settings, compare=False, repr=False)
    sources: tuple[Path, ...] = field(default=(), compare=False)  # the other files that it is read from
    # Those of its file and its sidecar, as they were read.
    fingerprints: tuple[str, ...] = field(default=(), compare=False)
    volumes: tuple[Body, ...] = ()  # They share one range of ids with the bodies.
    game: Game = field(default_factory=Game, compare=False, repr=False)
    understood: tuple[Understood, ...] = field(default=(), compare=False, repr=False)
    # The doors that wait for a key or a button.
    assumed_open: tuple[str, ...] = field(default=(), compare=False, repr=False)

    @property
    def contents(self) -> tuple[Body, ...]:
        """Its bodies and its volumes."""
        return self.bodies + self.volumes

    def with_contents(self, contents: Sequence[Body]) -> "Level":
        bodies = tuple(body for body in contents if not body.effect)
        return replace(self, bodies=bodies, volumes=tuple(body for body in contents if body.effect))

    @property
    def imported(self) -> bool:
        """Whether it came from another program's file, which Ledgelab never overwrites."""
        return self.path is not None and self.path.suffix.lower() != ".json"
