"""The text of a .map file, in any of the dialects that TrenchBroom writes."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple, NoReturn

from sandbox.errors import excerpt
from sandbox.formats import limits
from sandbox.formats.cursor import Cursor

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
_PROPERTY = re.compile(rf"{_QUOTED}{_GAP}{_QUOTED}{_GAP}")
_TOKEN = re.compile(rf"({_QUOTED}|[(){{}}\[\]]|[^\s(){{}}\[\]]++){_GAP}")
_WORD = re.compile(rf"(\S++){_GAP}")
_SKIP = re.compile(_GAP)
_REMARK = re.compile(r"//[^\n]*|;[^\n]*|/\*(?s:.*?)\*/")


class MapFace(NamedTuple):
    points: tuple[float, ...]  # three points, x, y and z each, in the file's own units
    texture: str
    contents: int
    surface: int


class Brush(NamedTuple):
    line: int
    faces: list[MapFace]


@dataclass
class Entity:
    line: int
    properties: dict[str, str] = field(default_factory=dict)
    brushes: list[Brush] = field(default_factory=list)
    patches: list[int] = field(default_factory=list)  # their lines


def parse_map(text: str, file: str) -> list[Entity]:
    return _Parser(text, file).entities()


class _Parser(Cursor):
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
        line = self._line()
        self._expect("{", "a \"key\" \"value\" pair, '{' or '}'")
        if self._text.startswith("patchDef", self._at):
            self._skip_patch()
            entity.patches.append(line)
        else:
            self._brushes += 1
            if self._brushes > limits.BODIES:
                self._fail(f"there are more brushes than the limit of {limits.BODIES:,}")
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
            numbers, usual = tail.split(), 0 if matrix else 3 if bracket else 5
            if len(numbers) < usual and match.end() < len(self._text):
                self._fail(f"the face's texture {excerpt(quoted or bare)} needs {usual} numbers after it")
            flags = [int(each) if each.lstrip("-").isdigit() and len(each) < 20 else 0 for each in numbers[usual:]]
            contents, surface = flags[:2] if len(flags) >= 3 else (0, 0)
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
                token = _TOKEN.match(self._text, self._at)
                if not token or not re.fullmatch(_NUMBER, token[1]):
                    self._unexpected("a finite number")
                self._at = token.end()
            self._expect(")", "')' to end a point")
        self._unexpected("a texture name")

    def _skip_patch(self) -> None:
        """A patch holds no braces but its own pair, and a texture name may begin with one."""
        while word := _WORD.match(self._text, self._at):
            if word[1].rstrip("}") in ("", ")") and "}" in word[1]:
                self._at += word[1].index("}")
                self._take("}")
                return
            self._at = word.end()
        self._unexpected("'}' to end the patch")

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
        self._fail(f"expected {what}, " + (f"not {excerpt(token[1])}" if token else "but the file is cut short"))
