"""What a game says that the things in its levels mean, and what was understood of one level."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from sandbox.geometry.vec import Vec
from sandbox.physics.effects import VOLUME_ROLES
from sandbox.physics.logic import Condition, Crumble, Signal
from sandbox.physics.motion import Motion

ROLES = ("solid", "scenery", "ignore", "spawn", "marker", "hazard", *VOLUME_ROLES, "mover")
PATTERNS = ("class", "name", "texture")
DIRECTIONS = ("forward", "left", "back", "right")  # each a quarter turn from the last
ACTIONS = (*DIRECTIONS, "jump")  # what `godot.actions` names


def matches(names: tuple[str, ...], pattern: str) -> bool:
    """Return whether any of the names fits a pattern with wildcards, in either case."""
    return any(fnmatchcase(name.lower(), pattern.lower()) for name in names)


@dataclass(frozen=True, eq=False)
class RoleRule:
    """A rule that gives a role to the things of an imported level that match its patterns."""

    place: str  # its file, and where in that
    role: str
    patterns: Mapping[str, str] = field(default_factory=dict)  # by class, name or texture
    keys: Mapping[str, str] = field(default_factory=dict)
    size: Vec = (1.0, 1.0, 1.0)  # of the volume that a point becomes
    velocity: Vec | None = None
    motion: Motion = field(default_factory=Motion)
    in_sidecar: bool = False  # or else in the game file
    sets: Signal | None = None  # In its flags and in those of `exists`, {key} stands for a key of the entity.
    exists: Condition | None = None
    crumble: Crumble | None = None
    after: tuple[str, ...] = ()
    finish: bool = False
    is_no_finish: bool = False
    required: bool = False
    forbidden: bool = False
    to: Vec | None = None  # where a teleporter leads, if not to its `target`
    is_shared: bool = False  # It was learnt from other scenes, so this one need have nothing that it matches.
    is_learnt: bool = False  # `learn` wrote it, and the user has not changed it


@dataclass(frozen=True)
class GameFile:
    """The rules and the other members of the game file that a level was read with."""

    path: Path | None = None
    rules: tuple[RoleRule, ...] = ()  # those of a level's sidecar come first
    fields: Mapping[str, Any] = field(default_factory=dict)  # the game file's members, as read


@dataclass(frozen=True, slots=True)
class ImportSummary:
    """The things of one class, name or texture that were given one role for one reason."""

    kind: str
    value: str
    role: str
    why: str
    nodes: int
    bodies: tuple[int, ...]
    points: tuple[Vec, ...]
    rule: RoleRule | None = None  # that gave the role
