"""A folder imports only from those before it, and only `view` and `app` import pygame."""

import ast
import graphlib
import subprocess
import sys
import tomllib

import pytest
from helpers.scenes import ROOT

ORDER = [
    "version", "errors", "collector", "records", "settings", "presets", "geometry", "physics", "edges", "kcc",
    "player", "level", "sim", "formats", "analysis", "engine", "view", "app", "cli",
]  # fmt: skip
SOURCES = sorted(path for path in (ROOT / "sandbox").rglob("*.py") if path != ROOT / "sandbox" / "__init__.py")


def is_for_annotations(node):
    return isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"


def imported_by(path, with_annotations=True):
    tree = ast.parse(path.read_text("utf-8"))
    if not with_annotations:
        tree.body = [node for node in tree.body if not is_for_annotations(node)]
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


@pytest.mark.parametrize("layer", ORDER)
def test_imports_go_one_way(layer):
    allowed = ORDER[: ORDER.index(layer) + 1]
    for path in SOURCES:
        own = path.relative_to(ROOT / "sandbox").parts[0].removesuffix(".py")
        assert own in ORDER
        for top, *rest in (name.split(".") for name in imported_by(path) if own == layer):
            assert top != "sandbox" or rest[0] in allowed, (path, rest)
            assert top != "pygame" or layer in ("view", "app"), path
            assert top != "pymunk" or layer == "physics", path


def test_the_api_and_the_commands_that_do_not_draw_load_no_pygame():
    code = (
        "import sys, sandbox; from sandbox.cli.main import main; main(['edges', 'keep']); main(['reach', 'keep']);"
        "sys.exit(sorted({'pygame', 'trimesh', 'scipy'} & set(sys.modules)) or 0)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True).returncode == 0


def test_no_modules_import_each_other_in_a_cycle_when_they_run():
    names = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in SOURCES}
    graph = {
        name: {
            each
            for whole in imported_by(path, with_annotations=False)
            for each in (whole, whole.rpartition(".")[0])
            if each in names
        }
        for name, path in names.items()
    }
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(names)


def test_every_folder_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    assert {".".join(path.parent.relative_to(ROOT).parts) for path in SOURCES} <= set(listed)


def test_only_the_kcc_writes_its_position_and_floor():
    def writes(path):
        nodes = ast.walk(ast.parse(path.read_text("utf-8")))
        return {node.attr for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)}

    assert [path.name for path in SOURCES if writes(path) & {"position", "floor"}] == ["controller.py"]


def test_the_core_reads_no_clock_and_starts_no_thread():
    core = [
        path for path in SOURCES if path.relative_to(ROOT / "sandbox").parts[0] in ORDER[: ORDER.index("formats")]
    ]
    assert [
        path.name for path in core if {"time", "threading"} & {name.split(".")[0] for name in imported_by(path)}
    ] == []
