"""The values of an entity's keys, as the games read them."""

import math

from sandbox.formats.quake.syntax import Entity
from sandbox.geometry.vec import Vec, vec

_ITEMS = ("item_", "weapon_", "ammo_", "key_", "holdable_")


def numbers(text: str) -> list[float]:
    try:
        found = [float(word) for word in text.split()]
    except ValueError:
        return []
    return found if all(abs(each) < 1e12 for each in found) else []


def class_of(entity: Entity) -> str:
    return entity.properties.get("classname", "").lower()


def origin_of(entity: Entity) -> Vec | None:
    found = numbers(entity.properties.get("origin", ""))
    return vec(found) if len(found) == 3 else None


def yaw_of(entity: Entity) -> float:
    return (
        numbers(entity.properties.get("angle", "")) or numbers(entity.properties.get("angles", ""))[1:] or [0.0]
    )[0]


def is_world(entity: Entity) -> bool:
    """Tell whether the compiler makes an entity's brushes part of the solid world, which the game never removes."""
    kind = class_of(entity)
    return kind.startswith(("worldspawn", "func_group", "func_detail")) and "illusionary" not in kind


def is_item(entity: Entity) -> bool:
    return class_of(entity).startswith(_ITEMS)


def number_of(entity: Entity, key: str, default: float = 0.0) -> float:
    """To the games, zero is the same as no value."""
    return (numbers(entity.properties.get(key, "")) or [0.0])[0] or default


def has_flag(entity: Entity, bit: int) -> bool:
    return bool(int(number_of(entity, "spawnflags")) & bit)


def direction_of(entity: Entity) -> Vec:
    """An angle of -1 is up, and -2 is down."""
    yaw, angles = yaw_of(entity), numbers(entity.properties.get("angles", ""))
    if yaw in (-1, -2):
        return 0.0, 0.0, 1.0 if yaw == -1 else -1.0
    pitch, yaw = math.radians(angles[0] if angles else 0.0), math.radians(yaw)
    way = math.cos(yaw) * math.cos(pitch), math.sin(yaw) * math.cos(pitch), -math.sin(pitch)
    return vec(round(each, 12) + 0.0 for each in way)
