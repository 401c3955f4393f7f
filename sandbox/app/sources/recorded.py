"""A real game's play as a source of ticks. Looking at it needs no Godot."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

from sandbox.app.editor.session import EditSession
from sandbox.app.sources.comparison import PARTED, Comparison
from sandbox.app.sources.puppetry import (
    bodies_by_platform,
    carried,
    fitted_level,
    node_of,
    pose_figure,
    without_stand_in_motions,
)
from sandbox.app.sources.source import Ghost, Mark, Sights, TickSource
from sandbox.formats.native.game_recording import GameRecording, save_game_recording
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import Bounds, add, centre_of, from_heading, show, sub, vec
from sandbox.level.model import Level
from sandbox.player.data import Controls
from sandbox.sim.breakpoints import TickNews
from sandbox.sim.game_log import GameLog, PropKind
from sandbox.sim.ignored_presses import IgnoredPress, judge_game_jump
from sandbox.view import theme
from sandbox.view.hud import Readout, Row, motion_rows

_MOST_BUTTONS = 5  # beside Jump, that the timeline has room for
_LONGEST_STRIDE = 2.5  # metres in one tick, across which the figure is not drawn gliding


class RecordedSource(TickSource):
    """The ticks of a play that has ended. A live game builds on it."""

    conditions = ("ignored_press", "leaving_ground", "died", "teleported", "launched", "collected", "finished")

    def __init__(self, play: GameLog, project: Path) -> None:
        self._play = play
        self._project = project
        self.log = play.log
        self._tick = 0
        self._halt = ""
        self._watched: set[str] = set()
        self._old_run: Ghost | None = None
        self._comparison: Comparison | None = None
        self._compared_revision = 0  # of the level, when the comparison began

    def fitted(self, level: Level) -> Level:
        return fitted_level(level, self._play.setup)

    def unfitted(self, level: Level) -> Level:
        return without_stand_in_motions(level)

    def adopt(self, session: EditSession) -> None:
        self._session = session
        self._show_new_play()

    @property
    def tick(self) -> int:
        return self._tick

    @property
    def tick_rate(self) -> float:
        return self._play.setup.tick_rate

    def seek(self, tick: int) -> None:
        previous_tick = self._tick
        self._tick = max(0, min(tick, self.log.last))
        self._show()
        if self._tick == previous_tick + 1:
            self._halt_on_errors()

    def step(self, controls: Controls) -> bool:
        """Go on to the next tick that was recorded, since no other can be played."""
        if not self.in_the_past:
            self._halt = "The recording ends here."
            return False
        self.seek(self._tick + 1)
        return True

    def restart(self) -> None:
        self.seek(0)

    def update(self) -> bool:
        self._show_platforms()  # One may be in the middle of a drag.
        return False

    def take_halt(self) -> str:
        halt = self._halt
        self._halt = ""
        return halt

    def news(self) -> TickNews:
        log = self.log
        line = log.line(self._tick)
        count = log.transitions_by(self._tick)
        has_changed_state = count > log.transitions_by(self._tick - 1)
        transition = log.transitions[count - 1][1] if has_changed_state else None
        has_left_ground = log.line(max(self._tick - 1, 0)).grounded and not line.grounded
        return TickNews(self._tick, line.state, transition, line.event, has_left_ground)

    def readout(self) -> Readout:
        play = self._play
        line = self.log.line(self._tick)
        floor_normal, _ = play.contacts_at(self._tick)
        earlier_actions = dict(play.held(max(self._tick - 1, 0)).actions)
        actions = sorted(dict(play.held(self._tick).actions), key=lambda action: action in play.setup.directions)
        is_new_press = any(action not in earlier_actions for action in actions)
        rows = motion_rows(line.hv, line.vv, line.ts)
        details = [
            Row("floor", show(floor_normal) if floor_normal else "none", tip="The normal of the floor."),
            Row("held", ", ".join(actions) or "nothing", theme.AMBER if is_new_press else theme.TEXT),
            Row("position", show(line.position)),
            Row("tick", str(self._tick)),
        ]
        for name in sorted(self._watched & play.variables.keys()):
            rows.append(Row(name, play.variables[name].at(self._tick), theme.YELLOW))
        name = play.setup.player.rpartition("/")[2]
        return Readout(name, line.state, self.state_colour(line.state), rows, details, warning=line.event)

    def buttons(self) -> Sequence[str]:
        others = {button for held in self.log.button_sets for button in Controls((0.0, 0.0), *held).others}
        return ["jump", *sorted(others - {"jump"})[:_MOST_BUTTONS]]

    def judge_press(self, tick: int, button: str) -> IgnoredPress | None:
        return judge_game_jump(self.log, tick, self.tick_rate) if button == "jump" else None

    def state_colour(self, state: str) -> theme.Colour:
        return theme.nth_state_colour(self.log.states.index(state))

    def edited_ticks(self, first: int, last: int) -> Sequence[int]:
        return [shift.tick for shift in self._play.shifts if first <= shift.tick <= last]

    def ghosts(self) -> Sequence[Ghost]:
        ghosts = [self._old_run] if self._old_run else []
        if self._comparison:
            ghosts.append(Ghost(0, self._comparison.path, theme.PINK))
        return ghosts

    def marks(self) -> Sequence[Mark]:
        marks = [Mark(tick, f"A script failed: {error}", theme.RED) for tick, error in self._play.errors]
        parting_tick = self._comparison.parting_tick if self._comparison else None
        if parting_tick is not None:
            words = f"Tick {parting_tick}: Ledgelab's character is first over {PARTED:g} m from the game's player"
            marks.append(Mark(parting_tick, words, theme.PINK))
        return marks

    def sights(self) -> Sights:
        play = self._play
        floor_normal, contacts = play.contacts_at(self._tick)
        (forward,) = play.forward.at(self._tick)
        collectables = [centre_of(box) for box in self._boxes_of(PropKind.COLLECTABLE)]
        nodes = [prop.node for prop in play.setup.props if prop.kind is PropKind.COLLECTABLE]
        # A marker is the collectable's area, or the small scene that holds it.
        sources = frozenset(f"node {path}" for node in nodes for path in (node, node.rpartition("/")[0]))
        roamers = self._boxes_of(PropKind.ROAMER)
        return Sights(floor_normal, contacts, from_heading(math.radians(forward)), collectables, roamers, sources)

    def watches(self) -> dict[str, bool]:
        return {name: name in self._watched for name in self._play.variables}

    def toggle_watch(self, name: str) -> None:
        self._watched ^= {name}

    @property
    def is_comparing(self) -> bool:
        return self._comparison is not None

    def toggle_comparing(self) -> None:
        if self._comparison:
            self._comparison = None
        else:
            self._begin_comparison()

    def catch_up(self) -> bool:
        if not self._comparison:
            return False
        if self._compared_revision != self._session.history.revision:
            self._begin_comparison()
        return self._comparison.step()

    def recording_writer(self) -> Callable[[Path], str | None]:
        recording = GameRecording(self._session.level, self._play, self._project)

        def write(path: Path) -> str | None:
            copy = save_game_recording(recording, path)
            return f"It held other input, which is kept as {copy.name}." if copy else None

        return write

    def _begin_comparison(self) -> None:
        self._comparison = Comparison(self._session.sim, self._play)
        self._compared_revision = self._session.history.revision

    def _show_new_play(self) -> None:
        """Show the present tick, after the play or the level has been replaced."""
        self._platforms = bodies_by_platform(self._session.sim.world.bodies.values(), self._play.setup.props)
        if self._comparison:
            self._begin_comparison()
        self._show()

    def _halt_on_errors(self) -> None:
        errors = [error for tick, error in self._play.errors if tick == self._tick]
        if errors:
            self._halt = f"A script failed at tick {self._tick}: {errors[0]}"

    def _show(self) -> None:
        """Put the figure and the platforms where they were at the present tick."""
        line = self.log.line(self._tick)
        previous_foot = self.log.line(max(self._tick - 1, 0)).position
        if max(map(abs, sub(line.position, previous_foot))) > _LONGEST_STRIDE:
            previous_foot = line.position
        pose_figure(self._session.sim.player, line, previous_foot, self.log.time(self._tick))
        self._show_platforms()

    def _show_platforms(self) -> None:
        sim = self._session.sim
        transforms: dict[int, Transform | None] = {}
        for prop, bodies in self._platforms.items():
            pose = self._play.poses[prop.node].at(self._tick)
            for body in bodies:
                if body.id in sim.world.movers:
                    transforms[body.id] = carried(self._start_of(body.id), prop.pose, pose) if pose else None
        sim.poses.dictate(transforms)

    def _start_of(self, number: int) -> Transform:
        """Return where a platform's body is built, less any drag that the game's own pose of it already holds."""
        body = self._session.sim.world.bodies[number]
        shifts = [shift for shift in self._play.shifts if shift.tick < self._tick and shift.node == node_of(body)]
        if not shifts:
            return body.transform
        pitch, yaw, roll = body.transform.rotation
        return Transform(sub(body.transform.position, shifts[-1].offset), (pitch, yaw - shifts[-1].yaw, roll))

    def _boxes_of(self, kind: PropKind) -> list[Bounds]:
        """Return the box round each prop of a kind that is there at the present tick."""
        boxes = []
        for prop in self._play.setup.props:
            pose = self._play.poses[prop.node].at(self._tick) if prop.kind is kind else ()
            if pose:
                offset = sub(vec(pose[:3]), vec(prop.pose[:3]))
                boxes.append((*add(vec(prop.box[:3]), offset), *add(vec(prop.box[3:]), offset)))
        return boxes
