"""What the window knows beyond the edges: checks, reach, measured jumps, and another engine's trace."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from sandbox.analysis.check import DEFAULT_TICKS, CheckReport
from sandbox.analysis.jumps import Jump, Preview, highest_ledge, measure_jump, preview_jump
from sandbox.analysis.reach.result import STATUSES, GameFindings, KindFinding, MarkerReach, ReachMap, RoleChoice
from sandbox.analysis.roofs import roofs_over
from sandbox.analysis.settling import with_role, write_choice
from sandbox.analysis.snags import find_snags
from sandbox.app.jobs.live_grades import LiveGrades
from sandbox.app.jobs.worker_process import (
    JobKind,
    WorkerProcess,
    check_job,
    learn_job,
    reach_job,
    roofs_job,
    route_job,
    verify_job,
)
from sandbox.app.playback import Playback
from sandbox.edges.model import Ledge
from sandbox.engine.learning import Learnt
from sandbox.engine.project import project_of
from sandbox.errors import InputError
from sandbox.formats.axes import axes_for
from sandbox.formats.engine_trace import EngineTrace, load_engine_trace
from sandbox.formats.native.game import GAME_FILE, scene_name
from sandbox.geometry.vec import Vec, advance, lerp, show
from sandbox.physics.body import Body
from sandbox.physics.world import ChangeCursor
from sandbox.player.data import Controls
from sandbox.settings import Settings
from sandbox.sim.faults import Finding
from sandbox.view.ground_tint import ground_tint
from sandbox.view.scene import Scene


class AnalysisJobs:
    """The queue of background jobs for one level, and their latest results."""

    def __init__(self, playback: Playback, scene: Scene, notify: Callable[[str], object]) -> None:
        self._playback = playback
        self._scene = scene
        self._notify = notify
        self._sim = scene.sim
        self.background = WorkerProcess(self._sim)
        self.report: CheckReport | None = None
        self.reach: ReachMap | None = None
        self.showing_reach = False
        self.grades = LiveGrades(self._sim)
        self.roofs: frozenset[int] = frozenset()  # the bodies that cover the playable ground
        self.trace: EngineTrace | None = None
        self.snags: list[tuple[float, Finding]] = []
        self.written_game_file: Path | None = None  # if a kind has been settled since the level was read
        self._settled: list[tuple[KindFinding, RoleChoice]] = []  # since the latest verification began
        self._waiting: list[Callable[[], object]] = []
        self._reached: object = None  # the state of the level that `reach` is for, or was last asked for
        self._searched: dict[int, Body] = {}  # as `reach` saw them
        self._is_verifying = False
        self._seed = 0
        self._drawn_results: tuple[object, ...] = ()
        self._drawn_progress: object = None
        self._measured: tuple[Settings, Jump, float] | None = None
        self._previewed: tuple[object, Preview] | None = None

    @property
    def shown_reach(self) -> ReachMap | None:
        """The result of the latest search, while reach is switched on."""
        return self.reach if self.showing_reach else None

    @property
    def shown_game(self) -> GameFindings | None:
        """What was found in the real game, if the search that is shown was made there."""
        reach_map = self.shown_reach
        return reach_map.game if reach_map else None

    @property
    def is_current(self) -> bool:
        """Whether `reach` is for the level as it is."""
        return self._reached == self._stamp() and self.background.kind not in (JobKind.REACH, JobKind.VERIFY)

    def close(self) -> None:
        self.background.close()
        self.grades.worker.close()

    def update(self) -> bool:
        """Take results and start jobs. Returns whether there is news to draw. Raises what a job raised."""
        is_stale = not self.showing_reach or self._stamp() != self._reached
        if self.background.kind is JobKind.REACH and is_stale:
            self.background.abandon()
            self._reached = None
        try:
            self.background.poll()
        finally:
            self._drop_abandoned_snapshot()
        if self.showing_reach:
            self.grades.worker.poll()
        if not self.background.busy and not self._playback.session.in_gesture:
            stamp = self._stamp()
            if self._waiting:
                self._waiting.pop(0)()
            elif self.showing_reach and stamp != self._reached:
                self._reached = stamp
                self.background.start(
                    JobKind.REACH, reach_job, (), partial(self._take_reach, self._sim.world.cursor)
                )
        results = (self.reach, self.report, self.roofs, self.grades.links)
        progress = (self.background.kind, round(self.background.progress, 2))
        is_news = progress != self._drawn_progress or any(
            new is not old for new, old in zip(results, self._drawn_results)
        )
        self._drawn_results = results
        self._drawn_progress = progress
        return is_news

    def regrade(self) -> bool:
        """Start grading the links that edits have affected. Return whether any were due."""
        return self.showing_reach and self.grades.start()

    def find_roofs(self) -> None:
        def take(roofs: frozenset[int]) -> None:
            self.roofs = roofs
            if roofs:
                self._notify(
                    f"{len(roofs):,} bodies over the playable ground are hidden. The Show menu brings them back."
                )

        self._waiting.append(partial(self.background.start, JobKind.ROOFS, roofs_job, (), take))

    def run_check(self) -> None:
        self._seed += 1
        arguments = (self._seed - 1, DEFAULT_TICKS)
        self._waiting.append(partial(self.background.start, JobKind.CHECK, check_job, arguments, self.take_report))

    def take_report(self, report: CheckReport) -> None:
        self.report = report
        self._notify(
            f"Check: {len(report.faults)} faults of the controller, {len(report.remarks)} remarks on the level"
        )

    def learn(self, godot: str | Path | None, done: Callable[[Learnt], object], scene: Path) -> None:
        self._waiting.append(partial(self.background.start, JobKind.LEARN, learn_job, (scene, godot), done))

    def verify(self, godot: str | Path | None, scene: Path) -> None:
        """Verify a scene in its game, and show what is found as it grows."""

        def start() -> None:
            self._reached = self._stamp()
            self._settled = []
            self._is_verifying = True
            self.showing_reach = True
            self.reach = None
            self.grades.clear()
            self._paint()
            since = self._sim.world.cursor
            self.background.start(
                JobKind.VERIFY, verify_job, (scene, godot), partial(done, since), partial(take, since)
            )

        def take(since: ChangeCursor, reach_map: ReachMap) -> ReachMap:
            for kind, choice in self._settled:
                reach_map = with_role(reach_map, kind, choice.role)
            self._take_reach(since, reach_map)
            return reach_map

        def done(since: ChangeCursor, reach_map: ReachMap) -> None:
            self.showing_reach = True
            markers = take(since, reach_map).markers
            count = sum(bool(marker.verdict and marker.verdict.verified) for marker in markers)
            self._notify(f"{count} of {len(markers)} markers are verified in the game")

        self._waiting.append(start)

    def _drop_abandoned_snapshot(self) -> None:
        """Switch reach off if a verification has ended without its result."""
        if not self._is_verifying or self.background.kind is JobKind.VERIFY:
            return
        self._is_verifying = False
        if self.reach and self.reach.game and not self.reach.game.is_partial:
            return
        self.reach = None
        self._reached = None
        self.showing_reach = False
        self._paint()

    def settle(self, kind: KindFinding, choice: RoleChoice) -> None:
        """Write the role that the user has chosen for a kind to the game file, and show the kind with it."""
        level = self._sim.setup
        project = project_of(level.path) if level.path else None
        if project is None:
            raise InputError("The level is no longer in a Godot project, so nothing was written")
        path = level.origin.game.path or project / GAME_FILE
        backup = write_choice(path, scene_name(level.path), kind, choice)
        self.written_game_file = path
        self._settled.append((kind, choice))
        if self.reach:
            self.reach = with_role(self.reach, kind, choice.role)
        remark = f" (its comments are in {backup.name})" if backup else ""
        self._notify(f"Wrote to {path.name} that {kind.name} has the role {choice.role}{remark}")

    def _stamp(self) -> object:
        """Return a value that changes whenever the level would need a new search."""
        sim = self._sim
        return sim.world.revision, sim.settings, sim.edges.rule, sim.spawn, sim.setup.markers

    def toggle_reach(self) -> None:
        self.showing_reach = not self.showing_reach
        self._paint()

    def show_reach(self, reach_map: ReachMap) -> None:
        self.showing_reach = True
        self._reached = self._stamp()
        self._take_reach(self._sim.world.cursor, reach_map)

    def _take_reach(self, since: ChangeCursor, reach_map: ReachMap) -> None:
        edited = {change.body for change in since.net_changes()}
        self.reach = reach_map
        self._searched = {number: body for number, body in self._sim.world.bodies.items() if number not in edited}
        self.grades.take(reach_map, since)
        is_partial = bool(reach_map.game and reach_map.game.is_partial)
        if self._sim.setup.imported and since is self._sim.world.cursor and not is_partial:
            self.roofs = roofs_over(
                self._sim, reach_map.feet[reach_map.place_status != STATUSES.index("unreachable")]
            )
        self._paint()

    def _paint(self) -> None:
        """Tint the ground by the latest search, or clear the tint if reach is not shown."""
        reach_map = self.reach
        if reach_map is None or not self.showing_reach:
            self._scene.paint_ground(None, None)
            return

        def dimmed(ledges: list[Ledge]) -> list[bool]:
            """Nothing is known of a body that has been edited since the search."""
            inward = [
                [advance(lerp(ledge.a, ledge.b, share), ledge.normal, -0.2) for share in (0.1, 0.5, 0.9)]
                for ledge in ledges
            ]
            reached = reach_map.can_reach(np.array(inward).reshape(-1, 3)).reshape(-1, 3).tolist()
            known = (
                self._searched.get(ledge.edge.body) is self._sim.world.bodies.get(ledge.edge.body)
                for ledge in ledges
            )
            return [is_known and not any(samples) for is_known, samples in zip(known, reached)]

        self._scene.paint_ground(ground_tint(reach_map), dimmed)

    def send_player(self, point: Vec) -> None:
        """Find a route and play it. The clock stops meanwhile, so that the route starts where the player is."""
        playback = self._playback
        sim = self._sim
        playback.paused = True
        playback.route.clear()

        def start() -> None:
            state = sim.player.save()
            self.background.start(JobKind.ROUTE, route_job, (state, point), partial(done, state))

        def done(state: object, route: MarkerReach) -> None:
            if state != sim.player.save():
                self._notify("The player moved while the route was being found")
                return
            playback.follow(route.script.controls(), then_pause=not route.reachable)
            self._notify(
                f"Going to {show(point)}"
                if route.reachable
                else f"No route found; the nearest miss is {route.miss:.2f} m"
            )

        self._waiting.append(start)

    def load_trace(self, path: Path, axes: str) -> None:
        self.trace = load_engine_trace(path, axes_for(axes, self._sim.setup), self._sim.settings.dt)
        self.snags = find_snags(self._sim, self.trace)
        self._notify(f"{path.name}: {len(self.trace.times):,} positions, {len(self.snags)} snags")

    def measured(self, fresh: bool = True) -> tuple[Jump, float]:
        """Return the settings' jump and the highest ledge. Unless `fresh`, the ledge may be out of date."""
        settings = self._sim.settings
        if self._measured:
            measured_settings, jump, ledge_height = self._measured
            if measured_settings == settings:
                return jump, ledge_height
            if not fresh:
                return measure_jump(settings), ledge_height
        jump = measure_jump(settings)
        ledge_height = highest_ledge(settings)
        self._measured = settings, jump, ledge_height
        return jump, ledge_height

    def preview(self, held: Controls) -> Preview:
        """Return the jump that the player would make now with these controls held."""
        sim = self._sim
        machine = sim.player.machine
        stamp = (
            sim.player.kcc.save(),
            machine.curr,
            sim.player.data.memories,
            machine.hv,
            machine.vv,
            sim.player.data.facing,
            held,
            sim.world.revision,
            sim.edges.rule,
            sim.settings,
        )
        if self._previewed is None or self._previewed[0] != stamp:
            self._previewed = stamp, preview_jump(sim.player, held)
        return self._previewed[1]
