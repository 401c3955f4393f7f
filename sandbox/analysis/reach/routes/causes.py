"""Says in a designer's words what has led to a soft-lock or a missable."""

from sandbox.analysis.reach.logic.situations import Situation, Switch, single_stops
from sandbox.analysis.reach.routes.route_state import RouteState
from sandbox.analysis.reach.search.chooser import Search
from sandbox.analysis.reach.search.graph import SPAWN, Node
from sandbox.geometry.vec import show
from sandbox.sim.triggers import surface_over

_MOST_NAMED = 3  # switches, which are the last that the route has touched
_MOVES = ("drop", "jump", "fly", "ride")  # the steps that may have no way back


def cause_of(search: Search, planned: Situation, end: RouteState) -> str:
    """Return a phrase that begins with "after". `planned` is the situation that the route was played for."""
    stops = single_stops(planned.stops)
    switches = [search.rules.switches[stop.switch] for stop in stops if stop.switch]
    notable = [switch for switch in switches if switch.signal.subjects]
    if any(switch.signal.takes for switch in notable):  # That a key was taken says that it had been fetched.
        notable = [switch for switch in notable if switch.signal.takes or not switch.signal.gives]
    events = [_act_of(search, switch) for switch in notable[-_MOST_NAMED:]]
    has_died = any(state.is_new_life for state in end.history())
    if has_died:
        events.append(f"a death has put the player back at {_respawn_label(search, end)}")
    elif stops and stops[-1].steps_off_to:
        events.append("the player has stepped off")
    elif not stops or not stops[-1].switch:
        events += _last_move(end)
    if end.logic.checkpoint and not has_died:
        events.append(f"the player has touched {_respawn_label(search, end)}")
    if _has_sunk(search, end):
        events.append("the player, who cannot swim, has sunk")
    if not events:
        return ""
    *earlier, last = events
    return f"after {', '.join(earlier)} and {last}" if earlier else f"after {last}"


def _has_sunk(search: Search, end: RouteState) -> bool:
    """Return whether a route ends under water, with a character who cannot swim."""
    settings = search.sim.settings
    if settings.swim_speed:
        return False
    surface = surface_over(search.sim.world, end.position, settings.height, end.logic.flags)
    return surface is not None and surface > end.position[1] + settings.height


def _act_of(search: Search, switch: Switch) -> str:
    signal = switch.signal
    if signal.takes:
        name, amount = signal.takes[0]
        givers = [other.signal for other in search.rules.switches.values()]
        givers += [relay.signal for relay in search.gates.relays]
        is_only_one = sum(dict(giver.gives).get(name, 0) for giver in givers) == 1
        return f"{switch.label} has taken {'the only' if is_only_one else amount} {name}"
    if signal.flags:
        return f"{switch.label} has set {signal.flags[0]!r}"
    if signal.clears:
        return f"{switch.label} has cleared {signal.clears[0]!r}"
    return f"the player has taken {switch.label}"


def _respawn_label(search: Search, end: RouteState) -> str:
    checkpoint = end.logic.checkpoint
    respawn = Node("checkpoint", checkpoint.volume) if checkpoint else SPAWN
    labels = (switch.label for switch in search.rules.switches.values() if switch.respawn == respawn)
    return next(labels, "the spawn")


def _last_move(end: RouteState) -> list[str]:
    """Return words for the last step of a route that may have no way back, or nothing if it only walks."""
    steps = [step for state in end.history() for step in state.steps if step.action in _MOVES]
    if not steps:
        return []
    step = steps[-1]
    action = "flight" if step.action == "fly" else step.action
    return [f"the {action} from {show(step.start)}"]
