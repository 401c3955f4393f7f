"""Animation clips as data."""

import json
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

# Degrees, except `drop`: how far the hips sink, as a share of the height. Limbs swing forward for positive angles.
JOINTS = (
    "drop",
    "lean",
    "left_hip",
    "left_knee",
    "right_hip",
    "right_knee",
    "left_shoulder",
    "left_elbow",
    "right_shoulder",
    "right_elbow",
    "spread",
)
# The state machine leaves these clips only on an event, so each must have one.
NEEDS_EVENT = ("run", "walk", "begin_jump", "land", "climb")

Pose = tuple[float, ...]  # one value for each of JOINTS


@dataclass(frozen=True, slots=True, order=True)
class Event:
    time: float
    name: str = ""


def mix(first: Pose, second: Pose, share: float) -> Pose:
    return tuple(a + (b - a) * share for a, b in zip(first, second))


@dataclass(frozen=True)
class Clip:
    name: str
    length: float
    loop: bool
    events: tuple[Event, ...]
    keys: tuple[tuple[float, Pose], ...]  # in order of phase, which runs from 0 to 1

    def pose(self, time: float) -> Pose:
        phase = time / self.length
        keys = self.keys
        if self.loop:
            keys = ((keys[-1][0] - 1, keys[-1][1]), *keys, (keys[0][0] + 1, keys[0][1]))
        after = bisect_right([key[0] for key in keys], phase)
        if after in (0, len(keys)):
            return keys[max(after - 1, 0)][1]
        (start, first), (end, second) = keys[after - 1], keys[after]
        return mix(first, second, (phase - start) / (end - start))


Clips = Mapping[str, Clip]


def pose_of(joints: Mapping[str, float]) -> Pose:
    """Joints that are not named are at zero."""
    return tuple(float(joints.get(joint, 0.0)) for joint in JOINTS)


@cache
def bundled_clips() -> Clips:
    clips = json.loads((files("sandbox.player") / "clips.json").read_text("utf-8"))["clips"]
    return {
        name: Clip(
            name,
            clip["length"],
            clip["loop"],
            tuple(Event(**event) for event in clip["events"]),
            tuple((float(key["phase"]), pose_of(key["pose"])) for key in clip["keys"]),
        )
        for name, clip in clips.items()
    }
