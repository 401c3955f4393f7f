"""Judges what a thing is from what the game did when the player touched it. Names are only ever a tie-break."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import PurePosixPath

from sandbox.engine.play.game import EndingKind
from sandbox.engine.play.things import Part, Thing
from sandbox.engine.play.touches import Change, Reaction
from sandbox.engine.play.wording import names_health, names_talk, says_defeat, says_victory, words_of
from sandbox.geometry.vec import Bounds, Vec, grown, horizontal_distance, touching, vec

_SAME_PLACE = 3.0  # metres
_LEAST_RIDE = 1.0  # metres


class Role(Enum):
    """What a kind of thing is, from the weightiest to the least. A thing with several parts gets the first."""

    DEATH = "death"
    FINISH = "finish"
    COLLECTABLE = "collectable"
    UNSURE = "unsure"
    CRUMBLE = "crumble"
    TELEPORT = "teleport"
    LAUNCH = "launch"
    CHECKPOINT = "checkpoint"
    SWITCH = "switch"
    NOTHING = "nothing"


@dataclass(frozen=True)
class Judgement:
    """A role, with its evidence in a few words."""

    role: Role
    evidence: str
    reaction: Reaction = field(default_factory=Reaction)
    kept: tuple[str, ...] = ()  # the values that the game keeps for a collectable
    button: str = ""  # that must be pressed there
    is_door: bool = False  # It opens when the player walks into it, and presses the button if there is one.
    needs_all: bool = False  # It acts only once all has been collected.

    @property
    def is_lift(self) -> bool:
        """Whether it is a platform that sets off when it is stood on."""
        return self.role is Role.NOTHING and self.reaction.carried > _LEAST_RIDE

    @property
    def hurts(self) -> bool:
        """Whether a touch cost the player something, and did not kill it."""
        return self.role is not Role.DEATH and bool(_losses(self.reaction))

    @property
    def signs(self) -> tuple[str, ...]:
        """How a proof knows that the game has taken the thing. Going or hiding outranks a changed flag."""
        signs = self.reaction.lasting_signs
        if "gone" in signs or "hidden" in signs:
            return "gone", "hidden"
        return signs


def judge(thing: Thing, part: Part, reaction: Reaction, fall: Reaction, spawn: Vec) -> Judgement:
    """Judge one part of a thing. `fall` is what the game does when the player falls out of the level."""
    if reaction.ending:
        role, evidence = _judge_ending(thing, reaction, fall)
        return Judgement(role, evidence, reaction)
    if reaction.moved_to:
        role, evidence = _judge_return(reaction.moved_to, fall, spawn)
        return Judgement(role, evidence, reaction)
    if judgement := _judge_by_screen(reaction):
        return judgement
    has_gone = _has_gone(reaction)
    was_taken = has_gone and counts_raised(reaction)
    wounds = [key for key in _losses(reaction) if names_health(_name_of(key))]
    if wounds and not was_taken:
        wound = describe_change(wounds[0], reaction.changes[wounds[0]])
        return Judgement(Role.NOTHING, f"it hurts, since {wound}, but it was not seen to kill", reaction)
    is_alive = any(other.is_character for other in thing.parts)
    if reaction.carried > _LEAST_RIDE and not (is_alive or has_gone):
        return Judgement(
            Role.NOTHING, f"it carries the player {reaction.carried:.1f} m when it is stood on", reaction
        )
    reaction = replace(reaction, carried=0.0)
    if reaction.sunk_after is not None:
        return Judgement(Role.CRUMBLE, f"it gave way after {reaction.sunk_after:.1f} s", reaction)
    return _judge_by_saved_values(thing, part, reaction)


def _has_gone(reaction: Reaction) -> bool:
    return "gone" in reaction.lasting_signs or "hidden" in reaction.lasting_signs


def _screen_of(reaction: Reaction) -> list[str]:
    """Return the texts that came onto the screen, and the names of the nodes that hold them."""
    return [*reaction.texts.values(), *(" ".join(path.split("/")[-3:]) for path in reaction.texts)]


def _judge_by_screen(reaction: Reaction) -> Judgement | None:
    """Judge a thing after which the game went on, if words of victory or defeat came onto the screen."""
    is_victory = says_victory(_screen_of(reaction))
    is_defeat = says_defeat(_screen_of(reaction))
    was_taken = _has_gone(reaction) and counts_raised(reaction)
    evidence = f"the screen says {_quoted(reaction)}"
    if is_defeat and was_taken:
        return Judgement(Role.UNSURE, f"it went and was counted, but {evidence}", reaction)
    if is_defeat:
        return Judgement(Role.UNSURE if is_victory else Role.DEATH, evidence, reaction)
    if is_victory and "gone" not in reaction.lasting_signs and not was_taken:
        return Judgement(Role.FINISH, evidence, reaction)
    return None


def _judge_ending(thing: Thing, reaction: Reaction, fall: Reaction) -> tuple[Role, str]:
    kind = reaction.ending.kind
    if kind is EndingKind.SWAPPED:
        return Role.FINISH, "another level took this one's place"
    if kind is EndingKind.QUIT:
        return Role.UNSURE, "the game quit"
    if kind is EndingKind.LEFT:
        return _judge_leaving(thing, reaction, fall)
    if kind is EndingKind.RELOADED:
        if fall.ending == reaction.ending or not (fall.ending or fall.moved_to):
            return Role.DEATH, "the level started again"
        return Role.UNSURE, "the level started again, which it does not after a fall"
    evidence = "the game paused" if kind is EndingKind.PAUSED else "the player was taken out of the level"
    if reaction.texts:
        evidence += f", and the screen says {_quoted(reaction)}"
    if _is_like_fall(reaction, fall):
        return Role.DEATH, f"{evidence}, as after a fall"
    if kind is EndingKind.REPLACED and not says_victory(_screen_of(reaction)):
        return Role.DEATH, evidence
    return _role_by_words([*reaction.texts.values(), *reaction.texts.keys()]), evidence


def _judge_leaving(thing: Thing, reaction: Reaction, fall: Reaction) -> tuple[Role, str]:
    """Judge a thing that made the game change to another scene."""
    scene = PurePosixPath(reaction.ending.scene)
    evidence = f"the scene changed to {scene.name}"
    role = _role_by_words([scene.stem, *reaction.texts.values()])
    if _is_like_fall(reaction, fall):
        return (Role.UNSURE if role is Role.FINISH else Role.DEATH), f"{evidence}, as it does after a fall"
    if reaction.ending == fall.ending:
        return role, f"{evidence}, as after a fall, but it says {_quoted(reaction)}"
    if reaction.has_player and role is not Role.DEATH:
        return Role.FINISH, f"{evidence}, which is another level"
    is_alive = any(part.is_character for part in thing.parts)
    if role is Role.UNSURE and (fall.ending or fall.moved_to) and not is_alive:
        return Role.FINISH, f"{evidence}, which a fall does not lead to"
    return role, evidence


def _is_like_fall(reaction: Reaction, fall: Reaction) -> bool:
    """Return whether the game ended the play just as it does after a fall, but for any numbers that it shows."""
    return reaction.ending == fall.ending and words_of(reaction.texts.values()) == words_of(fall.texts.values())


def _role_by_words(texts: Sequence[str]) -> Role:
    is_victory = says_victory(texts)
    if is_victory == says_defeat(texts):
        return Role.UNSURE
    return Role.FINISH if is_victory else Role.DEATH


def _judge_return(place: Vec, fall: Reaction, spawn: Vec) -> tuple[Role, str]:
    if fall.moved_to and math.dist(place, fall.moved_to) < _SAME_PLACE:
        return Role.DEATH, "the player was put where a fall puts it"
    if horizontal_distance(place, spawn) < _SAME_PLACE and abs(place[1] - spawn[1]) < 2 * _SAME_PLACE:
        return Role.DEATH, "the player was put back at the start"
    return Role.TELEPORT, "the player was put somewhere else"


def _judge_by_saved_values(thing: Thing, part: Part, reaction: Reaction) -> Judgement:
    """Judge a thing by whether it went, and by what the game kept for it."""
    places = [key for key, change in reaction.changes.items() if _is_place_near(change, part.box)]
    gains = tuple(key for key, change in reaction.changes.items() if _is_gain(change))
    has_gone = _has_gone(reaction)
    kept = "; ".join(describe_change(key, reaction.changes[key]) for key in gains[:2])
    if places and not has_gone:
        return Judgement(Role.CHECKPOINT, f"the game kept its place in {_name_of(places[0])}", reaction)
    if reaction.lasting_signs and (gains or reaction.opened) and (has_gone or counts_raised(reaction)):
        what = "it went" if has_gone else "it stopped responding"
        evidence = f"{what}, and {kept or 'a way opened'}"
        return Judgement(Role.COLLECTABLE, evidence, reaction, counts_raised(reaction))
    if reaction.own_solids_went and part.is_area:  # Whether it bears the player is for its body's touch to show.
        return Judgement(Role.NOTHING, "it breaks when it is hit", reaction)
    if reaction.own_solids_went:
        return Judgement(Role.CRUMBLE, "it broke", reaction)
    if has_gone and not thing.has_text:
        return Judgement(Role.COLLECTABLE, "it went, though the game was not seen to count it", reaction)
    return _judge_thing_that_stayed(thing, reaction, kept)


def _judge_thing_that_stayed(thing: Thing, reaction: Reaction, kept: str) -> Judgement:
    if reaction.opened:
        return Judgement(Role.SWITCH, "another body came, went or moved", reaction)
    if reaction.thrown:
        return Judgement(Role.LAUNCH, f"it threw the player at {math.hypot(*reaction.thrown):.0f} m/s", reaction)
    if reaction.comes_back:
        return Judgement(Role.NOTHING, "it changed, and then was as before", reaction)
    if counts_raised(reaction) and not thing.has_text:
        return Judgement(Role.UNSURE, f"{kept}, but it stayed as it was", reaction, counts_raised(reaction))
    if reaction.texts and not thing.has_text and not names_talk(reaction.texts):
        return Judgement(Role.UNSURE, f"the screen went on saying {_quoted(reaction)}", reaction)
    has_body = any(not other.is_area for other in thing.parts)
    if reaction.texts or (thing.has_text and not has_body):
        return Judgement(Role.NOTHING, "it is a sign", reaction)
    return Judgement(Role.NOTHING, "the game did nothing that lasts", reaction)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and float(value).is_integer()


def _is_count(change: Change) -> bool:
    """Return whether a value is a whole number that rose."""
    return (
        _is_number(change.new) and (change.old is None or _is_number(change.old)) and change.new > (change.old or 0)
    )


def _is_gain(change: Change) -> bool:
    return _is_count(change) or change.new is True


def counts_raised(reaction: Reaction) -> tuple[str, ...]:
    """Return the keys of the whole numbers that rose."""
    return tuple(key for key, change in reaction.changes.items() if _is_count(change))


def _losses(reaction: Reaction) -> list[str]:
    """Return the keys of the numbers that fell."""
    numbers = {key: change for key, change in reaction.changes.items() if _is_number(change.old)}
    return [key for key, change in numbers.items() if _is_number(change.new) and change.new < change.old]


def _is_place_near(change: Change, box: Bounds) -> bool:
    place = change.new["at"] if isinstance(change.new, dict) else change.new
    return isinstance(place, list) and touching(grown(box, _SAME_PLACE), (*vec(place), *vec(place)))


def _name_of(key: str) -> str:
    """Turn a key of the ledger, such as "/Main/Game:score", into "Game.score"."""
    node, _, variable = key.partition(":")
    return f"{node.rpartition('/')[2]}.{variable}"


def describe_change(key: str, change: Change) -> str:
    """Say in a few words what became of a value that the game keeps."""
    if change.new is True:
        return f"{_name_of(key)} became true"
    verb = "rose" if _is_count(change) else "fell"
    return f"{_name_of(key)} {verb} to {change.new:g}"


def _quoted(reaction: Reaction) -> str:
    return repr(" ".join(" ".join(reaction.texts.values()).split())[:40])
