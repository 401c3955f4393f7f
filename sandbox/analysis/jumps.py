"""What a character's settings add up to, measured by running it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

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


@dataclass(frozen=True, slots=True)
class Jump:
    """A running jump on horizontal ground, in metres."""

    height: float
    length: float


@dataclass(frozen=True, slots=True)
class Preview:
    path: list[Vec]
    outcome: str  # "lands", "hangs", "mantles" or "falls"


def _slab(number: int, left: float, top: float, depth: float) -> Body:
    return Body(number, Box((5e4, depth, 200.0)), Transform((left + 2.5e4, top - depth / 2, 0.0)))


def running_jump(settings: Settings, depth: float = 0.0) -> list[Vec]:
    """The foot at each tick of a running jump from the origin along +X, until it is `depth` below the start."""
    # A body far below keeps it from falling out of the level.
    bodies = (Body(0, Box((1.0, 1.0, 1.0)), Transform((0.0, -1e5, 0.0))),)
    player = Simulation(Level(bodies, spawn=Spawn(ZERO, 90), settings=settings)).player
    player.machine.hv = (settings.run_speed, 0.0, 0.0)
    player.data.controls = Controls(_AHEAD, jump=True)
    player.machine.ask(State.Jumping, "measuring")
    path = [ZERO]
    while (len(path) == 1 or path[-1][1] > -depth) and len(path) < _LONGEST * settings.tick_rate:
        player.tick(Controls(_AHEAD, jump=True))
        path.append(player.position)
    return path


def launch_arc(sim: Simulation, pad: Body) -> list[Vec]:
    """The foot at each tick after a pad throws a character that holds nothing, until it comes down."""
    assert pad.effect and pad.effect.launch
    box = pad.bounds()
    x, _, z = centre_of(box)
    player = sim.character("arc", Spawn((x, box[1], z)))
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
    path = running_jump(settings)
    return Jump(max(y for _, y, _ in path), path[-1][0])


def highest_ledge(settings: Settings) -> float:
    """The highest wall that a jump, with whatever grab or mantle is allowed, gets the character onto. To 5 mm."""

    def climbed(height: float) -> bool:
        wall = _slab(1, settings.radius + 0.01, height, height + 1)
        sim = Simulation(Level((_slab(0, -100.0, 0.0, 1.0), wall), spawn=Spawn(ZERO, 90), settings=settings))
        airborne = False
        for _ in range(round(_LONGEST * settings.tick_rate)):
            line = sim.step(Controls(_AHEAD, jump=True))
            if sim.player.state in LEDGE_STATES or (airborne and line.grounded and not sim.player.data.grip):
                return not line.grounded or line.position[1] > height / 2
            airborne = not line.grounded
        return False

    most = measure_jump(settings).height + max(settings.hand_height, 1.0) + settings.step_height + 0.1
    return _boundary(climbed, settings.step_height, most, 0.005)


def _boundary(holds: Callable[[float], bool], low: float, high: float, precision: float) -> float:
    while high - low > precision:
        middle = (low + high) / 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low


def settings_for_height(settings: Settings, height: float) -> dict[str, float]:
    """The changes that give a jump of this height. Its shape, gravity and speed are kept."""
    if not height > 0:
        raise InputError("a jump's height must be above zero")
    if settings.jump_height is not None:
        return {"jump_height": height}
    source = settings if measure_jump(settings).height else Settings()

    def scaled(factor: float, digits: int = 9) -> dict[str, float]:
        return {name: round(getattr(source, name) * factor, digits) for name in ("jump_rate", "jump_speed")}

    def measured(values: dict[str, float]) -> float:
        return measure_jump(settings.changed(values)).height

    most = 0.999 * SETTINGS["jump_speed"].most / max(source.jump_rate, source.jump_speed)
    factor = _boundary(lambda k: measured(scaled(k)) < height, 0, most, 1e-6)
    for values in (scaled(1.0), *(scaled(factor, digits) for digits in range(1, 6))):
        if abs(measured(values) - height) <= _CLOSE_ENOUGH:
            return values
    raise InputError(f"no jump_speed gives a jump {height:g} m high; change jump_time or gravity first")


def settings_for_length(settings: Settings, length: float) -> dict[str, float]:
    """The run_speed, in the fewest digits, that gives a running jump of this length."""
    if not length > 0:
        raise InputError("a jump's length must be above zero")
    seconds = measure_jump(settings).length / settings.run_speed
    speeds = (settings.run_speed, *(round(length / seconds, digits) for digits in range(10)))
    return {"run_speed": next(speed for speed in speeds if abs(speed * seconds - length) <= _CLOSE_ENOUGH)}


def preview_jump(character: Character, held: Controls, seconds: float = 4.0) -> Preview:
    """What a jump pressed now would do, with the movement keys staying as they are. It runs on a double."""
    double = character.copy()
    path, airborne = [double.position], False
    double.data.controls = replace(double.data.controls, jump=False)
    for _ in range(round(seconds * double.kcc.settings.tick_rate)):
        double.tick(replace(held, jump=not airborne or double.data.may_cut))
        if double.respawned:
            break
        path.append(double.position)
        airborne = airborne or double.state not in (*GROUND_STATES, State.Hanging, State.Shimmying)
        if airborne and double.machine.next in (State.Landing, State.Hanging, State.Climbing, State.Idle):
            return Preview(
                path,
                "hangs" if double.machine.next is State.Hanging else "mantles" if double.data.path else "lands",
            )
    return Preview(path, "falls" if airborne else "hangs")
