"""STAY_ON_EDGES: nearby ledges as lines, seen from above, that the foot may not cross."""

import math
from collections.abc import Sequence

from sandbox.edges.chains import LINK
from sandbox.edges.model import Ledge
from sandbox.geometry.solver import Line, nearest_2d
from sandbox.geometry.vec import Vec, Vec2, dot, horizontal_distance, sub
from sandbox.kcc.nearby import NearbyLedges
from sandbox.kcc.tolerances import ARRIVED, BEAM_MOUTH, ON_LINE, OPPOSITE, ROUNDING, SQUARE_ON
from sandbox.records import tick_record
from sandbox.settings import Settings


@tick_record
class _Near:
    ledge: Ledge
    point: Vec  # its nearest point
    depth: float  # how far inside its line the foot is
    beside: bool  # false when the foot is past one of its ends


class Fences:
    """The ledges that can matter during one substep."""

    def __init__(self, nearby: NearbyLedges, settings: Settings, foot: Vec, ground: float, substep: float) -> None:
        self._margin = settings.radius / 2
        self._substep = substep
        reach, rise = settings.radius + 2 * substep, settings.step_height + LINK
        self.ledges: list[Ledge] = []
        for ledge in nearby.around((foot[0], ground, foot[2]), reach, rise):
            point = ledge.edge.at(ledge.nearest(foot))
            if abs(point[1] - ground) <= rise and horizontal_distance(point, foot) <= reach:
                self.ledges.append(ledge)

    def lines(self, foot: Vec) -> list[tuple[Line, Ledge]]:
        """What each ledge asks of a horizontal step from here. A line above zero asks for a push."""
        near = []
        for ledge in self.ledges:
            point = ledge.edge.at(ledge.nearest(foot))
            depth = dot(sub(point, foot), ledge.edge.out)
            beside = horizontal_distance(point, foot) <= abs(depth) + SQUARE_ON
            # From outside, a ledge matters only to a capsule that stands on its brink.
            if depth > (-self._margin - LINK if beside else 0.0):
                near.append(_Near(ledge, point, depth, beside))
        margins = [self._margin_of(each, near) for each in near]
        lines = []
        for each, margin in zip(near, margins):
            ox, _, oz = each.ledge.edge.out
            host = None if each.beside else next((other for other in near if _ends_on(each, other)), None)
            if each.beside or (host and _bends_inward(each, host)):
                lines.append(((-ox, -oz, margin - each.depth), each.ledge))
            elif not host:
                # The end of a ledge is rounded. At the mouth of a beam, less so, or nobody could walk onto it.
                shared = [m for other, m in zip(near, margins) if math.dist(other.point, each.point) <= LINK]
                margin = self._margin if min(shared) == self._margin else BEAM_MOUTH * min(shared)
                away = horizontal_distance(foot, each.point)
                nx, nz = (foot[0] - each.point[0]) / away, (foot[2] - each.point[2]) / away
                lines.append(((nx, nz, margin - away), each.ledge))
        return lines

    def limits(self, foot: Vec) -> list[tuple[Line, Ledge]]:
        """The same lines with no push: a foot that is inside a margin may only not go further in."""
        return [((nx, nz, min(least, 0.0)), ledge) for (nx, nz, least), ledge in self.lines(foot)]

    def pushed(self, foot: Vec, step: Vec2) -> Vec2:
        """The step, with the push that a foot already inside the margin needs. That is no longer than the step."""
        lines = [line for line, _ in self.lines(foot)]
        if all(least <= ROUNDING for _, _, least in lines):
            return step
        # Where the ledges leave no place that meets them all, ask for less until one does.
        for share in (1.0, 0.5, 0.25, 0.0):
            eased = [(nx, nz, least * share if least > 0 else least) for nx, nz, least in lines]
            x, z = nearest_2d(step, eased)
            if all(nx * x + nz * z >= least - ARRIVED for nx, nz, least in eased):
                break
        push = math.hypot(x - step[0], z - step[1])
        share = min(1.0, math.hypot(*step) / push) if push else 0.0
        return step[0] + (x - step[0]) * share, step[1] + (z - step[1]) * share

    def _margin_of(self, mine: _Near, near: Sequence[_Near]) -> float:
        """Half a radius, or half the width of a beam that is too narrow for that."""
        margin = self._margin
        for other in near:
            a, b = mine.ledge.edge.out, other.ledge.edge.out
            if dot(a, b) < OPPOSITE:
                width = dot(sub(mine.point, other.point), a)
                if width > 0 and horizontal_distance(mine.point, other.point) < width + self._margin:
                    # Sides that taper need play, or they would shut the way toward the narrow end.
                    margin = min(
                        margin, width / 2 - self._substep * math.hypot(a[0] + b[0], a[2] + b[2]) - ROUNDING
                    )
        return margin


def _ends_on(end: _Near, other: _Near) -> bool:
    """Whether the nearest end of a ledge lies on the line of one that the foot is beside: a seam or a corner."""
    return other.beside and abs(dot(sub(end.point, other.point), other.ledge.edge.out)) <= ON_LINE


def _bends_inward(end: _Near, host: _Near) -> bool:
    far = end.ledge.b if end.point == end.ledge.a else end.ledge.a
    return dot(sub(far, end.point), host.ledge.edge.out) < -ON_LINE
