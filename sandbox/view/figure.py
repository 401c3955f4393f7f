"""The jointed figure and its shadow. Where the level hides the figure, it shows through."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pygame

from sandbox.geometry.arrays import Floats, Mask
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
_HIP = 0.5
_THIGH = 0.235
_SHIN = 0.235
_SPINE = 0.29
_NECK = 0.125
_ARM = 0.16  # both above and below the elbow

_SKIN = (250, 232, 214)
_TROUSERS = (236, 240, 246)
_SMOOTHED_UNDER = 160  # A figure that is fewer pixels tall is drawn twice as large and shrunk, to smooth it.
_SHADOW_REACH = 40.0  # metres


@dataclass(frozen=True, slots=True)
class Bone:
    """One part of the figure, as a capsule between two points."""

    a: Vec  # right, up and forward of the foot, in heights
    b: Vec
    radius: float
    colour: theme.Colour


def _limb(angle: float, length: float, outward: float = 0.0) -> Vec:
    """Return the span of a limb that is swung forward from hanging by `angle`, and to the right by `outward`."""
    length_from_side = length * math.cos(outward)
    return length * math.sin(outward), -length_from_side * math.cos(angle), length_from_side * math.sin(angle)


def skeleton(pose: Pose, shirt: theme.Colour, hands: Sequence[Vec] = ()) -> list[Bone]:
    """Return the bones of a pose. Given the places of the left and the right hand, the arms reach for them."""
    angles = dict(zip(JOINTS, map(math.radians, pose)))
    hips = (0.0, _HIP - pose[JOINTS.index("drop")], 0.0)
    chest = add(hips, _limb(math.pi - angles["lean"], _SPINE))
    head = add(chest, _limb(math.pi - angles["lean"] / 2, _NECK))
    bones = [Bone(raised(hips, 0.03), lerp(hips, chest, 0.88), 0.078, shirt), Bone(head, head, 0.078, _SKIN)]
    for index, (side, sign) in enumerate((("left", -1), ("right", 1))):
        hip = add(hips, (0.05 * sign, 0.0, 0.0))
        knee = add(hip, _limb(angles[f"{side}_hip"], _THIGH))
        ankle = add(knee, _limb(angles[f"{side}_hip"] - angles[f"{side}_knee"], _SHIN))
        toe = add(ankle, (0.0, 0.0, 0.06))
        shoulder = add(chest, (0.1 * sign, 0.0, 0.0))
        if hands:
            hand = hands[index]
            bend = math.sqrt(max(0.0, _ARM**2 - math.dist(shoulder, hand) ** 2 / 4))
            elbow = add(lerp(shoulder, hand, 0.5), (bend * sign, 0.0, 0.0))
        else:
            elbow = add(shoulder, _limb(angles[f"{side}_shoulder"], _ARM, angles["spread"] * sign))
            hand = add(elbow, _limb(angles[f"{side}_shoulder"] + angles[f"{side}_elbow"], _ARM))
        eye = add(head, (0.028 * sign, 0.008, 0.066))
        bones += [
            Bone(hip, knee, 0.043, _TROUSERS),
            Bone(knee, ankle, 0.036, _TROUSERS),
            Bone(eye, eye, 0.012, theme.INK),
            Bone(shoulder, elbow, 0.033, shirt),
            Bone(elbow, hand, 0.028, _SKIN),
            Bone(ankle, toe, 0.03, shirt),
        ]
    return bones


def drawn_at(character: Character, share: float) -> tuple[Vec, float]:
    """Return the foot and the facing at a share of the way from the last tick but one to the last."""
    position = character.previous_position
    facing = character.previous_facing
    turn = turn_between(facing, character.drawn_facing)
    return lerp(position, character.position, share), facing + turn * share


def hand_places(character: Character, foot: Vec) -> list[Vec]:
    """Return where the left and the right hand hold a ledge, for a figure that is drawn at this foot.

    The list is empty if the hands are free.
    """
    grip = character.data.grip
    if grip is None or character.data.path:
        return []
    middle = add(grip.point, sub(foot, character.position))
    along = direction_along(grip) if grip.joint else grip.ledge.edge.along
    return [advance(middle, along, side * HAND) for side in (-1, 1)]


def _draw_bone(surface: pygame.Surface, colour: theme.Colour, a: Vec2, b: Vec2, radius: float) -> None:
    pygame.draw.circle(surface, colour, a, radius)
    length = math.dist(a, b)
    if length <= 0.5:
        return
    pygame.draw.circle(surface, colour, b, radius)
    ax, ay = a
    bx, by = b
    width_per_length = max(radius - 0.6, 0.3) / length
    dx = (ay - by) * width_per_length
    dy = (bx - ax) * width_per_length
    corners = ((ax + dx, ay + dy), (bx + dx, by + dy), (bx - dx, by - dy), (ax - dx, ay - dy))
    pygame.draw.polygon(surface, colour, corners)


def draw_figure(
    screen: pygame.Surface,
    camera: Camera,
    picture: Picture,
    character: Character,
    share: float,
    shirt: theme.Colour,
) -> None:
    """Draw a character and its shadow, at a share of the way from the last tick but one to the last."""
    foot, facing = drawn_at(character, share)
    _draw_shadow(screen, camera, picture, character, foot)
    settings = character.kcc.settings
    pixel_height = settings.height * camera.projection.zoom
    forward = from_heading(facing)
    holds = hand_places(character, foot)
    if holds:  # The capsule hangs clear of the wall, but the body is nearer to it.
        foot = advance(foot, forward, max(0.0, settings.radius - 0.1 * settings.height))
    x, y = camera.project(foot)
    near_pane = camera.rect.inflate(3 * pixel_height, 3 * pixel_height)
    if not near_pane.collidepoint(clamp(x, -1e8, 1e8), clamp(y, -1e8, 1e8)):
        return
    right = (-forward[2], 0.0, forward[0])
    axes = (right, (0.0, 1.0, 0.0), forward)
    hands = [vec(dot(axis, sub(hold, foot)) / settings.height for axis in axes) for hold in holds]
    bones = skeleton(character.data.animation.pose(character.data.clips), shirt, hands)
    to_pixels = np.array(axes) @ camera.projection.matrix() * settings.height
    ends = np.array([(*bone.a, *bone.b) for bone in bones]).reshape(-1, 3) @ to_pixels
    rect = _rect_around(ends, x, y, margin=0.09 * pixel_height + 3).clip(camera.rect)
    if not rect:
        return
    fineness = 2 if pixel_height < _SMOOTHED_UNDER else 1
    sprite = pygame.Surface((fineness * rect.width, fineness * rect.height), pygame.SRCALPHA)
    _draw_bones(sprite, bones, fineness * (ends + (x - rect.x, y - rect.y, 0.0)), fineness * pixel_height)
    if fineness > 1:
        sprite = pygame.transform.smoothscale(sprite, rect.size)
    hidden = _hidden_pixels(camera, picture, character, foot, rect)
    if hidden.any():
        _tint(sprite, hidden, shirt)
    screen.blit(sprite, rect)


def _rect_around(offsets: Floats, x: float, y: float, margin: float) -> pygame.Rect:
    """Return the rectangle that holds points (N, 3), which are given relative to the pixel (x, y)."""
    left, top, _ = offsets.min(axis=0).tolist()
    right, bottom, _ = offsets.max(axis=0).tolist()
    return pygame.Rect(x + left - margin, y + top - margin, right - left + 2 * margin, bottom - top + 2 * margin)


def _draw_bones(sprite: pygame.Surface, bones: Sequence[Bone], ends: Floats, pixel_height: float) -> None:
    """Draw outlined bones from back to front. `ends` (2N, 3) has the pixel and the depth of both ends of each."""
    outline = max(1.4, pixel_height / 110)
    rows = ends.reshape(-1, 6).tolist()
    depths = [a_depth + b_depth for _, _, a_depth, _, _, b_depth in rows]
    for index in sorted(range(len(bones)), key=depths.__getitem__):
        bone = bones[index]
        ax, ay, _, bx, by, _ = rows[index]
        radius = bone.radius * pixel_height
        if bone.colour != theme.INK:
            _draw_bone(sprite, theme.INK, (ax, ay), (bx, by), radius + outline)
        _draw_bone(sprite, bone.colour, (ax, ay), (bx, by), max(1.0, radius))


def _hidden_pixels(camera: Camera, picture: Picture, character: Character, foot: Vec, rect: pygame.Rect) -> Mask:
    """Return where in a rectangle the level is in front of the figure, as a mask (width, height).

    Each row of the figure is taken to be as deep as the front of its capsule at that height.
    """
    settings = character.kcc.settings
    projection = camera.projection
    if projection.up[1] > 0.3:
        _, foot_y = camera.project(foot)
        heights = (foot_y - np.arange(rect.top, rect.bottom)) / (projection.zoom * projection.up[1])
        heights = np.minimum(np.maximum(heights, 0), settings.height)
    else:  # From above, a row says nothing about height.
        heights = np.full(rect.height, settings.height / 2)
    front = heights * projection.toward[1] + (dot(foot, projection.toward) + 2 * settings.radius)
    dx, dy = camera.shift()
    hidden: Mask = picture.depth_in(rect.move(-dx, -dy)) > front.astype(np.float32)[:, None]
    return hidden.T


def _tint(sprite: pygame.Surface, hidden: Mask, shirt: theme.Colour) -> None:
    """Make the hidden part of the figure translucent, and mostly the colour of its shirt."""
    alpha = pygame.surfarray.pixels_alpha(sprite)
    colours = pygame.surfarray.pixels3d(sprite)
    tinted = hidden & (alpha > 0)
    alpha[tinted] = 170
    colours[tinted] = colours[tinted] // 4 + np.array(shirt, np.uint8) // 4 * 3


def _draw_shadow(screen: pygame.Surface, camera: Camera, picture: Picture, character: Character, foot: Vec) -> None:
    """Darken whatever ground is drawn within a radius of the axis, so that the shadow drapes over edges."""
    radius = character.kcc.settings.radius
    projection = camera.projection
    zoom = projection.zoom
    floor = character.kcc.floor
    hit = None if floor else character.kcc.world.ray(raised(foot, radius), DOWN, _SHADOW_REACH)
    if camera.side_on or not (floor or hit):
        return
    centre = hit.point if hit else foot
    x, y = camera.project(centre)
    reach = radius * zoom * 1.3 + 2
    rect = pygame.Rect(x - reach, y - reach, 2 * reach, 2 * reach).clip(camera.rect)
    if not rect:
        return
    dx, dy = camera.shift()
    # These are in pixels from the centre, along the camera's axes.
    depth = (picture.depth_in(rect.move(-dx, -dy)) - np.float32(dot(centre, projection.toward))) * np.float32(zoom)
    across = np.arange(rect.width, dtype=np.float32) + np.float32(rect.left + 0.5 - x)
    up = np.float32(y - 0.5 - rect.top) - np.arange(rect.height, dtype=np.float32)[:, None]
    # Undoing the camera's pitch gives the distances along the ground and above it.
    cos_pitch = projection.up[1]
    sin_pitch = projection.toward[1]
    ahead = up * sin_pitch - depth * cos_pitch
    above = up * cos_pitch + depth * sin_pitch
    dark = (ahead * ahead < (1.15 * radius * zoom) ** 2 - across * across) & (np.abs(above) < radius * zoom)
    dark[1:] &= np.abs(ahead[1:] - ahead[:-1]) > 0.2  # Up a wall, pixels get no further away.
    shadow = pygame.Surface(rect.size, pygame.SRCALPHA)
    pygame.surfarray.pixels_alpha(shadow).T[:] = np.where(dark, np.uint8(110), np.uint8(0))
    screen.blit(shadow, rect)
