"""What the text reader cannot be sure of, as one warning for each kind."""

from collections import defaultdict


class Doubts:
    def __init__(self) -> None:
        self._kinds: dict[str, dict[tuple[str, str], str]] = defaultdict(dict)
        self.lost_solid = ""  # the first thing that was skipped and may be solid

    def note(self, place: str, subject: str, cause: str, kind: str = "") -> None:
        self._kinds[kind or cause][place, subject] = cause

    def skip(self, place: str, name: str, cause: str, *, may_be_solid: bool, kind: str = "") -> None:
        self.note(place, f"skipped {name}", cause, kind)
        self.lost_solid = self.lost_solid or f"{place}: skipped {name}: {cause}" * may_be_solid

    def warnings(self) -> list[str]:
        found = []
        for listed in self._kinds.values():
            (place, subject), cause = next(iter(listed.items()))
            more = f" and {len(listed) - 1:,} more like it" * (len(listed) > 1)
            found.append(f"{place}: {subject}{more}: {cause}; --engine reads the scene as Godot does")
        return found
