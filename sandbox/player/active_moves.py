"""Runs one character's moves, tick by tick."""

from collections.abc import Callable
from typing import TypeVar

from sandbox.player.ability import Actor
from sandbox.player.moveset import MoveEntry, MoveError, MoveSet
from sandbox.player.state_machine import StateMachine
from sandbox.player.states import LEDGE_STATES, MoveState
from sandbox.records import tick_record

_Result = TypeVar("_Result")


@tick_record
class EnabledMove:
    """A move that a character has, with the actor through which the move controls that character."""

    entry: MoveEntry
    actor: Actor


class ActiveMoves:
    """The moves that one character has, under its present settings."""

    def __init__(self, moves: MoveSet, machine: StateMachine) -> None:
        self._moves = moves
        self._machine = machine
        self._actors = {name: Actor(machine, entry.ability) for name, entry in moves.entries.items()}
        entries = moves.enabled(machine.data.settings)
        self.enabled = [EnabledMove(entry, self._actors[entry.state.name]) for entry in entries]
        self._has_user_moves = any(entry.place for entry in entries)

    def offer(self) -> None:
        """Ask for the state of the first move that can start, if any can."""
        machine = self._machine
        data = machine.data
        held = data.controls
        # The bundled moves all start on a button or in water, and most ticks have neither.
        if not (self._has_user_moves or held.jump or held.dash or held.climb or data.surface is not None):
            return
        if (machine.next or machine.curr) in LEDGE_STATES or self._is_in_exclusive_move():
            return
        if machine.next and data.memories and data.kcc.floor:
            self.refill()  # It has just landed, and may start a move before it enters a ground state.
        for move in self.enabled:
            entry = move.entry
            if machine.curr == entry.state and not entry.ability.restarts:
                continue
            if self._call(entry, entry.ability.can_start, move.actor):
                machine.ask(entry.state, ", ".join(held.buttons) or "it could start")
                return

    def start(self, state: MoveState) -> None:
        """Tell a move that its state has been entered."""
        entry = self._moves.entries[state.name]
        self._call(entry, entry.ability.start, self._actors[state.name])

    def update(self, state: MoveState) -> None:
        """Run one tick of a move."""
        entry = self._moves.entries[state.name]
        self._call(entry, entry.ability.tick, self._actors[state.name])

    def refill(self) -> None:
        """Give each move that refills its first memory again."""
        data = self._machine.data
        entries = self._moves.entries
        data.memories = tuple((name, memory) for name, memory in data.memories if not entries[name].ability.refills)

    def statuses(self) -> list[tuple[str, str]]:
        """Return the names and the values that the moves show on the HUD."""
        statuses = []
        for move in self.enabled:
            status = self._call(move.entry, move.entry.ability.status, move.actor)
            if status:
                name = str(status[0])
                value = str(status[-1])
                statuses.append((name, value))
        return statuses

    def _is_in_exclusive_move(self) -> bool:
        state = self._machine.curr
        if not isinstance(state, MoveState) or self._machine.next:
            return False
        return self._moves.entries[state.name].ability.exclusive

    def _call(self, entry: MoveEntry, method: Callable[[Actor], _Result], actor: Actor) -> _Result:
        """Call a method of a move. Raises MoveError if a user's move fails, or changes its own attributes."""
        if not entry.place:
            return method(actor)
        attributes = dict(vars(entry.ability))
        result = self._moves.guarded(method, actor, entry.place)
        if vars(entry.ability) != attributes:
            raise MoveError(
                f"{entry.place}: {entry.state.name} changed an attribute of itself, so it would not replay "
                "the same way; keep what it remembers in me.memory"
            )
        return result
