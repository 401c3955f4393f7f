"""The bits of an entity's `spawnflags` key. What a bit means depends on the class, and at times on the game."""

from enum import IntEnum


class Mode(IntEnum):
    """The spawn flags of any entity of Quake or Quake 2."""

    NOT_ON_NORMAL = 512
    NOT_IN_DEATHMATCH = 2048


class Door(IntEnum):
    """The spawn flags of a func_door. Only Quake has keys and DONT_LINK."""

    START_OPEN = 1
    DONT_LINK = 4
    GOLD_KEY = 8
    SILVER_KEY = 16
    TOGGLE = 32


class SecretDoor(IntEnum):
    """The spawn flags of a func_door_secret."""

    OPEN_ONCE = 1  # in Quake
    QUAKE_2_ALWAYS_SHOOT = 1
    FIRST_LEFT = 2
    FIRST_DOWN = 4
    ALWAYS_SHOOT = 16  # in Quake


class Train(IntEnum):
    """The spawn flags of Quake 2's func_train."""

    START_ON = 1


class Rotating(IntEnum):
    """The spawn flags of a func_rotating."""

    START_ON = 1  # in Quake 2
    REVERSE = 2  # in Quake 2
    X_AXIS = 4
    Y_AXIS = 8


class Bobbing(IntEnum):
    """The spawn flags of Quake 3's func_bobbing."""

    X_AXIS = 1
    Y_AXIS = 2


class Wall(IntEnum):
    """The spawn flags of Quake 2's func_wall."""

    TRIGGER_SPAWN = 1
    TOGGLE = 2
    START_ON = 4


class Explosive(IntEnum):
    """The spawn flags of Quake 2's func_explosive and func_object."""

    TRIGGER_SPAWN = 1


class Water(IntEnum):
    """The spawn flags of Quake 2's func_water."""

    START_OPEN = 1


class Item(IntEnum):
    """The spawn flags of an item."""

    TRIGGER_SPAWN = 1  # in Quake 2
    SUSPENDED = 1  # in Quake 3


class Trigger(IntEnum):
    """The spawn flags of the triggers."""

    NO_TOUCH = 1  # in Quake
    NOT_PLAYER = 2  # in Quake 2
    TRIGGERED = 4  # in Quake 2
    HURT_START_OFF = 1
    HURT_TOGGLE = 2
    PUSH_ONCE = 1
    SPECTATOR = 1  # in Quake 3's trigger_teleport
