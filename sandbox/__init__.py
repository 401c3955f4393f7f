"""Ledgelab's Python API: load a level, find its ledges, move a Kcc, run a simulation. It loads no pygame."""

from sandbox.edges.index import EdgeIndex
from sandbox.edges.model import Ledge, Rule
from sandbox.errors import InputError
from sandbox.formats.loading import load_level
from sandbox.formats.moves import load_moves
from sandbox.formats.native.level import save_level
from sandbox.formats.native.script import load_script
from sandbox.kcc.controller import Kcc
from sandbox.kcc.record import Flags, Move
from sandbox.level.edit import Edit
from sandbox.level.model import Level
from sandbox.physics.world import World
from sandbox.player.ability import Ability, Actor
from sandbox.player.data import Controls
from sandbox.settings import Setting, Settings
from sandbox.sim.simulation import Simulation

STAY_ON_EDGES = Flags.STAY_ON_EDGES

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
    "Move",
    "Setting",
    "Settings",
    "Simulation",
    "World",
    "find_ledges",
    "load_level",
    "load_moves",
    "load_script",
    "save_level",
]


def find_ledges(level: Level, rule: Rule = "solid") -> EdgeIndex:
    """The ledges of a level, under its own settings."""
    return EdgeIndex(World(level.bodies), level.settings, rule)
