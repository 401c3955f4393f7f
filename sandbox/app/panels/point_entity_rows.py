"""The inspector's rows for the spawn, a marker or a character."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sandbox.app.editor import edit_commands
from sandbox.app.editor.later_edits import on_latest
from sandbox.app.editor.selection import PointEntity, PointKind
from sandbox.app.editor.state import Editor
from sandbox.app.panels.fields import number_row, text_row, vector_row
from sandbox.app.panels.logic_rows import condition_rows, names_row, signal_rows
from sandbox.geometry.vec import show
from sandbox.level.marker import Marker, is_finish
from sandbox.level.model import Npc
from sandbox.records import field_values
from sandbox.view import theme
from sandbox.view.column import Column

_DEMANDS = {
    "required": "It is a fault if the player can miss this marker for good.",
    "forbidden": "It is out of bounds, so it is a fault if the player can get here.",
}


@dataclass
class PointEntityRows:
    """The fields of one point entity. Each change is made to it as the latest level has it."""

    editor: Editor
    point_entity: PointEntity

    def draw(self, column: Column) -> None:
        sim = self.editor.sim
        if self.point_entity.kind is PointKind.MARKER:
            self._draw_marker(column, sim.setup.markers[self.point_entity.number])
        elif self.point_entity.kind is PointKind.NPC:
            self._draw_npc(column, sim.setup.npcs[self.point_entity.number])
        else:
            column.heading("spawn")
            self._draw_place(column)
            number_row(column, "facing", sim.spawn.facing, lambda facing: self._change(facing=facing))

    def _draw_marker(self, column: Column, marker: Marker) -> None:
        column.heading("marker")
        if self.point_entity.is_fixed(self.editor.sim):
            words = f"{marker.name}, from {marker.source} of the imported file, at {show(marker.position)}."
            column.note(words, theme.TEXT)
            return
        traits = marker.traits
        text_row(column, "name", marker.name, self._rename)
        self._draw_place(column)
        if not traits.box:
            number_row(column, "radius", traits.sphere, lambda radius: self._change(sphere=abs(radius)))
        finishes = is_finish(marker)
        is_named_so = is_finish(marker.with_traits(finish=False, is_no_finish=False))
        toggle_finish = partial(self._change, finish=not finishes, is_no_finish=finishes and is_named_so)
        column.ui.checkbox("finish", column.row(21), "Finish", finishes, toggle_finish, "The level ends here.")
        for (trait, tip), cell in zip(_DEMANDS.items(), column.cells(1, 1, height=21)):
            is_on = getattr(traits, trait)
            column.ui.checkbox(
                trait, cell, trait.capitalize(), is_on, partial(self._change, **{trait: not is_on}), tip
            )
        signal_rows(column, traits.sets, lambda sets: self._merge_traits(sets=sets))
        names_row(column, "after", traits.after, lambda after: self._change(after=after))
        column.heading("it is there")
        condition_rows(column, traits.exists, lambda exists: self._merge_traits(exists=exists))

    def _draw_npc(self, column: Column, npc: Npc) -> None:
        column.heading("character")
        text_row(column, "name", npc.name, self._rename)
        self._draw_place(column)
        number_row(column, "facing", npc.spawn.facing, lambda facing: self._change(facing=facing))
        if npc.patrol:
            column.pair("patrols", f"{len(npc.patrol)} waypoints")
        else:
            number_row(column, "wander", npc.wander, lambda wander: self._change(wander=abs(wander)))

    def _draw_place(self, column: Column) -> None:
        position = self.point_entity.position(self.editor.sim)
        vector_row(column, "place", position, lambda place: self._change(position=place))

    def _rename(self, name: str) -> None:
        latest = edit_commands.latest_point_entity(self.editor, self.point_entity)
        self.editor.session.do(f"rename {latest.kind.value}", latest.renamed(self.editor.sim, name))

    def _change(self, **values: object) -> None:
        latest = edit_commands.latest_point_entity(self.editor, self.point_entity)
        self.editor.session.do(f"change {latest.kind.value}", latest.changed(self.editor.sim, **values))

    def _merge_traits(self, **values: Any) -> None:
        """Change traits that have parts of their own, keeping what later edits did to their other parts."""
        sim = self.editor.sim
        shown = sim.setup.markers[self.point_entity.number].traits
        latest = edit_commands.latest_point_entity(self.editor, self.point_entity)
        merged = on_latest(shown, replace(shown, **values), sim.setup.markers[latest.number].traits)
        self.editor.session.do("change marker", latest.changed(sim, **field_values(merged)))
