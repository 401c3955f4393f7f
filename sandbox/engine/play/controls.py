"""Finds a game's player, when it first answers to input, and what each input action does to it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sandbox.analysis.explore.seam import Anchor
from sandbox.engine.play.game import WIDE_FLOOR, Restores, Run, RunningGame, Steering
from sandbox.errors import InputError, did_you_mean
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import turn_between

DIRECTIONS = ("forward", "left", "back", "right")  # Each is a quarter turn from the last.
_STOCK_ACTIONS = ("ui_up", "ui_left", "ui_down", "ui_right", "ui_accept", "ui_select")  # of Godot's own template
_YAW_COLUMNS = {"camera": 4, "player": 5, "world": None}
_LONGEST_OPENING = 60.0  # seconds for which a cutscene may hold the player
_MOST_CANDIDATES = 4
_NUDGE = 0.25  # seconds for which an action is held to see whether it moves the player at all
_TRIAL = 1.0  # seconds for which it is held to see what it does
_TELEPORT = 2.5  # metres in one tick
_TURNED = 0.2  # radians


@dataclass(frozen=True)
class Controls:
    """What a game's actions do."""

    named: Mapping[str, str]  # the action for each direction, and for "jump" if there is one
    buttons: tuple[str, ...]  # the other actions that are safe to press


class _Finder:
    """Tries actions on test ground, and drops each that ends the play."""

    def __init__(self, game: RunningGame, ignored: Sequence[str]) -> None:
        self._game = game
        listed = [action for action in game.facts.actions if not action.startswith("ui_")]
        self.actions = [action for action in (*listed, *_STOCK_ACTIONS) if action not in ignored]

    def trial(self, run: Run, restores: Restores) -> Floats | None:
        """Return the rows of a run from rest, or None if its action ends the play or moves the player elsewhere."""
        game = self._game
        ending = game.place(Anchor(game.test_origin), restores)
        rows, later_ending = game.play([run, Run(0.05)])
        is_moved = len(rows) > 1 and np.linalg.norm(np.diff(rows[:, :3], axis=0), axis=1).max() > _TELEPORT
        if not (ending or later_ending or is_moved):
            return rows
        self.actions = [action for action in self.actions if action not in run.buttons]
        if ending or later_ending:
            self.begin()
        return None

    def begin(self) -> None:
        """Start the level again, with the test ground built and the player saved on it."""
        game = self._game
        game.restart()
        game.build([WIDE_FLOOR])
        game.place(Anchor(game.test_origin), Restores.NOTHING)
        game.save_rest()

    def find_player(self) -> str:
        """Return an action that moves the player, once some body answers to one."""
        game = self._game
        game.build([WIDE_FLOOR])
        waited = 0.0
        while waited < _LONGEST_OPENING:
            candidates = dict.fromkeys((game.facts.player, *game.facts.players[:_MOST_CANDIDATES]))
            for candidate in candidates:
                if action := self._moving_action(candidate):
                    return action
            waited += len(candidates) * max(len(self.actions), 1) * (_NUDGE + 0.2)
        cause = "no input action was seen to move the player"
        if game.facts.mouse_scripts:
            cause += ", whose script asks whether the mouse is captured, and without a window it never is"
        else:
            cause += f" in {_LONGEST_OPENING:g} s; name the player in godot.player, or give godot.start"
        raise InputError(f"{game.project.path}: {cause}")

    def _moving_action(self, candidate: str) -> str:
        game = self._game
        spawn = game.facts.foot
        game.opening = replace(game.opening, player=candidate)
        if candidate != game.facts.player:
            game.choose_player(candidate)
            game.facts = replace(game.facts, foot=spawn)
        for action in list(self.actions):
            rows = self.trial(Run(_NUDGE, buttons=(action,)), Restores.NOTHING)
            if rows is not None and _travel(rows) > 0.02:
                resting = self.trial(Run(_NUDGE), Restores.NOTHING)
                if resting is not None and math.dist(_shift(rows), _shift(resting)) > 0.02:
                    return action
        return ""

    def ready_frame(self, action: str) -> int:
        """Return the frame at which the player first answers to an action, or has come down to the ground."""
        game = self._game
        game.restart()
        first = game.facts.frame
        game.build([WIDE_FLOOR])
        game.place(Anchor(game.test_origin), Restores.NOTHING)
        for attempt in range(round(_LONGEST_OPENING / _NUDGE)):
            before = game.ask("choose_player", player=game.facts.player)["frame"]
            rows, _ = game.play([Run(_NUDGE, buttons=(action,))])
            if len(rows) and _travel(rows) > 0.02:
                return first if attempt == 0 else int(before) + len(rows)
        raise InputError(f"{game.project.path}: the player answered to {action!r} once, and not after a new start")


