"""Whatever happens to a background job, the window and its work carry on."""

import multiprocessing
import time

import pytest
from helpers.saving import edited

from sandbox.app.jobs.worker_process import JobKind


def broken():
    raise ValueError("min() arg is an empty sequence")


def works_again(me):
    results = []
    me.work.analysis.background.start(JobKind.ROUTE, sum, ([1, 2],), results.append)
    me.wait_for(lambda: results)
    return results == [3] and len(me.sim.world.bodies) == 2 and me.work.session.dirty


def test_an_error_in_a_job_is_a_message(user):
    me = edited(user)
    me.work.analysis.background.start(JobKind.REACH, broken, (), print)
    me.wait_for(lambda: me.work.notices.problem)
    assert "The reach job failed" in me.work.notices.problem
    assert "empty sequence" in me.work.notices.problem
    assert works_again(me)


@pytest.mark.parametrize("busy", [True, False])
def test_a_worker_that_is_killed_leaves_no_job_busy(user, busy):
    me = edited(user)
    assert works_again(me)
    if busy:
        me.work.analysis.background.start(JobKind.CHECK, time.sleep, (600,), print)
    for process in multiprocessing.active_children():
        process.kill()
        process.join()
    me.wait_for(lambda: not me.work.analysis.background.busy)
    assert ("was killed" in me.work.notices.problem) == busy
    assert works_again(me)
