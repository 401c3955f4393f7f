"""A stored level, and a window that has edited it."""

import json
from pathlib import Path

from helpers.files import write
from helpers.scenes import FLOOR, block

LEVEL = Path("level.json")
OTHER = [FLOOR, block(7, 0, 7, 8, 1, 8), block(9, 0, 9, 10, 1, 10)]


def store(bodies=(FLOOR,)):
    """Write a level with these bodies, and return its path."""
    return write(LEVEL, json.dumps({"format": 1, "bodies": list(bodies)}))


def edited(user, path=LEVEL, key="b"):
    """Open a level in a window, add something to it with a key, and return the user."""
    me = user(path if path.exists() else store())
    me.press("escape", "p")
    me.move((3, 0, 3))
    me.press(key)
    return me


def backed_up(me):
    """Wait until the window has written its recovery copy, and return the user."""
    for _ in range(2):
        me.wait(20)
        me.window.files.recovery.wait()
    return me
