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
        """The first kind in VOLUME_KINDS that this effect has."""
        return next((kind for name, kind in VOLUME_KINDS.items() if getattr(self, name)), VOLUME_KINDS["tag"])


@dataclass(frozen=True, slots=True)
class VolumeKind:
    """One kind of volume, with all that the files, the editor and the picture need to know about it."""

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
        """The name of this kind in a game file."""
        return "switch" if self.key == "sets" else self.key

    def first_value(self, position: Vec) -> Any:
        """Return the value that a new volume at this position starts with."""
        return add(position, cast(Vec, self.example)) if self.is_point else self.example


_KINDS = (
    VolumeKind(
        key="kill",
        name="kill volume",
        menu_item="Kill volume",
        tip="kills",
        colour=(255, 112, 44),
        size=(2.0, 1.0, 2.0),
    ),
    VolumeKind(
        key="teleport",
        name="teleporter",
        menu_item="Teleporter",
        tip="sends the player elsewhere",
        colour=(196, 150, 255),
        size=(1.0, 2.0, 1.0),
        example=(4.0, 0.0, 0.0),
        is_point=True,
        value_label="goes to",
    ),
    VolumeKind(
        key="launch",
        name="pad",
        menu_item="Launch pad",
        tip="throws the player",
        colour=(120, 255, 200),
        size=(1.0, 0.2, 1.0),
        example=(0.0, 15.0, 0.0),
        value_label="velocity",
    ),
    VolumeKind(
        key="refill",
        name="refill",
        menu_item="Refill",
        tip="gives back air jumps and dashes",
        colour=(226, 136, 186),
        size=0.5,
    ),
    VolumeKind(
        key="checkpoint",
        name="checkpoint",
        menu_item="Checkpoint",
        tip="is the start after a death",
        colour=(130, 220, 110),
        size=(2.0, 2.0, 2.0),
    ),
    VolumeKind(
        key="water",
        name="water",
        menu_item="Water",
        tip="can be swum in",
        colour=(70, 150, 255),
        size=(4.0, 2.0, 4.0),
    ),
    VolumeKind(
        key="sets",
        name="switch",
        menu_item="Switch",
        tip="turns a flag on",
        colour=(255, 214, 90),
        size=(1.0, 0.2, 1.0),
        example=Signal(("switch",)),
    ),
    VolumeKind(
        key="tag",
        name="tagged",
        menu_item="Tagged volume",
        tip="a move can ask for",
        colour=(86, 180, 233),
        size=(4.0, 2.0, 4.0),
        example="wind",
        value_label="tag",
    ),
)
VOLUME_KINDS = {kind.key: kind for kind in _KINDS}
# A tag is a word of the user's own, which no role can give.
VOLUME_ROLES = {kind.role: kind for kind in _KINDS if not isinstance(kind.example, str)}
