"""Random rows of rooms, with doors, keys, drops, checkpoints and deaths, and their answers by brute force."""

import math
import random
from typing import NamedTuple

from helpers.scenes import block

LENGTH = 7.0
DROP = 3.0
PLAYER = {"responsive": True, "jump_height": 1, "can_grab": False, "can_mantle": False}
SLOTS = [(2.0, -2.5), (5.0, 2.5), (5.0, -2.5), (2.0, 2.5)]  # at the sides, so that each can be walked round


def turned(document, degrees, shift, order):
    """The same level turned about the vertical, shifted, and with its lists in another order."""
    sin, cos = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))

    def placed(point):
        x, y, z = point
        return [x * cos + z * sin + shift[0], y + shift[1], z * cos - x * sin + shift[2]]

    def body(entry):
        return entry | {"position": placed(entry["position"]), "rotation": [0, degrees, 0]}

    def marker(entry):
        if "bounds" not in entry:
            return entry | {"position": placed(entry["position"])}
        x0, y0, z0, x1, y1, z1 = entry["bounds"]
        corners = list(zip(*(placed((x, y, z)) for x in (x0, x1) for y in (y0, y1) for z in (z0, z1))))
        return entry | {"position": placed(entry["position"]), "bounds": [*map(min, corners), *map(max, corners)]}

    result = document | {"spawn": {"position": placed(document["spawn"]["position"])}}
    for key, move in (("bodies", body), ("volumes", body), ("markers", marker)):
        result[key] = [move(entry) for entry in document.get(key, ())]
        random.Random(order).shuffle(result[key])
    return result


class Thing(NamedTuple):
    kind: str  # finish, gem, key, lock, lever, reset, checkpoint or spikes
    name: str
    room: int
    flag: str = ""


class State(NamedTuple):
    room: int
    progress: frozenset  # the flags that are on, and the names of the keys and locks that have acted
    checkpoint: tuple  # a room, and the progress that it has saved
    touched: frozenset  # the markers


