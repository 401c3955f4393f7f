"""Parses the text of a .map file, in any of the dialects that TrenchBroom writes."""

import re
from dataclasses import dataclass, field
from typing import NoReturn

from sandbox.errors import excerpt
from sandbox.formats import limits
from sandbox.formats.cursor import Cursor
from sandbox.geometry.vec import Vec, vec

_GAP = r"(?:\s++|//[^\n]*+|;[^\n]*+|/\*(?s:.*?)(?:\*/|\Z))*+"
_NUMBER = r"[-+]?+(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?+\d++)?+"
# Windows paths end in backslashes. So a quote after one ends the text, if what follows looks as it would after a
# value and has its own quotes in pairs. The counts bound how far that looks.
_UNQUOTED = r'(?:\\"|[^"\n]){0,500}+'
_AFTER_A_VALUE = rf'(?=[ \t]*+(?:\n|\}}|//|\Z)|[ \t]++["{{])(?:{_UNQUOTED}"{_UNQUOTED}"){{0,50}}+{_UNQUOTED}(?!")'
_QUOTED = rf'"((?:[^"\\]++|\\\\|\\"(?!{_AFTER_A_VALUE})|\\)*+)"'
_POINT = rf"\({_GAP}({_NUMBER}){_GAP}({_NUMBER}){_GAP}({_NUMBER}){_GAP}\){_GAP}"
_MATRIX = rf"\({_GAP}(?:\((?:{_GAP}{_NUMBER}){{3}}{_GAP}\){_GAP}){{2}}\){_GAP}"
# Editors do write NaN into texture alignment, which is of no use here anyway.
_ALIGNMENT = rf"(?:{_GAP}(?:[\[\]]|{_NUMBER}(?:#\w++)?+|[-+]?+(?i:nan|inf)(?:\(\w*+\))?+))*+"
_FACE = re.compile(rf"{_POINT * 3}({_MATRIX})?+(?:{_QUOTED}|([^\s(]\S*+))({_ALIGNMENT}){_GAP}")
_UNUSED_NUMBERS = re.compile(rf"{_ALIGNMENT}{_GAP}")
_PROPERTY = re.compile(rf"{_QUOTED}{_GAP}{_QUOTED}{_GAP}")
_TOKEN = re.compile(rf"({_QUOTED}|[(){{}}\[\]]|[^\s(){{}}\[\]]++){_GAP}")
_SHADER = re.compile(rf"(?:{_QUOTED}|([^\s(]\S*+)){_GAP}")
_FINITE = re.compile(_NUMBER)
_SKIP = re.compile(_GAP)
_REMARK = re.compile(r"//[^\n]*|;[^\n]*|/\*(?s:.*?)\*/")


@dataclass(frozen=True, slots=True)
class MapFace:
    """One plane of a brush, with its texture, its content flags and its surface flags."""

    points: tuple[float, ...]  # three points, x, y and z each, in the file's own units
    texture: str
    contents: int
    surface: int


@dataclass(frozen=True, slots=True)
class Brush:
    """A convex solid, given by the planes of its faces."""

    line: int
    faces: list[MapFace]


@dataclass(frozen=True)
class Patch:
    """A curved surface, given by rows of control points in the file's own units."""

    line: int
    texture: str
    rows: list[list[Vec]]


@dataclass
class Entity:
    """A thing in a map, with its keys and any brushes and patches that it holds."""

    line: int
    properties: dict[str, str] = field(default_factory=dict)
    brushes: list[Brush] = field(default_factory=list)
    patches: list[Patch] = field(default_factory=list)


def parse_map(text: str, file: str) -> list[Entity]:
    """Return a map's entities. Raises InputError, with the line, where the text is not valid."""
    return _Parser(text, file).entities()


def _flags(words: list[str]) -> tuple[int, int]:
    """Return the content flags and the surface flags that Quake 2 and 3 write after a face's alignment."""
    if len(words) < 3:
        return 0, 0
    return _integer(words[0]), _integer(words[1])


def _integer(word: str) -> int:
    return int(word) if word.lstrip("-").isdigit() and len(word) < 20 else 0


