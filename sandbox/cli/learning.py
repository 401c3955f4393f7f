"""`learn`."""

import json
from argparse import Namespace

from sandbox.cli.common import Notices, counted, guard, print_json, progress_bar
from sandbox.cli.streams import say
from sandbox.engine.learning import learn
from sandbox.errors import InputError
from sandbox.formats.json_document import FORMAT
from sandbox.formats.loading import find_level
from sandbox.records import field_values


def run_learn(args: Namespace) -> int:
    output = args.output or args.game
    if output and output.suffix.lower() != ".json":
        raise InputError(f"{output}: learn writes .json")
    guard(args, output)
    with progress_bar("learn") as progress:
        found = learn(find_level(args.level), args.godot, output, Notices(), progress)
    if args.json:
        rows = [{**field_values(each), "error": each.error} for each in found.measurements]
        print_json({"format": FORMAT, **field_values(found), "path": str(found.path), "measurements": rows})
        return 0
    actions = ", ".join(f"{name} is {action!r}" for name, action in found.actions.items())
    say(
        f"The player is {found.player}. Its directions are relative to the {found.relative_to}.",
        f"Its actions: {actions}.",
        "",
    )
    say(f"{'':38}{'the game':>14}{'Ledgelab':>14}{'error':>9}")
    for each in found.measurements:
        say(f"{each.name:38}{each.game:10.2f} {each.unit:3}{each.ledgelab:10.2f} {each.unit:3}{each.error:+z9.1%}")
    say(
        "",
        f"Found {counted(len(found.rules), 'rule')}.",
        *(f"  {json.dumps(each, ensure_ascii=False)}" for each in found.rules),
    )
    say(*found.notes, *(f"Your own {name} is kept. The game's is {found.settings[name]}." for name in found.kept))
    say(f"Wrote {found.path}. Next, `ledgelab verify` plays the routes in the game.")
    return 0
