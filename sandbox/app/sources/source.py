"""What the timeline, the HUD and the breakpoints ask of a source of ticks. No panel knows which source it has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pygame.event import Event

from sandbox.app.editor.session import EditSession
from sandbox.errors import InputError
from sandbox.formats.json_document import JsonNode
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import Bounds, Vec
from sandbox.level.model import Level
from sandbox.player.data import Controls
from sandbox.sim.breakpoints import TickNews
from sandbox.sim.character import Character
from sandbox.sim.game_log import Contact
from sandbox.sim.ignored_presses import IgnoredPress, presses_in
from sandbox.sim.tick_log import TickLog
from sandbox.view.hud import Readout
from sandbox.view.theme import Colour


@dataclass(frozen=True, slots=True)
class Ghost:
    """Another run of the same input."""

    first: int  # the tick at which its path begins
    path: Floats  # (N, 3)
    colour: Colour


@dataclass(frozen=True, slots=True)
class Mark:
    """A tick that the timeline points out."""

    tick: int
    words: str
    colour: Colour


@dataclass(frozen=True, slots=True)
class Tunable:
    """A value of the player's own that can be changed, after which the same input runs again."""

    label: str
    value: float | bool
    is_changed: bool
    change: Callable[[float | bool], object]


@dataclass(frozen=True)
class Sights:
    """What a source shows in the view at the present tick, besides the level and the player."""

    floor_normal: Vec | None = None
    contacts: Sequence[Contact] = ()
    forward: Vec | None = None  # the direction in which the forward key pushes, if that is not the view's
    collectables: Sequence[Vec] = ()
    roamers: Sequence[Bounds] = ()
    replaced_markers: frozenset[str] = frozenset()  # the sources of the level's markers that these stand for


class TickSource(ABC):
    """A player's run, which can be looked at tick by tick and played on.

    What only some sources have is empty by default.
    """

    log: TickLog
    conditions: Sequence[str]  # the fields of `Breakpoints` that it can set off
    plays_files_on_disk = (
        False  # Its ticks come from the level's own files as they are now, and not from the editor.
    )

    @property
    @abstractmethod
    def tick(self) -> int:
        """The tick that is shown."""

    @property
    @abstractmethod
    def tick_rate(self) -> float:
        """The number of ticks in a second."""

    @abstractmethod
    def seek(self, tick: int) -> None:
        """Show a tick of the log."""

    @abstractmethod
    def step(self, controls: Controls) -> bool:
        """Play a new tick after the one shown, in place of any that followed. Return whether it is there yet."""

    @abstractmethod
    def restart(self) -> None:
        """Put the player back at the start."""

    @abstractmethod
    def news(self) -> TickNews:
        """Return what happened in the tick that is shown."""

    @abstractmethod
    def readout(self) -> Readout:
        """Return what the HUD says of the player."""

    @abstractmethod
    def state_colour(self, state: str) -> Colour:
        """Return the colour of one of the log's states."""

    @abstractmethod
    def edited_ticks(self, first: int, last: int) -> Sequence[int]:
        """Return the ticks in a range at which the level was changed."""

    @abstractmethod
    def ghosts(self) -> Sequence[Ghost]:
        """Return the other runs that are shown beside this one."""

    @abstractmethod
    def recording_writer(self) -> Callable[[Path], str | None]:
        """Return a function that writes the run, as it is now, to a file, and returns any remark for the user."""

    @abstractmethod
    def adopt(self, session: EditSession) -> None:
        """Go on in a session whose level has been read again."""

    @abstractmethod
    def buttons(self) -> Sequence[str]:
        """Return the buttons that the player has, by their names in the log."""

    @abstractmethod
    def judge_press(self, tick: int, button: str) -> IgnoredPress | None:
        """Return a press of the log as ignored, if it is known to have done nothing."""

    def ignored_presses(self, first: int, last: int) -> list[IgnoredPress]:
        """Return the presses in a range of ticks that did nothing."""
        verdicts = (self.judge_press(tick, button) for tick, button in presses_in(self.log, first, last))
        return [press for press in verdicts if press]

    @property
    def in_the_past(self) -> bool:
        """Whether later ticks than the one that is shown have been played."""
        return self.tick < self.log.last

    @property
    def character(self) -> Character | None:
        """The player, if it is Ledgelab's own, whose state machine and controller can be looked into."""
        return None

    @property
    def busy_with(self) -> str:
        """What it is doing that keeps it from playing a tick just now, in a few words, or nothing."""
        return ""

    @property
    def is_steered(self) -> bool:
        """Whether any key is down that `take_event` took."""
        return False

    def take_event(self, event: Event) -> bool:
        """Take a key or a pad's event that works one of the player's own actions, and return whether it did."""
        return False

    def forget_taps(self) -> None:  # noqa: B027
        """Forget the game's keys that were pressed and let go while no tick was played."""

    def key_help(self) -> Sequence[tuple[str, str]]:
        """Return each of the player's own actions, with the keys that work it."""
        return ()

    def update(self) -> bool:
        """Take in what was done in the background. Return whether that added the tick that `step` asked for."""
        return False

    def take_halt(self) -> str:
        """Return, once, why play must stop at the tick that is shown."""
        return ""

    def take_pause(self) -> bool:
        """Return, once, whether there is something new to look at before play goes on."""
        return False

    def take_message(self) -> str:
        """Return, once, any news for the status bar."""
        return ""

    def catch_up(self) -> bool:
        """Take one short step of any work that can wait, and return whether there was one."""
        return False

    def marks(self) -> Sequence[Mark]:
        """Return the ticks that are to be pointed out."""
        return ()

    def announcement(self) -> str:
        """Return the words to show across the view at the present tick, if there are any."""
        return ""

    def sights(self) -> Sights:
        """Return what is to be drawn besides the level and the player."""
        return Sights()

    def watches(self) -> dict[str, bool]:
        """Return each of the player's variables that the HUD can show, with whether it does."""
        return {}

    def toggle_watch(self, name: str) -> None:  # noqa: B027
        """Show or hide one of the player's variables in the HUD."""

    def tunables(self) -> Sequence[Tunable]:
        """Return the values that the player's own scripts export."""
        return ()

    @property
    def is_comparing(self) -> bool | None:
        """Whether Ledgelab's character runs the same input as a ghost, or None if it is the player itself."""
        return None

    def toggle_comparing(self) -> None:  # noqa: B027
        """Turn the ghost of Ledgelab's character on or off."""

    def require_own_character(self, action: str) -> None:
        """Raise InputError, which names an action, unless the player is Ledgelab's own."""
        if not self.character:
            raise InputError(f"{action} needs Ledgelab's own character, so open the level without --live.")

    def play_script(self, root: JsonNode) -> None:
        """Play a script of a game's own input, from a fresh start."""
        raise InputError(f"{root.file}: a recording cannot play other input; open its level with --live")

    def refresh(self, say: Callable[[str], None]) -> None:  # noqa: B027
        """Find out again what depends on the level's files, which are being reloaded. It may take seconds."""

    def unfitted(self, level: Level) -> Level:
        """Return a level that is shown, as it is to be saved."""
        return level

    def fitted(self, level: Level) -> Level:
        """Return a level, which has just been read, as it is to be shown."""
        return level

    def take_changed_files(self, paths: Sequence[Path]) -> bool:
        """Deal with some of the level's files that have changed. Return False if it must be read again."""
        return False

    def close(self) -> None:  # noqa: B027
        """Stop whatever runs in the background."""
