"""Works out what fills a brush. Each game tells this in its own way, by the names of textures or by flags."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sandbox.formats.quake.syntax import Brush, Entity, MapFace, Patch

# Content flags. Quake 3 shares those of liquids, clips and origins.
_SOLID = 0x1
_WINDOW = 0x2
_LAVA = 0x8
_SLIME = 0x10
_WATER = 0x20
_MIST = 0x40
_PROJECTILE_CLIP = 0x4000  # of Quake 2's re-release
_AREA_PORTAL = 0x8000
_PLAYER_CLIP = 0x10000
_MONSTER_CLIP = 0x20000
_ORIGIN = 0x1000000

# Surface flags.
_SKY_SURFACE = 0x4
_AIR_SURFACES = 0x100 | 0x4000  # hint, and Quake 3's nonsolid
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
    """The role that a brush or a patch has from what fills it, and the reason."""

    role: str  # solid, kill, water or ignore
    why: str = ""
    ghost: bool = False  # It blocks, but is not drawn.


@dataclass(frozen=True, slots=True)
class Dialect:
    """The game that a map was made for."""

    game: int  # 1, 2 or 3
    named: bool  # by the editor's header, and not guessed


def dialect_of(text: str, entities: Sequence[Entity]) -> Dialect:
    """Tell a map's game from TrenchBroom's header, or else from its textures and classes."""
    if header := _HEADER.search(text[:500]):
        game = int(header[1]) if header[1] in ("2", "3") else 1
        return Dialect(game, named=True)
    textures = {face.texture.lower() for entity in entities for brush in entity.brushes for face in brush.faces}
    if any(texture.startswith(("common/", "liquids/", "skies/")) for texture in textures):
        return Dialect(3, named=False)
    if any(entity.patches or entity.properties.get("classname") in _QUAKE_3_CLASSES for entity in entities):
        return Dialect(3, named=False)
    if any(re.match(r"e\du\d/", texture) for texture in textures):
        return Dialect(2, named=False)
    return Dialect(1, named=False)


def bare(texture: str) -> str:
    """Return a texture's name in lower case, without its folder."""
    return texture.replace("\\", "/").rpartition("/")[2].lower()


def is_origin(brush: Brush) -> bool:
    """Tell whether a brush only marks the point that its entity turns about."""
    return any(bare(face.texture) == "origin" or face.contents & _ORIGIN for face in brush.faces)


def contents_of(brush: Brush, dialect: Dialect) -> Contents:
    """Tell what fills a brush, from its textures and its flags."""
    # A brush's faces mostly repeat one another, so each kind is looked at once.
    faces = {(face.texture.lower(), face.contents, face.surface) for face in brush.faces}
    textures = {texture for texture, _, _ in faces}
    names = set(map(bare, textures))
    flags = 0
    surfaces = 0
    liquids = []
    for texture, contents, surface in faces:
        flags |= contents
        surfaces |= surface
        if liquid := _liquid(texture, contents, dialect):
            liquids.append(liquid)
    if flags & _PLAYER_CLIP:
        return Contents("solid", "player clip blocks the player", ghost=all(map(_CLIP.fullmatch, names)))
    if flags & (_LAVA | _SLIME) or any("lava" in name or "slime" in name for name in liquids):
        return Contents("kill", "lava and slime kill")
    if liquids or flags & (_WATER | _MIST):
        is_misty = flags & _MIST or all("fog" in name for name in liquids)
        if is_misty and not flags & _WATER:
            return Contents("ignore", "fog is not solid")
        return Contents("water", "water can be swum in")
    if _is_tool(names, flags, dialect) or surfaces & _AIR_SURFACES:
        return Contents("ignore", "a tool brush does not block the player")
    if surfaces & _SKY_SURFACE or any(_is_sky(texture, dialect) for texture in textures):
        return Contents("solid", "sky is solid, but is not drawn", ghost=True)
    if all(name == "skip" or _CLIP.fullmatch(name) for name in names):
        return Contents("solid", "a clip brush is solid, but is not drawn", ghost=True)
    return Contents("solid")


def _is_tool(names: set[str], flags: int, dialect: Dialect) -> bool:
    """Tell whether a brush with these bare texture names and content flags is only for the compiler or monsters."""
    if names & _TOOLS or flags & (_AREA_PORTAL | _ORIGIN):
        return True
    if dialect.game == 3 and names <= _UNDRAWN_IN_QUAKE_3:
        return True
    other_clips = _MONSTER_CLIP | _PROJECTILE_CLIP if dialect.game == 2 else _MONSTER_CLIP
    return bool(flags & other_clips) and not flags & (_SOLID | _WINDOW)


def _is_sky(texture: str, dialect: Dialect) -> bool:
    name = bare(texture)
    if dialect.game == 1 and dialect.named and name.startswith("sky"):
        return True  # Quake itself takes any name that begins so.
    return bool(_SKY.fullmatch(name)) or "skies/" in texture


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
    """Return a name that says which liquid or fog a texture is, or nothing if it is neither."""
    name = bare(texture)
    if name.startswith(("*", "!")):
        # Quake knows lava and slime by how the name begins. All else is water.
        return name if name[1:].startswith(("lava", "slime")) else "water"
    if dialect.game == 3 and (texture.startswith("liquids/") or (texture.startswith("sfx/") and "fog" in name)):
        return name
    if dialect.game == 2 and not flags and (match := _QUAKE_2_LIQUID.fullmatch(name)):
        return match[1].replace("sewer", "slime")
    return ""
