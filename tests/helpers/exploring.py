"""Courses for the explorer, whose answers follow from the formula of a jump, and a driver that plays them."""

import math
import random

import numpy as np

from helpers.courses import BARE, Course
from helpers.scenes import level_of
from helpers.stand_in.simulated import SimulatedPlayer
from sandbox import Simulation
from sandbox.analysis.explore.explorer import Explorer
from sandbox.analysis.explore.seam import STILL_GROUND, Survey, Technique
from sandbox.analysis.explore.touring import Tour

SPEED = 6.0
GRAVITY = 25.0
JUMP_HEIGHT = 2.0
WEAK_JUMP_HEIGHT = 0.5
HEIGHT = 1.8
RADIUS = 0.3
MOST_TRIES = 1000
MOST_LEAPS = 100

# The gap and the rise of each kind of crossing. A jump carries 4.8 m on the level, and a weak one 2.4 m.
EASY = {"narrow": (1.2, 0.0), "down": (1.5, -1.0)}
HARD = {"wide": (3.8, 0.0), "up": (1.5, 1.5)}
IMPOSSIBLE = {"too wide": (6.3, 0.0), "too high": (1.0, 3.0)}


def jump_range(rise, height=JUMP_HEIGHT):
    """How far a running jump has gone when it comes down to a height."""
    return SPEED * (math.sqrt(2 * height / GRAVITY) + math.sqrt(2 * (height - rise) / GRAVITY))


def parabola(height=JUMP_HEIGHT):
    """A technique whose arc is that formula's, down to six metres below the takeoff."""
    times = np.linspace(0, jump_range(-6, height) / SPEED, 120)
    heights = math.sqrt(2 * GRAVITY * height) * times - GRAVITY * times**2 / 2
    return Technique("jump", (), (), np.column_stack((SPEED * times, heights)))


def survey_of(*floors, cell=0.5):
    """A survey of flat floors, each a height and a set of columns. Neighbours on one floor are linked."""
    feet = []
    links = []
    for height, columns in floors:
        places = {column: len(feet) + number for number, column in enumerate(sorted(columns))}
        for (x, z), place in places.items():
            feet.append(((x + 0.5) * cell, height, (z + 0.5) * cell))
            links += [(place, places[other]) for other in ((x + 1, z), (x, z + 1)) if other in places]
    return Survey(cell, np.array(feet), np.full(len(feet), STILL_GROUND), np.array(links).reshape(-1, 2), {})


def rectangle(x0, x1, z0, z1):
    return {(x, z) for x in range(x0, x1) for z in range(z0, z1)}


def simulation_of(bodies, markers=(), spawn=(0, 0, 0), **changes):
    player = BARE | {
        "run_speed": SPEED,
        "gravity": GRAVITY,
        "fall_gravity": GRAVITY,
        "jump_height": JUMP_HEIGHT,
        "height": HEIGHT,
        "radius": RADIUS,
        "step_height": 0.3,
        "coyote_time": 0,
    }
    return Simulation(
        level_of(bodies, spawn, markers=list(markers), character="platformer", player=player | changes)
    )


class JumpCourse(Course):
    """Platforms in a row, each with a marker. The last is out of range, and so is one of two floating markers."""

    def __init__(self, seed, is_turned=False):
        rng = random.Random(seed)
        yaw = rng.uniform(0, 360)
        shift = [rng.uniform(-300, 300) for _ in range(3)]
        super().__init__(seed, yaw if is_turned else 0.0, shift if is_turned else (0, 0, 0))
        self.spawn = self.place(2.0, 0.5, 2.0)
        self.platform(0, 0, "the start")
        self._float("overhead", JUMP_HEIGHT + HEIGHT)
        self._float("too far overhead", JUMP_HEIGHT + HEIGHT + 0.8)
        self._cross(EASY, 1)
        self.in_weak_range = {"after the start", self.markers[-1]["name"]}
        self._cross(HARD, 2)
        self._cross(EASY | HARD, 3)
        self.in_range = {marker["name"] for marker in self.markers} - {"too far overhead"}
        self._cross(IMPOSSIBLE, 4)
        if is_turned:
            rng.shuffle(self.bodies)
            rng.shuffle(self.markers)

    def _float(self, name, height):
        position = self.place(self.rng.uniform(2, 4), height, self.rng.uniform(-2, 2))
        self.markers.append({"name": name, "position": position})

    def _cross(self, kinds, number):
        kind = self.rng.choice(sorted(kinds))
        self.platform(*kinds[kind], f"{number}, {kind}")

    def simulation(self, **changes):
        return simulation_of(self.bodies, self.markers, self.spawn, **changes)


def names(sim, things):
    return {sim.setup.markers[thing].name for thing in things}


def explore(player, seed=0):
    """Return an explorer that has nothing left to try."""
    explorer = Explorer(player, player.spawn, player.goals(), (), seed)
    while explorer.step():
        assert explorer.tries < MOST_TRIES
    return explorer


def tour(explorer, player, finishes=(), locks=()):
    """Play the explorer's leaps until no goal is left, and return the lives that it took.

    Each finish waits for all the `locks`.
    """
    guide = Tour(explorer, dict.fromkeys(finishes, frozenset(locks)), (), 0)
    lives = [player.new_life()]
    for _ in range(MOST_LEAPS):
        life = lives[-1]
        wanted = explorer.routed.difference(*(earlier.touched for earlier in lives))
        link = guide.next_link(life.position(), wanted, life.touched)
        if explorer.is_on_errand:
            while explorer.is_on_errand:
                explorer.step()
        elif link and not life.is_over:
            guide.play(life, link, life.touched)
        elif guide.next_link(player.spawn, wanted, set()):
            lives.append(player.new_life())
        else:
            return lives
    raise AssertionError("the tour does not end")


def collected(sim, finishes=()):
    """Return the names of the markers that a search and its tour get."""
    player = SimulatedPlayer(sim)
    lives = tour(explore(player), player, finishes)
    return names(sim, set().union(*(life.touched for life in lives)))
