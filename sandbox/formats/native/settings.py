"""A character in JSON: the preset under `character`, and what differs from it under `player`."""

from collections.abc import Mapping
from typing import Any

from sandbox.errors import did_you_mean, excerpt
from sandbox.formats.json_document import JsonNode
from sandbox.level.layers import Layer, Layers
from sandbox.presets import PRESETS, with_preset
from sandbox.settings import NAMES, SETTINGS, Settings


def read_character(node: JsonNode) -> str:
    if node.text() not in PRESETS:
        node.fail(f"unknown character {excerpt(node.value)}; {did_you_mean(node.value, PRESETS)}")
    return node.text()


def read_values(node: JsonNode, declared: Mapping[str, object]) -> dict[str, Any]:
    """In the form that `Settings.changed` takes.

    Null turns off a setting that can be off, and is otherwise ignored.
    """
    values = {name: each.value for name, each in node.members().items()}
    values |= {name: None for name in NAMES if SETTINGS[name].default is None and node.value.get(name, 0) is None}
    # A move's settings are kept under "moves", so that the file still opens when the move is not loaded.
    if "moves" in values:
        del values["moves"]
        values["custom"] = tuple(sorted((name, e.value) for name, e in node.members()["moves"].members().items()))
    for name in (name for name in node.members() if name not in (*NAMES, *declared, "moves")):
        node.fail(f"unknown setting {excerpt(name)}; {did_you_mean(name, (*NAMES, *declared))}")
    return values


def read_layer(fields: Mapping[str, JsonNode], declared: Mapping[str, object]) -> Layer:
    character = read_character(fields["character"]) if "character" in fields else None
    if (node := fields.get("player")) is None:
        return Layer(character)
    values = read_values(node, declared)
    custom = {name: value for name, value in values.pop("custom", ()) if name not in NAMES or name in declared}
    return Layer(character, custom | values, f"{node.file}: {node.place}")


def read_settings(fields: Mapping[str, JsonNode], base: Settings) -> Settings:
    return Layers(base, own=read_layer(fields, base.declared)).resolve()


def write_values(values: Mapping[str, Any]) -> dict[str, Any]:
    written = {name: value for name, value in values.items() if name in NAMES}
    custom = dict(values.get("custom", ())) | {
        n: v for n, v in values.items() if n not in (*NAMES, "custom", "character")
    }
    return {**written, "moves": custom} if custom else written


def write_layer(layer: Layer) -> dict[str, Any]:
    return {**({"character": layer.character} if layer.character else {}), "player": write_values(layer.values)}


def write_settings(settings: Settings) -> dict[str, Any]:
    """For a recording. The preset's own values are written too, so that nothing changes if it is retuned."""
    values = settings.differences(with_preset(Settings(), settings.character)) | settings.differences(Settings())
    return write_layer(Layer(None if settings.character == "classic" else settings.character, values))
