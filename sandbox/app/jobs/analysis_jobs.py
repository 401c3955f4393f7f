"""What the window knows beyond the edges: checks, reach, measured jumps, and another engine's trace."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from sandbox.analysis.check import DEFAULT_TICKS, CheckReport
from sandbox.analysis.jumps import Jump, Preview, highest_ledge, measure_jump, preview_jump
from sandbox.analysis.reach.result import STATUSES, MarkerReach, ReachMap
from sandbox.analysis.roofs import roofs_over
from sandbox.analysis.snags import find_snags
from sandbox.app.jobs.live_grades import LiveGrades
from sandbox.app.jobs.worker_process import (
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
from sandbox.engine.verifying import controls_of
from sandbox.formats.axes import axes_for
from sandbox.formats.engine_trace import EngineTrace, load_engine_trace
from sandbox.geometry.vec import Vec, advance, lerp, show
from sandbox.physics.body import Body
from sandbox.physics.world import ChangeCursor
from sandbox.player.data import Controls
from sandbox.settings import Settings
from sandbox.sim.faults import Finding
from sandbox.view import theme
from sandbox.view.scene import Scene
from sandbox.view.shading import Pixels, Singles, packed

_TINTS = np.array([*(packed(theme.REACH[status]) for status in STATUSES), 0], np.uint32)


class AnalysisJobs:
    def __init__(self, playback: Playback, scene: Scene, notify: Callable[[str], object]) -> None:
        self._playback, self._scene, self._notify = playback, scene, notify
        self._sim = scene.sim
        self.background = WorkerProcess(self._sim)
        self.report: CheckReport | None = None
        self.reach: ReachMap | None = None
        self.showing_reach = False
        self.grades = LiveGrades(self._sim)
        self.roofs: frozenset[int] = frozenset()  # the bodies that cover the playable ground
        self.trace: EngineTrace | None = None
        self.snags: list[tuple[float, Finding]] = []
        self._waiting: list[Callable[[], object]] = []
        self._reached: object = None  # the state of the level that `reach` is for, or was last asked for
        self._searched: dict[int, Body] = {}  # as `reach` saw them
        self._seed = 0
        self._measured: tuple[Settings, Jump, float] | None = None
        self._previewed: tuple[object, Preview] | None = None

    @property
    def is_current(self) -> bool:
        """Whether `reach` is for the level as it is."""
        return self._reached == self._stamp() and self.background.busy not in ("reach", "verify")

    def close(self) -> None:
        self.background.close()
        self.grades.worker.close()

    def update(self) -> bool:
        """Take results and start jobs. Returns whether anything is under way. Raises what a job raised."""
        was_busy = bool(self.background.busy or (self.showing_reach and self.grades.behind))
        self.background.poll()
        if self.showing_reach:
            self.grades.worker.poll()
        if not self.background.busy and not self._playback.session.in_gesture:
            stamp = self._stamp()
            if self._waiting:
                self._waiting.pop(0)()
            elif self.showing_reach and stamp != self._reached:
                self._reached = stamp
                self.background.start("reach", reach_job, (), partial(self._take_reach, self._sim.world.cursor))
        return was_busy or bool(self.background.busy)

    def regrade(self) -> bool:
        """Returns whether any grades were due."""
        return self.showing_reach and self.grades.start()

    def find_roofs(self) -> None:
        def take(roofs: frozenset[int]) -> None:
            self.roofs = roofs
            if roofs:
                self._notify(
                    f"{len(roofs):,} bodies over the playable ground are hidden. The Show menu brings them back."
                )

        self._waiting.append(partial(self.background.start, "finding roofs", roofs_job, (), take))

    def run_check(self) -> None:
        self._seed += 1
        arguments = (self._seed - 1, DEFAULT_TICKS)
        self._waiting.append(partial(self.background.start, "check", check_job, arguments, self.take_report))

    def take_report(self, report: CheckReport) -> None:
        self.report = report
        self._notify(
            f"Check: {len(report.faults)} faults of the controller, {len(report.remarks)} remarks on the level"
        )

    def learn(self, godot: str | Path | None, done: Callable[[Learnt], object], scene: Path) -> None:
        self._waiting.append(partial(self.background.start, "learn", learn_job, (scene, godot), done))

    def verify(self, godot: str | Path | None, scene: Path) -> None:
        controls_of(self._sim.setup)

        def start() -> None:
            self._reached = self._stamp()
            self.background.start("verify", verify_job, (scene, godot), partial(done, self._sim.world.cursor))

        def done(since: ChangeCursor, found: ReachMap) -> None:
            self.showing_reach = True
            self._take_reach(since, found)
            count = sum(bool(each.verdict and each.verdict.verified) for each in found.markers)
            self._notify(f"{count} of {len(found.markers)} markers are verified in the game")

        self._waiting.append(start)

    def _stamp(self) -> object:
        sim = self._sim
        return sim.world.revision, sim.settings, sim.edges.rule, sim.spawn, sim.setup.markers

    def toggle_reach(self) -> None:
        self.showing_reach = not self.showing_reach
        self._paint()

    def show_reach(self, found: ReachMap) -> None:
        self.showing_reach = True
        self._reached = self._stamp()
        self._take_reach(self._sim.world.cursor, found)

    def _take_reach(self, since: ChangeCursor, found: ReachMap) -> None:
        edited = {change.body for change in since.net_changes()}
        self.reach, self._searched = found, {n: b for n, b in self._sim.world.bodies.items() if n not in edited}
        self.grades.take(found, since)
        if self._sim.setup.imported and since is self._sim.world.cursor:
            self.roofs = roofs_over(self._sim, found.feet[found.place_status != STATUSES.index("unreachable")])
        self._paint()

    def _paint(self) -> None:
        found = self.reach
        if found is None or not self.showing_reach:
            self._scene.paint_ground(None, None)
            return

        def tint(x: Singles, y: Singles, z: Singles) -> Pixels:
            """Pixels come in runs that share a cell and a height, and each run is looked up once."""
            sizes = (found.cell, found.cell / 4, found.cell)
            a, b, c = cells = [np.floor(each / np.float32(size)) for each, size in zip((x, y, z), sizes)]
            bounds = np.ones(len(a) + 1, bool)
            bounds[1:-1] = (a[1:] != a[:-1]) | (b[1:] != b[:-1]) | (c[1:] != c[:-1])
            (starts,) = bounds.nonzero()
            middles = ((each[starts[:-1]].astype(float) + 0.5) * size for each, size in zip(cells, sizes))
            return _TINTS[found.status_at(*middles)].repeat(starts[1:] - starts[:-1])

        def dimmed(ledges: list[Ledge]) -> list[bool]:
            """Nothing is known of a body that has been edited since the search."""
            inward = [[advance(lerp(e.a, e.b, share), e.normal, -0.2) for share in (0.1, 0.5, 0.9)] for e in ledges]
            reached = found.can_reach(np.array(inward).reshape(-1, 3)).reshape(-1, 3).tolist()
            known = (self._searched.get(e.edge.body) is self._sim.world.bodies.get(e.edge.body) for e in ledges)
            return [is_known and not any(each) for is_known, each in zip(known, reached)]

        self._scene.paint_ground(tint, dimmed)

    def send_player(self, point: Vec) -> None:
        """Find a route and play it. The clock stops meanwhile, so that the route starts where the player is."""
        playback, sim = self._playback, self._sim
        playback.paused = True
        playback.route.clear()

        def start() -> None:
            state = sim.player.save()
            self.background.start("route", route_job, (state, point), partial(done, state))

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
        """The jump that the settings give, and the highest ledge. Unless `fresh`, the ledge may be out of date."""
        settings, known = self._sim.settings, self._measured
        if known and known[0] != settings and not fresh:
            return measure_jump(settings), known[2]
        if known is None or known[0] != settings:
            self._measured = known = settings, measure_jump(settings), highest_ledge(settings)
        return known[1], known[2]

    def preview(self, held: Controls) -> Preview:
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
