"""Conditions on which the sandbox pauses."""

from dataclasses import dataclass, field

from sandbox.player.states import Transition
from sandbox.sim.character import Character
from sandbox.sim.faults import FaultDetector


def flag_changes(before: frozenset[str], after: frozenset[str]) -> str:
    """Return the words for the flags that went on or off, or nothing if none did."""
    return ", ".join(f"{flag} went {'on' if flag in after else 'off'}" for flag in sorted(before ^ after))


@dataclass
class Breakpoints:
    """The conditions that the user has chosen to pause on."""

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
        """Return why the tick that has just run should pause, or nothing."""
        transition = character.machine.transition
        # A key held against a wall is refused on every tick, and play could never resume.
        is_repeated = transition == self._refused
        self._refused = transition if transition and transition.refused else None
        return (
            self._fault(character, tick)
            or self._flag_change(character)
            or self._event(character)
            or self._state_change(character, is_repeated)
            or self._take_off(character, was_grounded)
        )

    def _fault(self, character: Character, tick: int) -> str:
        if not self.fault:
            return ""
        # A detector can follow only one character, through consecutive ticks.
        if self._detector is None or self._watched != (character.machine, character.kcc.space, tick - 1):
            self._detector = FaultDetector(character)
        self._watched = (character.machine, character.kcc.space, tick)
        finding = self._detector.observe()
        return f"{finding.kind}: {finding.detail}" if finding else ""

    def _flag_change(self, character: Character) -> str:
        return flag_changes(*character.kcc.poses.flags_then_and_now) if self.flag else ""

    def _event(self, character: Character) -> str:
        if not character.event or not getattr(self, character.event):
            return ""
        transition = character.machine.transition
        if transition and character.event != "launched":
            return f"{character.event}: {transition.cause}"
        return "launched"

    def _state_change(self, character: Character, is_repeated: bool) -> str:
        transition = character.machine.transition
        if transition is None:
            return ""
        if self.refusal and transition.refused and not is_repeated:
            return f"{transition.target.name} refused: {transition.cause}"
        has_entered = not transition.refused or transition.source != character.state
        if has_entered and character.state.name in self.states:
            return f"entered {character.state.name}: {transition.cause}"
        return ""

    def _take_off(self, character: Character, was_grounded: bool) -> str:
        if self.leaving_ground and was_grounded and not character.kcc.grounded:
            return "left the ground"
        return ""
