"""Gives each kind of thing its role, by experiment."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from sandbox.engine.play.game import RunningGame
from sandbox.engine.play.kinds import JudgedKind, with_users_rules
from sandbox.engine.play.roles import Judgement, Role, counts_raised, describe_change, judge
from sandbox.engine.play.things import Census, Kind, Part, Thing
from sandbox.engine.play.touches import Experiments
from sandbox.engine.play.wording import says_victory
from sandbox.geometry.vec import size_of
from sandbox.level.game import RoleRule

_ROLES_BY_PRIORITY = list(Role)
_MOST_EXITS = 2  # A kind with more things is not taken for a locked exit.


def judge_kinds(
    game: RunningGame,
    census: Census,
    buttons: Sequence[str],
    rules: Sequence[RoleRule],
    on_progress: Callable[[float], object],
) -> list[JudgedKind]:
    """Touch one thing of each kind. The user's `rules` outrank what is seen."""
    kind_judge = _KindJudge(game, buttons)
    kinds = []
    for number, kind in enumerate(census.kinds):
        on_progress(number / len(census.kinds))
        kinds.append(kind_judge.try_kind(kind))
    collectables = [part for kind in kinds if kind.role is Role.COLLECTABLE for part in kind.parts()]
    if collectables:
        kinds = [kind_judge.try_unlocked(kind, collectables) if _may_be_locked(kind) else kind for kind in kinds]
    kinds = [_rejudge_by_shared_count(kind, kinds) for kind in kinds]
    return with_users_rules(kinds, rules)


class _KindJudge:
    """Judges kinds by experiment."""

    def __init__(self, game: RunningGame, buttons: Sequence[str]) -> None:
        self._spawn = game.facts.foot
        self._player_height = game.facts.size[1]
        self._buttons = buttons
        self._experiments = Experiments(game)
        self._fall = self._experiments.fall()

    def try_kind(self, kind: Kind) -> JudgedKind:
        """Judge a kind by a touch. One that hurts is touched again, and one that does nothing gets the buttons."""
        result = self._by_touch(kind)
        if result.judgement.hurts and result.role in (Role.NOTHING, Role.LAUNCH, Role.UNSURE):
            return self._by_many_touches(result)
        if door := self._as_door(result):
            return door
        if self._buttons and _may_need_button(result):
            return self._by_button(result)
        return result

    def try_unlocked(self, result: JudgedKind, collectables: Sequence[Part]) -> JudgedKind:
        """Judge a kind again once all has been collected, since an exit may act only then."""
        again = self._by_touch(result.kind, collectables)
        may_be_finish = again.role is Role.FINISH or (again.role is Role.UNSURE and again.judgement.reaction.ending)
        if not may_be_finish or self._last_one_wins(collectables):
            return result
        evidence = f"once all was collected, {again.judgement.evidence}"
        return replace(again, judgement=replace(again.judgement, evidence=evidence, needs_all=True))

    def _by_touch(self, kind: Kind, first: Sequence[Part] = (), buttons: Sequence[str] = ()) -> JudgedKind:
        thing = _specimen(kind)
        is_restless = any(part.index in self._experiments.restless for part in thing.parts)
        results = []
        for number, part in sorted(enumerate(thing.parts), key=lambda pair: max(size_of(pair[1].box))):
            if buttons and not part.is_area:
                continue
            reaction = self._experiments.touch(part, first, buttons)
            if is_restless:  # It moves with nobody on it too.
                reaction = replace(reaction, carried=0.0)
            if part.index in self._experiments.restless:
                reaction = replace(reaction, thrown=None, sunk_after=None, own_solids_went=False)
            results.append(JudgedKind(kind, judge(thing, part, reaction, self._fall, self._spawn), number))
        return min(results, key=_priority)

    def _by_many_touches(self, result: JudgedKind) -> JudgedKind:
        thing = _specimen(result.kind)
        part = thing.parts[result.part_number]
        reaction = self._experiments.touch_until_fatal(part)
        if reaction is None:
            return result
        judgement = judge(thing, part, reaction, self._fall, self._spawn)
        if judgement.role not in (Role.DEATH, Role.FINISH, Role.TELEPORT):
            return result
        # Whatever screen follows on being worn down is no victory.
        evidence = f"it hurts, and after several touches {judgement.evidence}"
        return replace(result, judgement=replace(judgement, role=Role.DEATH, evidence=evidence))

    def _by_button(self, result: JudgedKind) -> JudgedKind:
        """Return the role that a kind has if a button is pressed in it, or else the role that it had."""
        if not _responds_to_button(self._by_touch(result.kind, buttons=self._buttons)):
            return result
        for button in self._buttons:
            again = self._by_touch(result.kind, buttons=[button])
            if again.role is Role.LAUNCH and self._experiments.throws_anywhere(button):
                continue
            if _responds_to_button(again):
                evidence = f"when {button} was pressed, {again.judgement.evidence}"
                return replace(again, judgement=replace(again.judgement, evidence=evidence, button=button))
        return result

    def _as_door(self, result: JudgedKind) -> JudgedKind | None:
        """Return a kind as a door, if it has a tall, thin body that opens for the player."""
        thing = _specimen(result.kind)
        panels = [number for number, part in enumerate(thing.parts) if _is_panel(part, self._player_height)]
        if result.role not in (Role.NOTHING, Role.CRUMBLE) or not panels:
            return None
        panel = thing.parts[panels[0]]
        if panel.index in self._experiments.restless or not self._experiments.opens(panel, self._buttons):
            return None
        for button in ("", *self._buttons):
            if self._experiments.opens(panel, [button] if button else []):
                evidence = f"it is a door, which opens {f'with {button}' if button else 'by itself'}"
                return JudgedKind(
                    result.kind, Judgement(Role.NOTHING, evidence, button=button, is_door=True), panels[0]
                )
        return None

    def _last_one_wins(self, collectables: Sequence[Part]) -> bool:
        """Return whether the game ends or tells of a victory as soon as all has been collected."""
        reaction = self._experiments.touch(collectables[-1], collectables[:-1])
        return bool(reaction.ending) or says_victory(reaction.texts.values())


