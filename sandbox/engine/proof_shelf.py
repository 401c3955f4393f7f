"""The kept proofs of one level, as files in a folder."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from sandbox.engine.memo import digest
from sandbox.engine.play.proving import Proof
from sandbox.engine.project import Project
from sandbox.errors import InputError
from sandbox.formats.files import write_file
from sandbox.formats.home import cache_folder
from sandbox.formats.native.kept_proof import (
    PROOF_SUFFIX,
    KeptProof,
    ProvedMarker,
    kept_proof_text,
    read_kept_proof,
)

_LONGEST_NAME = 40  # characters of a marker's name, in a file's


def cached_proofs(project_folder: Path) -> Path:
    """Return the folder in which a project's proofs are kept if no other is named."""
    return cache_folder() / "proofs" / digest(project_folder)


def scenes_with_proofs(root: Path) -> set[str]:
    """Return the path in the project of each scene that has a kept proof in a folder."""
    return {path.parent.relative_to(root).as_posix() for path in root.rglob(f"*scn/*{PROOF_SUFFIX}")}


class ProofShelf:
    """The proofs of a level for one seed, or for any. A damaged file is left alone, with a warning."""

    def __init__(self, root: Path | None, project: Project, seed: int | None) -> None:
        self._scene = project.scene
        self._folder = (root or cached_proofs(project.folder)) / project.scene.removeprefix("res://")
        self._files: dict[Path, KeptProof] = {}
        self.warnings: list[str] = []
        for path in sorted(self._folder.glob(f"*{PROOF_SUFFIX}")):
            try:
                proof = read_kept_proof(path)
            except InputError as error:
                self.warnings.append(f"{str(error).replace(str(path), path.name)}, so that proof is passed over")
                continue
            if seed in (None, proof.script.seed):
                self._files[path] = proof

    @property
    def proofs(self) -> list[KeptProof]:
        """The proofs as they were when the shelf was opened."""
        return list(self._files.values())

    def save(self, markers: Mapping[str, ProvedMarker], proofs: Mapping[str, Sequence[Proof]]) -> None:
        """Keep the proofs of a level's markers. Both mappings are keyed by node path. Raises InputError.

        A file that still holds is left as it is, and so is that of a marker which has no proof now.
        No file is deleted until all the new ones have been written.
        """
        files = self._files_to_keep(markers, proofs)
        placed = {node for kept in files.values() for node in kept.nodes}
        for node in sorted(proofs.keys() - placed, key=lambda node: (-proofs[node][0].ticks, node)):
            self._place(markers[node], proofs[node], files)
        try:
            for path, kept in files.items():
                if kept != self._files.get(path):
                    self._folder.mkdir(parents=True, exist_ok=True)
                    write_file(path, kept_proof_text(kept))
            for path in self._files.keys() - files.keys():
                path.unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"{self._folder}: cannot be written: {error.strerror}") from None

    def _files_to_keep(
        self, markers: Mapping[str, ProvedMarker], proofs: Mapping[str, Sequence[Proof]]
    ) -> dict[Path, KeptProof]:
        """Return the files that still prove all their markers, or hold the last proof of an unproved one."""
        files = {}
        for path, kept in self._files.items():
            unproved = (kept.nodes & markers.keys()) - proofs.keys()
            still_proved = {
                node for node in kept.nodes & proofs.keys() if kept.script.begins_with(proofs[node][0].script())
            }
            if unproved or still_proved == kept.nodes:
                remaining = tuple(marker for marker in kept.markers if marker.node in unproved | still_proved)
                files[path] = replace(kept, markers=remaining)
        return files

    def _place(self, marker: ProvedMarker, proofs: Sequence[Proof], files: dict[Path, KeptProof]) -> None:
        """Add a marker to a file whose script begins with any of its proofs, or else give the first a file."""
        scripts = [proof.script() for proof in proofs]
        for path, kept in files.items():
            if any(map(kept.script.begins_with, scripts)):
                files[path] = replace(kept, markers=(*kept.markers, marker))
                return
        name = re.sub(r"[^\w-]+", "-", marker.name, flags=re.ASCII).strip("-")[:_LONGEST_NAME]
        path = self._folder / f"{name or 'marker'}-{digest(scripts[0])[:8]}{PROOF_SUFFIX}"
        files[path] = KeptProof(self._scene, scripts[0], (marker,), proofs[0].stretches)
