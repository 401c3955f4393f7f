"""Turns the targets of a map's entities into flags and relays.

Firing a name turns on the flag of that name. It stays on for good, unless something that it fires comes back by
itself, as a door with a wait does. It then lasts as long as the slowest of those needs.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from sandbox.formats import limits
from sandbox.formats.native.behaviours import LONGEST_WAIT
from sandbox.formats.quake.keys import class_of, has_flag, is_item, name_in, number_of, origin_of
from sandbox.formats.quake.spawn_flags import Door, Explosive, SecretDoor
from sandbox.formats.quake.syntax import Entity
from sandbox.geometry.vec import Bounds, clamp, touching, union
from sandbox.physics.logic import Condition, Signal

PULSE = 0.2  # seconds for which a teleporter acts after it is fired
TRIGGERS = ("trigger_once", "trigger_multiple", "trigger_secret", "trigger_onlyregistered")
_RELAYS = ("trigger_relay", "target_relay", "target_delay")
KEYS = {"item_key1": "silver key", "item_key2": "gold key"}
_KEY_BITS = {Door.GOLD_KEY: "gold key", Door.SILVER_KEY: "silver key"}  # A door with both asks for the first.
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
    """A signal that is given without a touch, once a condition holds."""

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
    """Says which flags each of a map's entities waits for and sets, and gathers the relays that those need."""

    def __init__(self, entities: Sequence[Entity], boxes: Mapping[int, Bounds], game: int) -> None:
        """Take the entities that are in the game, and the boxes round their brushes by their ids."""
        self._entities = entities
        self._boxes = boxes
        self._game = game
        self._relays: dict[object, Relay] = {}
        self._linked = dict(self._link_doors())
        self._named: dict[str, list[Entity]] = defaultdict(list)
        self._firing: dict[str, list[Entity]] = defaultdict(list)
        for entity in entities:
            self._named[self.name_of(entity)].append(entity)
            self._firing[self._target_of(entity)].append(entity)
        self._killed = {name_in(entity, "killtarget", self._game) for entity in entities} - {""}
        self._lasts: dict[str, float] = {}  # seconds, for each name whose flag goes off again
        self._counted_firings: dict[int, list[str]] = {}  # the flags of an entity's first, second and later firings

    @property
    def relays(self) -> list[Relay]:
        return list(self._relays.values())

    def name_of(self, entity: Entity) -> str:
        """Return the name by which an entity is fired. Linked doors share the last one that any of them has."""
        names = (name_in(leaf, "targetname", self._game) for leaf in reversed(self.linked(entity)))
        return next(filter(None, names), "")

    def _target_of(self, entity: Entity) -> str:
        """Return the name that an entity fires. In Quake, an entity that removes others fires none."""
        if class_of(entity).startswith(_FIRES_NOTHING):
            return ""
        if self._game == 1 and name_in(entity, "killtarget", self._game):
            return ""
        return name_in(entity, "target", self._game)

    def linked(self, entity: Entity) -> Sequence[Entity]:
        """Return the doors that open with this one, itself included."""
        return self._linked.get(id(entity), (entity,))

    def _link_doors(self) -> Iterator[tuple[int, list[Entity]]]:
        """Yield the id of each door that may be linked, with the chain of doors that it is in."""
        doors = [door for door in self._entities if class_of(door) == "func_door" and id(door) in self._boxes]
        done: set[int] = set()
        for place, first in enumerate(doors):
            is_alone = has_flag(first, Door.DONT_LINK) if self._game == 1 else not first.properties.get("team")
            if is_alone or id(first) in done:
                continue
            chain = [first]
            for door in doors[place + 1 :]:
                if id(door) not in done and self._joins(door, chain[-1]):
                    chain.append(door)
            for door in chain:
                done.add(id(door))
                yield id(door), chain

    def _joins(self, door: Entity, last: Entity) -> bool:
        """Tell whether a door joins a chain. In Quake it must touch the last door, and elsewhere share its team."""
        if self._game == 1:
            return touching(self._boxes[id(last)], self._boxes[id(door)])
        return door.properties.get("team") == last.properties.get("team")

    # How long flags last

    def returns_after(self, entity: Entity, seconds: float) -> None:
        """Say that an entity is back this long after it is fired. All must be told before any flag is asked for."""
        names = [self.name_of(entity)]
        for name in names:  # The list grows as the firings are followed back.
            if name and seconds > self._lasts.get(name, 0.0):
                self._lasts[name] = min(seconds, LONGEST_WAIT)
                # What fires it must go off again too, so that it can be fired a second time.
                names += [self.name_of(source) for source in self._firing[name] if not self._fires_once(source)]
            seconds = PULSE

    def _fires_once(self, entity: Entity) -> bool:
        can_repeat = class_of(entity).startswith(("trigger_multiple", "func_button", "func_door", *_RELAYS))
        return not can_repeat or number_of(entity, "wait") < 0

    def _kept(self, flag: str, name: str, entity: Entity) -> str:
        """Return a flag that comes on with this one and stays on, even if the flag of `name` does not."""
        if name not in self._lasts:
            return flag
        self._relay(entity, Condition((flag,)), Signal((f"{flag}, once",)))
        return f"{flag}, once"

    def _relay(self, entity: Entity, exists: Condition | None, sets: Signal | None, assumed: str = "") -> None:
        """Add a relay, unless it sets nothing or there is one like it."""
        if sets:
            self._relays.setdefault((exists, sets, assumed), Relay(entity, exists, sets, assumed))

    # What an entity waits for

    def fired(self, entity: Entity, for_good: bool = True) -> str:
        """Return the flag that is on when an entity has been fired, or nothing if it has no name."""
        name = self.name_of(entity)
        return self._kept(name, name, entity) if name and for_good else name

    def toggles(self, entity: Entity) -> None:
        """Say that each firing turns an entity round. All must be told before any flag is asked for."""
        if not all(map(self._fires_once, self._firing[self.name_of(entity)])):
            self.returns_after(entity, PULSE)

    def toggled(self, entity: Entity) -> Condition:
        """Return the condition that holds after an odd number of firings of an entity."""
        name = self.name_of(entity)
        if not self._firing[name]:
            return Condition((name,))
        is_on = f"{name}, toggled"
        for source in self._firing[name]:
            firing = _fired_by(name, source)
            answered = f"{firing}, answered"  # It keeps one firing from turning the entity round twice.
            self._relay(entity, Condition((firing,), (answered, is_on)), Signal((is_on, answered)))
            self._relay(entity, Condition((firing, is_on), (answered,)), Signal((answered,), clears=(is_on,)))
            if not self._fires_once(source):
                self._relay(entity, Condition((answered,), (firing,)), Signal((), clears=(answered,)))
        return Condition((is_on,))

    def is_counted(self, key: str) -> bool:
        """Tell whether several doors need a key. Each uses one up, so such keys are a count and not a flag."""
        return self._lock_counts[key] > 1

    @cached_property
    def _lock_counts(self) -> Counter[str]:
        locks = {id(self.linked(entity)[0]): self.key_of(entity) for entity in self._entities}
        return Counter(filter(None, locks.values()))

    def unlocked(self, door: Entity) -> str:
        """Return the flag that is on once the player may open a locked door."""
        key = self.key_of(door)
        return f"the door at line {self.linked(door)[0].line} is unlocked" if self.is_counted(key) else key

    def pickup(self, item: Entity) -> Signal | None:
        """Return what picking an item up does."""
        signal = self.signal(item)
        key = KEYS.get(class_of(item), "")
        if not self.is_counted(key):
            return signal
        return replace(signal or Signal(()), gives=((key, 1),))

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
        return self._game != 1 or not has_flag(self.linked(door)[0], Door.DONT_LINK)

    def linked_box(self, door: Entity) -> Bounds:
        """Return the box round a door and those that open with it."""
        return union(self._boxes[id(leaf)] for leaf in self.linked(door))

    def shot(self, entity: Entity) -> str:
        """Return a flag that stands for a shot at an entity, which the player is assumed to make."""
        first = self.linked(entity)[0]
        flag = f"line {first.line} is shot"
        self._relay(first, None, Signal((flag,)), f"{class_of(first)} at line {first.line}: it must be shot")
        return flag

    def is_shootable(self, entity: Entity) -> bool:
        """Tell whether a shot sets an entity off."""
        kind = class_of(entity)
        is_named = bool(self.name_of(entity))
        if kind == "func_door_secret":
            always_shoot = SecretDoor.ALWAYS_SHOOT if self._game == 1 else SecretDoor.QUAKE_2_ALWAYS_SHOOT
            return not is_named or has_flag(entity, always_shoot)
        if kind == "func_explosive":
            return not is_named and not has_flag(entity, Explosive.TRIGGER_SPAWN)
        if kind.startswith("trigger_") and (self._game > 1 or kind == "trigger_onlyregistered"):
            return False
        return any(number_of(leaf, "health") > 0 for leaf in self.linked(entity))

    def survives(self, entity: Entity, more: Condition | None = None) -> Condition | None:
        """Return a condition that holds while `more` does and the entity has not been removed."""
        name = name_in(entity, "targetname", self._game)
        condition = more or Condition()
        if name in self._killed:
            condition = replace(condition, unless=(*condition.unless, f"{name} removed"))
        return condition if condition.flags else None

    # What an entity fires

    def signal(self, entity: Entity, delay: float = 0.0) -> Signal | None:
        """Return the flags that an entity turns on when it fires. Only names that bear on movement count."""
        target = self._target_of(entity)
        delay = clamp(delay + self._delay_of(entity), 0.0, LONGEST_WAIT)
        lasting = self._lasting_flags(entity)
        if not self._matters(target):
            return Signal(lasting, None, delay) if lasting else None
        flags = [target]
        by_this_entity = _fired_by(target, entity)
        lasts = self._lasts.get(target)
        if lasts and lasting:
            # A signal has one duration, so a relay turns on the flags that must outlast this one.
            self._relay(entity, Condition((by_this_entity,)), Signal(lasting))
            return Signal((target, by_this_entity), lasts, delay)
        is_spent = self._fires_once(entity) and target in self._lasts
        if is_spent or any(map(self._counts, self._named[target])) or self._leads_to_counter(target):
            flags.append(by_this_entity)
        return Signal((*lasting, *flags), lasts, delay)

    def _delay_of(self, entity: Entity) -> float:
        kind = class_of(entity)
        if kind == "target_delay":
            return number_of(entity, "delay") or number_of(entity, "wait", 1.0)
        if kind == "func_door" and self._game == 3:
            return 0.0
        return number_of(entity, "delay")

    def _lasting_flags(self, entity: Entity) -> tuple[str, ...]:
        """Return the flags that an entity turns on for good: for what it removes, and for the key that it is."""
        kind = class_of(entity)
        killed = name_in(entity, "killtarget", self._game)
        flags = []
        if self._matters(killed):
            flags.append(f"{killed} removed")
        key = KEYS.get(kind, kind if kind.startswith("key_") else "")
        if key and not self.is_counted(key):
            flags.append(key)
        return tuple(flags)

    def _matters(self, name: str) -> bool:
        """Tell whether anything of this name bears on movement."""
        return bool(name) and any(map(_bears_on_movement, self._named[name]))

    def _counts(self, entity: Entity) -> bool:
        """Tell whether an entity acts differently on a second firing, as a counter or a toggle does."""
        kind = class_of(entity)
        if kind == "func_door":
            return has_flag(entity, Door.TOGGLE)
        if kind == "func_wall":
            return self._game == 2
        return kind == "trigger_counter"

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
        """Return the condition under which a touch sets an entity off.

        One that fires once is spent afterward, which matters if its flag does not last.
        """
        target = self._target_of(entity)
        more = more or Condition()
        if target in self._lasts and self._fires_once(entity) and self.signal(entity):
            more = replace(more, unless=(self._kept(_fired_by(target, entity), target, entity),))
        return self.survives(entity, more)

    def add_relays(self) -> None:
        """Add a relay for everything that fires without being touched."""
        for entity in self._entities:
            kind = class_of(entity)
            name = self.name_of(entity)
            sets = self.signal(entity)
            if not sets or is_item(entity):
                continue
            if kind.startswith("monster_"):
                self._assume(entity, self._entrance(entity), sets, "it must be killed")
            elif kind == "trigger_counter":
                if name and self._firing[name]:
                    self._relay(entity, self._counted(entity), sets)
            elif kind == "trigger_always":
                self._relay(entity, None, sets)
            elif kind.startswith((*TRIGGERS, *_RELAYS, *_DOORS, "func_button", "func_explosive", "trigger_key")):
                if name:
                    self._pass_on(entity, sets)
                if self.is_shootable(entity):
                    self._assume(entity, None, sets, "it must be shot")

    def _pass_on(self, entity: Entity, sets: Signal) -> None:
        """Add the relay by which an entity fires its target when it is fired. A trigger_key also needs its item."""
        needs = [self.fired(entity, self._fires_once(entity))]
        key = entity.properties.get("item", "").lower()
        if key and class_of(entity) == "trigger_key":
            needs.append(key)
        self._relay(entity, self.survives(entity, Condition(tuple(needs))), sets)

    def _assume(self, entity: Entity, when: Condition | None, sets: Signal, deed: str) -> None:
        """Add a relay for a deed that the player may do whenever it suits, so what it fires does not run out."""
        self._relay(entity, when, replace(sets, lasts=None), f"{class_of(entity)} at line {entity.line}: {deed}")

    # Counters

    def _counted(self, counter: Entity) -> Condition | None:
        """Return the condition under which a counter has been fired often enough."""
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
        first = _fired_by(target, source)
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
        """Return when a monster can be killed. One that waits in a teleporter must be brought in first."""
        for entity in self._entities:
            if class_of(entity) == "trigger_teleport" and self.name_of(entity) and self._holds(entity, monster):
                return Condition((self.fired(entity),))
        return None

    def is_for_monsters(self, teleporter: Entity) -> bool:
        """Tell whether a monster starts inside a teleporter."""
        return any(
            class_of(entity).startswith("monster_") and self._holds(teleporter, entity) for entity in self._entities
        )

    def _holds(self, trigger: Entity, monster: Entity) -> bool:
        """Tell whether a monster starts inside a trigger."""
        origin = origin_of(monster)
        box = self._boxes.get(id(trigger))
        if not origin or not box:
            return False
        x, y, z = origin
        return touching(box, (x - 16, y - 16, z - 24, x + 16, y + 16, z + 32))


def _fired_by(name: str, source: Entity) -> str:
    """Return the flag that says that this particular entity has fired a name."""
    return f"{name}, by line {source.line}"


def _bears_on_movement(entity: Entity) -> bool:
    kind = class_of(entity)
    return is_item(entity) or (kind.startswith(("func_", "trigger_", *_RELAYS)) and "illusionary" not in kind)
