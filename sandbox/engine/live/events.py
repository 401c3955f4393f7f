"""Says what happened to a game's player in each tick: that it collected something, died or finished."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from sandbox.engine.live.profile import LevelProfile
from sandbox.engine.play.game import Ending, EndingKind
from sandbox.engine.play.kinds import JudgedKind
from sandbox.engine.play.proving import is_same_finish
from sandbox.engine.play.roles import Role
from sandbox.engine.play.wording import says_defeat, says_victory
from sandbox.geometry.vec import Vec
from sandbox.sim.character import TraceLine

_TELEPORT = 2.5  # metres in one tick, which no player moves by itself
_FALLING = -8.0  # m/s, at which a player that is taken away has fallen out of the level
_SLOWEST_EXIT = 10.0  # seconds that a finish may take to act
_SLOWEST_DEATH = 3.0  # seconds


@dataclass(frozen=True)
class _Touch:
    """The player's entry into a thing."""

    tick: int
    thing: int
    kind: JudgedKind


class EventDetector:
    """Follows the touches and endings of one play. A tick has one event, so another waits for the next tick."""

    def __init__(self, profile: LevelProfile, tick_rate: int) -> None:
        self._rate = tick_rate
        self._kinds = {part.index: kind for kind in profile.kinds for part in kind.parts()}
        self._death_endings = {kind.judgement.reaction.ending for kind in profile.kinds if kind.role is Role.DEATH}
        self._safe_actions = {*profile.controls.named.values(), *profile.controls.buttons}
        self._tick = 0
        self._touches: dict[Role, _Touch] = {}  # the latest of each role
        self._last_menu_press = -math.inf  # the latest tick of an action that may restart or pause the game
        self._ending = Ending()
        self.waiting: deque[str] = deque()
        self.achieved: dict[int, int] = {}  # the first tick for each collectable and finish, by its index

    def begin_tick(self, actions: Sequence[str]) -> None:
        """Begin a tick in which these actions are down."""
        self._tick += 1
        if not self._safe_actions.issuperset(actions):
            self._last_menu_press = self._tick

    def note_touch(self, thing: int) -> None:
        """Note that the player has entered a thing."""
        kind = self._kinds.get(thing)
        if kind:
            self._touches[kind.role] = _Touch(self._tick, thing, kind)
            if kind.role is Role.LAUNCH and not kind.judgement.button:
                self._add("launched")

    def note_take(self, thing: int) -> None:
        """Note that the game has taken a collectable."""
        self.achieved.setdefault(thing, self._tick)
        self._add("collected")

    def end_tick(self, before: TraceLine, foot: Vec, ending: Ending, texts: Sequence[str]) -> str:
        """Return the event of a tick that took the player to a place, and perhaps broke the play off."""
        is_new_ending = bool(ending) and ending != self._ending
        self._ending = ending
        could_fall_so_far = abs(before.vv) >= _TELEPORT * self._rate
        finish = self._recent_touch(Role.FINISH, _SLOWEST_EXIT)
        if finish and is_same_finish(finish.kind.judgement.reaction, ending, texts):
            del self._touches[Role.FINISH]
            if self._recent_touch(Role.DEATH, _SLOWEST_DEATH):  # A death may lead to the same screen.
                self._add("died")
            else:
                self.achieved.setdefault(finish.thing, self._tick)
                self._add("finished")
        elif is_new_ending:
            self._add(self._event_of_ending(before, ending, texts))
        elif math.dist(before.position, foot) > _TELEPORT and not could_fall_so_far:
            is_death = self._is_dying(before) and not self._recent_touch(Role.TELEPORT, 1.0)
            self._add("died" if is_death else "teleported")
        return self.waiting.popleft() if self.waiting else ""

    def _event_of_ending(self, before: TraceLine, ending: Ending, texts: Sequence[str]) -> str:
        is_by_a_key = self._tick - self._last_menu_press < self._rate / 10
        if is_by_a_key or ending.kind is EndingKind.QUIT:
            return "teleported" if ending.kind is EndingKind.RELOADED else ""
        if ending.kind in (EndingKind.RELOADED, EndingKind.REPLACED):
            return "died"
        words = [PurePosixPath(ending.scene).stem, *texts]
        if says_victory(words) != says_defeat(words):
            return "finished" if says_victory(words) else "died"
        is_deaths_scene = ending.kind is EndingKind.LEFT and ending in self._death_endings
        return "died" if is_deaths_scene or self._is_dying(before) else ""

    def _is_dying(self, before: TraceLine) -> bool:
        return before.vv < _FALLING or self._recent_touch(Role.DEATH, _SLOWEST_DEATH) is not None

    def _recent_touch(self, role: Role, seconds: float) -> _Touch | None:
        """Return the latest touch of a thing of a role, if that was within some seconds."""
        touch = self._touches.get(role)
        return touch if touch and self._tick - touch.tick < seconds * self._rate else None

    def _add(self, event: str) -> None:
        if event and event not in self.waiting:
            self.waiting.append(event)
