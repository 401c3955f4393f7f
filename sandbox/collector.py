"""Keeps Python's cycle collector out of the way of a level's many small, long-lived objects."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

YOUNG_OBJECTS = 100_000  # that a search makes between collections. It makes many, and hardly any cycles.


@contextmanager
def collector_paused() -> Iterator[None]:
    """Stop the collector, which would walk a level again and again while it is being built."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@contextmanager
def collector_slowed() -> Iterator[None]:
    """Make the collector run seldom, for the length of a search."""
    thresholds = gc.get_threshold()
    gc.set_threshold(YOUNG_OBJECTS)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@cache
def skip_collection_at_exit() -> None:
    """Let this process end without a last walk over all that it has made."""
    atexit.register(gc.freeze)


def freeze_garbage() -> None:
    """Collect now, and exempt what is left until the next call: walking a large level costs several frames."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()
