"""Measures the jumps that a character's settings give, by running it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum

from sandbox.errors import InputError
from sandbox.geometry.transform import Transform
from sandbox.geometry.vec import ZERO, Vec, centre_of
from sandbox.level.model import Level, Spawn
from sandbox.physics.body import Body, Box
from sandbox.player.data import Controls
from sandbox.player.states import GROUND_STATES, LEDGE_STATES, State
from sandbox.settings import SETTINGS, Settings
from sandbox.sim.character import Character
from sandbox.sim.simulation import Simulation

_LONGEST = 20.0  # seconds that a measured jump may take
_CLOSE_ENOUGH = 0.005  # metres: half of the last digit that the window shows
_AHEAD = (1.0, 0.0)
_RUN_AND_JUMP = Controls(_AHEAD, jump=True)
_SLAB_LENGTH = 5e4  # metres, which no jump overshoots
_JUMP_ENDS = (State.Landing, State.Hanging, State.Climbing, State.Idle)
_BEFORE_TAKEOFF = (*GROUND_STATES, State.Hanging, State.Shimmying)


@dataclass(frozen=True, slots=True)
class Jump:
    """A running jump on horizontal ground, in metres."""

    height: float
    length: float


class Outcome(StrEnum):
    """How a previewed jump ends, in the word that the window shows."""

    LANDS = "lands"
    HANGS = "hangs"
    MANTLES = "mantles"
    FALLS = "falls"


@dataclass(frozen=True, slots=True)
class Preview:
    """The path of the foot in a jump that has not been made yet, and how that jump ends."""

    path: list[Vec]
    outcome: Outcome


def running_jump(settings: Settings, depth: float = 0.0) -> list[Vec]:
    """Return the foot at each tick of a running jump from the origin along +X, until it is `depth` lower."""
    # A body far below keeps it from falling out of the level.
    bodies = (Body(0, Box((1.0, 1.0, 1.0)), Transform((0.0, -1e5, 0.0))),)
    player = Simulation(Level(bodies, spawn=Spawn(ZERO, 90), settings=settings)).player
    player.machine.hv = (settings.run_speed, 0.0, 0.0)
    player.data.controls = _RUN_AND_JUMP
    player.machine.ask(State.Jumping, "measuring")
    path = [ZERO]
    while len(path) < _LONGEST * settings.tick_rate:
        player.tick(_RUN_AND_JUMP)
        path.append(player.position)
        if player.position[1] <= -depth:
            break
    return path


def launch_arc(sim: Simulation, pad: Body) -> list[Vec]:
    """Return the foot at each tick after a pad throws a character that holds nothing, until it comes down."""
    assert pad.effect and pad.effect.launch
    box = pad.bounds()
    _, bottom, _, _, _, _ = box
    x, _, z = centre_of(box)
    player = sim.character("arc", Spawn((x, bottom, z)))
    player.machine.launch(pad.effect.launch)
    path = [player.position]
    while len(path) < _LONGEST / 2 * sim.settings.tick_rate:
        falling = player.machine.vv < 0
        player.tick(Controls())
        if player.respawned or player.event == "teleported":
            break
        path.append(player.position)
        if player.kcc.grounded or player.data.grip or (falling and player.event):
            break
    return path


def measure_jump(settings: Settings) -> Jump:
    """Return the height and the length of a running jump."""
    path = running_jump(settings)
    landing_x, _, _ = path[-1]
    return Jump(height=max(y for _, y, _ in path), length=landing_x)


def highest_ledge(settings: Settings) -> float:
    """Return the height, to 5 mm, of the highest wall that a jump and any grab or mantle get the character onto."""
    too_high = measure_jump(settings).height + max(settings.hand_height, 1.0) + settings.step_height + 0.1
    return _bisect(lambda height: _climbs_wall(settings, height), settings.step_height, too_high, _CLOSE_ENOUGH)


def _climbs_wall(settings: Settings, height: float) -> bool:
    """Return whether one jump from the foot of a wall ends on its top, or on its ledge."""
    floor = _slab(0, left=-100.0, top=0.0, thickness=1.0)
    wall = _slab(1, left=settings.radius + 0.01, top=height, thickness=height + 1)
    sim = Simulation(Level((floor, wall), spawn=Spawn(ZERO, 90), settings=settings))
    was_airborne = False
    for _ in range(round(_LONGEST * settings.tick_rate)):
        line = sim.step(_RUN_AND_JUMP)
        has_landed = was_airborne and line.grounded and not sim.player.data.grip
        if sim.player.state in LEDGE_STATES or has_landed:
            return not line.grounded or line.position[1] > height / 2
        was_airborne = not line.grounded
    return False


def _slab(number: int, left: float, top: float, thickness: float) -> Body:
    """Return a box that runs on from `left` along +X."""
    centre = (left + _SLAB_LENGTH / 2, top - thickness / 2, 0.0)
    return Body(number, Box((_SLAB_LENGTH, thickness, 200.0)), Transform(centre))


def _bisect(holds: Callable[[float], bool], low: float, high: float, precision: float) -> float:
    """Return the largest value for which a test holds, given that it does at `low` and does not at `high`."""
    while high - low > precision:
        middle = (low + high) / 2
        if holds(middle):
            low = middle
        else:
            high = middle
    return low


def settings_for_height(settings: Settings, height: float) -> dict[str, float]:
    """Return the changes, in the fewest digits, that give a jump this height. Its shape, gravity and speed stay."""
    if not height > 0:
        raise InputError("a jump's height must be above zero")
    if settings.jump_height is not None:
        return {"jump_height": height}
    # A jump of no height has no shape to keep, so it takes the default one.
    source = settings if measure_jump(settings).height else Settings()

    def scaled(factor: float, digits: int = 9) -> dict[str, float]:
        return {
            "jump_rate": round(source.jump_rate * factor, digits),
            "jump_speed": round(source.jump_speed * factor, digits),
        }

    def height_with(changes: dict[str, float]) -> float:
        return measure_jump(settings.changed(changes)).height

    largest_factor = 0.999 * SETTINGS["jump_speed"].most / max(source.jump_rate, source.jump_speed)
    best_factor = _bisect(lambda factor: height_with(scaled(factor)) < height, 0, largest_factor, 1e-6)
    candidates = [scaled(1.0)]
    candidates += [scaled(best_factor, digits) for digits in range(1, 6)]
    for changes in candidates:
        if abs(height_with(changes) - height) <= _CLOSE_ENOUGH:
            return changes
    raise InputError(f"no jump_speed gives a jump {height:g} m high; change jump_time or gravity first")


def settings_for_length(settings: Settings, length: float) -> dict[str, float]:
    """Return the run_speed, in the fewest digits, that gives a running jump this length."""
    if not length > 0:
        raise InputError("a jump's length must be above zero")
    seconds = measure_jump(settings).length / settings.run_speed
    candidates = [settings.run_speed]
    candidates += [round(length / seconds, digits) for digits in range(10)]
    close_speeds = [speed for speed in candidates if abs(speed * seconds - length) <= _CLOSE_ENOUGH]
    return {"run_speed": close_speeds[0]}


def preview_jump(character: Character, held: Controls, seconds: float = 4.0) -> Preview:
    """Return what a jump pressed now would do if the movement keys stayed as they are. It is played on a copy."""
    double = character.copy()
    double.data.controls = replace(double.data.controls, jump=False)
    path = [double.position]
    has_taken_off = False
    for _ in range(round(seconds * double.kcc.settings.tick_rate)):
        double.tick(replace(held, jump=not has_taken_off or double.data.may_cut))
        if double.respawned:
            break
        path.append(double.position)
        if double.state not in _BEFORE_TAKEOFF:
            has_taken_off = True
        if has_taken_off and double.machine.next in _JUMP_ENDS:
            return Preview(path, _outcome_of(double))
    return Preview(path, Outcome.FALLS if has_taken_off else Outcome.HANGS)


def _outcome_of(character: Character) -> Outcome:
    """Classify the end of a jump, on its last tick in the air."""
    if character.machine.next is State.Hanging:
        return Outcome.HANGS
    if character.data.path:
        return Outcome.MANTLES
    return Outcome.LANDS
