"""Reads and writes a kept proof: a script for a real game, with the markers that it gets."""

from dataclasses import dataclass
from pathlib import Path

from sandbox.formats import limits
from sandbox.formats.json_document import FORMAT, JsonNode, dumps, read_json
from sandbox.formats.native.game_recording import read_game_script, write_runs
from sandbox.geometry.vec import Vec
from sandbox.level.game_script import GameScript, Stretch

PROOF_SUFFIX = ".proof.json"


@dataclass(frozen=True, order=True)
class ProvedMarker:
    """A marker as it was when its proof was kept."""

    node: str
    name: str
    position: Vec


@dataclass(frozen=True)
class KeptProof:
    """One life of a level, from a fresh start."""

    scene: str  # as Godot names it
    script: GameScript
    markers: tuple[ProvedMarker, ...]
    stretches: tuple[Stretch, ...]

    @property
    def nodes(self) -> set[str]:
        """The paths of its markers."""
        return {marker.node for marker in self.markers}


def read_kept_proof(path: Path) -> KeptProof:
    """Read a kept proof. Raises InputError."""
    root = read_json(path)
    script = read_game_script(root).merged()
    fields = root.fields(("format", "scene", "seed", "ready", "proves", "steps", "inputs"), ("scene", "proves"))
    markers = tuple(map(_read_marker, fields["proves"].items(limits.BODIES)))
    steps = fields["steps"].items(limits.SCRIPT_TICKS) if "steps" in fields else ()
    stretches = sorted(map(_read_stretch, steps), key=lambda stretch: stretch.first_tick)
    return KeptProof(fields["scene"].text(), script, markers, tuple(stretches))


def kept_proof_text(proof: KeptProof) -> str:
    """Return the text of a kept proof, which has a line for each marker, step and run of ticks."""
    proves = []
    for marker in sorted(proof.markers):
        position = [round(coordinate, 2) + 0.0 for coordinate in marker.position]  # Adding zero mends -0.0.
        proves.append({"node": marker.node, "name": marker.name, "position": position})
    document = {
        "format": FORMAT,
        "scene": proof.scene,
        "seed": proof.script.seed,
        "ready": proof.script.ready,
        "proves": proves,
        "steps": [{"tick": stretch.first_tick, "action": stretch.action} for stretch in proof.stretches],
        "inputs": write_runs(proof.script),
    }
    return dumps(document)


def _read_marker(node: JsonNode) -> ProvedMarker:
    keys = ("node", "name", "position")
    fields = node.fields(keys, keys)
    return ProvedMarker(fields["node"].text(), fields["name"].text(), fields["position"].vector())


def _read_stretch(node: JsonNode) -> Stretch:
    keys = ("tick", "action")
    fields = node.fields(keys, keys)
    return Stretch(fields["action"].text(), fields["tick"].integer(0, limits.SCRIPT_TICKS))
