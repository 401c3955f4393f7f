"""Watches a running scene until the motion of each body that moves by itself is known."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sandbox.engine.session import Answer, Session
from sandbox.engine.tracks import TOLERANCE, fit_motion
from sandbox.formats.json_document import plain
from sandbox.formats.native.behaviours import write_motion

_WATCHES = (5, 19, 24, 48)  # further seconds for which it watches, until all that moves has been seen to repeat
_SETTLED = 0.3  # metres that a loose body may slip and still count as ground
_TILTED = 1e-4  # one minus the cosine of a tilt that counts
_COLUMNS = 5  # of a track: x, y, z, yaw and tilt


@dataclass
class Movements:
    """What was seen of a scene's bodies, by their paths."""

    motions: dict[str, Any] = field(default_factory=dict)  # as a level file has them
    doubts: dict[str, str] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)


def watch(session: Session, dump: Answer) -> Movements:
    """Let the scene run, and fit a motion to each body that moves."""
    nodes = {node["path"]: node for node in dump["nodes"]}
    rate = dump["tick_rate"]
    movements = Movements()
    has_platforms = any(node["type"] == "AnimatableBody3D" and node["kind"] for node in nodes.values())
    for round_number, seconds in enumerate(_WATCHES):
        is_first_round = round_number == 0
        seen = session.ask("watch", frames=seconds * rate)
        movements.left_out += seen["gone"]
        is_sure = not (is_first_round and has_platforms)  # A platform may wait before it starts.
        for path, track in seen["tracks"].items():
            if path in movements.left_out:
                continue
            if not _note_track(movements, nodes[path], track, rate, is_first_round):
                is_sure = False
        if is_sure:
            break
    return movements


def _note_track(movements: Movements, node: Answer, track: Answer, rate: int, is_first_round: bool) -> bool:
    """Record what a track shows of its body, and return whether enough of it has been seen."""
    path = node["path"]
    rows = np.vstack((np.zeros((track["first"], _COLUMNS)), track["rows"]))
    movements.doubts.pop(path, None)
    if node["kind"] == "rigid":
        if np.abs(rows[:, :3]).max() > _SETTLED:
            movements.left_out.append(path)
        return True
    tilts = rows[:, 4].max() > _TILTED
    if not tilts and np.abs(rows[:, :4]).max() <= TOLERANCE:
        return True
    fitted = fit_motion(rows[:, :4], 1 / rate)
    movements.motions[path] = plain(write_motion(fitted.motion))
    roams = node["type"] == "CharacterBody3D" and node["script"] and not fitted.is_sure
    if roams and not is_first_round:
        movements.left_out.append(path)
    if tilts:
        movements.doubts[path] = "it tilts in the game, and stays upright here"
    elif not fitted.is_sure:
        movements.doubts[path] = "it was not seen to repeat, so it stops where it was last seen"
    return fitted.is_sure
