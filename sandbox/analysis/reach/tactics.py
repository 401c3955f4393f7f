"""A tactic says how to try for a goal. It names buttons and moments, and knows nothing of what the buttons do."""

import math
import random
from typing import Literal, NamedTuple

from sandbox.analysis.reach.ranges import Range
from sandbox.geometry.vec import ZERO, Vec, Vec2, add, horizontal_distance
from sandbox.player.data import Controls
from sandbox.settings import Settings


class Press(NamedTuple):
    """A button that is pressed in the air, and then held."""

    button: str
    after: float  # the least seconds since the press before it, or since leaving the ground
    level: float | None = None  # if given, it waits until the foot is falling, and at most this far above the goal


class Tactic(NamedTuple):
    """Its parts are played in this order.

    With no goal, it ends once the script is played and the character stands.
    """

    goal: Vec | None
    script: tuple[Controls, ...] = ()
    way: tuple[Vec, ...] = ()  # places to walk through
    careful: bool = False  # it walks them slowly
    mover: int | None = None  # the goal is on this body as it was built, and goes wherever that goes
    wait: float = 0.0  # seconds; with a mover, the seconds by which it sets off before that is nearest
    back: float = 0.0  # seconds of backing away for a run-up
    off: Vec2 | None = None  # the way to step off a ledge, to get under it or to catch it from above
    jump: Literal["never", "brink", "near", "now"] = "never"  # any but "never" also jumps at what stops it
    late: float = 0.0  # seconds past the brink, or for "near", metres from the goal
    via: Vec | None = None  # a point to head for until it has met a wall
    presses: tuple[Press, ...] = ()
    held: tuple[str, ...] = ()  # all the way
    lets_go: bool = False  # of the buttons that are down when it starts
    at_walls: bool = False  # it presses Jump at every wall that it meets in the air
    bounce: bool = False  # after that it goes on the way that it is thrown
    pace: float = 1.0
    through: bool = False  # it does not slow down for the goal
    hang: float = 0.0  # seconds of shimmying before it climbs or lets go


