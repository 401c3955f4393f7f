"""Long work as a generator of bounded steps, so that whoever runs it may stop between any two."""

from collections.abc import Generator
from typing import TypeVar

_Result = TypeVar("_Result")
Steps = Generator[None, None, _Result]


def finish(steps: Steps[_Result]) -> _Result:
    """Run all the steps, and return their result."""
    try:
        while True:
            next(steps)
    except StopIteration as end:
        result: _Result = end.value
        return result
