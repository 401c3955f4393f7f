"""A level that is running in Godot, and the typed requests that its agent answers."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from enum import Enum
from pathlib import Path

import numpy as np

from sandbox.analysis.explore.seam import Anchor, Event, Fate, Leap, Outcome, Phase
from sandbox.engine.godot_section import Boot
from sandbox.engine.project import Project
from sandbox.engine.session import Answer, GodotQuit, Session
from sandbox.errors import InputError
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import ZERO, Vec, add, raised, vec

_ALOFT = 300.0  # metres above the spawn at which the test ground is


@dataclass(frozen=True)
class Block:
    """A box of test ground."""

    size: Vec
    middle: Vec  # from the test ground's origin
    tilt: float = 0.0  # about Z, in radians


WIDE_FLOOR = Block((400.0, 2.0, 400.0), (0.0, -1.0, 0.0))


@dataclass(frozen=True)
class Run:
    """Input that is held for a while."""

    seconds: float
    move: Vec = ZERO  # a direction of the world
    buttons: tuple[str, ...] = ()
    until_airborne: bool = False
    mouse: float = 0.0  # pixels to the right on each tick


@dataclass(frozen=True)
class Steering:
    """How a game's input turns into a direction."""

    relative_to: str = "world"  # or "camera", or "player"
    headings: Mapping[str, float] = field(default_factory=dict)  # the yaw in which each action pushes
    mouse_turn: float = 0.0  # radians for each pixel, for a player that must face where it goes
    duck: str = ""  # the action that is held under a low roof


@dataclass(frozen=True)
class ExportedValue:
    """A number or a switch that a script of the player exports."""

    label: str
    script: str
    name: str
    value: float | bool


@dataclass(frozen=True)
class Opening:
    """How a level is started and made ready."""

    player: str = ""
    boot: Boot | None = None
    seed: int = 0
    ready: int = 0  # the frames until its player answers to input
    is_paced: bool = False  # It runs at the speed of the wall clock.
    ignored: tuple[str, ...] = ()  # the actions that are never pressed
    mouse_scripts: tuple[str, ...] = ()  # that are told that the mouse is captured, as it would be in a window
    has_window: bool = False  # A person plays it, in the game's own window.
    tuned: tuple[ExportedValue, ...] = ()  # that replace the game's own


@dataclass(frozen=True)
class Facts:
    """What is known of the player as a level starts."""

    player: str
    players: tuple[str, ...]  # the bodies that may be it, the likeliest first
    size: Vec
    foot: Vec
    max_slope: float  # degrees, or zero if it states none
    actions: tuple[str, ...]
    tick_rate: int
    frame: int
    is_first_person: bool
    mouse_scripts: tuple[str, ...]  # those of the player's that ask whether the mouse is captured


class EndingKind(Enum):
    """How a game stopped the play."""

    NONE = ""
    RELOADED = "reloaded"
    LEFT = "left"  # for another scene
    SWAPPED = "swapped"  # Another level took this one's place under the same root.
    REPLACED = "replaced"  # The player's body was freed.
    PAUSED = "paused"
    QUIT = "quit"


@dataclass(frozen=True)
class Ending:
    """How a game stopped the play, and the scene that it went on to."""

    kind: EndingKind = EndingKind.NONE
    scene: str = ""

    def __bool__(self) -> bool:
        return self.kind is not EndingKind.NONE


class Restores(Enum):
    """What is put back as it was when the player was saved."""

    NOTHING = "nothing"
    PLAYER = "player"
    ALL = "all"  # the autoloads too


@dataclass(frozen=True)
class Played:
    """A stretch of play, with what only a real game has to say about it."""

    outcome: Outcome
    ending: Ending
    takes: tuple[Event, ...] = ()  # the collectables that the game took
    inputs: tuple[Answer, ...] = ()  # runs of ticks, as a proof holds them
    texts: tuple[str, ...] = ()  # on the screen, after a time of no input


