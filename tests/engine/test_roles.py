"""What a thing is judged to be, from made-up reactions of a game."""

from dataclasses import replace

import pytest

from sandbox.engine.play.cast import Cast
from sandbox.engine.play.game import Ending, EndingKind
from sandbox.engine.play.kinds import JudgedKind
from sandbox.engine.play.proving import is_same_finish
from sandbox.engine.play.roles import Role, judge
from sandbox.engine.play.things import Kind, Part, Thing
from sandbox.engine.play.touches import Change, Reaction

SPAWN = (100.0, 5.0, -40.0)
PLACE = (130.0, 6.0, -40.0)
PART = Part(
    0, "Thing", True, False, False, False, (129.5, 5.5, -40.5, 130.5, 6.5, -39.5), (0, 0, 0), (0, 0, 0), False
)
THING = Thing("Thing", "Thing", PLACE, (PART,), False, ())
SIGN = replace(THING, has_text=True)
COUNTED = {"/Game:score": Change(0, 1)}
RELOAD = Reaction(Ending(EndingKind.RELOADED))
PAUSE = Ending(EndingKind.PAUSED)
NO_REACTION = Reaction()


def judged(reaction, fall=RELOAD, thing=THING):
    return judge(thing, PART, reaction, fall, SPAWN)


def leaving_for(name, **more):
    return Reaction(Ending(EndingKind.LEFT, f"res://{name}.tscn"), **more)


def lasting(sign, **more):
    return Reaction(signs=(sign,), lasting_signs=(sign,), **more)


def saying(words):
    return Reaction(texts={"/root/Level/Hud/Label": words})


@pytest.mark.parametrize(
    ("reaction", "role"),
    [
        (NO_REACTION, Role.NOTHING),
        (Reaction(signs=("hidden",)), Role.NOTHING),
        (lasting("flagged"), Role.NOTHING),
        (lasting("gone"), Role.COLLECTABLE),
        (lasting("gone", changes=COUNTED), Role.COLLECTABLE),
        (lasting("hidden", changes={"player:can_glide": Change(False, True)}), Role.COLLECTABLE),
        (lasting("deaf", changes=COUNTED), Role.COLLECTABLE),
        (lasting("gone", opened=(3,)), Role.COLLECTABLE),
        (lasting("gone", own_solids_went=True), Role.NOTHING),
        (lasting("gone", changes={"player:health": Change(3, 2)}), Role.NOTHING),
        (lasting("gone", changes={"/Game:coins_left": Change(3, 2)}), Role.COLLECTABLE),
        (lasting("deaf", sunk_after=0.5), Role.CRUMBLE),
        (lasting("flagged", opened=(3,)), Role.SWITCH),
        (Reaction(thrown=(0, 12, 0)), Role.LAUNCH),
        (lasting("flagged", changes={"/Game:respawn": Change(list(SPAWN), list(PLACE))}), Role.CHECKPOINT),
        (Reaction(changes={"/Game:post": Change(None, {"node": 7, "at": list(PLACE)})}), Role.CHECKPOINT),
        (Reaction(changes={"/Game:aim": Change(list(PLACE), list(SPAWN))}), Role.NOTHING),
        (Reaction(changes={"/Game:time": Change(0.0, 1.37)}), Role.NOTHING),
        (Reaction(changes=COUNTED), Role.UNSURE),
        (Reaction(moved_to=(101, 6, -40)), Role.DEATH),
        (Reaction(moved_to=(160, 6, -40)), Role.TELEPORT),
        (RELOAD, Role.DEATH),
        (Reaction(Ending(EndingKind.REPLACED)), Role.DEATH),
        (Reaction(Ending(EndingKind.SWAPPED)), Role.FINISH),
        (Reaction(Ending(EndingKind.QUIT)), Role.UNSURE),
        (Reaction(PAUSE), Role.UNSURE),
        (replace(saying("You win!"), ending=PAUSE), Role.FINISH),
        (replace(saying("Game over"), ending=PAUSE), Role.DEATH),
        (saying("Level complete"), Role.FINISH),
        (saying("You died"), Role.DEATH),
        (saying("Game Over. Levels completed: 0"), Role.UNSURE),
        (replace(saying("You win!"), ending=Ending(EndingKind.REPLACED)), Role.FINISH),
        (saying("Gewonnen!"), Role.UNSURE),
        (saying("A window in winter"), Role.UNSURE),
        (leaving_for("second", has_player=True), Role.FINISH),
        (leaving_for("GameOver"), Role.DEATH),
        (leaving_for("game_over", has_player=True), Role.DEATH),
    ],
)
def test_a_reaction_gives_its_role(reaction, role):
    assert judged(reaction).role is role


