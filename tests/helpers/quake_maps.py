"""Writes curved patches, and turns, shifts and reorders the text of a .map."""

import random
import re

_TRIPLE = re.compile(r'(\( |"origin" ")(-?[\d.]+) (-?[\d.]+) (-?[\d.]+)')
_ANGLE = re.compile(r'"angle" "(\d+)"')
_ENTITY = re.compile(r'(?=^\{\n"classname")', re.MULTILINE)
_PATCH_SIZE = re.compile(r"\( \d+ \d+ 0 0 0 \)")


def patch(rows, texture="base/stone", keyword="patchDef2", flags="0 0 0"):
    """Write a patch with these rows of control points."""
    lines = ["{", keyword, "{", texture, f"( {len(rows)} {len(rows[0])} {flags} )", "("]
    for row in rows:
        points = " ".join(f"( {x} {y} {z} 0 0 )" for x, y, z in row)
        lines.append(f"( {points} )")
    return "\n".join([*lines, ")", "}", "}", ""])


def rearranged(text, quarter_turns):
    """Turn a map about the vertical, shift it, and shuffle its entities. With no turns it stays as it is."""
    if not quarter_turns:
        return text
    chance = random.Random(quarter_turns)
    shift = [chance.randint(-900, 900) for _ in range(3)]

    def moved(match):
        point = complex(float(match[2]), float(match[3])) * 1j**quarter_turns
        return f"{match[1]}{point.real + shift[0]:g} {point.imag + shift[1]:g} {float(match[4]) + shift[2]:g}"

    lines = [line if _PATCH_SIZE.fullmatch(line) else _TRIPLE.sub(moved, line) for line in text.split("\n")]
    text = _ANGLE.sub(lambda match: f'"angle" "{(int(match[1]) + 90 * quarter_turns) % 360}"', "\n".join(lines))
    header, world, *entities = _ENTITY.split(text)
    chance.shuffle(entities)
    return "".join([header, world, *entities])
