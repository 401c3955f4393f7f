"""Writes the results of a check as one page, which needs no network and no other file."""

import base64
import hashlib
import json
import os
from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from string import Template
from typing import Any

from sandbox.cli.level_summary import HEADINGS, LevelSummary
from sandbox.engine.project import project_of
from sandbox.formats.home import cache_folder
from sandbox.version import VERSION

_ASSETS = Path(__file__).with_name("page_assets")


def page_text(args: Namespace, title: str, summaries: Sequence[LevelSummary], notes: Sequence[str]) -> str:
    """Return the page. All that comes from a game is in it as data, which its script only ever shows as text."""
    data = {
        "title": title,
        "command": args.command,
        "notes": notes,
        "version": VERSION,
        "headings": list(HEADINGS.items()),
        "levels": [_level_json(summary, _private_folders(args)) for summary in summaries],
    }
    script = (_ASSETS / "page.js").read_text("utf-8")
    return Template((_ASSETS / "page.html").read_text("utf-8")).substitute(
        style=(_ASSETS / "page.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _level_json(summary: LevelSummary, hidden: Mapping[str, str]) -> dict[str, Any]:
    """Return a level's data, with the `hidden` folders taken out of its messages."""

    def scrubbed(text: str) -> str:
        for folder, stand_in in hidden.items():
            text = text.replace(folder, stand_in)
        return text

    page = dict(summary.page)
    details = page.pop("details", [{} for _ in summary.rows])
    rows = []
    for row, detail in zip(summary.rows, details):
        rows.append(asdict(row) | {"title": scrubbed(row.title), "reason": scrubbed(row.reason), **detail})
    page["no_picture"] = scrubbed(page.get("no_picture", ""))
    page["assumed"] = [scrubbed(sentence) for sentence in page.get("assumed", ())]
    page["markers"] = [asdict(marker) for marker in summary.markers]
    return page | {"name": summary.name, "seconds": summary.seconds, "fails": summary.fails, "rows": rows}


def _private_folders(args: Namespace) -> dict[str, str]:
    """Return what stands for each of the user's own folders, since the page is meant to be sent to others."""
    level = Path(os.path.abspath(args.level))
    folder = level if level.is_dir() else level.parent
    stand_ins = {
        Path.cwd(): "",
        project_of(folder / "project.godot") or folder: "",
        cache_folder(): f"(cache){os.sep}",
        Path.home(): f"~{os.sep}",
    }
    return {f"{path}{os.sep}": stand_in for path, stand_in in stand_ins.items() if path.parent != path}
