"""A running level. It changes in two ways only: by a tick with its controls, and by an edit."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from sandbox.edges.index import EdgeIndex, Progress
from sandbox.edges.model import Rule
from sandbox.level.edit import Edit, edit_between
from sandbox.level.model import Level, Npc, Spawn
from sandbox.level.script import Script, runs_of
from sandbox.level.spawns import default_spawn
from sandbox.physics.body import Body, at_start
from sandbox.physics.mover_poses import MoverPoses, MoverState
from sandbox.physics.world import World
from sandbox.player.carrying import follow_world
from sandbox.player.clips import bundled_clips
from sandbox.player.data import Controls
from sandbox.player.moveset import MoveError
from sandbox.settings import Settings, all_values
from sandbox.sim.brains import Brain
from sandbox.sim.character import Character, CharacterState, TraceLine
from sandbox.sim.pickups import Pickups

_NOTHING_HELD = Controls()


@dataclass(frozen=True, slots=True)
class Snapshot:
    """Everything that decides the future. All of it is shared with other snapshots, but for the characters."""

    tick: int
    setup: Level
    rule: Rule
    edited: Mapping[int, Body | None]
    characters: tuple[CharacterState, ...]


class Simulation:
    def __init__(self, level: Level, rule: Rule = "solid", progress: Progress | None = None) -> None:
        self.moves = level.moves
        level = replace(level, settings=self._with_declared(level.settings))
        self.world = World(level.contents, live=True)
        self.poses = MoverPoses(self.world)
        self.edges = EdgeIndex(self.world, level.settings, rule, progress, isolated=True)
        self._pickups = Pickups()
        self._pickups.fill(level.markers)
        self._built: tuple[object, EdgeIndex] | None = None
        self.tick = 0
        self.setup = level  # the level as edited, but for its bodies, which are in the world
        self.clips = {**bundled_clips(), **level.clips, **self.moves.clips}
        self._original = {body.id: body for body in level.contents}
        self._edited: Mapping[int, Body | None] = {}  # replaced, never changed: snapshots hold it
        self.open_ground = level.spawn or default_spawn(self._as_built(), level.settings)
        self.player = Character(
            "player", self.edges, self.clips, self.spawn, None, self.moves, self.poses, self._pickups
        )
        self.entities = [self.player, *map(self._spawn_npc, level.npcs)]

    @property
    def settings(self) -> Settings:
        return self.setup.settings

    @property
    def flags(self) -> frozenset[str]:
        """Those that are on."""
        return self.poses.state.logic.flags

    @property
    def spawn(self) -> Spawn:
        return self.setup.spawn or self.open_ground

    def level(self, at: Snapshot | None = None) -> Level:
        """The level as it is now, or was in a snapshot."""
        setup, edited = (at.setup, at.edited) if at else (self.setup, self._edited)
        if not edited:
            return setup
        bodies = {**self._original, **edited}
        return setup.with_contents([body for number in sorted(bodies) if (body := bodies[number])])

    def built_edges(self) -> EdgeIndex:
        """The ledges of the level as it starts, as `edges` reports them."""
        if not self.world.movers:
            return self.edges
        if self._built is None or self._built[0] != (self.world.revision, self.edges.revision):
            index = EdgeIndex(self._as_built(), self.settings, self.edges.rule)
            self._built = (self.world.revision, self.edges.revision), index
        return self._built[1]

    def _as_built(self) -> World:
        solid = (body for body in self.world.bodies.values() if not body.effect)
        return World(at_start(solid)) if self.world.movers else self.world

    def character(self, name: str, start: Spawn, brain: Brain | None = None) -> Character:
        """A new character in this level. It is not one of the entities, so it can be used to try things.

        One with no brain has movers and flags of its own, which start as they do at the first tick.
        """
        poses, pickups = (self.poses, None) if brain else (None, self._pickups)
        return Character(name, self.edges, self.clips, start, brain, self.moves, poses, pickups)

    def script(self, controls: Iterable[Controls], start: Spawn | None = None) -> Script:
        """It carries the character's settings, so that `run` needs only the level."""
        return Script(runs_of(controls), start, all_values(self.settings), self.edges.rule, moves=self.moves.paths)

    def step(self, controls: Controls = _NOTHING_HELD) -> TraceLine:
        """Run one tick with these controls held by the player."""
        self.tick += 1
        if self.moves.sources:
            self._tick_twice(controls)
        else:
            self.player.tick(controls)
        for npc in self.entities[1:]:
            npc.tick(controls)
            npc.note_transition(self.tick)
        return self.player.trace(self.tick)

    def _tick_twice(self, controls: Controls) -> None:
        """A user's move may read a clock or a random number.

        That would spoil every rewind, so it is caught at once.
        """
        player, before = self.player, self.player.save()
        player.tick(controls)
        first, states = player.save(), [player.state]
        player.restore(before)
        player.tick(controls)
        if first != player.save():
            entries = [
                self.moves.entries[each.name] for each in (*states, player.state) if each.name in self.moves.entries
            ]
            entry = next(each for each in (*entries, *self.moves.entries.values()) if each.place)
            raise MoveError(
                f"{entry.place}: {entry.state.name} did not replay the same way at tick {self.tick}; "
                "it may depend only on `me`, and not on a clock, random numbers or global variables"
            )

    def play(self, script: Script) -> Iterator[TraceLine]:
        """Run a script's inputs and edits, one tick for each line taken."""
        return play_script(script, self.settings, self.step, self.apply)

    def apply(self, edit: Edit) -> None:
        """Change the level. Characters are carried or pushed at once. Edges are re-clipped when next asked for."""
        before = (self.world.revision, self.edges.rule, self.settings)
        bodies = {**dict.fromkeys(edit.remove), **{body.id: body for body in edit.put}}
        given = {
            "settings": edit.settings and self._with_declared(edit.settings),
            "spawn": edit.spawn,
            "markers": edit.markers,
            "npcs": edit.npcs,
            "dismissed": edit.dismissed,
        }
        given = {name: value for name, value in given.items() if value is not None}
        setup = replace(self.setup, **given) if given else self.setup  # type: ignore[arg-type]
        self._become(setup, edit.rule or self.edges.rule, {**self._edited, **bodies} if bodies else self._edited)
        if before != (self.world.revision, self.edges.rule, self.settings):
            self.poses.note(replace(self.poses.state.logic, due=0.0))
            for entity in self.entities:
                follow_world(entity.machine)
        if edit.restart:
            self.poses.restore(MoverState())
        if edit.place:
            self.player.data.controls = Controls() if edit.restart else self.player.data.controls
            self.player.place(edit.place)

    def inverse(self, edit: Edit) -> Edit:
        """The edit that would put the level back as it is now, after `edit`."""
        ids = [*edit.remove, *(body.id for body in edit.put)]
        return Edit(
            tuple(self.world.bodies[number] for number in ids if number in self.world.bodies),
            tuple(number for number in ids if number not in self.world.bodies),
            edit.settings and self.settings,
            edit.rule and self.edges.rule,
            edit.spawn and self.spawn,
            None if edit.markers is None else self.setup.markers,
            None if edit.npcs is None else self.setup.npcs,
            dismissed=None if edit.dismissed is None else self.setup.dismissed,
        )

    def edit_toward(self, level: Level) -> Edit:
        """The edit that makes this level into another."""
        return edit_between(
            replace(self.level(), spawn=self.spawn), replace(level, spawn=level.spawn or self.open_ground)
        )

    def snapshot(self) -> Snapshot:
        characters = tuple(entity.save() for entity in self.entities)
        return Snapshot(self.tick, self.setup, self.edges.rule, self._edited, characters)

    def restore(self, snapshot: Snapshot) -> None:
        self._become(snapshot.setup, snapshot.rule, snapshot.edited)
        self.tick = snapshot.tick
        for entity, state in zip(self.entities, snapshot.characters, strict=True):
            entity.restore(state)

    def _become(self, setup: Level, rule: Rule, edited: Mapping[int, Body | None]) -> None:
        if edited is not self._edited:
            wanted = {number: edited.get(number, self._original.get(number)) for number in {*edited, *self._edited}}
            put = [body for number in sorted(wanted) if (body := wanted[number])]
            self.world.change(put, [number for number in sorted(wanted) if not wanted[number]])
        old, self.setup, self._edited = self.setup, setup, edited
        if setup.settings != old.settings or rule != self.edges.rule:
            self.edges.configure(setup.settings, rule)
            for entity in self.entities:
                entity.kcc.configure(setup.settings)
                entity.equip()
        if setup.markers is not old.markers:
            self._pickups.fill(setup.markers)
        if setup.npcs != old.npcs:
            living = dict(zip(old.npcs, self.entities[1:]))
            self.entities[1:] = [living.pop(npc) if npc in living else self._spawn_npc(npc) for npc in setup.npcs]
        self.player.spawn = self.spawn

    def _with_declared(self, settings: Settings) -> Settings:
        return (
            settings
            if settings.declared == self.moves.settings
            else replace(settings, declared=self.moves.settings)
        )

    def _spawn_npc(self, npc: Npc) -> Character:
        return self.character(npc.name, npc.spawn, Brain(npc))


def play_script(
    script: Script, settings: Settings, step: Callable[[Controls], TraceLine], apply: Callable[[Edit], None]
) -> Iterator[TraceLine]:
    """Feed a script's ticks and edits, in order, to whatever runs them."""
    if script.player or script.rule or script.start:
        apply(Edit(settings=settings.changed(script.player), rule=script.rule, place=script.start))
    edits = list(reversed(script.edits))
    for tick, controls in enumerate(script.controls()):
        while edits and edits[-1][0] == tick:
            apply(edits.pop()[1])
        yield step(controls)
    while edits:
        apply(edits.pop()[1])
