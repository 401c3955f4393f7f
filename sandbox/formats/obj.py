"""Reads Wavefront OBJ. Each object is a body, and a file with no objects is split by its groups instead."""

import math
import re
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath

import numpy as np

from sandbox.errors import InputError, excerpt
from sandbox.formats import limits
from sandbox.formats.colours import commonest
from sandbox.formats.files import line_at, read_text
from sandbox.formats.imported import ImportedNode, ImportedScene
from sandbox.formats.meshes import MeshObject, check_meshes, mesh_nodes
from sandbox.formats.obj_materials import read_colours
from sandbox.geometry.arrays import Floats, Ints
from sandbox.geometry.polygons import Face
from sandbox.geometry.vec import Vec
from sandbox.level.game import GameFile
from sandbox.level.model import ImportOptions
from sandbox.physics.body import Colour

_UNUSED = {"vt", "vn", "vp", "s", "l", "p", "mg", "lod", "bevel", "maplib", "usemap"}
# A run of plain lines of one keyword is read in bulk. Anything else is one statement, with its continuations.
_BLOCK = re.compile(
    r"(?P<v>(?:v [-+.\deE ]++\n){1,20000}+)|(?P<f>(?:f [-\d/ ]++\n){1,20000}+)|(?P<unused>(?:v[tn] [^\n\\]*+\n)++)"
    r"|(?P<named>[ \t]*+(?:o |g |mtllib|usemtl)[^\n]*+\n)|(?:[^\n#]*\\[^\S\n]*+(?:#[^\n]*+)?\n)*+[^\n]*+\n?",
    re.ASCII,
)
_AFTER_A_SLASH = re.compile(r"/[-\d/]*+")
_OBJECT_STATEMENT = re.compile(r"(?:\A|\n)[^\S\n]*+o[\s#]")
_LAST_VERTEX = 10**12  # Larger vertex numbers are cut down to this, so that they fit in an array.


@dataclass(frozen=True, slots=True)
class _UnknownStatement:
    """A statement that was skipped."""

    line: int
    keyword: str


@dataclass
class _Group:
    """The faces of an object or a group, as the runs in which they were read."""

    name: str
    line: int
    lines: list[Ints] = field(default_factory=list)
    sizes: list[Ints] = field(default_factory=list)
    corners: list[Ints] = field(default_factory=list)
    materials: list[tuple[str, int]] = field(default_factory=list)
    inner: list[str] = field(default_factory=list)  # the groups within an object


def read_obj(path: Path, options: ImportOptions, game: GameFile) -> ImportedScene:
    """Read an OBJ file. Raises InputError."""
    text = read_text(path) + "\n"
    if text.count("\nf ") > limits.MESH_FACES:
        beyond_limit = text.split("\nf ", limits.MESH_FACES + 1)[-1]
        line = line_at(text, len(text) - len(beyond_limit))
        raise InputError(f"{path}: line {line}: the file has more faces than the limit of {limits.MESH_FACES:,}")
    reader = _Reader(path.stem, divider="o" if _OBJECT_STATEMENT.search(text) else "g")
    try:
        for block in _BLOCK.finditer(text):
            reader.read(block.lastgroup, block[0])
    except InputError as error:
        raise InputError(f"{path}: line {reader.line}: {error}") from None
    warnings = []
    if reader.unknown:
        unknown = reader.unknown[0]
        cause = f"{excerpt(unknown.keyword)} is not an OBJ statement that Ledgelab reads"
        first = f"{path}: line {unknown.line}: {cause}"
        if not reader.face_count:
            raise InputError(first)
        warnings.append(f"{first}; skipped {len(reader.unknown)} such")
    vertices = np.concatenate(reader.vertices)
    scene = ImportedScene([], warnings=warnings, expects_spawn=False)
    colours: dict[str, Colour] = {}
    for library in reader.libraries:  # Only a file beside the level is read.
        colours |= read_colours(path.parent / PureWindowsPath(library).name)
    for group in reader.groups.values():
        if not group.sizes:
            continue
        names = tuple(dict.fromkeys(name for name in (group.name, *group.inner) if name))
        owner = ImportedNode(f"line {group.line}", group.name, labels={"name": names})
        scene.nodes.append(owner)
        colour = commonest((colours.get(material), count) for material, count in group.materials)
        mesh = replace(_mesh_of(path, group, vertices), colour=colour)
        scene.nodes += mesh_nodes(path, mesh, owner, options, game, warnings)
    check_meshes(path, scene, options)
    return scene


