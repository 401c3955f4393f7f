"""Lists the classes, names and textures of an imported file, with the role that each was given and why."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass

from sandbox.formats.imported import ImportedNode
from sandbox.level.game import PATTERNS, ImportSummary, RoleRule
from sandbox.physics.body import Body

_NO_REASON = "it has no shape and no meaning by itself"


@dataclass(frozen=True, slots=True)
class Assignment:
    """The role that a node was given."""

    role: str
    why: str
    rule: RoleRule | None = None  # None if the role comes from the conventions of the node's format


@dataclass(frozen=True, slots=True)
class _Heading:
    """What the nodes in one row of the summary have in common."""

    kind: str
    value: str
    role: str
    why: str

    def order(self) -> tuple[int, str, str, str]:
        """Return a key that sorts the rows by their kind, and then alphabetically."""
        return PATTERNS.index(self.kind), self.value, self.role, self.why


def summarise(
    nodes: Sequence[ImportedNode],
    assignments: Mapping[ImportedNode, Assignment],
    matched: Container[ImportedNode],
    bodies: Mapping[ImportedNode, Body],
) -> Iterator[ImportSummary]:
    """Yield a row for each label and role. `matched` holds the nodes that a rule governs."""
    shapes_under = _shapes_under(nodes)

    def shown_assignment(node: ImportedNode) -> Assignment:
        """Return a node's assignment or, if it only holds other nodes, that of the most telling of their shapes."""
        shapes = shapes_under[node]
        if node.has_own_role or node in matched or not shapes:
            return assignments[node]
        candidates = [shape for shape in shapes if shape in bodies] or shapes
        shown = min(candidates, key=lambda shape: assignments[shape].role == "ignore")
        return assignments[shown]

    rows: dict[_Heading, list[ImportedNode]] = defaultdict(list)
    rules: dict[_Heading, RoleRule] = {}
    for node in nodes:
        for kind, value in _listed_labels(node):
            assignment = shown_assignment(node)
            heading = _Heading(kind, value, assignment.role, assignment.why or _NO_REASON)
            rows[heading].append(node)
            if assignment.rule:
                rules[heading] = assignment.rule
    for heading in sorted(rows, key=_Heading.order):
        members = rows[heading]
        parts = [part for node in members for part in (node, *shapes_under[node])]
        yield ImportSummary(
            kind=heading.kind,
            value=heading.value,
            role=heading.role,
            why=heading.why,
            nodes=len(members),
            bodies=tuple(dict.fromkeys(bodies[part].id for part in parts if part in bodies)),
            points=tuple(node.point for node in members if node.point),
            rule=rules.get(heading),
        )


def _shapes_under(nodes: Sequence[ImportedNode]) -> dict[ImportedNode, list[ImportedNode]]:
    """Return, for any node, the nodes with a shape among it and its descendants."""
    shapes: dict[ImportedNode, list[ImportedNode]] = defaultdict(list)
    for node in nodes:
        holder = node if node.shape else None
        while holder:
            shapes[holder].append(node)
            holder = holder.parent
    return shapes


def _listed_labels(node: ImportedNode) -> Iterator[tuple[str, str]]:
    """Yield the kind and the value of each label under which a node is counted."""
    # A brush has the class and the name of its entity, and is counted with it.
    is_part_of_parent = node.parent is not None and node.parent.keys is node.keys
    for kind in PATTERNS:
        if is_part_of_parent and kind != "texture":
            continue
        values = node.labels.get(kind, ())
        for value in dict.fromkeys(values):
            if kind == "texture" and _is_short_form(value, values):
                continue
            yield kind, value


def _is_short_form(texture: str, textures: Sequence[str]) -> bool:
    """Return whether a texture's name only repeats another's without its folder."""
    return "/" not in texture and any(other.endswith(f"/{texture}") for other in textures)
