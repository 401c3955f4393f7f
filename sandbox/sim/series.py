"""Values that change now and then, kept so that hours of them fit in memory and any tick can be looked up."""

from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence


class TextSeries:
    """A text that holds from each tick at which it changed."""

    def __init__(self) -> None:
        self._ticks = array("I")
        self._texts: list[str] = []

    def put(self, tick: int, text: str) -> None:
        """Note the text from a tick on, which is later than all before."""
        self._ticks.append(tick)
        self._texts.append(text)

    def at(self, tick: int) -> str:
        """Return the text at a tick, which is empty before the first change."""
        count = bisect_right(self._ticks, tick)
        return self._texts[count - 1] if count else ""

    def changes(self) -> Iterator[tuple[int, str]]:
        """Yield each change with its tick."""
        return zip(self._ticks, self._texts)


class RowSeries:
    """A short row of numbers that holds from each tick at which it changed. A row may be empty."""

    def __init__(self) -> None:
        self._ticks = array("I")
        self._ends = array("I", [0])
        self._numbers = array("f")

    def put(self, tick: int, row: Sequence[float]) -> None:
        """Note the row from a tick on, which is later than all before."""
        self._ticks.append(tick)
        self._numbers.extend(row)
        self._ends.append(len(self._numbers))

    def at(self, tick: int) -> Sequence[float]:
        """Return the row at a tick, which is empty before the first change."""
        count = bisect_right(self._ticks, tick)
        return self._row(count - 1) if count else ()

    def changes(self) -> Iterator[tuple[int, Sequence[float]]]:
        """Yield each change with its tick."""
        for index, tick in enumerate(self._ticks):
            yield tick, self._row(index)

    def _row(self, index: int) -> Sequence[float]:
        return self._numbers[self._ends[index] : self._ends[index + 1]]
