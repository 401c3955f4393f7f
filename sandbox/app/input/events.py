"""From pygame's events to commands, widgets and gestures."""

from pathlib import Path

import pygame
from pygame.event import Event

from sandbox.app.editor import gestures, pressing
from sandbox.app.editor.selection import Selection
from sandbox.app.files.documents import Documents
from sandbox.app.input.commands import Commands
from sandbox.app.input.gamepads import PAD_EVENTS
from sandbox.app.input.player_input import CONTROL
from sandbox.app.input.rebinding import rebind
from sandbox.app.input.shortcuts import COMMAND_KEYS, key_name
from sandbox.app.panels import dialog_lists
from sandbox.app.panels.dialogs import accept
from sandbox.app.workspace import Workspace
from sandbox.player.data import Controls

_MODIFIERS = {
    pygame.K_LSHIFT: pygame.KMOD_LSHIFT,
    pygame.K_RSHIFT: pygame.KMOD_RSHIFT,
    pygame.K_LCTRL: pygame.KMOD_LCTRL,
    pygame.K_RCTRL: pygame.KMOD_RCTRL,
    pygame.K_LALT: pygame.KMOD_LALT,
    pygame.K_RALT: pygame.KMOD_RALT,
    pygame.K_LMETA: pygame.KMOD_LMETA,
    pygame.K_RMETA: pygame.KMOD_RMETA,
}
_DURING_A_DRAG = (
    "pause",
    "step",
    "slow",
    "grid",
    "faces",
    "screenshot",
    "initial",
    "clipped",
    "normals",
    "jump",
    "kcc",
)
_BUTTONS = (pygame.BUTTON_LEFT, pygame.BUTTON_MIDDLE, pygame.BUTTON_RIGHT)
_ZOOM_NOTCH, _PAN_NOTCH = 1.15, 40


