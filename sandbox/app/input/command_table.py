"""Every command, once. The keys, the toolbar, the menus and the F1 list are all read from this table.

The table outlasts any one level, so a command looks up the parts of the workspace when it runs.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from sandbox.app.dialog import Choice, Dialog, Search
from sandbox.app.editor import arranging, copying, edit_commands
from sandbox.app.editor.gestures import place_at
from sandbox.app.editor.snapping import GRIDS
from sandbox.app.editor.state import Editor
from sandbox.app.editor.tools import PLACEABLE, Placeable, Tool
from sandbox.app.files import exports
from sandbox.app.files.documents import Documents
from sandbox.app.files.engine_access import godot_project
from sandbox.app.files.preferences import SIZES, FirstStep, Preferences
from sandbox.app.input.commands import Command, Group
from sandbox.app.jobs.worker_process import JobKind
from sandbox.app.modes import KeyList, Modes, Rebinding
from sandbox.app.panes import CUT_STEP, CutMode
from sandbox.app.playback import SPEEDS
from sandbox.app.switches import Tab
from sandbox.app.workspace import Workspace
from sandbox.engine.learning import Learnt
from sandbox.presets import PRESETS
from sandbox.settings import all_values
from sandbox.view.ui import Action, Ui

_Value = TypeVar("_Value")
_ORBIT_STEP = 15  # degrees


def command_table(work: Workspace, files: Documents) -> dict[Group, list[Command]]:
    """Return every command with its usual keys, by group."""
    return {
        Group.TIME: _time(work),
        Group.LEVEL: _files(work, files) + _godot(work, files),
        Group.TOOLS: _tools(work),
        Group.EDIT: _history(work.editor) + _copying(work) + _edits(work) + _arranging(work.editor),
        Group.VIEW: _views(work) + _camera(work) + _cutaway(work),
        Group.SHOW: _edge_layers(work) + _other_layers(work),
        Group.PLAYER: _characters(work),
        Group.WINDOW: [_search(work.modes), *_folds(work.preferences), *_sizes(work.ui, work.preferences)],
    }


def _next(values: Sequence[_Value], value: _Value) -> _Value:
    """Return the value that follows another, going round from the last to the first."""
    return values[(values.index(value) + 1) % len(values)]


def _switch(name: str, label: str, keys: tuple[str, ...], tip: str, owner: object, field: str) -> Command:
    """Return a command that flips a boolean field."""

    def flip() -> None:
        setattr(owner, field, not getattr(owner, field))

    return Command(name, label, keys, tip, flip, on=lambda: getattr(owner, field))


def _during_drag(command: Command) -> Command:
    return replace(command, during_drag=True)


def _time(work: Workspace) -> list[Command]:
    def pause() -> None:
        work.playback.toggle_pause()

    def step() -> None:
        work.playback.paused = True
        work.keys.forget_taps()
        work.source.forget_taps()
        work.playback.tick(work.held(), recorded=True)
        work.preferences.note_tried(FirstStep.STEP)

    def step_back() -> None:
        work.playback.seek(work.source.tick - 1)
        work.preferences.note_tried(FirstStep.STEP)

    def try_again() -> None:
        work.playback.try_again()
        work.panes.camera_detached = False

    def to_transition(forward: bool) -> None:
        work.playback.to_transition(forward)

    def to_end() -> None:
        work.playback.seek(work.source.log.last)

    def slow_down() -> None:
        work.playback.speed = _next(SPEEDS, work.playback.speed)

    def reset() -> None:
        work.navigator.return_to_spawn()

    return [
        Command("pause", "Pause", ("p",), "Pause, or play on from here", pause, during_drag=True),
        Command("step", "Step", (".",), "Step one tick with the keys held", step, repeats=True, during_drag=True),
        Command("back", "Back", (",",), "Step back", step_back, repeats=True),
        Command("earlier", "Earlier", ("[",), "Previous transition", partial(to_transition, False), repeats=True),
        Command("later", "Later", ("]",), "Next transition", partial(to_transition, True), repeats=True),
        Command("first", "Start", ("home",), "Go to the first tick", lambda: work.playback.seek(0)),
        Command("last", "End", ("end",), "Go to the last tick", to_end),
        Command("replay", "Replay", ("shift+p",), "Play what was recorded", lambda: work.playback.replay()),
        Command("slow", "Speed", ("f2",), "Slow motion", slow_down, during_drag=True),
        Command("retry", "Retry", ("return", "enter"), "Try the last jump again", try_again),
        Command("reset", "Reset", ("f3",), "Go back to the spawn, with all flags off", reset),
        Command(
            "compare",
            "Compare",
            (),
            "Run Ledgelab's character on the game's input, as a ghost",
            lambda: work.source.toggle_comparing(),
            on=lambda: work.source.is_comparing,
            enabled=lambda: work.source.is_comparing is not None,
        ),
    ]


def _files(work: Workspace, files: Documents) -> list[Command]:
    modes = work.modes

    def recover() -> None:
        if not files.offer_recovery():
            work.notices.notify("There is no unsaved work to recover")

    def toggle_key_list() -> None:
        if modes.find(KeyList):
            modes.close(Rebinding)
            modes.close(KeyList)
        else:
            modes.push(KeyList())

    save_recording = partial(exports.save_recording, files)
    screenshot = partial(exports.screenshot, files)
    return [
        Command("new", "New", ("ctrl+n",), "Start an empty level", files.new),
        Command("open", "Open...", ("ctrl+o",), "Open a level, recording or trace", files.ask_to_open),
        Command("reload", "Reload", ("f5",), "Read the file again", files.reload, enabled=lambda: files.path),
        Command("save", "Save", ("ctrl+s",), "Save the level", files.save),
        Command("save as", "Save as...", ("ctrl+shift+s",), "Save as a new level", files.save_as),
        Command("recover", "Recover unsaved work...", (), "Take back what a stopped window left", recover),
        Command(
            "export", "Export...", ("ctrl+e",), "Export the level or its ledges", partial(exports.export, files)
        ),
        Command("record", "Save recording...", ("ctrl+r",), "Save a recording", save_recording),
        Command("trace", "Export trace...", (), "Export the trace as CSV", partial(exports.export_trace, files)),
        Command("screenshot", "Screenshot", ("f12",), "Save a screenshot", screenshot, during_drag=True),
        Command("help", "Keys", ("f1",), "List and change the keys", toggle_key_list, lambda: modes.find(KeyList)),
        Command("quit", "Quit", ("ctrl+q",), "Quit", files.quit),
    ]


def _godot(work: Workspace, files: Documents) -> list[Command]:
    def report(learnt: Learnt) -> None:
        worst = max(learnt.measurements, key=lambda measurement: abs(measurement.error))
        text = (
            f"The player is {learnt.player}, and {len(learnt.rules)} rules were found. The largest error is "
            f"{worst.error:+.1%}, in the {worst.name}. {' '.join(learnt.notes)} It is all in {learnt.path}."
        )
        files.reload_keeping_changes()
        work.modes.push(Dialog("The game has been learnt", text, [Choice("OK")]))

    def learn(scene: Path) -> None:
        work.analysis.learn(files.godot.program, report, scene)

    def verify(scene: Path) -> None:
        work.analysis.verify(files.godot.program, scene)
        work.shown.tab = Tab.FINDINGS

    def for_scenes(name: str, label: str, tip: str, run: Action) -> Command:
        return Command(name, label, (), tip, run, enabled=lambda: godot_project(files.path))

    learn_the_game = partial(files.with_godot, learn)
    verify_in_the_game = partial(files.with_godot, verify)
    return [
        for_scenes(
            "engine", "Read through Godot...", "Choose whether Godot reads this project's scenes", files.offer_godot
        ),
        for_scenes("learn", "Learn the game", "Measure the game's player and its rules", learn_the_game),
        for_scenes(
            "verify", "Verify in the game", "Prove what the game's own player can collect", verify_in_the_game
        ),
        Command("godot", "Choose Godot...", (), "Choose the Godot to run", files.choose_godot),
    ]


def _choose_tool(work: Workspace, tool: Tool | Placeable) -> None:
    """Take up a tool, or put it down if it is in hand.

    A key places at the pointer at once. From a menu, the pointer is elsewhere, so the next click does.
    """
    modes = work.modes
    modes.use(Tool.MOVE if modes.tool is tool else tool)
    if modes.tool is Tool.LINK:
        work.notices.notify("Pick a key or a switch, and then what it should open")
    pointer = work.ui.pointer
    pane = None if work.ui.at(pointer) else work.panes.at(pointer)
    if pane and isinstance(tool, Placeable):
        place_at(work, tool, pane.pick_at(pointer))
        modes.use(Tool.MOVE)


def _tools(work: Workspace) -> list[Command]:
    def command(tool: Tool | Placeable, label: str, keys: tuple[str, ...], tip: str) -> Command:
        name = tool.value if isinstance(tool, Tool) else tool.name
        return Command(name, label, keys, tip, partial(_choose_tool, work, tool), lambda: work.modes.tool is tool)

    return [
        command(Tool.MOVE, "Move", ("m",), "Select, and drag along the ground"),
        command(Tool.ROTATE, "Rotate", ("r",), "Drag to turn"),
        command(Tool.RULER, "Ruler", ("u",), "Drag to measure gap and rise"),
        command(Tool.LINK, "Link", ("shift+l",), "Pick a key or a switch, and what it opens"),
        command(Tool.ORBIT, "Orbit tool", (), "Orbit with the left button"),
        command(Tool.PAN, "Pan tool", (), "Pan with the left button"),
        *(command(tool, tool.label, tool.keys, tool.tip) for tool in PLACEABLE.values()),
    ]


def _history(editor: Editor) -> list[Command]:
    def undo() -> None:
        editor.notify(f"Undid: {editor.session.undo()}")

    def redo() -> None:
        editor.notify(f"Redid: {editor.session.redo()}")

    redo_keys = ("ctrl+y", "ctrl+shift+z")
    return [
        Command("undo", "Undo", ("ctrl+z",), "Undo", undo, enabled=lambda: editor.session.done, repeats=True),
        Command("redo", "Redo", redo_keys, "Redo", redo, enabled=lambda: editor.session.undone, repeats=True),
    ]


def _thing_count(editor: Editor) -> int:
    """Return how many bodies, volumes and markers are selected."""
    return len(editor.selection.bodies(editor.sim)) + len(editor.selection.marker_numbers(editor.sim))


def _copying(work: Workspace) -> list[Command]:
    editor = work.editor

    def of_things(name: str, key: str, tip: str, run: Callable[[Editor], object]) -> Command:
        return Command(
            name, name.capitalize(), (key,), tip, partial(run, editor), enabled=partial(_thing_count, editor)
        )

    def paste() -> None:
        pointer = work.ui.pointer
        copying.paste(editor, None if work.ui.at(pointer) else work.panes.at(pointer), pointer)

    return [
        of_things("cut", "ctrl+x", "Cut the selection", copying.cut),
        of_things("copy", "ctrl+c", "Copy the selection", copying.copy),
        Command("paste", "Paste", ("ctrl+v",), "Paste at the pointer", paste, enabled=lambda: editor.clipboard),
        of_things("duplicate", "ctrl+d", "Duplicate, as far off as last time", copying.duplicate),
    ]


def _arranging(editor: Editor) -> list[Command]:
    def of_several(name: str, label: str, keys: tuple[str, ...], tip: str, run: Action) -> Command:
        return Command(name, label, keys, tip, run, enabled=lambda: _thing_count(editor) > 1)

    def aligning(label: str, axis: int, side: arranging.Side) -> Command:
        return of_several(label.lower(), label, (), label, partial(arranging.align, editor, axis, side))

    return [
        of_several("group", "Group", ("ctrl+g",), "Group the selection", partial(arranging.group, editor)),
        of_several("ungroup", "Ungroup", ("ctrl+shift+g",), "Ungroup it", partial(arranging.ungroup, editor)),
        aligning("Align tops", 1, arranging.Side.HIGH),
        aligning("Align middles in X", 0, arranging.Side.MIDDLE),
        aligning("Align middles in Z", 2, arranging.Side.MIDDLE),
    ]


def _edits(work: Workspace) -> list[Command]:
    editor = work.editor

    def has_bodies() -> bool:
        return bool(editor.selection.bodies(editor.sim))

    def has_anything() -> bool:
        return bool(_thing_count(editor) or editor.selection.live_point_entity(editor.sim))

    def change_grid() -> None:
        editor.snap.grid = _next(GRIDS, editor.snap.grid)

    def nudge(word: str, key: str, right: int = 0, up: int = 0, forward: int = 0) -> Command:
        def run() -> None:
            edit_commands.nudge(editor, work.panes.steering, right, up, forward)

        return Command(
            f"nudge {word}", f"Nudge {word}", (key,), f"Nudge {word}", run, enabled=has_anything, repeats=True
        )

    delete = partial(edit_commands.delete, editor)
    turn = partial(edit_commands.turn, editor, 90)
    select_all = partial(edit_commands.select_all, editor)
    return [
        Command("delete", "Delete", ("delete", "backspace"), "Delete the selection", delete, enabled=has_anything),
        Command("turn", "Turn 90 degrees", ("shift+r",), "Turn the selection a quarter", turn, enabled=has_bodies),
        Command("select all", "Select all", ("ctrl+a",), "Select everything", select_all),
        Command(
            "hide", "Hide", (), "Hide the selection", partial(edit_commands.hide, editor), enabled=has_anything
        ),
        nudge("left", "ctrl+left", right=-1),
        nudge("right", "ctrl+right", right=1),
        nudge("away", "ctrl+up", forward=1),
        nudge("nearer", "ctrl+down", forward=-1),
        nudge("up", "page up", up=1),
        nudge("down", "page down", up=-1),
        Command("grid", "Grid", ("g",), "Change the grid's step", change_grid, during_drag=True),
        _during_drag(
            _switch("faces", "Snap to faces", ("ctrl+f",), "Snap to neighbours' faces", editor.snap, "faces")
        ),
    ]


def _views(work: Workspace) -> list[Command]:
    def view(name: str, key: str, tip: str) -> Command:
        def is_current() -> bool:
            return name == ("quad" if work.panes.quad else work.panes.main.camera.view)

        return Command(name, name.capitalize(), (key,), tip, lambda: work.panes.look(name), is_current)

    return [
        view("iso", "1", "Isometric view"),
        view("top", "2", "Top view"),
        view("front", "3", "Front view"),
        view("side", "4", "Side view"),
        view("quad", "5", "Four panes"),
    ]


def _camera(work: Workspace) -> list[Command]:
    def zoom(factor: float) -> None:
        for pane in work.panes.shown:
            pane.camera.zoom_at(pane.camera.rect.center, factor)

    def orbit(degrees: float) -> None:
        work.panes.steering.orbit(degrees, 0)

    def is_following() -> bool:
        return work.panes.follow and not work.panes.camera_detached

    def toggle_following() -> None:
        work.panes.follow = not is_following()
        work.panes.camera_detached = False

    return [
        Command(
            "frame", "Frame selection", ("f",), "Frame the selection", lambda: work.navigator.frame_selection()
        ),
        Command("frame all", "Frame level", ("shift+f",), "Frame the level", lambda: work.navigator.frame_level()),
        Command("follow", "Follow player", ("v",), "Follow the player", toggle_following, is_following),
        Command("orbit left", "Orbit left", ("q",), "Orbit left", partial(orbit, -_ORBIT_STEP), repeats=True),
        Command("orbit right", "Orbit right", ("e",), "Orbit right", partial(orbit, _ORBIT_STEP), repeats=True),
        Command("zoom in", "Zoom in", ("=", "+", "[+]"), "Zoom in", partial(zoom, 1.25), repeats=True),
        Command("zoom out", "Zoom out", ("-", "[-]"), "Zoom out", partial(zoom, 0.8), repeats=True),
    ]


def _cutaway(work: Workspace) -> list[Command]:
    def announce() -> None:
        work.notices.notify(f"Cutaway {work.panes.cut_mode.value}, {work.panes.cut_height:g} m from the player")

    def change_mode() -> None:
        work.panes.cut_mode = _next(list(CutMode), work.panes.cut_mode)
        announce()

    def move(metres: float) -> None:
        panes = work.panes
        panes.cut_height = max(CUT_STEP, panes.cut_height + metres)
        if not panes.cutting:
            panes.cut_mode = CutMode.ON
        announce()

    return [
        Command("cutaway", "Cutaway", ("h",), "Cutaway: auto, on or off", change_mode),
        Command("cut up", "Raise cutaway", ("9",), "Raise the cutaway", partial(move, CUT_STEP), repeats=True),
        Command("cut down", "Lower cutaway", ("8",), "Lower the cutaway", partial(move, -CUT_STEP), repeats=True),
    ]


def _edge_layers(work: Workspace) -> list[Command]:
    def is_comparing() -> bool:
        return work.scene.comparing

    def compare() -> None:
        work.scene.compare_rules(not is_comparing())

    edges = work.shown.edges
    switch_rule = partial(edit_commands.switch_rule, work.editor)
    return [
        Command("rule", "Rule", ("c",), "Switch between the solid and classic rules", switch_rule),
        _during_drag(_switch("initial", "Pre-clipped", ("i",), "Show pre-clipped edges", edges, "initial")),
        _during_drag(_switch("clipped", "Clipped", ("o",), "Show clipped edges", edges, "clipped")),
        _switch("kinds", "Kinds", ("shift+o",), "Tell step, drop and grab apart", edges, "kinds"),
        _during_drag(_switch("normals", "Normals", ("n",), "Show the ledges' normals", edges, "normals")),
        Command("diff", "Rule diff", ("shift+c",), "Show where the rules disagree", compare, is_comparing),
        _switch("ghosts", "Clip and sky brushes", ("shift+h",), "Outline clip and sky brushes", edges, "ghosts"),
    ]


def _other_layers(work: Workspace) -> list[Command]:
    shown = work.shown

    def roofs_are_hidden() -> bool:
        return shown.no_roofs and bool(work.analysis.roofs)

    def toggle_roofs() -> None:
        shown.no_roofs = not roofs_are_hidden()
        if not work.analysis.roofs:
            work.analysis.find_roofs()

    def can_check() -> bool:
        return work.analysis.background.kind is not JobKind.CHECK

    def check() -> None:
        shown.tab = Tab.FINDINGS
        work.analysis.run_check()

    def shows_reach() -> bool:
        return work.analysis.showing_reach

    def toggle_reach() -> None:
        shown.tab = Tab.FINDINGS
        work.analysis.toggle_reach()

    return [
        _switch("show grid", "Grid lines", (), "Draw the grid", shown, "grid"),
        _switch("polish", "Shadows and smoothing", (), "Polish the picture once it is still", shown, "polish"),
        _switch("legend", "Legend", (), "Explain the symbols and the arcs", shown, "legend"),
        Command(
            "roofs",
            "Hide roofs",
            ("x",),
            "Hide what covers the playable ground",
            toggle_roofs,
            roofs_are_hidden,
        ),
        _switch("bots", "Bots' paths", (), "Draw where the check's bots went", shown, "bots"),
        _during_drag(_switch("kcc", "Kcc overlay", ("k",), "Draw the last move", shown, "kcc")),
        _switch("capsule", "Capsule", ("shift+k",), "Draw the capsule", shown, "capsule"),
        _switch("trail", "Trail", ("y",), "Draw a trail, coloured by state", shown, "trail"),
        _during_drag(_switch("jump", "Jump preview", ("j",), "Preview a jump made now", shown, "jump")),
        Command("run check", "Run check", ("f6",), "Let bots roam the level", check, enabled=can_check),
        Command("show reach", "Reach", ("f7",), "Show routes, jumps and traps", toggle_reach, shows_reach),
    ]


def _characters(work: Workspace) -> list[Command]:
    def command(name: str) -> Command:
        def choose() -> None:
            preset = work.sim.setup.origin.stored.layers.preset(name)
            values = all_values(preset) | {"custom": work.sim.settings.custom}
            work.session.tune(values, rerun=work.playback.paused)
            work.session.commit(f"choose the {name} character")

        def is_chosen() -> bool:
            return work.sim.settings.character == name

        tip = f"Take all the settings of the {name} preset"
        return Command(f"character {name}", name.capitalize(), (), tip, choose, is_chosen)

    return [command(name) for name in PRESETS]


def _search(modes: Modes) -> Command:
    def ask() -> None:
        words = "Type a few letters of any command, and press Enter."
        modes.push(Dialog("Commands", words, prompt=Search.COMMANDS))

    return Command("search", "Find a command...", ("ctrl+p",), "Find a command", ask)


def _folds(preferences: Preferences) -> list[Command]:
    def shows_a_side() -> bool:
        return preferences.hud or preferences.dock

    def fold_both_sides() -> None:
        preferences.hud = preferences.dock = not shows_a_side()
        preferences.save()

    def fold(field: str, label: str, key: str) -> Command:
        switch = _switch(
            f"fold {field}", label.capitalize(), (key,), f"Show or hide the {label}", preferences, field
        )

        def flip_and_save() -> None:
            switch.run()
            preferences.save()

        return replace(switch, run=flip_and_save)

    return [
        Command(
            "docks", "Cards and panel", ("tab",), "Show the cards and the panel", fold_both_sides, shows_a_side
        ),
        fold("hud", "corner cards", "ctrl+1"),
        fold("dock", "side panel", "ctrl+2"),
        fold("timeline", "timeline", "ctrl+3"),
    ]


def _sizes(ui: Ui, preferences: Preferences) -> list[Command]:
    fixed_sizes = [size for size in SIZES if size]

    def choose(size: float) -> None:
        preferences.size = ui.chosen_scale = size
        preferences.save()

    def enlarge() -> None:
        current = ui.scale / ui.density
        choose(min((size for size in fixed_sizes if size > current), default=current))

    def shrink() -> None:
        current = ui.scale / ui.density
        choose(max((size for size in fixed_sizes if size < current), default=current))

    return [
        Command("larger", "Larger interface", ("ctrl+=", "ctrl++"), "Make the interface larger", enlarge),
        Command("smaller", "Smaller interface", ("ctrl+-",), "Make the interface smaller", shrink),
        Command(
            "fitted", "Usual interface", ("ctrl+0",), "Give the interface its usual size", partial(choose, 0.0)
        ),
    ]
