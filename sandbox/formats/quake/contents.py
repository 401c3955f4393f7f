"""What fills a brush, which each of the games tells in its own way: by its textures' names, or by flags."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sandbox.formats.quake.syntax import Brush, Entity, MapFace, Patch

# Content flags. Quake 3 shares those of liquids, clips and origins.
_SOLID, _WINDOW, _LAVA, _SLIME, _WATER, _MIST = 0x1, 0x2, 0x8, 0x10, 0x20, 0x40
_AREA_PORTAL, _PLAYER_CLIP, _MONSTER_CLIP, _ORIGIN = 0x8000, 0x10000, 0x20000, 0x1000000
_PROJECTILE_CLIP = 0x4000  # of Quake 2's re-release
_SKY_SURFACE, _AIR_SURFACES = 0x4, 0x100 | 0x4000  # hint, and Quake 3's nonsolid

_TOOLS = {
    "trigger", "hint", "hintskip", "hintlocal", "origin", "areaportal", "nodrawnonsolid", "clip_mon", "monsterclip",
    "botclip", "clusterportal", "donotenter", "lightgrid", "antiportal", "nodrop", "missileclip",
    "clip_proj", "projclip", "projectileclip",
}  # fmt: skip
_UNDRAWN_IN_QUAKE_3 = {"nodraw", "skip", "teleporter", "energypad", "portal"}
# The `surfaceparm` words that take a shader's solidity away. With `playerclip` it still blocks the player.
_PASSABLE_PARMS = {
    "nonsolid", "water", "slime", "lava", "fog", "monsterclip", "botclip", "nodrop", "origin", "areaportal",
    "clusterportal", "donotenter",
}  # fmt: skip
_QUAKE_3_CLASSES = {"target_position", "target_push", "target_location", "target_teleporter"}
_CLIP = re.compile(r"(?:player|full|weap|metal|ladder)?_?clip\d*|invisible|slick|cushion")
_SKY = re.compile(r"sky(?:[\d_].*|box.*)?")
_QUAKE_2_LIQUID = re.compile(r"(?:br|t|blu|a)?(water|wter|lava|slime|sewer)[\d_]*")
_HEADER = re.compile(r"//\s*Game:\s*Quake ?(\d?)\s*$", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Contents:
    role: str  # solid, kill, water or ignore
    why: str = ""
    ghost: bool = False


@dataclass(frozen=True, slots=True)
class Dialect:
    game: int  # 1, 2 or 3
    named: bool  # by the editor's header, and not guessed


def dialect_of(text: str, entities: Sequence[Entity]) -> Dialect:
    if header := _HEADER.search(text[:500]):
        return Dialect(int(header[1]) if header[1] in ("2", "3") else 1, True)
    textures = {face.texture.lower() for entity in entities for brush in entity.brushes for face in brush.faces}
    if any(each.startswith(("common/", "liquids/", "skies/")) for each in textures) or any(
        e.patches for e in entities
    ):
        return Dialect(3, False)
    if any(entity.properties.get("classname") in _QUAKE_3_CLASSES for entity in entities):
        return Dialect(3, False)
    return Dialect(2 if any(re.match(r"e\du\d/", each) for each in textures) else 1, False)


def bare(texture: str) -> str:
    return texture.replace("\\", "/").rpartition("/")[2].lower()


def is_origin(brush: Brush) -> bool:
    return any(bare(face.texture) == "origin" or face.contents & _ORIGIN for face in brush.faces)


def contents_of(brush: Brush, dialect: Dialect) -> Contents:
    faces = {(face.texture.lower(), face.contents, face.surface) for face in brush.faces}
    names, flags, surfaces = {bare(face[0]) for face in faces}, 0, 0
    for _, contents, surface in faces:
        flags, surfaces = flags | contents, surfaces | surface
    if flags & _PLAYER_CLIP:
        return Contents("solid", "player clip blocks the player", all(map(_CLIP.fullmatch, names)))
    liquids = [name for texture, contents, _ in faces if (name := _liquid(texture, contents, dialect))]
    if flags & (_LAVA | _SLIME) or any("lava" in name or "slime" in name for name in liquids):
        return Contents("kill", "lava and slime kill")
    if liquids or flags & (_WATER | _MIST):
        fog = not flags & _WATER and (flags & _MIST or all("fog" in name for name in liquids))
        return Contents("ignore", "fog is not solid") if fog else Contents("water", "water can be swum in")
    undrawn = dialect.game == 3 and names <= _UNDRAWN_IN_QUAKE_3
    for_monsters = flags & (_MONSTER_CLIP | _PROJECTILE_CLIP * (dialect.game == 2)) and not flags & (
        _SOLID | _WINDOW
    )
    if names & _TOOLS or undrawn or for_monsters or flags & (_AREA_PORTAL | _ORIGIN) or surfaces & _AIR_SURFACES:
        return Contents("ignore", "a tool brush does not block the player")
    quake = dialect == Dialect(1, True)  # Quake itself takes any name that begins so.
    sky = any(_SKY.fullmatch(name) or (quake and name.startswith("sky")) for name in names)
    if sky or surfaces & _SKY_SURFACE or any("skies/" in face[0] for face in faces):
        return Contents("solid", "sky is solid, but is not drawn", True)
    if all(name == "skip" or _CLIP.fullmatch(name) for name in names):
        return Contents("solid", "a clip brush is solid, but is not drawn", True)
    return Contents("solid")


def contents_of_patch(patch: Patch, dialect: Dialect, parms: Collection[str] | None) -> Contents:
    """Tell whether a patch blocks, from its shader's `surfaceparm` words or, if it has no script, from its name."""
    if parms is None:
        contents = contents_of(Brush(patch.line, [MapFace((), patch.texture, 0, 0)]), dialect)
        if contents.role in ("water", "kill"):
            return Contents("scenery", "a patch holds no liquid, and is only drawn")
        if not contents.why:
            return Contents("solid", "a curved patch is solid")
        return contents
    undrawn = "nodraw" in parms or "sky" in parms
    if "playerclip" in parms or _PASSABLE_PARMS.isdisjoint(parms):
        return Contents("solid", "its shader blocks the player", undrawn)
    return Contents("ignore" if undrawn else "scenery", "its shader is not solid")


def _liquid(texture: str, flags: int, dialect: Dialect) -> str:
    name = bare(texture)
    if name.startswith(("*", "!")):
        # Quake knows lava and slime by how the name begins. All else is water.
        return name if name[1:].startswith(("lava", "slime")) else "water"
    if dialect.game == 3 and (texture.startswith("liquids/") or (texture.startswith("sfx/") and "fog" in name)):
        return name
    found = dialect.game == 2 and not flags and _QUAKE_2_LIQUID.fullmatch(name)
    return found[1].replace("sewer", "slime") if found else ""
