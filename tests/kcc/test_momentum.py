"""The neighbourhood of each case in `cases/momentum/`, with every preset."""

import math

import pytest
from helpers.scenes import EAST, FLOOR, SOUTH, block, prism, sim_of

from sandbox import Controls
from sandbox.kcc.record import MoveFlags
from sandbox.player import velocity
from sandbox.sim.faults import FaultDetector

PRESETS = ["classic", "platformer", "quake"]
NO_MOVES = {"air_jumps": 0, "wall_jump_speed": 0, "can_grab": False, "can_mantle": False}


def play(sim, *runs):
    """Each run is a count of ticks, a direction and buttons. It fails on any fault of the controller."""
    detector, trace = FaultDetector(sim.player), []
    for ticks, move, *buttons in runs:
        for _ in range(ticks):
            trace.append(sim.step(Controls(move).with_buttons(buttons)))
            assert detector.observe() is None, sim.tick
    return trace


def under_a_ceiling(character, degrees):
    drop = math.tan(math.radians(degrees))
    ceiling = prism([(-2, 2.5 + 2 * drop), (0.6 / drop, 1.9), (0.6 / drop, 9), (-2, 9)])
    return sim_of([FLOOR, ceiling], (-9, 0, 0), character=character)


def jump_at(sim, x):
    while sim.player.position[0] < x:
        sim.step(Controls(EAST))
    return play(sim, (30, EAST, "jump"))


@pytest.mark.parametrize("degrees", [0.5, 3, 4, 10, 25, 40])
@pytest.mark.parametrize("character", PRESETS)
def test_a_sloping_ceiling_ends_a_jump_and_leaves_its_speed(character, degrees):
    sim = under_a_ceiling(character, degrees)
    trace = jump_at(sim, -1.5)
    assert min(line.hv[0] for line in trace if not line.grounded) == pytest.approx(sim.settings.run_speed)
    assert max(line.position[1] for line in trace) < 1.5


def test_check_notices_speed_that_a_ceiling_takes(monkeypatch):
    monkeypatch.setattr(velocity, "CEILING_Y", -2.0)
    sim = under_a_ceiling("platformer", 4)
    with pytest.raises(AssertionError):
        jump_at(sim, -1.5)
    assert FaultDetector(sim.player).observe().kind == "lost speed"


@pytest.mark.parametrize("proud", [0.0003, 0.003, 0.03])
@pytest.mark.parametrize("seam", ["ceiling", "wall", "floor"])
@pytest.mark.parametrize("character", PRESETS)
def test_a_seam_does_not_stop_a_dash(character, seam, proud):
    sim = sim_of([FLOOR], character=character)
    radius, height = sim.settings.radius, sim.settings.height
    bodies = {
        "ceiling": [block(x, 5 + height - more, -3, x + 9, 9, 3) for x, more in ((-8, 0), (1, proud))],
        "wall": [block(x, 0, radius - more, x + 9, 9, 3) for x, more in ((-8, 0), (1, proud))],
        "floor": [block(1, 0, -3, 9, 5 + proud, 3)],
    }[seam]
    sim = sim_of([FLOOR, *bodies], (0, 5, 0), character=character, player={"dashes": 1})
    length = sim.settings.dash_speed * sim.settings.dash_time
    trace = play(sim, (math.ceil(sim.settings.dash_time * 60), EAST, "dash"))
    assert trace[-1].position[0] > (0.85 if seam == "wall" else 0.999) * length


def test_a_ceiling_never_lowers_the_capsule_into_a_floor_or_a_slope():
    for under in (block(-9, -1, -5, 9, 0, 5), prism([(0, -3), (3, 3), (3, -3)])):
        sim = sim_of([under, prism([(-2, 3.2), (4, 1), (4, 5), (-2, 5)])], (-2, 0.5, 0), character="platformer")
        kcc = sim.player.kcc
        for _ in range(40):
            kcc.suspend(kcc.position)
            kcc.move((0.3, 1e-6, 0), MoveFlags.SLIDE_ON_CEILINGS)
            assert kcc.space.fits(kcc.position, 1e-6)


def jumps_when_late(sim, ticks, *first):
    """Whether a press that many ticks after leaving the ground makes an ordinary jump."""
    play(sim, (3, (0, 0)), *first)
    while sim.step(Controls(EAST)).grounded:
        pass
    return "Jumping" in {line.state for line in play(sim, (ticks - 1, EAST), (2, EAST, "jump"), (14, EAST))}


