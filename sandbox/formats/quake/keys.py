"""Reads the values of an entity's keys as the games do."""

import math

from sandbox.formats.quake.syntax import Entity
from sandbox.geometry.vec import Vec, vec

_ITEMS = ("item_", "weapon_", "ammo_", "key_", "holdable_")


def numbers(text: str) -> list[float]:
    """Return the numbers in a key's value, or none if any word is not a usable number."""
    try:
        values = [float(word) for word in text.split()]
    except ValueError:
        return []
    return values if all(abs(value) < 1e12 for value in values) else []


def class_of(entity: Entity) -> str:
    """Return an entity's class name in lower case."""
    return entity.properties.get("classname", "").lower()


def origin_of(entity: Entity) -> Vec | None:
    """Return an entity's origin, if it has a valid one."""
    coordinates = numbers(entity.properties.get("origin", ""))
    return vec(coordinates) if len(coordinates) == 3 else None


def yaw_of(entity: Entity) -> float:
    """Return an entity's yaw in degrees, from its `angle` or its `angles`."""
    if angle := numbers(entity.properties.get("angle", "")):
        return angle[0]
    angles = numbers(entity.properties.get("angles", ""))
    return angles[1] if len(angles) > 1 else 0.0


def name_in(entity: Entity, key: str, game: int) -> str:
    """Return the name that a key such as `target` holds. Only in Quake does its letter case matter."""
    name = entity.properties.get(key, "")
    return name.lower() if game > 1 else name


def is_world(entity: Entity) -> bool:
    """Tell whether the compiler makes an entity's brushes part of the solid world, which the game never removes."""
    kind = class_of(entity)
    return kind.startswith(("worldspawn", "func_group", "func_detail")) and "illusionary" not in kind


def is_item(entity: Entity) -> bool:
    """Tell whether an entity is something that the player picks up."""
    return class_of(entity).startswith(_ITEMS)


def number_of(entity: Entity, key: str, default: float = 0.0) -> float:
    """Return the first number of a key, or the default. To the games, zero is the same as no value."""
    values = numbers(entity.properties.get(key, ""))
    return values[0] if values and values[0] else default


def has_flag(entity: Entity, bit: int) -> bool:
    """Tell whether any of these bits is set in an entity's spawn flags."""
    return bool(int(number_of(entity, "spawnflags")) & bit)


def direction_of(entity: Entity) -> Vec:
    """Return the unit vector that an entity points along. An angle of -1 is up, and -2 is down."""
    yaw = yaw_of(entity)
    if yaw == -1:
        return 0.0, 0.0, 1.0
    if yaw == -2:
        return 0.0, 0.0, -1.0
    angles = numbers(entity.properties.get("angles", ""))
    pitch = math.radians(angles[0] if angles else 0.0)
    yaw = math.radians(yaw)
    direction = (math.cos(yaw) * math.cos(pitch), math.sin(yaw) * math.cos(pitch), -math.sin(pitch))
    return vec(round(part, 12) + 0.0 for part in direction)
