"""From the things in a file to a level: each gets the role of the first rule that applies, or else its format's."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sandbox.formats.imported import AREA, COLLIDER, VISUAL, ImportedNode, ImportedScene
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import ZERO, Bounds, Vec, centre_of, sub, union
from sandbox.level.game import PATTERNS, ImportSummary, RoleRule, matches
from sandbox.level.marker import Marker
from sandbox.level.model import Level, Scenery, Spawn
from sandbox.physics.body import Body, Box, Hull, Mesh, Sphere
from sandbox.physics.effects import VOLUME_ROLES, Effect
from sandbox.physics.logic import ALWAYS, Condition, Signal
from sandbox.physics.motion import Motion

_KEY = re.compile(r"\{([^{}]+)\}")
_BODIES = ("solid", "hazard", "mover")


@dataclass(frozen=True, slots=True)
class _Choice:
    rule: RoleRule
    owner: ImportedNode  # the one that the rule matched, which may be an ancestor


def build_level(path: Path, imported: ImportedScene, rules: Sequence[RoleRule]) -> Level:
    return _Builder(path, imported, rules).level()


def _applies(rule: RoleRule, node: ImportedNode) -> bool:
    return all(matches(node.labels.get(kind, ()), pattern) for kind, pattern in rule.patterns.items()) and all(
        key in node.keys and matches((node.keys[key],), pattern) for key, pattern in rule.keys.items()
    )


class _Builder:
    def __init__(self, path: Path, imported: ImportedScene, rules: Sequence[RoleRule]) -> None:
        self._path, self._imported, self._rules = path, imported, list(rules)
        self._warnings = list(imported.warnings)
        self._chosen: dict[ImportedNode, _Choice] = {}
        self._shapes: dict[ImportedNode, list[ImportedNode]] = defaultdict(
            list
        )  # those that each owner's rule takes
        self._taken: set[ImportedNode] = set()  # all of those
        self._points: dict[ImportedNode, Vec | None] = {}
        self._made: dict[ImportedNode, Body] = {}
        self._roles: dict[ImportedNode, tuple[str, str]] = {}
        self._ruled: set[ImportedNode] = set()  # those whose role is a rule's
        self._motions: dict[ImportedNode, Motion | None] = {}
        self._named: dict[str, ImportedNode] = {}
        self._markers: list[Marker] = []
        self._scenery: list[Scenery] = []
        self._spawns: list[tuple[int, Spawn]] = []

    def level(self) -> Level:
        imported = self._imported
        self._choose()
        for node in imported.nodes:
            self._place(node)
        order = sorted(self._made, key=lambda node: bool(self._made[node].effect))
        self._made = {node: replace(self._made[node], id=number) for number, node in enumerate(order)}
        if not self._spawns and (imported.expects_spawn or self._rules):
            self._warn(
                "no spawn was found, so the player starts on open ground; a rule with the role 'spawn' names one"
            )
        level = Level(
            name=imported.name,
            spawn=min(self._spawns, key=lambda each: each[0])[1] if self._spawns else None,
            settings=imported.settings,
            scenery=tuple(self._scenery),
            markers=tuple(self._markers),
            warnings=tuple(dict.fromkeys(self._warnings + self._unknown_classes())),
        ).with_origin(
            sources=tuple(dict.fromkeys(imported.sources)),
            summary=tuple(self._summary()),
            assumed_open=tuple(imported.assumed_open),
            owners={node.source: node.owner() for node in self._made},
        )
        return level.with_contents(list(self._made.values()))

    def _warn(self, words: str) -> None:
        self._warnings.append(f"{self._path}: {words}")

    def _choose(self) -> None:
        used, rules = set[RoleRule](), self._rules
        for node in self._imported.nodes if rules else ():
            for name in node.labels.get("name", ()):
                self._named.setdefault(name.lower(), node)
            applying = [rule for rule in rules if _applies(rule, node)]
            used.update(applying)
            inherited = self._chosen.get(node.parent) if node.parent else None
            # A node that has the role of its parent is part of the same thing, and no second marker or mover.
            own = applying and not (inherited and inherited.rule.role == applying[0].role)
            if choice := _Choice(applying[0], node) if own else inherited:
                self._chosen[node] = choice
                self._shapes[choice.owner] += [node] if node.shape else []
        for owner, shapes in self._shapes.items():
            role = self._chosen[owner].rule.role
            order = (COLLIDER, AREA, VISUAL) if role in _BODIES else (AREA, COLLIDER, VISUAL)
            best = min((order.index(each.purpose) for each in shapes), default=0)
            if role not in ("scenery", "ignore", "spawn"):
                wanted = {order[best], *([AREA] if role == "hazard" and best == 0 else [])}
                self._shapes[owner] = [each for each in shapes if each.purpose in wanted]
            self._taken.update(self._shapes[owner])
        self._warnings += [
            f"{rule.place}: this rule matches nothing in {self._path.name}"
            for rule in rules
            if rule not in used and not rule.is_shared
        ]

    def _place(self, node: ImportedNode) -> None:
        choice = self._chosen.get(node)
        if choice and node.shape and node is not choice.owner and node not in self._taken:
            choice = None
        if choice is None:
            self._roles[node] = node.role, node.why
            self._become(node, node.role, node.motion, node.effect, node.bounds, len(self._rules) + node.rank)
            return
        rule = choice.rule
        owner = choice.owner
        role = rule.role
        self._ruled.add(node)
        self._roles[node] = role, f"the rule at {Path(rule.place).name}"
        if node is not owner and (not node.shape or role in ("spawn", "marker")):
            return
        shapes, box = self._shapes[owner], None
        if role == "marker":
            box = _bounds(shapes) if shapes else owner.bounds
        elif role in VOLUME_ROLES and not shapes and owner.point:
            half = tuple(each / 2 for each in rule.size)
            x, y, z = owner.point
            box = (x - half[0], y - half[1], z - half[2], x + half[0], y + half[1], z + half[2])
        if node.shape and role not in ("spawn", "marker") and node not in self._taken:
            self._become(node, node.role, node.motion, node.effect, None, 0)
            return
        motion = (
            self._motion(rule, owner)
            if role == "mover"
            else node.motion
            if role == "hazard" or rule.crumble
            else None
        )
        effect = self._effect(rule, owner) if role in VOLUME_ROLES else None
        if role not in VOLUME_ROLES or effect:
            self._become(node, role, motion, effect, box, self._rules.index(rule))

    def _become(
        self,
        node: ImportedNode,
        role: str,
        motion: Motion | None,
        effect: Effect | None,
        box: Bounds | None,
        rank: int,
    ) -> None:
        point = self._point(node) if role in ("spawn", "marker") else None
        choice = self._chosen.get(node) if node in self._ruled else None
        rule, owner = (choice.rule, choice.owner) if choice and choice.rule.role == role else (None, node)
        # What a rule says of a mover's flags is for its motion. Without a rule, the format's own logic holds.
        exists = node.exists if not rule else None if role == "mover" else self._condition(rule, owner)
        sets, crumble = rule and self._signal(rule, owner), rule.crumble if rule else node.crumble
        effect = replace(effect, sets=sets) if effect and sets else effect
        if point and role == "spawn":
            self._spawns.append((rank, Spawn(point, node.facing or 0.0)))
        if point and (role == "marker" or (node.role == "spawn" and node.bounds)):
            marker = Marker(node.name, point, node.source)
            marker = _shaped(marker, self._shapes.get(node) or [], box) if box else marker
            after = self._filled(rule.after, owner) if rule else ()
            finish = node.finish or bool(rule and rule.finish)
            self._markers.append(
                marker.with_traits(sets=sets or node.sets, exists=exists, after=after, finish=finish)
            )
        elif role == "scenery" and node.shape and node.purpose != AREA:
            self._scenery += _triangles(node)
        elif role in _BODIES and node.shape:
            body = Body(0, node.shape, node.transform, node.name, node.source, node.ghost, motion, role == "hazard")
            body = replace(
                body, exists=exists, crumble=crumble and replace(crumble, group=crumble.group or owner.source)
            )
            pivot = None
            if motion and motion.turns:
                own = node.pivot if motion is node.motion else None
                pivot = own or self._point(choice.owner if choice else node.parent or node)
            self._made[node] = _about(body, pivot) if pivot else body
        elif effect and node.shape:
            self._made[node] = Body(
                0, node.shape, node.transform, node.name, node.source, effect=effect, exists=exists
            )
        elif effect and box:
            shape, place = Box(sub(box[3:], box[:3])), Transform(centre_of(box))
            self._made[node] = Body(0, shape, place, node.name, node.source, effect=effect, exists=exists)

    def _point(self, node: ImportedNode) -> Vec | None:
        if node not in self._points:
            self._points[node] = self._find_point(node)
        return self._points[node]

    def _find_point(self, node: ImportedNode) -> Vec | None:
        shapes = self._shapes.get(node) or ([node] if node.shape else [])
        box = _bounds(shapes) if shapes else node.bounds
        # A mesh whose place is baked into its vertices has an origin that says nothing.
        baked = box and shapes and node.point == ZERO and not all(box[k] <= 0 <= box[k + 3] for k in range(3))
        return node.point if node.point and not baked else box and centre_of(box)

    def _target(self, node: ImportedNode) -> ImportedNode | None:
        return self._named.get(node.keys.get("target", "").rpartition("/")[2].lower())

    def _filled(self, names: tuple[str, ...], owner: ImportedNode) -> tuple[str, ...]:
        """With each {key} replaced by the entity's value. A name for which it has no such key is left out."""
        values = {"name": next(iter(owner.labels.get("name", ())), owner.name), **owner.keys}
        known = (name for name in names if all(values.get(key) for key in _KEY.findall(name)))
        return tuple(dict.fromkeys(_KEY.sub(lambda found: values[found[1]], name) for name in known))

    def _condition(self, rule: RoleRule, owner: ImportedNode) -> Condition | None:
        condition = rule.exists or ALWAYS
        when = self._filled(condition.when, owner)
        unless = self._filled(condition.unless, owner)
        return Condition(when, unless, min((rule.exists or ALWAYS).at_least, len(when))) if when or unless else None

    def _signal(self, rule: RoleRule, owner: ImportedNode) -> Signal | None:
        if rule.sets and (flags := self._filled(rule.sets.flags, owner)):
            return replace(rule.sets, flags=flags)
        if rule.sets:
            self._warn(
                f"{owner.source}: {owner.name} sets no flag, since it lacks a key that {rule.sets.flags[0]!r} names"
            )
        return None

    def _effect(self, rule: RoleRule, owner: ImportedNode) -> Effect | None:
        if rule.role == "switch":
            return Effect(sets=sets) if (sets := self._signal(rule, owner)) else None
        if not VOLUME_ROLES[rule.role].is_point:
            value: dict[str, Any] = {rule.role: rule.velocity or True}
            return Effect(**value)
        if rule.to:
            return Effect(teleport=rule.to)
        target = self._target(owner)
        if target and (point := self._point(target)):
            return Effect(teleport=point, facing=target.facing)
        self._warn(f"{owner.source}: skipped the teleporter {owner.name}, whose 'target' names nothing")
        return None

    def _motion(self, rule: RoleRule, owner: ImportedNode) -> Motion | None:
        if owner not in self._motions:
            motion, stops, start = (
                replace(rule.motion, group=owner.source, power=self._condition(rule, owner)),
                dict[ImportedNode, None](),
                self._point(owner),
            )
            at = None if motion.path else self._target(owner)
            while at and at is not owner and at not in stops:
                stops[at] = None
                at = self._target(at)
            if stops and start:
                path = tuple(sub(point, start) for stop in stops if (point := self._point(stop)))
                motion = replace(motion, path=path, loop=motion.loop or (at is not None and len(stops) > 1))
            if not motion.path and not motion.spin:
                self._warn(f"{owner.source}: {owner.name} stays still, since it has no 'path' and no 'target'")
            idle = motion.start == "held" and not motion.power
            self._motions[owner] = motion if (motion.path or motion.spin) and not idle else None
        return self._motions[owner]

    def _unknown_classes(self) -> list[str]:
        unknown = {t.labels["class"][0]: t for t in reversed(self._made) if t.guessed and t not in self._ruled}
        return [
            f"{self._path}: {node.source}: {name} is solid only because Ledgelab does not know that class"
            for name, node in sorted(unknown.items())
        ]

    def _summary(self) -> Iterator[ImportSummary]:
        """A brush has the class and the name of its entity, and is counted with it."""
        under: dict[ImportedNode, list[ImportedNode]] = defaultdict(list)
        for node in self._imported.nodes:
            at: ImportedNode | None = node
            while at and node.shape:
                under[at].append(node)
                at = at.parent
        rows: dict[tuple[str, str, str, str], list[ImportedNode]] = defaultdict(list)
        rules: dict[tuple[str, str, str, str], RoleRule] = {}
        for node in self._imported.nodes:
            for kind in PATTERNS:
                shared = node.parent and node.parent.keys is node.keys and kind != "texture"
                for value in () if shared else dict.fromkeys(node.labels.get(kind, ())):
                    if (
                        kind != "texture"
                        or "/" in value
                        or not any(each.endswith(f"/{value}") for each in node.labels[kind])
                    ):
                        shown = self._shown_as(node, under[node])
                        role, why = self._roles[shown]
                        key = (kind, value, role, why or "it has no shape and no meaning by itself")
                        rows[key].append(node)
                        if shown in self._ruled:
                            rules[key] = self._chosen[shown].rule
        for key, nodes in sorted(rows.items(), key=lambda row: (PATTERNS.index(row[0][0]), row[0][1:])):
            made = (self._made.get(each) for node in nodes for each in (node, *under[node]))
            points = tuple(node.point for node in nodes if node.point)
            bodies = tuple(dict.fromkeys(body.id for body in made if body))
            yield ImportSummary(*key, len(nodes), bodies, points, rules.get(key))

    def _shown_as(self, node: ImportedNode, shapes: list[ImportedNode]) -> ImportedNode:
        """A node that only holds others shows the role of their shapes."""
        if node.has_own_role or node in self._chosen or not shapes:
            return node
        return min(shapes, key=lambda each: (each not in self._made, self._roles[each][0] == "ignore"))


