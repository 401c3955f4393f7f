"""Conditions on which the sandbox pauses."""

from dataclasses import dataclass, field

from sandbox.physics.counts import USED, count_of, flag_test
from sandbox.player.states import Transition
from sandbox.sim.character import Character
from sandbox.sim.faults import FaultDetector


def flag_changes(before: frozenset[str], after: frozenset[str]) -> str:
    """Return the words for the flags that went on or off, or nothing if none did."""
    if before is after:
        return ""
    words = {}
    for flag in sorted(before ^ after):
        subject = flag_test(flag).subject
        if subject != flag:
            words[subject] = f"{subject} went to {count_of(subject, after)}"
        elif not flag.startswith(USED):
            words[flag] = f"{flag} went {'on' if flag in after else 'off'}"
    return ", ".join(words.values())


@dataclass(frozen=True, slots=True)
class TickNews:
    """What happened in the tick that has just run, whoever's player it was."""

    tick: int
    state: str
    transition: Transition | None
    event: str
    has_left_ground: bool
    flag_changes: str = ""
    character: Character | None = None  # if it is Ledgelab's own, whose controller can be checked for faults


@dataclass
class Breakpoints:
    """The conditions that the user has chosen to pause on."""

    states: set[str] = field(default_factory=set)  # on entering any of these
    leaving_ground: bool = False
    refusal: bool = False
    ignored_press: bool = False
    fault: bool = False
    died: bool = False
    teleported: bool = False
    launched: bool = False
    collected: bool = False
    finished: bool = False
    flag: bool = False  # on any change of a flag
    _detector: FaultDetector | None = None
    _watched: object = None
    _refused: Transition | None = None

    def hit(self, news: TickNews) -> str:
        """Return why the tick that has just run should pause, or nothing."""
        transition = news.transition
        # A key held against a wall is refused on every tick, and play could never resume.
        is_repeated = transition == self._refused
        self._refused = transition if transition and transition.refused else None
        return (
            self._fault(news)
            or (news.flag_changes if self.flag else "")
            or self._event(news)
            or self._state_change(news, is_repeated)
            or ("left the ground" if self.leaving_ground and news.has_left_ground else "")
        )

    def _fault(self, news: TickNews) -> str:
        character = news.character
        if not (self.fault and character):
            return ""
        # A detector can follow only one character, through consecutive ticks.
        if self._detector is None or self._watched != (character.machine, character.kcc.space, news.tick - 1):
            self._detector = FaultDetector(character)
        self._watched = (character.machine, character.kcc.space, news.tick)
        finding = self._detector.observe()
        return f"{finding.kind}: {finding.detail}" if finding else ""

    def _event(self, news: TickNews) -> str:
        if not news.event or not getattr(self, news.event):
            return ""
        if news.transition and news.event != "launched" and news.transition.cause != news.event:
            return f"{news.event}: {news.transition.cause}"
        return news.event

    def _state_change(self, news: TickNews, is_repeated: bool) -> str:
        transition = news.transition
        if transition is None:
            return ""
        if self.refusal and transition.refused and not is_repeated:
            return f"{transition.target.name} refused: {transition.cause}"
        has_entered = not (transition.refused and transition.source and transition.source.name == news.state)
        if has_entered and news.state in self.states:
            return f"entered {news.state}: {transition.cause}".removesuffix(": ")
        return ""
