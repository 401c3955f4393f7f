"""Writes and opens small Godot scenes as text."""

from pathlib import Path

from sandbox import load_level

HEAD = "[gd_scene format=3]\n"


def body(kind, values="", more=""):
    return (
        f'{HEAD}[sub_resource type="{kind}" id="s"]\n{values}\n[node name="Body" type="StaticBody3D"]\n{more}'
        '[node name="Shape" type="CollisionShape3D" parent="."]\nshape = SubResource("s")\n'
    )


def opened(text, name="a.tscn"):
    Path(name).write_text(text)
    return load_level(name)
