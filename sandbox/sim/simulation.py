"""A running level. It changes in two ways only: by a tick with its controls, and by an edit."""

from collections import deque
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
    """A level in play, with its world, its ledges and its characters."""

    def __init__(self, level: Level, rule: Rule = "solid", progress: Progress | None = None) -> None:
        self.moves = level.moves
        level = replace(level, settings=self._with_declared(level.settings))
        self.world = World(level.contents, live=True)
        self.poses = MoverPoses(self.world)
        self.edges = EdgeIndex(self.world, level.settings, rule, progress, isolated=True)
        self._pickups = Pickups()
        self._pickups.fill(level.markers)
        self._built_edges: EdgeIndex | None = None
        self._built_revisions: tuple[int, int] | None = None  # of the world and the edges that those are for
        self.tick = 0
        self.setup = level  # the level as edited, but for its bodies, which are in the world
        self.clips = {**bundled_clips(), **level.clips, **self.moves.clips}
        self._original = {body.id: body for body in level.contents}
        self._edited: Mapping[int, Body | None] = {}  # replaced, never changed: snapshots hold it
        self.open_ground = level.spawn or default_spawn(self._as_built(), level.settings)
        self.player = Character(
            "player",
            self.edges,
            self.clips,
            self.spawn,
            None,
            self.moves,
            self.poses,
            self._pickups,
            level.death_restarts,
        )
        self.entities = [self.player, *map(self._spawn_npc, level.npcs)]

    @property
    def settings(self) -> Settings:
        return self.setup.settings

    @property
    def flags(self) -> frozenset[str]:
        """The level's flags that are on."""
        return self.poses.state.logic.flags

    @property
    def spawn(self) -> Spawn:
        return self.setup.spawn or self.open_ground

    def level(self, at: Snapshot | None = None) -> Level:
        """Return the level as it is now, or as it was in a snapshot."""
        setup = at.setup if at else self.setup
        edited = at.edited if at else self._edited
        if not edited:
            return setup
        return setup.with_contents(_in_order({**self._original, **edited}))

    def built_edges(self) -> EdgeIndex:
        """Return the ledges of the level as it starts, as `edges` reports them."""
        if not self.world.movers:
            return self.edges
        if self._built_edges is None or self._built_revisions != (self.world.revision, self.edges.revision):
            self._built_edges = EdgeIndex(self._as_built(), self.settings, self.edges.rule)
            self._built_revisions = (self.world.revision, self.edges.revision)
        return self._built_edges

    def _as_built(self) -> World:
        """Return a world in which every mover is where it starts."""
        if not self.world.movers:
            return self.world
        return World(at_start(body for body in self.world.bodies.values() if not body.effect))

    def character(self, name: str, start: Spawn, brain: Brain | None = None) -> Character:
        """Return a new character in this level. It is not one of the entities, so it can be used to try things.

        One with no brain has movers and flags of its own, which start as they do at the first tick.
        """
        if brain:
            return Character(name, self.edges, self.clips, start, brain, self.moves, poses=self.poses)
        return Character(
            name,
            self.edges,
            self.clips,
            start,
            moves=self.moves,
            pickups=self._pickups,
            death_restarts=self.setup.death_restarts,
        )

    def script(self, controls: Iterable[Controls], start: Spawn | None = None) -> Script:
        """Return a script of these controls. It carries the settings, so that `run` needs only the level."""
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
        """Run the player's tick twice from the same state, and raise MoveError if the results differ.

        A user's move that reads a clock or a random number would spoil every rewind, so it is caught at once.
        """
        player = self.player
        before = player.save()
        player.tick(controls)
        first_result = player.save()
        first_state = player.state
        player.restore(before)
        player.tick(controls)
        if player.save() == first_result:
            return
        entries = self.moves.entries
        suspects = [entries[state.name] for state in (first_state, player.state) if state.name in entries]
        culprit = next(entry for entry in (*suspects, *entries.values()) if entry.place)
        raise MoveError(
            f"{culprit.place}: {culprit.state.name} did not replay the same way at tick {self.tick}; "
            "it may depend only on `me`, and not on a clock, random numbers or global variables"
        )

    def play(self, script: Script) -> Iterator[TraceLine]:
        """Run a script's inputs and edits, one tick for each line taken."""
        return play_script(script, self.settings, self.step, self.apply)

    def apply(self, edit: Edit) -> None:
        """Change the level. Characters are carried or pushed at once. Edges are re-clipped when next asked for."""
        before = (self.world.revision, self.edges.rule, self.settings)
        edited = self._edited
        if edit.remove or edit.put:
            edited = {**edited, **dict.fromkeys(edit.remove), **{body.id: body for body in edit.put}}
        self._become(self._setup_after(edit), edit.rule or self.edges.rule, edited)
        if before != (self.world.revision, self.edges.rule, self.settings):
            self.poses.note(replace(self.poses.state.logic, due=0.0))
            for entity in self.entities:
                follow_world(entity.machine)
        if edit.restart:
            self.poses.restore(MoverState())
        if edit.place:
            if edit.restart:
                self.player.data.controls = Controls()
            self.player.place(edit.place)

    def _setup_after(self, edit: Edit) -> Level:
        """Return the setup with all that an edit changes, apart from bodies."""
        setup = self.setup
        if edit.settings is not None:
            setup = replace(setup, settings=self._with_declared(edit.settings))
        if edit.spawn is not None:
            setup = replace(setup, spawn=edit.spawn)
        if edit.markers is not None:
            setup = replace(setup, markers=edit.markers)
        if edit.npcs is not None:
            setup = replace(setup, npcs=edit.npcs)
        if edit.dismissed is not None:
            setup = replace(setup, dismissed=edit.dismissed)
        return setup

    def inverse(self, edit: Edit) -> Edit:
        """Return the edit that would put the level back as it is now, after `edit`."""
        bodies = self.world.bodies
        body_ids = [*edit.remove, *(body.id for body in edit.put)]
        return Edit(
            put=tuple(bodies[body_id] for body_id in body_ids if body_id in bodies),
            remove=tuple(body_id for body_id in body_ids if body_id not in bodies),
            settings=None if edit.settings is None else self.settings,
            rule=None if edit.rule is None else self.edges.rule,
            spawn=None if edit.spawn is None else self.spawn,
            markers=None if edit.markers is None else self.setup.markers,
            npcs=None if edit.npcs is None else self.setup.npcs,
            dismissed=None if edit.dismissed is None else self.setup.dismissed,
        )

    def edit_toward(self, level: Level) -> Edit:
        """Return the edit that makes this level into another."""
        present = replace(self.level(), spawn=self.spawn)
        wanted = replace(level, spawn=level.spawn or self.open_ground)
        return edit_between(present, wanted)

    def snapshot(self) -> Snapshot:
        """Return the state from which `restore` can go on."""
        characters = tuple(entity.save() for entity in self.entities)
        return Snapshot(self.tick, self.setup, self.edges.rule, self._edited, characters)

    def restore(self, snapshot: Snapshot) -> None:
        """Go back, or forward, to a snapshot of this simulation."""
        self._become(snapshot.setup, snapshot.rule, snapshot.edited)
        self.tick = snapshot.tick
        for entity, state in zip(self.entities, snapshot.characters, strict=True):
            entity.restore(state)

    def _become(self, setup: Level, rule: Rule, edited: Mapping[int, Body | None]) -> None:
        """Bring the world, the ledges and the characters into line with a setup and its edited bodies."""
        if edited is not self._edited:
            body_ids = sorted({*edited, *self._edited})
            wanted = {body_id: edited.get(body_id, self._original.get(body_id)) for body_id in body_ids}
            removed = [body_id for body_id in body_ids if wanted[body_id] is None]
            self.world.change(_in_order(wanted), removed)
        old = self.setup
        self.setup = setup
        self._edited = edited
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
        """Return the settings, knowing of those that this simulation's moves declare."""
        if settings.declared == self.moves.settings:
            return settings
        return replace(settings, declared=self.moves.settings)

    def _spawn_npc(self, npc: Npc) -> Character:
        return self.character(npc.name, npc.spawn, Brain(npc))


def _in_order(bodies: Mapping[int, Body | None]) -> list[Body]:
    """Return the bodies that have not been removed, in the order of their ids."""
    ordered = (bodies[body_id] for body_id in sorted(bodies))
    return [body for body in ordered if body is not None]


def play_script(
    script: Script, settings: Settings, step: Callable[[Controls], TraceLine], apply: Callable[[Edit], None]
) -> Iterator[TraceLine]:
    """Feed a script's ticks and edits, in order, to whatever runs them."""
    if script.player or script.rule or script.start:
        apply(Edit(settings=settings.changed(script.player), rule=script.rule, place=script.start))
    pending = deque(script.edits)
    for tick, controls in enumerate(script.controls()):
        while pending:
            edit_tick, edit = pending[0]
            if edit_tick != tick:
                break
            pending.popleft()
            apply(edit)
        yield step(controls)
    for _, edit in pending:
        apply(edit)
