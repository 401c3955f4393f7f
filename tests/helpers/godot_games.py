"""Running our own small Godot games."""

import os
import shutil
from pathlib import Path

import pytest

from helpers.scenes import DATA

GODOT = os.environ.get("GODOT") or shutil.which("godot") or shutil.which("godot4")
needs_godot = pytest.mark.skipif(not GODOT, reason="Godot was not found; set GODOT to run the tests that need it")
on_posix = pytest.mark.skipif(os.name != "posix", reason="it uses a shell script, links or signals")


def shell_program(path, commands):
    """Write a shell script that stands in for a program, and return its full path."""
    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{commands}\n", encoding="utf-8")
    path.chmod(0o755)
    return path


def game(name, folder="my game"):
    """A copy of one, and the path of its level. They hold nothing that needs importing."""
    shutil.copytree(DATA / "games" / name, folder)
    return Path(folder, "level.tscn")


def change(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def with_script(scene, text):
    (scene.parent / "level.gd").write_text(f"extends Node3D\n{text}\n", encoding="utf-8")
    change(
        scene,
        '[sub_resource type="Capsule',
        '[ext_resource type="Script" path="res://level.gd" id="9"]\n[sub_resource type="Capsule',
    )
    change(scene, 'name="Level" type="Node3D"]\n', 'name="Level" type="Node3D"]\nscript = ExtResource("9")\n')
    return scene
