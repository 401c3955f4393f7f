"""The copies of a project: what is in them, and when they are imported."""

import json
import os
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from helpers.godot_games import GODOT, change, files_in, game, needs_godot, on_posix, shell_program, with_script

from sandbox.engine.listing import list_project
from sandbox.engine.process import environment_for
from sandbox.engine.project import Project
from sandbox.engine.run_copy import run_copy
from sandbox.engine.session import Session
from sandbox.errors import InputError


def write(path, text=""):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def logging_project(version="4.6.stable"):
    """Return a project whose Godot only adds a line to `imports` for each import."""
    write("imports")
    commands = f'[ "$1" = --version ] && echo {version} || echo >> "{Path("imports").absolute()}"'
    return Project.of(game("hopper"), shell_program("godot", commands))


def printed_by(scene):
    """Start a scene, and return the words that its script printed after "saw"."""
    project = Project.of(scene, GODOT)
    with Session(project, project.runnable(print)) as session:
        session.start(plays=False)
        session.check_scripts()
        return [line.removeprefix("saw ") for line in session.log().splitlines() if line.startswith("saw ")]


def test_a_listing_has_what_a_game_can_read(monkeypatch):
    monkeypatch.setenv("LEDGELAB_HOME", "game/ci")
    read = ["project.godot", "ledgelab.gd", ".settings", "data/.gdignore", "data/level.json"]
    for name in (*read, ".git/HEAD", ".godot/x", "ci/cache/x", "ledgelab.game.json", "a.tscn.ledgelab.json"):
        write(f"game/{name}")
    assert sorted(list_project(Path("game")).files) == sorted(read)


@on_posix
def test_a_listing_follows_links_and_ends_however_they_loop():
    write("outside/art/tree.glb")
    write("game/project.godot")
    for name, target in {"art": "../outside/art", "self": ".", "up": "..", "gone": "nowhere", "o": "o"}.items():
        Path("game", name).symlink_to(target)
    Path("outside/art/back").symlink_to("../../game")
    assert sorted(list_project(Path("game")).files) == ["art/tree.glb", "project.godot"]
    for room in range(12):
        write(f"maze/{room}/file")
        for other in range(12):
            Path(f"maze/{room}/to{other}").symlink_to(f"../{other}")
    assert len(list_project(Path("maze")).files) == 12 * 12


@on_posix
def test_only_a_change_that_godot_must_see_is_imported():
    project = logging_project()
    steps = [
        ("model.obj", "v 0 0 0", True),
        ("report.json", "{}", False),
        ("thing.gd", "extends Node\nvar a = 1", False),
        ("thing.gd", "class_name Thing\nextends Node\nvar a = 1", True),
        ("thing.gd", "class_name Thing\nextends Node\nvar a = 22", False),
        ("thing.gd", "class_name Thing\nextends Node3D\nvar a = 22", True),
        ("part.tscn", '[gd_scene format=3 uid="uid://a"]\n', True),
        ("part.tscn", '[gd_scene load_steps=2 format=3 uid="uid://a"]\n[node]', False),
        ("part.tscn", None, True),
        ("model.obj", "v 0 0 10", True),
    ]
    for name, text, is_imported in steps:
        write("imports")
        if text is None:
            (project.folder / name).unlink()
        else:
            write(project.folder / name, text)
        for _ in range(2):
            with run_copy(project.runnable(print)) as folder:
                copied = {path: data for path, data in contents(folder).items() if path.parts[0] != ".godot"}
        assert copied == contents(project.folder)
        assert len(Path("imports").read_text()) == int(is_imported), (name, text)


@on_posix
def test_an_import_that_failed_is_tried_again():
    scene = game("hopper")
    write(scene.parent / "model.obj")
    godot = shell_program("godot", '[ "$1" = --version ] && echo 4.6.stable || { echo "ERROR: défaut"; exit 1; }')
    for _ in range(2):
        with pytest.raises(InputError, match="could not import the project: ERROR: défaut"):
            Project.of(scene, godot).runnable(print)


@on_posix
def test_what_a_run_writes_reaches_no_other_run():
    project = logging_project()
    (project.folder / "saves").mkdir()
    write("precious/file", "kept")
    imported = project.runnable(print)
    before = contents(imported)
    with run_copy(imported) as first, run_copy(imported) as second:
        write(first / "level.tscn", "spoilt")
        write(first / ".hidden/deep/save", "new")
        (first / "player.gd").unlink()
        write(first / "player.gd/now a folder")
        (first / "saves").rmdir()
        (first / "saves").symlink_to(Path("precious").absolute())
        assert contents(second) == before
    with run_copy(imported) as again:
        assert again == first
        assert contents(again) == before
    assert Path("precious/file").read_text() == "kept"


