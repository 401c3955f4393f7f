"""The layout of the window and the user's answers, kept from one run to the next."""

import contextlib
from dataclasses import asdict, dataclass, field

from sandbox.errors import InputError
from sandbox.formats.files import write_file
from sandbox.formats.home import home
from sandbox.formats.json_document import FORMAT, dumps, read_json

SIZES = (0.0, 1.0, 1.25, 1.5, 2.0, 3.0)  # of the interface; at zero it follows the window's size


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

    @staticmethod
    def load() -> "Preferences":
        """Return the stored preferences, or the defaults if their file is missing or damaged."""
        try:
            fields = read_json(home() / "layout.json").members()
            hud, dock, timeline = (fields[name].flag() for name in ("hud", "dock", "timeline"))
            projects, keys = (
                fields[name].members() if name in fields else {} for name in ("godot_projects", "keys")
            )
            return Preferences(
                hud,
                dock,
                timeline,
                min(SIZES, key=lambda size: abs(size - fields["size"].number())),
                {folder: allowed.flag() for folder, allowed in projects.items()},
                {name: key.text() for name, key in keys.items()},
                fields["godot"].text() if "godot" in fields else "",
            )
        except (InputError, KeyError):
            return Preferences()

    def save(self) -> None:
        with contextlib.suppress(InputError, OSError):  # A layout is not worth an error.
            home().mkdir(parents=True, exist_ok=True)
            write_file(home() / "layout.json", dumps({"format": FORMAT, **asdict(self)}))
