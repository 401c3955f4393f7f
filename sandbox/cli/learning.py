"""The `learn` command, which measures a Godot game and writes its game file."""

import json
from argparse import Namespace

from sandbox.cli.common import Notices, progress_bar
from sandbox.cli.outputs import guard
from sandbox.cli.streams import counted, print_json, say
from sandbox.engine.learning import Learnt, learn
from sandbox.errors import InputError
from sandbox.formats.json_document import FORMAT
from sandbox.formats.loading import find_level
from sandbox.records import field_values


def run_learn(args: Namespace) -> int:
    """Learn a game's player and rules, and print how closely Ledgelab's character matches."""
    output = args.output or args.game
    if output and output.suffix.lower() != ".json":
        raise InputError(f"{output}: learn writes .json")
    guard(args, output)
    with progress_bar("learn") as progress:
        learnt = learn(find_level(args.level), args.godot, output, Notices(), progress)
    if args.json:
        rows = [{**field_values(row), "error": row.error} for row in learnt.measurements]
        print_json({"format": FORMAT, **field_values(learnt), "path": str(learnt.path), "measurements": rows})
    else:
        _print_report(learnt)
    return 0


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
