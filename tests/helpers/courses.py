"""Random courses whose answers are known from how they are built.

Platforms stand in a row, joined by crossings that have room to spare. Each has a marker that can be reached alive.
The marker "never" cannot be, and the only trap is the slab below the start, which courses with an odd seed have.
"""

import math
import random

PIT = -14
BARE = {"air_jumps": 0, "dashes": 0, "wall_jump_speed": 0, "can_grab": False, "can_mantle": False}


class Course:
    """It is laid out along X, and then turned and shifted as a whole."""

    def __init__(self, seed, yaw, shift):
        self.rng, self.yaw, self.shift = random.Random(seed), yaw, shift
        self.bodies, self.volumes, self.markers = [], [], []
        self.x = self.y = 0.0

    def turn(self, x, y, z):
        angle = math.radians(self.yaw)
        return [x * math.cos(angle) + z * math.sin(angle), y, z * math.cos(angle) - x * math.sin(angle)]

    def place(self, x, y, z=0.0):
        return [a + b for a, b in zip(self.turn(x, y, z), self.shift)]

    def box(self, x0, x1, y0, y1, z0=-3.0, z1=3.0, **more):
        """Measured from the end of the last platform."""
        middle = self.place(self.x + (x0 + x1) / 2, self.y + (y0 + y1) / 2, (z0 + z1) / 2)
        return {"box": [x1 - x0, y1 - y0, z1 - z0], "position": middle, "rotation": [0, self.yaw, 0], **more}

    def platform(self, ahead, up, name, depth=0.5):
        self.x, self.y = self.x + ahead, self.y + up
        self.bodies.append(self.box(0, 7, -depth, 0))
        self.markers.append({"name": f"after {name}", "position": self.place(self.x + 3.5, self.y + 0.5)})
        self.x += 7

    def shuttle(self, to, speed, wait=2.0, start="always", **more):
        motion = {"path": [self.turn(*to)], "speed": speed, "wait": wait, "start": start}
        self.bodies.append(self.box(0.1, 3.1, -0.4, 0, -1.5, 1.5, motion=motion, **more))

    # Crossings that any character can make, and make back.

    def gap(self):
        return self.rng.uniform(0.8, 2.0), self.rng.uniform(0, 0.4)

    def stairs(self):
        count = self.rng.randint(3, 9)
        self.bodies += [self.box(0.5 * n, 0.5 * (n + 1), -0.5, 0.2 * (n + 1), -1, 1) for n in range(count)]
        return 0.5 * count, 0.2 * count

    def ferry(self):
        self.shuttle((22.8, 0, 0), self.rng.uniform(3, 6))
        return 26, 0

    def lift(self):
        self.shuttle((0, 9, 0), self.rng.uniform(2, 5), start=self.rng.choice(("always", "ridden")))
        return 3.2, 9

    def turntable(self):
        self.bodies.append(self.box(0.9, 4.9, -0.4, 0, -2, 2, motion={"spin": self.rng.uniform(15, 40)}))
        return 5.8, 0

    def teleporter(self):
        self.volumes.append(self.box(-1, 0, 0, 2, 2, 3, teleport=self.place(self.x + 42, self.y)))
        self.volumes.append(self.box(40, 41, 0, 2, -3, -2, teleport=self.place(self.x - 2, self.y)))
        return 40, 0

    def pad(self):
        self.volumes.append(self.box(-1, 0, 0, 0.2, 1.5, 2.5, launch=self.turn(3, 19, 0)))
        return 1.5, 3.5

    # Crossings that need one move of `platformer`. Each returns the settings that give it that move.

    def air_jump(self):
        self.platform(self.rng.uniform(6.5, 7.5), 0, "an air jump")
        return {"air_jumps": 1}

    def dash(self):
        self.platform(self.rng.uniform(6.5, 7.5), 0, "a dash")
        return {"dashes": 1}

    def refill(self):
        self.volumes.append({"sphere": 0.9, "position": self.place(self.x + 6, self.y + 2.2), "refill": True})
        self.platform(self.rng.uniform(10, 10.8), 0, "a refill")
        return {"dashes": 1}

    def climb(self):
        height = self.rng.uniform(5, 12)
        self.platform(self.rng.choice((0, 2.5)), height, "a climb", height + 2)
        return {"climb_speed": 3, "can_mantle": True}

    def chimney(self):
        height, width = self.rng.uniform(5, 10), self.rng.uniform(2, 3)
        self.bodies.append(self.box(-width - 0.3, -width, 2.1, height + 4))
        self.platform(0, height, "a chimney", height + 0.5)
        return {"wall_jump_speed": 7}

    def sling(self):
        """Only the speed of a mover, which never comes near the far side, carries a jump so far."""
        self.shuttle((12, 0, 0), 12, 1.5)
        self.platform(15.1 + self.rng.uniform(6.5, 8), 0, "a jump off a fast ferry")
        return {}

    def catapult(self):
        self.shuttle((0, 4, 0), 10, 1.5)
        self.platform(3.3, 4 + self.rng.uniform(2.2, 3), "a jump off a fast lift")
        return {}


