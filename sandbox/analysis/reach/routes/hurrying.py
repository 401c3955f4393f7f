"""Leaps from ground that crumbles, where there is no time to line up."""

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap
from sandbox.analysis.reach.actions.envelope import Envelope
from sandbox.analysis.reach.actions.rollout import play
from sandbox.geometry.vec import ZERO
from sandbox.sim.character import Character, CharacterState


def falls_within(me: Character, state: CharacterState, seconds: float) -> bool:
    """Whether the ground that it stands on goes so soon after it is trodden on."""
    crumble = state.kcc.floor and me.kcc.world.bodies[state.kcc.floor.body].crumble
    return bool(crumble and crumble.after <= seconds)


def hurried(
    me: Character, state: CharacterState, leap: Leap, envelope: Envelope
) -> tuple[Leap, float | None] | None:
    """The same leap straight from this state, with more moves if it needs them, and its window."""
    settings, leap = me.kcc.settings, leap._replace(start=None, cue=None, dwell=0.0, pace=1.0, heading=ZERO)

    def works(tried: Leap | None) -> bool:
        me.restore(state)
        if not tried or not (flight := play(me, tried, brief=True)).arrived:
            return False
        return len(tried.presses) > 1 or bool(tried.hold) or not flight.used_a_move

    def span(tried: Leap, index: int, way: int) -> int:
        most = round(config.LONGEST_WINDOW * settings.tick_rate)
        return next((n for n in range(most) if not works(tried.shifted(index, way * (n + 1)))), most)

    if not leap.presses and works(leap):
        return leap, None
    longest, best = round((config.NEARBY / settings.run_speed + config.RUN_UP) * settings.tick_rate), None
    for presses in dict.fromkeys(filter(None, (leap.presses, *(each[-1].presses for each in envelope.techniques)))):
        delays = range(0, longest, max(1, round(settings.tick_rate / 30)))
        tries = (leap._replace(presses=(presses[0]._replace(delay=each), *presses[1:])) for each in delays)
        if not (tried := next(filter(works, tries), None)):
            continue
        widths = []
        for index in range(min(len(presses), config.MOST_PRESSES)):
            early, late = span(tried, index, -1), span(tried, index, 1)
            tried = tried.shifted(index, (late - early) // 2) or tried
            widths.append((early + late + 1) * settings.dt)
        best = (tried, min(widths)) if not best or min(widths) > best[1] else best
        if best[1] >= config.EASY:
            break
    return best
