"""Counts, cleared flags, and deaths that restart."""

import pytest
from helpers.scenes import EAST, FLOOR, WEST, block, hold, level_of, sim_of

from sandbox import load_level, save_level
from sandbox.physics.counts import at_least, count_of, shown_flags
from sandbox.physics.logic import Condition


def gate(x, **more):
    return block(x, 0, -2, x + 0.5, 2, 2, **more)


@pytest.mark.parametrize("operator", [">=", "<=", "==", ">", "<"])
def test_a_comparison_agrees_with_arithmetic(operator):
    for count in range(5):
        flags = {at_least("coin", number) for number in range(1, count + 1)}
        assert count_of("coin", flags) == count
        for number in range(5):
            truth = {">=": count >= number, "<=": count <= number, "==": count == number}
            truth |= {">": count > number, "<": count < number}
            assert Condition((f"coin {operator} {number}",)).holds(flags) == truth[operator]


def test_a_thing_gives_once_and_a_lock_takes_once_and_only_when_it_is_paid():
    volumes = [gate(1, takes={"key": 1}, sets="open"), gate(3, gives={"key": 2})]
    sim = sim_of([FLOOR], volumes=volumes)
    hold(sim, 60, move=EAST)
    assert shown_flags(sim.player.flags) == ["key: 2"]
    for move in (WEST, EAST, WEST):
        hold(sim, 80, move=move)
        assert shown_flags(sim.player.flags) == ["key: 1", "open"]


def test_a_touch_clears_a_flag():
    sim = sim_of([FLOOR], volumes=[gate(1, sets=["a", "b"]), gate(3, clears="a")])
    hold(sim, 60, move=EAST)
    assert sim.player.flags == {"b"}


@pytest.mark.parametrize(("death", "left"), [("continue", ["a", "b", "coin: 1"]), ("restart", ["a"])])
def test_a_death_that_restarts_goes_back_to_the_flags_at_the_checkpoint(death, left):
    volumes = [
        gate(1, sets="a"),
        gate(3, checkpoint=True),
        gate(5, sets="b", gives={"coin": 1}),
        gate(7, kill=True),
    ]
    sim = sim_of([FLOOR], volumes=volumes, death=death)
    while not sim.player.respawned:
        hold(sim, 1, move=EAST)
    hold(sim, 3)
    assert shown_flags(sim.player.flags) == left


def test_the_logic_is_saved_and_read_again(tmp_path):
    markers = [
        {"name": "exit key", "position": [1, 0, 0], "gives": {"key": 1}, "finish": False, "required": True},
        {"name": "roof", "position": [0, 9, 0], "forbidden": True, "when": ["key < 1"]},
    ]
    level = level_of([FLOOR], volumes=[gate(1, takes={"key": 1}, clears="a")], markers=markers, death="restart")
    save_level(level, tmp_path / "saved.json")
    again = load_level(tmp_path / "saved.json")
    assert (again.markers, again.volumes, again.death_restarts) == (level.markers, level.volumes, True)
