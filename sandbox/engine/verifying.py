"""`verify`: reach's routes, played in the real game."""

import math
import threading
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from sandbox.analysis.reach.result import MarkerReach, ReachMap, Step, Verdict
from sandbox.analysis.reach.solver import Reach
from sandbox.edges.index import Progress
from sandbox.engine.game import ACTIONS, Game
from sandbox.engine.learning import actions_named
from sandbox.engine.project import Project, Say
from sandbox.engine.reading import player_named
from sandbox.engine.session import Answer, GodotQuit
from sandbox.errors import InputError
from sandbox.geometry.vec import Vec, grown, show, vec
from sandbox.level.model import Level
from sandbox.player.data import Controls
from sandbox.sim.character import CharacterState
from sandbox.sim.simulation import Simulation

# For each try at a step: the seconds by which its first press is later, and each press after that.
_TIMINGS = ((0.0, 0.0), (0.05, 0.0), (-0.07, 0.0), (0.0, -0.08), (0.1, 0.06))
_DELAY = 0.6  # seconds that each further try waits at the start, so that enemies are somewhere else
_MOST_ROUTES = 4  # for one marker
_CAUSES = {
    "died": "the player died",
    "strayed": "the player left the route",
    "stuck": "the player got stuck",
    "missed": "the player got to the end, and the game's area did not meet it",
    "quit": "the game quit",
}


def controls_of(level: Level) -> dict[str, str]:
    """Raises InputError if the game has not been learnt."""
    actions = actions_named(level.origin.game)
    if len(actions) < len(ACTIONS):
        raise InputError(
            f"{level.path}: the game's input actions are not known yet; run `ledgelab learn` on it first"
        )
    return actions


def _key(step: Step) -> tuple[object, ...]:
    """It is the same for a step that several routes share."""
    return step.action, *(round(each * 2) for each in (*step.start, *step.end))


_Row = tuple[Vec, bool, bool]  # the foot, whether it stands, and whether a mover is near


class _Played(NamedTuple):
    rows: list[_Row]
    state: CharacterState
    onward: dict[tuple[Controls, ...], "_Played"]


class _Try(NamedTuple):
    number: int
    route: MarkerReach
    timings: dict[object, int]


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
        self._paths = [
            each.marker.source.removeprefix("node ") if each.marker.source.startswith("node ") else ""
            for each in found.markers
        ]
        self._standings = list(map(self._standing, found.markers, self._paths))
        self._timings = Counter[object]()  # how many times each step has failed
        self._own, self._games, self._lock = threading.local(), ExitStack(), threading.Lock()
        self._steering: Answer = {}
        self._is_over = False
        self._played: dict[tuple[Controls, ...], _Played] = {}

    @staticmethod
    def _standing(route: MarkerReach, path: str) -> _Standing:
        failure = "no route was found" if not route.reachable else "" if path else "it is no node of the scene"
        return _Standing(route, Verdict(False, failure), is_open=not failure)

    def run(self, jobs: int, on_progress: Progress) -> ReachMap:
        """The longest routes go first, since any marker that the game meets on the way is verified too."""
        standings, running = self._standings, dict[Future[Answer], _Try]()
        pool = ThreadPoolExecutor(jobs)
        try:
            while (waiting := [n for n, each in enumerate(standings) if each.is_open]) or running:
                idle = [n for n in waiting if all(n != each.number for each in running.values())]
                if idle and len(running) < jobs:
                    busy = [standings[each.number].route.marker.position for each in running.values()]
                    number = max(
                        idle,
                        key=lambda n: (
                            min(
                                (min(math.dist(e, standings[n].route.marker.position), 10) for e in busy), default=0
                            ),
                            standings[n].route.script.ticks,
                        ),
                    )
                    job = _Try(number, standings[number].route, dict(self._timings))
                    running[pool.submit(self._play, self._request(job))] = job
                    continue
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    self._take(running.pop(future), future.result())
                on_progress(1 - len(waiting) / len(standings))
        finally:
            with self._lock:
                self._is_over = True
                self._games.close()
            pool.shutdown(cancel_futures=True)
        return replace(self._found, markers=[replace(each.route, verdict=each.verdict) for each in standings])

    def _play(self, request: Answer) -> Answer:
        with self._lock:
            if self._is_over:
                return {}
            if not hasattr(self._own, "game"):
                self._own.game = self._games.enter_context(
                    Game(self._project, self._folder, player_named(self._sim.setup.origin.game))
                )
                if not self._steering:
                    self._own.game.find_controls(self._actions)
                self._steering = self._own.game.steering = self._steering or self._own.game.steering
        game: Game = self._own.game
        game.restart()
        try:
            return game.session.ask("follow", **request)
        except GodotQuit:
            with self._lock:
                game.relaunch() if not self._is_over else None
            return {"ending": "quit", "at": len(request["feet"]) - 1, "met": [], "path": []}

    def _trace(self, held: list[Controls], starts: list[int]) -> list[_Row]:
        """Ledgelab's own run of a route. The steps that routes begin with alike are played once."""
        me, rows, known = self._sim.character("route", self._sim.spawn), list[_Row](), self._played
        rows.append((me.position, bool(me.kcc.floor), False))
        for start, end in pairwise(sorted({0, *starts, len(held)})):
            if (key := tuple(held[start:end])) not in known:
                own = []
                for controls in key:
                    me.tick(controls)
                    own.append((me.position, bool(me.kcc.floor), _is_among_movers(self._sim, me.position)))
                known[key] = _Played(own, me.save(), {})
            rows += known[key].rows
            me.restore(known[key].state)
            known = known[key].onward
        return rows

    def _request(self, job: _Try) -> Answer:
        settings, held = self._sim.settings, list((job.route.full_script or job.route.script).controls())
        feet, standing, among_movers = zip(*self._trace(held, [each.tick for each in job.route.steps]))
        by_clock = any(among_movers)
        jumping, steps = [each.jump for each in held] + [False], job.route.steps
        for step, end in zip(steps, [*(each.tick for each in steps[1:]), len(held)]):
            first, later = _TIMINGS[job.timings.get(_key(step), 0) % len(_TIMINGS)]
            _shift(jumping, step.tick, end, round(first * settings.tick_rate), round(later * settings.tick_rate))
        rates = ((settings.air_easing, settings.air_acceleration), (settings.ground_easing, settings.acceleration))
        lags = [
            1 / easing if easing else settings.run_speed / max(rate, 0.1) / 2 if rate is not None else 0.0
            for easing, rate in rates
        ]
        return {
            "feet": feet,
            "standing": standing,
            "jumping": jumping,
            "moves": [[float(each) for each in controls.input[::2]] for controls in held] + [[0.0, 0.0]],
            "by_clock": by_clock,
            "delay": 0.0
            if by_clock
            else _DELAY * (sum(job.timings.get(_key(step), 0) for step in steps) % len(_TIMINGS)),
            "run_speed": settings.run_speed,
            "damping": [min(1.5, lag / settings.dt / 4) for lag in lags],
            "coasts": settings.air_braking == 0 and not settings.air_easing,
            "jump": self._actions["jump"],
            "markers": list(filter(None, self._paths)),
            "goal": self._paths[job.number],
        }

    def _take(self, job: _Try, answer: Answer) -> None:
        path = tuple(map(vec, answer["path"]))
        for standing in (each for each, own in zip(self._standings, self._paths) if own and own in answer["met"]):
            standing.verdict, standing.is_open = (
                Verdict(True, "", path if standing.route is job.route else ()),
                False,
            )
        standing = self._standings[job.number]
        if not standing.is_open or standing.route is not job.route:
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