def _bounds(nodes: Sequence[ImportedNode]) -> Bounds:
    return union(Body(0, each.shape, each.transform).bounds() for each in nodes if each.shape)


def _shaped(marker: Marker, nodes: Sequence[ImportedNode], box: Bounds) -> Marker:
    """A sphere stays a sphere, and a convex shape keeps its faces. Several shapes count as the hull round them."""
    shapes = [(each.shape, each.transform) for each in nodes if each.shape]
    if len(shapes) == 1 and isinstance(shapes[0][0], Sphere):
        return replace(marker, position=shapes[0][1].position).with_traits(sphere=shapes[0][0].radius)
    solids = [(shape, place) for shape, place in shapes if isinstance(shape, Box | Hull)]
    points = [place.apply(each) for shape, place in solids for each in shape.parts[0].vertices]
    is_box = all(min(abs(each[k] - box[k]), abs(each[k] - box[k + 3])) < 1e-6 for each in points for k in range(3))
    if len(solids) < len(shapes) or (is_box and len(points) % 8 == 0):
        return marker.with_bounds(box)
    return marker.with_hull([sub(each, marker.position) for each in points])


def _about(body: Body, pivot: Vec) -> Body:
    """The same body with its position at a pivot, which is what it spins about."""
    shape, shift = body.shape, Transform(sub(body.transform.position, pivot), body.transform.rotation)
    if isinstance(shape, Sphere):
        return body
    moved = (
        Mesh(list(map(shift.apply, shape.vertices)), shape.faces)
        if isinstance(shape, Mesh)
        else Hull(shape.parts[0].placed(shift))
    )
    return replace(body, shape=moved, transform=Transform(pivot))


def _triangles(node: ImportedNode) -> list[Scenery]:
    shape = node.shape
    if shape is None or isinstance(shape, Sphere):
        return []
    solid = shape if isinstance(shape, Mesh) else shape.parts[0]
    return [
        Scenery(
            tuple(map(node.transform.apply, solid.vertices)),
            tuple((face[0], a, b) for face in solid.faces for a, b in zip(face[1:], face[2:])),
        )
    ]
