"""Edges as strokes: which pen draws what."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from operator import itemgetter

from sandbox.edges.model import Ledge, kept_spans
from sandbox.geometry.intervals import subtract
from sandbox.geometry.polygons import sides
from sandbox.geometry.vec import Bounds, Vec, advance, bounds_of, lerp, size_of, sub, unit
from sandbox.physics.piece import Piece
from sandbox.view import theme
from sandbox.view.strokes import Pen, Stroke

SHADOW, BOT, GHOST, INITIAL, DIM, NORMAL, STEP, DROP, GRAB, CLASSIC_ONLY, SOLID_ONLY, PLUMB, UNTIMED = range(13)
_ARC_WIDTHS = dict(zip(theme.GRADES, (2, 3, 4, 4, 3)))
CASINGS = {grade: UNTIMED + 1 + n for n, grade in enumerate(theme.GRADES)}  # the dark line under each arc
ARCS = {grade: number + len(CASINGS) for grade, number in CASINGS.items()}

_KIND_PENS = {"step": STEP, "drop": DROP, "grab": GRAB}
_ALONG_THE_EDGE = (DIM, STEP, DROP, GRAB)
NORMAL_LENGTH = 0.3
_SAME = 0.011  # the rules differ by the hook's size at every corner, which is no disagreement


@dataclass
class EdgeOptions:
    """The switches that say which edges are drawn."""

    initial: bool = True
    clipped: bool = True
    kinds: bool = True
    normals: bool = False
    ghosts: bool = False

    def pens(self, fine: bool = True) -> tuple[Pen | None, ...]:
        """Return the pens by number. Those switched off are None, as are the trimmings unless it is `fine`."""
        return _pens(self.initial, self.clipped, self.kinds, self.normals, self.ghosts, fine)


@cache
def _pens(
    initial: bool, clipped: bool, kinds: bool, normals: bool, ghosts: bool, fine: bool
) -> tuple[Pen | None, ...]:
    plain = Pen(theme.YELLOW, 3)
    by_kind = (Pen(theme.PALE_YELLOW, 2), Pen(theme.AMBER, 3), Pen(theme.YELLOW, 5)) if kinds else (plain,) * 3
    return (
        Pen(theme.SHADOW, 2) if fine else None,
        Pen(theme.BOT, 1) if fine else None,
        Pen(theme.GHOST, 1, dashed=True) if ghosts else None,
        Pen(theme.PRE_CLIPPED, 2, fades=True) if initial and fine else None,
        Pen((104, 100, 66), 2) if clipped else None,
        Pen(theme.WHITE, 1) if normals else None,
        *(pen if clipped else None for pen in by_kind),
        Pen(theme.RED, 5, dashed=True),
        Pen(theme.GREEN, 5),
        Pen(theme.FAINT, 1, dashed=True) if fine else None,
        Pen(theme.TEXT, 1),
        *(Pen(theme.INK, width + 2) if fine else None for width in _ARC_WIDTHS.values()),
        *(Pen(theme.GRADES[grade], width) for grade, width in _ARC_WIDTHS.items()),
    )


def ledge_strokes(ledges: Iterable[Ledge], dimmed: Collection[Ledge]) -> list[Stroke]:
    """Return a line along each ledge, and one for its normal."""
    strokes = []
    for ledge in ledges:
        middle = lerp(ledge.a, ledge.b, 0.5)
        strokes.append((ledge.a, ledge.b, DIM if dimmed and ledge in dimmed else _KIND_PENS[ledge.kind]))
        strokes.append((middle, advance(middle, ledge.normal, NORMAL_LENGTH), NORMAL))
    return strokes


def disagreement(classic: Sequence[Ledge], solid: Sequence[Ledge]) -> list[Stroke]:
    """Return the ranges of one piece's edges that only one of the rules keeps."""
    return _kept_only_by(classic, solid, CLASSIC_ONLY) + _kept_only_by(solid, classic, SOLID_ONLY)


def _kept_only_by(ledges: Sequence[Ledge], others: Sequence[Ledge], pen: int) -> list[Stroke]:
    strokes = []
    for edge, on_edge in groupby(ledges, lambda ledge: ledge.edge):
        shared = [(other.start, other.end) for other in others if other.edge.key == edge.key]
        for span in kept_spans(list(on_edge)):
            strokes += [(edge.at(start), edge.at(end), pen) for start, end in subtract(span, shared, _SAME)]
    return strokes


def damage_of(changed: Iterable[Stroke], pens: Sequence[Pen | None]) -> list[Bounds]:
    """Return boxes round what looks different, given the strokes of one piece or one body that came or went."""
    boxes: list[Bounds] = []
    ends: dict[object, list[Vec]] = {}
    for a, b, pen in changed:
        if not pens[pen]:
            continue
        if pen in _ALONG_THE_EDGE:  # The edges of one convex piece all run different ways.
            direction = tuple(round(part, 5) for part in unit(sub(b, a)))
            ends.setdefault((pen, direction), []).extend((a, b))
        else:
            boxes.append(bounds_of((a, b)))
    # A long ledge that grew or was split looks the same but for a short range, between one end and the next.
    for points in ends.values():
        size = size_of(bounds_of(points))
        points.sort(key=itemgetter(size.index(max(size))))
        boxes += [bounds_of((start, end)) for start, end in zip(points[::2], points[1::2]) if start != end]
    return boxes


def wireframe(pieces: Sequence[Piece], pen: int = GHOST) -> list[Stroke]:
    """Return one stroke for each edge of some pieces."""
    strokes = []
    for piece in pieces:
        vertices = piece.solid.vertices
        for face in piece.solid.faces:
            for start, end in sides(face):
                a, b = sorted((vertices[start], vertices[end]))
                strokes.append((a, b, pen))
    return list(dict.fromkeys(strokes))
