"""Puts what `verify` found into the form of a reach report."""

import json
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sandbox.analysis.reach.result import (
    GameFindings,
    KindFinding,
    MarkerReach,
    ReachMap,
    Region,
    Status,
    Step,
    Verdict,
)
from sandbox.engine.play.cast import Member
from sandbox.engine.play.choices import choices_for, settling_rule
from sandbox.engine.play.kinds import JudgedKind
from sandbox.engine.play.proving import Proof
from sandbox.engine.play.roles import Role
from sandbox.engine.play.verification import Verification
from sandbox.formats.json_document import FORMAT
from sandbox.geometry.vec import vec
from sandbox.level.marker import Marker
from sandbox.level.script import Script


def marker_of(member: Member) -> Marker:
    """Return a collectable or a finish as a level's marker."""
    thing = member.thing
    marker = Marker(thing.name, thing.position, f"node {thing.path}").with_bounds(member.part.box)
    return marker.with_traits(finish=member.kind.role is Role.FINISH)


def reach_map_of(result: Verification, is_partial: bool = False) -> ReachMap:
    """Return the markers with their verdicts, the ground that was covered, and the kinds of thing."""
    markers = []
    for member in result.markers:
        proof = result.proofs.get(member.part.index)
        markers.append(_verified(member, proof, result) if proof else _unverified(member, result))
    findings = GameFindings(result.player, kind_findings(result.kinds), tuple(result.errors), is_partial)
    if result.restoring:
        findings = replace(findings, restore_error=result.restoring.error, restore_rest=result.restoring.rest)
    if not result.explorers:
        return ReachMap(
            markers, [], [], [], None, False, 1.0, np.zeros((0, 3)), np.zeros(0, np.int64), game=findings
        )
    explorer = result.explorers[0]
    terrain = explorer.terrain
    home = terrain.region_of(explorer.spawn)
    return ReachMap(
        markers,
        _regions(result),
        [],
        [],
        home if home >= 0 else None,
        result.ran_out,
        terrain.cell,
        terrain.feet,
        terrain.region,
        sum(explorer.tries for explorer in result.explorers),
        findings,
    )


def _verified(member: Member, proof: Proof, result: Verification) -> MarkerReach:
    path = tuple(map(vec, proof.trail.tolist()))
    steps = []
    ends = [*(stretch.first_tick for stretch in proof.stretches[1:]), len(path)]
    for stretch, end in zip(proof.stretches, ends):
        if end > stretch.first_tick:
            steps.append(Step(stretch.action, path[stretch.first_tick], path[end - 1], stretch.first_tick, None))
    inputs = []
    for run in proof.inputs:
        written = {
            "ticks": run["ticks"],
            "actions": run["actions"],
            "mouse": run["mouse"] if any(run["mouse"]) else (),
        }
        inputs.append({key: value for key, value in written.items() if value})
    script = {"format": FORMAT, "seed": proof.opening.seed, "ready": proof.opening.ready, "inputs": inputs}
    return MarkerReach(
        marker_of(member),
        True,
        Script(),
        path[-1],
        proof.survives,
        Script(),
        proof.ticks / result.tick_rate,
        tuple(steps),
        verdict=Verdict(True, "", path, script, result.tick_rate),
    )


def _unverified(member: Member, result: Verification) -> MarkerReach:
    index = member.part.index
    approaches = [explorer.nearest[index] for explorer in result.explorers if index in explorer.nearest]
    distance, nearest = min(approaches, default=(None, None))
    searched = f"in {result.searched:.0f} s of searching"
    if distance is None:
        failure = f"no way toward it was found {searched}"
    elif distance > 0:
        failure = f"the player came no nearer than {distance:.2f} m {searched}"
    else:
        failure = f"the player got to it {searched}, but no play from a fresh start made the game take it"
    if member.part.is_buried:
        failure += "; its middle is inside something solid"
    verdict = Verdict(False, failure)
    return MarkerReach(
        marker_of(member), False, Script(), nearest, reason=failure, miss=distance or 0.0, verdict=verdict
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


def _regions(result: Verification) -> list[Region]:
    explorer = result.explorers[0]
    terrain = explorer.terrain
    reached = explorer.reached_regions
    order = np.argsort(terrain.region, kind="stable")
    starts = np.searchsorted(terrain.region[order], np.arange(1, terrain.region_count))
    regions = []
    for number, feet in enumerate(np.split(terrain.feet[order], starts) if len(order) else ()):
        middle = vec(feet[np.linalg.norm(feet - feet.mean(axis=0), axis=1).argmin()].tolist())
        is_reached_later = len(result.explorers) > 1 and result.has_reached(middle)
        status: Status = "reachable" if number in reached or is_reached_later else "unreachable"
        regions.append(Region(status, len(feet) * terrain.cell**2, middle))
    return regions
