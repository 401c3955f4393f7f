"""Writes the results of a check as one page, which needs no network and no other file."""

import base64
import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from string import Template
from typing import Any

from sandbox.cli.level_summary import HEADINGS, LevelSummary
from sandbox.version import VERSION

_ASSETS = Path(__file__).with_name("page_assets")


def page_text(command: str, title: str, summaries: Sequence[LevelSummary]) -> str:
    """Return the page. All that comes from a game is in it as data, which its script only ever shows as text."""
    data = {
        "title": title,
        "command": command,
        "version": VERSION,
        "headings": list(HEADINGS.items()),
        "levels": [_level_json(summary) for summary in summaries],
    }
    script = (_ASSETS / "page.js").read_text("utf-8")
    return Template((_ASSETS / "page.html").read_text("utf-8")).substitute(
        style=(_ASSETS / "page.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _level_json(summary: LevelSummary) -> dict[str, Any]:
    page = dict(summary.page)
    details = page.pop("details", [{} for _ in summary.rows])
    rows = []
    for row, detail in zip(summary.rows, details):
        rows.append(asdict(row) | {"reason": _without_folders(row.reason), **detail})
    if "no_picture" in page:
        page["no_picture"] = _without_folders(page["no_picture"])
    markers = [asdict(marker) for marker in summary.markers]
    return page | {
        "name": summary.name,
        "seconds": summary.seconds,
        "fails": summary.fails,
        "markers": markers,
        "rows": rows,
    }


def _without_folders(text: str) -> str:
    """Return a message without the user's own folders, since the page is meant to be sent to others."""
    for folder, stand_in in ((Path.cwd(), ""), (Path.home(), f"~{os.sep}")):
        if folder.parent != folder:
            text = text.replace(f"{folder}{os.sep}", stand_in)
    return text