PLAIN = ("gap", "gap", "stairs", "ferry", "lift", "turntable", "teleporter", "pad")
MOVES = ("air_jump", "dash", "refill", "climb", "chimney", "sling", "catapult")


def course(seed, move=None, yaw=0.0, shift=(0, 0, 0), order=0):
    """With a `move`, the last crossing needs it, and the last marker is a finish."""
    built, more = Course(seed, yaw, shift), {"character": ("classic", "platformer", "quake")[seed % 3]}
    if seed % 2:
        built.bodies.append(built.box(-7, 0, PIT - 0.5, PIT, -4, 4))
    built.platform(0, 0, "the start")
    for kind in built.rng.choices(PLAIN, k=1 if move else built.rng.randint(2, 4)):
        built.platform(*getattr(built, kind)(), f"a {kind}")
    if move:
        more = {"character": "platformer", "player": BARE | getattr(built, move)()}
        built.markers[-1]["finish"] = True
    built.markers.append({"name": "never", "position": built.place(-9, built.y + 50)})
    random.Random(order).shuffle(built.bodies)
    lists = {"bodies": built.bodies, "volumes": built.volumes, "markers": built.markers}
    return {"format": 1, "spawn": {"position": built.place(3.5, 0)}, **lists, **more}


def faults(seed, reach_map, shift=(0, 0, 0)):
    """Return what a result of `reach` gets wrong about a course."""
    wrong = [
        result.marker.name for result in reach_map.markers if result.survives != (result.marker.name != "never")
    ]
    heights = [round(trap.position[1] - shift[1]) for trap in reach_map.traps]
    expected_heights = [PIT] if seed % 2 else []
    if heights != expected_heights:
        wrong.append(f"traps at {heights}")
    if reach_map.traps_untried:
        wrong.append("unsure")
    return wrong


LOCKS = ("door", "wall", "bridge", "drawbridge", "timed", "crumbling", "sump", "pool", "lift", "portal")


