"""Puts what `verify` found into the form of a reach report."""

import json
from collections.abc import Sequence
from dataclasses import replace

from sandbox.analysis.reach.result import (
    GameFindings,
    KindFinding,
    MarkerReach,
    ReachMap,
    Step,
    Verdict,
)
from sandbox.engine.play.cast import Member
from sandbox.engine.play.choices import choices_for, settling_rule
from sandbox.engine.play.kinds import JudgedKind
from sandbox.engine.play.proving import Proof
from sandbox.engine.play.roles import Role
from sandbox.engine.play.verification import Coverage, Verification
from sandbox.formats.json_document import FORMAT
from sandbox.formats.native.game_recording import write_runs
from sandbox.geometry.vec import Vec, vec
from sandbox.level.game_script import Stretch
from sandbox.level.marker import Marker
from sandbox.level.script import Script


def marker_of(member: Member) -> Marker:
    """Return a collectable or a finish as a level's marker."""
    thing = member.thing
    marker = Marker(thing.name, thing.position, f"node {thing.path}").with_bounds(member.part.box)
    return marker.with_traits(finish=member.kind.role is Role.FINISH)


def reach_map_of(result: Verification, is_partial: bool = False) -> ReachMap:
    """Return the markers with their verdicts, the ground that was covered, and the kinds of thing."""
    coverage = result.coverage()
    markers = []
    for member in result.markers:
        proof = result.proofs.get(member.part.index)
        markers.append(_verified(member, proof, result) if proof else _unverified(member, coverage, result))
    findings = GameFindings(result.player, kind_findings(result.kinds), tuple(result.errors), is_partial)
    findings = replace(findings, kept=len(result.kept), changes=tuple(result.changes))
    if result.restoring:
        findings = replace(findings, restore_error=result.restoring.error, restore_rest=result.restoring.rest)
    return ReachMap(
        markers=markers,
        regions=coverage.regions,
        links=[],
        traps=[],
        home=coverage.home,
        ran_out=result.ran_out,
        cell=coverage.cell,
        feet=coverage.feet,
        region=coverage.region,
        tried=coverage.tries,
        game=findings,
    )


def _steps_along(path: Sequence[Vec], stretches: Sequence[Stretch]) -> tuple[Step, ...]:
    steps = []
    ends = [*(min(stretch.first_tick, len(path)) for stretch in stretches[1:]), len(path)]
    for stretch, end in zip(stretches, ends):
        if end > stretch.first_tick:
            steps.append(Step(stretch.action, path[stretch.first_tick], path[end - 1], stretch.first_tick, None))
    return tuple(steps)


def _verified(member: Member, proof: Proof, result: Verification) -> MarkerReach:
    path = tuple(map(vec, proof.trail.tolist()))
    script = proof.script()
    document = {"format": FORMAT, "seed": script.seed, "ready": script.ready, "inputs": write_runs(script)}
    return MarkerReach(
        marker=marker_of(member),
        reachable=True,
        script=Script(),
        nearest=path[-1],
        survives=proof.survives,
        full_script=Script(),
        seconds=proof.ticks / result.tick_rate,
        steps=_steps_along(path, proof.stretches),
        verdict=Verdict(True, "", path, document, result.tick_rate),
    )


def _unverified(member: Member, coverage: Coverage, result: Verification) -> MarkerReach:
    distance, nearest = coverage.nearest.get(member.part.index, (None, None))
    searched = f"in {result.searched:.0f} s of searching"
    if result.earlier_coverage:
        searched += " in an earlier run on this same level"
    if distance is None:
        failure = f"no way toward it was found {searched}"
    elif distance > 0:
        failure = f"the player came no nearer than {distance:.2f} m {searched}"
    else:
        failure = f"the player got to it {searched}, but no play from a fresh start made the game take it"
    if member.part.is_buried:
        failure += "; its middle is inside something solid"
    path: tuple[Vec, ...] = ()
    steps: tuple[Step, ...] = ()
    if broken := result.broken.get(member.part.index):
        failure = f"its kept proof no longer gets it, and {failure}"
        path = tuple(map(vec, broken.trail.tolist()))
        steps = _steps_along(path, broken.stretches)
    return MarkerReach(
        marker_of(member),
        False,
        Script(),
        nearest,
        steps=steps,
        reason=failure,
        miss=distance or 0.0,
        verdict=Verdict(False, failure, path, tick_rate=result.tick_rate),
    )


def kind_findings(kinds: Sequence[JudgedKind]) -> tuple[KindFinding, ...]:
    """Return each of a level's kinds with its role, its evidence, and the roles that it may be given."""
    return tuple(_kind_finding(kind, kinds) for kind in kinds)


def _kind_finding(kind: JudgedKind, kinds: Sequence[JudgedKind]) -> KindFinding:
    rule = json.dumps(settling_rule(kind, kinds), ensure_ascii=False) if kind.role is Role.UNSURE else ""
    positions = tuple(thing.position for thing in kind.kind.things)
    choices = choices_for(kind, kinds)
    return KindFinding(
        kind.kind.name, kind.role.value, kind.judgement.evidence, positions, choices, rule, kind.is_ruled
    )
