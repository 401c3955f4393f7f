"""Waits for doors and lifts to finish what the flags have set off."""

from collections.abc import Generator, Iterable, Sequence
from itertools import pairwise

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.walking import halt, is_at_ease, wait
from sandbox.analysis.reach.logic.gates import OPEN, Gate, Gates, Need, gate_of, is_deck, is_met
from sandbox.analysis.reach.routes.acting import Actor
from sandbox.analysis.reach.routes.route_state import RouteState
from sandbox.geometry.vec import Vec, bounds_of, grown, lerp
from sandbox.kcc.tolerances import OVERLAP
from sandbox.physics.logic import LogicState
from sandbox.physics.logic_step import trip_key
from sandbox.player.data import Controls
from sandbox.sim.character import CharacterState

_LONGEST_SETTLING = 5 * config.LONGEST_WAIT  # seconds, which let a slow lift arrive or a long timer run out


class GateWaiter:
    """The waiter keeps the character standing until some gates are as a route needs them."""

    def __init__(self, actor: Actor, gates: Gates) -> None:
        self._actor = actor
        self._me = actor.me
        self._gates = gates

    def is_ready(self, state: CharacterState, need: Need) -> bool:
        """Return whether the gates of a need stand as it needs them to, with their bodies at rest."""
        poses = state.poses
        assert poses
        if not is_met(need, self._gates.present(poses.logic)):
            return False
        for gate, _ in need:
            for body in self._gates.bodies.get(gate, ()):
                if body.motion and body.motion.rests_from(poses.trips.get(trip_key(body))) > poses.time:
                    return False
        return True

    def is_settling(self, route: RouteState) -> bool:
        """Return whether a switch has yet to have its whole effect."""
        return not self.is_ready(route.state, self._once_settled(route.logic, self._gates.bodies))

    def _once_settled(self, logic: LogicState, gates: Iterable[Gate]) -> Need:
        """Return how these gates will stand when the flags have had their whole effect."""
        flags, _ = self._gates.expected(logic, trodden=False)
        return frozenset((gate, gate.holds(flags)) for gate in gates)

    def wait_for(self, route: RouteState, need: Need, feet: Sequence[Vec] = ()) -> RouteState | None:
        """Stand until a need is met, or until the flags will no longer meet it.

        A door that is opening need only be out of the way of these feet.
        """
        key = (need, tuple(feet))
        return route.play_once(key, lambda: self._actor.act(route, "wait", lambda: self._waiting(need, feet)))

    def _waiting(self, need: Need, feet: Sequence[Vec]) -> Generator[Controls, None, bool]:
        me = self._me
        midpoints = [lerp(foot, next_foot, 0.5) for foot, next_foot in pairwise(feet)]
        points = [*feet, *midpoints]
        for _ in range(round(config.LONGEST_WAIT / config.WAIT_STEP)):
            if self.is_ready(me.save(), need) or self._is_open_enough(need, points):
                return True
            coming_flags, _ = self._gates.expected(me.kcc.poses.state.logic, trodden=False)
            if not is_met(need, coming_flags):
                return True
            yield from halt(me)
            yield from wait(me, config.WAIT_STEP)
        return False

    def _is_open_enough(self, need: Need, points: Sequence[Vec]) -> bool:
        """Return whether a need is only for doors that are opening, and the capsule fits at all these points."""
        if not points or any(must_hold for _, must_hold in need) or not is_met(need, self._me.flags):
            return False
        return all(self._me.kcc.space.fits(point, OVERLAP) for point in points)

    def wait_for_doors_near(self, route: RouteState, path: Sequence[Vec]) -> RouteState | None:
        """Stand until the fixtures that ever come near a path are at rest. Return None if they already are."""
        kcc = self._me.kcc
        box = grown(bounds_of(path), kcc.settings.height)
        movers = [kcc.world.bodies[number] for number in kcc.world.movers.touching(box)]
        doors = {gate_of(body) for body in movers if not is_deck(body)} - {OPEN}
        need = self._once_settled(route.logic, doors)
        if self.is_ready(route.state, need):
            return None
        return self.wait_for(route, need)

    def settle(self, route: RouteState, need: Need, timers: bool) -> RouteState | None:
        """Stand until the ground, whose need this is, has come to rest, and perhaps until timed flags are off."""
        action = "ride" if need else "wait"
        key = (need, timers)
        return route.play_once(key, lambda: self._actor.act(route, action, lambda: self._settling(need, timers)))

    def _settling(self, need: Need, timers: bool) -> Generator[Controls, None, bool]:
        me = self._me
        for _ in range(round(_LONGEST_SETTLING / config.WAIT_STEP)):
            flags, timed = self._gates.expected(me.kcc.poses.state.logic, trodden=False)
            final_need = frozenset((gate, gate.holds(flags)) for gate, _ in need)
            awaits_timer = timers and timed
            if is_at_ease(me) and self.is_ready(me.save(), final_need) and not awaits_timer:
                return True
            yield from wait(me, config.WAIT_STEP)
        return False