@on_posix
def test_csharp_is_built_in_the_copy_unless_the_projects_own_build_is_newer(monkeypatch):
    project = logging_project("4.6.stable.mono.official")
    assembly = ".godot/mono/temp/bin/Debug/Game.dll"
    build = f'cd "$(dirname "$2")"; mkdir -p "$(dirname {assembly})"; cp Player.cs {assembly}'
    shell_program("bin/dotnet", f'{build}; grep -q bad Player.cs || exit 0; echo "Player.cs: error CS1002"; exit 1')
    monkeypatch.setenv("PATH", f"{Path('bin').absolute()}{os.pathsep}{os.environ['PATH']}")
    write(project.folder / "Game.csproj")
    write(project.folder / "Player.cs", "first")
    write(project.folder / assembly, "the editor's")
    edited = (project.folder / "Player.cs").stat().st_mtime
    os.utime(project.folder / assembly, (edited + 5, edited + 5))
    assert (project.runnable(print) / assembly).read_text() == "the editor's"
    write(project.folder / "Player.cs", "second")
    os.utime(project.folder / assembly, (edited - 5, edited - 5))
    assert (project.runnable(print) / assembly).read_text() == "second"
    assert (project.folder / assembly).read_text() == "the editor's"
    write(project.folder / "Player.cs", "bad")
    with pytest.raises(InputError, match="could not be built; dotnet said: Player.cs: error CS1002"):
        project.runnable(print)


def export_model(folder, name, width):
    """Write a triangle of this width as a .gltf and its .bin, or as an .obj."""
    if name.endswith(".obj"):
        write(folder / name, f"v 0 0 0\nv {width} 0 0\nv 0 1 0\nf 1 2 3\n")
        return
    (folder / "model.bin").write_bytes(struct.pack("<9f", 0, 0, 0, width, 0, 0, 0, 1, 0))
    model = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"uri": "model.bin", "byteLength": 36}],
    }
    if not (folder / name).exists():
        write(folder / name, json.dumps(model))


@needs_godot
@pytest.mark.slow
def test_the_editors_imports_are_used_until_a_model_is_exported_again():
    script = """func _ready():
	printerr("saw ", int(load("res://kept.obj").get_aabb().size.x))
	printerr("saw ", int(load("res://stale.obj").get_aabb().size.x))
	printerr("saw ", int(load("res://model.gltf").instantiate().get_child(0).mesh.get_aabb().size.x))"""
    scene = with_script(game("hopper"), script)
    for name in ("kept.obj", "stale.obj", "model.gltf"):
        export_model(scene.parent, name, 2)
    words = [GODOT, "--headless", "--path", scene.parent, "--import"]
    subprocess.run(words, env=environment_for(Path("editor").absolute()), capture_output=True, check=True)
    export_model(scene.parent, "stale.obj", 3)
    before = files_in(scene.parent)
    assert printed_by(scene) == ["2", "3", "2"]
    assert files_in(scene.parent) == before
    copy = Project.of(scene, GODOT).runnable(print)
    products = [*scene.parent.glob(".godot/imported/kept*"), *scene.parent.glob(".godot/imported/model*")]
    assert len(products) >= 4
    for product in products:
        assert (copy / ".godot/imported" / product.name).stat().st_mtime_ns == product.stat().st_mtime_ns

    stamp = (scene.parent / "stale.obj").stat()
    export_model(scene.parent, "stale.obj", 4)
    os.utime(scene.parent / "stale.obj", ns=(stamp.st_atime_ns, stamp.st_mtime_ns + 1000))
    export_model(scene.parent, "model.gltf", 5)
    change(scene.parent / "kept.obj.import", "scale_mesh=Vector3(1, 1, 1)", "scale_mesh=Vector3(3, 3, 3)")
    assert printed_by(scene) == ["6", "4", "5"]


@needs_godot
@pytest.mark.slow
def test_a_model_that_is_broken_is_refused_until_it_is_mended():
    script = 'func _ready():\n\tprinterr("saw ", load("res://model.gltf") != null)'
    scene = with_script(game("hopper"), script)
    write(scene.parent / "model.gltf", "half written")
    with pytest.raises(InputError, match="res://model.gltf could not be loaded"):
        printed_by(scene)
    (scene.parent / "model.gltf").unlink()
    export_model(scene.parent, "model.gltf", 2)
    assert printed_by(scene) == ["true"]


@needs_godot
@pytest.mark.slow
def test_a_blend_file_does_not_stop_the_import_where_there_is_no_blender():
    script = 'func _ready():\n\tprinterr("saw ", load("res://model.gltf") != null)'
    scene = with_script(game("hopper"), script)
    export_model(scene.parent, "model.gltf", 2)
    write(scene.parent / "sketch.blend", "BLENDER")
    assert printed_by(scene) == ["true"]


@needs_godot
@pytest.mark.slow
def test_a_moved_scene_and_a_new_class_are_found():
    script = 'func _ready():\n\tprinterr("saw ", load("uid://c4cp0al3ljsjv").resource_path)'
    scene = with_script(game("hopper"), script)
    write(
        scene.parent / "a/part.tscn", '[gd_scene format=3 uid="uid://c4cp0al3ljsjv"]\n[node name="A" type="Node"]'
    )
    assert printed_by(scene) == ["res://a/part.tscn"]
    shutil.move(scene.parent / "a", scene.parent / "b")
    write(scene.parent / "rules.gd", "class_name Rules\nconst LIVES = 3\n")
    change(scene.parent / "level.gd", "_ready():", '_ready():\n\tprinterr("saw ", Rules.LIVES)')
    assert printed_by(scene) == ["3", "res://b/part.tscn"]