class _Parser(Cursor):
    """Reads a map from left to right. Its place is always at the start of a token."""

    def __init__(self, text: str, file: str) -> None:
        super().__init__(text, file)
        skipped = _SKIP.match(text)
        self._at = skipped.end() if skipped else 0
        self._brushes = 0

    def entities(self) -> list[Entity]:
        entities = []
        while self._at < len(self._text):
            entity = Entity(self._line())
            self._expect("{", "'{' to begin an entity")
            while not self._take("}"):
                if match := _PROPERTY.match(self._text, self._at):
                    entity.properties[match[1]] = match[2].replace('\\"', '"')
                    self._at = match.end()
                else:
                    self._block(entity)
            entities.append(entity)
        if not entities:
            self._fail("the file holds no entity")
        return entities

    def _block(self, entity: Entity) -> None:
        """Read one brush or patch into an entity."""
        line = self._line()
        self._expect("{", "a \"key\" \"value\" pair, '{' or '}'")
        self._brushes += 1
        if self._brushes > limits.BODIES:
            self._fail(f"there are more brushes than the limit of {limits.BODIES:,}")
        if self._take("patchDef2") or self._take("patchDef3"):
            entity.patches.append(self._patch(line))
        else:
            primitive = self._take("brushDef")
            if primitive:
                self._expect("{", "'{' after brushDef")
            entity.brushes.append(Brush(line, self._faces()))
            if primitive:
                self._expect("}", "'}' to end the brushDef")
        self._expect("}", "a face or '}'")

    def _faces(self) -> list[MapFace]:
        faces = []
        while self._text.startswith("(", self._at):
            match = _FACE.match(self._text, self._at)
            if not match:
                self._explain_face()
            *points, matrix, quoted, bare, alignment = match.groups()
            if "/" in alignment or ";" in alignment:
                alignment = _REMARK.sub(" ", alignment)
            _, bracket, tail = alignment.rpartition("]")
            numbers = tail.split()
            if matrix:
                needed = 0
            elif bracket:
                needed = 3  # Valve's format has a rotation and two scales after its axes.
            else:
                needed = 5  # The standard format has two offsets before those.
            if len(numbers) < needed and match.end() < len(self._text):
                self._fail(f"the face's texture {excerpt(quoted or bare)} needs {needed} numbers after it")
            contents, surface = _flags(numbers[needed:])
            faces.append(MapFace(tuple(map(float, points)), quoted or bare or "", contents, surface))
            if len(faces) > limits.CONVEX_FACES:
                self._fail(f"the brush has more faces than the limit of {limits.CONVEX_FACES:,}")
            self._at = match.end()
        return faces

    def _explain_face(self) -> NoReturn:
        """Walk a face that did not match, to name the first thing wrong with it."""
        for _ in range(3):
            self._expect("(", "'(' to begin a point")
            for _ in range(3):
                self._number()
            self._expect(")", "')' to end a point")
        self._unexpected("a texture name")

    def _patch(self, line: int) -> Patch:
        self._expect("{", "'{' to begin the patch")
        shader = _SHADER.match(self._text, self._at)
        if not shader:
            self._unexpected("the patch's texture name")
        self._at = shader.end()
        self._expect("(", "'(' to begin the patch's size")
        row_count = self._patch_side()
        column_count = self._patch_side()
        self._skip_numbers("')' to end the patch's size")
        self._expect("(", "'(' to begin the patch's rows")
        rows = []
        for number in range(1, row_count + 1):
            self._expect("(", f"'(' to begin row {number} of the patch's {row_count}")
            rows.append([self._control_point(column_count) for _ in range(column_count)])
            self._expect(")", f"')' to end a row of {column_count} control points")
        self._expect(")", f"')' after the patch's {row_count} rows")
        while pair := _PROPERTY.match(self._text, self._at):
            self._at = pair.end()
        self._expect("}", "'}' to end the patch")
        return Patch(line, shader[1] or shader[2] or "", rows)

    def _patch_side(self) -> int:
        count = self._number()
        if count % 2 != 1 or not 3 <= count <= limits.PATCH_SIDE:
            self._fail(
                f"a side of a patch needs an odd number of control points from 3 to {limits.PATCH_SIDE}, "
                f"not {count:g}"
            )
        return int(count)

    def _control_point(self, column_count: int) -> Vec:
        self._expect("(", f"'(' to begin one of the row's {column_count} control points")
        point = vec(self._number() for _ in range(3))
        self._skip_numbers("')' to end a control point")
        return point

    def _number(self) -> float:
        token = _TOKEN.match(self._text, self._at)
        if not token or not _FINITE.fullmatch(token[1]):
            self._unexpected("a finite number")
        self._at = token.end()
        return float(token[1])

    def _skip_numbers(self, closing: str) -> None:
        """Pass over texture coordinates or flags, which do not bear on collision, and the bracket after them."""
        if numbers := _UNUSED_NUMBERS.match(self._text, self._at):
            self._at = numbers.end()
        self._expect(")", closing)

    def _take(self, word: str) -> bool:
        token = _TOKEN.match(self._text, self._at)
        if token and token[1] == word:
            self._at = token.end()
            return True
        return False

    def _expect(self, word: str, what: str) -> None:
        if not self._take(word):
            self._unexpected(what)

    def _unexpected(self, what: str) -> NoReturn:
        token = _TOKEN.match(self._text, self._at)
        if not token:
            self._fail(f"expected {what}, but the file is cut short")
        self._fail(f"expected {what}, not {excerpt(token[1])}")
