"""Landing on the feet, against catching a ledge."""

from dataclasses import replace

import pytest
from helpers.scenes import block, level_of

from sandbox import Controls, Simulation, reach
from sandbox.player.states import LEDGE_STATES


def gap(width, rise=0.0):
    return level_of([block(-12, -8, -2, 0, 0, 2), block(width, -8, -2, width + 8, rise, 2)], spawn=(-10, 0, 0))


def link_across(level):
    return next(link for link in reach(level, 0.2).links if link.start[0] < link.end[0])


def ticks_that_land(level, width):
    """Count the ticks of a straight run on which Jump gets the player across with no ledge caught."""
    count = 0
    for press in range(60, 135):
        player = Simulation(level).player
        for tick in range(press + 90):
            player.tick(Controls((1.0, 0.0), jump=tick >= press))
            if player.state in LEDGE_STATES:
                break
            if player.kcc.grounded and player.position[0] > width - 0.3:
                count += 1
                break
    return count


@pytest.mark.parametrize("width", [3.0, 3.2])
def test_the_landing_window_is_that_of_a_sweep(width):
    level = gap(width)
    link = link_across(level)
    assert not link.is_catch
    assert link.landing_window < link.window
    assert link.landing_window * 60 == pytest.approx(ticks_that_land(level, width), abs=2)


def test_a_ledge_that_can_only_be_caught_is_a_catch():
    link = link_across(gap(1.5, rise=2.2))
    assert (link.is_catch, link.landing_window) == (True, None)
    assert link.summary.startswith("catch, ")


def test_a_gap_that_a_run_catches_still_has_the_window_of_a_jump():
    level = gap(1.4)
    link = link_across(level)
    assert (link.window, link.is_catch) == (None, False)
    assert link.landing_window * 60 == pytest.approx(ticks_that_land(level, 1.4), abs=3)


def test_a_character_that_catches_nothing_lands_in_all_its_window():
    level = gap(2.5)
    link = link_across(replace(level, settings=replace(level.settings, can_grab=False, can_mantle=False)))
    assert link.landing_window == link.window
