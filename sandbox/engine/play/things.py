"""The things of a running level, and their kinds."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import PurePosixPath

from sandbox.analysis.explore.seam import Anchor, Goal
from sandbox.engine.play.game import RunningGame
from sandbox.engine.reading import labels_of, telling_name
from sandbox.engine.session import Answer
from sandbox.formats.imported import ImportedNode
from sandbox.formats.native.game import as_text
from sandbox.geometry.vec import Bounds, Vec, centre_of, scale, size_of, top_of, vec


@dataclass(frozen=True)
class Part:
    """An area or a body of a thing."""

    index: int  # by which the agent knows it
    path: str
    is_area: bool
    is_solid: bool
    is_loose: bool  # Physics moves it.
    is_character: bool  # A script moves it.
    box: Bounds
    local_middle: Vec
    local_top: Vec
    is_buried: bool

    def goal(self) -> Goal:
        """Return it as something for the explorer to get to."""
        anchor = Anchor(centre_of(self.box), self.index, self.local_middle)
        return Goal(self.index, anchor, scale(size_of(self.box), 0.5), self.is_buried)

    def floor(self) -> Goal:
        """Return it as a floor for the explorer to land on."""
        half_size = scale(size_of(self.box), 0.5)
        anchor = Anchor(top_of(self.box), self.index, self.local_top)
        return Goal(self.index, anchor, half_size, is_floor=True)


@dataclass(frozen=True, eq=False)
class Thing:
    """A small scene, or a lone area or body, that may act on the player."""

    path: str
    name: str
    position: Vec
    parts: tuple[Part, ...]
    has_text: bool
    nodes: tuple[ImportedNode, ...]  # that a game file's rule may match: its parts, itself, and those above it


@dataclass(frozen=True, eq=False)
class Kind:
    """Things that are expected to act alike: those of one scene or script, with the same exported values."""

    name: str
    class_name: str  # by which a rule can name its scene or script, or "" if it has neither
    things: tuple[Thing, ...]


@dataclass(frozen=True)
class Census:
    """All the kinds of a level."""

    kinds: tuple[Kind, ...]
    reads_clock: bool  # Some script goes by the wall clock.
    paths: tuple[str, ...]  # of every area and body, by its index


def take_census(game: RunningGame) -> Census:
    """List the things of a level that has just become ready."""
    paths = game.ask("take_census")["paths"]
    answer = game.ask("describe")
    nodes = answer["nodes"]
    parts_by_whole = defaultdict(list)
    for part in answer["parts"]:
        parts_by_whole[part["whole"]].append(part)
    things_by_key = defaultdict(list)
    for path, parts in parts_by_whole.items():
        things_by_key[_key_of(nodes[path], parts, nodes)].append(_thing(path, parts, nodes))
    kinds = []
    for things in things_by_key.values():
        class_name = _class_of(nodes[things[0].path])
        kinds.append(Kind(class_name or things[0].name, class_name, tuple(things)))
    return Census(tuple(kinds), answer["reads_clock"], tuple(paths))


def _class_of(node: Answer) -> str:
    files = [path for path in (*node["scenes"][:1], node["script"]) if path and "::" not in path]
    return PurePosixPath(files[0]).stem if files else ""


def _key_of(whole: Answer, parts: list[Answer], nodes: Answer) -> str:
    """Return what two things must share to be of one kind."""
    # A path to another node says where a thing leads or what it belongs to, and not how it acts.
    values = {name: value for name, value in whole["keys"].items() if not _is_link(value)}
    inner = [
        (part["path"].removeprefix(whole["path"]), nodes[part["path"]]["groups"], sorted(part["handlers"]))
        for part in parts
    ]
    is_anonymous = not (whole["scenes"] or whole["script"]) and any(
        not name or "lambda" in name for part in parts for name in part["handlers"]
    )
    return repr(
        (whole["scenes"][:1], whole["type"], whole["script"], values, inner, is_anonymous and whole["path"])
    )


def _is_link(value: object) -> bool:
    return (
        isinstance(value, str)
        and ("/" in value or "#" in value)
        and not value.startswith(("res://", "(res://", "uid://"))
    )


def _thing(path: str, parts: list[Answer], nodes: Answer) -> Thing:
    steps = path.split("/")
    above = ["/".join(steps[:count]) for count in range(len(steps), 0, -1)]
    matchable = [nodes[name] for name in dict.fromkeys((*(part["path"] for part in parts), *above))]
    return Thing(
        path,
        telling_name(nodes[path]),
        vec(parts[0]["origin"]),
        tuple(map(_part, parts)),
        parts[0]["has_text"],
        tuple(map(_imported, matchable)),
    )


def _part(part: Answer) -> Part:
    x0, y0, z0, x1, y1, z1 = part["box"]
    return Part(
        part["index"],
        part["path"],
        part["is_area"],
        part["is_solid"],
        part["is_loose"],
        part["is_character"],
        (x0, y0, z0, x1, y1, z1),
        vec(part["local"]),
        vec(part["local_top"]),
        part["is_buried"],
    )


def _imported(node: Answer) -> ImportedNode:
    keys = {key: as_text(value) for key, value in node["keys"].items()}
    return ImportedNode(
        f"node {node['path']}", node["name"], labels=labels_of(node), keys={**keys, "path": node["path"]}
    )
