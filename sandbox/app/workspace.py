"""All that the window holds. Panels draw it, and commands and gestures change it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from sandbox.analysis.check import Fault
from sandbox.analysis.findings import Entry
from sandbox.analysis.reach.result import MarkerReach
from sandbox.app.editor.outline import Outline, same_bodies
from sandbox.app.editor.selection import PointEntity, Selection
from sandbox.app.editor.session import EditSession
from sandbox.app.editor.snapping import Snap
from sandbox.app.files.preferences import Preferences
from sandbox.app.finding_list import FindingList
from sandbox.app.input.player_input import PlayerInput
from sandbox.app.jobs.analysis_jobs import AnalysisJobs
from sandbox.app.panes import Panes
from sandbox.app.playback import Playback
from sandbox.app.reclip_scheduler import ReclipScheduler
from sandbox.app.shown_arcs import ShownArcs
from sandbox.errors import InputError
from sandbox.formats.engine_trace import EngineTrace
from sandbox.formats.export.ledges import Export
from sandbox.geometry.arrays import extent
from sandbox.geometry.vec import Vec, around, bounds_of, centre_of, grown, show, size_of, union
from sandbox.level.edit import Edit
from sandbox.level.game import ImportSummary
from sandbox.level.model import Spawn
from sandbox.level.outliers import bounds_without_outliers
from sandbox.level.script import Script
from sandbox.player.data import Controls
from sandbox.player.moveset import MoveError, MoveSet
from sandbox.sim.breakpoints import Breakpoints
from sandbox.sim.character import Character
from sandbox.sim.simulation import Simulation
from sandbox.view.edge_lines import EdgeOptions
from sandbox.view.scene import Scene
from sandbox.view.ui import Action, Ui

_MESSAGE_SECONDS = 6.0
_ENOUGH_MARKERS = 6  # to say which part of a level is played in
_LARGE = 28  # in heights of the character: a level that is wider does not fit the close view
_FINDING_VIEW, _ROUTE_VIEW = 2.0, 12.0  # heights round a finding that are always framed, and that may be
_Result = TypeVar("_Result")

Choices = Sequence[tuple[str, Action]]


@dataclass(frozen=True, slots=True)
class Dialog:
    """The first choice is Enter's. Escape closes it with none."""

    title: str
    text: str
    choices: Choices = ()
    entry: tuple[str, Callable[[str], object]] | None = None  # text to edit, and what takes it
    exporting: bool = False  # it also shows the choices of what to export
    listing: str = ""  # "files" or "commands": what is offered under its text field
    offers: Callable[[str], bool] | None = None  # which file names are listed, if not those of levels


@dataclass
class OverlaySwitches:
    """The switches that decide what is drawn over the level."""

    edges: EdgeOptions = field(default_factory=EdgeOptions)
    kcc: bool = False
    capsule: bool = False
    trail: bool = False
    jump: bool = False
    grid: bool = True
    legend: bool = True
    bots: bool = True
    no_roofs: bool = True