def _rejudge_by_shared_count(result: JudgedKind, kinds: Sequence[JudgedKind]) -> JudgedKind:
    """Judge again a kind that stayed as it was, if it raised a count that the game keeps for a collectable."""
    reaction = result.judgement.reaction
    if result.role not in (Role.NOTHING, Role.UNSURE) or reaction.ending or reaction.lasting_signs:
        return result
    counts = counts_raised(reaction)
    sharers = [kind for kind in kinds if kind.role is Role.COLLECTABLE and set(kind.judgement.kept) & set(counts)]
    if not sharers:
        return result
    evidence = describe_change(counts[0], reaction.changes[counts[0]])
    if any(kind.kind.class_name == result.kind.class_name != "" for kind in sharers):
        judgement = Judgement(Role.COLLECTABLE, f"{evidence}, as for others of its scene", reaction, counts)
    else:
        judgement = Judgement(Role.UNSURE, f"{evidence}, but it stayed as it was", reaction, counts)
    return replace(result, judgement=judgement)


def _specimen(kind: Kind) -> Thing:
    return min(kind.things, key=lambda thing: thing.parts[0].is_buried)


def _is_panel(part: Part, player_height: float) -> bool:
    width, height, depth = size_of(part.box)
    is_fixed = part.is_solid and not (part.is_character or part.is_loose)
    return is_fixed and height > 0.8 * player_height and min(width, depth) < height


def _may_need_button(result: JudgedKind) -> bool:
    """Return whether a kind that did nothing may be a door, a chest, a lever or a lift."""
    parts = result.kind.things[0].parts
    is_fixed = not any(part.is_character or part.is_loose for part in parts)
    is_idle = result.role in (Role.NOTHING, Role.UNSURE) and not result.judgement.is_lift
    return is_idle and is_fixed and any(part.is_area for part in parts) and not result.judgement.reaction.ending


def _responds_to_button(result: JudgedKind) -> bool:
    """Return whether a button made a thing act. One that merely went may have been destroyed by an attack."""
    if result.role is Role.COLLECTABLE:
        return bool(result.judgement.kept)
    return result.role in (Role.FINISH, Role.SWITCH, Role.LAUNCH) or result.judgement.is_lift


def _priority(result: JudgedKind) -> tuple[int, bool, bool, bool, bool]:
    """Order the parts of a thing by their roles, and then by how much their evidence says."""
    judgement = result.judgement
    return (
        _ROLES_BY_PRIORITY.index(result.role),
        judgement.reaction.sunk_after is None,
        not judgement.hurts,
        not judgement.is_lift,
        not judgement.reaction.signs,
    )


def _may_be_locked(result: JudgedKind) -> bool:
    """Return whether a kind may be an exit that did not act, or only showed a message, for want of collectables."""
    parts = result.kind.things[0].parts
    is_idle = result.role in (Role.NOTHING, Role.UNSURE) and not result.judgement.reaction.ending
    is_fixed_area = any(part.is_area for part in parts) and not any(part.is_character for part in parts)
    return is_idle and is_fixed_area and len(result.kind.things) <= _MOST_EXITS
