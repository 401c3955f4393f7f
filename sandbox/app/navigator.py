"""Taking the user to things: framing the level or the selection, and visiting and playing findings."""

import math
from dataclasses import dataclass

import numpy as np

from sandbox.analysis.check import Fault
from sandbox.analysis.findings import Entry
from sandbox.analysis.reach.result import KindFinding, MarkerReach, Step, Verdict
from sandbox.app.editor.handles import selection_box
from sandbox.app.editor.selection import Selection
from sandbox.app.editor.state import Editor
from sandbox.app.finding_list import FindingList
from sandbox.app.jobs.analysis_jobs import AnalysisJobs
from sandbox.app.panes import Panes
from sandbox.app.playback import Playback
from sandbox.app.switches import Switches, Tab
from sandbox.formats.engine_trace import EngineTrace
from sandbox.geometry.arrays import extent
from sandbox.geometry.vec import (
    Bounds,
    Vec,
    around,
    bounds_of,
    centre_of,
    grown,
    heading,
    raised,
    scale,
    show,
    size_of,
    union,
)
from sandbox.level.edit import Edit
from sandbox.level.outliers import bounds_without_outliers
from sandbox.level.script import Script
from sandbox.physics.piece import bounds_of_pieces

_ENOUGH_MARKERS = 6  # to say which part of a level is played in
_OVERVIEW_MARGIN = 4.0  # metres round those markers
# These are in heights of the character.
_LARGE = 28  # A level that is wider does not fit the close view.
_FINDING_VIEW = 2.0  # This much round a finding is always framed,
_STEP_VIEW = 1.2  # and this much round a step of its route.
_ROUTE_VIEW = 12.0  # Its route is framed as far out as this.

_NEAR_ENOUGH = 0.7  # of the usual zoom, at which the player can be steered without closing in
_SAME_PLACE = 0.05  # metres
_ASKEW = 20.0  # degrees by which a view is turned from a game's forward, so that its walls do not look flat


