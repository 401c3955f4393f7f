"""What has failed in the routes of one router, for its later plans to do without."""

from collections.abc import Sequence
from functools import cache

from sandbox.analysis.reach.search.graph import Link
from sandbox.analysis.reach.survey.navgrid import NavGrid


class Lessons:
    """The walks, the places and the links that routes have learnt to avoid."""

    def __init__(self, grid: NavGrid) -> None:
        self.cuts: set[tuple[int, int]] = set()  # walks that failed. One from a place to itself leaves that out.
        self.avoided: set[int] = set()  # places that cost much, and that a straight walk does not cut across
        self.failures: list[Link] = []  # links that did not work where a route came to them
        self.harder: list[tuple[Link, float]] = []  # links that had a narrower window there, each with that window
        self._straightened = cache(grid.straightened)  # Routes share their beginnings.

    def leaves_out(self, place: int | None) -> bool:
        """Return whether plans are to keep off a place altogether."""
        return (place, place) in self.cuts

    def take_links(self) -> tuple[list[Link], list[tuple[Link, float]]]:
        """Return the links that have failed and those that were harder, and begin both lists afresh."""
        links = self.failures, self.harder
        self.failures = []
        self.harder = []
        return links

    def turns_of(self, path: Sequence[int]) -> list[int]:
        """Return the indices into a path at which a walker must turn. The first and the last are among them."""
        return self._straightened(tuple(path), frozenset(self.avoided))