class Events:
    def __init__(self, work: Workspace, commands: Commands, files: Documents) -> None:
        self._work, self._commands, self._files = work, commands, files
        self.gesture: gestures.Gesture | None = None
        self._button = 0
        self._mods = 0
        self._down: set[int] = set()  # keys, to tell a repeat from a press

    def handle(self, event: Event) -> None:
        work, ui = self._work, self._work.ui
        if event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
            self._point((round(event.pos[0] * ui.density), round(event.pos[1] * ui.density)))
        if event.type == pygame.MOUSEBUTTONDOWN and event.button in _BUTTONS and not self._button:
            self._button = event.button
            self._press()
        elif event.type == pygame.MOUSEBUTTONUP and event.button == self._button:
            self._release()
        elif event.type == pygame.MOUSEWHEEL:
            self._wheel(getattr(event, "precise_x", event.x), getattr(event, "precise_y", event.y))
        elif event.type == pygame.KEYDOWN:
            self._key(event)
        elif event.type == pygame.KEYUP:
            self._mods &= ~_MODIFIERS.get(event.key, 0)
            self._down.discard(event.key)
            work.keys.release(getattr(event, "scancode", 0))
        elif event.type == pygame.TEXTINPUT:
            ui.type_text(event.text)
            work.highlighted = -1
        elif event.type == pygame.WINDOWFOCUSLOST:  # The releases will go to another window.
            work.keys.clear()
            self._down.clear()
            self._mods = 0
        elif event.type in PAD_EVENTS:
            if news := work.keys.take_pad_event(event):
                work.notify(news)
            work.panes.camera_detached = work.panes.camera_detached and work.held() == Controls()
        elif event.type == pygame.DROPFILE:
            self._cancel_gesture()
            self._files.open(Path(event.file))
        elif event.type == pygame.QUIT:
            self._cancel_gesture()
            self._files.quit()

    def _point(self, pixel: tuple[int, int]) -> None:
        ui = self._work.ui
        if pixel == ui.pointer:
            return
        ui.pointer = pixel
        if self.gesture:
            self.gesture.moved(pixel, self._mods)
        elif ui.held and ui.held.drag:
            ui.held.drag(pixel)

    def _press(self) -> None:
        work, ui = self._work, self._work.ui
        hit_area, work.rebinding = ui.at(ui.pointer), ""
        if not work.dialog and not (hit_area and ui.typing and hit_area.name == ui.typing.name):
            ui.finish_typing()
        if hit_area and self._button == pygame.BUTTON_LEFT:
            ui.held = hit_area if hit_area.drag else None
            if hit_area.drag:
                hit_area.drag(ui.pointer)
            elif hit_area.press:
                hit_area.press()
        elif not hit_area and (pane := work.panes.at(ui.pointer)):
            self.gesture = pressing.begin(work, pane, ui.pointer, self._button, self._mods)

    def _release(self) -> None:
        ui = self._work.ui
        gesture, held, self.gesture, ui.held, self._button = self.gesture, ui.held, None, None, 0
        if gesture:
            gesture.released()
        elif held and held.release:
            held.release()

    def _cancel_gesture(self) -> None:
        gesture, self.gesture = self.gesture, None
        if gesture:
            gesture.cancel()

    def _wheel(self, across: float, up: float) -> None:
        work, ui = self._work, self._work.ui
        if ui.at(ui.pointer):
            hit_area = next(
                (
                    hit_area
                    for hit_area in reversed(ui.hit_areas)
                    if hit_area.wheel and hit_area.rect.collidepoint(ui.pointer)
                ),
                None,
            )
            if (
                hit_area
                and hit_area.wheel
                and (
                    hit_area.name in ("choices rows", "keys rows") or not (work.dialog or work.menu or work.helping)
                )
            ):
                hit_area.wheel(up)
        elif (pane := work.panes.at(ui.pointer)) and not self.gesture:
            work.panes.camera_detached = True
            if self._mods & pygame.KMOD_SHIFT or abs(across) > abs(up):  # two fingers on a trackpad
                pane.camera.pan(-across * _PAN_NOTCH, up * _PAN_NOTCH)
            else:
                pane.camera.zoom_at(ui.pointer, _ZOOM_NOTCH**up)

    def _key(self, event: Event) -> None:
        work, ui = self._work, self._work.ui
        repeat = event.key in self._down
        self._down.add(event.key)
        self._mods |= _MODIFIERS.get(event.key, 0)
        mods = self._mods | getattr(event, "mod", 0)
        if event.key == pygame.K_ESCAPE:
            self._escape()
        elif work.rebinding:
            if event.key not in _MODIFIERS or work.rebinding.startswith(CONTROL):
                rebind(work, self._commands, event, mods)
        elif work.dialog and event.key in (pygame.K_RETURN, pygame.K_KP_ENTER):
            accept(work, self._commands, work.dialog)
        elif work.dialog and event.key in (pygame.K_UP, pygame.K_DOWN):
            dialog_lists.step_highlight(work, 1 if event.key == pygame.K_DOWN else -1)
        elif work.dialog and event.key == pygame.K_TAB:
            if work.dialog.listing == "files":
                dialog_lists.complete(work)
        elif (
            ui.typing
            and not work.dialog
            and (command := self._commands.for_key(event, mods)) in self._commands.groups["Level"]
        ):  # No field has a use for their keys.
            ui.finish_typing()
            if command and command.enabled() and not repeat:
                command.run()
        elif ui.typing or work.dialog:
            command_held = mods & (pygame.KMOD_CTRL | pygame.KMOD_META) and not mods & pygame.KMOD_RALT
            ui.type_key(event.key, key_name(event), bool(mods & pygame.KMOD_SHIFT), bool(command_held))
        elif (self.gesture or not mods & COMMAND_KEYS) and work.keys.press(getattr(event, "scancode", 0)):
            work.panes.camera_detached = work.panes.camera_detached and event.key in _MODIFIERS
        elif command := self._commands.for_key(event, mods):
            allowed = command.name in _DURING_A_DRAG or not (self.gesture or ui.held)
            if allowed and command.enabled() and (command.repeats or not repeat):
                work.menu = ""
                command.run()

    def _escape(self) -> None:
        """Back out of one thing."""
        work = self._work
        if self.gesture:
            self._cancel_gesture()
        elif work.rebinding:
            work.rebinding = ""
        elif work.dialog or work.ui.typing or work.menu or work.helping:
            work.dialog, work.ui.typing, work.menu, work.helping = None, None, "", False
        elif work.tool != "move":
            work.tool = "move"
        else:
            work.selection, work.ruler, work.analysis.grades.chosen, work.problem = Selection(), None, None, ""
            work.findings.choose(None)
            work.playback.route.clear()
