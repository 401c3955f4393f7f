"""Conditions on which the sandbox pauses."""

from dataclasses import dataclass, field

from sandbox.player.states import Transition
from sandbox.sim.character import Character
from sandbox.sim.faults import FaultDetector


def flag_changes(before: frozenset[str], after: frozenset[str]) -> str:
    return ", ".join(f"{flag} went {'on' if flag in after else 'off'}" for flag in sorted(before ^ after))


@dataclass
class Breakpoints:
    states: set[str] = field(default_factory=set)  # on entering any of these
    leaving_ground: bool = False
    refusal: bool = False
    fault: bool = False
    died: bool = False
    teleported: bool = False
    launched: bool = False
    flag: bool = False  # on any change of a flag
    _detector: FaultDetector | None = None
    _watched: object = None
    _refused: Transition | None = None

    def hit(self, character: Character, tick: int, was_grounded: bool) -> str:
        """Why the tick that has just run should pause, or nothing."""
        change = character.machine.transition
        # A key held against a wall is refused on every tick, and play could never resume.
        repeated, self._refused = change == self._refused, change if change and change.refused else None
        if self.fault and (why := self._fault(character, tick)):
            return why
        if self.flag and (why := flag_changes(*character.kcc.poses.flags_then_and_now)):
            return why
        if character.event and getattr(self, character.event):
            return f"{character.event}: {change.cause}" if change and character.event != "launched" else "launched"
        if change and change.refused and self.refusal and not repeated:
            return f"{change.target.name} refused: {change.cause}"
        if (
            change
            and character.state.name in self.states
            and (not change.refused or change.source != character.state)
        ):
            return f"entered {character.state.name}: {change.cause}"
        return "left the ground" if self.leaving_ground and was_grounded and not character.kcc.grounded else ""

    def _fault(self, character: Character, tick: int) -> str:
        if self._detector is None or self._watched != (character.machine, character.kcc.space, tick - 1):
            self._detector = FaultDetector(character)
        self._watched = (character.machine, character.kcc.space, tick)
        found = self._detector.observe()
        return f"{found.kind}: {found.detail}" if found else ""
