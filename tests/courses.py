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


def faults(seed, found, shift=(0, 0, 0)):
    """What a result of `reach` gets wrong about a course."""
    wrong = [each.marker.name for each in found.markers if each.survives != (each.marker.name != "never")]
    heights = [round(trap.position[1] - shift[1]) for trap in found.traps]
    return wrong + [f"traps at {heights}"] * (heights != [PIT] * (seed % 2)) + ["unsure"] * found.traps_untried
