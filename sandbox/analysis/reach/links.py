"""For a plain character, proves the drops, jumps, grabs and shimmies that ledges propose between regions."""

from collections.abc import Iterable, Mapping

from sandbox.analysis.reach.ground import Ground
from sandbox.analysis.reach.places import still_kcc
from sandbox.analysis.reach.proposals import Proposals, Proposer
from sandbox.analysis.reach.result import Link
from sandbox.analysis.reach.statuses import Status, statuses
from sandbox.analysis.reach.traverses import traverses
from sandbox.analysis.reach.trials import Attempt, Outcome, attempt
from sandbox.analysis.workers import Workers
from sandbox.edges.index import Progress
from sandbox.geometry.vec import Bounds, touching

Links = dict[tuple[int, int], Link]  # by the regions that they join

# Each pair of regions gets a quick look. One that could open new ground, or a way out of a trap, gets a long one.
# Shimmies come last. Each look is a count of proposals, and of how many of those in plain sight are tried.
_QUICK, _LONG, _SHIMMY = (6, 1), (120, 10), (30, 3)


class Prover:
    """It remembers each outcome, so that an edit only redoes those that it touches."""

    def __init__(self) -> None:
        self._outcomes: dict[Attempt, Outcome] = {}

    def forget(self, box: Bounds | None = None) -> None:
        self._outcomes = {job: each for job, each in self._outcomes.items() if box and not touching(each.box, box)}

    def prove(
        self, workers: Workers, ground: Ground, home: int | None, links: Links, tell: Progress
    ) -> tuple[int, int]:
        """Adds to `links`. Returns how many pairs of regions were tried, and their ticks."""
        sim, kcc = workers.sim, still_kcc(workers.sim)
        proposer = Proposer(ground, sim.settings)
        proposals = proposer.by_regions()
        shimmies = traverses(ground, sim.edges, proposer) if sim.settings.can_grab else {}
        looks = ((_QUICK, proposals), (_LONG, proposals), (_SHIMMY, shimmies))
        used: dict[Attempt, Outcome] = {}
        done: set[tuple[int, int, tuple[int, int]]] = set()
        tried = ticks = 0
        while jobs := _next_jobs(looks, links, statuses(len(ground.members), home, links), done):
            fresh = [job for job in dict.fromkeys(jobs) if job not in self._outcomes]
            for job, outcome in zip(fresh, workers.map(attempt, fresh)):
                self._outcomes[job] = outcome
                tried, ticks = tried + 1, ticks + outcome.ticks
                tell(1 - 0.5 ** (tried / (3 * len(proposals) + 1)))  # How many are to come is not known.
            for job in jobs:
                used[job] = self._outcomes[job]
                for flight in used[job].flights:
                    begin = ground.number[flight.plan.start]
                    end = (
                        ground.number[flight.plan.goal] if flight.on_target else ground.locate(kcc, flight.path[-1])
                    )
                    if end is not None and ground.region[begin] != ground.region[end]:
                        link = Link(int(ground.region[begin]), int(ground.region[end]), begin, end, flight)
                        links.setdefault((link.source, link.target), link)
        self._outcomes = used
        return tried, ticks


def _next_jobs(
    looks: Iterable[tuple[tuple[int, int], Proposals]],
    links: Mapping[tuple[int, int], Link],
    status: list[Status],
    done: set[tuple[int, int, tuple[int, int]]],
) -> list[Attempt]:
    """The first kind of look of which any are due. Notes them as done."""
    for depth, proposals in looks:
        jobs = []
        for source, targets in proposals.items():
            for target, listed in targets.items() if status[source] != "unreachable" else ():
                opens = status[target] == "unreachable" or (status[source], status[target]) == ("trap", "reachable")
                if (
                    (source, target) not in links
                    and (source, target, depth) not in done
                    and (depth is _QUICK or opens)
                ):
                    done.add((source, target, depth))
                    jobs.append(Attempt(tuple(listed[: depth[0]]), depth[1]))
        if jobs:
            return jobs
    return []
