"""The rules of plain style that ruff cannot check."""

import ast

import pytest
from helpers.scenes import ROOT

FOLDERS = ("sandbox", "benchmarks", "examples", "screenshots")
VAGUE_NAMES = {"each", "own", "found"}


def sources():
    paths = [ROOT / "dev.py", ROOT / "main.py"]
    for folder in FOLDERS:
        paths += sorted((ROOT / folder).rglob("*.py"))
    return paths


def is_boolean(node):
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        return node.func.id in ("bool", "isinstance", "any", "all")
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.Not)
    return isinstance(node, ast.Compare | ast.BoolOp)


def fault_of(node):
    """Return what is wrong with one node of a syntax tree, or None."""
    if isinstance(node, ast.IfExp):
        inner = [child for part in (node.test, node.body, node.orelse) for child in ast.walk(part)]
        if any(isinstance(child, ast.IfExp) for child in inner):
            return "a nested conditional expression"
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.IfExp | ast.BoolOp):
        return "a condition that stands as a statement"
    is_product = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)
    if is_product and (is_boolean(node.left) or is_boolean(node.right)):
        return "a multiplication by a boolean"
    is_pairing = isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Tuple)
    if is_pairing and isinstance(node.value, ast.Tuple):
        targets = sorted(ast.unparse(target) for target in node.targets[0].elts)
        is_swap = targets == sorted(ast.unparse(value) for value in node.value.elts)
        if not is_swap:
            return "a paired assignment"
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id in VAGUE_NAMES:
        return f"a variable called {node.id}"
    if isinstance(node, ast.arg) and node.arg in VAGUE_NAMES:
        return f"a parameter called {node.arg}"
    return None


def faults_in(text):
    return [f"line {node.lineno}: {fault}" for node in ast.walk(ast.parse(text)) if (fault := fault_of(node))]


@pytest.mark.parametrize("path", sources(), ids=lambda path: path.relative_to(ROOT).as_posix())
def test_the_source_is_plain(path):
    assert not faults_in(path.read_text("utf-8"))


@pytest.mark.parametrize(
    "line",
    [
        "a = 1 if p else 2 if q else 3",
        "run() if p else None",
        "tasks += [1] * (count <= 2)",
        "a, b = f(), g()",
        "names = [each.name for each in markers]",
    ],
)
def test_each_rule_notices_its_fault(line):
    assert len(faults_in(line)) == 1
