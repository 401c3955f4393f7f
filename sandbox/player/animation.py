"""Playing clips and fading the facing. Both fire the events that drive the state machine."""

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
        """Return the present pose, blended with that of the clip that is being left."""
        pose = clips[self.clip].pose(self.time)
        if self.leaving is None or self.age >= BLEND_TIME:
            return pose
        return mix(self.leaving.pose(clips), pose, self.age / BLEND_TIME)

    def switched(self, clips: Clips, name: str) -> "ClipPlayback":
        """Return the playback that begins a clip. A loop that is already playing carries on."""
        if name == self.clip and clips[name].loop:
            return self
        time = 0.0
        if name in STRIDES and self.clip in STRIDES:
            time = self.time / clips[self.clip].length * clips[name].length
        # One blend may be interrupted by another, but the record of them must not grow.
        older = None
        if self.leaving and self.age < BLEND_TIME:
            older = ClipPlayback(self.leaving.clip, self.leaving.time, self.leaving.age)
        return ClipPlayback(name, time, 0.0, ClipPlayback(self.clip, self.time, self.age, older))

    def advanced(self, clips: Clips, dt: float) -> tuple["ClipPlayback", Event | None]:
        """Return the playback a tick later, and the event that fired in that tick."""
        clip = clips[self.clip]
        time = self.time + dt
        reached = time + ON_TIME
        fired = None
        for event in clip.events:
            is_passed = self.time + ON_TIME < event.time <= reached
            is_at_start = event.time == 0 and self.age == 0
            is_passed_in_next_loop = clip.loop and event.time + clip.length <= reached
            if is_passed or is_at_start or is_passed_in_next_loop:
                fired = event
        if reached >= clip.length:
            time = max(0.0, reached % clip.length - ON_TIME) if clip.loop else clip.length
        leaving = self.leaving if self.age < BLEND_TIME else None
        return ClipPlayback(self.clip, time, self.age + dt, leaving), fired


@tick_record
class Fade:
    """A turn of the facing in progress, in radians and seconds."""

    start: float
    end: float
    length: float
    time: float = 0.0

    def advanced(self, dt: float) -> "Fade":
        """Return the fade a tick later."""
        return Fade(self.start, self.end, self.length, self.time + dt)

    @property
    def done(self) -> bool:
        return self.time + ON_TIME >= self.length

    @property
    def angle(self) -> float:
        if self.done:
            return self.end
        return turn_between(0.0, self.start + turn_between(self.start, self.end) * self.time / self.length)
