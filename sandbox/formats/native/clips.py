"""Reads and writes animation clips. A file that replaces the bundled clips need only give what it changes."""

from pathlib import Path
from typing import Any

from sandbox.formats.json_document import JsonNode, read_json, text_in
from sandbox.player.clips import JOINTS, NEEDS_EVENT, Clip, Clips, Event, Pose, bundled_clips
from sandbox.records import field_values

_MOST_KEYS = 1000


def load_clips(path: Path) -> Clips:
    """Read a clips file. Raises InputError."""
    root = read_json(path)
    root.check_format()
    return read_clips(root.fields(("format", "clips"), ("clips",))["clips"])


def read_clips(node: JsonNode) -> Clips:
    """Read an object of clips by name. Each is laid over the bundled clip of that name."""
    bundled = bundled_clips()
    return {name: _read_clip(clip, bundled[name]) for name, clip in node.fields(bundled).items()}


def _read_clip(node: JsonNode, base: Clip) -> Clip:
    """Read a clip. What it leaves out comes from `base`, whose events are stretched to the new length."""
    fields = node.fields(("length", "loop", "events", "keys"))
    length = fields["length"].number(0.001, 600) if "length" in fields else base.length
    events = [Event(event.time / base.length * length, event.name) for event in base.events]
    if "events" in fields:
        events = [_read_event(item, length) for item in fields["events"].items(_MOST_KEYS)]
    if base.name in NEEDS_EVENT and not events:
        node.fail("this clip needs an event, or its state would never end")
    keys = dict(map(_read_key, fields["keys"].items(_MOST_KEYS, 1))) if "keys" in fields else dict(base.keys)
    loop = fields["loop"].flag() if "loop" in fields else base.loop
    if base.events and base.loop and not loop:
        node.fail("this clip must loop, or its state would never end")
    return Clip(base.name, length, loop, tuple(sorted(events)), tuple(sorted(keys.items())))


def _read_event(node: JsonNode, length: float) -> Event:
    fields = node.fields(("time", "name"), ("time",))
    return Event(fields["time"].number(0, length), text_in(fields, "name"))


def _read_key(node: JsonNode) -> tuple[float, Pose]:
    fields = node.fields(("phase", "pose"), ("phase", "pose"))
    joints = fields["pose"].fields(JOINTS)
    phase = fields["phase"].number(0, 1)
    pose = tuple(joints[joint].number(-360, 360) if joint in joints else 0.0 for joint in JOINTS)
    return phase, pose


def write_clips(clips: Clips) -> dict[str, Any]:
    """Return clips as JSON values. Their poses are left out where they are the bundled ones."""
    written = {}
    for name, clip in clips.items():
        entry: dict[str, Any] = {"length": clip.length, "loop": clip.loop}
        entry["events"] = [field_values(event) for event in clip.events]
        if clip.keys != bundled_clips()[name].keys:
            entry["keys"] = [{"phase": phase, "pose": dict(zip(JOINTS, pose))} for phase, pose in clip.keys]
        written[name] = entry
    return written
