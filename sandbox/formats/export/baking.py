"""Bakes ledges into a Godot scene, and keeps what the user has done to an earlier bake."""

import json
import os
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from sandbox.errors import InputError
from sandbox.formats.export.baked_scene import (
    ALL_STAMPS,
    CHARACTER,
    GRIP_EDGES,
    METADATA,
    STAMP,
    BakedChain,
    BakedScene,
    is_ledge_scene,
)
from sandbox.formats.export.godot_scene import GROUP
from sandbox.formats.export.scene_text import Block, join_blocks
from sandbox.formats.files import back_up, read_text, refuse_read_only, write_file

_BAKED_PROPERTIES = ("curve", *METADATA, STAMP)
_BAKED_ATTRIBUTES = {"name", "type", "parent", "unique_id"}
_BAKED_NAME = re.compile(r"(?:step|grab|drop|mixed)_\d+")
_SUB_RESOURCE = re.compile(r'SubResource\(\s*"([^"]*)"\s*\)')
_NODE_PATH = re.compile(r'NodePath\(\s*"([^"]*)"\s*\)')
_UID = re.compile(r'^\[gd_scene [^\]\n]*\buid=("uid://\w+")', re.MULTILINE)
_MOST_NAMED = 5  # things in one message


@dataclass
class BakeOutcome:
    """What became of the user's work in the scene that was baked again."""

    kept: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)  # why something could not be carried over
    copy: Path | None = None  # of the old scene, if there was a conflict

    def kept_message(self) -> str:
        """Return a sentence about what was carried over, or nothing."""
        return f"Kept {_listed(self.kept, ', ')}." if self.kept else ""

    def copy_message(self) -> str:
        """Return a sentence that says where the old scene is and why, or nothing."""
        return f"The old scene is kept as {self.copy}: {_listed(self.conflicts, '; ')}." if self.copy else ""


def check_bake_target(path: Path) -> None:
    """Refuse to bake over a scene that is not a bake."""
    if os.path.isfile(path) and os.path.getsize(path) and not is_ledge_scene(path):
        raise InputError(f"{path}: is not a scene of baked ledges, and is not overwritten; choose another name")


def write_bake(path: Path, text: str) -> BakeOutcome:
    """Write a new bake. The old scene is copied first if it holds work that cannot be carried over."""
    check_bake_target(path)
    refuse_read_only(path)
    new = BakedScene(text, str(path))
    text = new.stamped_text()
    outcome = BakeOutcome()
    if os.path.isfile(path) and os.path.getsize(path):
        old_text = read_text(path)
        try:
            old = BakedScene(old_text, path.name)
        except InputError as error:
            outcome.conflicts.append(f"it could not be read ({error})")
            if uid := _UID.search(old_text):
                new.blocks[0].set_attribute("uid", uid[1])
                text = join_blocks(new.blocks)
        else:
            text = _Merge(old, new, outcome).run()
    if outcome.conflicts:
        outcome.copy = back_up(path)
    write_file(path, text)
    return outcome


