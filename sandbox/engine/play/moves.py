"""Finds the moves of a game's player, by trying its buttons in leaps off a cliff of test ground."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sandbox.analysis.explore.ranges import range_of
from sandbox.analysis.explore.seam import Abilities, Anchor, Flight, Leap, Press, Technique
from sandbox.engine.play.controls import Controls
from sandbox.engine.play.game import WIDE_FLOOR, Block, Restores, Run, RunningGame
from sandbox.errors import InputError
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import add

EAST = (1.0, 0.0, 0.0)
WEST = (-1.0, 0.0, 0.0)
_CLIFF = Block((60.0, 2.0, 20.0), (-30.0, -1.0, 0.0))
_DEPTH = 6.0  # metres of a fall that are measured
_TAP = 0.1  # seconds
_WHOLE_FLIGHT = 8.0  # seconds
_GAIN = 1.06  # A variation must carry this much farther or higher to count as a move.
_MOST_JUMPS = 4


class _Range:
    """The cliff, and the leaps that are made off it."""

    def __init__(self, game: RunningGame, run_up: float) -> None:
        self._game = game
        self._run_up = run_up

    def measure(
        self, name: str, presses: Sequence[Press], held: Sequence[str] = (), restores: Restores = Restores.ALL
    ) -> Technique | None:
        """Return a technique with its arc, or None if it ends the play."""
        game = self._game
        origin = game.test_origin
        flight = Flight((Anchor(add(origin, (500.0, 0.0, 0.0))),), tuple(presses), tuple(held))
        leap = Leap(Anchor(add(origin, (-self._run_up - 1, 0.0, 0.0))), Anchor(origin), (flight,), 0.5)
        ending = game.place(leap.start, restores)
        played = game.leap(leap, origin[1] - _DEPTH)
        trail = played.outcome.trail[max(played.outcome.takeoff_tick - 1, 0) : played.outcome.landing_tick]
        if ending or played.ending or len(trail) < 2:
            game.restart()
            game.build([_CLIFF])
            game.place(leap.start, Restores.NOTHING)
            game.save_rest()
            return None
        arc = np.column_stack((np.maximum.accumulate(trail[:, 0]) - trail[0, 0], trail[:, 1] - origin[1]))
        return Technique(name, tuple(presses), tuple(held), arc)

    def peak_time(self, technique: Technique) -> float:
        """Return the seconds from the takeoff to the top of an arc."""
        return int(technique.arc[:, 1].argmax()) / self._game.rate


def _reach(technique: Technique) -> Floats:
    """Return a technique's peak, and its range on the level and on a drop."""
    ranges = range_of(technique, np.array((0.0, -_DEPTH / 2)))
    return np.array((max(technique.arc[:, 1].max(), 0.1), *ranges))


def _gains_on(technique: Technique | None, others: Sequence[Technique]) -> bool:
    if technique is None:
        return False
    return all((_reach(technique) > _GAIN * _reach(other)).any() for other in others)


def find_abilities(game: RunningGame, controls: Controls) -> Abilities:
    """Measure how the player runs and stops, and every way in which its buttons carry it through the air."""
    jump = controls.named.get("jump", "")
    game.build([WIDE_FLOOR])
    game.place(Anchor(game.test_origin), Restores.NOTHING)
    game.save_rest()
    running = _run(game, [Run(2.0, EAST), Run(1.5, WEST)])
    strides = np.diff(running[:, 0]) * game.rate
    turn = 2 * game.rate
    speed = max(float(strides[turn - 5 : turn - 1].mean()), 0.1)
    run_up = min(float(running[int(np.argmax(strides > 0.93 * speed)), 0] - running[0, 0]) * 1.5 + 1.0, 8.0)
    ground_brake = float(running[turn:, 0].max() - running[turn, 0]) / speed
    air_brake = ground_brake
    if jump:
        flying = _run(game, [Run(2.0, EAST), Run(_TAP, EAST, (jump,)), Run(1.5, WEST, (jump,))])
        turn += round(_TAP * game.rate)
        air_brake = float(flying[turn:, 0].max() - flying[turn, 0]) / speed
    game.build([_CLIFF])
    techniques, spare_buttons = _find_techniques(_Range(game, run_up), jump, controls.buttons)
    game.place(Anchor(add(game.test_origin, (-5.0, 0.0, 0.0))), Restores.ALL)
    width, height, depth = game.facts.size
    radius = min(width, depth) / 2
    return Abilities(
        techniques,
        spare_buttons,
        jump,
        game.rate,
        height,
        radius,
        speed,
        run_up,
        ground_brake,
        air_brake,
        controls.named["forward"],
    )


