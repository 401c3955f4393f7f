"""One play of a level from a fresh start, with the whole game running, a tick at a time."""

import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import PurePosixPath

from sandbox.engine.live.events import EventDetector
from sandbox.engine.live.profile import LevelProfile
from sandbox.engine.play.cast import Cast
from sandbox.engine.play.controls import DIRECTIONS
from sandbox.engine.play.game import Ending, EndingKind, ExportedValue, RunningGame, ending_in
from sandbox.engine.project import Project, Say
from sandbox.engine.session import Answer
from sandbox.errors import InputError, did_you_mean
from sandbox.geometry.vec import ZERO, Vec, heading, vec
from sandbox.level.game_script import GameInput, GameScript, NodeShift
from sandbox.sim.character import TraceLine
from sandbox.sim.game_log import GameSetup, GameTick, Prop

_MOVING = 0.1  # m/s, below which the player is taken to face as it did
_TICKS_AHEAD = 60  # that are asked for before their answers are read, so that Godot never waits
_NO_PLAYER = "gone"  # the state while the game has no player


@dataclass(frozen=True)
class Binding:
    """What works one action in the game's input map."""

    keys: tuple[str, ...]  # as Godot names them
    buttons: tuple[int, ...]  # of a pad, by SDL's numbers, which Godot shares
    axes: tuple[tuple[int, float], ...]  # of a pad, each with its sign
    deadzone: float


@dataclass(frozen=True)
class NodePlacement:
    """Where a node has been dragged to, in its parent's space, as Godot's inspector shows it."""

    node: str
    position: Vec
    rotation: Vec | None  # degrees, if it has been turned

    def __str__(self) -> str:
        words = f"{self.node}: position = {_as_vector3(self.position)}"
        return f"{words}, rotation_degrees = {_as_vector3(self.rotation)}" if self.rotation else words


@dataclass(frozen=True)
class LiveLevel:
    """A level that can be played, with all that is known of it."""

    project: Project
    profile: LevelProfile
    props: tuple[Prop, ...] = ()
    tuned: tuple[ExportedValue, ...] = ()


