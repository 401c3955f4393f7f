"""The tools that the left button can hold."""

from dataclasses import dataclass
from enum import Enum, auto
from itertools import chain

from sandbox.app.editor import movers_and_volumes
from sandbox.physics.effects import VOLUME_KINDS


class Tool(Enum):
    """A tool that works on what is there already. Its value is the name of its command."""

    MOVE = "move"
    ROTATE = "rotate"
    RULER = "ruler"
    LINK = "link"
    ORBIT = "orbit"
    PAN = "pan"


class Placement(Enum):
    """The kind of thing that a click puts down."""

    SHAPE = auto()
    MOVER_OR_VOLUME = auto()
    SPAWN = auto()
    MARKER = auto()
    NPC = auto()
    PLAYER = auto()
    GOAL = auto()


@dataclass(frozen=True, slots=True)
class Placeable:
    """A tool that puts something where the user clicks."""

    name: str  # of its command
    kind: Placement
    label: str
    tip: str
    keys: tuple[str, ...] = ()


STAIRS = Placeable("stairs", Placement.SHAPE, "Stairs", "Add stairs")
BOX = Placeable("box", Placement.SHAPE, "Box", "Add a box, or drag to draw one", ("b",))
PLAYER = Placeable("player", Placement.PLAYER, "Drop player", "Drop the player at the pointer", ("t",))
GOAL = Placeable("goal", Placement.GOAL, "Go there", "Send the player to the pointer", ("shift+g",))
_BEHAVING = {
    name: Placeable(name, Placement.MOVER_OR_VOLUME, label, tip)
    for name, (label, tip) in movers_and_volumes.NEW.items()
}
_VOLUME_NAMES = [kind.name for kind in VOLUME_KINDS.values()]
# These add something to the level. They make up the Add menu, under these headings.
ADDITIONS = {
    "shapes": (
        BOX,
        Placeable("ramp", Placement.SHAPE, "Ramp", "Add a ramp", ("shift+b",)),
        STAIRS,
        Placeable("sphere", Placement.SHAPE, "Sphere", "Add a sphere"),
    ),
    "places and pickups": (
        Placeable("spawn", Placement.SPAWN, "Spawn", "Place the spawn", ("shift+t",)),
        Placeable("coin", Placement.MARKER, "Coin", "Place a coin", ("l",)),
        Placeable("key", Placement.MARKER, "Key", "Place a marker that sets a flag"),
        Placeable("finish", Placement.MARKER, "Finish", "Place a marker that ends the level"),
        Placeable("marker", Placement.MARKER, "Marker", "Place a marker", ("shift+m",)),
        Placeable("npc", Placement.NPC, "Character", "Place a wandering character"),
    ),
    "movers and hazards": tuple(tool for name, tool in _BEHAVING.items() if name not in _VOLUME_NAMES),
    "volumes": tuple(_BEHAVING[name] for name in _VOLUME_NAMES),
}
PLACEABLE = {placeable.name: placeable for placeable in (*chain(*ADDITIONS.values()), PLAYER, GOAL)}
