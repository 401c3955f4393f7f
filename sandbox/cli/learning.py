"""The `learn` command, which measures a Godot game and writes its game file."""

import json
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sandbox.analysis.reach.result import KindFinding, RoleChoice
from sandbox.analysis.settling import write_choice
from sandbox.cli.common import Notices, progress_bar
from sandbox.cli.level_folder import is_folder, levels_in_folder
from sandbox.cli.outputs import guard
from sandbox.cli.streams import counted, print_json, say
from sandbox.engine.learning import Learnt, learn
from sandbox.errors import InputError
from sandbox.formats.json_document import FORMAT
from sandbox.formats.loading import find_level
from sandbox.formats.native.game import scene_name
from sandbox.records import field_values


def run_learn(args: Namespace) -> int:
    """Learn a game's player and rules, and print how closely Ledgelab's character matches."""
    output = args.output or args.game
    if output and output.suffix.lower() != ".json":
        raise InputError(f"{output}: learn writes .json")
    guard(args, output)
    if is_folder(args):
        return _learn_folder(args, output)
    report = _learn_scene(args, find_level(args.level), output)
    if args.json:
        print_json(report)
    return 0


def _learn_folder(args: Namespace, output: Path | None) -> int:
    """Learn each level in turn, so that the game file is the same every time. Return 1 if one cannot be learnt."""
    reports: dict[str, dict[str, Any]] = {}
    for name, scene in levels_in_folder(args).paths.items():
        say("", f"{name}:", to_stderr=args.json)
        try:
            reports[name] = _learn_scene(args, scene, output)
        except InputError as error:
            reports[name] = {"error": str(error)}
            say(f"NOT LEARNT: {error}", to_stderr=args.json)
    learnt_count = sum("error" not in report for report in reports.values())
    say("", f"{learnt_count:,} of {counted(len(reports), 'level')} learnt.", to_stderr=args.json)
    if args.json:
        print_json({"format": FORMAT, "levels": reports})
    return 0 if learnt_count == len(reports) else 1


def _learn_scene(args: Namespace, scene: Path, output: Path | None) -> dict[str, Any]:
    """Learn one scene, and return its report as JSON. Without --json, it is printed in words."""
    with progress_bar("learn") as progress:
        learnt = learn(scene, args.godot, output, Notices(), progress)
    if not args.json:
        _print_report(learnt)
        if sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
            _ask_about(learnt.unsure, learnt.path, scene_name(scene))
    rows = [{**field_values(row), "error": row.error} for row in learnt.measurements]
    report = {"format": FORMAT, **field_values(learnt), "path": str(learnt.path), "measurements": rows}
    return report | {"unsure": [kind.name for kind in learnt.unsure]}


def _ask_about(kinds: Sequence[KindFinding], game_file: Path, scene: str) -> None:
    """Ask what each unsure kind is, and write each answer to the game file as soon as it is given."""
    for kind in kinds:
        say("", f"What is {kind.name} ({len(kind.positions):,})? When it was touched, {kind.evidence}.")
        say(*(f"  {number}. {choice.role}" for number, choice in enumerate(kind.choices, 1)))
        try:
            choice = _read_choice(kind.choices)
        except EOFError:
            return
        if choice is None:
            continue
        backup = write_choice(game_file, scene, kind, choice)
        say(f"Wrote to {game_file} that {kind.name} has the role {choice.role}.")
        if backup:
            say(f"The file as it was, with all its comments, is {backup}.")


def _read_choice(choices: Sequence[RoleChoice]) -> RoleChoice | None:
    """Ask until the answer is the number or the name of a role, or is empty."""
    while answer := input("Its number or name, or Enter to leave it unsure: ").strip().lower():
        for number, choice in enumerate(choices, 1):
            if answer in (str(number), choice.role):
                return choice
        say(f"That is none of the {len(choices)} roles above.")
    return None


def _print_report(learnt: Learnt) -> None:
    actions = ", ".join(f"{name} is {action!r}" for name, action in learnt.actions.items())
    say(f"The player is {learnt.player}. Its directions are relative to the {learnt.relative_to}.")
    say(f"Its actions: {actions}.")
    say("", f"{'':38}{'the game':>14}{'Ledgelab':>14}{'error':>9}")
    for row in learnt.measurements:
        say(f"{row.name:38}{row.game:10.2f} {row.unit:3}{row.ledgelab:10.2f} {row.unit:3}{row.error:+z9.1%}")
    say("", f"Found {counted(len(learnt.rules), 'rule')}.")
    for rule in learnt.rules:
        say(f"  {json.dumps(rule, ensure_ascii=False)}")
    say(*learnt.notes)
    for name in learnt.kept:
        say(f"Your own {name} is kept. The game's is {learnt.settings[name]}.")
    say(f"Wrote {learnt.path}. Next, `ledgelab verify` plays the routes in the game.")
