"""Reads and writes a character: the preset under `character`, and what differs from it under `player`."""

from collections.abc import Mapping
from typing import Any

from sandbox.errors import did_you_mean, excerpt
from sandbox.formats.json_document import JsonNode
from sandbox.level.layers import Layer, Layers
from sandbox.presets import PRESETS, with_preset
from sandbox.settings import NAMES, SETTINGS, Settings


def read_character(node: JsonNode) -> str:
    """Read the name of a preset."""
    if node.text() not in PRESETS:
        node.fail(f"unknown character {excerpt(node.value)}; {did_you_mean(node.value, PRESETS)}")
    return node.text()


def read_values(node: JsonNode, declared: Mapping[str, object]) -> dict[str, Any]:
    """Read a `player` object into the form that `Settings.changed` takes.

    Null turns off a setting that can be off, and is otherwise ignored.
    """
    members = node.members()
    values = {name: member.value for name, member in members.items() if name != "moves"}
    for name in NAMES:
        is_null = name in node.value and node.value[name] is None
        if is_null and SETTINGS[name].default is None:
            values[name] = None
    # A move's settings are kept under "moves", so that the file still opens when the move is not loaded.
    if "moves" in members:
        move_settings = members["moves"].members()
        values["custom"] = tuple(sorted((name, member.value) for name, member in move_settings.items()))
    known = (*NAMES, *declared)
    for name in members:
        if name not in known and name != "moves":
            node.fail(f"unknown setting {excerpt(name)}; {did_you_mean(name, known)}")
    return values


def read_layer(fields: Mapping[str, JsonNode], declared: Mapping[str, object]) -> Layer:
    """Read an object's `character` and `player` as one layer of settings."""
    character = read_character(fields["character"]) if "character" in fields else None
    node = fields.get("player")
    if node is None:
        return Layer(character)
    values = read_values(node, declared)
    custom = {name: value for name, value in values.pop("custom", ()) if name not in NAMES}
    return Layer(character, custom | values, f"{node.file}: {node.place}")


def read_settings(fields: Mapping[str, JsonNode], base: Settings) -> Settings:
    """Return the settings that an object's `character` and `player` make of `base`."""
    return Layers(base, level=read_layer(fields, base.declared)).resolve()


def write_values(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return a `player` object. The settings of moves go under its `moves`."""
    written = {name: value for name, value in values.items() if name in NAMES}
    move_settings = dict(values.get("custom", ()))
    for name, value in values.items():
        if name not in (*NAMES, "custom", "character"):
            move_settings[name] = value
    if move_settings:
        written["moves"] = move_settings
    return written


def write_layer(layer: Layer) -> dict[str, Any]:
    """Return the `character` and `player` members for a layer of settings."""
    written: dict[str, Any] = {}
    if layer.character:
        written["character"] = layer.character
    written["player"] = write_values(layer.values)
    return written


def write_settings(settings: Settings) -> dict[str, Any]:
    """Return settings for a recording. The preset's values are written too, in case it is retuned later."""
    values = settings.differences(with_preset(Settings(), settings.character)) | settings.differences(Settings())
    return write_layer(Layer(None if settings.character == "classic" else settings.character, values))
