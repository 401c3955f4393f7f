"""Wavefront OBJ. Each object is a body; a file with no objects is split by its groups instead."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sandbox.errors import InputError, excerpt
from sandbox.formats import limits
from sandbox.formats.files import line_at, read_text
from sandbox.formats.imported import ImportedNode, ImportedScene
from sandbox.formats.meshes import MeshObject, check_meshes, mesh_nodes
from sandbox.geometry.arrays import Floats, Ints
from sandbox.geometry.polygons import Face
from sandbox.geometry.vec import Vec
from sandbox.level.game import GameFile
from sandbox.level.model import ImportOptions

_UNUSED = {"vt", "vn", "vp", "s", "l", "p", "mtllib", "mg", "lod", "bevel", "maplib", "usemap"}
# A run of plain lines of one keyword is read in bulk. Anything else is one statement, with its continuations.
_BLOCK = re.compile(
    r"(?P<v>(?:v [-+.\deE ]++\n){1,20000}+)|(?P<f>(?:f [-\d/ ]++\n){1,20000}+)|(?P<unused>(?:v[tn] [^\n\\]*+\n)++)"
    r"|(?P<named>[ \t]*+(?:o |g |mtllib|usemtl)[^\n]*+\n)|(?:[^\n#]*\\[^\S\n]*+(?:#[^\n]*+)?\n)*+[^\n]*+\n?",
    re.ASCII,
)
_AFTER_A_SLASH = re.compile(r"/[-\d/]*+")
_LAST_VERTEX = 10**12


@dataclass
class _Group:
    """Its faces, as the runs in which they were read."""

    name: str
    line: int
    lines: list[Ints] = field(default_factory=list)
    sizes: list[Ints] = field(default_factory=list)
    corners: list[Ints] = field(default_factory=list)
    materials: list[tuple[str, int]] = field(default_factory=list)
    inner: list[str] = field(default_factory=list)  # the groups within an object


def read_obj(path: Path, options: ImportOptions, game: GameFile) -> ImportedScene:
    text = read_text(path) + "\n"
    if text.count("\nf ") > limits.MESH_FACES:
        line = line_at(text, len(text) - len(text.split("\nf ", limits.MESH_FACES + 1)[-1]))
        raise InputError(f"{path}: line {line}: the file has more faces than the limit of {limits.MESH_FACES:,}")
    reader = _Reader(path.stem, "o" if re.search(r"(?:\A|\n)[^\S\n]*+o[\s#]", text) else "g")
    try:
        for block in _BLOCK.finditer(text):
            reader.read(block.lastgroup, block[0])
    except InputError as error:
        raise InputError(f"{path}: line {reader.line}: {error}") from None
    warnings = []
    if reader.unknown:
        line, keyword = reader.unknown[0]
        first = f"{path}: line {line}: {excerpt(keyword)} is not an OBJ statement that Ledgelab reads"
        if not reader.face_count:
            raise InputError(first)
        warnings.append(f"{first}; skipped {len(reader.unknown)} such")
    vertices = np.concatenate(reader.vertices)
    found = ImportedScene([], warnings=warnings, expects_spawn=False)
    for group in (each for each in reader.groups.values() if each.sizes):
        names = tuple(dict.fromkeys(filter(None, (group.name, *group.inner))))
        found.nodes.append(owner := ImportedNode(f"line {group.line}", group.name, labels={"name": names}))
        found.nodes += mesh_nodes(path, _object(path, group, vertices), owner, options, game, warnings)
    check_meshes(path, found, options)
    return found


class _Reader:
    def __init__(self, name: str, divider: str) -> None:
        self.line, self._material = 1, ""
        self.vertices: list[Floats] = [np.empty((0, 3))]
        self.groups: dict[object, _Group] = {None: _Group(name, 1)}
        self.unknown: list[tuple[int, str]] = []
        self.face_count = self._vertex_count = 0
        self._group, self._divider = self.groups[None], divider

    def read(self, kind: str | None, block: str) -> None:
        count = block.count("\n")
        if kind in ("v", "f") and not self._in_bulk(kind, block, count):
            for line in block.splitlines():
                self._statement(line.split())
                self.line += 1
            return
        if kind == "named":  # Names may hold any character.
            self._statement(block.split())
        elif kind is None:
            lines = (line.partition("#")[0].rstrip().removesuffix("\\") for line in block.split("\n"))
            self._statement(" ".join(lines).split())
        self.line += count

    def _in_bulk(self, kind: str | None, block: str, count: int) -> bool:
        """Returns False for a run that has something odd in it, which is then read line by line."""
        try:
            if kind == "v":
                words = block.split()
                width = len(words) // count
                if width < 4 or width * count != len(words) or words[::width].count("v") != count:
                    return False
                points = np.array([list(map(float, words[k::width])) for k in (1, 2, 3)]).T
                if usable := bool(np.isfinite(points).all()):
                    self._add_vertices(points)
                return usable
            # No vertex has the number 0, so that can mark where each face begins.
            numbers = np.array(list(map(int, _AFTER_A_SLASH.sub("", block).replace("f", "0").split())), np.int64)
        except (ValueError, OverflowError):
            return False
        sizes = np.diff(np.flatnonzero(numbers == 0), append=len(numbers)) - 1
        if len(sizes) != count or sizes.min() < 3 or sizes.max() > limits.CONVEX_FACES or " /" in block:
            return False
        numbers = numbers[numbers != 0]
        self._add_faces(np.where(numbers < 0, self._vertex_count + numbers, numbers - 1), sizes)
        return True

    def _statement(self, words: list[str]) -> None:
        keyword, *rest = words or ["s"]
        if keyword == "v":
            self._add_vertices(np.array([_vertex(rest)]))
        elif keyword == "f":
            corners = [max(-1, min(each, _LAST_VERTEX)) for each in _face(rest, self._vertex_count)]
            self._add_faces(np.array(corners), np.array([len(corners)]))
        elif keyword == self._divider:
            name = " ".join(rest)
            self._group = self.groups.setdefault(self.line if keyword == "o" else name, _Group(name, self.line))
        elif keyword == "usemtl":
            self._material = " ".join(rest)
        elif keyword == "g":
            self._group.inner.append(" ".join(rest))
        elif keyword not in _UNUSED:
            self.unknown.append((self.line, keyword))
        if self.face_count > limits.MESH_FACES or len(self.groups) > limits.BODIES:
            raise InputError(f"the limits are {limits.MESH_FACES:,} faces and {limits.BODIES:,} objects")

    def _add_vertices(self, points: Floats) -> None:
        self.vertices.append(points)
        self._vertex_count += len(points)

    def _add_faces(self, corners: Ints, sizes: Ints) -> None:
        self._group.lines.append(self.line + np.arange(len(sizes)))
        self._group.sizes.append(sizes)
        self._group.corners.append(corners)
        self._group.materials.append((self._material, len(sizes)))
        self.face_count += len(sizes)


def _vertex(words: list[str]) -> Vec:
    try:
        x, y, z = map(float, words[:3])
    except ValueError:
        hint = " (decimals need a point, not a comma)" if any("," in word for word in words) else ""
        raise InputError(f"a vertex needs three numbers{hint}, not {excerpt(' '.join(words))}") from None
    if not math.isfinite(x + y + z):
        raise InputError(f"a vertex must be finite, not {excerpt(' '.join(words))}")
    return x, y, z


def _face(words: list[str], known: int) -> Face:
    if not 3 <= len(words) <= limits.CONVEX_FACES:
        raise InputError(f"a face needs 3 to {limits.CONVEX_FACES:,} corners, and this has {len(words):,}")
    try:
        numbers = [int(word.partition("/")[0]) for word in words]
    except ValueError:
        raise InputError(f"a face needs vertex numbers, not {excerpt(' '.join(words))}") from None
    return tuple(known + number if number < 0 else number - 1 for number in numbers)


def _object(path: Path, group: _Group, vertices: Floats) -> MeshObject:
    corners, sizes = np.concatenate(group.corners), np.concatenate(group.sizes)
    if (wrong := (corners < 0) | (corners >= len(vertices))).any():
        line = np.concatenate(group.lines).repeat(sizes)[wrong.argmax()]
        raise InputError(
            f"{path}: line {line}: the face names a vertex that the file lacks; it has {len(vertices)}"
        )
    first = corners.min()
    used = np.bincount(corners - first) > 0
    points = vertices[first : first + len(used)][used]
    return MeshObject(
        group.name, f"line {group.line}", points, (used.cumsum() - 1)[corners - first], sizes, group.materials
    )