def find_controls(game: RunningGame, given: Mapping[str, str], ignored: Sequence[str]) -> Controls:
    """Find the player and its actions, and leave the game knowing how to start and steer it."""
    game.restart()
    for action in (*given.values(), *ignored):
        if action not in game.facts.actions:
            hint = did_you_mean(action, game.facts.actions)
            raise InputError(f"{game.project.path}: the game has no action {action!r}; {hint}")
    if game.facts.mouse_scripts:
        game.opening = replace(game.opening, mouse_scripts=game.facts.mouse_scripts)
        game.relaunch()
    finder = _Finder(game, ignored)
    moving_action = finder.find_player()
    game.opening = replace(game.opening, ready=finder.ready_frame(moving_action))
    finder.begin()
    resting = finder.trial(Run(_TRIAL), Restores.ALL)
    trials = {}
    for action in list(finder.actions):
        rows = finder.trial(Run(_TRIAL, buttons=(action,)), Restores.ALL)
        if rows is not None:
            trials[action] = rows
    walks = {action: rows for action, rows in trials.items() if _is_walk(rows)}
    relative_to = min(_YAW_COLUMNS, key=lambda frame: _misfit(walks, frame))
    # A walk toward a following camera may end with the camera swinging round, so a good start will do.
    walks |= {action: rows for action, rows in trials.items() if _is_walk(rows[: len(rows) // 2])}
    if len(given.keys() & set(DIRECTIONS)) == len(DIRECTIONS):
        walks = {given[name]: trials[given[name]] for name in DIRECTIONS if given[name] in trials}
    named = _name_directions(walks, relative_to)
    if len(named) < len(DIRECTIONS):
        lacking = ", ".join(name for name in DIRECTIONS if name not in named)
        cause = f"no input action was seen to move the player {lacking}; name its actions in godot.actions"
        raise InputError(f"{game.project.path}: {cause}")
    headings = {action: _snapped(_early_heading(walks[action], relative_to)) for action in named.values()}
    jumps = [action for action, rows in trials.items() if _is_jump(rows)]
    if jump := given.get("jump") or next(iter(jumps), ""):
        named["jump"] = jump
    steering = Steering(relative_to, headings, _mouse_turn(finder, game, relative_to, resting))
    game.steer_by(steering)
    others = [action for action in trials if action not in named.values() and action not in walks]
    buttons = [action for action in others if not action.startswith("ui_") and not _turns(trials[action], resting)]
    return Controls(named, tuple(buttons))


def _shift(rows: Floats) -> tuple[float, float]:
    return float(rows[-1, 0] - rows[0, 0]), float(rows[-1, 2] - rows[0, 2])


def _travel(rows: Floats) -> float:
    return math.hypot(*_shift(rows))


def _is_walk(rows: Floats) -> bool:
    """Return whether a run keeps the player going along the ground."""
    strides = np.hypot(*np.diff(rows[:, [0, 2]], axis=0).T)
    late = strides[len(strides) * 3 // 4 : len(strides) * 9 // 10]
    is_level = np.ptp(rows[:, 1]) < 0.15
    return bool(is_level and strides.sum() > 0.2 and late.mean() > 0.7 * strides.max())


def _is_jump(rows: Floats) -> bool:
    rise = float(rows[:, 1].max() - rows[0, 1])
    return rise > 0.15 and _travel(rows) < rise


def _turns(rows: Floats, resting: Floats | None) -> bool:
    """Return whether a run turns the camera or the body more than standing still does."""
    if resting is None:
        return False
    return any(abs(turn_between(resting[-1, column], rows[-1, column])) > _TURNED for column in (4, 5))


def _heading(rows: Floats, first: int, last: int, frame: str, yaw_row: int) -> float:
    """Return the direction of travel between two rows, as Godot measures a yaw, in a frame of reference."""
    column = _YAW_COLUMNS[frame]
    yaw = rows[yaw_row, column] if column else 0.0
    return math.atan2(rows[first, 0] - rows[last, 0], rows[first, 2] - rows[last, 2]) - float(yaw)


def _early_heading(rows: Floats, frame: str) -> float:
    moved = int(np.argmax(np.hypot(*(rows - rows[0]).T[[0, 2]]) > 0.03))
    return _heading(rows, 0, moved, frame, 0)


def _snapped(angle: float) -> float:
    square = round(angle / math.pi * 2) * math.pi / 2
    return square if abs(angle - square) < 0.15 else angle


def _misfit(walks: Mapping[str, Floats], frame: str) -> float:
    """Return how badly a frame of reference explains the walks. In the right one they are square and steady."""
    misfit = 0.0
    for rows in walks.values():
        early = _early_heading(rows, frame)
        first = len(rows) * 8 // 10
        late = _heading(rows, first, len(rows) * 9 // 10, frame, first)
        misfit += abs(early - round(early / math.pi * 2) * math.pi / 2) + abs(turn_between(early, late))
    # The camera is the usual choice, and wins where nothing tells the frames apart.
    return misfit + (0.0 if frame == "camera" else 0.01)


def _name_directions(walks: Mapping[str, Floats], frame: str) -> dict[str, str]:
    angles = {action: _early_heading(rows, frame) for action, rows in walks.items()}
    forward = min(angles.values(), key=lambda angle: abs(turn_between(0.0, angle)), default=0.0)
    named: dict[str, str] = {}
    for action, angle in angles.items():
        quarter_turns = round(turn_between(forward, angle) / math.pi * 2)
        named.setdefault(DIRECTIONS[quarter_turns % 4], action)
    return named


def _mouse_turn(finder: _Finder, game: RunningGame, frame: str, resting: Floats | None) -> float:
    """Return the radians for each pixel by which the mouse turns a first-person player, or else zero."""
    column = _YAW_COLUMNS[frame]
    if not game.facts.is_first_person or column is None or resting is None:
        return 0.0
    ticks = 5
    pixels = 4
    rows = finder.trial(Run(ticks / game.rate, mouse=pixels), Restores.ALL)
    if rows is None:
        return 0.0
    turn = turn_between(rows[0, column], rows[-1, column]) / (ticks * pixels)
    return turn if abs(turn) > 1e-4 else 0.0
