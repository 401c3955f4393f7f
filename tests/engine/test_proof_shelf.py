"""What the folder of kept proofs holds after each kind of change. None of this needs Godot."""

from pathlib import Path

import numpy as np
import pytest

from sandbox.engine import proof_shelf
from sandbox.engine.play.game import Opening
from sandbox.engine.play.proving import Proof
from sandbox.engine.project import Project
from sandbox.engine.proof_shelf import ProofShelf
from sandbox.errors import InputError
from sandbox.formats.native.kept_proof import ProvedMarker

PROJECT = Project(Path("game"), "res://levels/one.tscn", "godot", "4.6")


def proof(letters, seed=0):
    """Return a proof that holds one action, which is a letter, on each tick."""
    runs = tuple({"ticks": 1, "actions": {letter: 1.0}, "mouse": (0, 0)} for letter in letters)
    return Proof(Opening(seed=seed, ready=2), runs, len(runs), np.zeros((len(runs), 3)), (), True)


def save(seed=0, **inputs):
    """Keep the proofs of some markers, which spaces set apart. An empty text is a marker with none."""
    markers = {node: ProvedMarker(node, f"../{node}: é", (0.0, 1.0, 2.0)) for node in inputs}
    proofs = {node: [proof(letters, seed) for letters in text.split()] for node, text in inputs.items() if text}
    ProofShelf(Path("proofs"), PROJECT, seed).save(markers, proofs)


def files():
    return {
        path: (path.read_text("utf-8"), path.stat().st_ino) for path in Path("proofs").rglob("*") if path.is_file()
    }


def kept(seed=0):
    return {
        "".join(sorted(proof.nodes)): proof.script.ticks
        for proof in ProofShelf(Path("proofs"), PROJECT, seed).proofs
    }


def test_a_life_is_one_file_which_is_not_written_again():
    save(a="ww", b="wwwdd", c="ws", d="sss wwwd")
    assert kept() == {"abd": 5, "c": 2}
    before = files()
    assert {path.parent for path in before} == {Path("proofs/levels/one.tscn")}
    save(d="wwwd", c="ws", b="wwwdd", a="ww")
    assert files() == before


def test_a_lost_marker_keeps_its_proof_and_a_new_route_replaces_it():
    save(a="ww", b="wwwdd")
    before = files()
    save(a="ww", b="")
    assert files() == before
    save(a="ww", b="sssss")
    assert kept() == {"a": 2, "b": 5}
    save(b="sssss")
    assert kept() == {"b": 5}


def test_other_seeds_and_damaged_files_are_left_alone():
    save(seed=7, a="dd")
    damaged = Path("proofs/levels/one.tscn/merge.proof.json")
    damaged.write_text("<<<<<<< HEAD")
    save(a="w")
    assert (kept(), kept(seed=7), damaged.read_text()) == ({"a": 1}, {"a": 2}, "<<<<<<< HEAD")
    (warning,) = ProofShelf(Path("proofs"), PROJECT, 0).warnings
    assert "merge.proof.json: line 1" in warning


def test_a_full_disk_leaves_the_old_files(monkeypatch):
    save(a="ww", b="wwwdd")
    before = files()

    def full(path, content):
        raise InputError(f"{path}: cannot be written: No space left on device")

    monkeypatch.setattr(proof_shelf, "write_file", full)
    with pytest.raises(InputError):
        save(a="ss", b="ssd")
    assert files() == before