class Dungeon(Course):
    """A roofed corridor of rooms. Most of the ways on wait for a flag, whose key lies in an earlier room."""

    def __init__(self, *given):
        super().__init__(*given)
        self.needs, self.flags = {}, []

    def shell(self, length, low=-8.0):
        self.bodies += [self.box(0, length, low, 14, z, z + 1) for z in (-4, 3)]
        self.bodies.append(self.box(0, length, 13, 14, -4, 4))

    def room(self, name):
        self.shell(7)
        self.platform(0, 0, name, 8)
        self.needs[f"after {name}"] = sorted(self.flags)

    def flag(self, **more):
        """A key or a switch at the side of the last room."""
        flag = f"key {len(self.flags)}"
        self.flags.append(flag)
        side = self.rng.choice((-2.2, 2.2))
        if self.rng.random() < 0.5 and not more:
            self.markers.append(
                {"name": flag, "position": self.place(self.x - 6, self.y + 0.5, side), "sets": flag}
            )
        else:
            self.volumes.append(self.box(-6.5, -5.5, 0, 0.2, side - 0.5, side + 0.5, sets=flag, **more))
        return [flag]

    def passage(self, length, floor=False):
        self.shell(length)
        if floor:
            self.bodies.append(self.box(0, length, -8, 0))
        self.x += length

    def door(self):
        motion = {
            "path": [[0, -13.2, 0]],
            "speed": 12,
            "start": self.rng.choice(("near", "held")),
            "when": self.flag(),
        }
        self.bodies.append(self.box(1, 1.3, 0, 13, motion=motion))
        self.passage(2, True)

    def wall(self):
        self.bodies.append(self.box(1, 1.1, 0, 13, unless=self.flag()))
        self.passage(2, True)

    def timed(self):
        flags = self.flag(**{"for": 5})
        self.bodies.append(self.box(1, 1.3, 0, 13, unless=flags))
        self.volumes.append(self.box(3, 4, 0, 0.2, 2, 3, sets=flags, **{"for": 5}))
        self.passage(5, True)

    def chasm(self):
        """Wider than any preset can leap, and with no wall to jump along."""
        self.x += 24

    def bridge(self):
        self.bodies.append(self.box(0, 24, -0.3, 0, -1, 1, when=self.flag()))
        self.chasm()

    def drawbridge(self):
        motion = {"path": [[0, 30, 0]], "speed": 10, "start": "held", "when": self.flag()}
        self.bodies.append(self.box(0, 24, -30.3, -30, -1, 1, motion=motion))
        self.volumes.append(self.box(-9, 33, -22, -21, -12, 12, kill=True))
        self.chasm()

    def crumbling(self):
        self.bodies += [
            self.box(n, n + 2, -0.3, 0, -1, 1, crumble={"after": 0.9, "back": 2}) for n in range(0, 24, 2)
        ]
        self.chasm()

    def pool(self):
        self.bodies.append(self.box(0, 24, -8, -6))
        self.volumes.append(self.box(0, 24, -6, -self.rng.uniform(0.1, 0.55), water=True))
        self.passage(24)

    def sump(self):
        self.bodies.append(self.box(9, 15, -3.6, 13))
        self.pool()

    def lift(self):
        motion = {"path": [self.turn(20.8, 0, 0)], "speed": 6, "wait": 2, "when": self.flag()}
        self.bodies.append(self.box(0.1, 3.1, -0.4, 0, -1.5, 1.5, motion=motion))
        self.chasm()

    def portal(self):
        self.volumes.append(self.box(-1, 0, 0, 2, 2, 3, teleport=self.place(self.x + 27, self.y), when=self.flag()))
        self.volumes.append(self.box(24, 25, 0, 2, -3, -2, teleport=self.place(self.x - 2, self.y)))
        self.chasm()


def dungeon(seed, kinds=None, yaw=0.0, shift=(0, 0, 0), order=0):
    """A level, and the flags that each room's marker needs.

    The marker "never" is behind a wall that nothing opens.
    """
    built = Dungeon(seed, yaw, shift)
    built.bodies.append(built.box(-1, 0, -8, 14, -4, 4))
    built.room("the start")
    for number, kind in enumerate(kinds or built.rng.choices(LOCKS, k=built.rng.randint(2, 4))):
        getattr(built, kind)()
        built.room(f"{kind} {number}")
    built.bodies += [built.box(0, 0.3, 0, 13, unless=["unset"], name="last wall"), built.box(3, 4, -8, 14, -4, 4)]
    built.markers.append({"name": "never", "position": built.place(built.x + 2, 0.5)})
    built.passage(3, True)
    for listed in (built.bodies, built.volumes, built.markers):
        random.Random(order).shuffle(listed)
    player = {"swim_speed": 3, "wall_jump_speed": 0}
    lists = {"bodies": built.bodies, "volumes": built.volumes, "markers": built.markers}
    more = {"character": ("classic", "platformer", "quake")[seed % 3], "player": player}
    return {"format": 1, "spawn": {"position": built.place(3.5, 0)}, **lists, **more}, built.needs


def dungeon_faults(reach_map, needs):
    """Return what a result of `reach` gets wrong about a dungeon."""
    markers = {result.marker.name: result for result in reach_map.markers}
    wrong = [f"{name}: {result.reason}" for name, result in markers.items() if result.survives != (name != "never")]
    wrong += [f"{name} needs {markers[name].needs}" for name in needs if list(markers[name].needs) != needs[name]]
    if "last wall" not in markers["never"].reason:
        wrong.append(markers["never"].reason)
    wrong += [f"a trap at {trap.position}" for trap in reach_map.traps]
    if reach_map.traps_untried:
        wrong.append("unsure")
    return wrong
