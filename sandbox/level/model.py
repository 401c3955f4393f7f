"""A level as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sandbox.geometry.vec import Vec
from sandbox.level.game import GameFile, ImportSummary
from sandbox.level.layers import Layers, with_changes
from sandbox.level.marker import Marker
from sandbox.physics.body import Body
from sandbox.player.clips import Clips
from sandbox.player.moveset import BUNDLED_MOVES, MoveSet
from sandbox.settings import Settings

DISMISSAL_RANGE = 2.0  # metres


@dataclass(frozen=True, slots=True)
class Spawn:
    """A place and a facing at which a character starts."""

    position: Vec
    facing: float = 0.0  # degrees about Y: 0 is +Z and 90 is +X


@dataclass(frozen=True, slots=True)
class Npc:
    """A character that follows its waypoints in a loop, or with none wanders."""

    name: str
    spawn: Spawn
    patrol: tuple[Vec, ...] = ()
    wander: float = 5.0  # how far from its spawn it roams
    run: bool = False


@dataclass(frozen=True, slots=True)
class Dismissal:
    """A finding that the user has said is no fault. With no position, it stands for all of its kind and name."""

    kind: str
    name: str = ""
    position: Vec | None = None
    within: float = DISMISSAL_RANGE  # metres by which the finding may move and stay dismissed


@dataclass(frozen=True, slots=True)
class Scenery:
    """Triangles that are only drawn."""

    vertices: tuple[Vec, ...]
    triangles: tuple[tuple[int, ...], ...]


@dataclass(frozen=True, slots=True)
class ImportOptions:
    """How to read a file that is not in Ledgelab's own format."""

    scale: float = 1.0
    up: str = "y"
    skip_class: tuple[str, ...] = ()
    skip_texture: tuple[str, ...] = ()


@dataclass(frozen=True)
class Stored:
    """The values as the level's files gave them, before any was resolved. A save changes as few as it can."""

    layers: Layers = field(default_factory=Layers)
    opened: Settings | None = None  # the settings with the command line's, if it gave any
    clips: Clips | None = None  # the file's own, if the command line replaced any
    named: bool = True  # or else the level is called after its file
    numbered: bool = False  # its bodies have ids of their own
    imported_spawn: Spawn | None = None  # if the sidecar names none
    imported_markers: tuple[Marker, ...] = ()
    sidecar: Mapping[str, Any] = field(default_factory=dict)  # its `import` and its `roles`, as they were written


@dataclass(frozen=True, slots=True)
class Owner:
    """The node or entity that a body belongs to."""

    name: str
    transform: tuple[Vec, ...] = ()  # of a Godot node: the three rows of its basis, and its origin


@dataclass(frozen=True)
class Origin:
    """Where a level was read from, and how."""

    path: Path | None = None
    options: ImportOptions = field(default_factory=ImportOptions)
    sources: tuple[Path, ...] = ()  # the other files that it is read from
    fingerprints: tuple[str, ...] = ()  # of its file and its sidecar, as they were read
    game: GameFile = field(default_factory=GameFile)
    stored: Stored = field(default_factory=Stored)
    summary: tuple[ImportSummary, ...] = ()
    assumed_open: tuple[str, ...] = ()  # the doors that were left out as open
    owners: Mapping[str, Owner] = field(default_factory=dict)  # by the source of each body
    death: str = ""  # what a death does in its format's own game


@dataclass(frozen=True)
class Level:
    """The contents of a level. Two levels are equal when their contents are, wherever they came from."""

    bodies: tuple[Body, ...] = ()
    name: str = ""
    spawn: Spawn | None = None  # with none, the player starts on open ground
    settings: Settings = field(default_factory=Settings)
    scenery: tuple[Scenery, ...] = ()
    markers: tuple[Marker, ...] = ()
    npcs: tuple[Npc, ...] = ()
    clips: Clips = field(default_factory=dict)  # those that replace the bundled ones
    volumes: tuple[Body, ...] = ()  # They share one range of ids with the bodies.
    moves: MoveSet = field(default=BUNDLED_MOVES, compare=False, repr=False)
    warnings: tuple[str, ...] = field(default=(), compare=False)
    origin: Origin = field(default_factory=Origin, compare=False, repr=False)
    dismissed: tuple[Dismissal, ...] = ()
    death: str = ""  # one of DEATHS, or empty for what the game file says

    @property
    def death_restarts(self) -> bool:
        """Whether a death puts the flags and the counts back."""
        of_game = self.origin.game.fields.get("death")
        return (self.death or (of_game and of_game.value) or self.origin.death) == "restart"

    @property
    def path(self) -> Path | None:
        return self.origin.path

    @property
    def options(self) -> ImportOptions:
        return self.origin.options

    def with_origin(self, **values: Any) -> "Level":
        """Return the level with these fields of its origin replaced."""
        return replace(self, origin=replace(self.origin, **values))

    @property
    def contents(self) -> tuple[Body, ...]:
        """The level's solid bodies, followed by its volumes."""
        return self.bodies + self.volumes

    @property
    def assumptions(self) -> tuple[str, ...]:
        """The events that are assumed to have happened, because the simulation cannot make them happen."""
        relayed = (body.effect.assumed for body in self.volumes if body.effect and body.effect.assumed)
        return tuple(dict.fromkeys((*relayed, *self.origin.assumed_open)))

    def with_contents(self, contents: Sequence[Body]) -> "Level":
        """Return the level with these bodies and volumes in place of its own."""
        bodies = tuple(body for body in contents if not body.effect)
        return replace(self, bodies=bodies, volumes=tuple(body for body in contents if body.effect))

    def without_command_line(self) -> "Level":
        """Return the level with the user's changes, but without the command line's settings and clips."""
        stored = self.origin.stored
        settings = self.settings
        if stored.opened:
            settings = with_changes(stored.layers.resolve(), stored.opened, settings)
        clips = self.clips if stored.clips is None else stored.clips
        return replace(self, settings=settings, clips=clips)

    def owner_of(self, body: Body) -> Owner:
        """Return a body's owner. One that was built here and stays put belongs to the level, which has no name."""
        if body.source in self.origin.owners:
            return self.origin.owners[body.source]
        if body.motion or body.is_conditional:
            return Owner(body.name or body.label)
        return Owner("")

    @property
    def imported(self) -> bool:
        """Whether the level came from another program's file, which Ledgelab never overwrites."""
        return self.path is not None and self.path.suffix.lower() != ".json"
