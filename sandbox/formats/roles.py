"""Builds a level from imported nodes. Each gets the role of the first rule that applies, or else its format's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sandbox.formats.imported import AREA, ImportedNode, ImportedScene
from sandbox.formats.role_behaviours import RuleBehaviours, condition_of, filled_names
from sandbox.formats.role_matching import BODY_ROLES, Matching, RuleMatch
from sandbox.formats.role_shapes import as_named, bounds_of_nodes, scenery_of, shaped_marker, with_pivot
from sandbox.formats.role_summary import Assignment, summarise
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import Bounds, Vec, add, centre_of, scale, sub
from sandbox.level.game import RoleRule
from sandbox.level.marker import Marker
from sandbox.level.model import Level, Scenery, Spawn
from sandbox.physics.body import Body, Box
from sandbox.physics.effects import VOLUME_ROLES, Effect
from sandbox.physics.logic import Condition, Crumble, Signal
from sandbox.physics.motion import Motion

_POINT_ROLES = ("spawn", "marker")


@dataclass(frozen=True, slots=True)
class _Plan:
    """What a node is to become."""

    role: str
    motion: Motion | None
    effect: Effect | None
    box: Bounds | None  # of a marker, or of a volume that has no shape
    rank: int  # Of several spawns, the one with the lowest rank is used.


@dataclass(frozen=True, slots=True)
class _Logic:
    """How a node takes part in the level's flags, by its rule or else by its format."""

    owner: ImportedNode
    exists: Condition | None
    crumble: Crumble | None
    sets: Signal | None = None
    rule: RoleRule | None = None


def build_level(path: Path, imported: ImportedScene, rules: Sequence[RoleRule]) -> Level:
    """Return the level that an imported scene becomes under a game's rules."""
    return _Builder(path, imported, rules).build()


