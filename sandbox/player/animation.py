"""Playing clips and fading the facing. Both fire the events that drive the state machine."""

from dataclasses import replace

from sandbox.geometry.vec import turn_between
from sandbox.player.clips import Clips, Event, Pose, mix
from sandbox.records import tick_record

BLEND_TIME = 0.1  # seconds over which one clip gives way to the next
STRIDES = ("walk", "run")  # clips that hand their phase to each other
ON_TIME = 1e-9  # an event this close ahead has come: ticks add up to a hair less than the time that they make


@tick_record
class ClipPlayback:
    """A clip in progress, and the pose that it is blending in over."""

    clip: str = "idle"
    time: float = 0.0
    age: float = 0.0  # seconds since it began, which a loop does not wrap
    leaving: "ClipPlayback | None" = None

    def pose(self, clips: Clips) -> Pose:
        pose = clips[self.clip].pose(self.time)
        if self.leaving is None or self.age >= BLEND_TIME:
            return pose
        return mix(self.leaving.pose(clips), pose, self.age / BLEND_TIME)

    def switched(self, clips: Clips, name: str) -> "ClipPlayback":
        """Begin a clip. A loop that is already playing carries on."""
        if name == self.clip and clips[name].loop:
            return self
        stride = name in STRIDES and self.clip in STRIDES
        time = self.time / clips[self.clip].length * clips[name].length if stride else 0.0
        # One blend may be interrupted by another, but the record of them must not grow.
        older = replace(self.leaving, leaving=None) if self.leaving and self.age < BLEND_TIME else None
        return ClipPlayback(name, time, 0.0, ClipPlayback(self.clip, self.time, self.age, older))

    def advanced(self, clips: Clips, dt: float) -> tuple["ClipPlayback", Event | None]:
        """A tick later, and the event that fired in that tick."""
        clip = clips[self.clip]
        time, fired = self.time + dt, None
        for event in clip.events:
            passed = self.time + ON_TIME < event.time <= time + ON_TIME or not (event.time or self.age)
            if passed or (clip.loop and event.time + clip.length <= time + ON_TIME):
                fired = event
        if time + ON_TIME >= clip.length:
            time = max(0.0, (time + ON_TIME) % clip.length - ON_TIME) if clip.loop else clip.length
        return ClipPlayback(self.clip, time, self.age + dt, self.leaving if self.age < BLEND_TIME else None), fired


@tick_record
class Fade:
    """A turn of the facing in progress, in radians and seconds."""

    start: float
    end: float
    length: float
    time: float = 0.0

    @property
    def done(self) -> bool:
        return self.time + ON_TIME >= self.length

    @property
    def angle(self) -> float:
        if self.done:
            return self.end
        return turn_between(0.0, self.start + turn_between(self.start, self.end) * self.time / self.length)