def ending_in(answer: Answer) -> Ending:
    """Read the ending of an answer."""
    return Ending(EndingKind(answer["ending"]["kind"]), answer["ending"]["scene"])


class LostPrelude(Exception):
    """The input that was to lead up to a search has ended the level this time."""


class RunningGame(ExitStack):
    """One Godot at a time, with the level in it. Godot is started again whenever the game has quit."""

    def __init__(self, project: Project, folder: Path, opening: Opening, steering: Steering | None = None) -> None:
        super().__init__()
        self.project = project
        self.folder = folder
        self.opening = opening
        self.steering = steering or Steering()
        self.script_errors: dict[str, None] = {}  # in the order of their first appearance
        self.starts = 0  # how often the level has been started
        self._session: Session | None = None
        self.callback(self._stop)

    @property
    def rate(self) -> int:
        """The game's ticks in a second."""
        return self.facts.tick_rate

    @property
    def test_origin(self) -> Vec:
        """The point, far above the level, round which test ground is built."""
        return raised(self.facts.foot, _ALOFT)

    def relaunch(self) -> None:
        """Start the level in a new Godot, which is a fresh start in every way."""
        self._stop()
        self.restart()

    def restart(self) -> None:
        """Start the level again, with the autoloads' variables put back, and wait until it is ready."""
        if self._session:
            self.ask("let_go")
        if not self._session:
            opening = self.opening
            session = Session(self.project, self.folder, opening.player, opening.mouse_scripts, opening.has_window)
            self._session = session.__enter__()
        self.starts += 1
        self._session.player = self.opening.player
        options = asdict(self.opening)
        del options["player"]
        del options["mouse_scripts"]
        answer = self._session.start(plays=True, **options)
        # A level that the main scene holds may have enemies, each of which could be taken for its player.
        has_player = answer["has_likely_player"] or answer["player"] == self.opening.player != ""
        if not (has_player or self.opening.boot) and (boot := self._find_host()):
            self.opening = replace(self.opening, boot=boot)
            self.relaunch()
            return
        self._take_facts(answer)
        self.steer_by(self.steering)

    def choose_player(self, path: str) -> None:
        """Make another body of the scene the player."""
        self._take_facts(self.ask("choose_player", player=path))

    def steer_by(self, steering: Steering) -> None:
        """Say how directions are turned into input."""
        self.steering = steering
        self.ask("steer_by", **asdict(steering))

    def ask(self, do: str, **request: object) -> Answer:
        """Send a request. If the game has quit, the answer holds only that ending."""
        self.send(do, **request)
        return self.next_answer()

    def send(self, do: str, **request: object) -> None:
        """Send a request, whose answer `next_answer` must fetch."""
        if self._session:
            self._session.send(do, **request)

    def next_answer(self) -> Answer:
        """Return the answer to the oldest request that has had none, as `ask` does."""
        quitting = {"ending": {"kind": EndingKind.QUIT.value, "scene": ""}}
        if not self._session:
            return quitting
        try:
            return self._session.next_answer()
        except GodotQuit:
            self._stop()
            return quitting

    def build(self, blocks: Sequence[Block]) -> None:
        """Build test ground in place of the last. With no blocks, take it away."""
        origin = np.array(self.test_origin)
        boxes = [(block.size, (origin + block.middle).tolist(), block.tilt) for block in blocks]
        self.ask("build", name="ground", boxes=boxes)

    def save_rest(self, kept_names: Sequence[str] = ()) -> None:
        """Save the player as it stands. The variables with these names will never be put back."""
        self.ask("save_rest", kept_names=kept_names)

    def add_ledge(self, start: Vec, end: Vec) -> bool:
        """Bake a ledge on the test ground, with its drop on the right. Return False if the game has no ledges."""
        origin = self.test_origin
        return bool(self.ask("add_ledge", start=add(origin, start), end=add(origin, end)).get("is_added"))

    def place(self, anchor: Anchor, restores: Restores) -> Ending:
        """Stand the player somewhere, at rest."""
        return ending_in(self.ask("place", anchor=asdict(anchor), restores=restores.value))

    def play(self, runs: Sequence[Run]) -> tuple[Floats, Ending]:
        """Play runs of input. Each row (N, 6) is the foot before a tick, whether it stands, and the two yaws."""
        listed = [asdict(run) | {"ticks": round(run.seconds * self.rate)} for run in runs]
        answer = self.ask("play", runs=listed)
        return np.array(answer.get("rows", ()), float).reshape(-1, 6), ending_in(answer)

    def leap(self, leap: Leap, lowest: float, brake: float = 0.0, movers: Sequence[int] = ()) -> Played:
        """Play a leap, which is given up below `lowest`. It may have to wait for some of the `movers`."""
        return self.pilot("leap", **asdict(leap), lowest=lowest, brake=brake, movers=movers)

    def pilot(self, do: str, **request: object) -> Played:
        """Have the agent walk, leap or stand, and return what happened."""
        answer = self.ask(do, **request)
        ending = ending_in(answer)
        if ending.kind is EndingKind.QUIT:
            return Played(Outcome(Fate.ENDED, Anchor(ZERO), False, np.zeros((0, 3))), ending)
        outcome = Outcome(
            Fate(answer["fate"]),
            Anchor(vec(answer["foot"]), answer["carrier"], vec(answer["local"])),
            answer["is_grounded"],
            np.array(answer["trail"], float).reshape(-1, 3),
            _events(answer, "touch"),
            answer.get("takeoff_tick", 0),
            answer.get("last_flight_tick", 0),
            answer.get("landing_tick", 0),
            tuple(
                Phase(carrier, vec(position), vec(velocity))
                for carrier, position, velocity in answer.get("cue", ())
            ),
        )
        return Played(
            outcome, ending, _events(answer, "take"), tuple(answer["inputs"]), tuple(answer.get("texts", ()))
        )

    def recite(self, runs: Sequence[Answer]) -> Floats:
        """Play input from a fresh start, and return the foot (N, 3) after each tick. Raises LostPrelude."""
        answer = self.ask("recite", runs=runs, player=self.opening.player)
        if "trail" not in answer:
            raise LostPrelude
        return np.array(answer["trail"], float).reshape(-1, 3)

    def new_script_errors(self) -> list[str]:
        """Return the errors that the game's scripts have had since the last call."""
        return self._session.new_script_errors() if self._session else []

    def hang_up(self) -> None:
        """Make the request that another thread is waiting on end at once, as if the game had quit."""
        if session := self._session:
            session.hang_up()

    def collect_errors(self) -> None:
        """Note the script errors that the running Godot has printed."""
        if self._session:
            self.script_errors.update(dict.fromkeys(self._session.script_errors()))

    def _find_host(self) -> Boot | None:
        """Return how to start a level that has no player, if the game's main scene is told which level to hold."""
        host = self.ask("find_host", scene=self.project.scene)
        return Boot(host["scene"], property=host["property"]) if "property" in host else None

    def _stop(self) -> None:
        self.collect_errors()
        if self._session:
            self._session.__exit__(None, None, None)
            self._session = None

    def _take_facts(self, answer: Answer) -> None:
        if not answer.get("player"):
            cause = "no body in the scene looks like a player; name it in godot.player, or give godot.start"
            raise InputError(f"{self.project.path}: {cause}")
        self.facts = Facts(
            answer["player"],
            tuple(answer["players"]),
            vec(answer["size"]),
            vec(answer["foot"]),
            answer["max_slope"],
            tuple(answer["actions"]),
            answer["tick_rate"],
            answer["frame"],
            answer["is_first_person"],
            tuple(answer["mouse_scripts"]),
        )


def _events(answer: Answer, kind: str) -> tuple[Event, ...]:
    return tuple(Event(event["index"], event["tick"]) for event in answer["events"] if event["kind"] == kind)