def can_do_more(abilities: Abilities, earlier: Abilities) -> bool:
    """Return whether any technique goes clearly farther or higher than all the earlier ones."""
    return any(_gains_on(technique, earlier.techniques) for technique in abilities.techniques)


def _run(game: RunningGame, runs: Sequence[Run]) -> Floats:
    game.place(Anchor(game.test_origin), Restores.ALL)
    rows, ending = game.play(runs)
    if ending:
        raise InputError(f"{game.project.path}: the game ended the player's life on the test ground")
    return rows


def _find_techniques(
    cliff: _Range, jump: str, buttons: Sequence[str]
) -> tuple[tuple[Technique, ...], tuple[str, ...]]:
    """Return the techniques, the plainest first, and the harmless buttons that are part of none."""
    drop = cliff.measure("drop", ()) or Technique("drop", (), (), np.array(((0.0, 0.0), (0.5, -_DEPTH))))
    jumps = _find_jumps(cliff, jump) if jump else []
    plain = jumps[0] if jumps else drop
    techniques = [drop, *jumps]
    spare_buttons = []
    for button in buttons:
        ways = [way for way in ("held", "tapped") if _gains_on(_with_button(cliff, plain, button, way), [plain])]
        if _leaves_change(cliff, plain, button):
            continue
        if not ways:
            spare_buttons.append(button)
        for way in ways:
            for base in [technique for technique in techniques if technique.presses or technique is plain][:6]:
                varied = _with_button(cliff, base, button, way)
                if varied and _gains_on(varied, techniques):
                    techniques.append(varied)
    return tuple(techniques), tuple(spare_buttons)


def _find_jumps(cliff: _Range, jump: str) -> list[Technique]:
    """Return the plain jump, and whatever holding the button or pressing it again adds to it."""
    held = cliff.measure("held jump", [Press(jump, 0.0, _WHOLE_FLIGHT)])
    if held is None:
        return []
    rise_time = max(cliff.peak_time(held), _TAP)
    plain = cliff.measure("jump", [Press(jump, 0.0, rise_time)]) or held
    jumps = [plain]
    if _gains_on(held, jumps):
        jumps.append(held)
    base = plain
    for count in range(2, _MOST_JUMPS + 1):
        again = []
        for lateness in (1.0, 1.7):
            last = base.presses[-1]
            start = last.start + (cliff.peak_time(base) - last.start) * lateness + 0.04
            let_go = replace(last, seconds=min(last.seconds, start - last.start - 0.04))
            presses = [*base.presses[:-1], let_go, Press(jump, start, _WHOLE_FLIGHT)]
            varied = cliff.measure(f"{count} jumps", presses)
            if varied and _gains_on(varied, [base, held]):
                again.append(varied)
        if not again:
            break
        jumps += again
        base = again[0]
    return jumps


def _with_button(cliff: _Range, base: Technique, button: str, way: str) -> Technique | None:
    """Measure a technique with a button held throughout, or tapped at its peak."""
    name = f"{base.name} with {button}"
    if way == "held":
        return cliff.measure(name, base.presses, (*base.held, button))
    return cliff.measure(name, (*base.presses, Press(button, cliff.peak_time(base), _TAP)), base.held)


def _leaves_change(cliff: _Range, plain: Technique, button: str) -> bool:
    """Return whether a press of a button changes how the player moves from then on, as a toggle or a cheat does."""
    if _with_button(cliff, plain, button, "held") is None:
        return True
    after = cliff.measure(plain.name, plain.presses, restores=Restores.NOTHING)
    return after is None or _gains_on(after, [plain]) or _gains_on(plain, [after])
