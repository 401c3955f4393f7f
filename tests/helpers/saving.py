"""A stored level, and a window that has edited it."""

import json
from pathlib import Path

from helpers.files import write
from helpers.scenes import FLOOR, block

LEVEL, OTHER = Path("level.json"), [FLOOR, block(7, 0, 7, 8, 1, 8), block(9, 0, 9, 10, 1, 10)]


def store(bodies=(FLOOR,)):
    return write(LEVEL, json.dumps({"format": 1, "bodies": list(bodies)}))


def edited(user, path=LEVEL, key="b"):
    me = user(path if path.exists() else store())
    me.press("escape", "p")
    me.move((3, 0, 3))
    me.press(key)
    return me


def backed_up(me):
    for _ in range(2):
        me.wait(20)
        me.window.files.recovery.wait()
    return me
