"""A press is called ignored exactly when the run would be the same without it."""

import random
from dataclasses import replace

import pytest
from helpers.scenes import block, level_of

from sandbox import Controls, Simulation
from sandbox.sim.history import History
from sandbox.sim.ignored_presses import IgnoredPressFinder, presses_in

STEPS = [block(-3, -1, -2, 3, 0, 2), block(-30, -9, -30, 60, -8, 30)]
RUN = Controls((1.0, 0.0))


def played(controls, character="platformer", bodies=STEPS, **settings):
    history = History(Simulation(level_of(bodies, character=character, player=settings)))
    for held in controls:
        history.step(held)
    return history


def ignored(history):
    finder = IgnoredPressFinder(history.log, history.sim.settings, history.sim.moves)
    return [
        press
        for tick, button in presses_in(history.log, 0, history.log.last)
        if (press := finder.find(tick, button))
    ]


def tapped(ticks, count=200, button="jump"):
    return [replace(RUN, **{button: tick in ticks}) for tick in range(1, count + 1)]


@pytest.mark.parametrize("character", ["classic", "platformer"])
def test_the_ticks_in_a_reason_are_those_that_coyote_time_counts(character):
    settings = {"coyote_time": 0.15, "air_jumps": 0, "can_grab": False, "wall_jump_speed": 0}
    log = played(tapped([]), character, **settings).log
    first_in_air = next(tick for tick in range(1, 200) if not log.line(tick).grounded)
    assert ignored(played(tapped([first_in_air + 9]), character, **settings)) == []
    for late in (10, 21):
        (press,) = ignored(played(tapped([first_in_air + late]), character, **settings))
        assert press.words == f"Jump ignored: left the ground {late} ticks ago, and coyote time is 9"


def test_an_early_press_and_a_spent_dash_say_so():
    floor = [block(-50, -1, -5, 50, 0, 5)]
    log = played(tapped([5]), bodies=floor).log
    landing = next(tick for tick in range(8, 200) if log.line(tick).grounded)
    (press,) = ignored(played(tapped([5, landing - 9]), bodies=floor, air_jumps=0, jump_buffer=0.05))
    assert press.reason == "pressed 9 ticks before landing, and the jump buffer is 3"
    (press,) = ignored(played(tapped([45, 65], button="dash")))
    assert press.words == "Dash ignored: its dashes were used up"


@pytest.mark.parametrize("character", ["classic", "platformer", "quake"])
@pytest.mark.parametrize("seed", range(4))
def test_a_lone_press_is_ignored_exactly_if_it_starts_no_state(character, seed):
    rng = random.Random(seed)
    for _ in range(6):
        start = rng.randrange(12, 130)
        first_jump = range(3, 9) if rng.random() < 0.5 else ()
        press = range(start, start + rng.choice([1, 2, 12]))
        without = played(tapped(first_jump, 230), character)
        history = played(tapped([*first_jump, *press], 230), character)
        did_nothing = history.log.transitions == without.log.transitions
        assert (start in [press.tick for press in ignored(history)]) == did_nothing, start


def test_a_fall_out_of_the_level_is_logged_once():
    history = played([RUN] * 60 + [Controls()] * 200, bodies=STEPS[:1])
    assert [change.cause for _, change in history.log.transitions].count("fell out of the level") == 1
