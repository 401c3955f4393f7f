"""From pygame's events to commands, widgets and gestures."""

from pathlib import Path

import pygame
from pygame.event import Event

from sandbox.app.dialog import Dialog, PathPrompt
from sandbox.app.editor import pressing
from sandbox.app.editor.gestures import Gesture
from sandbox.app.editor.tools import Tool
from sandbox.app.files.documents import Documents
from sandbox.app.input.commands import Commands, Group
from sandbox.app.input.gamepads import PAD_EVENTS
from sandbox.app.input.rebinding import KeyBindings
from sandbox.app.input.shortcuts import COMMAND_KEYS, key_name, scancode_of
from sandbox.app.modes import Menu, Rebinding
from sandbox.app.panels.dialogs import DialogPanel
from sandbox.app.workspace import Workspace
from sandbox.player.data import Controls
from sandbox.view.ui import Pixel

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
_POINTER_EVENTS = (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP, pygame.MOUSEWHEEL)
_BUTTONS = (pygame.BUTTON_LEFT, pygame.BUTTON_MIDDLE, pygame.BUTTON_RIGHT)
_ZOOM_NOTCH = 1.15  # the factor for one notch of the wheel
_PAN_NOTCH = 40  # pixels


class Events:
    """Hands each event to whatever it is for. A key goes to the mode that is on top."""

    def __init__(self, work: Workspace, commands: Commands, files: Documents) -> None:
        self._work = work
        self._ui = work.ui
        self._modes = work.modes
        self._commands = commands
        self._files = files
        self._bindings = KeyBindings(commands, work.keys, work.preferences, work.modes)
        self.gesture: Gesture | None = None  # the drag that is under way in a pane
        self._button: int | None = None  # the one that is held. Any other is ignored until it is let go.
        self._mods = 0
        self._down: set[int] = set()  # the keys that are held, which tell a repeat from a press

    def handle(self, event: Event) -> None:
        """Answer one event."""
        if event.type in _POINTER_EVENTS:
            self._pointer_event(event)
        elif event.type == pygame.KEYDOWN:
            self._key_down(event)
        elif event.type == pygame.KEYUP:
            self._key_up(event)
        elif event.type == pygame.TEXTINPUT:
            self._text(event.text)
        elif event.type == pygame.WINDOWFOCUSLOST:
            self._release_all_keys()  # The releases will go to another window.
            self._work.source.take_event(event)
        elif event.type in PAD_EVENTS:
            self._pad_event(event)
        elif event.type == pygame.DROPFILE:
            self._cancel_gesture()
            self._drop(event.file)
        elif event.type == pygame.QUIT:
            self._cancel_gesture()
            self._files.quit()

    def _drop(self, name: str) -> None:
        """Open a file that was dropped on the window, unless it is the answer to the open dialog."""
        dialog = self._modes.dialog
        prompt = dialog.prompt if dialog else None
        if isinstance(prompt, PathPrompt) and prompt.takes_drops:
            self._modes.close(Dialog)
            self._ui.typing = None
            prompt.take(name)
        else:
            self._files.open(Path(name))

    def _pad_event(self, event: Event) -> None:
        work = self._work
        if work.source.take_event(event):
            work.panes.camera_detached = False
            return
        news = work.keys.take_pad_event(event)
        if news:
            work.notices.notify(news)
        if work.held() != Controls():
            work.panes.camera_detached = False

    # The pointer

    def _pointer_event(self, event: Event) -> None:
        if event.type == pygame.MOUSEWHEEL:
            self._wheel(getattr(event, "precise_x", event.x), getattr(event, "precise_y", event.y))
            return
        x, y = event.pos
        self._move_pointer((round(x * self._ui.density), round(y * self._ui.density)))
        if event.type == pygame.MOUSEBUTTONDOWN and event.button in _BUTTONS and self._button is None:
            self._press(event.button)
        elif event.type == pygame.MOUSEBUTTONUP and event.button == self._button:
            self._release()

    def _move_pointer(self, pixel: Pixel) -> None:
        ui = self._ui
        if pixel == ui.pointer:
            return
        ui.pointer = pixel
        if self.gesture:
            self.gesture.moved(pixel, self._mods)
        elif ui.held and ui.held.drag:
            ui.held.drag(pixel)

    def _press(self, button: int) -> None:
        ui = self._ui
        self._button = button
        self._modes.close(Rebinding)
        hit_area = ui.at(ui.pointer)
        is_in_the_field = hit_area and ui.typing and hit_area.name == ui.typing.name
        if not self._modes.dialog and not is_in_the_field:
            ui.finish_typing()
        if hit_area is None:
            pane = self._work.panes.at(ui.pointer)
            if pane:
                self.gesture = pressing.begin(self._work, pane, ui.pointer, button, self._mods)
        elif button == pygame.BUTTON_LEFT:
            if hit_area.drag:
                ui.held = hit_area
                hit_area.drag(ui.pointer)
            elif hit_area.press:
                hit_area.press()

    def _release(self) -> None:
        """End the drag. It is forgotten first, so that it is over even if finishing it fails."""
        gesture = self.gesture
        held = self._ui.held
        self.gesture = None
        self._ui.held = None
        self._button = None
        if gesture:
            gesture.released()
        elif held and held.release:
            held.release()

    def _cancel_gesture(self) -> None:
        gesture = self.gesture
        self.gesture = None
        if gesture:
            gesture.cancel()

    def _wheel(self, across: float, up: float) -> None:
        pointer = self._ui.pointer
        if self._ui.at(pointer):
            self._scroll(up)
            return
        pane = self._work.panes.at(pointer)
        if pane is None or self.gesture:
            return
        self._work.panes.camera_detached = True
        if self._mods & pygame.KMOD_SHIFT or abs(across) > abs(up):  # The second is two fingers on a trackpad.
            pane.camera.pan(-across * _PAN_NOTCH, up * _PAN_NOTCH)
        else:
            pane.camera.zoom_at(pointer, _ZOOM_NOTCH**up)

    def _scroll(self, notches: float) -> None:
        """Turn the wheel over the topmost hit area that takes it."""
        for hit_area in reversed(self._ui.hit_areas):
            if hit_area.wheel and hit_area.rect.collidepoint(self._ui.pointer):
                hit_area.wheel(notches)
                return

    # The keyboard

    def _key_down(self, event: Event) -> None:
        is_repeat = event.key in self._down
        self._down.add(event.key)
        self._mods |= _MODIFIERS.get(event.key, 0)
        mods = self._mods | getattr(event, "mod", 0)
        mode = self._modes.top
        if event.key == pygame.K_ESCAPE:
            self._escape()
        elif isinstance(mode, Rebinding):
            if mode.is_control or event.key not in _MODIFIERS:  # For a command, a modifier only begins a chord.
                self._bindings.rebind(mode, event, mods)
        elif isinstance(mode, Dialog):
            if not DialogPanel(self._ui, self._modes, self._commands, mode).take_key(event.key):
                self._edit_text(event, mods)
        elif self._ui.typing:
            self._key_in_a_field(event, mods, is_repeat)
        elif not self._steer(event, mods):
            self._run_shortcut(event, mods, is_repeat)

    def _key_up(self, event: Event) -> None:
        self._mods &= ~_MODIFIERS.get(event.key, 0)
        self._down.discard(event.key)
        self._work.keys.release(scancode_of(event))
        self._work.source.take_event(event)

    def _release_all_keys(self) -> None:
        self._work.keys.clear()
        self._down.clear()
        self._mods = 0

    def _text(self, text: str) -> None:
        self._ui.type_text(text)
        dialog = self._modes.dialog
        if dialog:
            dialog.highlighted = None

    def _key_in_a_field(self, event: Event, mods: int, is_repeat: bool) -> None:
        """Edit the field, unless the key is one of the Level menu's, for which no field has a use."""
        command = self._commands.for_key(event, mods)
        if command is None or command not in self._commands.groups[Group.LEVEL]:
            self._edit_text(event, mods)
            return
        self._ui.finish_typing()
        if command.enabled() and not is_repeat:
            command.run()

    def _edit_text(self, event: Event, mods: int) -> None:
        is_alt_gr = mods & pygame.KMOD_RALT  # It types characters, and Windows reports Ctrl along with it.
        is_command = bool(mods & (pygame.KMOD_CTRL | pygame.KMOD_META)) and not is_alt_gr
        self._ui.type_key(event.key, key_name(event), bool(mods & pygame.KMOD_SHIFT), is_command)

    def _steer(self, event: Event, mods: int) -> bool:
        """Give a key to the player, and return whether it was taken. In a drag, Ctrl and Alt begin no chord."""
        source = self._work.source
        is_chord = mods & COMMAND_KEYS and event.key not in _MODIFIERS
        if (
            is_chord
            and not self.gesture
            and not (source.is_steered and self._commands.for_key(event, mods) is None)
        ):
            return False
        if not source.take_event(event) and not self._work.keys.press(scancode_of(event)):
            return False
        if event.key not in _MODIFIERS:
            self._work.panes.camera_detached = False
        return True

    def _run_shortcut(self, event: Event, mods: int, is_repeat: bool) -> None:
        command = self._commands.for_key(event, mods)
        if command is None or (is_repeat and not command.repeats):
            return
        is_dragging = self.gesture or self._ui.held
        if is_dragging and not command.during_drag:
            return
        if command.enabled():
            self._modes.close(Menu)
            command.run()

    def _escape(self) -> None:
        """Back out of the innermost thing that the user is doing."""
        modes = self._modes
        if self.gesture:
            self._cancel_gesture()
        elif isinstance(modes.top, Rebinding):
            modes.close(Rebinding)
        elif modes.overlays or self._ui.typing:
            modes.close_overlays()
            self._ui.typing = None
        elif modes.tool is not Tool.MOVE:
            modes.use(Tool.MOVE)
        else:
            self._let_go_of_everything()

    def _let_go_of_everything(self) -> None:
        work = self._work
        work.editor.deselect()
        work.notices.clear_problem()
        work.analysis.grades.chosen = None
        work.findings.choose(None)
        work.playback.route.clear()
