"""Prints the report of `reach` in words."""

from argparse import Namespace
from collections import Counter
from pathlib import Path

from sandbox.analysis.findings import describe_missable, describe_soft_lock
from sandbox.analysis.reach.grading.windows import grade_of, show_window
from sandbox.analysis.reach.result import HONESTY, MarkerReach, ReachMap, RegionLink, Status
from sandbox.cli.character import character_line
from sandbox.cli.reach_comparison import Losses
from sandbox.cli.reach_outcome import Dismissed, ReachOutcome
from sandbox.cli.streams import counted, say
from sandbox.geometry.vec import show
from sandbox.level.marker import Marker, is_finish

_TRAPS_LISTED = 5


def print_report(args: Namespace, outcome: ReachOutcome) -> None:
    """Print what a search found: lost markers, routes, regions, traps and links."""
    reach_map = outcome.reach_map
    dismissed = outcome.dismissed
    if outcome.losses is not None:
        _print_losses(outcome.losses, args.against)
    if reach_map.is_partial:
        _print_partial(reach_map)
        say(character_line(outcome.level))
        return
    _print_headline(reach_map)
    _print_routes(reach_map, dismissed)
    _print_finishing(reach_map, dismissed)
    say(character_line(outcome.level))
    if outcome.assumptions:
        say("The routes assume:")
        for assumption in outcome.assumptions:
            say(f"  {assumption}")
    _print_regions(reach_map, "reachable", "reachable")
    _print_regions(reach_map, "trap", "traps (entered, with no way out found)")
    _print_traps(reach_map, dismissed)
    _print_regions(reach_map, "unreachable", "no route found")
    _print_links(reach_map.links, args.margins)
    if dismissed.entries:
        say(f"The level has dismissed {counted(len(dismissed.entries), 'finding')}, which this leaves out.")
    say(HONESTY)


def named(marker: Marker) -> str:
    """Return a marker's name, with its place in the file and in the level."""
    source = f" ({marker.source})" if marker.source else ""
    return f"{marker.name}{source} at {show(marker.position)}"


def _print_losses(losses: Losses, earlier_report: Path) -> None:
    say(f"Lost since {earlier_report}: {counted(len(losses), 'marker')}.")
    for result in losses.unreached:
        say(f"  {named(result.marker)}")
    say(*losses.gone_lines())


def _print_partial(reach_map: ReachMap) -> None:
    """Print what a search that was stopped had proved."""
    wanted = reach_map.wanted_markers
    missed = [result for result in wanted if not result.reachable]
    say(f"PARTIAL: {len(wanted) - len(missed):,} of {counted(len(wanted), 'marker')} had a route when it stopped.")
    for result in missed:
        say(f"  {named(result.marker)}: {result.reason}")
    say(f"{counted(len(reach_map.links), 'link')} had been proved, and {counted(len(reach_map.traps), 'trap')}.")


def _print_headline(reach_map: ReachMap) -> None:
    """Print how many markers were reached, and any reason to doubt that count."""
    if reach_map.markers:
        wanted = reach_map.wanted_markers
        reached = sum(result.reachable for result in wanted)
        say(f"{reached:,} of {counted(len(wanted), 'marker')} can be reached.")
    else:
        say("The level has no markers, so nothing was checked. Add some, or name them in a game file.")
    if reach_map.home is None:
        say("The player never comes to stand on still ground from the spawn.")
    if reach_map.ran_out:
        say("The search ran out before it had tried everything. --effort buys a longer one.")
    if reach_map.orders_untried:
        say("Not every order of the switches was tried, so a soft-lock or a missable may have been overlooked.")


