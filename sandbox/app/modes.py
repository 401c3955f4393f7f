"""What the window is in the middle of, as a stack of modes. The mode on top gets the keys."""

from dataclasses import dataclass
from enum import Enum
from typing import TypeVar

from sandbox.app.dialog import Dialog
from sandbox.app.editor.tools import Placeable, Tool


@dataclass
class ToolMode:
    """What the left button does in a pane. This is always the bottom of the stack."""

    tool: Tool | Placeable = Tool.MOVE
    linking: bool = False  # The selection is the first end of a link.


class Menu(Enum):
    """One of the toolbar's menus, which is a mode while it is open. Its value is its title."""

    LEVEL = "Level"
    EDIT = "Edit"
    ADD = "Add"
    VIEW = "View"
    SHOW = "Show"
    PLAYER = "Player"


@dataclass
class KeyList:
    """The list of keys is open."""

    note: str = ""  # what came of the latest change to a key


@dataclass(frozen=True, slots=True)
class Rebinding:
    """A row of the key list is waiting for its new key."""

    name: str  # of a command, or of one of the player's controls
    is_control: bool = False


Overlay = Menu | KeyList | Rebinding | Dialog
_Overlay = TypeVar("_Overlay", bound=Overlay)


class Modes:
    """A tool, and over it the overlays that are open, of which there is at most one of each kind."""

    def __init__(self) -> None:
        self.base = ToolMode()
        self.overlays: list[Overlay] = []  # from the bottom up, which is the order in which they are drawn

    @property
    def top(self) -> ToolMode | Overlay:
        return self.overlays[-1] if self.overlays else self.base

    @property
    def tool(self) -> Tool | Placeable:
        return self.base.tool

    @property
    def dialog(self) -> Dialog | None:
        return self.find(Dialog)

    def use(self, tool: Tool | Placeable) -> None:
        """Take up another tool, and forget whatever the old one had begun."""
        self.base = ToolMode(tool)

    def find(self, kind: type[_Overlay]) -> _Overlay | None:
        """Return the open overlay of this kind, if there is one."""
        for overlay in self.overlays:
            if isinstance(overlay, kind):
                return overlay
        return None

    def push(self, overlay: Overlay) -> None:
        """Open an overlay on top. It takes the place of any other of its kind."""
        self.close(type(overlay))
        self.overlays.append(overlay)

    def close(self, kind: type[Overlay]) -> None:
        """Close the overlay of this kind, if one is open."""
        self.overlays = [overlay for overlay in self.overlays if not isinstance(overlay, kind)]

    def close_overlays(self) -> None:
        self.overlays = []