class _Builder:
    """Gathers the bodies, markers, scenery and spawns that the nodes of one scene become."""

    def __init__(self, path: Path, imported: ImportedScene, rules: Sequence[RoleRule]) -> None:
        self._path = path
        self._imported = imported
        self._rules = list(rules)
        self._warnings = list(imported.warnings)
        self._matching = Matching(imported.nodes, rules)
        self._behaviours = RuleBehaviours(self._matching, self._warn)
        self._assignments: dict[ImportedNode, Assignment] = {}
        self._bodies: dict[ImportedNode, Body] = {}
        self._markers: list[Marker] = []
        self._scenery: list[Scenery] = []
        self._spawns_by_rank: dict[int, Spawn] = {}

    def build(self) -> Level:
        imported = self._imported
        self._warn_of_unused_rules()
        for node in imported.nodes:
            self._place(node)
        self._number_bodies()
        spawn = self._choose_spawn()
        self._warn_of_unknown_classes()
        level = Level(
            name=imported.name,
            spawn=spawn,
            settings=imported.settings,
            scenery=tuple(self._scenery),
            markers=tuple(self._markers),
            warnings=tuple(dict.fromkeys(self._warnings)),
        )
        level = level.with_origin(
            sources=tuple(dict.fromkeys(imported.sources)),
            summary=tuple(summarise(imported.nodes, self._assignments, self._matching.matches, self._bodies)),
            assumed_open=tuple(imported.assumed_open),
            death=imported.death,
            owners={node.source: node.owner() for node in self._bodies},
        )
        return level.with_contents(list(self._bodies.values()))

    def _place(self, node: ImportedNode) -> None:
        """Give a node its role, and add what it becomes to the level."""
        match = self._governing_match(node)
        if match is None:
            self._assignments[node] = Assignment(node.role, node.why)
            rank = len(self._rules) + node.rank
            self._add(node, _Plan(node.role, node.motion, node.effect, node.bounds, rank), None)
            return
        rule = match.rule
        self._assignments[node] = Assignment(rule.role, f"the rule at {Path(rule.place).name}", rule)
        plan = self._plan_by_rule(node, match)
        if plan:
            self._add(node, plan, match)

    def _governing_match(self, node: ImportedNode) -> RuleMatch | None:
        """Return a node's match. A shape that its ancestor's rule does not take is left to its format."""
        match = self._matching.matches.get(node)
        if match and node.shape and node is not match.owner and node not in self._matching.taken:
            return None
        return match

    def _plan_by_rule(self, node: ImportedNode, match: RuleMatch) -> _Plan | None:
        """Return what a rule makes of a node, or None if the node adds nothing to the level."""
        rule = match.rule
        is_point = rule.role in _POINT_ROLES
        if node is not match.owner and (is_point or not node.shape):
            return None
        if node.shape and not is_point and node not in self._matching.taken:
            # The rule took other shapes under this node, so the node's own shape stays as it was.
            return _Plan(node.role, node.motion, node.effect, box=None, rank=0)
        motion = None
        if rule.role == "mover":
            motion = self._behaviours.motion(rule, match.owner)
        elif rule.role == "hazard" or rule.crumble:
            motion = node.motion
        effect = None
        if rule.role in VOLUME_ROLES:
            effect = self._behaviours.effect(rule, match.owner)
            if effect is None:
                return None
        return _Plan(rule.role, motion, effect, self._box_by_rule(match), self._rules.index(rule))

    def _box_by_rule(self, match: RuleMatch) -> Bounds | None:
        """Return the bounds of a marker, or the box that a rule gives to a volume which is only a point."""
        owner = match.owner
        shapes = self._matching.shapes[owner]
        if match.rule.role == "marker":
            return bounds_of_nodes(shapes) if shapes else owner.bounds
        if match.rule.role in VOLUME_ROLES and not shapes and owner.point:
            half_size = scale(match.rule.size, 0.5)
            return (*sub(owner.point, half_size), *add(owner.point, half_size))
        return None

    def _logic_of(self, node: ImportedNode, role: str, match: RuleMatch | None) -> _Logic:
        if match is None or match.rule.role != role:
            return _Logic(node, node.exists, node.crumble)
        rule = match.rule
        # What a rule says of a mover's flags is for its motion.
        exists = None if role == "mover" else condition_of(rule, match.owner)
        return _Logic(match.owner, exists, rule.crumble, self._behaviours.signal(rule, match.owner), rule)

    def _add(self, node: ImportedNode, plan: _Plan, match: RuleMatch | None) -> None:
        logic = self._logic_of(node, plan.role, match)
        point = self._matching.point_of(node) if plan.role in _POINT_ROLES else None
        if point and plan.role == "spawn":
            self._spawns_by_rank.setdefault(plan.rank, Spawn(point, node.facing or 0.0))
        is_marker = plan.role == "marker" or (node.role == "spawn" and node.bounds is not None)
        if point and is_marker:
            self._add_marker(node, point, plan, logic)
        elif plan.role == "scenery" and node.shape and node.purpose != AREA:
            self._scenery += scenery_of(node)
        elif plan.role in BODY_ROLES and node.shape:
            body = Body(0, node.shape, node.transform, node.name, node.source, node.ghost, colour=node.colour)
            self._add_solid(node, as_named(body), plan, logic, match)
        elif plan.effect:
            self._add_volume(node, plan.effect, plan.box, logic)

    def _add_marker(self, node: ImportedNode, point: Vec, plan: _Plan, logic: _Logic) -> None:
        marker = Marker(node.name, point, node.source)
        if plan.box:
            marker = shaped_marker(marker, self._matching.shapes.get(node, []), plan.box)
        marker = marker.with_traits(sets=logic.sets or node.sets, exists=logic.exists, finish=node.finish)
        if rule := logic.rule:
            marker = marker.with_traits(
                after=filled_names(rule.after, logic.owner),
                finish=(node.finish or rule.finish) and not rule.is_no_finish,
                is_no_finish=rule.is_no_finish,
                required=rule.required,
                forbidden=rule.forbidden,
            )
        self._markers.append(marker)

    def _add_solid(
        self, node: ImportedNode, body: Body, plan: _Plan, logic: _Logic, match: RuleMatch | None
    ) -> None:
        crumble = logic.crumble
        if crumble and not crumble.group:
            crumble = replace(crumble, group=logic.owner.source)
        body = replace(body, motion=plan.motion, hazard=plan.role == "hazard", exists=logic.exists, crumble=crumble)
        pivot = self._pivot_of(node, plan.motion, match)
        self._bodies[node] = with_pivot(body, pivot) if pivot else body

    def _pivot_of(self, node: ImportedNode, motion: Motion | None, match: RuleMatch | None) -> Vec | None:
        """Return the point that a node's motion turns about, if it turns."""
        if not motion or not motion.turns:
            return None
        if node.pivot and motion is node.motion:
            return node.pivot
        if match:
            return self._matching.point_of(match.owner)
        return self._matching.point_of(node.parent or node)

    def _add_volume(self, node: ImportedNode, effect: Effect, box: Bounds | None, logic: _Logic) -> None:
        if logic.sets:
            effect = replace(effect, sets=logic.sets)
        if node.shape:
            shape = node.shape
            transform = node.transform
        elif box:
            shape = Box(sub(box[3:], box[:3]))
            transform = Transform(centre_of(box))
        else:
            return
        self._bodies[node] = Body(0, shape, transform, node.name, node.source, effect=effect, exists=logic.exists)

    def _number_bodies(self) -> None:
        """Give the bodies their ids, with the solid ones before the volumes."""
        nodes = sorted(self._bodies, key=lambda node: self._bodies[node].effect is not None)
        self._bodies = {node: replace(self._bodies[node], id=number) for number, node in enumerate(nodes)}

    def _choose_spawn(self) -> Spawn | None:
        if self._spawns_by_rank:
            return self._spawns_by_rank[min(self._spawns_by_rank)]
        if self._imported.expects_spawn or self._rules:
            self._warn(
                "no spawn was found, so the player starts on open ground; a rule with the role 'spawn' names one"
            )
        return None

    def _warn(self, message: str) -> None:
        self._warnings.append(f"{self._path}: {message}")

    def _warn_of_unused_rules(self) -> None:
        for rule in self._rules:
            if rule not in self._matching.used_rules and not rule.is_shared:
                self._warnings.append(f"{rule.place}: this rule matches nothing in {self._path.name}")

    def _warn_of_unknown_classes(self) -> None:
        first_of_class: dict[str, ImportedNode] = {}
        for node in self._bodies:
            if node.guessed and self._assignments[node].rule is None:
                first_of_class.setdefault(node.labels["class"][0], node)
        for name, node in sorted(first_of_class.items()):
            self._warn(f"{node.source}: {name} is solid only because Ledgelab does not know that class")
