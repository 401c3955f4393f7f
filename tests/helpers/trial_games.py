"""Writes small Godot games whose right answers for `verify` are known, and runs `verify` on them."""

import json
import math
import random
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from helpers.godot_games import GODOT
from helpers.scenes import DATA

KNACKS = ("bellows", "skim", "stilts")
OPENINGS = ("spawned", "held", "placed")
_ACTIONS = ("west", "east", "north", "south", "hop", "knack", "creep", "again")
_KEYS = {"west": "A", "east": "D", "north": "W", "south": "S", "hop": " ", "knack": "K"}
_SCENES = ("player", "coin", "key", "bell", "sign", "portal")
_SCRIPTS = ("ladder", "door", "lift", "hatch", "thorns", "riddle", "ferry", "booster")


def _key_event(action):
    return f'Object(InputEventKey,"physical_keycode":{ord(_KEYS[action])})' if action in _KEYS else ""


@dataclass
class TrialGame:
    """A level that is being laid out round a yard of 10 by 10 m, whose top is at the origin."""

    opening: str = "placed"
    knack: str = "none"
    seed: int = 0  # It turns and shifts the level, and orders its nodes and the game's actions.
    is_turned: bool = True  # Otherwise the level's axes and origin are the world's.
    nodes: list[str] = field(default_factory=list)
    shapes: list[str] = field(default_factory=list)

    def __post_init__(self):
        self.add_box("Yard", (0, -0.5, 0), (10, 1, 10))
        if self.opening != "spawned":
            self.add("Player", "player", (0, 0.95, 0))

    def add(self, name, scene, position, values=""):
        head = f'[node name="{name}" parent="." instance=ExtResource("{scene}")]'
        self.nodes.append(f"{head}\nposition = Vector3{position}\n{values}")

    def add_box(self, name, middle, size, node_type="StaticBody3D", script=None):
        scripted = f'script = ExtResource("{script}")\n' if script else ""
        self.shapes.append(f'[sub_resource type="BoxShape3D" id="{name}"]\nsize = Vector3{size}')
        self.nodes.append(
            f'[node name="{name}" type="{node_type}" parent="."]\nposition = Vector3{middle}\n{scripted}'
            f'[node name="Shape" type="CollisionShape3D" parent="{name}"]\nshape = SubResource("{name}")'
        )

    def add_portal(self, name, middle, size, target):
        self.add(name, "portal", middle, f'scale = Vector3{size}\ntarget = "res://{target}.tscn"')

    def write(self, folder="trial game"):
        """Write the project, and return the path of its level."""
        rng = random.Random(self.seed)
        folder = Path(shutil.copytree(DATA / "games" / "trial", folder))
        (folder / ".godot").mkdir()  # It holds nothing that needs importing.
        (folder / ".godot" / "global_script_class_cache.cfg").write_text("list=[]\n")
        settings = ["config_version=5", "[autoload]", 'Game="*res://game.gd"', "[input]"]
        for action in rng.sample(_ACTIONS, len(_ACTIONS)):
            settings.append(f'{action}={{"deadzone": 0.2, "events": [{_key_event(action)}]}}')
        (folder / "project.godot").write_text("\n".join(settings) + "\n")
        player = folder / "player.gd"
        player.write_text(player.read_text().replace('knack := "none"', f'knack := "{self.knack}"'))

        lines = ["[gd_scene format=3]", '[ext_resource type="Script" path="res://level.gd" id="level"]']
        lines += [f'[ext_resource type="PackedScene" path="res://{name}.tscn" id="{name}"]' for name in _SCENES]
        lines += [f'[ext_resource type="Script" path="res://{name}.gd" id="{name}"]' for name in _SCRIPTS]
        lines += self.shapes
        shift = (rng.uniform(-300, 300), rng.uniform(-50, 50), rng.uniform(-300, 300))
        placement = [f"position = Vector3{shift}", f"rotation = Vector3(0, {rng.uniform(0, math.tau)}, 0)"]
        lines += ['[node name="Level" type="Node3D"]', *(placement if self.is_turned else ())]
        lines += ['script = ExtResource("level")', f'opening = "{self.opening}"']
        lines += rng.sample(self.nodes, len(self.nodes))
        scene = folder / "level.tscn"
        scene.write_text("\n".join(lines) + "\n")
        return scene


