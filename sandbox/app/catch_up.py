"""Bringing the ledges and the pictures up to date before a frame is drawn."""

from collections.abc import Sequence
from functools import partial

from sandbox.app.editor.handles import selection_box
from sandbox.app.work_queue import Task, WorkQueue
from sandbox.app.workspace import Workspace


def catch_up(work: Workspace, queue: WorkQueue, other_tasks: Sequence[Task]) -> bool:
    """Do what this frame cannot go without, and as much of the rest as the queue has time for.

    Returns whether another frame is needed to go on. The ledges come first, since the pictures show them. If
    they and the edit have spent the budget, all else waits but the movers' sprites, which may be what was edited.
    """
    edited = work.sim.edges.behind
    if work.reclip.defer_updates:
        queue.run([partial(_step_ledges, work)], work.reclip.budget)
    else:
        work.reclip.finish()
    _update_scene(work)
    work.panes.update()
    for pane in work.panes.shown:
        pane.prepare(work.playback.share)
        pane.picture.may_polish = work.shown.polish and not (edited or work.ui.held)
    tasks: list[Task] = [pane.movers.step for pane in work.panes.shown]
    if not edited or queue.has_time():
        tasks += [work.arcs.step, work.scene.step, work.panes.refresh, *other_tasks]
        tasks += [pane.picture.step for pane in work.panes.shown]
    worked = queue.run(tasks)
    return edited or worked or work.scene.lagging or not all(pane.picture.settled for pane in work.panes.shown)


def finish_catching_up(work: Workspace, polish: bool) -> None:
    """Do all the work that is due, however long it takes. The pictures are polished only if that is asked for."""
    work.reclip.finish()
    _update_scene(work)
    work.panes.update()
    while work.arcs.step() or work.scene.step() or work.source.catch_up():
        pass
    work.panes.refresh()
    for pane in work.panes.shown:
        pane.finish(work.playback.share)
        if polish and work.shown.polish:
            pane.picture.polish()


def _step_ledges(work: Workspace) -> bool:
    """Take a step of the ledges' update. When one ends, the scene takes its ledges, so that the next can begin."""
    if work.reclip.step():
        return True
    if not work.sim.edges.behind:
        return False
    work.scene.sync_early()
    work.reclip.note_frame()
    return work.reclip.step()


def _update_scene(work: Workspace) -> None:
    """Tell the scene what is selected, hidden and laid over the level."""
    work.reclip.note_frame()
    _set_apart(work)
    route = work.findings.chosen_steps if not work.editor.selection.ids else ()
    work.scene.is_dimmed = bool(route)
    work.arcs.update(work.analysis.shown_reach, selection_box(work.editor), route, work.shown.grades)
    work.arcs.show_bots(work.analysis.report if work.shown.bots else None)


def _set_apart(work: Workspace) -> None:
    editor = work.editor
    scene = work.scene
    roofs = work.analysis.roofs if work.shown.no_roofs else frozenset()
    work.panes.roofless = bool(roofs)
    scene.hide(roofs | {item for item in editor.outline.hidden if isinstance(item, int)})
    scene.grid = (editor.snap.grid or 1.0) if work.shown.grid else 0.0
    selection = editor.selection
    if selection.ids or selection.markers or selection.point_entity:  # A selection takes the place of a chosen arc.
        work.analysis.grades.chosen = None
    scene.select(frozenset(() if selection.edge else selection.ids))
