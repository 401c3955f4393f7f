"""Turns nearby ledges into lines, seen from above, that the foot may not cross under STAY_ON_EDGES."""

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
class _Approach:
    """The place of the foot relative to one ledge."""

    ledge: Ledge
    point: Vec  # the ledge's nearest point
    depth: float  # how far inside the ledge's line the foot is
    beside: bool  # false when the foot is past one of the ledge's ends


class Fences:
    """The ledges that can matter during one substep."""

    def __init__(self, nearby: NearbyLedges, settings: Settings, foot: Vec, ground: float, substep: float) -> None:
        self._margin = settings.radius / 2
        self._substep = substep
        reach = settings.radius + 2 * substep
        rise = settings.step_height + LINK
        self.ledges: list[Ledge] = []
        for ledge in nearby.around((foot[0], ground, foot[2]), reach, rise):
            point = ledge.edge.at(ledge.nearest(foot))
            if abs(point[1] - ground) <= rise and horizontal_distance(point, foot) <= reach:
                self.ledges.append(ledge)

    def lines(self, foot: Vec) -> list[tuple[Line, Ledge]]:
        """Return the limit that each ledge puts on a horizontal step. A line above zero asks for a push."""
        approaches = []
        for ledge in self.ledges:
            point = ledge.edge.at(ledge.nearest(foot))
            depth = dot(sub(point, foot), ledge.edge.out)
            beside = horizontal_distance(point, foot) <= abs(depth) + SQUARE_ON
            # From outside, a ledge matters only to a capsule that stands on its brink.
            least_depth = -self._margin - LINK if beside else 0.0
            if depth > least_depth:
                approaches.append(_Approach(ledge, point, depth, beside))
        margins = [self._margin_of(approach, approaches) for approach in approaches]
        lines = []
        for approach, margin in zip(approaches, margins):
            host = None if approach.beside else _host_of(approach, approaches)
            if approach.beside or (host and _bends_inward(approach, host)):
                out_x, _, out_z = approach.ledge.edge.out
                lines.append(((-out_x, -out_z, margin - approach.depth), approach.ledge))
            elif not host:
                lines.append((self._line_round_end(foot, approach.point, approaches, margins), approach.ledge))
        return lines

    def _line_round_end(self, foot: Vec, end: Vec, approaches: list[_Approach], margins: list[float]) -> Line:
        """Return the tangent of the circle that is kept clear round the end of a ledge."""
        margin = min(margin for other, margin in zip(approaches, margins) if math.dist(other.point, end) <= LINK)
        if margin != self._margin:
            margin *= BEAM_MOUTH  # Otherwise nobody could walk onto a beam.
        distance = horizontal_distance(foot, end)
        return (foot[0] - end[0]) / distance, (foot[2] - end[2]) / distance, margin - distance

    def limits(self, foot: Vec) -> list[tuple[Line, Ledge]]:
        """Return the lines with no push, so that a foot inside a margin may only not go further in."""
        return [((nx, nz, min(least, 0.0)), ledge) for (nx, nz, least), ledge in self.lines(foot)]

    def pushed(self, foot: Vec, step: Vec2) -> Vec2:
        """Return the step plus the push that a foot inside the margin needs, which is at most as long."""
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

    def _margin_of(self, approach: _Approach, approaches: Sequence[_Approach]) -> float:
        """Return half a radius, or half the width of a beam that is too narrow for that."""
        margin = self._margin
        out = approach.ledge.edge.out
        for other in approaches:
            other_out = other.ledge.edge.out
            if dot(out, other_out) >= OPPOSITE:
                continue
            width = dot(sub(approach.point, other.point), out)
            if width > 0 and horizontal_distance(approach.point, other.point) < width + self._margin:
                # Sides that taper need play, or they would shut the way toward the narrow end.
                taper = math.hypot(out[0] + other_out[0], out[2] + other_out[2])
                margin = min(margin, width / 2 - self._substep * taper - ROUNDING)
        return margin


def _host_of(end: _Approach, approaches: Sequence[_Approach]) -> _Approach | None:
    """Return the ledge beside the foot on whose line another ledge ends, as at a seam or a corner."""
    for other in approaches:
        if other.beside and abs(dot(sub(end.point, other.point), other.ledge.edge.out)) <= ON_LINE:
            return other
    return None


def _bends_inward(end: _Approach, host: _Approach) -> bool:
    """Return whether a ledge that ends on the line of `host` runs from there to the inside of that line."""
    far = end.ledge.b if end.point == end.ledge.a else end.ledge.a
    return dot(sub(far, end.point), host.ledge.edge.out) < -ON_LINE