class _Reader:
    """Gathers the vertices and the groups of a file, one block of lines at a time."""

    def __init__(self, name: str, divider: str) -> None:
        self.line = 1
        self.vertices: list[Floats] = [np.empty((0, 3))]
        self.groups: dict[object, _Group] = {None: _Group(name, 1)}
        self.unknown: list[_UnknownStatement] = []
        self.libraries: list[str] = []  # the names of its files of materials
        self.face_count = 0
        self._vertex_count = 0
        self._material = ""
        self._group = self.groups[None]
        self._divider = divider  # the keyword that starts a new body

    def read(self, kind: str | None, block: str) -> None:
        """Read one match of `_BLOCK`, whose `kind` is the name of the group that matched."""
        count = block.count("\n")
        if kind in ("v", "f") and not self._read_in_bulk(kind, block, count):
            for line in block.splitlines():
                self._read_statement(line.split())
                self.line += 1
            return
        if kind == "named":  # Names may hold any character.
            self._read_statement(block.split())
        elif kind is None:
            lines = (line.partition("#")[0].rstrip().removesuffix("\\") for line in block.split("\n"))
            self._read_statement(" ".join(lines).split())
        self.line += count

    def _read_in_bulk(self, kind: str | None, block: str, count: int) -> bool:
        """Read a run of `count` lines at once. Return False if it has anything odd, and so must be read by line."""
        if kind == "v":
            return self._read_vertex_run(block, count)
        return self._read_face_run(block, count)

    def _read_vertex_run(self, block: str, count: int) -> bool:
        words = block.split()
        words_per_line = len(words) // count
        if (
            words_per_line < 4
            or words_per_line * count != len(words)
            or words[::words_per_line].count("v") != count
        ):
            return False
        try:
            points = np.array([list(map(float, words[column::words_per_line])) for column in (1, 2, 3)]).T
        except ValueError:
            return False
        if not np.isfinite(points).all():
            return False
        self._add_vertices(points)
        return True

    def _read_face_run(self, block: str, count: int) -> bool:
        # No vertex has the number 0, so that can mark where each face begins.
        words = _AFTER_A_SLASH.sub("", block).replace("f", "0").split()
        try:
            numbers = np.array(list(map(int, words)), np.int64)
        except (ValueError, OverflowError):
            return False
        sizes = np.diff(np.flatnonzero(numbers == 0), append=len(numbers)) - 1
        if len(sizes) != count or sizes.min() < 3 or sizes.max() > limits.CONVEX_FACES or " /" in block:
            return False
        numbers = numbers[numbers != 0]
        self._add_faces(np.where(numbers < 0, self._vertex_count + numbers, numbers - 1), sizes)
        return True

    def _read_statement(self, words: list[str]) -> None:
        keyword, *rest = words or ["s"]  # A blank line is treated like a statement that is not used.
        if keyword == "v":
            self._add_vertices(np.array([_vertex(rest)]))
        elif keyword == "f":
            corners = [max(-1, min(index, _LAST_VERTEX)) for index in _face(rest, self._vertex_count)]
            self._add_faces(np.array(corners), np.array([len(corners)]))
        elif keyword == self._divider:
            name = " ".join(rest)
            # A group may be taken up again by its name, but each object is a new one.
            key = self.line if keyword == "o" else name
            self._group = self.groups.setdefault(key, _Group(name, self.line))
        elif keyword == "mtllib":
            self.libraries.append(" ".join(rest))
        elif keyword == "usemtl":
            self._material = " ".join(rest)
        elif keyword == "g":
            self._group.inner.append(" ".join(rest))
        elif keyword not in _UNUSED:
            self.unknown.append(_UnknownStatement(self.line, keyword))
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


def _face(words: list[str], vertex_count: int) -> Face:
    """Return a face's vertex indices. A negative number counts back from the `vertex_count` read so far."""
    if not 3 <= len(words) <= limits.CONVEX_FACES:
        raise InputError(f"a face needs 3 to {limits.CONVEX_FACES:,} corners, and this has {len(words):,}")
    try:
        numbers = [int(word.partition("/")[0]) for word in words]
    except ValueError:
        raise InputError(f"a face needs vertex numbers, not {excerpt(' '.join(words))}") from None
    return tuple(vertex_count + number if number < 0 else number - 1 for number in numbers)


def _mesh_of(path: Path, group: _Group, vertices: Floats) -> MeshObject:
    """Return a group as a mesh that has only the vertices which its faces use."""
    corners = np.concatenate(group.corners)
    sizes = np.concatenate(group.sizes)
    is_missing = (corners < 0) | (corners >= len(vertices))
    if is_missing.any():
        line = np.concatenate(group.lines).repeat(sizes)[is_missing.argmax()]
        cause = f"the face names a vertex that the file lacks; it has {len(vertices)}"
        raise InputError(f"{path}: line {line}: {cause}")
    first = corners.min()
    is_used = np.bincount(corners - first) > 0
    points = vertices[first : first + len(is_used)][is_used]
    new_indices = is_used.cumsum() - 1
    return MeshObject(
        group.name, f"line {group.line}", points, new_indices[corners - first], sizes, group.materials
    )
