"""What a volume does. The file formats, the roles, the editor and the picture all read the kinds from here."""

from dataclasses import dataclass
from typing import Any, cast

from sandbox.geometry.vec import Vec, add
from sandbox.physics.logic import Signal


@dataclass(frozen=True, slots=True)
class Effect:
    """What a volume does to a character that touches it. Each kind in VOLUME_KINDS has a field."""

    kill: bool = False
    teleport: Vec | None = None  # where the foot goes
    facing: float | None = None  # degrees, after a teleport
    launch: Vec | None = None  # a velocity
    refill: bool = False
    tag: str = ""
    sets: Signal | None = None
    relay: bool = False  # It sets its flags whenever it comes to exist, and is never touched.
    assumed: str = ""  # what a relay stands in for, which the simulation cannot do
    checkpoint: bool = False
    water: bool = False

    @property
    def kind(self) -> "VolumeKind":
        """The first that it has."""
        return next((kind for name, kind in VOLUME_KINDS.items() if getattr(self, name)), VOLUME_KINDS["tag"])


@dataclass(frozen=True, slots=True)
class VolumeKind:
    key: str  # its field of Effect, and its key in a file
    name: str  # of a new one
    menu_item: str
    tip: str
    colour: tuple[int, int, int]
    size: Vec | float  # of a new one: a box, or the radius of a sphere
    example: bool | Vec | str | Signal = True  # the value of a new one. Its type is the type of every value.
    is_point: bool = False  # the value is a place, and the example an offset from the volume
    value_label: str = ""  # in the inspector

    @property
    def role(self) -> str:
        """Its name in a game file."""
        return "switch" if self.key == "sets" else self.key

    def first_value(self, position: Vec) -> Any:
        example = self.example
        return add(position, cast(Vec, example)) if self.is_point else example


_KINDS = (
    VolumeKind("kill", "kill volume", "Kill volume", "kills", (255, 112, 44), (2.0, 1.0, 2.0)),
    VolumeKind(
        "teleport", "teleporter", "Teleporter", "sends the player elsewhere", (196, 150, 255), (1.0, 2.0, 1.0),
        (4.0, 0.0, 0.0), True, "goes to",
    ),
    VolumeKind(
        "launch", "pad", "Launch pad", "throws the player", (120, 255, 200), (1.0, 0.2, 1.0),
        (0.0, 15.0, 0.0), False, "velocity",
    ),
    VolumeKind("refill", "refill", "Refill", "gives back air jumps and dashes", (226, 136, 186), 0.5),
    VolumeKind(
        "checkpoint", "checkpoint", "Checkpoint", "is the start after a death", (130, 220, 110), (2.0, 2.0, 2.0)
    ),
    VolumeKind("water", "water", "Water", "can be swum in", (70, 150, 255), (4.0, 2.0, 4.0)),
    VolumeKind("sets", "switch", "Switch", "turns a flag on", (255, 214, 90), (1.0, 0.2, 1.0), Signal(("switch",))),
    VolumeKind(
        "tag", "tagged", "Tagged volume", "a move can ask for", (86, 180, 233), (4.0, 2.0, 4.0),
        "wind", False, "tag",
    ),
)  # fmt: skip
VOLUME_KINDS = {kind.key: kind for kind in _KINDS}
# A tag is a word of the user's own, which no role can give.
VOLUME_ROLES = {kind.role: kind for kind in _KINDS if not isinstance(kind.example, str)}
