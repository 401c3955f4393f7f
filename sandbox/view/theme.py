"""Colours. Hues come from the Okabe-Ito set, and whatever differs by hue also differs by weight, shape or words."""

from sandbox.physics.body import Colour as Colour
from sandbox.physics.effects import VOLUME_KINDS
from sandbox.player.moveset import MoveSet

SKY: Colour = (38, 45, 60)
PANEL: Colour = (28, 32, 42)
WELL: Colour = (19, 22, 29)
BUTTON: Colour = (52, 59, 75)
HOVER: Colour = (72, 82, 104)
ACTIVE: Colour = (0, 104, 164)
TEXT: Colour = (232, 235, 241)
FAINT: Colour = (158, 167, 184)
DISABLED: Colour = (104, 112, 128)

YELLOW: Colour = (255, 232, 60)
PALE_YELLOW: Colour = (255, 248, 190)
AMBER: Colour = (240, 172, 0)
BLUE: Colour = (86, 180, 233)
GREEN: Colour = (0, 190, 138)
RED: Colour = (255, 112, 44)
PINK: Colour = (226, 136, 186)
WHITE: Colour = (255, 255, 255)
INK: Colour = (14, 16, 22)

FLOOR: Colour = (146, 154, 168)
WALL: Colour = (112, 120, 142)
SCENERY: Colour = (88, 122, 108)
PRE_CLIPPED: Colour = (20, 110, 255)
WATER: Colour = (40, 140, 215)
DEEP_WATER: Colour = (24, 92, 165)
SHADE: Colour = (6, 8, 18)
MOVER: Colour = (204, 140, 170)
MOVER_PATH: Colour = (250, 200, 225)
HAZARD: Colour = (226, 74, 52)
EVENTS: dict[str, Colour] = {
    "died": RED,
    "collected": YELLOW,
    "finished": WHITE,
    "teleported": VOLUME_KINDS["teleport"].colour,
    "launched": VOLUME_KINDS["launch"].colour,
}
SELECTED: Colour = (176, 122, 255)
GRID: tuple[Colour, Colour] = ((46, 54, 71), (60, 70, 90))  # its minor and its major lines
AXES: tuple[Colour, Colour, Colour] = (RED, GREEN, BLUE)
BOT: Colour = (196, 160, 204)
SHADOW: Colour = (44, 52, 68)
CUT: Colour = (52, 56, 70)
ABSENT: Colour = (112, 132, 156)
GHOST: Colour = (78, 88, 112)

_STATES: dict[str, Colour] = {
    "Idle": (132, 140, 156),
    "Turning": (200, 204, 214),
    "Running": (0, 158, 115),
    "Walking": (140, 224, 190),
    "BeginJump": (250, 240, 160),
    "Jumping": (240, 200, 40),
    "Falling": (230, 104, 20),
    "Landing": (204, 121, 167),
    "Hanging": (40, 124, 200),
    "Shimmying": (130, 205, 245),
    "Climbing": (160, 130, 240),
}
REACH: dict[str, Colour] = {"reachable": (90, 200, 90), "trap": (250, 130, 20), "unreachable": (30, 26, 36)}
GRADES: dict[str, Colour] = {
    "easy": (120, 255, 200),
    "fair": (150, 205, 255),
    "hard": (255, 160, 60),
    "frame-perfect": (255, 90, 200),
    "impossible": (255, 84, 84),
}


def nth_state_colour(number: int) -> Colour:
    """Return a colour for a state that is known only by the order in which it was first met."""
    names = ("Jumping", "Running", "Hanging", "Falling", "Landing", "Idle", "Walking", "Climbing", "Shimmying")
    return _STATES[names[number % len(names)]]


def state_colour(name: str, moves: MoveSet) -> Colour:
    """Return the colour of one of the eleven states, or of a move's state."""
    entry = moves.entries.get(name)
    return entry.ability.colour if entry else _STATES.get(name, WHITE)