class Workspace:
    def __init__(self, ui: Ui, sim: Simulation, view: str = "iso") -> None:
        self.ui = ui
        self.shown = OverlaySwitches()
        self.preferences = Preferences.load()
        ui.chosen_scale = self.preferences.size
        ui.begin(ui.screen)
        self.highlighted = -1  # the row of a dialog's list that Enter takes
        self.snap = Snap()
        self.keys = PlayerInput(self.preferences.keys)
        self.breakpoints = Breakpoints()
        self.tool = "move"
        self.linking = False  # The selection is the first end of a link.
        self.tab = "inspect"
        self.import_row: ImportSummary | None = None  # the one that is chosen in the Import tab
        self.menu = ""
        self.dialog: Dialog | None = None
        self.helping = False
        self.message, self.message_left = "", 0.0
        self.problem = ""  # an error that stays until it is put right or dismissed
        self.timeline_seconds = 20.0
        self.axes = "ledgelab"  # of exports, and of traces that are dropped on the window
        self.export = Export()
        self.outline = Outline()
        self.rebinding = ""  # the command or the control that is waiting for its new key
        self.rebinding_note = ""
        self.godot: str | Path | None = None  # the program, if the command line named it
        self._open(EditSession(sim))
        self.panes = Panes(self.scene, view, ui.scale)

    def _open(self, session: EditSession) -> None:
        self.sim = sim = session.sim
        self.keys.own_buttons = sim.moves.buttons
        self.session = session
        self.scene = Scene(sim, self.shown.edges)
        self.reclip = ReclipScheduler(sim.edges)
        self.playback = Playback(self.session, self.breakpoints, self.notify)
        self.analysis = AnalysisJobs(self.playback, self.scene, self.notify)
        self.selection = Selection()
        self.ruler: tuple[Vec, Vec] | None = None
        self.findings = FindingList(session, self.analysis)
        self.arcs = ShownArcs(self.scene, self.analysis.grades)
        self._hidden_for: object = None
        self._selected: list[int] = []
        self.problem = ""

    def open(self, sim: Simulation) -> None:
        """Turn to another level."""
        self.analysis.close()
        self.outline = Outline()
        self._open(EditSession(sim))
        self.panes = Panes(self.scene, "quad" if self.panes.quad else "iso", self.ui.scale)

    def reopen(self, sim: Simulation) -> None:
        """Take a new reading of the same level, keeping the cameras, the player and what is switched on."""
        player, had_roofs = self.sim.player, bool(self.analysis.roofs)
        self.outline, roofs = self.outline.carried(self.sim, sim), same_bodies(self.analysis.roofs, self.sim, sim)
        self._replace_keeping_the_view(EditSession(sim))
        self.analysis.roofs = roofs
        if had_roofs:
            self.analysis.find_roofs()
        self.session.apply(Edit(place=Spawn(player.position, player.trace(0).facing)))

    def _replace_keeping_the_view(self, session: EditSession) -> None:
        playback, analysis, comparing = self.playback, self.analysis, self.scene.comparing
        analysis.close()
        self._open(session)
        self.panes.adopt(self.scene)
        self.playback.paused, self.playback.speed = playback.paused, playback.speed
        self.analysis.showing_reach, self.analysis.trace = analysis.showing_reach, analysis.trace
        if comparing:
            self.scene.compare_rules(True)

    @property
    def watched(self) -> Character:
        """Whose HUD and overlay are shown: the selected character, or else the player."""
        point_entity = self.selection.live_point_entity(self.sim)
        return (
            self.sim.entities[point_entity.number + 1]
            if point_entity and point_entity.kind == "npc"
            else self.sim.player
        )

    def held(self) -> Controls:
        return self.keys.controls(self.panes.steering)

    def attempt(self, action: Callable[[], _Result]) -> _Result | None:
        """Bad input is shown, and the sandbox carries on. An error in a move pauses it too."""
        try:
            return action()
        except InputError as error:
            self.problem = str(error)
            self.playback.paused = self.playback.paused or isinstance(error, MoveError)
            return None

    def take_moves(self, moves: MoveSet) -> None:
        """Run the recorded input again with other moves.

        If they fail, this raises MoveError and nothing changes.
        """
        older, tick = self.session, self.sim.tick
        script = older.history.recording()
        assert script.level
        session = EditSession(Simulation(replace(script.level, moves=moves), script.rule or "solid"))
        for _ in session.history.play(replace(script, rule=None)):
            pass
        session.history.seek(tick)
        session.inherit(older)
        session.ghost = 0, older.history.log.rows(np.arange(older.history.log.last + 1))[0][:, :3]
        selection, roofs = self.selection, self.analysis.roofs
        self._replace_keeping_the_view(session)
        self.selection, self.analysis.roofs = selection, roofs

    def notify(self, message: str) -> None:
        self.message, self.message_left = message, _MESSAGE_SECONDS

    def frame_level(self) -> None:
        """Frame the bulk of it. A body that lies far from the rest is selected and named."""
        box, outliers = bounds_without_outliers(self.sim.world)
        self.panes.frame(box)
        if outliers:
            body, more = (
                self.sim.world.bodies[outliers[0]],
                f", as do {len(outliers) - 1} more" * (len(outliers) > 1),
            )
            self.selection = Selection(outliers[:1])
            self.notify(
                f"{body.label} lies far from the rest, at {show(centre_of(body.bounds()))}{more}. F goes there."
            )

    @property
    def is_large(self) -> bool:
        return self.sim.setup.imported and max(size_of(self.sim.world.bounds())) > _LARGE * self.sim.settings.height

    def show_overview(self) -> None:
        """A large level opens on the part that its markers are in, with the player pointed out."""
        if self.is_large:
            close_up = self.panes.main.camera.zoom
            self.frame_level()
            if len(markers := self.sim.setup.markers) >= _ENOUGH_MARKERS:
                played = grown(bounds_of([self.sim.player.position, *(each.position for each in markers)]), 4.0)
                zoom = self.panes.steering.zoom
                self.panes.frame(played)
                if self.panes.steering.zoom < zoom:  # A marker has strayed.
                    self.frame_level()
            self.panes.close_up = close_up

    def watch_route(self, script: Script, caption: str, then_pause: bool = False) -> None:
        """Start afresh, and play one of reach's routes as a run on the timeline."""
        self.session.apply(Edit(place=self.sim.spawn, restart=True))
        self.playback.follow(script.controls(), then_pause)
        self.panes.camera_detached = False
        self.notify(caption)

    def watch(self, entry: Entry) -> None:
        """Play what shows a finding. One that would end in a fall is paused where its script ends."""
        subject, script = entry.subject, entry.script
        if isinstance(subject, Fault):
            self.session.play("play up to a fault", subject.script)
            self.playback.paused, self.panes.camera_detached, self.shown.kcc = True, False, True
        elif script:
            falls = isinstance(subject, MarkerReach) and not subject.survives
            self.watch_route(script, f"{entry.title}: {entry.reason}", falls)
            self._show_the_game(entry)

    def _show_the_game(self, entry: Entry) -> None:
        if isinstance(found := entry.subject, MarkerReach) and found.verdict and found.verdict.path:
            now, path = self.session.history.log.time(self.sim.tick), np.array(found.verdict.path)
            self.analysis.trace = EngineTrace(now + np.arange(len(path)) * self.sim.settings.dt, path)
            self.notify(f"In the game, which is the pink ghost: {found.verdict.failure or 'it is verified'}")

    def visit(self, entry: Entry, place: int | None = None) -> None:
        """Frame a finding, and cut away what hides it. With several places, each visit goes to the next."""
        findings, height = self.findings, self.sim.settings.height
        following = (findings.place + 1) % len(entry.keys) if entry is findings.chosen else 0
        findings.choose(entry, following if place is None else place)
        findings.folded.discard(entry.group)
        self.selection, self.tab = Selection(list(entry.bodies)), "findings"
        self.notify(f"{entry.title}: {entry.reason}")
        if point := findings.position:
            box = around(point, _FINDING_VIEW * height)
            if findings.route is not None:  # As much of its end is framed as fits at a useful zoom.
                far = np.flatnonzero(np.abs(findings.route - point).max(axis=1) > _ROUTE_VIEW * height)
                part = findings.route[far[-1] + 1 if len(far) else 0 :]
                box = union([box, grown(extent(np.hstack((part, part))), height)]) if len(part) else box
            self.panes.reveal(point, box)

    def show_route_to(self, entity: PointEntity) -> None:
        found = self.result_of(entity.number) if entity.kind == "marker" else None
        self.findings.choose(self.findings.of(found) if found else None)

    def result_of(self, number: int) -> MarkerReach | None:
        """What the latest search found for a marker, which may have been moved since."""
        found, markers = self.analysis.reach if self.analysis.showing_reach else None, self.sim.setup.markers
        alike = (
            found
            and len(found.markers) == len(markers)
            and found.markers[number].marker.name == markers[number].name
        )
        return found.markers[number] if found and alike else None

    def set_apart(self) -> None:
        """Tell the picture what is hidden and what is selected."""
        roofs = self.analysis.roofs if self.shown.no_roofs else frozenset()
        if self._hidden_for != (stamp := (roofs, self.outline.hidden)):
            self._hidden_for = stamp
            self.scene.hide(roofs | {each for each in self.outline.hidden if isinstance(each, int)})
        self.panes.roofless = bool(roofs)
        self.scene.grid = (self.snap.grid or 1.0) * self.shown.grid
        if self.selection.ids or self.selection.point_entity:
            self.analysis.grades.chosen = None
        if (ids := [] if self.selection.edge else self.selection.ids) != self._selected:
            self._selected = ids
            self.scene.select(frozenset(ids))
