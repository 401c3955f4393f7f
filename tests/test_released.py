"""What programs may rely on, though Ledgelab itself does not use it."""

import numpy as np
import pytest
from scenes import FLOOR, sim_of

from sandbox import Settings
from sandbox.edges.kinds import reach_of_kinds
from sandbox.geometry.arrays import boxes_touch
from sandbox.sim.character import CharacterState


def test_the_kcc_keeps_its_last_move_with_a_count_of_passes():
    kcc = sim_of([FLOOR]).player.kcc
    assert kcc.last_move is None
    assert kcc.move((0.05, 0, 0)) is kcc.last_move and kcc.last_move.iterations == 1


@pytest.mark.parametrize("values, reach", [({}, 1.91), ({"hand_height": 0.3, "height": 3}, 2.71)])
def test_the_reach_of_kinds(values, reach):
    assert reach_of_kinds(Settings(**values)) == pytest.approx(reach)


def test_boxes_touch_broadcasts():
    boxes = np.array([(x, 0, 0, x + 1, 1, 1) for x in (0, 1, 3)], float)
    assert boxes_touch(boxes[:2, None], boxes).tolist() == [[True, True, False]] * 2


def test_a_characters_state_needs_no_recent_transitions():
    state = sim_of([FLOOR]).player.save()
    assert CharacterState(*state[:5]) == state
