"""A question for the user, as plain data. Pushing one on the stack of modes asks it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from sandbox.formats.export.ledges import Export
from sandbox.view.ui import Action


@dataclass(frozen=True, slots=True)
class Choice:
    """One of a dialog's buttons. With no action, it only closes the dialog."""

    label: str
    action: Action | None = None


@dataclass(frozen=True, slots=True)
class PathPrompt:
    """A field for a path, over a list of the files that it could become."""

    offered: str  # the text that the field starts with
    take: Callable[[str], object]
    lists: Callable[[str], bool] | None = None  # which file names are listed, if not those of levels
    takes_drops: bool = False  # A file that is dropped on the window is the answer.


class Search(Enum):
    """A field for words, over a list of what they match."""

    COMMANDS = auto()


@dataclass
class ExportChoices:
    """What the user last chose in the Export dialog."""

    whole_level: bool = False  # or else only its ledges
    options: Export = field(default_factory=Export)
    axes: str = "ledgelab"  # They also apply to a trace that is opened in the window.


@dataclass
class Dialog:
    """A question that stops the clock until it is answered. Enter takes the first choice, and Escape none."""

    title: str
    text: str
    choices: Sequence[Choice] = ()
    prompt: PathPrompt | Search | None = None  # A dialog with a prompt brings its own buttons.
    export_choices: ExportChoices | None = None  # shown above the prompt
    reopen: Action | None = None  # It asks again, after a choice that changes the question.
    highlighted: int | None = None  # the row of the prompt's list that Enter takes
