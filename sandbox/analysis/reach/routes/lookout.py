"""Notices that the flags have shut a gate which the rest of a plan goes through."""

import math
from typing import NamedTuple

from sandbox.analysis.reach.logic.gates import Gates, Need, is_met
from sandbox.analysis.reach.routes.route_state import RouteState
from sandbox.analysis.reach.search.graph import Node
from sandbox.geometry.vec import Vec


class Overtaken(Exception):
    """The flags have changed, so that the rest of a plan no longer holds."""

    def __init__(self, at: RouteState, ahead: Node) -> None:
        self.at = at
        self.ahead = ahead  # the first node that the route can no longer enter


class GatedHop(NamedTuple):
    """A gated hop is a part of a plan that needs some gates to stand a certain way."""

    number: int  # in the plan
    need: Need
    node: Node  # that it leads to
    point: Vec  # at which it ends


class Lookout:
    """The lookout knows what the rest of the plan needs."""

    def __init__(self, gates: Gates) -> None:
        self.ahead: list[GatedHop] = []
        self._gates = gates

    def check(self, route: RouteState) -> None:
        """Raise Overtaken if the flags will not meet a need that is still ahead.

        This is for after a failure. Until then a plan goes on, since the player may outrun a door that has begun
        to shut.
        """
        if not self.ahead:
            return
        flags, _ = self._gates.expected(route.logic, trodden=False)
        blocked = [hop for hop in self.ahead if not is_met(hop.need, flags)]
        if blocked:
            nearest = min(blocked, key=lambda hop: math.dist(hop.point, route.position))
            raise Overtaken(route, nearest.node)
