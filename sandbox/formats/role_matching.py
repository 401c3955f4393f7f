"""Finds the rule that applies to each imported node, and the shapes that each rule takes."""

from collections.abc import Sequence
from dataclasses import dataclass

from sandbox.formats.imported import AREA, COLLIDER, VISUAL, ImportedNode
from sandbox.formats.role_shapes import bounds_of_nodes
from sandbox.geometry.vec import ZERO, Bounds, Vec, centre_of
from sandbox.level.game import RoleRule, matches

BODY_ROLES = ("solid", "hazard", "mover")


@dataclass(frozen=True, slots=True)
class RuleMatch:
    """The rule that governs a node."""

    rule: RoleRule
    owner: ImportedNode  # the node that the rule matched, which may be an ancestor


class Matching:
    """The result of trying a game's rules on the nodes of a file."""

    def __init__(self, nodes: Sequence[ImportedNode], rules: Sequence[RoleRule]) -> None:
        self.matches: dict[ImportedNode, RuleMatch] = {}
        self.used_rules: set[RoleRule] = set()
        self.shapes: dict[ImportedNode, list[ImportedNode]] = {}  # the shapes that each owner's rule takes
        self.taken: set[ImportedNode] = set()  # all of those shapes
        self._by_name: dict[str, ImportedNode] = {}
        self._points: dict[ImportedNode, Vec | None] = {}
        if rules:
            for node in nodes:
                self._match(node, rules)
        for owner, shapes in self.shapes.items():
            self.shapes[owner] = _shapes_for_role(self.matches[owner].rule.role, shapes)
            self.taken.update(self.shapes[owner])

    def point_of(self, node: ImportedNode) -> Vec | None:
        """Return where a node stands: at its own origin, or else in the middle of its shapes."""
        if node not in self._points:
            self._points[node] = self._find_point(node)
        return self._points[node]

    def target_of(self, node: ImportedNode) -> ImportedNode | None:
        """Return the node that this one's `target` key names. Of a path, only the last part counts."""
        name = node.keys.get("target", "").rpartition("/")[2]
        return self._by_name.get(name.lower())

    def _match(self, node: ImportedNode, rules: Sequence[RoleRule]) -> None:
        """Give a node the first rule that applies to it, or else the rule of its parent."""
        for name in node.labels.get("name", ()):
            self._by_name.setdefault(name.lower(), node)
        applying = [rule for rule in rules if rule_applies(rule, node)]
        self.used_rules.update(applying)
        match = self.matches.get(node.parent) if node.parent else None
        # A node that has the role of its parent is part of the same thing, and no second marker or mover.
        if applying and (match is None or match.rule.role != applying[0].role):
            match = RuleMatch(applying[0], node)
        if match is None:
            return
        self.matches[node] = match
        shapes = self.shapes.setdefault(match.owner, [])
        if node.shape:
            shapes.append(node)

    def _find_point(self, node: ImportedNode) -> Vec | None:
        shapes = self.shapes.get(node)
        if not shapes and node.shape:
            shapes = [node]
        box = bounds_of_nodes(shapes) if shapes else node.bounds
        if box is None:
            return node.point
        # A mesh whose place is baked into its vertices has an origin that says nothing.
        is_baked = shapes and node.point == ZERO and not _holds_origin(box)
        if node.point and not is_baked:
            return node.point
        return centre_of(box)


def rule_applies(rule: RoleRule, node: ImportedNode) -> bool:
    """Return whether all of a rule's patterns match a node."""
    if not all(matches(node.labels.get(kind, ()), pattern) for kind, pattern in rule.patterns.items()):
        return False
    return all(key in node.keys and matches((node.keys[key],), pattern) for key, pattern in rule.keys.items())


def _shapes_for_role(role: str, shapes: list[ImportedNode]) -> list[ImportedNode]:
    """Return the shapes whose purpose suits a role best. A hazard takes its areas as well as its colliders."""
    if not shapes or role in ("scenery", "ignore", "spawn"):
        return shapes
    preference = (COLLIDER, AREA, VISUAL) if role in BODY_ROLES else (AREA, COLLIDER, VISUAL)
    best = min((shape.purpose for shape in shapes), key=preference.index)
    purposes = {best}
    if role == "hazard" and best == COLLIDER:
        purposes.add(AREA)
    return [shape for shape in shapes if shape.purpose in purposes]


def _holds_origin(box: Bounds) -> bool:
    return all(box[axis] <= 0 <= box[axis + 3] for axis in range(3))
