"""Works out what the entities of Quake, Quake 2 and Quake 3 do. Lengths are in the map's own units and axes."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from sandbox.formats.native.behaviours import FASTEST, LONGEST_WAIT
from sandbox.formats.quake.keys import (
    class_of,
    direction_of,
    has_flag,
    is_item,
    name_in,
    number_of,
    origin_of,
    yaw_of,
)
from sandbox.formats.quake.movers import Movers
from sandbox.formats.quake.presence import Presence
from sandbox.formats.quake.spawn_flags import Explosive, Item, Rotating, Trigger, Wall, Water
from sandbox.formats.quake.syntax import Entity
from sandbox.formats.quake.wiring import KEYS, MOST_REPEATS, PULSE, TRIGGERS, EntityWiring
from sandbox.geometry.vec import ZERO, Bounds, Vec, add, centre_of, clamp, grown, norm, scale, sub, vec
from sandbox.physics.effects import Effect
from sandbox.physics.logic import Condition, Signal
from sandbox.physics.motion import Motion

GRAVITY = 800.0
_FOOT = 24.0  # how far below a player's origin its feet are
_TOP_SPEED = 2000.0
_STEP = 18.0
# These tables give a value for each game: Quake, Quake 2 and Quake 3.
_BUTTON_WAITS = {1: 1.0, 2: 3.0, 3: 1.0}
_TRIGGER_WAITS = {1: 0.2, 2: 0.2, 3: 0.5}
_TELEPORT_LIFTS = {1: 27.0, 2: 10.0, 3: 1.0}  # how far above its destination a player arrives
_TELEPORT_SPEEDS = {1: 300.0, 2: 0.0, 3: 400.0}
_TOUCH = 2.0  # within which a button or a locked door is touched
_ITEM_WIDTH = 32  # in Quake
_ITEM_HEIGHT = 56
_BOXED_ITEMS = ("item_health", "item_shells", "item_spikes", "item_rockets", "item_cells", "item_weapon")
_SOLID = (
    "worldspawn", "func_group", "func_detail", "func_wall", "func_button", "func_static", "func_bossgate",
    "func_explosive", "func_breakable", "func_object", "func_conveyor", "func_pendulum", "func_geo",
)  # fmt: skip
_NOT_SOLID = ("trigger_", "func_areaportal", "func_killbox", "func_ladder", "func_mirror")
_PAD = (-32.0, -32.0, -24.0, 32.0, 32.0, -16.0)
_SOLID_POINTS = {
    (1, "misc_explobox"): (0.0, 0.0, 0.0, 32.0, 32.0, 64.0),
    (1, "misc_explobox2"): (0.0, 0.0, 0.0, 32.0, 32.0, 32.0),
    (2, "misc_explobox"): (-16.0, -16.0, 0.0, 16.0, 16.0, 40.0),
    (2, "misc_teleporter"): _PAD,
    (2, "misc_teleporter_dest"): _PAD,
}
_NOT_MODELLED = {
    "func_pendulum": "it swings in the game, and stands still here",
    "func_conveyor": "it carries the player along in the game, and not here",
    "func_object": "it falls in the game, and stays where it was built here",
    "func_ladder": "it cannot be climbed here",
    "trigger_gravity": "it does not change gravity here",
    "func_timer": "it fires nothing here",
}


@dataclass(frozen=True, slots=True)
class EntityRole:
    """What an entity becomes in the level, and the reason that is shown for it."""

    role: str
    why: str
    motion: Motion | None = None
    effect: Effect | None = None
    shift: Vec = ZERO  # from where it was built to where the game starts it
    box: Bounds | None = None  # what the player must touch, for a point
    assumed: str = ""  # what it waits for in the game, if no flag stands for that
    absent: bool = False  # it is not in the game at all, so that no rule brings it back
    exists: Condition | None = None
    sets: Signal | None = None  # for an item
    is_solid_box: bool = False  # the box round its brushes blocks the player, and is not drawn


@dataclass(frozen=True, slots=True)
class Part:
    """A box that an entity brings beside its brushes. With no effect it is solid."""

    box: Bounds
    effect: Effect | None = None
    exists: Condition | None = None


def _shot_away(trigger: Entity) -> str:
    """Name the flag that is on once a solid trigger has been shot out of the way."""
    return f"line {trigger.line} is shot"


class Entities:
    """Says what each of one map's entities is and does, by the conventions of its game."""

    def __init__(
        self,
        entities: Sequence[Entity],
        boxes: Mapping[int, Bounds],
        world_boxes: Sequence[Bounds],
        game: int,
        to_world: Callable[[Vec], Vec],
    ) -> None:
        """Take the boxes round the entities' brushes by their ids, and those round the world's brushes."""
        self._game = game
        self._to_world = to_world
        self._presence = Presence(entities, game)
        self._all = [entity for entity in entities if not self._presence.is_absent(entity)]
        self._named = {name_in(entity, "targetname", game): entity for entity in reversed(self._all)}
        self.gravity = GRAVITY
        if entities and game > 1:
            self.gravity = max(number_of(entities[0], "gravity", GRAVITY), 1.0)
        self.wiring = EntityWiring(self._all, boxes, game)
        self._movers = Movers(
            self.wiring, game, to_world, self._target_of, self._presence.is_deathmatch, world_boxes
        )
        for entity in self._all:
            if id(entity) in boxes and self.wiring.name_of(entity):
                self._note_return(entity, boxes[id(entity)])
        self.wiring.add_relays()

    def _note_return(self, entity: Entity, box: Bounds) -> None:
        """Tell the wiring how soon a teleporter or a door is back as it was after it has been fired."""
        kind = class_of(entity)
        if kind == "trigger_teleport" and self._game == 1 and not self.wiring.is_for_monsters(entity):
            self.wiring.returns_after(entity, PULSE)
        elif self._movers.toggles(entity) or (
            self._game == 2 and kind == "func_wall" and has_flag(entity, Wall.TOGGLE)
        ):
            self.wiring.toggles(entity)
        elif kind in ("func_door", "func_door_secret"):
            motion = self._movers.opening(entity, box).motion
            if motion and motion.wait < LONGEST_WAIT:
                self.wiring.returns_after(entity, motion.legs[0] + motion.wait)

    def _target_of(self, entity: Entity) -> Entity | None:
        name = name_in(entity, "target", self._game)
        return self._named.get(name) if name else None

    def entity_role(self, entity: Entity, box: Bounds | None) -> EntityRole | None:
        """Return what an entity is, or None for brushes of an unknown class. `box` is round its brushes."""
        if self._presence.is_absent(entity):
            mode = "deathmatch" if self._presence.is_deathmatch else "a new single-player game"
            return EntityRole("ignore", f"it is absent from {mode}", absent=True)
        if entity.properties.get("_omitbrushes", "0") not in ("0", ""):
            return EntityRole("ignore", "it has _omitbrushes", absent=True)
        role: EntityRole | None
        if class_of(entity) in ("trigger_teleport", "misc_teleporter"):
            role = self._teleporter(entity)
        elif box:
            role = self._brushes(entity, box)
        else:
            role = self._point(entity)
        if role is None or role.role == "switch":  # A switch's condition already allows for its removal.
            return role
        return replace(role, exists=self.wiring.survives(entity, role.exists))

    def _brushes(self, entity: Entity, box: Bounds) -> EntityRole | None:
        """Return what an entity with brushes is, or None if its class is not known."""
        kind = class_of(entity)
        if kind.startswith("trigger_") and (trigger := self._trigger(entity, box)):
            return trigger
        if kind == "func_door_rotating":
            return EntityRole("ignore", "a hinged door is taken as open", assumed="it turns on a hinge")
        if kind in self._movers.kinds:
            moving = self._movers.kinds[kind](entity, box)
            return EntityRole("mover" if moving.motion else "solid", moving.why, moving.motion, shift=moving.shift)
        if self._game == 2 and kind in ("func_wall", "func_explosive", "func_object"):
            return self._switched_wall(entity)
        if kind == "func_water":
            shift = self._movers.travel(entity, box, 0.0) if has_flag(entity, Water.START_OPEN) else ZERO
            return EntityRole("water", "a liquid", effect=Effect(water=True), shift=shift)
        if "illusionary" in kind:
            return EntityRole("scenery", "it is drawn, but is not solid")
        if kind.startswith(_NOT_SOLID):
            return EntityRole("ignore", "it is not solid")
        return EntityRole("solid", "its brushes are solid") if kind.startswith(_SOLID) else None

    def _switched_wall(self, entity: Entity) -> EntityRole:
        """Read one of Quake 2's walls that can appear or go."""
        wiring = self.wiring
        kind = class_of(entity)
        flag = wiring.fired(entity)
        is_wall = kind == "func_wall"
        starts_on = is_wall and has_flag(entity, Wall.START_ON)
        if is_wall:
            is_hidden = has_flag(entity, Wall.TRIGGER_SPAWN | Wall.TOGGLE) and not starts_on
        else:
            is_hidden = has_flag(entity, Explosive.TRIGGER_SPAWN)
        if is_hidden and not flag:
            return EntityRole("ignore", "it appears only when it is triggered, and has no name")
        if is_hidden:
            exists = wiring.toggled(entity) if is_wall and has_flag(entity, Wall.TOGGLE) else Condition((flag,))
            return EntityRole("solid", "it appears when it is triggered", exists=exists)
        if kind == "func_explosive" or (starts_on and flag):
            exists = Condition(unless=(flag or wiring.shot(entity),))
            return EntityRole("solid", "it stands until it is triggered or shot", exists=exists)
        return EntityRole("solid", "its brushes are solid")

    def _trigger(self, entity: Entity, box: Bounds) -> EntityRole | None:
        """Return what a trigger does, by its own class or that of what it fires, or None if it does nothing."""
        kind = class_of(entity)
        name = name_in(entity, "target", self._game)
        fired = {
            class_of(other): other
            for other in self._all
            if name and name_in(other, "targetname", self._game) == name
        }
        if kind == "trigger_changelevel" or "target_changelevel" in fired:
            return EntityRole("marker", "a level's exit")
        if kind == "trigger_hurt":
            return self._hurt_trigger(entity)
        if kind == "trigger_push":
            return self._push(entity, centre_of(box), 10.0)
        if "target_kill" in fired:
            return EntityRole("kill", "it fires a target_kill", effect=Effect(kill=True))
        if "target_teleporter" in fired:
            return self._teleporter(fired["target_teleporter"])
        if push := fired.get("target_push"):
            return self._push(push, origin_of(push) or ZERO, 1.0)
        if not kind.startswith(TRIGGERS):
            return None
        if self.wiring.is_shootable(entity):
            return self._shootable_trigger(entity)
        return self._touch_trigger(entity)

    def _hurt_trigger(self, entity: Entity) -> EntityRole | None:
        """Read a hurt trigger. After Quake, one may start off, and be switched by its name."""
        role = EntityRole("kill", "a hurt trigger", effect=Effect(kill=True))
        if self._game == 1:
            return role
        starts_off = has_flag(entity, Trigger.HURT_START_OFF)
        flag = self.wiring.fired(entity)
        if flag and (self._game == 3 or has_flag(entity, Trigger.HURT_TOGGLE)):
            return replace(role, exists=Condition((flag,)) if starts_off else Condition(unless=(flag,)))
        return None if starts_off else role

    def _touch_trigger(self, entity: Entity) -> EntityRole | None:
        """Read a trigger that fires when it is touched. Return None if nothing that it fires matters."""
        wiring = self.wiring
        sets = wiring.signal(entity)
        if not sets:
            return None
        untouchable = Trigger.NO_TOUCH if self._game == 1 else Trigger.NOT_PLAYER
        if self._game < 3 and has_flag(entity, untouchable):
            return EntityRole("ignore", "a trigger that the player cannot touch")
        enabled = None
        if self._game == 2 and has_flag(entity, Trigger.TRIGGERED) and wiring.name_of(entity):
            enabled = Condition((wiring.fired(entity),))
        return EntityRole("switch", "a trigger", effect=Effect(sets=sets), exists=wiring.armed(entity, enabled))

    def _shootable_trigger(self, entity: Entity) -> EntityRole:
        """Read a trigger with health, which is a solid box. One that fires only once goes when it is shot."""
        solid = EntityRole("solid", "a trigger with health is a solid box", is_solid_box=True)
        if class_of(entity) == "trigger_multiple" and number_of(entity, "wait") >= 0:
            return solid
        if self.wiring.signal(entity):
            return EntityRole("ignore", "it is taken as shot, which removes it")
        exists = Condition(unless=(_shot_away(entity),))
        return replace(solid, exists=exists, assumed="it must be shot if it is in the way")

    def parts(self, entity: Entity, box: Bounds | None) -> Iterator[Part]:
        """Yield the boxes that an entity brings beside its brushes, which `box` is round."""
        wiring = self.wiring
        kind = class_of(entity)
        origin = origin_of(entity)
        if origin and (solid := _SOLID_POINTS.get((self._game, kind))):
            yield Part((*add(origin, solid[:3]), *add(origin, solid[3:])), exists=wiring.survives(entity))
        if not box:
            return
        if wiring.is_shootable(entity):
            yield from self._shot_when_in_the_way(entity, box)
        elif kind == "func_button" and not (self._game == 2 and wiring.name_of(entity)):
            pressing = norm(self._movers.travel(entity, box, 4.0)) / abs(number_of(entity, "speed", 40.0))
            if sets := wiring.signal(entity, pressing):
                yield Part(grown(box, _TOUCH), Effect(sets=sets), wiring.armed(entity))
                rest = number_of(entity, "wait", _BUTTON_WAITS[self._game])
                yield from self._repeats(entity, grown(box, _TOUCH), rest, sets)
        elif kind == "func_door":
            yield from self._door_parts(entity, box)
        elif kind == "trigger_multiple":
            trigger = self._trigger(entity, box)
            if trigger and trigger.effect and trigger.effect.sets:
                rest = number_of(entity, "wait", _TRIGGER_WAITS[self._game])
                yield from self._repeats(entity, box, rest, trigger.effect.sets)

    def _shot_when_in_the_way(self, entity: Entity, box: Bounds) -> Iterator[Part]:
        """Yield a switch round the sides of a solid trigger that a shot removes. Its top can still be walked on."""
        if not class_of(entity).startswith(TRIGGERS) or not self._shootable_trigger(entity).exists:
            return
        x0, y0, _, x1, y1, _ = grown(box, _TOUCH)
        _, _, bottom, _, _, top = box
        switch_top = max(top - _STEP, (bottom + top) / 2)
        yield Part((x0, y0, bottom, x1, y1, switch_top), Effect(sets=Signal((_shot_away(entity),))))

    def _door_parts(self, door: Entity, box: Bounds) -> Iterator[Part]:
        """Yield the switches through which a door fires its target, and the one that stands for its field."""
        wiring = self.wiring
        field_flag = self._movers.field_flag(door)
        if field_flag and wiring.linked(door)[0] is door:
            yield Part(self._movers.door_field(door), Effect(sets=Signal((field_flag,))), wiring.survives(door))
        key = wiring.key_of(door)
        if wiring.is_counted(key) and wiring.linked(door)[0] is door:
            lock = Signal((wiring.unlocked(door),), takes=((key, 1),))
            is_shut = Condition(unless=(wiring.fired(door),)) if wiring.name_of(door) else None
            yield Part(grown(wiring.linked_box(door), _TOUCH), Effect(sets=lock), wiring.survives(door, is_shut))
        sets = wiring.signal(door)
        if not sets:
            return
        if key:
            touched = grown(wiring.linked_box(door), _TOUCH)
            yield Part(touched, Effect(sets=sets), wiring.armed(door, Condition((wiring.unlocked(door),))))
        elif wiring.opens_for_anyone(door):
            field = self._movers.door_field(door)
            yield Part(field, Effect(sets=sets), wiring.armed(door))
            if motion := self._movers.opening(door, box).motion:
                yield from self._repeats(door, field, motion.legs[0] + motion.wait, sets)

    def _repeats(self, entity: Entity, touched: Bounds, rest: float, first: Signal) -> Iterator[Part]:
        """Yield a switch for each further touch that a counter counts, with `rest` seconds between them."""
        for repeat in self.wiring.repeats(entity, rest, first.delay):
            yield Part(touched, Effect(sets=repeat.sets), repeat.exists)

    def not_modelled(self, entity: Entity) -> str:
        """Return how an entity differs from the game, if that could change where the player can get."""
        kind = class_of(entity)
        if kind == "func_water" and self.wiring.name_of(entity):
            return "it moves in the game when it is triggered, and stays here"
        if kind == "trigger_counter" and number_of(entity, "count") > MOST_REPEATS:
            return f"it counts at most {MOST_REPEATS} firings of one entity here"
        if kind == "func_rotating" and has_flag(entity, Rotating.X_AXIS | Rotating.Y_AXIS):
            return "it turns about a horizontal axis in the game, and stands still here"
        if kind == "trigger_push" and self._game < 3 and has_flag(entity, Trigger.PUSH_ONCE):
            return "it pushes once in the game, and every time here"
        key = KEYS.get(kind, "")
        if self.wiring.is_counted(key) and sum(class_of(other) == kind for other in self._all) > 1:
            return f"the player carries one {key} at a time in the game, and any number here"
        return _NOT_MODELLED.get(kind, "")

    def _point(self, entity: Entity) -> EntityRole:
        """Read an entity that has no brushes."""
        kind = class_of(entity)
        if kind.startswith("info_player_") and "intermission" not in kind:
            return EntityRole("spawn", "a player start", box=(-16.0, -16.0, -_FOOT, 16.0, 16.0, 32.0))
        if not is_item(entity):
            return EntityRole("ignore", "a point that does not bear on movement")
        sets = self.wiring.pickup(entity)
        if self._game > 1:
            appears_when_fired = self._game == 3 or has_flag(entity, Item.TRIGGER_SPAWN)
            flag = self.wiring.fired(entity) if appears_when_fired else ""
            exists = Condition((flag,)) if flag else None
            box = (-15.0, -15.0, -15.0, 15.0, 15.0, 15.0)
            return EntityRole("marker", "an item", box=box, exists=exists, sets=sets)
        low = -_FOOT if kind.startswith(("item_key", "item_artifact", "item_sigil")) else 0.0
        side = 0.0 if kind.startswith(_BOXED_ITEMS) else -16.0
        box = (side, side, low, side + _ITEM_WIDTH, side + _ITEM_WIDTH, low + _ITEM_HEIGHT)
        return EntityRole("marker", "an item", box=box, sets=sets)

    def floats(self, item: Entity) -> bool:
        """Tell whether an item stays in the air, and does not fall to the floor."""
        return self._game == 3 and has_flag(item, Item.SUSPENDED)

    def _velocity(self, velocity: Vec) -> Vec:
        """Return a velocity in metres and Ledgelab's axes, within the game's limit and Ledgelab's."""
        limited = self._to_world(vec(clamp(speed, -_TOP_SPEED, _TOP_SPEED) for speed in velocity))
        return vec(clamp(speed, -FASTEST, FASTEST) for speed in limited)

    def _push(self, entity: Entity, start: Vec, factor: float) -> EntityRole:
        """Read a push from `start`, whose `speed` is multiplied by `factor`.

        Only Quake 3 aims a push at a target, and its push triggers do nothing without one above them.
        """
        target = self._target_of(entity) if self._game == 3 else None
        apex = origin_of(target) if target else None
        if apex and apex[2] > start[2]:
            x, y, rise = sub(apex, start)
            time = math.sqrt(2 * rise / self.gravity)
            velocity = (x / time, y / time, self.gravity * time)
        elif self._game == 3 and class_of(entity) == "trigger_push":
            return EntityRole("ignore", "a push trigger with no target above it pushes no way")
        elif self._game < 3 and not yaw_of(entity) and direction_of(entity) == (1.0, 0.0, 0.0):
            return EntityRole("ignore", "a push trigger with no angle pushes no way")
        else:
            velocity = scale(direction_of(entity), factor * number_of(entity, "speed", 1000.0))
        return EntityRole("launch", "a push trigger", effect=Effect(launch=self._velocity(velocity)))

    def _teleporter(self, entity: Entity) -> EntityRole:
        """Read a teleporter, with the place, the facing and the speed that a player arrives with."""
        target = self._target_of(entity)
        origin = origin_of(target) if target else None
        if not target or not origin:
            return EntityRole("ignore", "a teleporter whose target names nothing")
        if self._game == 3 and class_of(entity) == "trigger_teleport" and has_flag(entity, Trigger.SPECTATOR):
            return EntityRole("ignore", "a teleporter for spectators")
        lift = _TELEPORT_LIFTS[self._game]
        if self._game == 1 and class_of(target) != "info_teleport_destination":
            lift = 0.0
        speed = _TELEPORT_SPEEDS[self._game]
        effect = Effect(
            teleport=self._to_world(add(origin, (0.0, 0.0, lift - _FOOT))),
            facing=(90 + yaw_of(target)) % 360,
            launch=self._velocity(scale(direction_of(target), speed)) if speed else None,
            sets=self.wiring.signal(entity),
        )
        flag = self.wiring.name_of(entity) if self._game == 1 else ""
        box = (-8.0, -8.0, 8.0, 8.0, 8.0, 24.0)
        return EntityRole(
            "teleport", "a teleporter", effect=effect, box=box, exists=Condition((flag,)) if flag else None
        )
