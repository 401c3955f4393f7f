"""What the user has chosen to see: the overlays in the view, and the tab of the right dock."""

from dataclasses import dataclass, field
from enum import Enum

from sandbox.view.edge_lines import EdgeOptions


class Tab(Enum):
    """A tab of the right dock. Its value is its name on the command line."""

    INSPECT = "inspect"
    SETTINGS = "settings"
    DEBUG = "debug"
    FINDINGS = "findings"
    OUTLINER = "outliner"
    IMPORT = "import"


@dataclass
class Switches:
    """The switches that decide what is drawn over the level and beside it."""

    tab: Tab = Tab.INSPECT
    edges: EdgeOptions = field(default_factory=EdgeOptions)
    kcc: bool = False
    capsule: bool = False
    trail: bool = False
    jump: bool = False
    grid: bool = True
    legend: bool = True
    bots: bool = True
    no_roofs: bool = True
    polish: bool = True  # shadows and smooth lines
    first_steps: bool = True  # while any is left to try
    grades: frozenset[str] = frozenset()  # of the jumps that are drawn though no route takes them