@pytest.mark.parametrize("path", [[0, 5, 0], [0, -5, 0], [3, 3, 0], [-3, 0, 0]])
@pytest.mark.parametrize("speed", [0.2, 3])
@pytest.mark.parametrize("character", PRESETS)
def test_coyote_time_off_a_mover_is_as_long_as_off_still_ground(character, speed, path):
    lift, deep = block(-9, -0.3, -5, 0, 0, 5, motion={"path": [path], "speed": speed}), block(0, -61, 0, 1, -60, 1)
    player = NO_MOVES | {"coyote_time": 0.1, "jump_buffer": 0}
    sims = (sim_of([lift, deep], (-2, 0, 0), character=character, player=player) for _ in range(3))
    assert [jumps_when_late(sim, late) for sim, late in zip(sims, (1, 6, 7))] == [True, True, False]


@pytest.mark.parametrize("back", [0.2, 1.5, 2.7])
@pytest.mark.parametrize("air_jumps", [0, 1])
@pytest.mark.parametrize("character", PRESETS)
def test_coyote_time_runs_from_where_a_dash_left_the_ground(character, air_jumps, back):
    bodies = [block(-9, -1, -5, 0, 0, 5), block(0, -61, 0, 1, -60, 1)]
    player = NO_MOVES | {"coyote_time": 0.1, "jump_buffer": 0, "dashes": 1, "air_jumps": air_jumps}
    sims = (sim_of(bodies, (-back, 0, 0), character=character, player=player) for _ in range(3))
    dash = (1, EAST, "dash")
    assert [jumps_when_late(sim, late, dash) for sim, late in zip(sims, (1, 6, 8))] == [True, True, False]


def test_a_dash_in_the_air_earns_no_coyote_time():
    sim = sim_of([FLOOR], (0, 9, 0), character="platformer", player=NO_MOVES)
    assert "Jumping" not in {line.state for line in play(sim, (12, EAST, "dash"), (9, EAST, "jump"))}


@pytest.mark.parametrize("launch", [[12, 12, 0], [3, 19, 0], [0, 15, 0]])
@pytest.mark.parametrize("character", PRESETS)
def test_a_pad_throws_as_far_however_it_is_entered(character, launch):
    def unbraked(spawn, wait):
        sim = sim_of([FLOOR], spawn, character=character, volumes=[block(-1, 0, -1, 1, 0.2, 1, launch=launch)])
        while not sim.step(Controls(wait)).event:
            pass
        start = sim.player.position[0]
        return play(sim, (40, EAST))[-1].position[0] - start

    assert unbraked((0, 1.5, 0), (0, 0)) == pytest.approx(unbraked((-4, 0, 0), EAST), abs=0.1)


@pytest.mark.parametrize("share", [0.55, 0.75, 0.99])
@pytest.mark.parametrize("speed", [0.1, 2, 30])
@pytest.mark.parametrize("character", PRESETS)
def test_a_character_past_the_brink_goes_down_with_a_lift(character, speed, share):
    lift = block(0, -0.3, -1, 2, 0, 1, motion={"path": [[0, -min(4, 4 * speed), 0]], "speed": speed, "wait": 9})
    x = share * sim_of([FLOOR], character=character).settings.radius
    trace = play(sim_of([block(-4, -5, -5, 0, 0, 5), lift], (x, 0, 0), character=character), (260, (0, 0)))
    assert trace[-1].position[1] == pytest.approx(-min(4, 4 * speed), abs=1e-3)
    assert all(line.grounded for line in trace) or speed > 2


def test_a_character_on_a_rim_falls_when_the_ferry_under_it_leaves():
    ferry = block(0, -0.5, -1, 2, -0.25, 1, motion={"path": [[5, 0, 0]], "delay": 0.5, "wait": 9})
    sim = sim_of([block(-4, -5, -5, 0, 0, 5), ferry, block(0, -6, -5, 9, -5, 5)], (0.2, -0.07, 0))
    assert play(sim, (20, (0, 0)))[-1].position[1] > -0.1
    assert play(sim, (160, (0, 0)))[-1].position[1] == pytest.approx(-5)


@pytest.mark.parametrize("speed", [2, 8])
@pytest.mark.parametrize("character", PRESETS)
def test_a_dash_keeps_the_velocity_of_the_ferry(character, speed):
    ferry = block(-1.5, -0.2, -2, 1.5, 0, 20, motion={"path": [[60, 0, 0]], "speed": speed})
    sim = sim_of([ferry], character=character, player={"dashes": 1})
    trace = play(sim, (20, (0, 0)), (18, (0, 0), "jump"), (1, SOUTH, "dash"), (80, (0, 0)))
    assert "Dashing" in {line.state for line in trace}
    assert trace[-1].position[:2] == pytest.approx((speed * len(trace) / 60, 0), abs=0.02)