def _print_routes(reach_map: ReachMap, dismissed: Dismissed) -> None:
    for result in reach_map.wanted_markers:
        if trouble := _trouble_with(result, dismissed.kinds(result)):
            say(f"  {named(result.marker)}: {trouble}")
    reached = [result for result in reach_map.wanted_markers if result.reachable]
    for result in reached:
        for skipped in dismissed.skips_left(result):
            say(f"  {named(result.marker)}: SKIP; it can be reached without {skipped}")
        if result.needs and is_finish(result.marker):
            say(f"  {named(result.marker)}: its route needs {', '.join(result.needs)}")
    if reached:
        grades = Counter(result.grade for result in reached)
        counts = ", ".join(f"{count} {grade}" for grade, count in sorted(grades.items()))
        say(f"Routes: {counts}.")


def _print_finishing(reach_map: ReachMap, dismissed: Dismissed) -> None:
    """Print the soft-locks, the forbidden markers that have a route, and the missable markers."""
    for trap in reach_map.traps:
        if trap.soft_lock and not dismissed.kinds(trap):
            say(f"SOFT-LOCK at {show(trap.position)}: {describe_soft_lock(trap)}.")
    for result in reach_map.markers:
        dismissed_kinds = dismissed.kinds(result)
        if result.marker.traits.forbidden and result.reachable and "out of bounds" not in dismissed_kinds:
            say(f"OUT OF BOUNDS: a route gets to {named(result.marker)}, which is forbidden.")
        if result.missable and "missable" not in dismissed_kinds:
            say(f"Missable: {named(result.marker)}: {describe_missable(result)}.")
    unsure = [result for result in reach_map.markers if result.may_be_missable]
    if unsure:
        say(f"{counted(len(unsure), 'marker')} may be missable, but the search for a way back ran out.")


def _trouble_with(result: MarkerReach, dismissed_kinds: list[str]) -> str:
    """Return what is missing, deadly or tight about a marker's route, or nothing if it is easy or dismissed."""
    route_kind = "hard route" if result.survives else "deadly route"
    if "unreached" in dismissed_kinds or route_kind in dismissed_kinds:
        return ""
    if not result.reachable:
        return f"NO ROUTE FOUND; {result.reason}"
    if not result.survives:
        return "it was touched only on the way to a death"
    if result.deaths:
        return f"its only known route goes through {counted(result.deaths, 'death')}"
    easiest_grade = grade_of(None)
    if result.grade == easiest_grade:
        return ""
    step = next(step for step in result.steps if step.window == result.window)
    return (
        f"{result.grade}; the {step.name} from {show(step.start)} has a window of {show_window(step.window or 0.0)}"
    )


def _print_regions(reach_map: ReachMap, status: Status, heading: str) -> None:
    count = sum(region.status == status for region in reach_map.regions)
    say(f"{heading}: {counted(count, 'region')}, {reach_map.area(status):,.1f} m2")


def _print_traps(reach_map: ReachMap, dismissed: Dismissed) -> None:
    traps = [trap for trap in reach_map.traps if not dismissed.kinds(trap)]
    for trap in traps[:_TRAPS_LISTED]:
        line = f"  region {trap.regions[0]}"
        if len(trap.regions) > 1:
            line += f" and {len(trap.regions) - 1:,} more"
        line += f": {trap.area:,.1f} m2 around {show(trap.position)}"
        if trap.missing:
            line += f"; the player may come here without {' or '.join(trap.missing)}"
        if not trap.can_die:
            line += "; no way to die there was found either"
        say(line)
    unsure = sum(region.unsure for region in reach_map.regions)
    if unsure:
        say(f"  No way back is known from {counted(unsure, 'more region')}, but the search ran out there.")


def _print_links(links: list[RegionLink], margins: bool) -> None:
    line = f"{counted(len(links), 'link')} proved"
    kinds = Counter("catch" if link.is_catch else link.kind for link in links)
    for kind, count in sorted(kinds.items()):
        line += f", {count} {kind}"
    say(line)
    if not margins:
        return
    for link in links:
        if link.margin:
            early, late = link.margin
            say(
                f"  {link.kind} from region {link.source} to {link.target}, at {show(link.start)}: "
                f"{early * 1000:.0f} ms early or {late * 1000:.0f} ms late ({link.grade})"
            )
