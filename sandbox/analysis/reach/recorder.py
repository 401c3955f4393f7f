"""Ticks a character through one try, and notes all that the search wants to know of it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from sandbox.analysis.reach.prizes import Prize
from sandbox.geometry.vec import Vec, around, norm
from sandbox.player.data import Controls
from sandbox.player.states import MoveState, State
from sandbox.sim.character import Character, CharacterState

_NEAR_A_PRIZE = 6.0  # metres within which the gap is measured on every tick
_PATH_EVERY = 4  # ticks between the points of a leap's path
_MOST_POINTS = 24  # of that path, which a moment keeps
_SLOW_MOVE = 0.7  # seconds after which a move, such as a climb or a glide, is worth going on from


class Leap(NamedTuple):
    """From still ground to still ground."""

    kind: str
    path: tuple[Vec, ...]


class Stop(NamedTuple):
    """A moment from which the search can go on."""

    key: tuple[int, ...]  # moments with the same key are much alike
    tick: int
    foot: Vec
    state: CharacterState
    standing: bool  # on ground that stays still
    settled: bool  # on any ground, and nearly at rest
    carrier: int | None  # the mover that it is on
    leap: Leap  # since it last stood on still ground


class Approach(NamedTuple):
    gap: float
    tick: int
    foot: Vec


class Recorder:
    def __init__(
        self, character: Character, prizes: Sequence[tuple[int, Prize]], cell: float, leap: Leap | None = None
    ) -> None:
        self._me, self._prizes, self._cell = character, prizes, cell
        self.alive = True
        self.refilled = False  # in the latest tick, and in the air
        self.controls: list[Controls] = []  # up to its death, which is left out
        self.stops: dict[tuple[int, ...], Stop] = {}
        self.approaches: dict[int, Approach] = {}  # the nearest to each prize
        self.leaps: list[Leap] = []
        self.used: set[int] = set()  # the volumes that acted on it
        self._near: Sequence[tuple[int, Prize]] = ()
        self._kind, path = leap or Leap("drop", (character.position,) * character.kcc.grounded)
        self._flight, self._ticks_aloft = list(path), _PATH_EVERY * (len(path) > 1)

    def press(self, controls: Controls) -> None:
        me, start, used = self._me, self._me.position, len(self._me.data.memories)
        if self.alive:
            me.tick(controls)
        self.alive = self.alive and not me.respawned
        if not self.alive:
            return
        self.controls.append(controls)
        self.refilled = not me.kcc.floor and len(me.data.memories) < used
        if self.refilled or me.event:
            self.used.update(me.kcc.world.volumes.touching(around(start, me.kcc.settings.height + 1)))
        carrier = self._mover()
        self._note_prizes(start)
        self._note_leap(carrier)
        if me.kcc.floor or self._can_go_on():
            key = self._key(carrier)
            if key not in self.stops:
                self.stops[key] = self.stop()

    def stop(self) -> Stop:
        """The present moment."""
        me, carrier = self._me, self._mover()
        standing = me.kcc.grounded and carrier is None
        key, leap = (
            self._key(carrier),
            Leap(self._kind, tuple(self._flight[:: 1 + len(self._flight) // _MOST_POINTS])),
        )
        return Stop(
            key, len(self.controls), me.position, me.save(), standing, self._interior_of_meshes(), carrier, leap
        )

    def _mover(self) -> int | None:
        movers = self._me.kcc.world.movers
        return carrier if movers and (carrier := self._me.carrier) in movers else None

    def _interior_of_meshes(self) -> bool:
        me = self._me
        return me.kcc.grounded and norm(me.machine.hv) < 0.3 * me.kcc.settings.run_speed

    def _can_go_on(self) -> bool:
        me = self._me
        slow = isinstance(me.state, MoveState) and me.machine.ts > _SLOW_MOVE
        return slow or self.refilled or me.data.unbraked or me.state in (State.Hanging, State.Shimmying)

    def _key(self, carrier: int | None) -> tuple[int, ...]:
        me, (x, y, z) = self._me, self._me.position
        size = self._cell if me.kcc.floor or me.data.grip or self.refilled else 2 * self._cell
        mode = int(self._interior_of_meshes()) if me.kcc.floor else 2 if me.data.grip else 3 + self.refilled
        # Floors are built at round heights, which the odd offset keeps off the borders of cells.
        return (
            int(x // size),
            int((y + 0.137) // (size / 2)),
            int(z // size),
            mode,
            -1 if carrier is None else carrier,
        )

    def _note_prizes(self, start: Vec) -> None:
        me, foot, tick = self._me, self._me.position, len(self.controls)
        if tick % 10 == 1 or me.event:
            near = _NEAR_A_PRIZE + math.dist(start, foot) * 10
            self._near = [(n, each) for n, each in self._prizes if each.gap(foot, me.kcc.settings) < near]
        for number, prize in self._near:
            known = self.approaches.get(number)
            if (not known or known.gap > 0) and (gap := prize.gap_seen(me)) < (known.gap if known else math.inf):
                self.approaches[number] = Approach(gap, tick, foot)

    def _note_leap(self, carrier: int | None) -> None:
        me, flight = self._me, self._flight
        self._ticks_aloft += 1
        if flight and self._ticks_aloft % _PATH_EVERY == 0:
            flight.append(me.position)
        if me.event or carrier is not None:
            self._kind = {"teleported": "teleport", "launched": "launch"}.get(me.event, "ride")
        elif (self._kind == "drop" and me.machine.vv > 0) or (self._kind == "jump" and me.data.grip):
            self._kind = "grab" if me.data.grip else "jump"
        if me.kcc.floor and carrier is None:
            if flight and (self._ticks_aloft > 2 or self._kind == "teleport"):
                self.leaps.append(Leap(self._kind, (*flight, me.position)))
            self._flight, self._kind, self._ticks_aloft = [me.position], "drop", 0
