"""Jumping off walls: up a chimney, or off a single wall and back."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sandbox.analysis.reach import config
from sandbox.analysis.reach.actions.data import Leap, Manoeuvre, Press
from sandbox.analysis.reach.actions.leaping import Pilot
from sandbox.analysis.reach.actions.sight import chimneys
from sandbox.analysis.reach.actions.steering import stick
from sandbox.geometry.vec import Vec, Vec2, add, advance, dot, horizontal, lerp, norm, raised, scale, sub

if TYPE_CHECKING:
    from sandbox.analysis.reach.actions.techniques import Techniques

_KICK_DELAY = 2  # ticks from meeting a wall to the first try at jumping off it
_WALL_LEAPS = 3  # the first leaps of a group from which wall jumps are tried, since each is long to play
_TINY_SPEED = 1e-9  # metres a second. As a top speed, it makes any velocity a full push of the stick.


@dataclass(frozen=True)
class Chimney(Manoeuvre):
    """Jumps from wall to wall, for as long as the goal is above or far along."""

    is_extra_move = True

    toward: Vec  # the first wall

    def wall_ahead(self, pilot: Pilot) -> Vec | None:
        """Return the direction of the wall that faces the last one, or None once the chimney is done with."""
        if pilot.touched:
            return None
        point = pilot.goal.at(pilot.me) if pilot.goal and not pilot.leap.via else pilot.via_point
        offset = sub(point, pilot.me.position)
        if offset[1] > 0 or (pilot.has_presses and norm(horizontal(offset)) > config.NEARBY):
            return pilot.last_wall or self.toward
        return None

    def steer_in_air(self, pilot: Pilot, point: Vec) -> Vec2 | None:
        """Push fully at the next wall, and a little along it toward the goal."""
        toward_wall = self.wall_ahead(pilot)
        if not toward_wall:
            return None
        offset = horizontal(sub(point, pilot.me.position))
        along = advance(offset, toward_wall, -dot(offset, toward_wall))
        sideways = scale(along, 1 / max(norm(along), config.NEARBY))
        return stick(add(toward_wall, sideways), _TINY_SPEED)


def chimney_jumps(techniques: "Techniques", out: Vec) -> Iterator[list[Leap]]:
    """Yield the leaps that jump from wall to wall, toward a goal whose ledge faces the way `out`."""
    aim = techniques.aim
    envelope = techniques.envelope
    settings = envelope.settings
    head = raised(advance(aim.edge, aim.ahead, -aim.gap), settings.height - aim.rise)
    beside_goal = advance(aim.edge, out, settings.radius)
    points = [lerp(head, beside_goal, share) for share in (0.0, 0.5)]
    kick_count = math.ceil((max(aim.rise, 0) + aim.gap) / config.RISE_PER_KICK) + 1
    most_walls = 2 if techniques.thorough else 1
    for toward_wall in chimneys(techniques.world, points, aim.ahead)[:most_walls]:
        template = aim.leap._replace(manoeuvre=Chimney(toward_wall)).steered(outside=None)
        for delay in (_KICK_DELAY, envelope.apex // 2):
            kicks = [Press(envelope.kick, delay, at_wall=True)] * kick_count
            group = techniques.leaps(template, (Press("jump", 0), *kicks), envelope.jump, config.INSIDE)
            yield group[:_WALL_LEAPS]


def single_wall_jumps(techniques: "Techniques", depth: float) -> Iterator[list[Leap]]:
    """Yield the leaps that kick off the goal's wall, which runs down this far, and use a move to get back."""
    aim = techniques.aim
    envelope = techniques.envelope
    settings = envelope.settings
    if not (aim.rise > envelope.jump_height and depth > aim.rise - 2 * envelope.top and aim.gap < config.NEARBY):
        return
    catch_height = settings.height / 2
    if settings.can_grab:
        catch_height += settings.hand_height
    template = aim.leap.steered(eager=True, outside=None)
    for height, presses in envelope.wall_ways:
        if height + catch_height >= aim.rise:
            group = techniques.leaps(template, presses, envelope.jump, config.INSIDE)
            # Every second leap is left out, since the two styles of an eager leap are the same.
            yield group[:_WALL_LEAPS:2]