class Tactician:
    """Chooses tactics from the measured range of a character. The first tries for a goal are the plainest."""

    def __init__(self, settings: Settings, reach: Range, chance: random.Random) -> None:
        self._settings, self._range, self._chance = settings, reach, chance

    def fresh(self, start: Vec, goal: Vec, tries: int) -> Tactic:
        chance, reach, settings = self._chance, self._range, self._settings
        rise, far = goal[1] - start[1], horizontal_distance(start, goal)
        high = min(rise, reach.height) / reach.height > far / reach.length
        tactic = self._takeoff(goal, rise, far, high, tries)
        tactic = tactic._replace(presses=self._presses(high, tries))
        if tries:
            tactic = tactic._replace(
                back=chance.choice((0.0, 0.0, 0.0, 0.25)),
                pace=chance.choice((1.0, 1.0, 1.0, 1.0, chance.uniform(0.3, 1.0))),
                hang=chance.choice((0.0, 0.0, far / settings.shimmy_speed)),
                lets_go=chance.random() < 0.25,
            )
        return self._with_walls(tactic, start, rise, tries) if reach.uses_walls else tactic

    def off_a_ledge(self, goal: Vec, out: Vec) -> Tactic:
        """Step off, and turn back: to catch the ledge from above, or to get under it."""
        pace, late = self._chance.uniform(0.3, 1.0), self._chance.uniform(0.02, 0.25)
        off = round(out[0] * pace, 3), round(out[2] * pace, 3)
        return Tactic(
            goal, off=off, late=late, hang=self._chance.choice((0.1, 1.0)), presses=self._presses(False, 1)
        )

    def varied(self, tactic: Tactic) -> Tactic:
        """A small change to the best try so far."""
        chance, spread = self._chance, self._chance.choice((0.03, 0.1, 0.3))
        presses = tuple(
            each._replace(after=max(0.0, chance.gauss(each.after, spread * self._range.apex * 2)))
            if each.level is None
            else each._replace(level=chance.gauss(each.level, 3 * spread))
            for each in tactic.presses
        )
        aside = (chance.gauss(0, 3 * spread), 0.0, chance.gauss(0, 3 * spread)) if chance.random() < 0.3 else ZERO
        late = max(0.0, chance.gauss(tactic.late, 2 * spread)) if tactic.jump == "near" else tactic.late
        return tactic._replace(
            presses=presses,
            goal=tactic.goal and add(tactic.goal, aside),
            via=tactic.via and add(tactic.via, (chance.gauss(0, 5 * spread), 0.0, chance.gauss(0, 5 * spread))),
            late=self._latest() if tactic.jump == "brink" and chance.random() < 0.3 else late,
            back=chance.uniform(0, 0.4) if chance.random() < 0.3 else tactic.back,
            pace=1.0 if chance.random() < 0.5 else tactic.pace,
        )

    def kept_low(self, tactic: Tactic, turn: int) -> Tactic:
        """The same without the jump, for under a low roof: it runs off, and presses one button, each in turn."""
        button = self._range.presses[-1 - turn % len(self._range.presses)]
        press = Press(button, self._chance.uniform(0.0, 0.06))
        return tactic._replace(jump="never", presses=(press,), pace=1.0, at_walls=False, via=None)

    def _latest(self) -> float:
        return max(0.0, self._settings.coyote_time - self._chance.choice((0, 0, 1, 2)) * self._settings.dt)

    def _takeoff(self, goal: Vec, rise: float, far: float, high: bool, tries: int) -> Tactic:
        chance, reach = self._chance, self._range
        falls_there = rise < self._settings.step_height and far < 3 - rise * reach.glide
        if falls_there and chance.random() < (0.25 if tries else 0.7):
            return Tactic(goal)
        if chance.random() < (0.75 if high else 0.15 * bool(tries)):
            late = chance.uniform(0, 2 + reach.apex * self._settings.run_speed)
            return Tactic(goal, jump="now" if far < late else "near", late=late)
        return Tactic(goal, jump="brink", late=self._latest() if far > 0.5 * reach.length and not high else 0.0)

    def _presses(self, high: bool, tries: int) -> tuple[Press, ...]:
        chance, reach = self._chance, self._range
        buttons = list(reach.presses)
        if tries and chance.random() < 0.5:
            chance.shuffle(buttons)
            del buttons[chance.randint(0, len(buttons)) if chance.random() < 0.3 else len(buttons) :]

        def timed(button: str) -> Press:
            luck = chance.random() if tries else 0.0
            if luck < 0.35:  # At the peak for height, and for length as late as the goal's height allows.
                return Press(button, 0.0, math.inf if high else 0.15)
            if luck < 0.65:
                return Press(button, 0.0, chance.uniform(-reach.height, reach.height / 2))
            return Press(button, reach.apex * chance.uniform(0.0, 2.6))

        return tuple(map(timed, buttons))

    def _with_walls(self, tactic: Tactic, start: Vec, rise: float, tries: int) -> Tactic:
        chance, reach = self._chance, self._range
        if chance.random() >= (0.9 if rise > 0.8 * reach.height else 0.45 * bool(tries)):
            return tactic
        if reach.holds and (not tries or chance.random() < (0.7 if reach.kicks else 1.0)):
            tactic = tactic._replace(held=(chance.choice(reach.holds),))
            if not (reach.kicks and tries and chance.random() < 0.2):
                return tactic
        aside = chance.uniform(0.2, 1.0) * reach.length if tries and chance.random() < 0.5 else 0.0
        angle = chance.uniform(0, math.tau)
        via = add(start, (aside * math.sin(angle), 0.0, aside * math.cos(angle))) if aside else None
        return tactic._replace(at_walls=True, bounce=chance.random() < 0.6, via=via)