class LiveGame(ExitStack):
    """A Godot with the level in it. Nothing in it is restored or held still, so a play is exactly the game's."""

    def __init__(self, level: LiveLevel, has_window: bool = False) -> None:
        super().__init__()
        self._level = level
        self._has_window = has_window
        self._game: RunningGame | None = None
        self._errors: set[str] = set()
        self._end = ""
        self.has_quit = False

    @property
    def end(self) -> str:
        """Why no more ticks can be played, or "" while they can."""
        return "" if self._detector.waiting else self._end

    @property
    def achieved(self) -> Mapping[int, int]:
        """The tick at which the game first took each collectable, or answered to each finish, by its index."""
        return self._detector.achieved

    def begin(self, script: GameScript, say: Say, has_details: bool = True) -> GameTick:
        """Start the game as it is on disk now, with a script's seed, and return tick zero.

        It is quicker without the details, which are the game's own state, the variables and the contacts.
        """
        level = self._level
        profile = level.profile
        opening = replace(profile.opening, seed=script.seed, tuned=level.tuned)
        if script.ready is not None:
            opening = replace(opening, ready=script.ready)
        if self._has_window:
            opening = replace(opening, has_window=True, is_paced=True)
        game = RunningGame(level.project, level.project.runnable(say), opening, profile.steering)
        self._game = self.enter_context(game)
        game.restart()
        self.setup = self._setup_of(game)
        self._detector = EventDetector(profile, game.rate)
        answer = self._begin_play(game, has_details)
        self.bindings = {action: _binding_in(bound) for action, bound in answer["bindings"].items()}
        self.exported = tuple(ExportedValue(**value) for value in answer["exported"])
        self._line = TraceLine(-1, "", game.facts.foot, 180.0, ZERO, 0.0, 0.0, False)
        self._forward = 0.0
        return self._tick_in(answer, "")

    def play(self, script: GameScript) -> Iterator[GameTick]:
        """Yield each tick of a script, until it or the game ends."""
        self._check_actions(script)
        shifts = list(script.shifts)
        for held in script.each_input():
            while shifts and shifts[0].tick <= self._line.tick:
                self.shift(shifts.pop(0))
            if self.end:
                return
            yield self.tick(held)
        for shift in shifts:
            self.shift(shift)

    def hurry_through(self, script: GameScript) -> Iterator[GameTick]:
        """Play as `play` does, but ask for ticks well ahead. So a script error may be told a little early."""
        asked: deque[GameInput] = deque()
        for held in script.each_input():
            self._request_tick(held)
            asked.append(held)
            if len(asked) > _TICKS_AHEAD:
                yield self._await_tick(asked.popleft())
            if self.end:
                return
        while asked and not self.end:
            yield self._await_tick(asked.popleft())

    def tick(self, held: GameInput) -> GameTick:
        """Play one tick. In a window, the person's input takes the place of `held`."""
        self._request_tick(held)
        return self._await_tick(held)

    def _actions_in(self, held: GameInput) -> dict[str, float]:
        actions = dict(held.actions)
        if held.jump and self.setup.jump:
            actions[self.setup.jump] = 1.0
        return actions

    def _request_tick(self, held: GameInput) -> None:
        assert self._game
        if not self._end:
            self._game.send("tick", actions=self._actions_in(held), mouse=held.mouse, move=held.move)

    def _await_tick(self, held: GameInput) -> GameTick:
        assert self._game
        answer: Answer = {"actions": self._actions_in(held), "mouse": held.mouse}
        detector = self._detector
        ending = Ending()
        if not self._end:
            answer |= self._game.next_answer()
            ending = ending_in(answer)
            self._end = _end_of(ending)
            self.has_quit = ending.kind is EndingKind.QUIT
        detector.begin_tick(list(answer["actions"]))
        for event in answer.get("events", ()):
            if event["kind"] == "take":
                detector.note_take(event["index"])
            else:
                detector.note_touch(event["index"])
        foot = vec(answer["player"]["foot"]) if "player" in answer else self._line.position
        return self._tick_in(answer, detector.end_tick(self._line, foot, ending, answer.get("texts", ())))

    def shift(self, shift: NodeShift) -> NodePlacement | None:
        """Move a body's node. Return where the node that carries it now is, unless it has gone."""
        assert self._game
        answer = self._game.ask("shift", **asdict(shift))
        if not answer.get("node"):
            return None
        return NodePlacement(
            answer["node"], vec(answer["position"]), vec(answer["rotation"]) if shift.yaw else None
        )

    def hang_up(self) -> None:
        """End the tick that another thread is waiting for, as if the game had quit."""
        if self._game:
            self._game.hang_up()

    def _setup_of(self, game: RunningGame) -> GameSetup:
        named = self._level.profile.controls.named
        width, height, depth = game.facts.size
        return GameSetup(
            scene=self._level.project.scene,
            player=game.facts.player,
            tick_rate=game.rate,
            radius=min(width, depth, height) / 2,
            height=height,
            jump=named.get("jump", ""),
            directions=tuple(named[direction] for direction in DIRECTIONS),
            seed=game.opening.seed,
            ready=game.opening.ready,
            props=self._level.props,
            tuned=tuple(f"{value.label} = {value.value:g}" for value in self._level.tuned),
        )

    def _begin_play(self, game: RunningGame, has_details: bool) -> Answer:
        profile = self._level.profile
        answer = game.ask(
            "begin_play",
            targets=Cast(profile.kinds).lookout_targets(is_proving=True),
            props=[{"node": prop.node, "kind": prop.kind} for prop in self._level.props],
            player=game.opening.player,
            forward=profile.controls.named["forward"],
            state=profile.state,
            has_details=has_details,
        )
        if "player" not in answer:
            raise InputError(f"{self._level.project.path}: the game ended as soon as its level was ready")
        return answer

    def _check_actions(self, script: GameScript) -> None:
        for _, held in script.inputs:
            for action, _ in held.actions:
                if action not in self.bindings:
                    hint = did_you_mean(action, self.bindings)
                    raise InputError(f"{self._level.project.path}: the game has no action {action!r}; {hint}")

    def _tick_in(self, answer: Answer, event: str) -> GameTick:
        """Read the tick that an answer tells of. While there is no player, it stays where it last was."""
        assert self._game
        errors = tuple(error for error in self._game.new_script_errors() if error not in self._errors)
        self._errors.update(errors)
        mouse_x, mouse_y = answer["mouse"]
        held = GameInput(tuple(sorted(answer["actions"].items())), (mouse_x, mouse_y))
        poses: Mapping[str, Sequence[float]] = answer.get("poses", {})
        player = answer.get("player")
        if player is None:
            self._line = self._next_line(_NO_PLAYER, self._line.position, ZERO, False, event)
            return GameTick(self._line, held, (0.0, 0.0), self._forward, poses=poses, errors=errors)
        is_grounded = player["is_grounded"]
        state = player["state"] or ("ground" if is_grounded else "air")
        self._line = self._next_line(state, vec(player["foot"]), vec(player["velocity"]), is_grounded, event)
        self._forward = math.degrees(heading(vec(player["forward"])))
        move_x, move_z = player["direction"]
        return GameTick(
            self._line,
            held,
            (move_x, move_z),
            self._forward,
            player["contacts"],
            player["variables"],
            poses,
            errors,
        )

    def _next_line(self, state: str, foot: Vec, velocity: Vec, is_grounded: bool, event: str) -> TraceLine:
        before = self._line
        tick = before.tick + 1
        if state != before.state:
            self._entered = tick
        x, vv, z = velocity
        facing = math.degrees(heading(velocity)) % 360 if math.hypot(x, z) > _MOVING else before.facing
        ts = (tick - self._entered) / self.setup.tick_rate
        return TraceLine(tick, state, foot, facing, (x, 0.0, z), vv, ts, is_grounded, event)


def _as_vector3(vector: Vec) -> str:
    x, y, z = (f"{part:z.3f}" for part in vector)
    return f"Vector3({x}, {y}, {z})"


def _binding_in(bound: Answer) -> Binding:
    axes = tuple((int(axis), float(sign)) for axis, sign in bound["axes"])
    return Binding(tuple(bound["keys"]), tuple(map(int, bound["buttons"])), axes, bound["deadzone"])


def _end_of(ending: Ending) -> str:
    """Return the words for an ending after which the level cannot be played on, or "" for any other."""
    if ending.kind is EndingKind.QUIT:
        return "The game quit"
    if ending.kind is EndingKind.LEFT:
        return f"The game went on to {PurePosixPath(ending.scene).name}"
    if ending.kind is EndingKind.SWAPPED:
        return "Another level took this one's place"
    return ""
