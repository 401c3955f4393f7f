"""How far a character gets with its buttons, measured by playing them in empty air and at a wall."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sandbox.geometry.arrays import Floats
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import ZERO, Vec
from sandbox.kcc.climbs import MANTLE
from sandbox.level.model import Level, Spawn
from sandbox.physics.body import Body, Box
from sandbox.player.data import Controls
from sandbox.player.states import MoveState, State
from sandbox.sim.character import Character
from sandbox.sim.simulation import Simulation

_MOST_PRESSES = 6
_DROP = 10.0  # metres that a measured flight falls
_LONGEST_DROP = 60.0  # metres, past which falling is taken to carry it no further
_AHEAD = Controls((1.0, 0.0))
_RUNWAY = Body(0, Box((60.0, 1.0, 9.0)), Transform((-30.0, -0.5, 0.0)))
_DEEP = Body(1, Box((1.0, 1.0, 1.0)), Transform((0.0, -9e4, 0.0)))  # so that it never falls out of the level


class Range(NamedTuple):
    presses: tuple[str, ...]  # each press that does something in one flight
    apex: float  # seconds from the press of Jump
    length: float  # metres, landing at the same height
    height: float  # metres, with its reach for a ledge
    glide: float  # metres further for each metre of drop
    run_up: float  # metres in which it gets to full speed
    holds: tuple[str, ...]  # buttons that do nothing in empty air
    climbs: bool  # holding one of them takes it up a wall
    kicks: bool  # it has a move that neither a press in empty air nor a held button starts

    @property
    def uses_walls(self) -> bool:
        return bool(self.holds) or self.kicks

    def costs(self, starts: Floats, goals: Floats) -> Floats:
        """How hard it looks to get from points (..., 3) to goals (..., 4). 1 is the edge of the range.

        A goal's fourth number is how far a wall runs down from it.
        """
        dx, rise, dz = (goals[..., axis] - starts[..., axis] for axis in range(3))
        far = np.sqrt(dx * dx + dz * dz)
        direct = self._leap(far, rise) - rise.clip(None, 0) * 0.005
        if not self.uses_walls:
            return np.asarray(direct)
        climb = 0.15 + rise.clip(0) / 150 if self.climbs else 0.45 + rise.clip(0) / 60
        return np.asarray(np.minimum(direct, self._leap(far, rise - goals[..., 3]) + climb))

    def _leap(self, far: Floats, rise: Floats) -> Floats:
        far, up = far / (self.length - rise.clip(-_LONGEST_DROP, 0) * self.glide), rise.clip(0) / self.height
        return np.asarray(np.sqrt(far * far + up * up))


class _Flight(NamedTuple):
    path: list[Vec]
    peak: float  # seconds
    moves: list[str]  # each that started


def measure_range(sim: Simulation) -> Range:
    settings, rate = sim.settings, sim.settings.tick_rate
    level = Level((_RUNWAY, _DEEP), "", Spawn((-1e-3, 0.0, 0.0), 90), settings, clips=sim.clips, moves=sim.moves)
    runner, buttons = Simulation(level).player, sim.moves.buttons_of(settings)
    plain = _fly(runner, (), 1.0)
    apex, presses = max(plain.peak - sum(y == 0 for _, y, _ in plain.path[1:]) / rate, 0.1), tuple[str, ...]()
    seen: list[str] = []
    for button in ("jump", *buttons):
        while len(presses) < _MOST_PRESSES and len(
            more := _fly(runner, (*presses, button), 1.1 * apex).moves
        ) > len(seen):
            presses, seen = (*presses, button), more
    paths = [plain.path, *(_fly(runner, presses, share * apex).path for share in (1.05, 1.9) if presses)]
    length = max(x for path in paths for x, y, _ in path if y >= 0)
    hands = settings.hand_height if settings.can_grab else MANTLE[1] if settings.can_mantle else 0.1
    height = max(max(y for path in paths for _, y, _ in path) + hands, settings.step_height, 0.3)
    glide = max(0.25, (max(path[-1][0] for path in paths) - length) / _DROP)
    length += settings.coyote_time * settings.run_speed + 2 * settings.radius + 1

    holds = tuple(name for name in buttons if name not in presses)
    wall = Body(2, Box((1.0, 400.0, 9.0)), Transform((settings.radius + 0.6, 0.0, 0.0)))
    climber = Simulation(replace(level, bodies=(_RUNWAY, _DEEP, wall))).player if holds else runner
    climbs = [_fly(climber, (name,), 1.1 * apex, 5.0) for name in holds]
    seen += [name for each in climbs for name in each.moves]
    run_up = settings.run_speed**2 / 2 / (settings.acceleration or math.inf)
    kicks = any(each.state.name not in seen for each in sim.moves.enabled(settings))
    high = any(y > height for each in climbs for _, y, _ in each.path)
    return Range(presses, apex, length, height, glide, run_up, holds, high, kicks)


def _fly(runner: Character, presses: Sequence[str], every: float, seconds: float = 20.0) -> _Flight:
    """A running jump, and then these presses at even times."""
    me, path, moves, peak, top = runner.copy(), [ZERO], [], 0.0, 0.0
    settings, rate = me.kcc.settings, me.kcc.settings.tick_rate
    me.machine.hv = (settings.run_speed, 0.0, 0.0)
    if not settings.responsive:
        me.machine.ask(State.Jumping, "measuring")
    for tick in range(round(seconds * rate)):
        done, next_done = (int(each / rate / every) for each in (tick, tick + 1))
        me.tick(_AHEAD.with_buttons({"jump", *presses[:done]} - {*presses[done:next_done]}))
        if (change := me.machine.transition) and isinstance(change.target, MoveState):
            moves.append(change.target.name)
        if me.position[1] > top:
            peak, top = (tick + 1) / rate, me.position[1]
        path.append(me.position)
        if me.position[1] < -_DROP or (tick > rate and me.kcc.grounded):
            break
    return _Flight(path, peak, moves)
