"""A game that is being played: finding its player and its controls, and running inputs on test ground."""

import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sandbox.engine.project import Project
from sandbox.engine.session import Answer, GodotQuit, Session
from sandbox.errors import InputError, did_you_mean
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import ZERO, Vec, turn_between
from sandbox.level.game import ACTIONS, DIRECTIONS

_STOCK = ("ui_up", "ui_left", "ui_down", "ui_right", "ui_accept", "ui_select")  # that Godot's template uses
_ALOFT = 300.0  # metres above the spawn at which the test ground is
_PART_PUSH = 0.7
_MOST_CANDIDATES = 4

Block = tuple[Vec, Vec, float]  # a size, a place, and a tilt about Z in radians


class Run(NamedTuple):
    seconds: float
    move: Vec = ZERO
    jump: bool = False
    until_airborne: bool = False


class Game(ExitStack):
    """It starts Godot again if an action makes the game quit."""

    def __init__(self, project: Project, folder: Path, player: str) -> None:
        super().__init__()
        self.project, self._folder, self._player = project, folder, player
        self.actions: dict[str, str] = {}
        self.steering: Answer = {}

    def __enter__(self) -> "Game":
        try:
            self.relaunch()
        except BaseException:
            self.close()
            raise
        return self

    def relaunch(self) -> None:
        self.close()
        self.session = self.enter_context(Session(self.project, self._folder, self._player))
        self.restart()
        self.session.check_scripts()

    def restart(self) -> None:
        self.facts = self.session.start()
        if not self.facts["player"]:
            raise InputError(
                f"{self.project.path}: no body in the scene looks like a player; name it in godot.player"
            )
        self.session.ask("steer_by", **self.steering) if self.steering else None

    @property
    def rate(self) -> int:
        return int(self.facts["tick_rate"])

    @property
    def origin(self) -> Vec:
        x, y, z = self.facts["foot"]
        return x, y + _ALOFT, z

    def play(self, runs: Sequence[Run], blocks: Sequence[Block] = ()) -> Floats:
        """Rows (N, 4) of the foot before each tick, and whether it stands."""
        listed = [
            {
                "ticks": round(each.seconds * self.rate),
                "move": each.move,
                "actions": [self.actions["jump"]] * each.jump,
                "until_airborne": each.until_airborne,
            }
            for each in runs
        ]
        if (rows := self._rows(listed, blocks)) is None:
            raise InputError(f"{self.project.path}: the game ended the player's life on the test ground")
        return rows[:, :4]

    def _rows(self, runs: list[Answer], blocks: Sequence[Block] = ()) -> Floats | None:
        try:
            answer = self.session.ask("play", origin=self.origin, runs=runs, boxes=blocks)
        except GodotQuit:
            self.relaunch()
            return None
        if answer["spoilt"]:
            self.restart()
            return None
        return np.array(answer["rows"], float)

    def _holding(self, action: str, seconds: float) -> Floats | None:
        return self._rows([{"ticks": round(seconds * self.rate), "actions": [action]}])

    def find_controls(self, given: Mapping[str, str]) -> None:
        """Try each action on each body that may be the player, but for those that are `given`."""
        for action in (each for each in given.values() if each not in self.facts["actions"]):
            hint = did_you_mean(action, self.facts["actions"])
            raise InputError(f"{self.project.path}: the game has no action {action!r}; {hint}")
        # The body that was asked for comes first, but one path need not name the player in every scene.
        for player in dict.fromkeys([self.facts["player"], *self.facts["players"][:_MOST_CANDIDATES]]):
            if player != self.facts["player"]:
                self._player = self.session.player = player
                self.restart()
            own = [each for each in self.facts["actions"] if not each.startswith("ui_")]
            tried: dict[str, Floats] = {}
            for actions in (given.values(),) if len(given) == len(ACTIONS) else (own, _STOCK):
                tried |= {each: rows for each in actions if (rows := self._holding(each, 0.7)) is not None}
                self.actions = _sorted_out(tried) | dict(given)
                if len(self.actions) == len(ACTIONS) and tried.keys() >= set(self.actions.values()):
                    self._calibrate(tried)
                    return
        lacking = ", ".join(each for each in ACTIONS if each not in self.actions) or "what godot.actions names"
        raise InputError(
            f"{self.project.path}: no input action was seen to do this to the player: {lacking}; "
            "name the player and its actions in the game file, as godot.player and godot.actions"
        )

    def _calibrate(self, tried: Mapping[str, Floats]) -> None:
        """A long run to one side shows whether the directions turn with the camera or with the player."""
        rows, quarter = self._holding(self.actions["right"], 2.5), self.rate // 4
        assert rows is not None
        early, late = (rows[at : at + quarter] for at in (self.rate, len(rows) - quarter))
        turned = turn_between(_heading(early), _heading(late))
        frames = {"camera": 4, "world": None, "player": 5}
        slips = {
            name: turned - (turn_between(early[0, at], late[0, at]) if at else 0.0) for name, at in frames.items()
        }
        relative_to = min(frames, key=lambda name: max(abs(turn_between(0.0, slips[name])), 0.05))
        column, headings = frames[relative_to], {}
        for action in (self.actions[each] for each in DIRECTIONS):
            own = tried[action]
            moved = int(np.argmax(np.hypot(*(own - own[0]).T[[0, 2]]) > 0.05))
            angle = _heading(own[: moved + 1]) - (own[moved // 2, column] if column else 0.0)
            square = round(angle / math.pi * 2) * math.pi / 2
            headings[action] = square if abs(angle - square) < 0.1 else angle
        self.steering = {"relative_to": relative_to, "headings": headings, "deadzone": 0.0, "analog": True}
        self.session.ask("steer_by", **self.steering)
        ahead = -math.sin(angle := _heading(late)), 0.0, -math.cos(angle)
        part, full = (self.play([Run(1.5, (ahead[0] * each, 0.0, ahead[2] * each))]) for each in (_PART_PUSH, 1.0))
        share = math.dist(part[-1], part[-quarter]) / max(math.dist(full[-1], full[-quarter]), 1e-6)
        self.steering |= (
            {"analog": False}
            if share > 0.93
            else {"deadzone": max(0.0, round((_PART_PUSH - share) / (1 - share), 2))}
        )
        self.session.ask("steer_by", **self.steering)


def _heading(rows: Floats) -> float:
    """As Godot measures a yaw, from -Z."""
    return math.atan2(rows[0, 0] - rows[-1, 0], rows[0, 2] - rows[-1, 2])


def _sorted_out(tried: Mapping[str, Floats]) -> dict[str, str]:
    """A direction keeps the player going along the ground, and a jump takes it up and no further."""
    found, walks = dict[str, str](), dict[str, float]()
    for action, rows in tried.items():
        steps, rise = np.hypot(*np.diff(rows[:, [0, 2]], axis=0).T), float(rows[:, 1].max() - rows[0, 1])
        if rise > 0.15 and steps.sum() < rise and rise < 50:
            found.setdefault("jump", action)
        elif rows[:, 3].mean() > 0.9 and steps.sum() > 0.2 and steps[-len(steps) // 5 :].mean() > 0.7 * steps.max():
            walks[action] = _heading(rows[: len(rows) // 3]) - rows[0, 4]
    first = min(walks.values(), key=lambda angle: abs(turn_between(0.0, angle)), default=0.0)
    for action, angle in walks.items():
        found.setdefault(DIRECTIONS[round(turn_between(first, angle) / math.pi * 2) % 4], action)
    return found
