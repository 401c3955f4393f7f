"""The parts of the window, put together, and made anew when the level changes.

Only what must reach all of them imports this: the loop, the layout, the commands and the documents.
A panel is handed the few parts that it uses.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from sandbox.app.editor.outline import Outline, same_bodies
from sandbox.app.editor.session import EditSession
from sandbox.app.editor.state import Editor
from sandbox.app.files.preferences import Preferences
from sandbox.app.finding_list import FindingList
from sandbox.app.input.player_input import PlayerInput
from sandbox.app.jobs.analysis_jobs import AnalysisJobs
from sandbox.app.modes import Modes
from sandbox.app.navigator import Navigator
from sandbox.app.notices import Notices
from sandbox.app.panes import Panes
from sandbox.app.playback import Playback
from sandbox.app.reclip_scheduler import ReclipScheduler
from sandbox.app.shown_arcs import ShownArcs
from sandbox.app.sources.simulated import SimulatedSource
from sandbox.app.sources.source import TickSource
from sandbox.app.switches import Switches
from sandbox.errors import InputError
from sandbox.level.edit import Edit
from sandbox.level.model import Spawn
from sandbox.player.data import Controls
from sandbox.player.moveset import MoveError, MoveSet
from sandbox.sim.breakpoints import Breakpoints
from sandbox.sim.simulation import Simulation
from sandbox.view.scene import Scene
from sandbox.view.ui import Ui

_Result = TypeVar("_Result")


class Workspace:
    """Holds the parts of the window. Those that `_attach` makes last only as long as one simulation."""

    def __init__(self, ui: Ui, sim: Simulation, view: str = "iso", source: TickSource | None = None) -> None:
        self.ui = ui
        self.preferences = Preferences.load()
        self.modes = Modes()
        self.notices = Notices()
        self.shown = Switches()
        self.keys = PlayerInput(self.preferences.keys)
        self.editor = Editor(EditSession(sim), self.notices.notify)
        ui.chosen_scale = self.preferences.size
        ui.begin(ui.screen)
        self.panes = Panes(Scene(sim, self.shown.edges), view, ui.scale)
        self._attach(self.session, source, Breakpoints())

    @property
    def session(self) -> EditSession:
        return self.editor.session

    @property
    def sim(self) -> Simulation:
        return self.editor.session.sim

    @property
    def source(self) -> TickSource:
        return self.playback.source

    @property
    def scene(self) -> Scene:
        return self.panes.scene

    def _attach(self, session: EditSession, source: TickSource | None, breakpoints: Breakpoints) -> None:
        """Make the parts that belong to one simulation, whose scene the panes already show.

        With no source, the ticks are those of the simulation's own character.
        """
        source = source or SimulatedSource(session)
        source.adopt(session)
        self.editor.session = session
        self.editor.deselect()
        self.notices.clear_problem()
        self.keys.own_buttons = session.sim.moves.buttons
        self.reclip = ReclipScheduler(session.sim.edges)
        self.playback = Playback(session, source, breakpoints, self.notices)
        self.analysis = AnalysisJobs(self.playback, self.scene, self.notices.notify)
        self.findings = FindingList(session, self.analysis)
        self.arcs = ShownArcs(self.scene, self.analysis.grades)
        self.navigator = Navigator(self.editor, self.panes, self.playback, self.analysis, self.findings, self.shown)

    def open(self, sim: Simulation, source: TickSource | None = None) -> None:
        """Turn to another level."""
        self.source.close()
        self.analysis.close()
        self.editor.outline = Outline()
        viewport = self.panes.main.camera.rect
        self.panes = Panes(Scene(sim, self.shown.edges), "quad" if self.panes.quad else "iso", self.ui.scale)
        self.panes.lay_out(viewport)  # The level is framed before the next frame is laid out.
        self._attach(EditSession(sim), source, self.playback.breakpoints)

    def reopen(self, sim: Simulation) -> None:
        """Take a new reading of the same level, keeping the cameras, the player and what is switched on."""
        old_sim = self.sim
        old_roofs = self.analysis.roofs
        self.editor.outline = self.editor.outline.carried(old_sim, sim)
        self._replace_keeping_the_view(EditSession(sim))
        self.analysis.roofs = same_bodies(old_roofs, old_sim, sim)
        if old_roofs:
            self.analysis.find_roofs()
        if self.source.character:
            self.session.apply(Edit(place=Spawn(old_sim.player.position, old_sim.player.trace(0).facing)))

    def take_moves(self, moves: MoveSet) -> None:
        """Run the recorded input again with other moves. If they fail, raise MoveError and change nothing."""
        older = self.session
        script = older.history.recording()
        assert script.level
        session = EditSession(Simulation(replace(script.level, moves=moves), script.rule or "solid"))
        for _ in session.history.play(replace(script, rule=None)):
            pass
        session.history.seek(older.sim.tick)
        session.inherit(older)
        session.ghost = 0, older.history.log.rows(np.arange(older.history.log.last + 1))[0][:, :3]
        selection = self.editor.selection
        roofs = self.analysis.roofs
        self._replace_keeping_the_view(session)
        self.editor.select(selection)
        self.analysis.roofs = roofs

    def _replace_keeping_the_view(self, session: EditSession) -> None:
        old_playback = self.playback
        old_analysis = self.analysis
        was_comparing = self.scene.comparing
        old_analysis.close()
        self.panes.adopt(Scene(session.sim, self.shown.edges))
        self._attach(session, old_playback.source, old_playback.breakpoints)
        self.playback.paused = old_playback.paused
        self.playback.speed = old_playback.speed
        self.analysis.showing_reach = old_analysis.showing_reach
        self.analysis.trace = old_analysis.trace
        if was_comparing:
            self.scene.compare_rules(True)

    def held(self) -> Controls:
        """Return the controls that the user holds, with the directions turned to suit the camera."""
        return self.keys.controls(self.panes.steering)

    def attempt(self, action: Callable[[], _Result]) -> _Result | None:
        """Return what an action returns, or show its InputError and carry on. An error in a move also pauses."""
        try:
            return action()
        except InputError as error:
            self.notices.problem = str(error)
            if isinstance(error, MoveError):
                self.playback.paused = True
            return None
