"""The arrays in a glTF file's buffers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sandbox.formats import limits
from sandbox.formats.json_document import JsonNode
from sandbox.geometry.arrays import Floats

_COMPONENTS = {5120: "<i1", 5121: "<u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}


def listed(node: JsonNode, key: str) -> list[JsonNode]:
    member = node.members().get(key)
    return list(member.items(4 * limits.BODIES)) if member else []


def needed(node: JsonNode, key: str) -> JsonNode:
    return node.members().get(key) or node.fail(f"'{key}' is missing")


class Accessors:
    def __init__(self, root: JsonNode, buffers: list[bytes]) -> None:
        self._accessors, self._views, self._buffers = (
            listed(root, "accessors"),
            listed(root, "bufferViews"),
            buffers,
        )

    def read(self, link: JsonNode, kind: str) -> Floats:
        """The values (N, width) of the accessor whose number is `link`, which must be of this type."""
        accessor = self._accessors[link.integer(0, len(self._accessors) - 1)]
        fields, count = accessor.members(), needed(accessor, "count").integer(1, 3 * limits.MESH_FACES)
        if needed(accessor, "type").text() != kind:
            accessor.fail(f"its data cannot be decoded, since its type should be {kind}")
        dtype, width = _dtype(accessor), _WIDTHS[kind]
        if "bufferView" not in fields and "sparse" not in fields and kind == "SCALAR":
            accessor.fail("'bufferView' is missing")
        values = self._array(accessor, dtype, count, width) if "bufferView" in fields else np.zeros((count, width))
        if sparse := fields.get("sparse"):
            changed, indices = needed(sparse, "count").integer(1, count), needed(sparse, "indices")
            rows = self._array(indices, _dtype(indices), changed, 1).ravel()
            if not 0 <= rows.min() <= rows.max() < count:
                indices.fail("it names an element that the accessor does not have")
            values[rows.astype(np.int64)] = self._array(needed(sparse, "values"), dtype, changed, width)
        if "normalized" in fields and fields["normalized"].flag() and dtype.kind != "f":
            return np.maximum(values / np.iinfo(dtype).max, -1.0)
        return values

    def _array(self, owner: JsonNode, dtype: np.dtype[Any], count: int, width: int) -> Floats:
        view = self._views[needed(owner, "bufferView").integer(0, len(self._views) - 1)]
        if "buffer" not in view.members() or "byteLength" not in view.members():
            view.fail("a buffer view needs 'buffer' and 'byteLength'")
        start, length = _offset(view), needed(view, "byteLength").integer(1, limits.FILE_BYTES)
        data = memoryview(self._buffers[needed(view, "buffer").integer(0, len(self._buffers) - 1)])[
            start : start + length
        ]
        if len(data) < length:
            view.fail("the view runs past the end of its buffer, which may be cut short")
        size, given = width * dtype.itemsize, view.members().get("byteStride")
        stride = given.integer(1, 252) if given else size
        if _offset(owner) + stride * (count - 1) + size > length:
            owner.fail("its data cannot be decoded, since it runs past the end of its view")
        found: NDArray[Any] = np.ndarray((count, width), dtype, data, _offset(owner), (stride, dtype.itemsize))
        with np.errstate(invalid="ignore"):
            return found.astype(float)


def _offset(node: JsonNode) -> int:
    given = node.members().get("byteOffset")
    return given.integer(0, limits.FILE_BYTES) if given else 0


def _dtype(node: JsonNode) -> np.dtype[Any]:
    code = needed(node, "componentType")
    return np.dtype(
        _COMPONENTS.get(code.integer(0, 10_000))
        or code.fail("its data cannot be decoded, since this is no type of glTF's")
    )
