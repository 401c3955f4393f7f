"""The game's own player behind the explorer's seam, in a level that is held still."""

import math
from dataclasses import asdict, replace

import numpy as np

from sandbox.analysis.explore.seam import Abilities, Anchor, Carrier, Leap, Outcome, Survey
from sandbox.engine.play.cast import Cast
from sandbox.engine.play.controls import Controls
from sandbox.engine.play.game import Restores, Run, RunningGame
from sandbox.engine.play.moves import find_abilities
from sandbox.engine.play.roles import Role
from sandbox.geometry.arrays import Floats
from sandbox.geometry.vec import Vec, bounds_of, grown, vec

PATIENCE = 40.0  # seconds for which a moving platform is waited for
_MARGIN = 40.0  # metres round the spawn and the things, within which ground is surveyed
_FALL_MARGIN = 2.5  # metres below the lowest ground at which a fall is given up
_DOOR_TIME = 2.5  # seconds that a door is given to open


class SearchedGame:
    """A player that may be put anywhere. Deaths and finishes are muted, and floors that crumble are frozen."""

    def __init__(self, game: RunningGame, controls: Controls, cast: Cast) -> None:
        self._game = game
        self._controls = controls
        self._cast = cast
        self._openers: list[int] = []  # that must be got again after a new start
        self._collected: list[int] = []
        game.restart()
        self._abilities = find_abilities(game, controls)
        self._tracks: dict[int, Floats] = {}
        self._begin()
        tracks = game.ask("track")["tracks"]
        self._tracks = {int(index): np.array(track) for index, track in tracks.items()}
        self._solids = self._list_solids()
        self.lowest = -math.inf

    def abilities(self) -> Abilities:
        return self._abilities

    def survey(self) -> Survey:
        game = self._game
        cast = self._cast
        goals = [goal.anchor.point for goal in cast.goals()]
        slope = math.radians(min(game.facts.max_slope or 35.0, 70.0))
        answer = game.ask(
            "survey",
            box=grown(bounds_of([self.spawn.point, *goals]), _MARGIN),
            least_normal_y=math.cos(slope) - 0.01,
            steepest=math.tan(slope),
            movers=list(self._tracks),
            shunned=cast.indices(Role.DEATH, Role.FINISH, Role.TELEPORT, Role.LAUNCH),
        )
        cell = answer["cell"]
        places = np.array(answer["places"], float).reshape(-1, 4)
        feet = np.column_stack(((places[:, 0] + 0.5) * cell, places[:, 2], (places[:, 1] + 0.5) * cell))
        carriers = {}
        for index, carrier in answer["carriers"].items():
            to_local = np.array(carrier["to_local"]).reshape(4, 3).T
            carriers[int(index)] = Carrier(to_local, self._tracks[int(index)] - carrier["origin"])
        drops = [float(carrier.offsets[:, 1].min()) for carrier in carriers.values()]
        lowest_ground = float(feet[:, 1].min(initial=self.spawn.point[1])) + min([0.0, *drops])
        self.lowest = lowest_ground - _FALL_MARGIN
        links = np.array(answer["links"], np.int64).reshape(-1, 2)
        return Survey(cell, feet, places[:, 3].astype(np.int64), links, carriers)

    def try_leap(self, leap: Leap) -> Outcome:
        game = self._game
        if game.place(leap.start, Restores.PLAYER):
            self._begin()
            game.place(leap.start, Restores.PLAYER)
        heights = [aim.point[1] for flight in leap.flights for aim in flight.aims]
        lowest = max(self.lowest, min(leap.start.point[1], *heights) - 25.0)
        brake = self._abilities.ground_brake
        played = game.pilot("leap", **asdict(leap), brake=brake, patience=PATIENCE, lowest=lowest)
        if played.ending:
            self._begin()
        if played.outcome.end.carrier in self._cast.all_indices(Role.CRUMBLE):
            return replace(played.outcome, is_grounded=False)  # It could not have stayed there.
        return played.outcome

    def has_opened_way(self, thing: int) -> bool:
        kind = self._cast.members[thing].kind
        if kind.role is Role.FINISH:
            return False
        self._collected.append(thing)
        reaction = kind.judgement.reaction
        gives_ability = any(change.new is True for change in reaction.changes.values())
        game = self._game
        game.place(self.spawn, Restores.PLAYER)
        if reaction.opened:
            game.play([Run(_DOOR_TIME)])
        solids = self._list_solids()
        has_changed = any(
            math.dist(solids.get(index, (math.inf,) * 3), old) > 0.5 for index, old in self._solids.items()
        )
        has_changed = has_changed or bool(solids.keys() - self._solids.keys())
        self._solids = solids
        if not (has_changed or gives_ability):
            return False
        self._openers = list(self._collected)
        if gives_ability:
            self._abilities = find_abilities(game, self._controls)
            game.build([])
            game.place(self.spawn, Restores.NOTHING)
            game.save_rest(self._kept_names())
        return True

    def may_count(self, thing: int, openers: frozenset[int]) -> bool:
        members = self._cast.members
        if thing in openers:
            return True
        opens_alone = all(members[opener].kind.judgement.reaction.opened for opener in openers)
        counts = {key for opener in openers for key in members[opener].kind.judgement.kept}
        return not opens_alone and bool(counts & set(members[thing].kind.judgement.kept))

    def _begin(self) -> None:
        """Start the level, hold it still, and open again whatever had been opened."""
        game = self._game
        cast = self._cast
        game.restart()
        game.ask("take_census")
        game.ask("look_out", targets=cast.lookout_targets(False), is_proving=False)
        self.spawn = self._come_down()
        game.ask(
            "hold_still",
            muted=cast.all_indices(Role.DEATH, Role.FINISH, Role.CRUMBLE, Role.CHECKPOINT, Role.UNSURE),
            frozen=cast.indices(Role.CRUMBLE),
            removed=cast.roamers(),
        )
        game.save_rest(self._kept_names())
        for thing in self._openers:
            game.ask("touch", index=thing, stay=round(0.3 * game.rate), watch=1)

    def _come_down(self) -> Anchor:
        """Return where the player first stands, since many start in the air."""
        outcome = self._game.pilot("idle", ticks=1, lowest=-1e9).outcome
        for _ in range(20):
            if outcome.is_grounded:
                break
            outcome = self._game.pilot("idle", ticks=round(0.25 * self._game.rate), lowest=-1e9).outcome
        return outcome.end

    def _kept_names(self) -> list[str]:
        """Return the player's variables that hold what it has collected."""
        keys = [key for member in self._cast.of(Role.COLLECTABLE) for key in member.kind.judgement.reaction.changes]
        return sorted({key.partition(":")[2].partition("/")[0] for key in keys if key.startswith("player")})

    def _list_solids(self) -> dict[int, Vec]:
        """Return the place of each solid body that would stay put if nothing were collected."""
        cast = self._cast
        restless = {*self._tracks, *cast.all_indices(Role.CRUMBLE, Role.COLLECTABLE, Role.DEATH)}
        restless |= {
            part.index for member in cast.members.values() for part in member.thing.parts if part.is_character
        }
        places = self._game.ask("list_solids").get("places", {})
        return {int(index): vec(place) for index, place in places.items() if int(index) not in restless}
