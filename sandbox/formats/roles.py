"""From the things in a file to a level: each gets the role of the first rule that applies, or else its format's."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sandbox.formats.imported import AREA, COLLIDER, VISUAL, Imported, Thing
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import ZERO, Bounds, Vec, centre_of, sub, union
from sandbox.level.game import PATTERNS, RoleRule, Understood, matches
from sandbox.level.marker import Marker
from sandbox.level.model import Level, Scenery, Spawn
from sandbox.physics.body import Body, Box, Effect, Hull, Mesh, Sphere
from sandbox.physics.motion import Motion

_VOLUMES = ("kill", "teleport", "launch", "refill")
_BODIES = ("solid", "hazard", "mover")


class _Choice(NamedTuple):
    rule: RoleRule
    owner: Thing  # the one that the rule matched, which may be an ancestor


def build_level(path: Path, imported: Imported, rules: Sequence[RoleRule]) -> Level:
    return _Builder(path, imported, rules).level()


def _applies(rule: RoleRule, thing: Thing) -> bool:
    return all(matches(thing.labels.get(kind, ()), pattern) for kind, pattern in rule.patterns.items()) and all(
        key in thing.keys and matches((thing.keys[key],), pattern) for key, pattern in rule.keys.items()
    )


class _Builder:
    def __init__(self, path: Path, imported: Imported, rules: Sequence[RoleRule]) -> None:
        self._path, self._imported, self._rules = path, imported, list(rules)
        self._warnings = list(imported.warnings)
        self._chosen: dict[Thing, _Choice] = {}
        self._shapes: dict[Thing, list[Thing]] = defaultdict(list)  # those that each owner's rule takes
        self._taken: set[Thing] = set()  # all of those
        self._points: dict[Thing, Vec | None] = {}
        self._made: dict[Thing, Body] = {}
        self._roles: dict[Thing, tuple[str, str]] = {}
        self._ruled: set[Thing] = set()  # those whose role is a rule's
        self._motions: dict[Thing, Motion | None] = {}
        self._named: dict[str, Thing] = {}
        self._markers: list[Marker] = []
        self._scenery: list[Scenery] = []
        self._spawns: list[tuple[int, Spawn]] = []

    def level(self) -> Level:
        imported = self._imported
        self._choose()
        for thing in imported.things:
            self._place(thing)
        order = sorted(self._made, key=lambda thing: bool(self._made[thing].effect))
        self._made = {thing: replace(self._made[thing], id=number) for number, thing in enumerate(order)}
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
            sources=tuple(dict.fromkeys(imported.sources)),
            understood=tuple(self._understood()),
            assumed_open=tuple(imported.assumed_open),
        )
        return level.with_contents(list(self._made.values()))

    def _warn(self, words: str) -> None:
        self._warnings.append(f"{self._path}: {words}")

    def _choose(self) -> None:
        used, rules = set[RoleRule](), self._rules
        for thing in self._imported.things if rules else ():
            for name in thing.labels.get("name", ()):
                self._named.setdefault(name.lower(), thing)
            applying = [rule for rule in rules if _applies(rule, thing)]
            used.update(applying)
            inherited = self._chosen.get(thing.parent) if thing.parent else None
            # A node that has the role of its parent is part of the same thing, and no second marker or mover.
            own = applying and not (inherited and inherited.rule.role == applying[0].role)
            if choice := _Choice(applying[0], thing) if own else inherited:
                self._chosen[thing] = choice
                self._shapes[choice.owner] += [thing] if thing.shape else []
        for owner, shapes in self._shapes.items():
            role = self._chosen[owner].rule.role
            order = (COLLIDER, AREA, VISUAL) if role in _BODIES else (AREA, COLLIDER, VISUAL)
            best = min((order.index(each.purpose) for each in shapes), default=0)
            if role not in ("scenery", "ignore", "spawn"):
                wanted = {order[best], *([AREA] if role == "hazard" and best == 0 else [])}
                self._shapes[owner] = [each for each in shapes if each.purpose in wanted]
            self._taken.update(self._shapes[owner])
        self._warnings += [
            f"{rule.place}: this rule matches nothing in {self._path.name}" for rule in rules if rule not in used
        ]

    def _place(self, thing: Thing) -> None:
        choice = self._chosen.get(thing)
        if choice and thing.shape and thing is not choice.owner and thing not in self._taken:
            choice = None
        if choice is None:
            self._roles[thing] = thing.role, thing.why
            self._become(thing, thing.role, thing.motion, thing.effect, thing.bounds, len(self._rules) + thing.rank)
            return
        (rule, owner), role = choice, choice.rule.role
        self._ruled.add(thing)
        self._roles[thing] = role, f"the rule at {Path(rule.place).name}"
        if thing is not owner and (not thing.shape or role in ("spawn", "marker")):
            return
        shapes, box = self._shapes[owner], None
        if role == "marker":
            box = _bounds(shapes) if shapes else owner.bounds
        elif role in _VOLUMES and not shapes and owner.point:
            half = tuple(each / 2 for each in rule.size)
            x, y, z = owner.point
            box = (x - half[0], y - half[1], z - half[2], x + half[0], y + half[1], z + half[2])
        if thing.shape and role not in ("spawn", "marker") and thing not in self._taken:
            self._become(thing, thing.role, thing.motion, thing.effect, None, 0)
            return
        motion = self._motion(rule, owner) if role == "mover" else thing.motion if role == "hazard" else None
        effect = self._effect(rule, owner) if role in _VOLUMES else None
        if role not in _VOLUMES or effect:
            self._become(thing, role, motion, effect, box, self._rules.index(rule))

    def _become(
        self, thing: Thing, role: str, motion: Motion | None, effect: Effect | None, box: Bounds | None, rank: int
    ) -> None:
        point = self._point(thing) if role in ("spawn", "marker") else None
        if point and role == "spawn":
            self._spawns.append((rank, Spawn(point, thing.facing or 0.0)))
        if point and (role == "marker" or (thing.role == "spawn" and thing.bounds)):
            marker = Marker(thing.name, point, thing.source)
            self._markers.append(marker.with_bounds(box) if box else marker)
        elif role == "scenery" and thing.shape and thing.purpose != AREA:
            self._scenery += _triangles(thing)
        elif role in _BODIES and thing.shape:
            body = Body(
                0, thing.shape, thing.transform, thing.name, thing.source, thing.ghost, motion, role == "hazard"
            )
            choice = self._chosen.get(thing)
            pivot = (
                self._point(choice.owner if choice else thing.parent or thing) if motion and motion.spin else None
            )
            self._made[thing] = _about(body, pivot) if pivot else body
        elif effect and thing.shape:
            self._made[thing] = Body(0, thing.shape, thing.transform, thing.name, thing.source, effect=effect)
        elif effect and box:
            shape, place = Box(sub(box[3:], box[:3])), Transform(centre_of(box))
            self._made[thing] = Body(0, shape, place, thing.name, thing.source, effect=effect)

    def _point(self, thing: Thing) -> Vec | None:
        if thing not in self._points:
            self._points[thing] = self._find_point(thing)
        return self._points[thing]

    def _find_point(self, thing: Thing) -> Vec | None:
        shapes = self._shapes.get(thing) or ([thing] if thing.shape else [])
        box = _bounds(shapes) if shapes else thing.bounds
        # A mesh whose place is baked into its vertices has an origin that says nothing.
        baked = box and shapes and thing.point == ZERO and not all(box[k] <= 0 <= box[k + 3] for k in range(3))
        return thing.point if thing.point and not baked else box and centre_of(box)

    def _target(self, thing: Thing) -> Thing | None:
        return self._named.get(thing.keys.get("target", "").rpartition("/")[2].lower())

    def _effect(self, rule: RoleRule, owner: Thing) -> Effect | None:
        if rule.role != "teleport":
            return Effect(rule.role == "kill", launch=rule.velocity, refill=rule.role == "refill")
        target = self._target(owner)
        if target and (point := self._point(target)):
            return Effect(teleport=point, facing=target.facing)
        self._warn(f"{owner.source}: skipped the teleporter {owner.name}, whose 'target' names nothing")
        return None

    def _motion(self, rule: RoleRule, owner: Thing) -> Motion | None:
        if owner not in self._motions:
            motion, stops, start = replace(rule.motion, group=owner.source), dict[Thing, None](), self._point(owner)
            at = None if motion.path else self._target(owner)
            while at and at is not owner and at not in stops:
                stops[at] = None
                at = self._target(at)
            if stops and start:
                path = tuple(sub(point, start) for stop in stops if (point := self._point(stop)))
                motion = replace(motion, path=path, loop=motion.loop or (at is not None and len(stops) > 1))
            if not motion.path and not motion.spin:
                self._warn(f"{owner.source}: {owner.name} stays still, since it has no 'path' and no 'target'")
            self._motions[owner] = motion if motion.path or motion.spin else None
        return self._motions[owner]

    def _unknown_classes(self) -> list[str]:
        unknown = {t.labels["class"][0]: t for t in reversed(self._made) if self._roles[t][1] == UNKNOWN_CLASS}
        return [
            f"{self._path}: {thing.source}: {name} is solid only because Ledgelab does not know that class"
            for name, thing in sorted(unknown.items())
        ]

    def _understood(self) -> Iterator[Understood]:
        """A brush has the class and the name of its entity, and is counted with it."""
        under: dict[Thing, list[Thing]] = defaultdict(list)
        for thing in self._imported.things:
            at: Thing | None = thing
            while at and thing.shape:
                under[at].append(thing)
                at = at.parent
        rows: dict[tuple[str, str, str, str], list[Thing]] = defaultdict(list)
        rules: dict[tuple[str, str, str, str], RoleRule] = {}
        for thing in self._imported.things:
            for kind in PATTERNS:
                shared = thing.parent and thing.parent.keys is thing.keys and kind != "texture"
                for value in () if shared else dict.fromkeys(thing.labels.get(kind, ())):
                    if (
                        kind != "texture"
                        or "/" in value
                        or not any(each.endswith(f"/{value}") for each in thing.labels[kind])
                    ):
                        shown = self._shown_as(thing, under[thing])
                        role, why = self._roles[shown]
                        key = (kind, value, role, why or "it has no shape and no meaning by itself")
                        rows[key].append(thing)
                        if shown in self._ruled:
                            rules[key] = self._chosen[shown].rule
        for key, things in sorted(rows.items(), key=lambda row: (PATTERNS.index(row[0][0]), row[0][1:])):
            made = (self._made.get(each) for thing in things for each in (thing, *under[thing]))
            points = tuple(thing.point for thing in things if thing.point)
            bodies = tuple(dict.fromkeys(body.id for body in made if body))
            yield Understood(*key, len(things), bodies, points, rules.get(key))

    def _shown_as(self, thing: Thing, shapes: list[Thing]) -> Thing:
        """A node that only holds others shows the role of their shapes."""
        if thing.why or thing in self._chosen or not shapes:
            return thing
        return min(shapes, key=lambda each: (each not in self._made, self._roles[each][0] == "ignore"))


UNKNOWN_CLASS = "its class is not known, so it is taken as solid"


def _bounds(things: Sequence[Thing]) -> Bounds:
    return union(Body(0, each.shape, each.transform).bounds() for each in things if each.shape)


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


def _triangles(thing: Thing) -> list[Scenery]:
    shape = thing.shape
    if shape is None or isinstance(shape, Sphere):
        return []
    solid = shape if isinstance(shape, Mesh) else shape.parts[0].placed(thing.transform)
    return [
        Scenery(solid.vertices, tuple((face[0], a, b) for face in solid.faces for a, b in zip(face[1:], face[2:])))
    ]
