"""Finds the scenes of a Godot project that are levels, and passes over its menus, props and base scenes.

A level has ground and a player, which it may spawn or get from the main scene, and it is no part of another level.
"""

import re
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from sandbox.engine.godot_section import boot_given, level_patterns
from sandbox.engine.listing import PLAIN_DATA
from sandbox.engine.memo import Memo
from sandbox.engine.project import Project, Say
from sandbox.engine.session import Answer, SceneChanged, Session
from sandbox.errors import InputError
from sandbox.formats.level_folders import GROUND_WORDS, own_scenes
from sandbox.formats.loading import SCENES
from sandbox.level.game import GameFile

_NAMING_FILES = (".gd", ".cs", ".tscn", ".tres")
_DECLARATION = re.compile(rb"^\[(?:ext_resource|gd_scene) .*", re.MULTILINE)
_OWN_UID = re.compile(rb'\A\[gd_scene [^\n]*uid="([^"]+)"')


@dataclass(frozen=True)
class GameLevels:
    """The levels of a project, by their paths in it."""

    levels: list[str]
    passed_over: dict[str, str] = field(default_factory=dict)  # why each scene that is nearly a level is none
    is_listed: bool = False  # The game file names them.
    needs: Mapping[str, frozenset[str]] = field(default_factory=dict)  # the files that each level is made of

    def unrelated_to(self, level: str) -> frozenset[str]:
        """Return the other levels, but for any that this one is made of or started by."""
        if level not in self.needs:
            return frozenset()
        return frozenset(self.levels) - self.needs[level] - {level}


@dataclass(frozen=True)
class _Scene:
    """What a scene's file holds. Other scenes are named by their paths in the project."""

    needs: frozenset[str] = frozenset()  # the files that it refers to
    is_broken: bool = False  # Godot cannot load it.
    has_player: bool = False
    has_ground: bool = False
    is_one_body: bool = False  # Its root is a body or an area, as a prop's is.
    has_buttons: bool = False
    parts: frozenset[str] = frozenset()  # the scenes that it instances or inherits
    sole_part: str = ""  # the instanced scene that holds all its bodies and areas, if one does

    @property
    def is_playable(self) -> bool:
        return self.has_player and self.has_ground


def listed_levels(game_file: GameFile, names: Iterable[str]) -> list[str]:
    """Return the scenes that `godot.levels` names. Raises InputError for a glob that matches none."""
    scenes = sorted(name for name in names if name.endswith(SCENES))
    levels = []
    for node in level_patterns(game_file):
        pattern = node.text().removeprefix("res://")
        patterns = (pattern, pattern.replace("**/", ""))
        matches = [name for name in scenes if name == pattern or any(fnmatchcase(name, glob) for glob in patterns)]
        if not matches:
            node.fail(f"no scene of the project matches {pattern!r}")
        levels += matches
    return sorted(set(levels))


def find_levels(project: Project, game_file: GameFile, say: Say) -> GameLevels:
    """Return the levels of a project. They are cached until one of its scenes or scripts changes."""
    stamps = project.stamps()
    listed = listed_levels(game_file, stamps)
    has_boot = boot_given(game_file) is not None
    game_stamps = {name: stamp for name, stamp in stamps.items() if not name.endswith(PLAIN_DATA)}
    memo = Memo[GameLevels]("levels", project, (game_stamps, listed, has_boot))
    levels = memo.load()
    if levels is None:
        with _LevelFinder(project, list(stamps), has_boot, say) as finder:
            levels = replace(finder.describe(listed), is_listed=True) if listed else finder.find()
        memo.save(levels)
    return levels


def _name_of(path: str) -> str:
    return path.removeprefix("res://")


