"""The `verify` command, which finds and proves what a Godot game's own player can collect."""

import time
from argparse import Namespace
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from sandbox.analysis.dismissals import standing
from sandbox.analysis.findings import entries_of_game
from sandbox.analysis.reach.result import ChangeKind, GameFindings, ReachMap, Verdict
from sandbox.analysis.reach.solver import Reach
from sandbox.analysis.workers import cores
from sandbox.cli.common import Notices, open_level, progress_bar, simulate
from sandbox.cli.level_folder import is_folder, levels_in_folder
from sandbox.cli.level_summary import Checked
from sandbox.cli.outputs import guard, make_folder, publish_json
from sandbox.cli.reach_comparison import EarlierReport, read_report
from sandbox.cli.reach_json import report_json
from sandbox.cli.reach_outcome import ReachOutcome, judge_search
from sandbox.cli.reach_report import named
from sandbox.cli.reaching import check_report_name, search_level
from sandbox.cli.sharing import reporting_errors, share_one_level
from sandbox.cli.streams import counted, say
from sandbox.cli.whole_game import check_folder
from sandbox.edges.index import Progress
from sandbox.engine.leads import recorded_scripts
from sandbox.engine.play.cast import Member
from sandbox.engine.play.results import marker_of, reach_map_of
from sandbox.engine.play.verification import Verification
from sandbox.engine.project import Project
from sandbox.engine.proof_shelf import ProofShelf
from sandbox.engine.verifying import Groundwork, Verifier
from sandbox.errors import InputError
from sandbox.formats.files import write_file
from sandbox.formats.json_document import dumps
from sandbox.formats.loading import find_level, load_annotations
from sandbox.formats.native.game import scene_name
from sandbox.formats.native.kept_proof import ProvedMarker
from sandbox.level.game_script import GameScript
from sandbox.level.model import Level

_HONESTY = "A verified marker can be collected. One that is not verified may still be."
_CHANGE_WORDS = {
    ChangeKind.LOST: "is LOST: it had a proof, and has none now",
    ChangeKind.REROUTED: "needed a new route",
    ChangeKind.INERT: "is LOST: it had a proof, and no longer acts as a collectable or a finish",
    ChangeKind.GONE: "had a proof, and has gone from the level",
}


def run_verify(args: Namespace) -> int:
    """Verify a level or a whole game. Return 1 if a marker is not verified, a kind is unsure or a script failed."""
    check_report_name(args.output)
    args.reports = [path for path in (args.output, args.junit) if path]
    if is_folder(args):
        return _verify_folder(args)

    def announce(member: Member) -> None:
        say(f"verified: {named(marker_of(member))}", to_stderr=args.json)

    began = time.monotonic()
    with reporting_errors(args):
        earlier = read_report(args.against) if args.against else None
        check = _LevelCheck(_recordings(args).get(scene_name(find_level(args.level)), ()), on_proof=announce)
        with progress_bar("verify") as progress:
            checked = check(args, earlier, progress)
    if not args.json:
        _print_report(args, checked.outcome)
    try:
        publish_json(args, checked.report)
    finally:
        share_one_level(args, checked, time.monotonic() - began)
    if checked.was_interrupted:
        raise KeyboardInterrupt
    if checked.write_error:
        raise InputError(checked.write_error)
    return 1 if checked.fails else 0


def _verify_folder(args: Namespace) -> int:
    with reporting_errors(args):
        recordings = _recordings(args)
        folder = levels_in_folder(args)
    checks = {}
    for name in folder.paths:
        checks[name] = _LevelCheck(recordings.get(f"res://{name}", ()), folder.scenes.unrelated_to(name))
    return check_folder(args, folder, checks, _HONESTY)


def _recordings(args: Namespace) -> dict[str, list[GameScript]]:
    """Return the input of the recordings in the folder of --proofs, which is made if it is not there."""
    if not args.proofs:
        return {}
    make_folder(args.proofs)
    return recorded_scripts(args.proofs, partial(say, to_stderr=True))