def yard_game(opening="placed", knack="none", seed=0):
    """Return a game with one coin, `Near`, which the player can walk to."""
    game = TrialGame(opening, knack, seed)
    game.add("Near", "coin", (3.5, 0.8, 3))
    return game


def add_island(game, gap=5.5):
    """Add the coin `Across`, beyond a gap that only the knack can cross."""
    game.add_box("Island", (7.5 + gap, -0.5, 0), (5, 1, 5))
    game.add("Across", "coin", (8 + gap, 0.8, 0))


def add_tower(game, height=6):
    """Add the coin `Top`, on a tower whose west face is at x = 5."""
    game.add_box("Tower", (7, height / 2, 0), (4, height, 4))
    game.add("Top", "coin", (7.5, height + 0.8, 0))


def add_vault(game, door_script=None):
    """Add the coin `Locked`, in a closed room to the west. A door with no script goes when `Key` is taken."""
    game.add_box("VaultFloor", (-7, -0.5, 0), (4, 1, 4))
    game.add_box("VaultRoof", (-7, 3.25, 0), (4, 0.5, 4))
    game.add_box("VaultBack", (-8.75, 1.5, 0), (0.5, 3, 4))
    game.add_box("VaultNorth", (-7, 1.5, -1.75), (4, 3, 0.5))
    game.add_box("VaultSouth", (-7, 1.5, 1.75), (4, 3, 0.5))
    game.add_box("Door", (-5.25, 1.5, 0), (0.5, 3, 3), script=door_script)
    game.add("Locked", "coin", (-7.5, 0.8, 0))
    if not door_script:
        game.add("Key", "key", (3.5, 0.8, -3.5))


def whole_game(seed):
    """Return a game with all that can go wrong in it, and whether each of its markers can be got."""
    rng = random.Random(seed)
    game = yard_game(OPENINGS[seed % 3], KNACKS[(seed + seed // 3) % 3], seed)
    add_island(game, rng.uniform(5, 5.8))
    add_vault(game)
    game.add("Buried", "coin", (rng.uniform(-2, 2), -0.45, rng.uniform(-2, 2)))
    game.add("High", "coin", (rng.uniform(-2, 2), 8, 3))
    game.add("Sign", "sign", (rng.uniform(-3, 0), 0.9, 3.5))
    game.add_portal("Pit", (0, -9, 0), (200, 4, 200), "ash")
    game.add_portal("Arch", (rng.uniform(-3, 0), 1, -4), (1, 2, 1), "dawn")
    answers = dict.fromkeys(("Near", "Across", "Key", "Locked", "Arch"), True)
    return game, answers | {"Buried": False, "High": False}


def write_game_file(scene, **sections):
    scene.with_name("ledgelab.game.json").write_text(json.dumps(sections))


def verify(cli, scene, *options, seconds=20):
    """Run `verify`, and return its exit status and its report."""
    status, out, err = cli("verify", scene, "--json", "--seconds", seconds, *options)
    assert status in (0, 1), err
    return status, json.loads(out)


def run_live(cli, scene, *runs, output=None):
    """Play runs of input with the game's own player, and return the trace."""
    Path("script.json").write_text(json.dumps({"format": 1, "inputs": runs}))
    options = ("-o", output) if output else ()
    status, out, err = cli("run", scene, "--live", "--script", "script.json", "--json", *options)
    assert status == 0, err
    return [json.loads(line) for line in out.splitlines()]


def node_of(marker):
    return marker["source"].removeprefix("node ")


def verdicts(report):
    """Return whether each marker was verified, by the path of its node."""
    return {node_of(marker): marker["verified"] for marker in report["markers"]}


def coins_taken_by(scene, proof):
    """Play a proof in Godot with none of Ledgelab's code, and return the coins that the game took."""
    folder = scene.parent.resolve()
    proof_file = folder.parent / "proof.json"
    proof_file.write_text(json.dumps(proof))
    words = [GODOT, "--headless", "--path", folder, "--fixed-fps", "60", "--log-file", folder.parent / "godot.log"]
    words += ["-s", DATA / "games" / "replayer" / "replay.gd", "--", f"res://{scene.name}", proof_file]
    output = subprocess.run(words, check=True, capture_output=True, text=True, timeout=200).stdout
    return [line.removeprefix("took ") for line in output.splitlines() if line.startswith("took ")]
