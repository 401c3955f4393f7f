"""The layout of the window and the user's answers, kept from one run to the next."""

import contextlib
from dataclasses import asdict, dataclass, field
from enum import StrEnum

from sandbox.errors import InputError
from sandbox.formats.files import write_file
from sandbox.formats.home import home
from sandbox.formats.json_document import FORMAT, dumps, read_json

SIZES = (0.0, 1.0, 1.25, 1.5, 2.0, 3.0)  # of the interface; at zero it suits the desktop


class FirstStep(StrEnum):
    """Something that a new user is asked to try."""

    DRAG = "drag"
    RUN = "run"
    JUMP = "jump"
    STEP = "step"


@dataclass
class Preferences:
    """The choices that the window remembers between runs."""

    hud: bool = True
    dock: bool = True
    timeline: bool = True
    size: float = 0.0
    godot_projects: dict[str, bool] = field(default_factory=dict)  # whether each one's scripts may run
    keys: dict[str, str] = field(default_factory=dict)  # the commands and controls that have been rebound
    godot: str = ""  # the program that the user chose
    tried: frozenset[FirstStep] = frozenset()

    @staticmethod
    def load() -> "Preferences":
        """Return the stored preferences, or the defaults if their file is missing or damaged."""
        try:
            fields = read_json(home() / "layout.json").members()
            hud, dock, timeline = (fields[name].flag() for name in ("hud", "dock", "timeline"))
            projects, keys = (
                fields[name].members() if name in fields else {} for name in ("godot_projects", "keys")
            )
            tried = {item.text() for item in fields["tried"].items(len(FirstStep))} if "tried" in fields else set()
            return Preferences(
                hud,
                dock,
                timeline,
                min(SIZES, key=lambda size: abs(size - fields["size"].number())),
                {folder: allowed.flag() for folder, allowed in projects.items()},
                {name: key.text() for name, key in keys.items()},
                fields["godot"].text() if "godot" in fields else "",
                frozenset(step for step in FirstStep if step in tried),
            )
        except (InputError, KeyError):
            return Preferences()

    def note_tried(self, *steps: FirstStep) -> None:
        """Remember that the user has done these."""
        if not self.tried.issuperset(steps):
            self.tried = self.tried.union(steps)
            self.save()

    def save(self) -> None:
        with contextlib.suppress(InputError, OSError):  # A layout is not worth an error.
            home().mkdir(parents=True, exist_ok=True)
            write_file(
                home() / "layout.json",
                dumps({"format": FORMAT, **asdict(self), "tried": sorted(map(str, self.tried))}),
            )
