"""Ledgelab's Python API: load a level, find its ledges, move a Kcc, run a simulation, ask where the player can get.

It loads no pygame.
"""

import math

from sandbox.analysis.reach.result import MarkerReach, ReachMap, Region, RegionLink, Step, Trap
from sandbox.analysis.reach.solver import Reach
from sandbox.analysis.workers import Workers
from sandbox.edges.index import EdgeIndex
from sandbox.edges.model import Ledge, Rule
from sandbox.errors import InputError
from sandbox.formats.loading import load_level
from sandbox.formats.moves import load_moves
from sandbox.formats.native.level import save_level
from sandbox.formats.native.script import load_script
from sandbox.kcc.controller import Kcc
from sandbox.kcc.record import Move, MoveFlags
from sandbox.level.edit import Edit
from sandbox.level.model import Level
from sandbox.physics.body import at_start
from sandbox.physics.world import World
from sandbox.player.ability import Ability, Actor
from sandbox.player.data import Controls
from sandbox.settings import Setting, Settings
from sandbox.sim.simulation import Simulation

STAY_ON_EDGES = MoveFlags.STAY_ON_EDGES

__all__ = [
    "STAY_ON_EDGES",
    "Ability",
    "Actor",
    "Controls",
    "EdgeIndex",
    "Edit",
    "InputError",
    "Kcc",
    "Ledge",
    "Level",
    "MarkerReach",
    "Move",
    "ReachMap",
    "Region",
    "RegionLink",
    "Setting",
    "Settings",
    "Simulation",
    "Step",
    "Trap",
    "World",
    "find_ledges",
    "load_level",
    "load_moves",
    "load_script",
    "reach",
    "save_level",
]


def find_ledges(level: Level, rule: Rule = "solid") -> EdgeIndex:
    """Return the ledges of a level, under its own settings."""
    return EdgeIndex(World(at_start(level.bodies)), level.settings, rule)


def reach(level: Level, effort: float = 1.0, jobs: int = 1, seed: int = 0) -> ReachMap:
    """Find which markers the level's character can get to, how hard that is, and where it can get stuck."""
    if not 0 < effort < math.inf:
        raise InputError(f"effort must be over 0, not {effort}")
    sim = Simulation(level)
    with Workers(sim, jobs) as workers:
        return Reach(sim, seed).solve(workers, effort=effort)
