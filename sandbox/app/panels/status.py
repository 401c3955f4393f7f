"""The status line, and the banner for errors."""

import pygame

from sandbox.app.editor.tools import BOX, GOAL, Placeable, Tool
from sandbox.app.input.shortcuts import in_local_words
from sandbox.app.jobs.worker_process import WorkerProcess
from sandbox.app.notices import Notices
from sandbox.view import theme
from sandbox.view.column import Column
from sandbox.view.text import wrapped
from sandbox.view.ui import BODY, SMALL, HitArea, Ui

_HINTS: dict[Tool | Placeable, str] = {
    Tool.MOVE: "Drag a body to move it, or the grid to draw a box. Click an edge to see why it is kept. "
    "Right drag orbits. Ctrl+P finds any command.",
    Tool.ROTATE: "Drag round a body to turn it. In the front and side views it tips over.",
    Tool.RULER: "Drag from one point to another. The ends stick to edges.",
    Tool.ORBIT: "Drag to orbit. Esc ends this.",
    Tool.PAN: "Drag to pan. Esc ends this.",
    BOX: "Click to add a box, or drag to draw one. Esc cancels.",
    GOAL: "Click where the player should go. Esc ends this.",
}


def draw_status(
    ui: Ui,
    rect: pygame.Rect,
    message: str,
    tool: Tool | Placeable,
    worker: WorkerProcess,
    file_name: str,
    is_modified: bool,
) -> None:
    """Draw the message or the tool's hint on the left, and the running job and the file on the right."""
    ui.add(HitArea("status", rect))
    ui.screen.fill(theme.WELL, rect)
    words = f"{file_name}  (unsaved)" if is_modified else file_name
    if worker.kind:
        words = f"{worker.kind.value} {worker.progress:.0%}    {words}"
    inner = rect.inflate(-ui.px(18), 0)
    ui.text(words, inner, theme.YELLOW if is_modified else theme.FAINT, "right", SMALL)
    inner.width -= ui.width(words, SMALL) + ui.px(16)
    if message:
        ui.text(message, inner, theme.TEXT, size=SMALL)
    else:
        ui.text(in_local_words(_hint(tool)), inner, theme.FAINT, size=SMALL)


def _hint(tool: Tool | Placeable) -> str:
    if tool in _HINTS:
        return _HINTS[tool]
    if isinstance(tool, Placeable):
        return f"Click where the {tool.name} should go. Esc cancels."
    return ""


def draw_problem(ui: Ui, notices: Notices, viewport: pygame.Rect) -> None:
    """Draw the problem across the top of the view, with a paragraph for each of its lines."""
    width = viewport.width - ui.px(24)
    paragraphs = notices.problem.split("\n")
    height = ui.px(10)
    for paragraph in paragraphs:
        height += ui.px(17) * len(wrapped(paragraph, ui.px(BODY), width - ui.px(32))) + ui.px(6)
    rect = pygame.Rect(viewport.x + ui.px(12), viewport.y + ui.px(28), width, height)
    ui.panel("problem panel", rect, floating=True)
    ui.add(HitArea("problem", rect, "Click to close", notices.clear_problem))
    column = Column(ui, rect.inflate(-ui.px(32), -ui.px(16)))
    for paragraph in paragraphs:
        covered = column.note(paragraph, theme.TEXT, BODY)
        ui.screen.fill(theme.RED, (rect.x + ui.px(6), covered.y, ui.px(3), covered.height - ui.px(3)))
        column.row(3)
