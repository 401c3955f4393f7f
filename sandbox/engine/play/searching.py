"""The game's own player behind the explorer's seam, in a level that is held still."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sandbox.analysis.explore.seam import Abilities, Anchor, Carrier, Discovery, Fate, Leap, Outcome, Survey
from sandbox.engine.play.cast import Cast
from sandbox.engine.play.controls import Controls
from sandbox.engine.play.ducking import Duck, find_duck
from sandbox.engine.play.game import Restores, Run, RunningGame, Steering, ending_in
from sandbox.engine.play.moves import can_do_more, find_abilities
from sandbox.engine.play.restoring import check_restoring
from sandbox.engine.play.roles import Role
from sandbox.engine.play.touches import WATCH
from sandbox.engine.play.walls import WallMove, find_wall_moves
from sandbox.engine.session import Answer
from sandbox.errors import InputError
from sandbox.geometry.arrays import Floats, Mask
from sandbox.geometry.vec import Vec, bounds_of, grown, vec

_MARGIN = 40.0  # metres round the spawn and the things, within which ground is surveyed
_FALL_MARGIN = 2.5  # metres below the lowest ground at which a fall is given up
_LONGEST_FALL = 25.0  # metres below a leap's start and its aims, after which it is given up
_MOVED = 0.5  # metres by which a door must have moved
_COLLECTING = 0.3  # seconds for which the player is put on a thing, to collect it again
_DOOR_TIME = 2.5  # seconds that a door is given to open
_RESPAWN_TIME = 2.0  # seconds that a game is given to finish a respawn
_TELEPORT = 2.5  # metres in one tick, which no player moves by itself
_LEAST_MOVEMENT = 0.02  # metres


def _ignored_input(leap: Leap, outcome: Outcome) -> bool:
    """Return whether the player did not stir at all in a leap that had a run-up or pressed something."""
    had_input = bool(leap.flights[0].presses) or leap.start != leap.takeoff
    if not had_input or outcome.fate is not Fate.NONE or not len(outcome.trail):
        return False
    return bool(np.ptp(outcome.trail, axis=0).max() < _LEAST_MOVEMENT)


def _was_teleported(outcome: Outcome) -> bool:
    """Return whether the game put the player somewhere else during a leap."""
    strides = np.linalg.norm(np.diff(outcome.trail, axis=0), axis=1)
    return bool(strides.max(initial=0.0) > _TELEPORT)


class SearchedGame:
    """A player that may be put anywhere. Deaths and finishes are muted, and floors that crumble are frozen."""

    def __init__(self, game: RunningGame, controls: Controls, cast: Cast, prelude: Sequence[Answer] = ()) -> None:
        """Begin where the runs of input in `prelude` leave the player and the level."""
        self.prelude = prelude
        self._game = game
        self._controls = controls
        self._cast = cast
        self._collected: list[int] = []  # These must be got again after a new start.
        self._lifts = {part.index for part in cast.lifts()}
        self._refills = set(cast.refills())
        self._spent_refills: set[int] = set()  # A try has used these up, and they may not be back yet.
        self._measured_after = 0  # The abilities were last measured with this many things collected.
        self._wall_moves: list[WallMove] | None = None  # until they have been looked for
        self._duck: Duck | None = None
        game.restart()
        self._abilities = find_abilities(game, controls)
        self.restoring = check_restoring(game, self._abilities)
        self._tracks: dict[int, Floats] = {}
        self._begin()
        if prelude:
            self._measure_again()
        tracks = self._ask("track")["tracks"]
        self._tracks = {int(index): np.array(track) for index, track in tracks.items()}
        self._solids = self._list_solids()
        self.lowest = -math.inf

    @property
    def steering(self) -> Steering:
        """How the player is steered, which a proof must copy."""
        return self._game.steering

    @property
    def movers(self) -> list[int]:
        """The platforms that move by themselves."""
        return list(self._tracks)

    def abilities(self) -> Abilities:
        wall_techniques = tuple(move.technique for move in self._wall_moves or ())
        return replace(self._abilities, techniques=self._abilities.techniques + wall_techniques)

    def survey(self) -> Survey:
        cast = self._cast
        points = [self.spawn.point, *(goal.anchor.point for goal in cast.goals())]
        slope = math.radians(min(self._game.facts.max_slope or 35.0, 70.0))
        answer = self._ask(
            "survey",
            box=grown(bounds_of(points), _MARGIN),
            points=points,
            height=self._duck.height if self._duck else self._abilities.height,
            least_normal_y=math.cos(slope) - 0.01,
            steepest=math.tan(slope),
            movers=self.movers,
            may_appear=[
                part.index for member in cast.of(Role.NOTHING) for part in member.thing.parts if part.is_solid
            ],
            shunned=cast.indices(Role.DEATH, Role.FINISH, Role.TELEPORT, Role.LAUNCH) + sorted(self._lifts),
        )
        places = np.array(answer["places"], float).reshape(-1, 4)
        feet = places[:, :3]
        carriers = {}
        for index, carrier in answer["carriers"].items():
            to_local = np.array(carrier["to_local"]).reshape(4, 3).T
            carriers[int(index)] = Carrier(to_local, self._tracks[int(index)] - carrier["origin"])
        drops = [float(carrier.offsets[:, 1].min()) for carrier in carriers.values()]
        lowest_ground = float(feet[:, 1].min(initial=self.spawn.point[1])) + min([0.0, *drops])
        self.lowest = lowest_ground - _FALL_MARGIN
        links = np.array(answer["links"], np.int64).reshape(-1, 2)
        return Survey(answer["cell"], feet, places[:, 3].astype(np.int64), links, carriers)

    def are_clear(self, paths: Floats) -> Mask:
        return np.array(self._ask("are_clear", paths=paths.round(3).tolist(), movers=self.movers)["clear"], bool)

    def try_leap(self, leap: Leap) -> Outcome:
        """Play a leap. If the game has stopped answering to input, start the level again and play it once more."""
        outcome = self._play_leap(leap)
        if _ignored_input(leap, outcome):
            self._begin()
            outcome = self._play_leap(leap)
        return outcome

    def _play_leap(self, leap: Leap) -> Outcome:
        game = self._game
        rest = self.restoring.rest
        if any(flight.aid in self._spent_refills for flight in leap.flights):
            rest = max(rest, WATCH)  # Each was seen to come back within this time.
            self._spent_refills.clear()
        if rest:
            game.place(self.spawn, Restores.NOTHING)
            game.play([Run(rest)])
        if game.place(leap.start, Restores.PLAYER):
            self._begin()
            game.place(leap.start, Restores.PLAYER)
        heights = [aim.point[1] for flight in leap.flights for aim in flight.aims]
        lowest = max(self.lowest, min(leap.start.point[1], *heights) - _LONGEST_FALL)
        played = game.leap(leap, lowest, self._abilities.ground_brake, self.movers)
        touched = {touch.thing for touch in played.outcome.touches}
        self._spent_refills |= touched & self._refills
        if played.ending or touched & self._lifts:
            self._begin()
        elif _was_teleported(played.outcome):  # A script that has put the player back may still be at work.
            game.play([Run(_RESPAWN_TIME)])
        if played.outcome.end.carrier in {*self._lifts, *self._cast.all_indices(Role.CRUMBLE)}:
            return replace(played.outcome, is_grounded=False)  # It could not have stayed there.
        return played.outcome

    def note_collected(self, thing: int) -> bool:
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
        has_changed = solids.keys() != self._solids.keys() or any(
            math.dist(solids[index], old) > _MOVED for index, old in self._solids.items()
        )
        self._solids = solids
        has_gained = gives_ability and self._measure_again()
        return has_changed or has_gained

    def find_more_moves(self) -> Discovery | None:
        """Look once for ways up walls and under roofs, and after that for a move that a count has unlocked."""
        if self._wall_moves is None:
            self._wall_moves = find_wall_moves(self._game, self._abilities)
            self._duck = find_duck(self._game, self._abilities.spare_buttons)
            self._return_to_level()
            if self._duck:
                self._game.steer_by(replace(self.steering, duck=self._duck.button))
            if self._wall_moves or self._duck:
                return Discovery(frozenset())
        if len(self._collected) > self._measured_after and self._measure_again():
            return Discovery(frozenset(self._collected))
        return None

    def may_count(self, thing: int, openers: frozenset[int]) -> bool:
        members = self._cast.members
        if thing in openers:
            return True
        opens_alone = all(members[opener].kind.judgement.reaction.opened for opener in openers)
        counts = {key for opener in openers for key in members[opener].kind.judgement.kept}
        return not opens_alone and bool(counts & set(members[thing].kind.judgement.kept))

    def _measure_again(self) -> bool:
        """Measure the player with all that it has collected, and return whether it can do more than before."""
        self._game.place(self.spawn, Restores.PLAYER)
        abilities = find_abilities(self._game, self._controls)
        self._measured_after = len(self._collected)
        self._return_to_level()
        if not can_do_more(abilities, self._abilities):
            return False
        self._abilities = abilities
        return True

    def _return_to_level(self) -> None:
        """Take the test ground away, and save the player at the spawn."""
        game = self._game
        game.build([])
        if game.starts != self._start_count or game.place(self.spawn, Restores.NOTHING):
            self._begin()
        else:
            game.save_rest(self._kept_names())

    def _begin(self) -> None:
        """Start the level, hold it still, and collect again whatever had been collected."""
        game = self._game
        cast = self._cast
        if self.prelude:
            game.relaunch()
            game.recite(self.prelude)
        else:
            game.restart()
            game.ask("take_census")
        self._start_count = game.starts
        game.ask("look_out", targets=cast.lookout_targets(False), is_proving=False)
        self.spawn = self._come_down()
        self._hold_still()
        for thing in self._collected:
            button = cast.members[thing].kind.judgement.button
            buttons = [button] if button else []
            answer = game.ask("touch", index=thing, stay=round(_COLLECTING * game.rate), watch=1, buttons=buttons)
            if "ending" in answer and ending_in(answer):  # The last coin wins the game, so it is left where it is.
                self._collected.remove(thing)
                self._begin()
                return
        if self._collected:
            self._hold_still()  # A touch ends by unmuting all.
            game.place(self.spawn, Restores.NOTHING)
        game.save_rest(self._kept_names())

    def _hold_still(self) -> None:
        cast = self._cast
        self._game.ask(
            "hold_still",
            muted=cast.all_indices(Role.DEATH, Role.FINISH, Role.CRUMBLE, Role.CHECKPOINT, Role.UNSURE),
            frozen=cast.indices(Role.CRUMBLE),
            animation_paused=cast.indices(Role.COLLECTABLE),
            removed=cast.enemies() + cast.doors(),
        )

    def _ask(self, do: str, **request: object) -> Answer:
        """Send a request that the search cannot do without."""
        answer = self._game.ask(do, **request)
        if "ending" in answer:
            raise InputError(f"{self._game.project.path}: the game quit while its player stood still")
        return answer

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