def _own_files(args: Namespace, project: Project) -> set[str]:
    """Return the paths in the project of the files that this command writes, and of its recordings."""
    folders = [folder for folder in (args.proofs, args.scripts) if folder and folder.resolve() != project.folder]
    paths = [*args.reports, *(path for folder in folders for path in folder.rglob("*"))]
    return {scene_name(path).removeprefix("res://") for path in paths}


@dataclass(frozen=True)
class _LevelCheck:
    """Verifies one level, and keeps its proofs. After Ctrl+C it returns what it has found so far."""

    recordings: Sequence[GameScript]
    other_levels: Collection[str] = ()
    on_proof: Callable[[Member], object] | None = None

    def __call__(self, args: Namespace, earlier: EarlierReport | None, on_progress: Progress) -> Checked:
        scene = find_level(args.level)
        project = Project.of(scene, args.godot)
        level = load_annotations(scene, args.game)
        guard(args, args.output, level)
        shelf = ProofShelf(args.proofs, project, args.seed)
        groundwork = Groundwork(shelf.proofs, self.recordings, {*self.other_levels, *_own_files(args, project)})
        verifier = Verifier(project, level.origin.game, args.seed, Notices(), groundwork, args.jobs or cores())
        was_interrupted = False
        try:
            verifier.run(args.seconds * args.effort, on_progress, self.on_proof or (lambda member: None))
        except KeyboardInterrupt:
            was_interrupted = True
        finally:
            write_error = _keep_proofs(shelf, verifier.result)

        reach_map = reach_map_of(verifier.result)
        reach_map.ran_out = reach_map.ran_out or was_interrupted
        markers = tuple(result.marker for result in reach_map.markers)
        level = replace(level, markers=markers, warnings=tuple(shelf.warnings))
        plain_args = Namespace(**vars(args) | {"strict": False, "min_window": 0.0})
        outcome = judge_search(plain_args, level, reach_map, earlier, [], needs_markers=True)
        if (args.strict or args.min_window) and markers and not was_interrupted:
            outcome = replace(outcome, complaints=_fitted_complaints(args, level))
        if args.scripts:
            _write_proofs(args, level, reach_map)
        report = _json_with_verdicts(outcome) if args.json or args.output else {}
        fails = bool(was_interrupted or write_error or verifier.result.inert)
        fails = fails or outcome.fails() or _has_standing_doubt(outcome)
        return Checked(outcome, fails, report, was_interrupted=was_interrupted, write_error=write_error)


def _keep_proofs(shelf: ProofShelf, result: Verification) -> str:
    """Save the proofs, unless no marker is known. Return why they could not be written, or else ""."""
    markers = {marker.node: marker for marker in result.inert}
    proofs = {}
    for member in result.markers:
        thing = member.thing
        markers[thing.path] = ProvedMarker(thing.path, thing.name, thing.position)
        index = member.part.index
        if index in result.proofs:
            proofs[thing.path] = [result.proofs[index], *result.later_proofs.get(index, ())]
    try:
        if markers:
            shelf.save(markers, proofs)
    except InputError as error:
        return str(error)
    return ""


def _fitted_complaints(args: Namespace, verified: Level) -> list[str]:
    """Make the checks of --strict and --min-window, which only Ledgelab's own character can."""
    level = replace(open_level(args), markers=verified.markers)
    reach_map = search_level(args, level, Reach(simulate(args, level), args.seed))
    complaints = judge_search(args, level, reach_map, None, [], needs_markers=True).complaints
    return [f"{complaint} That is for Ledgelab's character, and not the game's own." for complaint in complaints]


def write_game_path(args: Namespace, level: Level, verdict: Verdict, output: Path) -> None:
    """Write where the real game's player was at each tick, as a trace that `--trace` can draw."""
    lines = ["time,x,y,z\n"]
    for tick, (x, y, z) in enumerate(verdict.path):
        lines.append(f"{tick / verdict.tick_rate:.5f},{x:.4f},{y:.4f},{z:.4f}\n")
    guard(args, output, level)
    write_file(output, "".join(lines))