@pytest.mark.parametrize(
    ("reaction", "fall", "role"),
    [
        (leaving_for("ash"), leaving_for("ash"), Role.DEATH),
        (leaving_for("dawn"), leaving_for("ash"), Role.FINISH),
        (leaving_for("dawn"), NO_REACTION, Role.UNSURE),
        (leaving_for("victory"), NO_REACTION, Role.FINISH),
        (leaving_for("victory"), leaving_for("victory"), Role.UNSURE),
        (leaving_for("end", texts={"Label": "You won"}), leaving_for("end", texts={"Label": "Oh"}), Role.FINISH),
        (Reaction(PAUSE, texts={"Label": "Nochmal?"}), Reaction(PAUSE, texts={"Label": "Nochmal?"}), Role.DEATH),
        (Reaction(moved_to=(160, 6, -40)), Reaction(moved_to=(160, 7, -40)), Role.DEATH),
    ],
)
def test_an_ending_is_compared_with_what_a_fall_does(reaction, fall, role):
    assert judged(reaction, fall).role is role


@pytest.mark.parametrize("reaction", [NO_REACTION, lasting("gone"), saying("Hello"), Reaction(changes=COUNTED)])
def test_a_sign_is_nothing(reaction):
    assert judged(reaction, thing=SIGN).role is Role.NOTHING


@pytest.mark.parametrize("words", ["Reach the arch to win.", "Don't die!", "Fall, and you will lose a life."])
def test_advice_that_stays_on_the_screen_is_neither_a_finish_nor_a_death(words):
    assert judged(saying(words), thing=SIGN).role is Role.NOTHING
    assert judged(saying(words)).role is Role.UNSURE


@pytest.mark.parametrize("name", ["Coin", "Goal", "Lava"])
def test_a_name_gives_no_role(name):
    assert judged(NO_REACTION, thing=replace(THING, name=name, path=name)).role is Role.NOTHING


def test_a_labelled_thing_that_goes_and_comes_back_is_tried_as_a_refill():
    def cast_of(reaction):
        judgement = judged(reaction, thing=SIGN)
        return Cast([JudgedKind(Kind("Thing", "", (SIGN,)), judgement, 0)])

    refill = cast_of(Reaction(signs=("hidden",)))
    assert (len(refill.aids()), refill.refills()) == (1, [PART.index])
    sign = cast_of(NO_REACTION)
    assert (sign.aids(), sign.refills()) == ([], [])


def test_the_evidence_says_what_the_game_did():
    assert judged(lasting("gone", changes=COUNTED)).evidence == "it went, and Game.score rose to 1"
    assert "the scene changed to ash.tscn" in judged(leaving_for("ash"), leaving_for("ash")).evidence


def test_a_proof_looks_for_a_count_and_for_the_thing_to_go():
    changes = COUNTED | {"/Game:has_scored": Change(False, True), "/Game:left": Change(5, 4)}
    judgement = judged(Reaction(lasting_signs=("flagged", "gone"), changes=changes))
    assert (judgement.kept, judgement.signs) == (("/Game:score",), ("gone", "hidden"))


def test_a_scene_that_a_fall_leads_to_is_no_finish_for_showing_another_number():
    fall = leaving_for("results", texts={"/root/Results/Time": "Time 0:01"})
    assert judged(leaving_for("results", texts={"/root/Results/Time": "Time 0:03"}), fall).role is Role.DEATH
    assert judged(leaving_for("results", texts={"/root/Results/Time": "Rank A"}), fall).role is Role.UNSURE
    assert judged(leaving_for("results", texts={"/root/Results/Time": "You win"}), fall).role is Role.FINISH


def test_a_reload_is_a_death_only_if_a_fall_does_nothing_else():
    assert judged(RELOAD, fall=NO_REACTION).role is Role.DEATH
    assert judged(RELOAD, fall=Reaction(moved_to=SPAWN)).role is Role.UNSURE


@pytest.mark.parametrize("ending", [PAUSE, Ending()])
@pytest.mark.parametrize(
    ("shown", "is_finish"), [(("You win! 3:05", "Menu"), True), (("Game over", "Menu"), False), (("Menu",), False)]
)
def test_a_proof_of_a_finish_needs_its_words_of_victory(ending, shown, is_finish):
    expected = Reaction(ending, texts={"/root/Won/Title": "You win! 0:01", "/root/Won/Button": "Menu"})
    assert is_same_finish(expected, ending, shown) == is_finish


@pytest.mark.parametrize(
    ("shown", "is_finish"), [("Complete in 9.50 s\ncoin: 15", True), ("Incomplete in 9.50 s\ncoin: 15", False)]
)
def test_a_screen_of_victory_may_go_on_to_list_what_was_collected(shown, is_finish):
    expected = Reaction(PAUSE, texts={"/root/Won/Title": "Complete in 0.20 s"})
    assert is_same_finish(expected, PAUSE, [shown]) == is_finish


@pytest.mark.parametrize(
    ("sign", "words", "role"),
    [
        ("gone", "Found a lost gem", Role.UNSURE),
        ("gone", "You died", Role.UNSURE),
        ("hidden", "Quest complete", Role.COLLECTABLE),
    ],
)
def test_words_alone_do_not_make_a_counted_pickup_a_death_or_a_finish(sign, words, role):
    assert judged(lasting(sign, changes=COUNTED, texts=saying(words).texts)).role is role
