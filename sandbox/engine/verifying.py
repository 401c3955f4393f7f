"""`verify`: reach's routes, played in the real game."""

import threading
from collections import Counter
from collections.abc import Collection, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from sandbox.analysis.reach.following import Moment
from sandbox.analysis.reach.result import MarkerReach, ReachMap, Step, Verdict
from sandbox.analysis.reach.solver import Reach
from sandbox.analysis.reach.verdicts import controls_of as controls_to
from sandbox.edges.index import Progress
from sandbox.engine.game import Game
from sandbox.engine.godot_section import actions_named, player_named
from sandbox.engine.project import Project, Say
from sandbox.engine.session import Answer, GodotQuit
from sandbox.errors import InputError
from sandbox.formats.native.game import scene_name
from sandbox.geometry.vec import Vec, grown, show, vec
from sandbox.level.game import ACTIONS
from sandbox.level.model import Level
from sandbox.player.data import Controls
from sandbox.sim.simulation import Simulation

# For each try at a step: the seconds by which its first press is later, and each press after that.
_TIMINGS = ((0.0, 0.0), (0.05, 0.0), (-0.07, 0.0), (0.0, -0.08), (0.1, 0.06))
_DELAY = 0.6  # seconds that each further try waits at the start, so that enemies are somewhere else
_MOST_ROUTES = 4  # for one marker
_INSTANT = 1e6  # m/s², for a character with no limit to its braking
_CAUSES = {
    "died": "the player died",
    "strayed": "the player left the route",
    "stuck": "the player got stuck",
    "missed": "the player got to the end, and the game's area did not meet it",
    "quit": "the game quit",
}


def controls_of(level: Level) -> dict[str, str]:
    """Raises InputError if the game has not been learnt."""
    actions = actions_named(level.origin.game, scene_name(level.path))
    if len(actions) < len(ACTIONS):
        raise InputError(
            f"{level.path}: the game's input actions are not known yet; run `ledgelab learn` on it first"
        )
    return actions


def _key(step: Step) -> tuple[object, ...]:
    """It is the same for a step that several routes share."""
    return step.action, *(round(each * 2) for each in (*step.start, *step.end))


_Row = tuple[Vec, bool, bool]  # the foot, whether it stands, and whether a mover is near


class _Try(NamedTuple):
    """A marker's own route from a fresh start, or else a leg that goes on to it from the end of another try."""

    number: int
    route: MarkerReach | None  # None for a leg
    timings: dict[object, int]
    end: Moment


@dataclass
class _Standing:
    route: MarkerReach
    verdict: Verdict
    routes: int = 1
    is_open: bool = True