class _Merge:
    """Brings an old scene up to date in place. Its chains keep their names, so that paths to them stay right."""

    def __init__(self, old: BakedScene, new: BakedScene, outcome: BakeOutcome) -> None:
        self._old = old
        self._new = new
        self._outcome = outcome
        self._names = {str(node.attributes.get("name")) for node in old.nodes}
        self._ids = {str(block.attributes.get("id")) for block in old.blocks}
        self._mentioned_names = _mentioned_names(old)
        self._added_curves: list[Block] = []
        self._added_nodes: list[Block] = []
        self._removed_nodes: set[Block] = set()

    def run(self) -> str:
        """Return the text of the merged scene, and fill in the outcome."""
        chain_nodes = {chain.node for chain in self._old.chains}
        for node in self._old.nodes[1:]:
            if node not in chain_nodes:
                self._outcome.kept.append(f"your node {node.attributes.get('name')}")
        outdated, fresh = self._keep_unchanged_chains()
        if not self._old.is_stamped and (outdated or fresh or self._character_has_changed()):
            self._outcome.conflicts.append(
                "its ledges differ from the new ones, and its bake did not record whether you edited them"
            )
        successors = _successors(outdated, fresh, self._old, self._new)
        for chain in outdated:
            if chain in successors:
                self._update_chain(chain, successors[chain])
            else:
                self._remove_chain(chain)
        placed = set(successors.values())
        for chain in fresh:
            if chain not in placed:
                self._add_chain(chain)
        self._update_root()
        return self._text()

    def _keep_unchanged_chains(self) -> tuple[list[BakedChain], list[BakedChain]]:
        """Leave each chain that bakes as before as the user has it. Return the other old and new chains."""
        wanted = Counter(chain.stamp for chain in self._new.chains)
        twins = {chain.stamp: chain for chain in self._new.chains}
        outdated = []
        for chain in self._old.chains:
            if not wanted[chain.stamp]:
                outdated.append(chain)
                continue
            wanted[chain.stamp] -= 1
            chain.node.properties[STAMP] = json.dumps(chain.stamp)
            if chain.is_edited:
                self._outcome.kept.append(f"your edit of {chain.name}")
            else:
                chain.node.properties[GRIP_EDGES] = twins[chain.stamp].node.properties[GRIP_EDGES]
        still_deleted = self._old.deleted_stamps & wanted
        deleted_and_changed = self._old.deleted_stamps - wanted
        if still_deleted:
            self._outcome.kept.append(f"your deletion of {still_deleted.total()} of the chains")
        if deleted_and_changed:
            self._outcome.conflicts.append("a chain that you deleted has changed, so it may be back")
        wanted -= self._old.deleted_stamps
        fresh = []
        for chain in self._new.chains:
            if wanted[chain.stamp]:
                wanted[chain.stamp] -= 1
                fresh.append(chain)
        return outdated, fresh

    def _update_chain(self, chain: BakedChain, successor: BakedChain) -> None:
        """Give an old chain's node the curve and the metadata of the chain that it has become."""
        if _has_edits_or_comments(chain):
            self._outcome.conflicts.append(f"your edit of {chain.name} is replaced, since its ledges have changed")
        self._add_curve(successor)
        for name in _BAKED_PROPERTIES:
            if name in successor.node.properties:
                chain.node.properties[name] = successor.node.properties[name]
            else:
                chain.node.properties.pop(name, None)

    def _remove_chain(self, chain: BakedChain) -> None:
        """Remove a chain whose ledges are gone. Its node stays, as no ledge, if the user has built on it."""
        if not self._is_built_on(chain):
            self._removed_nodes.add(chain.node)
            if _has_edits_or_comments(chain):
                self._outcome.conflicts.append(f"the ledges of {chain.name}, which you edited, are gone")
            return
        self._outcome.conflicts.append(f"the ledges of {chain.name} are gone, and it now holds only what you added")
        for name in _BAKED_PROPERTIES:
            chain.node.properties.pop(name, None)
        if "script" not in chain.node.properties:  # A script may extend Path3D.
            chain.node.set_attribute("type", '"Node3D"')

    def _is_built_on(self, chain: BakedChain) -> bool:
        """Return whether the user has added to a chain's node, renamed it, moved it or referred to it."""
        node = chain.node
        return bool(
            node.comments
            or node.properties.keys() - _BAKED_PROPERTIES
            or node.attributes.keys() - _BAKED_ATTRIBUTES
            or not _BAKED_NAME.fullmatch(chain.path)
            or chain.name in self._mentioned_names
        )

    def _add_chain(self, chain: BakedChain) -> None:
        self._add_curve(chain)
        chain.node.set_attribute("name", json.dumps(_claim_name(chain.name, self._names)))
        self._added_nodes.append(chain.node)

    def _add_curve(self, chain: BakedChain) -> None:
        assert chain.curve
        notation = json.dumps(_claim_name(chain.curve.attributes["id"], self._ids))
        chain.curve.set_attribute("id", notation)
        chain.node.properties["curve"] = f"SubResource({notation})"
        self._added_curves.append(chain.curve)

    def _character_has_changed(self) -> bool:
        return bool(self._old.character_stamp != self._new.character_stamp)

    def _update_root(self) -> None:
        root = self._old.root
        is_edited = self._old.character_digest != self._old.character_stamp
        if self._character_has_changed():
            root.properties[CHARACTER] = self._new.root.properties[CHARACTER]
            if is_edited:
                self._outcome.conflicts.append("your edit of the character is replaced, since it has changed")
        elif is_edited:
            self._outcome.kept.append("your edit of the character")
        for name in (STAMP, ALL_STAMPS):
            root.properties[name] = self._new.root.properties[name]
        if not self._old.is_stamped and "groups" not in root.attributes:
            root.set_attribute("groups", json.dumps([GROUP]))

    def _text(self) -> str:
        """Join the blocks in the order that Godot needs: resources, nodes, and then connections."""
        blocks = self._old.blocks
        first_node = blocks.index(self._old.root)
        after_nodes = blocks.index(self._old.nodes[-1]) + 1
        blocks = [
            *blocks[:first_node],
            *self._added_curves,
            *blocks[first_node:after_nodes],
            *self._added_nodes,
            *blocks[after_nodes:],
        ]
        blocks = [block for block in blocks if block not in self._removed_nodes]
        used_ids = set(_SUB_RESOURCE.findall(join_blocks(blocks)))
        old_curves = {chain.curve for chain in self._old.chains}
        blocks = [block for block in blocks if block not in old_curves or block.attributes["id"] in used_ids]
        if "load_steps" in blocks[0].attributes:
            resources = [block for block in blocks if block.tag in ("ext_resource", "sub_resource")]
            blocks[0].set_attribute("load_steps", str(len(resources) + 1))
        return join_blocks(blocks)


