"""Settles what a kind of thing in a real game is: in the game file, and in the results that are on show."""

from dataclasses import replace
from pathlib import Path

from sandbox.analysis.reach.result import KindFinding, ReachMap, RoleChoice
from sandbox.formats.native.game import put_rules_first

_INERT_ROLES = {"unsure", "nothing"}  # The search makes no use of either.


def write_choice(path: Path, scene: str, kind: KindFinding, choice: RoleChoice) -> Path | None:
    """Write a kind's role to a game file, in place of its earlier ones. Return the file's copy, if one is made.

    A rule that names a node's path is kept to its `scene`, since another may use that path for something else.
    """
    rules = [{"scene": scene, **rule} if "keys" in rule else dict(rule) for rule in choice.rules]
    rivals = [rule for other in kind.choices for rule in other.rules]
    rivals += [{"scene": scene, **rule} for rule in rivals]
    return put_rules_first(path, rules, rivals)


def with_role(reach_map: ReachMap, settled: KindFinding, role: str) -> ReachMap:
    """Return what `verify` found, with the role that the user has since given to one kind.

    Things that change their role lose their verdicts, which were about another role.
    """
    findings = reach_map.game
    if findings is None:
        return reach_map
    markers = reach_map.markers
    is_outdated = findings.is_outdated
    kinds = []
    for kind in findings.kinds:
        if not kind.is_about(settled):
            kinds.append(kind)
            continue
        kinds.append(replace(kind, role=role, settling_rule="", is_settled=True))
        if role != kind.role:
            markers = [result for result in markers if result.marker.position not in kind.positions]
            is_outdated = is_outdated or not {role, kind.role} <= _INERT_ROLES
    findings = replace(findings, kinds=tuple(kinds), is_outdated=is_outdated)
    return replace(reach_map, markers=markers, game=findings)