@dataclass
class Navigator:
    """Moves the cameras, the selection and the clock to whatever the user asks to see."""

    editor: Editor
    panes: Panes
    playback: Playback
    analysis: AnalysisJobs
    findings: FindingList
    shown: Switches
    _awaited_place: Vec | None = None  # where the user has asked for a finding that is not yet known

    @property
    def is_large(self) -> bool:
        """Whether this is an imported level that is too wide for the close view."""
        sim = self.editor.sim
        return sim.setup.imported and max(size_of(sim.world.bounds())) > _LARGE * sim.settings.height

    def frame_level(self) -> None:
        """Frame the bulk of the level. A body that lies far from the rest is selected and named."""
        world = self.editor.sim.world
        box, outliers = bounds_without_outliers(world)
        self.panes.frame(box)
        if not outliers:
            return
        body = world.bodies[outliers[0]]
        words = f"{body.label} lies far from the rest, at {show(centre_of(body.bounds()))}"
        if len(outliers) > 1:
            words += f", as do {len(outliers) - 1} more"
        self.editor.select(Selection([body.id]))
        self.editor.notify(f"{words}. F goes there.")

    def frame_selection(self) -> None:
        """Frame the selection, or the whole level if nothing is selected."""
        sim = self.editor.sim
        point_entity = self.editor.selection.live_point_entity(sim)
        box = selection_box(self.editor)
        if point_entity:
            self.panes.frame(around(raised(point_entity.position(sim), 1.0), 3.0))
        elif box:
            self.panes.frame(box)
        else:
            self.frame_level()

    def show_overview(self) -> None:
        """Frame the level, or the part of a large one that its markers are in, until the player is next steered."""
        if not self.is_large:
            self._show_whole_level()
            return
        sim = self.editor.sim
        close_up = self.panes.main.camera.zoom
        self.frame_level()
        if len(sim.setup.markers) >= _ENOUGH_MARKERS:
            whole_level_zoom = self.panes.steering.zoom
            places = [sim.player.position, *(marker.position for marker in sim.setup.markers)]
            self.panes.frame(grown(bounds_of(places), _OVERVIEW_MARGIN))
            if self.panes.steering.zoom < whole_level_zoom:  # A marker has strayed.
                self.frame_level()
        self.panes.close_up = close_up

    def _show_whole_level(self) -> None:
        """Fit the level to the view. If that is far out, the camera closes in again once the player is steered."""
        world = self.editor.sim.world
        if self.panes.quad or not world.bodies:
            return
        camera = self.panes.main.camera
        close_up = camera.zoom
        _, outliers = bounds_without_outliers(world)
        boxes = [bounds_of_pieces(world.pieces[number]) for number in world.bodies.keys() - set(outliers)]
        camera.fit(np.array([*boxes, around(self.editor.sim.player.position, 1.0)]), closest=close_up)
        self.panes.camera_detached = True
        if camera.zoom < _NEAR_ENOUGH * close_up:
            self.panes.close_up = close_up

    def look_along(self, forward: Vec | None) -> None:
        """Turn the main view to look nearly in a direction, so that a game's forward key moves up the screen."""
        camera = self.panes.main.camera
        if forward and camera.view == "iso":
            ahead = scale(camera.projection.toward, -1.0)
            camera.orbit(math.degrees(heading(forward) - heading(ahead)) + _ASKEW, 0.0)

    def return_to_spawn(self) -> None:
        """Put the player back at the spawn with all flags off, and follow it again."""
        self.playback.route.clear()
        self.playback.source.restart()
        self.panes.camera_detached = False

    def look_at(self, point: Vec) -> None:
        """Frame a place. The next search that ends goes to its finding there, if it has one."""
        self._awaited_place = point
        self.panes.reveal(point, around(point, _FINDING_VIEW * self.editor.sim.settings.height))

    def visit_awaited_finding(self) -> None:
        """Go to the worst finding at the place that `look_at` was given, once a search has ended."""
        point = self._awaited_place
        if point is None or self.analysis.shown_reach is None:
            return
        self._awaited_place = None
        entries = (entry for group in self.findings.groups().values() for entry in group)
        entry = next((entry for entry in entries if entry.distance_to(point) < _SAME_PLACE), None)
        if entry:
            self.visit(entry)

    def visit(self, entry: Entry, place: int | None = None) -> None:
        """Frame a finding, and cut away what hides it. With several places, each visit goes to the next."""
        findings = self.findings
        if place is None:
            place = (findings.place + 1) % len(entry.keys) if entry is findings.chosen else 0
        findings.choose(entry, place)
        findings.folded.discard(entry.group)
        self.shown.tab = Tab.FINDINGS
        self.editor.select(Selection(list(entry.bodies)))
        self.editor.notify(f"{entry.title}: {entry.reason}")
        point = findings.position
        if isinstance(entry.subject, KindFinding):
            self._frame_things(entry.subject)
        elif point:
            self.panes.reveal(point, self._surroundings(point))

    def visit_step(self, step: Step) -> None:
        """Frame one step of the chosen route, and choose the arc of its jump."""
        height = self.editor.sim.settings.height
        self.editor.select(Selection())
        self.analysis.grades.chosen = self.analysis.grades.link_of(step)
        self.panes.reveal(step.start, grown(bounds_of((step.start, step.end)), _STEP_VIEW * height))

    def _frame_things(self, kind: KindFinding) -> None:
        """Frame all the things of a kind, and cut away what hides the highest of them."""
        box = grown(bounds_of(kind.positions), _FINDING_VIEW * self.editor.sim.settings.height)
        self.panes.reveal(max(kind.positions, key=lambda position: position[1]), box)

    def _surroundings(self, point: Vec) -> Bounds:
        """Return the box round the chosen finding, with as much of its route's end as fits at a useful zoom."""
        height = self.editor.sim.settings.height
        box = around(point, _FINDING_VIEW * height)
        route = self.findings.route
        if route is None:
            return box
        far_away = np.flatnonzero(np.abs(route - point).max(axis=1) > _ROUTE_VIEW * height)
        ending = route[far_away[-1] + 1 :] if len(far_away) else route
        if not len(ending):
            return box
        return union([box, grown(extent(np.hstack((ending, ending))), height)])

    def watch(self, entry: Entry) -> None:
        """Play what shows a finding. A route that would end in a fall is paused where its script ends."""
        subject = entry.subject
        if entry.script or isinstance(subject, Fault):
            self.playback.source.require_own_character("Playing a route")
        if isinstance(subject, Fault):
            self.editor.session.play("play up to a fault", subject.script)
            self.playback.paused = True
            self.panes.camera_detached = False
            self.shown.kcc = True
        elif entry.script:
            falls = isinstance(subject, MarkerReach) and not subject.survives
            self._play_route(entry.script, then_pause=falls)
            self.editor.notify(f"{entry.title}: {entry.reason}")
        elif entry.game_path and isinstance(subject, MarkerReach) and subject.verdict:
            self._run_ghost(subject.verdict)

    def _play_route(self, script: Script, then_pause: bool) -> None:
        """Start afresh, and play one of reach's routes as a run on the timeline."""
        self.editor.session.apply(Edit(place=self.editor.sim.spawn, restart=True))
        self.playback.follow(script.controls(), then_pause)
        self.panes.camera_detached = False

    def _run_ghost(self, verdict: Verdict) -> None:
        """Run a ghost along the path that the real game's player took, and frame that path."""
        sim = self.editor.sim
        self.playback.follow(())
        now = self.editor.session.history.log.time(sim.tick)
        path = np.array(verdict.path)
        self.analysis.trace = EngineTrace(now + np.arange(len(path)) / verdict.tick_rate, path)
        self.panes.frame(grown(bounds_of(verdict.path), sim.settings.height))
        self.editor.notify("The pink ghost is the game's own player, as it played the proof")