def _write_proofs(args: Namespace, level: Level, reach_map: ReachMap) -> None:
    make_folder(args.scripts)
    for number, result in enumerate(reach_map.markers, 1):
        if result.verdict and result.verdict.proof:
            write_game_path(args, level, result.verdict, args.scripts / f"game-{number}.csv")
            path = args.scripts / f"marker-{number}.json"
            guard(args, path, level)
            write_file(path, dumps(dict(result.verdict.proof)))


def _json_with_verdicts(outcome: ReachOutcome) -> dict[str, Any]:
    """Return a report in the form of reach's, with the proofs, the kinds of thing and the script errors."""
    report = report_json(outcome, margins=False)
    findings = outcome.reach_map.game or GameFindings()
    report["note"] = _HONESTY
    report["character"] = {"player": findings.player, "description": findings.character}
    if findings.restore_error is not None:
        report["restoring"] = {"error": round(findings.restore_error, 4), "rest": findings.restore_rest}
    for row, result in zip(report["markers"], outcome.reach_map.markers):
        verdict = result.verdict or Verdict(False)
        row["verified"] = verdict.verified
        row["grade"] = None  # No timing is measured in the game.
        if verdict.verified:
            row["proof"] = row["script"] = row["full_script"] = verdict.proof
        else:
            row["proof"] = None
            row["failure"] = verdict.failure
    report["kinds"] = []
    for kind in findings.kinds:
        row = {"name": kind.name, "count": len(kind.positions), "role": kind.role, "evidence": kind.evidence}
        if kind.settling_rule:
            row["rule"] = kind.settling_rule
        report["kinds"].append(row)
    report["errors"] = findings.errors
    report["kept"] = findings.kept
    report["changes"] = [
        {"name": change.marker.name, "source": change.marker.source, "change": change.kind.value}
        for change in findings.changes
    ]
    return report


def _print_report(args: Namespace, outcome: ReachOutcome) -> None:
    reach_map = outcome.reach_map
    findings = reach_map.game or GameFindings()
    say(*(f"warning: {warning}" for warning in outcome.level.warnings), to_stderr=True)
    say("", f"Character: {findings.character}")
    for kind in findings.kinds:
        say(f"  {kind.name} ({len(kind.positions):,}): {kind.role}; {kind.evidence}")
        if kind.settling_rule:
            say(f"    Settle it in the game file's roles, with a line such as {kind.settling_rule}")
    say(*(f"A script failed: {error}" for error in findings.errors))
    verified = sum(result.reachable for result in reach_map.markers)
    say("", f"{verified:,} of {counted(len(reach_map.markers), 'marker')} verified in the game.")
    for result in reach_map.markers:
        if not result.reachable and not outcome.dismissed.kinds(result):
            say(f"  {named(result.marker)}: NOT VERIFIED; {result.reason}")
    if findings.kept:
        say(f"Kept proofs still got {counted(findings.kept, 'marker')}.")
    for change in findings.changes:
        say(f"  {named(change.marker)} {_CHANGE_WORDS[change.kind]}.")
    if outcome.losses is not None:
        say(f"Lost since {args.against}: {counted(len(outcome.losses), 'marker')}.")
        say(*(f"  {named(result.marker)}" for result in outcome.losses.unreached), *outcome.losses.gone_lines())
    if reach_map.ran_out:
        say("The search was stopped before it had tried everything. --seconds buys a longer one.")
    if outcome.dismissed.entries:
        say(f"The level has dismissed {counted(len(outcome.dismissed.entries), 'finding')}.")
    say(*outcome.complaints, *outcome.unchecked, _HONESTY)


def _has_standing_doubt(outcome: ReachOutcome) -> bool:
    """Return whether a marker is not verified, a kind is unsure or a script failed, and that is not dismissed."""
    reach_map = outcome.reach_map
    if any(not result.reachable and not outcome.dismissed.kinds(result) for result in reach_map.markers):
        return True
    entries = entries_of_game(reach_map.game or GameFindings())
    return any(entry.group != "kind" for entry in standing(outcome.level, entries))