class _LevelFinder(ExitStack):
    """Asks Godot about a project's scenes. It starts another Godot if a scene has stopped the last."""

    def __init__(self, project: Project, files: list[str], has_boot: bool, say: Say) -> None:
        super().__init__()
        self._project = project
        self._files = files
        self._has_boot = has_boot  # The game file says how to start a level that has no player.
        self._say = say
        self._imported = project.runnable(say)
        self._session: Session | None = None
        self._scenes: dict[str, _Scene] = {}
        self._main = ""  # the project's main scene
        self._holders: dict[str, str] = {}  # a scene that each part is in
        self._passed_over: dict[str, str] = {}

    def describe(self, levels: list[str]) -> GameLevels:
        """Return some levels with what each is made of."""
        main = _name_of(self._ask("describe_project")["main"])
        needs = {level: frozenset((*self._all_needs(level), main)) for level in levels}
        return GameLevels(levels, self._passed_over, needs=needs)

    def find(self) -> GameLevels:
        """Decide for each scene whether it is a level."""
        answer = self._ask("describe_project")
        self._main = _name_of(answer["main"])
        autoloads = set(map(_name_of, answer["autoloads"]))
        names = [name for name in own_scenes(self._files) if name not in autoloads]
        for name in names:
            self._say(f"Looking for levels, in {name}")
            self._note_parts_of(name)
        return self.describe([name for name in names if self._is_level(name)])

    def _note_parts_of(self, name: str) -> None:
        if self._is_mere_wrapper(name):
            return
        scene = self._scene(name)
        # Godot cannot say what a broken scene instances, so all that it refers to counts.
        for part in scene.needs if scene.is_broken else scene.parts:
            self._holders[part] = name

    def _is_level(self, name: str) -> bool:
        scene = self._scene(name)
        if self._is_mere_wrapper(name):
            self._passed_over[name] = f"it only holds {scene.sole_part}"
            return False
        if name in self._holders:
            if scene.is_playable and not self._is_started_by_game(name):
                self._passed_over[name] = f"it is a part of {self._holders[name]}"
                return False
            return scene.is_playable
        if scene.is_broken:  # It is then a row with its cause.
            return self._seems_to_be_level(name)
        if scene.is_playable:
            return True
        if scene.is_one_body or not (scene.has_ground or scene.has_player):
            return False
        return self._is_completed_in_play(name)

    def _is_mere_wrapper(self, name: str) -> bool:
        """Return whether a scene adds nothing solid to a level that it holds, and is a menu or not the main one."""
        scene = self._scene(name)
        if not (scene.sole_part.endswith(SCENES) and self._scene(scene.sole_part).is_playable):
            return False
        return scene.has_buttons or name != self._main

    def _is_started_by_game(self, name: str) -> bool:
        """Return whether a scene is the main one, or a script or a property names it."""
        if name == self._main:
            return True
        uid = _OWN_UID.match((self._imported / name).read_bytes())
        mentions = [f"res://{name}".encode(), *(uid.groups() if uid else ())]
        for other in self._files:
            if other.endswith(_NAMING_FILES) and other != name:
                text = _DECLARATION.sub(b"", (self._imported / other).read_bytes())
                if any(mention in text for mention in mentions):
                    return True
        return False

    def _seems_to_be_level(self, name: str) -> bool:
        """Return whether a scene that cannot be loaded names ground, or a scene that has some."""
        parts = [self._scene(part) for part in self._scene(name).needs if part.endswith(SCENES)]
        names_ground = GROUND_WORDS.search((self._imported / name).read_bytes())
        return bool(names_ground) or any(part.has_ground for part in parts)

    def _is_completed_in_play(self, name: str) -> bool:
        """Return whether a scene that lacks a player or ground gets it when it is started."""
        scene = self._scene(name)
        is_menu = scene.has_buttons and not scene.has_player
        if scene.has_ground and not is_menu and self._ask("find_host", scene=f"res://{name}"):
            return True
        if name == self._main and any(self._ask("find_host", scene=f"res://{need}") for need in scene.needs):
            return False  # It holds each of the levels in turn.
        self._say(f"Looking for levels, by starting {name}")
        try:
            with Session(replace(self._project, scene=f"res://{name}"), self._imported) as session:
                session.start(plays=False)
                running = session.ask("describe_running")
        except SceneChanged:
            return False
        except InputError:  # A level that fails to start is still listed, with the error.
            if scene.has_ground and is_menu:
                self._passed_over[name] = "it shows a menu, has no player, and cannot be started"
            return scene.has_ground and not is_menu
        if running["has_ground"] and (running["has_player"] or (self._has_boot and not is_menu)):
            return True
        if scene.has_ground:
            self._passed_over[name] = "no player appears in it"
        return False

    def _all_needs(self, name: str) -> set[str]:
        """Return the files that a scene refers to, and those that any scene among them does."""
        needs: set[str] = set()
        waiting = [name]
        while waiting:
            new_needs = self._scene(waiting.pop()).needs - needs
            needs |= new_needs
            waiting += [need for need in new_needs if need.endswith(SCENES)]
        return needs

    def _scene(self, name: str) -> _Scene:
        if name not in self._scenes:
            self._scenes[name] = self._read_scene(name)
        return self._scenes[name]

    def _read_scene(self, name: str) -> _Scene:
        try:
            answer = self._ask("describe_file", scene=f"res://{name}")
        except InputError:
            return _Scene(is_broken=True)
        for key in ("needs", "parts"):
            answer[key] = frozenset(map(_name_of, answer.get(key, ())))
        answer["sole_part"] = _name_of(answer.get("sole_part", ""))
        return _Scene(**answer)

    def _ask(self, do: str, **request: object) -> Answer:
        if self._session is None:
            self._session = self.enter_context(Session(self._project, self._imported))
        try:
            return self._session.ask(do, **request)
        except InputError:
            self.close()
            self._session = None
            raise
