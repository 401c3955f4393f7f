"""Puts the game's player on one of each kind of area and body, and turns what happens into rules."""

import glob
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from sandbox.engine.game import Game
from sandbox.engine.reading import labels_of
from sandbox.engine.session import Answer, GodotQuit
from sandbox.geometry.vec import DOWN, Vec, centre_of, horizontal_distance, raised, size_of, union, vec
from sandbox.level.model import Level
from sandbox.physics.body import Body
from sandbox.physics.piece import pieces_of
from sandbox.physics.world import first_hit

Rule = dict[str, Any]
_WATCH, _LONGEST_WAIT = 2.5, 8.0  # seconds after a touch, and for a body that has gone to come back
_CRUMBLED = 0.3  # metres that a body sinks before it is as good as gone
_JUMPED = 2.5  # metres in one tick, which no player moves by itself
_THROWN = 2.5  # m/s
_MOST_KINDS = 60


class Thing(NamedTuple):
    node: Answer  # its area or its body
    whole: Answer  # the instance that this is part of, or the node itself
    shapes: Sequence[Body]

    @property
    def kind(self) -> tuple[object, ...]:
        """Things of one kind are expected to act alike."""
        node, whole, inner = self.node, self.whole, self.node["path"].removeprefix(self.whole["path"])
        is_known = whole["scenes"] or node["script"] or node["kind"] != "area"
        return (
            *whole["scenes"][:1],
            inner,
            node["type"],
            node["script"],
            *node["groups"],
            "" if is_known else node["path"],
        )

    @property
    def patterns(self) -> Rule:
        if self.whole["scenes"] or self.node["script"]:
            labels = labels_of(self.whole)["class"]
            return {"class": glob.escape(labels[0] if self.whole["scenes"] else labels[-1])}
        return (
            {"class": self.node["type"], "name": glob.escape(self.node["groups"][0])}
            if self.node["groups"]
            else self.alone
        )

    @property
    def alone(self) -> Rule:
        return {"keys": {"path": glob.escape(self.node["path"])}}


def things_in(dump: Answer, shapes: Callable[[Answer], Sequence[Body]]) -> Iterator[Thing]:
    nodes = {each["path"]: each for each in dump["nodes"]}
    holders = [
        each for each in nodes.values() if each["kind"] and each["shapes"] and each["path"] != dump["player"]
    ]

    def within(path: str) -> list[Answer]:
        return [each for each in holders if f"{each['path']}/".startswith(f"{path}/")]

    for node in holders:
        steps = node["path"].split("/")
        above = (nodes.get("/".join(steps[:count])) for count in range(len(steps), 0, -1))
        # An instance that holds a whole stage is no one thing.
        instances = [each for each in above if each and each["scenes"] and len(within(each["path"])) <= 3]
        whole = next((each for each in instances if each["scenes"][0].endswith("scn")), (*instances, node)[0])
        is_part = node["kind"] == "area" and any(each["kind"] == "rigid" for each in within(whole["path"]))
        is_solid = (
            node["kind"] == "body"
            and node["layer"] & dump["mask"]
            and node["path"] not in (*dump["left_out"], *dump["motions"])
        )
        if ((node["kind"] == "area" and not is_part) or is_solid) and (own := shapes(node)):
            yield Thing(node, whole, own)


def learnt_rules(
    game: Game, things: Sequence[Thing], level: Level, on_progress: Callable[[float], object]
) -> tuple[list[Rule], list[str]]:
    """Also returns what could not be made out."""
    kinds, rules, notes = defaultdict(list), list[Rule](), list[str]()
    for thing in things:
        kinds[thing.kind].append(thing)
    solid = {each.whole["path"] for each in things if each.node["kind"] != "area"}
    # Bodies with nothing that could act come last, in case there are too many kinds.
    order = sorted(
        kinds.values(),
        key=lambda own: (own[0].node["kind"] != "area", not (own[0].whole["script"] or own[0].node["groups"])),
    )
    notes += [f"{len(order) - _MOST_KINDS:,} kinds of plain body were not tried."] * (len(order) > _MOST_KINDS)
    for count, own in enumerate(order[:_MOST_KINDS]):
        on_progress(count / len(order[:_MOST_KINDS]))
        tried = _tried(game, own[0], level)
        is_part = own[0].node["kind"] == "area" and own[0].whole["path"] in solid
        if not tried or (is_part and tried["role"] == "marker"):  # A brick that breaks is not collected.
            continue
        if tried["role"] in ("launch", "teleport"):  # Each may be aimed its own way.
            results = [tried, *(_tried(game, each, level) for each in own[1:])]
            rules += [each.alone | result for each, result in zip(own, results) if result]
        elif is_part:
            rules += [each.alone | tried for each in own]
        elif (rule := own[0].patterns | tried) not in rules:
            rules.append(rule)
    return sorted(rules, key=lambda rule: "keys" not in rule), notes


