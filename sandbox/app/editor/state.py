"""What an edit works on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from sandbox.app.editor.outline import Outline
from sandbox.app.editor.selection import PointKind, Selection
from sandbox.app.editor.session import EditSession
from sandbox.app.editor.snapping import Snap
from sandbox.app.editor.stairs import Flight
from sandbox.app.editor.things import CutLink, Duplication, Things
from sandbox.geometry.vec import Vec
from sandbox.sim.character import Character
from sandbox.sim.simulation import Simulation


@dataclass
class Editor:
    """The open level's session, with what the user has selected, hidden, locked and measured in it."""

    session: EditSession
    notify: Callable[[str], object]
    selection: Selection = field(default_factory=Selection)
    snap: Snap = field(default_factory=Snap)
    ruler: tuple[Vec, Vec] | None = None
    clipboard: Things | None = None
    cut_links: Sequence[CutLink] = ()  # those that were broken when the clipboard was cut
    duplication: Duplication | None = None  # the latest
    stairs: Flight | None = None  # the measures of the latest that were changed, which new ones get
    _outline: Outline = field(default_factory=Outline, init=False)

    @property
    def outline(self) -> Outline:
        """What is hidden or locked, brought up to date with any markers that have moved."""
        self._outline.follow(self.sim.setup.markers)
        return self._outline

    @outline.setter
    def outline(self, outline: Outline) -> None:
        self._outline = outline

    @property
    def sim(self) -> Simulation:
        return self.session.sim

    @property
    def watched(self) -> Character:
        """The character whose HUD and overlay are shown, which is the selected one or else the player."""
        point_entity = self.selection.live_point_entity(self.sim)
        if point_entity and point_entity.kind is PointKind.NPC:
            return self.sim.entities[point_entity.number + 1]
        return self.sim.player

    def select(self, selection: Selection) -> None:
        self.selection = selection

    def deselect(self) -> None:
        """Drop the selection and the ruler."""
        self.selection = Selection()
        self.ruler = None