class Verifier:
    def __init__(self, reach: Reach, found: ReachMap, project: Project, say: Say) -> None:
        self._reach, self._sim, self._found, self._project = reach, reach.sim, found, project
        self._folder, self._actions = project.runnable(say), controls_of(reach.sim.setup)
        self._player = player_named(reach.sim.setup.origin.game, project.scene)
        self._paths = [
            each.marker.source.removeprefix("node ") if each.marker.source.startswith("node ") else ""
            for each in found.markers
        ]
        self._standings = list(map(self._standing, found.markers, self._paths))
        self._timings = Counter[object]()  # how many times each step has failed
        self._games, self._lock = ExitStack(), threading.Lock()
        self._steering: Answer = {}
        self._is_over = False
        self._rows: dict[Moment, list[_Row]] = {}  # of the ticks that lead up to each

    @staticmethod
    def _standing(route: MarkerReach, path: str) -> _Standing:
        failure = "no route was found" if not route.reachable else "" if path else "it is no node of the scene"
        return _Standing(route, Verdict(False, failure), is_open=not failure)

    def run(self, jobs: int, on_progress: Progress) -> ReachMap:
        """Any marker that the game meets on the way is verified too."""
        standings, idle = self._standings, list[Game]()
        running = dict[Future[tuple[Game, Answer]], _Try]()
        pool = ThreadPoolExecutor(jobs)
        try:
            while running or self._waiting(()):
                if len(running) < jobs and (job := self._next(running.values())):
                    request = self._route_request(job)
                    running[pool.submit(self._play, idle.pop() if idle else None, request)] = job
                    continue
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    job, (game, answer) = running.pop(future), future.result()
                    self._take(job, answer)
                    if answer["ending"] == "met" and (leg := self._leg(job.end, running.values())):
                        running[pool.submit(self._play, game, self._leg_request(job.end, leg))] = leg
                    else:
                        idle.append(game)
                on_progress(1 - len(self._waiting(())) / len(standings))
        finally:
            with self._lock:
                self._is_over = True
                self._games.close()
            pool.shutdown(cancel_futures=True)
        return replace(self._found, markers=[replace(each.route, verdict=each.verdict) for each in standings])

    def _waiting(self, running: Collection[_Try]) -> list[int]:
        taken = {each.number for each in running}
        return [n for n, each in enumerate(self._standings) if each.is_open and n not in taken]

    def _next(self, running: Collection[_Try]) -> _Try | None:
        """The route that goes furthest beyond those which are being played."""
        covered = {moment for each in running for moment in each.end.history()}

        def novelty(number: int) -> int:
            return sum(len(each.controls) for each in self._reach.end_of(number).history() if each not in covered)

        if (number := max(self._waiting(running), key=novelty, default=None)) is None:
            return None
        return _Try(number, self._standings[number].route, dict(self._timings), self._reach.end_of(number))

    def _leg(self, at: Moment, running: Collection[_Try]) -> _Try | None:
        """On to the nearest marker that is left, if that is quicker than starting afresh."""
        wanted = self._waiting(running)
        if not wanted or not (found := self._reach.onward(at, wanted)):
            return None
        number, end = found
        return _Try(number, None, {}, end) if end.tick - at.tick < self._reach.end_of(number).tick else None

    def _launch(self) -> Game:
        with self._lock:
            if self._is_over:
                raise CancelledError
            game = self._games.enter_context(Game(self._project, self._folder, self._player))
            if not self._steering:
                self._find_controls(game)
            self._steering = game.steering = self._steering or game.steering
            return game

    def _find_controls(self, game: Game) -> None:
        """Find the controls. Refuse to go on if they steer another body than the routes were planned for."""
        planned_for = game.facts["player"]
        game.find_controls(self._actions)
        if game.facts["player"] != planned_for:
            raise InputError(
                f"{self._project.path}: the game's actions steer {game.facts['player']!r}, not {planned_for!r}; "
                "run `ledgelab learn` on this scene first"
            )

    def _play(self, game: Game | None, request: Answer) -> tuple[Game, Answer]:
        game = game or self._launch()
        if not request["tick"]:
            game.restart()
        try:
            return game, game.session.ask("follow", **request)
        except GodotQuit:
            with self._lock:
                game.relaunch() if not self._is_over else None
            return game, {"ending": "quit", "at": len(request["feet"]) - 1, "met": [], "path": []}

    def _rows_to(self, end: Moment, start: Moment | None = None) -> list[_Row]:
        """Ledgelab's own run between two moments of a route. What routes share is played once."""
        history = end.history()[len(start.history()) - 1 if start else 0 :]
        me = self._sim.character("route", self._sim.spawn)
        for before, moment in pairwise(history):
            if moment not in self._rows:
                me.restore(before.state)
                rows = self._rows[moment] = []
                for controls in moment.controls:
                    me.tick(controls)
                    rows.append((me.position, bool(me.kcc.floor), _is_among_movers(self._sim, me.position)))
        first = history[0].position, bool(history[0].state.kcc.floor), False
        return [first, *(row for moment in history[1:] for row in self._rows[moment])]

    def _route_request(self, job: _Try) -> Answer:
        assert job.route
        held, steps = list((job.route.full_script or job.route.script).controls()), job.route.steps
        request, rate = (
            self._request(job, held, self._rows_to(job.end)[: len(held) + 1]),
            self._sim.settings.tick_rate,
        )
        for step, end in zip(steps, [*(each.tick for each in steps[1:]), len(held)]):
            first, later = _TIMINGS[job.timings.get(_key(step), 0) % len(_TIMINGS)]
            _shift(request["jumping"], step.tick, end, round(first * rate), round(later * rate))
        failures = sum(job.timings.get(_key(step), 0) for step in steps)
        return request | {"delay": 0.0 if request["by_clock"] else _DELAY * (failures % len(_TIMINGS))}

    def _leg_request(self, start: Moment, job: _Try) -> Answer:
        request = self._request(job, controls_to(job.end)[start.tick :], self._rows_to(job.end, start))
        return request | {"tick": max(start.tick, 1)}

    def _request(self, job: _Try, held: Sequence[Controls], rows: Sequence[_Row]) -> Answer:
        settings, (feet, standing, among_movers) = self._sim.settings, zip(*rows)
        rates = ((settings.air_easing, settings.air_acceleration), (settings.ground_easing, settings.acceleration))
        lags = [
            1 / easing if easing else settings.run_speed / max(rate, 0.1) / 2 if rate is not None else 0.0
            for easing, rate in rates
        ]
        air, ground = (_INSTANT if easing or rate is None else rate for easing, rate in rates)
        return {
            "feet": feet,
            "standing": standing,
            "jumping": [each.jump for each in held] + [False],
            "moves": [[float(each) for each in controls.input[::2]] for controls in held] + [[0.0, 0.0]],
            "by_clock": any(among_movers),
            "tick": 0,
            "delay": 0.0,
            "run_speed": settings.run_speed,
            "damping": [min(1.5, lag / settings.dt / 4) for lag in lags],
            "braking": [air, min(ground, settings.braking or _INSTANT)],
            "coasts": not settings.air_easing
            and settings.air_braking is not None
            and settings.air_braking < air / 2,
            "jump": self._actions["jump"],
            "markers": list(filter(None, self._paths)),
            "goal": self._paths[job.number],
        }

    def _take(self, job: _Try, answer: Answer) -> None:
        path = tuple(map(vec, answer["path"]))
        for standing, own in zip(self._standings, self._paths):
            if own in answer["met"] and not standing.verdict.verified:
                standing.verdict = Verdict(True, "", path if standing.route is job.route else ())
                standing.is_open = False
        standing = self._standings[job.number]
        if not (job.route and standing.is_open and standing.route is job.route):
            return
        steps = job.route.steps
        at = max((n for n, each in enumerate(steps) if each.tick <= answer["at"]), default=0)
        # A landing that went wrong shows only as the next walk begins.
        at -= (
            at > 0
            and steps[at].action == "walk"
            and answer["at"] - steps[at].tick < self._sim.settings.tick_rate / 4
        )
        if not steps:
            standing.verdict, standing.is_open = Verdict(False, _CAUSES[answer["ending"]], path), False
            return
        step, key, cause = steps[at], _key(steps[at]), _CAUSES[answer["ending"]]
        words = f"step {at + 1}, the {step.action} from {show(step.start)} to {show(step.end)}: {cause}"
        words += f", at {show(path[-1])}" if path else ""
        standing.verdict = Verdict(False, words, path, at)
        self._timings[key] = max(self._timings[key], job.timings.get(key, 0) + 1)
        if self._timings[key] >= (len(_TIMINGS) if step.action == "jump" else 3):
            self._go_round(standing, step, max(answer["at"], step.tick) if step.action == "walk" else step.tick)

    def _go_round(self, failed: _Standing, step: Step, tick: int) -> None:
        """Every route that takes a step which keeps failing is planned again without it."""
        sharing = [
            n
            for n, each in enumerate(self._standings)
            if each.is_open and _key(step) in map(_key, each.route.steps)
        ]
        routes = self._reach.without(self._standings.index(failed), tick, sharing)
        for standing, route in zip((self._standings[n] for n in sharing), routes):
            standing.verdict = (
                standing.verdict
                if standing.verdict.failure
                else failed.verdict._replace(path=failed.verdict.path, step=None)
            )
            standing.routes += standing is failed
            standing.is_open = bool(route) and standing.routes <= _MOST_ROUTES
            standing.route = route if route and standing.is_open else standing.route


def _is_among_movers(sim: Simulation, foot: Vec) -> bool:
    near = sim.world.movers.touching(grown((*foot, *foot), 1.5))
    return any(sim.world.bodies[each].motion for each in near)


def _shift(jumping: list[bool], start: int, end: int, first: int, later: int) -> None:
    """Move the presses that begin in a span of ticks."""
    holds: list[Sequence[int]] = []
    for tick in (each for each in range(start, end) if jumping[each] and not (each and jumping[each - 1])):
        holds.append(range(tick, jumping.index(False, tick)))
    for hold in holds:
        jumping[hold[0] : hold[-1] + 1] = [False] * len(hold)
    for count, hold in enumerate(holds):
        shifted = [min(max(tick + first + later * count, 1), len(jumping) - 2) for tick in hold]
        for tick in shifted:
            jumping[tick] = True
        jumping[shifted[0] - 1] = False
