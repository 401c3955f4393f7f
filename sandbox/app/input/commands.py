"""Every command, once. The keys, the toolbar, the menus and the F1 list are all read from this table."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import pygame

from sandbox.app.editor import edit_commands, movers_and_volumes
from sandbox.app.editor.snapping import GRIDS
from sandbox.app.files import exports
from sandbox.app.files.documents import Documents
from sandbox.app.files.engine_access import chosen_godot, godot_project
from sandbox.app.files.preferences import SIZES
from sandbox.app.input.shortcuts import Command, chords
from sandbox.app.panes import CUT_MODES, CUT_STEP
from sandbox.app.playback import SPEEDS
from sandbox.app.workspace import Dialog, Workspace
from sandbox.engine.learning import Learnt
from sandbox.presets import PRESETS
from sandbox.settings import all_values
from sandbox.view.ui import Action

_Value = TypeVar("_Value")


def _next(values: Sequence[_Value], value: _Value) -> _Value:
    return values[(values.index(value) + 1) % len(values)]


def _switch(
    name: str, label: str, keys: tuple[str, ...], tip: str, owner: Callable[[], object], field: str
) -> Command:
    def flip() -> None:
        setattr(owner(), field, not getattr(owner(), field))

    return Command(name, label, keys, tip, flip, lambda: getattr(owner(), field))


def _files(work: Workspace, files: Documents) -> list[Command]:
    def recover() -> None:
        if not files.offer_recovery():
            work.notify("There is no unsaved work to recover")

    return [
        Command("new", "New", ("ctrl+n",), "Start an empty level", files.new),
        Command("open", "Open...", ("ctrl+o",), "Open a level, recording or trace", files.ask_to_open),
        Command("reload", "Reload", ("f5",), "Read the file again", files.reload, enabled=lambda: files.path),
        Command("save", "Save", ("ctrl+s",), "Save the level", files.save),
        Command("save as", "Save as...", ("ctrl+shift+s",), "Save as a new level", files.save_as),
        Command("recover", "Recover unsaved work...", (), "Take back what a stopped window left", recover),
        Command("export", "Export ledges...", ("ctrl+e",), "Export the ledges", partial(exports.export, files)),
        Command(
            "record", "Save recording...", ("ctrl+r",), "Save a recording", partial(exports.save_recording, files)
        ),
        Command("trace", "Export trace...", (), "Export the trace as CSV", partial(exports.export_trace, files)),
        Command("screenshot", "Screenshot", ("f12",), "Save a screenshot", partial(exports.screenshot, files)),
        _switch("help", "Keys", ("f1",), "List and change the keys", lambda: work, "helping"),
        Command("quit", "Quit", ("ctrl+q",), "Quit", files.quit),
    ]


def _godot(work: Workspace, files: Documents) -> list[Command]:
    def learnt(found: Learnt) -> None:
        worst = max(found.measurements, key=lambda each: abs(each.error))
        text = (
            f"The player is {found.player}, and {len(found.rules)} rules were found. The largest error is "
            f"{worst.error:+.1%}, in the {worst.name}. {' '.join(found.notes)} It is all in {found.path}."
        )
        files.reload_keeping_changes()
        work.dialog = Dialog("The game has been learnt", text, [("OK", lambda: None)])

    def learn(scene: Path) -> None:
        work.analysis.learn(chosen_godot(work), learnt, scene)

    def verify(scene: Path) -> None:
        work.analysis.verify(chosen_godot(work), scene)
        work.tab = "findings"

    def is_scene() -> object:
        return godot_project(files.path)

    listed: list[tuple[str, str, str, Action]] = [
        ("engine", "Read through Godot...", "Choose whether Godot reads this project's scenes", files.offer_godot),
        ("learn", "Learn the game", "Measure the game's player and its rules", partial(files.with_godot, learn)),
        ("verify", "Verify in the game", "Play every route in the real game", partial(files.with_godot, verify)),
    ]
    commands = [Command(name, label, (), tip, run, enabled=is_scene) for name, label, tip, run in listed]
    commands.append(Command("godot", "Choose Godot...", (), "Choose the Godot to run", files.choose_godot))
    return commands


def _tools(work: Workspace) -> list[Command]:
    def choose(tool: str) -> None:
        """A key places at the pointer at once. From a menu, the pointer is elsewhere, so the next click does."""
        pointer, armed = work.ui.pointer, work.tool == tool
        pane = None if work.ui.at(pointer) or tool not in edit_commands.PLACEABLE else work.panes.at(pointer)
        work.tool, work.linking = "move" if armed else tool, False
        if work.tool == "link":
            work.notify("Pick a key or a switch, and then what it should open")
        if pane:
            edit_commands.place(work, tool, pane.pick_at(pointer))
            work.tool = "move"

    def tool(name: str, label: str, key: str, tip: str) -> Command:
        return Command(name, label, (key,) * bool(key), tip, partial(choose, name), lambda: work.tool == name)

    return [
        tool("move", "Move", "m", "Select, and drag along the ground"),
        tool("lift", "Lift", "l", "Drag up and down"),
        tool("resize", "Resize", "x", "Drag a face"),
        tool("rotate", "Rotate", "r", "Drag to turn"),
        tool("ruler", "Ruler", "u", "Drag to measure gap and rise"),
        tool("link", "Link", "shift+l", "Pick a key or a switch, and what it opens"),
        tool("orbit", "Orbit tool", "", "Orbit with the left button"),
        tool("pan", "Pan tool", "", "Pan with the left button"),
        tool("box", "Box", "b", "Add a box, or drag to draw one"),
        tool("ramp", "Ramp", "shift+b", "Add a ramp"),
        tool("stairs", "Stairs", "", "Add stairs"),
        tool("sphere", "Sphere", "", "Add a sphere"),
        tool("spawn", "Spawn", "shift+t", "Place the spawn"),
        tool("marker", "Marker", "shift+m", "Place a marker"),
        tool("key", "Key", "", "Place a marker that sets a flag"),
        tool("npc", "Character", "", "Place a wandering character"),
        *(tool(name, label, "", tip) for name, (label, tip) in movers_and_volumes.NEW.items()),
        tool("player", "Drop player", "t", "Drop the player at the pointer"),
        tool("goal", "Go there", "shift+g", "Send the player to the pointer"),
    ]


def _edits(work: Workspace) -> list[Command]:
    def bodies() -> object:
        return work.selection.bodies(work.sim)

    def anything() -> object:
        return bodies() or work.selection.live_point_entity(work.sim)

    def grid() -> None:
        work.snap.grid = _next(GRIDS, work.snap.grid)

    ways = {"left": (-1, 0, 0), "right": (1, 0, 0), "up": (0, 0, 1), "down": (0, 0, -1)}
    nudges = [(f"ctrl+{key}", {"up": "away", "down": "nearer"}.get(key, key), way) for key, way in ways.items()]
    return [
        Command(
            "undo",
            "Undo",
            ("ctrl+z",),
            "Undo",
            lambda: work.notify(f"Undid: {work.session.undo()}"),
            None,
            lambda: work.session.done,
            True,
        ),
        Command(
            "redo",
            "Redo",
            ("ctrl+y", "ctrl+shift+z"),
            "Redo",
            lambda: work.notify(f"Redid: {work.session.redo()}"),
            None,
            lambda: work.session.undone,
            True,
        ),
        Command(
            "duplicate",
            "Duplicate",
            ("ctrl+d",),
            "Duplicate the selection",
            partial(edit_commands.duplicate, work),
            enabled=bodies,
        ),
        Command(
            "delete",
            "Delete",
            ("delete", "backspace"),
            "Delete the selection",
            partial(edit_commands.delete, work),
            enabled=anything,
        ),
        Command(
            "turn",
            "Turn 90 degrees",
            ("shift+r",),
            "Turn the selection a quarter",
            partial(edit_commands.turn, work, 90),
            enabled=bodies,
        ),
        Command(
            "select all", "Select all", ("ctrl+a",), "Select every body", partial(edit_commands.select_all, work)
        ),
        *(
            Command(
                f"nudge {word}",
                f"Nudge {word}",
                (key,),
                f"Nudge {word}",
                partial(edit_commands.nudge, work, *way),
                None,
                anything,
                True,
            )
            for key, word, way in (*nudges, ("page up", "up", (0, 1, 0)), ("page down", "down", (0, -1, 0)))
        ),
        Command("hide", "Hide", (), "Hide the selection", partial(edit_commands.hide, work), enabled=anything),
        Command("grid", "Grid", ("g",), "Change the grid's step", grid),
        _switch("faces", "Snap to faces", ("ctrl+g",), "Snap to neighbours' faces", lambda: work.snap, "faces"),
    ]


def _views(work: Workspace) -> list[Command]:
    def view(key: str, name: str, tip: str) -> Command:
        def current() -> bool:
            return name == ("quad" if work.panes.quad else work.panes.main.camera.view)

        return Command(name, name.capitalize(), (key,), tip, lambda: work.panes.look(name), current)

    def zoom(factor: float) -> None:
        for pane in work.panes.shown:
            pane.camera.zoom_at(pane.camera.rect.center, factor)

    def follow() -> None:
        work.panes.follow, work.panes.camera_detached = work.panes.camera_detached or not work.panes.follow, False

    def cut(by: float) -> None:
        panes = work.panes
        panes.cut_height = max(CUT_STEP, panes.cut_height + by)
        panes.cut_mode = _next(CUT_MODES, panes.cut_mode) if not by else panes.cut_mode if panes.cutting else "on"
        work.notify(f"Cutaway {panes.cut_mode}, {panes.cut_height:g} m from the player")

    return [
        view("1", "iso", "Isometric view"),
        view("2", "top", "Top view"),
        view("3", "front", "Front view"),
        view("4", "side", "Side view"),
        view("5", "quad", "Four panes"),
        Command(
            "frame", "Frame selection", ("f",), "Frame the selection", partial(edit_commands.frame_selection, work)
        ),
        Command(
            "frame all",
            "Frame level",
            ("shift+f",),
            "Frame the level",
            work.frame_level,
        ),
        Command(
            "follow",
            "Follow player",
            ("v",),
            "Follow the player",
            follow,
            lambda: work.panes.follow and not work.panes.camera_detached,
        ),
        Command(
            "orbit left",
            "Orbit left",
            ("q",),
            "Orbit left",
            lambda: work.panes.steering.orbit(-15, 0),
            repeats=True,
        ),
        Command(
            "orbit right",
            "Orbit right",
            ("e",),
            "Orbit right",
            lambda: work.panes.steering.orbit(15, 0),
            repeats=True,
        ),
        Command("zoom in", "Zoom in", ("=", "+", "[+]"), "Zoom in", partial(zoom, 1.25), repeats=True),
        Command("zoom out", "Zoom out", ("-", "[-]"), "Zoom out", partial(zoom, 0.8), repeats=True),
        Command("cutaway", "Cutaway", ("h",), "Cutaway: auto, on or off", partial(cut, 0.0)),
        Command("cut up", "Raise cutaway", ("9",), "Raise the cutaway", partial(cut, CUT_STEP), repeats=True),
        Command("cut down", "Lower cutaway", ("8",), "Lower the cutaway", partial(cut, -CUT_STEP), repeats=True),
    ]


def _layers(work: Workspace) -> list[Command]:
    def edges() -> object:
        return work.shown.edges

    def shown() -> object:
        return work.shown

    def reach() -> None:
        work.tab = "findings"
        work.analysis.toggle_reach()

    def roofs() -> None:
        work.shown.no_roofs = not (work.shown.no_roofs and work.analysis.roofs)
        if not work.analysis.roofs:
            work.analysis.find_roofs()

    def check() -> None:
        work.tab = "findings"
        work.analysis.run_check()

    return [
        Command(
            "rule",
            "Rule",
            ("c",),
            "Switch between the solid and classic rules",
            partial(edit_commands.switch_rule, work),
        ),
        _switch("initial", "Pre-clipped", ("i",), "Show pre-clipped edges", edges, "initial"),
        _switch("clipped", "Clipped", ("o",), "Show clipped edges", edges, "clipped"),
        _switch("kinds", "Kinds", ("shift+o",), "Tell step, drop and grab apart", edges, "kinds"),
        _switch("normals", "Normals", ("n",), "Show the ledges' normals", edges, "normals"),
        Command(
            "diff",
            "Rule diff",
            ("shift+c",),
            "Show where the rules disagree",
            lambda: work.scene.compare_rules(not work.scene.comparing),
            lambda: work.scene.comparing,
        ),
        _switch("ghosts", "Clip and sky brushes", ("shift+h",), "Outline clip and sky brushes", edges, "ghosts"),
        _switch("show grid", "Grid lines", (), "Draw the grid", shown, "grid"),
        _switch("legend", "Legend", (), "Explain the symbols and the arcs", shown, "legend"),
        Command(
            "roofs",
            "Hide roofs",
            ("ctrl+h",),
            "Hide what covers the playable ground",
            roofs,
            lambda: work.shown.no_roofs and work.analysis.roofs,
        ),
        _switch("bots", "Bots' paths", (), "Draw where the check's bots went", shown, "bots"),
        _switch("kcc", "Kcc overlay", ("k",), "Draw the last move", shown, "kcc"),
        _switch("capsule", "Capsule", ("shift+k",), "Draw the capsule", shown, "capsule"),
        _switch("trail", "Trail", ("y",), "Draw a trail, coloured by state", shown, "trail"),
        _switch("jump", "Jump preview", ("j",), "Preview a jump made now", shown, "jump"),
        Command(
            "run check",
            "Run check",
            ("f6",),
            "Let bots roam the level",
            check,
            enabled=lambda: work.analysis.background.busy != "check",
        ),
        Command(
            "show reach",
            "Reach",
            ("f7",),
            "Show routes, jumps and traps",
            reach,
            lambda: work.analysis.showing_reach,
        ),
    ]


def _time(work: Workspace) -> list[Command]:
    def step() -> None:
        work.playback.paused = True
        work.keys.forget_taps()
        work.playback.tick(work.held(), recorded=True)

    def slow() -> None:
        work.playback.speed = _next(SPEEDS, work.playback.speed)

    return [
        Command("pause", "Pause", ("p",), "Pause, or play on from here", lambda: work.playback.toggle_pause()),
        Command("step", "Step", (".",), "Step one tick with the keys held", step, repeats=True),
        Command("back", "Back", (",",), "Step back", lambda: work.playback.seek(work.sim.tick - 1), repeats=True),
        Command(
            "earlier",
            "Earlier",
            ("[",),
            "Previous transition",
            lambda: work.playback.to_transition(False),
            repeats=True,
        ),
        Command(
            "later", "Later", ("]",), "Next transition", lambda: work.playback.to_transition(True), repeats=True
        ),
        Command("first", "Start", ("home",), "Go to the first tick", lambda: work.playback.seek(0)),
        Command(
            "last",
            "End",
            ("end",),
            "Go to the last tick",
            lambda: work.playback.seek(work.session.history.log.last),
        ),
        Command("replay", "Replay", ("shift+p",), "Play what was recorded", lambda: work.playback.replay()),
        Command("slow", "Speed", ("f2",), "Slow motion", slow),
        Command(
            "reset",
            "Reset",
            ("f3",),
            "Go back to the spawn, with all flags off",
            partial(edit_commands.reset, work),
        ),
    ]


def _characters(work: Workspace) -> list[Command]:
    def choose(name: str) -> None:
        preset = work.sim.setup.origin.stored.layers.preset(name)
        work.session.tune(all_values(preset) | {"custom": work.sim.settings.custom}, rerun=work.playback.paused)
        work.session.commit(f"choose the {name} character")

    def command(name: str) -> Command:
        tip = f"Take all the settings of the {name} preset"
        return Command(
            f"character {name}",
            name.capitalize(),
            (),
            tip,
            partial(choose, name),
            lambda: work.sim.settings.character == name,
        )

    return list(map(command, PRESETS))


def _window(work: Workspace) -> list[Command]:
    kept = work.preferences

    def fold(*names: str) -> None:
        shown = not any(getattr(kept, name) for name in names)
        for name in names:
            setattr(kept, name, shown)
        kept.save()

    def resize(by: int) -> None:
        now = work.ui.scale / work.ui.density
        sizes = [size for size in SIZES[1:] if (size - now) * by > 0]
        kept.size = work.ui.chosen_scale = (min if by > 0 else max)(sizes, default=now) if by else 0.0
        kept.save()

    def panel(name: str, label: str, key: str) -> Command:
        return Command(
            f"fold {name}",
            label.capitalize(),
            (key,),
            f"Show or hide the {label}",
            partial(fold, name),
            lambda: getattr(kept, name),
        )

    def search() -> None:
        words = "Type a few letters of any command, and press Enter."
        work.dialog = Dialog("Commands", words, entry=("", lambda text: None), listing="commands")

    return [
        Command("search", "Find a command...", ("ctrl+p",), "Find a command", search),
        Command(
            "docks",
            "Side panels",
            ("tab",),
            "Show both side panels",
            partial(fold, "hud", "dock"),
            lambda: kept.hud or kept.dock,
        ),
        panel("hud", "left panel", "ctrl+1"),
        panel("dock", "right panel", "ctrl+2"),
        panel("timeline", "timeline", "ctrl+3"),
        Command(
            "larger", "Larger interface", ("ctrl+=", "ctrl++"), "Make the interface larger", partial(resize, 1)
        ),
        Command("smaller", "Smaller interface", ("ctrl+-",), "Make the interface smaller", partial(resize, -1)),
        Command("fitted", "Fitted interface", ("ctrl+0",), "Fit the interface to the window", partial(resize, 0)),
    ]


class Commands:
    def __init__(self, work: Workspace, files: Documents) -> None:
        self.files, self._rebound = files, work.preferences.keys
        self._usual = {
            "Time": _time(work),
            "Level": _files(work, files) + _godot(work, files),
            "Tools": _tools(work),
            "Edit": _edits(work),
            "View": _views(work),
            "Show": _layers(work),
            "Player": _characters(work),
            "Window": _window(work),
        }
        self.bind()

    def bind(self) -> None:
        """Take in the keys that the user has chosen."""

        def bound(command: Command) -> Command:
            key = self._rebound.get(command.name)
            return command if key is None else replace(command, keys=(key,) * bool(key))

        self.groups = {name: list(map(bound, group)) for name, group in self._usual.items()}
        self._by_name = {command.name: command for group in self.groups.values() for command in group}
        self._by_key = {key: command for command in self._by_name.values() for key in command.keys}

    def with_key(self, chord: str) -> Command | None:
        return self._by_key.get(chord)

    def __getitem__(self, name: str) -> Command:
        return self._by_name[name]

    def for_key(self, event: pygame.event.Event, mods: int) -> Command | None:
        return next((self._by_key[chord] for chord in chords(event, mods) if chord in self._by_key), None)
