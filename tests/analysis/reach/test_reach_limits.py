"""The widest gaps and the highest rises that docs/benchmarks.md says reach crosses."""

import pytest

from benchmarks.limits import character, obstacle, reach_crosses, sweep_crosses


def limit(moves, kind, metres, marks=()):
    return pytest.param(moves, kind, metres, marks=marks, id=f"{kind} with {' and '.join(moves) or 'jump'}")


# A sweep of every timing is quick for these.
SWEPT = [
    limit((), "gap", 5.3),
    limit(("air jump",), "rise", 3.27),
    limit(("air jump", "wall jump"), "rise", 4.87),
    limit(("dash", "wall jump"), "rise", 3.27, pytest.mark.slow),
]
# A sweep of these takes from ten seconds to over a minute, so it is left to the benchmark's group `limits`.
DASHED_GAPS = [
    limit(("dash",), "gap", 9.3, pytest.mark.slow),
    limit(("air jump", "dash"), "gap", 13.7, pytest.mark.slow),
    limit(("dash", "climb"), "gap", 12.5, pytest.mark.slow),
]


@pytest.mark.parametrize(("moves", "kind", "metres"), SWEPT + DASHED_GAPS)
def test_reach_crosses_98_percent_of_each_limit(moves, kind, metres):
    assert reach_crosses(obstacle(character(*moves), kind, 0.98 * metres))


@pytest.mark.parametrize(("moves", "kind", "metres"), SWEPT)
def test_a_sweep_of_every_timing_crosses_98_percent_of_the_limit_and_not_105(moves, kind, metres):
    settings = character(*moves)
    assert sweep_crosses(obstacle(settings, kind, 0.98 * metres))
    assert not sweep_crosses(obstacle(settings, kind, 1.05 * metres))


def test_a_climb_has_no_limit_in_sight():
    assert reach_crosses(obstacle(character("climb"), "rise", 40))


def test_reach_does_not_cross_what_no_timing_crosses():
    assert not reach_crosses(obstacle(character(), "gap", 1.05 * 5.3))
