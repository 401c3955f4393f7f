"""A changed document is written over its old text with every comment kept."""

import json
import random
import re

import pytest

from sandbox.formats.json_document import parse_json
from sandbox.formats.json_rewriting import rewritten

LEAVES = [None, 3, -1.5e-7, "res://a", 'a "/* b */" \\', "é, [x]: {", ":", ""]
KEYS = ["a", "b", "c:", "//", "ü"]


def made_up(dice, depth):
    kind = dice.choice(["leaf", "list", "object"]) if depth else "leaf"
    if kind == "list":
        return [made_up(dice, depth - 1) for _ in range(dice.randrange(4))]
    if kind == "object":
        return {key: made_up(dice, depth - 1) for key in dice.sample(KEYS, dice.randrange(4))}
    return dice.choice(LEAVES)


def changed(dice, value):
    """Change leaves, and add, remove and reorder the items of lists."""
    if isinstance(value, dict):
        return {"new": made_up(dice, 2)} | {key: changed(dice, member) for key, member in value.items()}
    if isinstance(value, list):
        items = [*value, made_up(dice, 2)]
        return dice.sample(items, dice.randint(0, len(items)))
    return dice.choice([value, made_up(dice, 1)])


def with_comments(dice, document):
    text = ""
    for number, token in enumerate(re.findall(r'"(?:[^"\\]|\\.)*"|[^\s",:\[\]{}]+|\S', json.dumps(document))):
        text += dice.choice(["", " ", "\n", f' // <{number}> "it\'s" }},\n', f"/* <{number}>\n] */"]) + token
    return text + " // <0000>"


@pytest.mark.parametrize("seed", range(5))
def test_any_change_reads_back_and_keeps_every_comment(seed):
    dice = random.Random(seed)
    for _ in range(60):
        old = {key: made_up(dice, 3) for key in KEYS}
        text = with_comments(dice, old)
        new = changed(dice, old)
        result = rewritten(text, new, spread=("a",))
        assert parse_json(result, "result").value == new
        assert sorted(re.findall(r"<\d+>", result)) == sorted(re.findall(r"<\d+>", text))


def test_a_value_that_has_not_changed_keeps_its_layout():
    text = '{"a": {"x":1.50,\n     "y":2,}, "b": 1,}'
    assert (
        rewritten(text, {"a": {"x": 1.5, "y": 2}, "b": 2}) == '{\n  "a": {"x":1.50,\n     "y":2,},\n  "b": 2\n}\n'
    )