class Rooms:
    def __init__(self, seed):
        rng = random.Random(seed)
        self.count = rng.randint(3, 5)
        self.start = rng.randrange(self.count)
        self.restarts = rng.random() < 0.3
        self.things = []
        self.ways = []  # between each room and the next: a kind, and a flag
        self._add(rng, "finish", room=rng.choice([0, self.count - 1]))
        for number in range(self.count - 1):
            away = "drop east" if number >= self.start else "drop west"
            kind = rng.choice(["open", "locked", "locked", "opens", "shuts", away])
            self.ways.append((kind, f"door {number}"))
            near = number if number >= self.start else number + 1
            if kind == "locked":
                self._add(rng, "lock", f"door {number}", near)
                if rng.random() < 0.8:
                    self._add(rng, "key", room=rng.choice([self.start, near, None]))
            elif kind in ("opens", "shuts"):
                self._add(rng, "lever", f"door {number}", rng.choice([near, None]))
                if rng.random() < 0.25:
                    self._add(rng, "reset", f"door {number}")
        for kind, most in (("gem", 2), ("checkpoint", 2), ("spikes", 2)):
            for _ in range(rng.randint(0, most)):
                self._add(rng, kind)

    def _add(self, rng, kind, flag="", room=None):
        room = rng.randrange(self.count) if room is None else room
        if sum(thing.room == room for thing in self.things) < len(SLOTS):
            self.things.append(Thing(kind, f"{kind} {len(self.things)}", room, flag))

    # The level

    def document(self):
        floors = [0.0]
        for kind, _ in self.ways:
            floors.append(floors[-1] + {"drop east": -DROP, "drop west": DROP}.get(kind, 0.0))
        low, high, end = min(floors) - 1, max(floors) + 4, self.count * LENGTH
        bodies = [block(LENGTH * room, low, -3.5, LENGTH * (room + 1), y, 3.5) for room, y in enumerate(floors)]
        bodies += [block(-1, low, -4.5, end + 1, high, -3.5), block(-1, low, 3.5, end + 1, high, 4.5)]
        bodies += [block(-1, low, -3.5, 0, high, 3.5), block(end, low, -3.5, end + 1, high, 3.5)]
        for number, (kind, flag) in enumerate(self.ways, 1):
            if kind in ("locked", "opens", "shuts"):
                x = number * LENGTH
                exists = {"when" if kind == "shuts" else "unless": [flag]}
                bodies.append(block(x - 0.2, floors[number], -3.5, x + 0.2, high, 3.5, **exists))
        lists = {"bodies": bodies, "volumes": [], "markers": []}
        for room, y in enumerate(floors):
            for thing, (x, z) in zip((thing for thing in self.things if thing.room == room), SLOTS):
                key, entry = self._entry(thing, room * LENGTH + x, y, z)
                lists[key].append(entry)
        spawn = {"position": [(self.start + 0.5) * LENGTH, floors[self.start], 0]}
        death = "restart" if self.restarts else "continue"
        return {"format": 1, "player": PLAYER, "spawn": spawn, "death": death, **lists}

    def _entry(self, thing, x, y, z):
        of_markers = {"finish": {"finish": True}, "gem": {}, "key": {"gives": {"key": 1}}}
        if thing.kind in of_markers:
            return "markers", {"name": thing.name, "position": [x, y + 0.5, z], **of_markers[thing.kind]}
        more = {
            "lock": {"takes": {"key": 1}, "sets": thing.flag},
            "lever": {"sets": thing.flag},
            "reset": {"clears": thing.flag},
            "checkpoint": {"checkpoint": True},
            "spikes": {"hazard": True},
        }[thing.kind]
        entry = block(x - 0.4, y, z - 0.4, x + 0.4, y + 0.3, z + 0.4, name=thing.name, **more)
        return "bodies" if thing.kind == "spikes" else "volumes", entry

    # Brute force

    def _can_pass(self, number, progress, eastward):
        kind, flag = self.ways[number]
        if kind.startswith("drop"):
            return eastward == (kind == "drop east")
        return kind == "open" or (flag in progress) != (kind == "shuts")

    def _after(self, state, thing):
        progress = state.progress
        keys = sum(name.startswith("key") for name in progress) - sum(name.startswith("lock") for name in progress)
        if thing.kind == "spikes":
            room, saved = state.checkpoint
            return state._replace(room=room, progress=saved if self.restarts else progress)
        if thing.kind == "checkpoint":
            return state._replace(checkpoint=(thing.room, progress if self.restarts else None))
        if thing.kind == "lock" and keys and thing.name not in progress:
            return state._replace(progress=progress | {thing.name, thing.flag})
        if thing.kind in ("lever", "reset"):
            return state._replace(
                progress=progress | {thing.flag} if thing.kind == "lever" else progress - {thing.flag}
            )
        if thing.kind == "key":
            return state._replace(progress=progress | {thing.name}, touched=state.touched | {thing.name})
        return state

    def _states_from(self, first):
        states = [first]
        seen = {first}
        for state in states:
            onward = [self._after(state, thing) for thing in self.things if thing.room == state.room]
            if state.room < self.count - 1 and self._can_pass(state.room, state.progress, eastward=True):
                onward.append(state._replace(room=state.room + 1))
            if state.room > 0 and self._can_pass(state.room - 1, state.progress, eastward=False):
                onward.append(state._replace(room=state.room - 1))
            states += [after for after in dict.fromkeys(onward) if after not in seen]
            seen.update(onward)
        return states

    def _markers_from(self, state):
        rooms = {later.room for later in self._states_from(state)}
        return {
            thing.name for thing in self.things if thing.room in rooms and thing.kind in ("finish", "gem", "key")
        }

    def answers(self):
        """The markers that can be reached, whether there is a soft-lock, and the markers that are missable."""
        first = State(self.start, frozenset(), (self.start, frozenset()), frozenset())
        reachable = self._markers_from(first)
        finish = self.things[0].name
        has_soft_lock = False
        missable = set()
        for state in self._states_from(first) if finish in reachable else ():
            left = self._markers_from(state)
            if finish in left:
                missable |= reachable - left - state.touched
            else:
                has_soft_lock = True
        return reachable, has_soft_lock, missable


def answers_in(reach_map):
    """The same three answers, as a search gave them."""
    return (
        {result.marker.name for result in reach_map.markers if result.reachable},
        any(trap.soft_lock for trap in reach_map.traps),
        {result.marker.name for result in reach_map.markers if result.missable},
    )
