"""Turns the targets of a map's entities into flags and relays.

Firing a name turns on the flag of that name. It stays on for good, unless something that it fires comes back by
itself, as a door with a wait does. It then lasts as long as the slowest of those needs.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from sandbox.formats import limits
from sandbox.formats.native.behaviours import LONGEST_WAIT
from sandbox.formats.quake.keys import class_of, has_flag, is_item, number_of, origin_of
from sandbox.formats.quake.syntax import Entity
from sandbox.geometry.vec import Bounds, clamp, touching, union
from sandbox.physics.logic import Condition, Signal

PULSE = 0.2  # seconds for which a teleporter acts after it is fired
TRIGGERS = ("trigger_once", "trigger_multiple", "trigger_secret", "trigger_onlyregistered")
_RELAYS = ("trigger_relay", "target_relay", "target_delay")
_KEYS = {"item_key1": "silver key", "item_key2": "gold key"}
_KEY_BITS = {8: "gold key", 16: "silver key"}  # A door with both asks for the first.
MOST_REPEATS = 32  # firings of one entity that a counter can count
_FIRES_NOTHING = (
    "path_",
    "info_",
    "light",
    "func_train",
    "func_plat",
    "trigger_push",
    "misc_teleporter",
    "target_push",
)
_DOORS = ("func_door", "func_door_secret")


@dataclass(frozen=True, slots=True)
class Relay:
    entity: Entity  # that it stands for
    exists: Condition | None
    sets: Signal
    assumed: str = ""


@dataclass(frozen=True, slots=True)
class Repeat:
    """A further touch of a button or a trigger, which a counter counts."""

    exists: Condition | None
    sets: Signal


class EntityWiring:
    def __init__(self, entities: Sequence[Entity], boxes: Mapping[int, Bounds], game: int) -> None:
        """The entities are those that are in the game. `boxes` are round their brushes, by their ids."""
        self._entities, self._boxes, self._game = entities, boxes, game
        self._relays: dict[object, Relay] = {}
        self._linked = dict(self._link_doors())
        self._named: dict[str, list[Entity]] = defaultdict(list)
        self._firing: dict[str, list[Entity]] = defaultdict(list)
        for entity in entities:
            self._named[self.name_of(entity)].append(entity)
            self._firing[self._target_of(entity)].append(entity)
        self._killed = {self._text(each, "killtarget") for each in entities} - {""}
        self._lasts: dict[str, float] = {}
        self._counted_firings: dict[int, list[str]] = {}  # the flags of an entity's first, second and later firings

    @property
    def relays(self) -> list[Relay]:
        return list(self._relays.values())

    def _text(self, entity: Entity, key: str) -> str:
        value = entity.properties.get(key, "")
        return value.lower() if self._game > 1 else value

    def name_of(self, entity: Entity) -> str:
        names = (self._text(each, "targetname") for each in reversed(self.linked(entity)))
        return next(filter(None, names), "")

    def _target_of(self, entity: Entity) -> str:
        """In Quake, an entity that removes others fires none."""
        idle = class_of(entity).startswith(_FIRES_NOTHING) or (self._game == 1 and self._text(entity, "killtarget"))
        return "" if idle else self._text(entity, "target")

    def linked(self, entity: Entity) -> Sequence[Entity]:
        """The doors that open with this one."""
        return self._linked.get(id(entity), (entity,))

    def _link_doors(self) -> Iterator[tuple[int, list[Entity]]]:
        """Quake links a door to each later one that touches the last in its chain. The others go by `team`."""
        doors = [each for each in self._entities if class_of(each) == "func_door" and id(each) in self._boxes]
        done: set[int] = set()
        for at, first in enumerate(doors):
            chain, team = [first], first.properties.get("team")
            if id(first) in done or (has_flag(first, 4) if self._game == 1 else not team):
                continue
            for door in (each for each in doors[at + 1 :] if id(each) not in done):
                beside = touching(self._boxes[id(chain[-1])], self._boxes[id(door)])
                chain += [door] * (beside if self._game == 1 else door.properties.get("team") == team)
            done.update(map(id, chain))
            yield from ((id(each), chain) for each in chain)

    # How long flags last

    def returns_after(self, entity: Entity, seconds: float) -> None:
        """Say that an entity is back this long after it is fired. All must be told before any flag is asked for."""
        names = [self.name_of(entity)]
        for name in names:
            if name and seconds > self._lasts.get(name, 0.0):
                self._lasts[name] = min(seconds, LONGEST_WAIT)
                # What fires it must go off again too, so that it can be fired a second time.
                names += [self.name_of(each) for each in self._firing[name] if not self._fires_once(each)]
            seconds = PULSE

    def _fires_once(self, entity: Entity) -> bool:
        kind = class_of(entity)
        return number_of(entity, "wait") < 0 or not kind.startswith(
            ("trigger_multiple", "func_button", "func_door", *_RELAYS)
        )

    def _kept(self, flag: str, name: str, entity: Entity) -> str:
        """A flag that comes on with this one, and stays on."""
        if name not in self._lasts:
            return flag
        self._relay(entity, Condition((flag,)), Signal((f"{flag}, once",)))
        return f"{flag}, once"

    def _relay(self, entity: Entity, exists: Condition | None, sets: Signal | None, assumed: str = "") -> None:
        if sets:
            self._relays.setdefault((exists, sets, assumed), Relay(entity, exists, sets, assumed))

    # What an entity waits for

    def fired(self, entity: Entity, for_good: bool = True) -> str:
        """The flag that is on when it has been fired, or nothing if it has no name."""
        name = self.name_of(entity)
        return self._kept(name, name, entity) if name and for_good else name

    def toggled(self, entity: Entity) -> Condition:
        """It holds after one firing, and not after two.

        Later firings, and those of one switch, are not followed.
        """
        once, firings = self.fired(entity), self._firings(self.name_of(entity), entity)
        if len(firings) < 2:
            return Condition((once,))
        self._relay(entity, Condition(firings, at_least=2), Signal((f"{once}, twice",)))
        return Condition((once,), (f"{once}, twice",))

    def _firings(self, name: str, entity: Entity) -> tuple[str, ...]:
        return tuple(
            self._kept(f"{name}, by line {each.line}", name, entity) for each in self._firing[name] if name
        )

    def key_of(self, door: Entity) -> str:
        """Name the key that opens a door. Linked doors need none if the first of them opens for anyone."""
        if self._game != 1 or class_of(door) != "func_door":
            return ""
        doors = self.linked(door)
        if not self.name_of(door) and not self.is_shootable(door):
            doors = doors[:1]
        return next((key for leaf in doors for bit, key in _KEY_BITS.items() if has_flag(leaf, bit)), "")

    def opens_for_anyone(self, door: Entity) -> bool:
        """Tell whether a door has a field that opens it. In Quake, one that refuses to be linked gets none."""
        if class_of(door) != "func_door" or self.name_of(door) or self.key_of(door) or self.is_shootable(door):
            return False
        return self._game != 1 or not has_flag(self.linked(door)[0], 4)

    def linked_box(self, door: Entity) -> Bounds:
        """Return the box round a door and those that open with it."""
        return union(self._boxes[id(leaf)] for leaf in self.linked(door))

    def shot(self, entity: Entity) -> str:
        """A flag that stands for a shot at it."""
        first = self.linked(entity)[0]
        flag = f"line {first.line} is shot"
        self._relay(first, None, Signal((flag,)), f"{class_of(first)} at line {first.line}: it must be shot")
        return flag

    def is_shootable(self, entity: Entity) -> bool:
        kind, named = class_of(entity), bool(self.name_of(entity))
        if kind == "func_door_secret":
            return not named or has_flag(entity, 16 if self._game == 1 else 1)
        if kind == "func_explosive":
            return not named and not has_flag(entity, 1)
        if kind.startswith("trigger_") and (self._game > 1 or kind == "trigger_onlyregistered"):
            return False
        return any(number_of(each, "health") > 0 for each in self.linked(entity))

    def survives(self, entity: Entity, more: Condition | None = None) -> Condition | None:
        """Adds that it has not been removed."""
        name, more = self._text(entity, "targetname"), more or Condition()
        found = replace(more, unless=(*more.unless, f"{name} removed")) if name in self._killed else more
        return found if found.flags else None

    # What an entity fires

    def signal(self, entity: Entity, delay: float = 0.0) -> Signal | None:
        """Only names that bear on movement count."""
        kind, target, killed = class_of(entity), self._target_of(entity), self._text(entity, "killtarget")
        if kind == "target_delay":
            delay += number_of(entity, "delay") or number_of(entity, "wait", 1.0)
        elif kind != "func_door" or self._game < 3:
            delay += number_of(entity, "delay")
        kept = [f"{killed} removed"] * any(map(_matters, self._named[killed] if killed else ()))
        kept += [_KEYS.get(kind, kind)] * (kind in _KEYS or kind.startswith("key_"))
        flags = [target] * any(map(_matters, self._named[target] if target else ()))
        own = f"{target}, by line {entity.line}"
        once = self._fires_once(entity) and target in self._lasts
        if flags and (once or any(map(self._counts, self._named[target])) or self._leads_to_counter(target)):
            flags.append(own)
        delay, lasts = clamp(delay, 0.0, LONGEST_WAIT), self._lasts.get(target) if flags else None
        if lasts and kept:
            self._relay(entity, Condition((own,)), Signal(tuple(kept)))
            return Signal(tuple(dict.fromkeys((*flags, own))), lasts, delay)
        return Signal((*kept, *flags), lasts, delay) if kept or flags else None

    def _counts(self, entity: Entity) -> bool:
        kind = class_of(entity)
        toggles = (kind == "func_door" and has_flag(entity, 32)) or (kind == "func_wall" and self._game == 2)
        return kind == "trigger_counter" or toggles

    def _leads_to_counter(self, name: str) -> bool:
        """Tell whether firing a name fires a counter, at once or through other entities."""
        names = [name]
        for fired in names:
            for entity in self._named[fired]:
                if class_of(entity) == "trigger_counter":
                    return True
                onward = self._target_of(entity)
                if onward and onward not in names and not self._fires_once(entity):
                    names.append(onward)
        return False

    def armed(self, entity: Entity, more: Condition | None = None) -> Condition | None:
        """When a touch sets it off.

        One that fires once is spent afterward, which matters if its flag does not last.
        """
        target, more = self._target_of(entity), more or Condition()
        if target in self._lasts and self._fires_once(entity) and self.signal(entity):
            more = replace(more, unless=(self._kept(f"{target}, by line {entity.line}", target, entity),))
        return self.survives(entity, more)

    def add_relays(self) -> None:
        """For all that fires without being touched."""
        for entity in self._entities:
            kind, name, sets = class_of(entity), self.name_of(entity), self.signal(entity)
            if not sets or is_item(entity):
                continue
            if kind.startswith("monster_"):
                self._assume(entity, self._entrance(entity), sets, "it must be killed")
            elif kind == "trigger_counter":
                self._relay(entity, self._counted(entity), sets) if self._firing[name] and name else None
            elif kind == "trigger_always":
                self._relay(entity, None, sets)
            elif kind.startswith((*TRIGGERS, *_RELAYS, *_DOORS, "func_button", "func_explosive", "trigger_key")):
                key = (entity.properties.get("item", "").lower(),) * (kind == "trigger_key")
                if name:
                    when = Condition((self.fired(entity, self._fires_once(entity)), *filter(None, key)))
                    self._relay(entity, self.survives(entity, when), sets)
                if self.is_shootable(entity):
                    self._assume(entity, None, sets, "it must be shot")

    def _assume(self, entity: Entity, when: Condition | None, sets: Signal, deed: str) -> None:
        """The player may do it whenever it suits, so what it fires does not run out."""
        self._relay(entity, when, replace(sets, lasts=None), f"{class_of(entity)} at line {entity.line}: {deed}")

    # Counters

    def _counted(self, counter: Entity) -> Condition | None:
        name = self.name_of(counter)
        count = round(number_of(counter, "count", 2))
        firings = self._all_firings(name, min(count, MOST_REPEATS), 0)
        if count > len(firings):
            never = f"{name}, {count} times"  # Nothing sets this, and a remark says so.
            return self.survives(counter, Condition((*firings, never)))
        return self.survives(counter, Condition(firings, at_least=count if 0 < count < len(firings) else 0))

    def _all_firings(self, name: str, most: int, depth: int) -> tuple[str, ...]:
        """List a flag for each time that a name can be fired, up to `most` for each entity that fires it."""
        flags: list[str] = []
        for source in self._firing[name]:
            flags += self._firings_by(source, most, depth)
        return tuple(dict.fromkeys(flags))

    def _firings_by(self, source: Entity, most: int, depth: int) -> list[str]:
        """List the flags of an entity's firings in order, and add relays for those that need no touch."""
        target = self._target_of(source)
        first = f"{target}, by line {source.line}"
        flags = self._counted_firings.setdefault(id(source), [self._kept(first, target, source)])
        if self._fires_once(source) or self.key_of(source) or len(flags) >= most or depth > limits.NESTING:
            return flags
        flags += [f"{first}, {times} times" for times in range(len(flags) + 1, most + 1)]
        sets = self.signal(source)
        delay = sets.delay if sets else 0.0
        if self.is_shootable(source):
            self._assume(source, None, Signal(tuple(flags[1:]), None, delay), "it must be shot")
        if name := self.name_of(source):
            causes = self._all_firings(name, most, depth + 1)
            for times in range(2, min(most, len(causes)) + 1):
                fired_again = self.survives(source, Condition(causes, at_least=times))
                self._relay(source, fired_again, Signal((flags[times - 1],), None, delay))
        return flags

    def repeats(self, entity: Entity, rest: float, delay: float) -> Iterator[Repeat]:
        """Yield the touches after the first that are counted. Each must wait `rest` seconds after the last."""
        for before, after in pairwise(self._counted_firings.get(id(entity), ())):
            ready = f"{before}, and ready"
            self._relay(entity, Condition((before,)), Signal((ready,), None, clamp(rest, 0.0, LONGEST_WAIT)))
            yield Repeat(self.survives(entity, Condition((ready,))), Signal((after,), None, delay))

    # Monsters

    def _entrance(self, monster: Entity) -> Condition | None:
        """One that waits in a teleporter cannot be killed before that has brought it in."""
        waiting = (each for each in self._entities if class_of(each) == "trigger_teleport" and self.name_of(each))
        teleporter = next((each for each in waiting if self._holds(each, monster)), None)
        return Condition((self.fired(teleporter),)) if teleporter else None

    def is_for_monsters(self, teleporter: Entity) -> bool:
        return any(
            class_of(each).startswith("monster_") and self._holds(teleporter, each) for each in self._entities
        )

    def _holds(self, trigger: Entity, monster: Entity) -> bool:
        origin, box = origin_of(monster), self._boxes.get(id(trigger))
        if not origin or not box:
            return False
        x, y, z = origin
        return touching(box, (x - 16, y - 16, z - 24, x + 16, y + 16, z + 32))


def _matters(entity: Entity) -> bool:
    kind = class_of(entity)
    return is_item(entity) or (kind.startswith(("func_", "trigger_", *_RELAYS)) and "illusionary" not in kind)