def _place_for(thing: Thing, game: Game, level: Level) -> Vec | None:
    """In the middle of an area, and on top of a body."""
    box, height = union(each.bounds() for each in thing.shapes), game.facts["size"][1]
    if thing.node["kind"] == "area":
        x, y, z = centre_of(thing.shapes[0].bounds())
        return x, max(y - height / 2, box[1] + 0.01) if size_of(box)[1] < 2 * height else box[4] - height, z
    for shape in thing.shapes[:: 1 + len(thing.shapes) // 8]:
        x, _, z = centre_of(shape.bounds())
        hit = first_hit(pieces_of(shape), (x, box[4] + 1, z), DOWN, size_of(box)[1] + 2)
        if hit and hit.normal[1] >= level.settings.walkable_y:
            return raised(hit.point, 0.03)
    return None


def _tried(game: Game, thing: Thing, level: Level) -> Rule | None:
    if not (place := _place_for(thing, game, level)):
        return None
    is_area, acts = (
        thing.node["kind"] == "area",
        thing.whole["script"] or thing.node["script"] or thing.whole["scenes"],
    )
    ticks = round((_WATCH if is_area or acts else 0.5) * game.rate)
    request = {
        "origin": game.origin,
        "at": place,
        "node": thing.node["path"],
        "whole": thing.whole["path"],
        "ticks": ticks,
    }
    try:
        seen = game.session.ask(
            "touch", **request, crumbled=_CRUMBLED, patience=0 if is_area else round(_LONGEST_WAIT * game.rate)
        )
    except GodotQuit:
        game.relaunch()
        return {"role": "marker", "finish": True} if is_area else None
    found = _area_rule(game, seen, place) if is_area and seen else _body_rule(game, seen, place) if seen else None
    if found or not seen or "ending" in seen or seen["vanished"] or seen["counted"] or seen["announced"]:
        game.restart()
    return found


def _jump_in(game: Game, seen: Answer, place: Vec, within: float) -> Vec | None:
    """Where the game put the player, if it did so before that had fallen this far or gone off sideways."""
    feet = [place, *map(vec, seen["rows"])]
    for a, b in zip(feet, feet[1:]):
        if a[1] < place[1] - within or horizontal_distance(a, place) > within:
            return None
        if math.dist(a, b) > _JUMPED:
            return b
    return None


def _is_fatal(game: Game, seen: Answer, place: Vec, within: float) -> bool:
    if there := _jump_in(game, seen, place, within):
        return horizontal_distance(there, vec(game.facts["foot"])) < 1.0
    return seen.get("ending") == "died" and all(row[1] > place[1] - within for row in seen["rows"])


def _launch(game: Game, seen: Answer, place: Vec) -> Rule | None:
    velocities = np.diff(np.array([place, *seen["rows"]])[: game.rate // 2], axis=0) * game.rate
    # Being pushed out of a wall lasts one tick, and a throw goes on.
    thrown = np.flatnonzero(
        (velocities[:-2, 1] > _THROWN) & (velocities[1:-1, 1] > _THROWN) & (velocities[2:, 1] > _THROWN)
    )
    return (
        {"role": "launch", "velocity": (velocities[thrown[0] + 1].round(2) + 0.0).tolist()} if len(thrown) else None
    )


def _area_rule(game: Game, seen: Answer, place: Vec) -> Rule | None:
    within = 2 * game.facts["size"][1]
    if seen.get("ending") == "left":
        return {"role": "marker", "finish": True}
    if _is_fatal(game, seen, place, within):
        return {"role": "kill"}
    if there := _jump_in(game, seen, place, within):
        return {"role": "teleport", "to": [round(each, 3) + 0.0 for each in there]}
    if seen.get("vanished") or seen.get("counted"):
        return {"role": "marker"}
    return _launch(game, seen, place) or ({"role": "marker", "finish": True} if seen.get("announced") else None)


def _body_rule(game: Game, seen: Answer, place: Vec) -> Rule | None:
    gone = np.array(seen["sunk"]) > _CRUMBLED
    if gone.any():
        first, crumble = int(gone.argmax()), {}
        crumble["after"] = round(max(first / game.rate - 0.05, 0.0), 2)  # It took a moment to come down on it.
        if len(back := np.flatnonzero(np.array(seen["sunk"][first:]) < 0.02)):
            crumble["back"] = round(int(back[0]) / game.rate, 2)
        return {"role": "solid", "crumble": crumble}
    return {"role": "hazard"} if _is_fatal(game, seen, place, 0.5) else None