def _has_edits_or_comments(chain: BakedChain) -> bool:
    """Return whether replacing a chain's curve and metadata would lose something that the user wrote."""
    return bool(chain.is_edited or (chain.curve and chain.curve.comments))


def _successors(
    outdated: list[BakedChain], fresh: list[BakedChain], old: BakedScene, new: BakedScene
) -> dict[BakedChain, BakedChain]:
    """Pair old chains with the new ones that they have become.

    That is the chain that shares most segments. Failing that, it is the same owner's only chain of that kind, or
    its only chain.
    """
    fresh_by_segment = {segment: number for number, chain in enumerate(fresh) for segment in chain.segments()}
    shared: Counter[tuple[int, int]] = Counter()
    for number, chain in enumerate(outdated):
        for segment in chain.segments() & fresh_by_segment.keys():
            shared[number, fresh_by_segment[segment]] += 1
    ranked = sorted(shared, key=lambda pair: (-shared[pair], pair))
    candidates = [(outdated[old_number], fresh[new_number]) for old_number, new_number in ranked]
    for names in (("metadata/owner", "metadata/kind"), ("metadata/owner",)):
        new_sole_chains = _sole_chains(new, names)
        for key, chain in _sole_chains(old, names).items():
            if key in new_sole_chains:
                candidates.append((chain, new_sole_chains[key]))
    unpaired = {*outdated, *fresh}
    successors = {}
    for chain, successor in candidates:
        if chain in unpaired and successor in unpaired:
            successors[chain] = successor
            unpaired -= {chain, successor}
    return successors


def _sole_chains(scene: BakedScene, names: tuple[str, ...]) -> dict[str, BakedChain]:
    """Return the chains that no other matches in these properties, keyed by their values."""
    chains = defaultdict(list)
    for chain in scene.chains:
        chains[str([chain.node.value(name) for name in names])].append(chain)
    return {key: alike[0] for key, alike in chains.items() if len(alike) == 1}


def _mentioned_names(scene: BakedScene) -> set[str]:
    """Return the names in the paths of a scene's parents, connections and NodePath values."""
    paths = _NODE_PATH.findall(join_blocks(scene.blocks))
    for block in scene.blocks:
        paths += [str(block.attributes[key]) for key in ("parent", "from", "to") if key in block.attributes]
    return {name for path in paths for name in re.split("[/:]", path)}


def _claim_name(name: str, taken: set[str]) -> str:
    """Return a name such as grab_3, with another number if it is taken, and mark it as taken."""
    stem = name.rpartition("_")[0]
    numbers = count(len(taken))
    while name in taken:
        name = f"{stem}_{next(numbers)}"
    taken.add(name)
    return name


def _listed(phrases: list[str], separator: str) -> str:
    """Join the first few phrases, with a count of the rest as the last of them."""
    text = separator.join(phrases[:_MOST_NAMED])
    if len(phrases) > _MOST_NAMED:
        text += f"{separator}and {len(phrases) - _MOST_NAMED:,} more"
    return text
