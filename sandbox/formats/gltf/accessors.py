"""Reads the arrays in a glTF file's buffers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sandbox.formats import limits
from sandbox.formats.json_document import JsonNode
from sandbox.geometry.arrays import Floats

_COMPONENTS = {5120: "<i1", 5121: "<u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}


def listed(node: JsonNode, key: str) -> list[JsonNode]:
    """Return the items of a list that an object may leave out."""
    member = node.members().get(key)
    return list(member.items(4 * limits.BODIES)) if member else []


def needed(node: JsonNode, key: str) -> JsonNode:
    """Return a member that an object must have."""
    member = node.members().get(key)
    if member is None:
        node.fail(f"'{key}' is missing")
    return member


class Accessors:
    """Reads a file's accessors, and checks that each lies inside its buffer."""

    def __init__(self, root: JsonNode, buffers: list[bytes]) -> None:
        self._accessors = listed(root, "accessors")
        self._views = listed(root, "bufferViews")
        self._buffers = buffers

    def read(self, link: JsonNode, kind: str) -> Floats:
        """Return the values (N, width) of the accessor whose number is `link`, which must be of this type."""
        accessor = self._accessors[link.integer(0, len(self._accessors) - 1)]
        fields = accessor.members()
        count = needed(accessor, "count").integer(1, 3 * limits.MESH_FACES)
        if needed(accessor, "type").text() != kind:
            accessor.fail(f"its data cannot be decoded, since its type should be {kind}")
        dtype = _dtype(accessor)
        width = _WIDTHS[kind]
        if "bufferView" not in fields and "sparse" not in fields and kind == "SCALAR":
            accessor.fail("'bufferView' is missing")
        values = self._array(accessor, dtype, count, width) if "bufferView" in fields else np.zeros((count, width))
        if sparse := fields.get("sparse"):
            changed = needed(sparse, "count").integer(1, count)
            indices = needed(sparse, "indices")
            rows = self._array(indices, _dtype(indices), changed, 1).ravel()
            if not 0 <= rows.min() <= rows.max() < count:
                indices.fail("it names an element that the accessor does not have")
            values[rows.astype(np.int64)] = self._array(needed(sparse, "values"), dtype, changed, width)
        if "normalized" in fields and fields["normalized"].flag() and dtype.kind != "f":
            return np.maximum(values / np.iinfo(dtype).max, -1.0)
        return values

    def _array(self, owner: JsonNode, dtype: np.dtype[Any], count: int, width: int) -> Floats:
        """Return the values (count, width) in the buffer view that `owner` names."""
        view = self._views[needed(owner, "bufferView").integer(0, len(self._views) - 1)]
        if "buffer" not in view.members() or "byteLength" not in view.members():
            view.fail("a buffer view needs 'buffer' and 'byteLength'")
        start = _offset(view)
        length = needed(view, "byteLength").integer(1, limits.FILE_BYTES)
        buffer = self._buffers[needed(view, "buffer").integer(0, len(self._buffers) - 1)]
        data = memoryview(buffer)[start : start + length]
        if len(data) < length:
            view.fail("the view runs past the end of its buffer, which may be cut short")
        size = width * dtype.itemsize
        byte_stride = view.members().get("byteStride")
        stride = byte_stride.integer(1, 252) if byte_stride else size
        if _offset(owner) + stride * (count - 1) + size > length:
            owner.fail("its data cannot be decoded, since it runs past the end of its view")
        values: NDArray[Any] = np.ndarray((count, width), dtype, data, _offset(owner), (stride, dtype.itemsize))
        with np.errstate(invalid="ignore"):
            return values.astype(float)


def _offset(node: JsonNode) -> int:
    offset = node.members().get("byteOffset")
    return offset.integer(0, limits.FILE_BYTES) if offset else 0


def _dtype(node: JsonNode) -> np.dtype[Any]:
    code = needed(node, "componentType")
    name = _COMPONENTS.get(code.integer(0, 10_000))
    if name is None:
        code.fail("its data cannot be decoded, since this is no type of glTF's")
    return np.dtype(name)
