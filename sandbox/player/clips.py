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
    """A moment in a clip, at which the state machine may change state."""

    time: float
    name: str = ""


def mix(first: Pose, second: Pose, share: float) -> Pose:
    """Return the pose that lies this share of the way from the first to the second."""
    return tuple(a + (b - a) * share for a, b in zip(first, second))


@dataclass(frozen=True)
class Clip:
    """An animation, made of key poses and events."""

    name: str
    length: float
    loop: bool
    events: tuple[Event, ...]
    keys: tuple[tuple[float, Pose], ...]  # in order of phase, which runs from 0 to 1

    def pose(self, time: float) -> Pose:
        """Return the pose at this many seconds into the clip."""
        phase = time / self.length
        keys = self.keys
        first_phase, first_pose = keys[0]
        last_phase, last_pose = keys[-1]
        if self.loop:
            keys = ((last_phase - 1, last_pose), *keys, (first_phase + 1, first_pose))
        following = bisect_right([key_phase for key_phase, _ in keys], phase)
        if following == 0:
            return last_pose if self.loop else first_pose
        if following == len(keys):
            return first_pose if self.loop else last_pose
        start, start_pose = keys[following - 1]
        end, end_pose = keys[following]
        return mix(start_pose, end_pose, (phase - start) / (end - start))


Clips = Mapping[str, Clip]


def pose_of(joints: Mapping[str, float]) -> Pose:
    """Return the pose with these angles, in which the joints that are not named are at zero."""
    return tuple(float(joints.get(joint, 0.0)) for joint in JOINTS)


@cache
def bundled_clips() -> Clips:
    """Return the clips that come with Ledgelab, by name."""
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
