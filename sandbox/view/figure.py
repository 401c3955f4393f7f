"""The jointed figure and its shadow. Where the level hides the figure, it shows through."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pygame

from sandbox.geometry.vec import (
    DOWN,
    Vec,
    Vec2,
    add,
    advance,
    clamp,
    dot,
    from_heading,
    lerp,
    raised,
    sub,
    turn_between,
    vec,
)
from sandbox.kcc.grips import HAND, direction_along
from sandbox.player.clips import JOINTS, Pose
from sandbox.sim.character import Character
from sandbox.view import theme
from sandbox.view.camera import Camera
from sandbox.view.picture import Picture

# Shares of the character's height.
_HIP, _THIGH, _SHIN, _SPINE, _NECK, _ARM = 0.5, 0.235, 0.235, 0.29, 0.125, 0.16
_SKIN, _TROUSERS = (250, 232, 214), (236, 240, 246)
_SHADOW_REACH = 40.0  # metres


@dataclass(frozen=True, slots=True)
class Bone:
    a: Vec  # right, up and forward of the foot, in heights
    b: Vec
    radius: float
    colour: theme.Colour


def skeleton(pose: Pose, shirt: theme.Colour, hands: Sequence[Vec] = ()) -> list[Bone]:
    """With `hands`, the left and the right one are put at those places, and the arms reach for them."""
    joint = dict(zip(JOINTS, map(math.radians, pose)))

    def limb(angle: float, length: float, outward: float = 0.0) -> Vec:
        flat = length * math.cos(outward)
        return length * math.sin(outward), -flat * math.cos(angle), flat * math.sin(angle)

    hips = (0.0, _HIP - pose[JOINTS.index("drop")], 0.0)
    chest = add(hips, limb(math.pi - joint["lean"], _SPINE))
    head = add(chest, limb(math.pi - joint["lean"] / 2, _NECK))
    bones = [Bone(raised(hips, 0.03), lerp(hips, chest, 0.88), 0.078, shirt), Bone(head, head, 0.078, _SKIN)]
    for side, sign in (("left", -1), ("right", 1)):
        hip, shoulder = add(hips, (0.05 * sign, 0.0, 0.0)), add(chest, (0.1 * sign, 0.0, 0.0))
        knee = add(hip, limb(joint[f"{side}_hip"], _THIGH))
        ankle = add(knee, limb(joint[f"{side}_hip"] - joint[f"{side}_knee"], _SHIN))
        elbow = add(shoulder, limb(joint[f"{side}_shoulder"], _ARM, joint["spread"] * sign))
        hand = add(elbow, limb(joint[f"{side}_shoulder"] + joint[f"{side}_elbow"], _ARM))
        if hands:
            hand = hands[sign > 0]
            slack = math.sqrt(max(0.0, _ARM**2 - math.dist(shoulder, hand) ** 2 / 4))
            elbow = add(lerp(shoulder, hand, 0.5), (slack * sign, 0.0, 0.0))
        eye = add(head, (0.028 * sign, 0.008, 0.066))
        bones += [
            Bone(hip, knee, 0.043, _TROUSERS),
            Bone(knee, ankle, 0.036, _TROUSERS),
            Bone(eye, eye, 0.012, theme.INK),
        ]
        bones += [Bone(shoulder, elbow, 0.033, shirt), Bone(elbow, hand, 0.028, _SKIN)]
        bones.append(Bone(ankle, add(ankle, (0.0, 0.0, 0.06)), 0.03, shirt))
    return bones


def drawn_at(character: Character, share: float) -> tuple[Vec, float]:
    """The foot and facing at a share of the way from the last tick but one to the last."""
    position, facing = character.before
    return lerp(position, character.position, share), facing + turn_between(facing, character.drawn_facing) * share


def hand_places(character: Character, foot: Vec) -> list[Vec]:
    """Where the left and the right hand hold a ledge, for a figure that is drawn at this foot.

    None if they are free.
    """
    grip = character.data.grip
    if grip is None or character.data.path:
        return []
    middle = add(grip.point, sub(foot, character.position))
    along = direction_along(grip) if grip.joint else grip.ledge.edge.along
    return [advance(middle, along, side * HAND) for side in (-1, 1)]


def _draw_bone(surface: pygame.Surface, colour: theme.Colour, a: Vec2, b: Vec2, radius: float) -> None:
    pygame.draw.circle(surface, colour, a, radius)
    if (length := math.dist(a, b)) > 0.5:
        (ax, ay), (bx, by), wide = a, b, max(radius - 0.6, 0.3) / length
        x, y = (ay - by) * wide, (bx - ax) * wide
        pygame.draw.circle(surface, colour, b, radius)
        pygame.draw.polygon(
            surface, colour, ((ax + x, ay + y), (bx + x, by + y), (bx - x, by - y), (ax - x, ay - y))
        )


def draw_figure(
    screen: pygame.Surface,
    camera: Camera,
    picture: Picture,
    character: Character,
    share: float,
    shirt: theme.Colour,
) -> None:
    (foot, facing), settings, projection = drawn_at(character, share), character.kcc.settings, camera.projection
    _draw_shadow(screen, camera, picture, character, foot)
    tall, forward = settings.height * projection.zoom, from_heading(facing)
    holds = hand_places(character, foot)
    if holds:  # The capsule hangs clear of the wall, but the body is nearer to it.
        foot = advance(foot, forward, max(0.0, settings.radius - 0.1 * settings.height))
    x, y = camera.project(foot)
    if not camera.rect.inflate(3 * tall, 3 * tall).collidepoint(clamp(x, -1e8, 1e8), clamp(y, -1e8, 1e8)):
        return
    axes = ((-forward[2], 0.0, forward[0]), (0.0, 1.0, 0.0), forward)
    hands = [vec(dot(axis, sub(hand, foot)) / settings.height for axis in axes) for hand in holds]
    bones = skeleton(character.data.animation.pose(character.data.clips), shirt, hands)
    ends = np.array([each for bone in bones for end in (bone.a, bone.b) for each in end]).reshape(-1, 3)
    ends = ends @ (np.array(axes) @ projection.matrix() * settings.height)
    (x0, y0, _), (x1, y1, _), margin = ends.min(axis=0).tolist(), ends.max(axis=0).tolist(), 0.09 * tall + 3
    rect = pygame.Rect(x + x0 - margin, y + y0 - margin, x1 - x0 + 2 * margin, y1 - y0 + 2 * margin)
    if not (rect := rect.clip(camera.rect)):
        return
    sprite, outline = pygame.Surface(rect.size, pygame.SRCALPHA), max(1.0, tall / 110)
    rows = (ends + (x - rect.x, y - rect.y, 0.0)).reshape(-1, 6).tolist()
    for (ax, ay, _, bx, by, _), bone in sorted(zip(rows, bones), key=lambda each: each[0][2] + each[0][5]):
        if bone.colour != theme.INK:
            _draw_bone(sprite, theme.INK, (ax, ay), (bx, by), bone.radius * tall + outline)
        _draw_bone(sprite, bone.colour, (ax, ay), (bx, by), max(1.0, bone.radius * tall))

    # Each row of the figure is as deep as the front of its capsule at that height.
    dx, dy = camera.shift()
    heights = np.full(rect.height, settings.height / 2)
    if projection.up[1] > 0.3:
        heights = (y - np.arange(rect.top, rect.bottom)) / (projection.zoom * projection.up[1])
        heights = np.minimum(np.maximum(heights, 0), settings.height)
    front = heights * projection.toward[1] + (dot(foot, projection.toward) + 2 * settings.radius)
    hidden = (picture.depth_in(rect.move(-dx, -dy)) > front.astype(np.float32)[:, None]).T
    if hidden.any():
        alpha, colours = pygame.surfarray.pixels_alpha(sprite), pygame.surfarray.pixels3d(sprite)
        hidden &= alpha > 0
        alpha[hidden] = 170
        colours[hidden] = colours[hidden] // 4 + np.array(shirt, np.uint8) // 4 * 3
        del alpha, colours
    screen.blit(sprite, rect)


def _draw_shadow(screen: pygame.Surface, camera: Camera, picture: Picture, character: Character, foot: Vec) -> None:
    """Darken whatever ground is drawn within a radius of the axis, so that the shadow drapes over edges."""
    radius, projection = character.kcc.settings.radius, camera.projection
    floor = character.kcc.floor
    hit = None if floor else character.kcc.world.ray(raised(foot, radius), DOWN, _SHADOW_REACH)
    if camera.side_on or not (floor or hit):
        return
    centre = hit.point if hit else foot
    x, y = camera.project(centre)
    reach = radius * projection.zoom * 1.3 + 2
    if not (rect := pygame.Rect(x - reach, y - reach, 2 * reach, 2 * reach).clip(camera.rect)):
        return
    dx, dy = camera.shift()
    # All in pixels from the centre.
    (_, rise, _), (_, tilt, _), zoom = projection.up, projection.toward, projection.zoom
    depth = (picture.depth_in(rect.move(-dx, -dy)) - np.float32(dot(centre, projection.toward))) * np.float32(zoom)
    across = np.arange(rect.width, dtype=np.float32) + np.float32(rect.left + 0.5 - x)
    up = np.float32(y - 0.5 - rect.top) - np.arange(rect.height, dtype=np.float32)[:, None]
    ahead, above = up * tilt - depth * rise, up * rise + depth * tilt
    dark = (ahead * ahead < (1.15 * radius * zoom) ** 2 - across * across) & (np.abs(above) < radius * zoom)
    dark[1:] &= np.abs(ahead[1:] - ahead[:-1]) > 0.2  # Up a wall, pixels get no further away.
    shadow = pygame.Surface(rect.size, pygame.SRCALPHA)
    pygame.surfarray.pixels_alpha(shadow).T[:] = dark.view(np.uint8) * np.uint8(110)
    screen.blit(shadow, rect)
