"""Random edits, saves, crashes and reloads lose nothing. LEDGELAB_SEEDS=200 tries more of them."""

import os

import pytest
from helpers.edit_model import Designer

SEEDS = int(os.environ.get("LEDGELAB_SEEDS", "2"))


@pytest.mark.parametrize("imported", [False, True])
@pytest.mark.parametrize("seed", range(SEEDS))
def test_nothing_that_a_user_wrote_is_lost(user, seed, imported):
    Designer(user, seed, imported).run(steps=40)
