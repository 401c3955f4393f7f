"""Unpacks and packs the JSON and the buffers of glTF and GLB. Nothing outside the file's folder is read."""

import base64
import binascii
import json
import os
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from sandbox.errors import InputError, excerpt
from sandbox.formats import limits
from sandbox.formats.files import read_bytes
from sandbox.formats.json_document import JsonNode, parse_json, read_json

_MAGIC = b"glTF"
_JSON_CHUNK = b"JSON"
_BINARY_CHUNK = b"BIN\0"
_HEADER_BYTES = 12  # the magic, the version and the length
_CHUNK_HEADER_BYTES = 8  # its size and its kind


def unpack(path: Path, sources: list[Path]) -> tuple[JsonNode, list[bytes]]:
    """Return a file's JSON and its buffers. Each other file that is read is added to `sources`."""
    data = read_bytes(path)
    if data.startswith(_MAGIC):
        root, packed = _chunks(path, data)
    elif path.suffix.lower() == ".glb":
        raise InputError(f"{path}: byte 0: this is not a GLB file, which begins with 'glTF'")
    else:
        root = read_json(path)
        packed = None
    buffers = root.members().get("buffers")
    if not buffers:
        return root, []
    return root, [_buffer(path, buffer, packed, sources) for buffer in buffers.items(limits.BODIES)]


def pack(document: dict[str, Any], buffer: bytes) -> bytes:
    """Return the bytes of a GLB file that holds this JSON and this buffer."""
    text = json.dumps(document).encode()
    chunks = [(_JSON_CHUNK, text + b" " * (-len(text) % 4))]
    if buffer:
        chunks.append((_BINARY_CHUNK, buffer + b"\0" * (-len(buffer) % 4)))
    body = b"".join(struct.pack("<I", len(chunk)) + kind + chunk for kind, chunk in chunks)
    return _MAGIC + struct.pack("<II", 2, _HEADER_BYTES + len(body)) + body


def _chunks(path: Path, data: bytes) -> tuple[JsonNode, bytes | None]:
    """Return the JSON of a GLB file, and its binary chunk if it has one."""
    version, length = struct.unpack_from("<II", data.ljust(_HEADER_BYTES, b"\xff"), 4)
    if length > len(data):
        raise InputError(f"{path}: byte {len(data)}: the file is cut short")
    if version != 2:
        raise InputError(f"{path}: byte 4: this is glTF version {version}, and Ledgelab reads version 2")
    chunks: dict[bytes, bytes] = {}
    offset = _HEADER_BYTES
    while offset + _CHUNK_HEADER_BYTES <= length:
        size, kind = struct.unpack_from("<I4s", data, offset)
        start = offset + _CHUNK_HEADER_BYTES
        end = start + size
        if end > length:
            raise InputError(f"{path}: byte {offset}: a chunk runs past the end of the file")
        chunks.setdefault(kind, data[start:end])
        offset = end
    if _JSON_CHUNK not in chunks:
        raise InputError(f"{path}: byte 12: the JSON chunk is missing")
    text = chunks[_JSON_CHUNK].decode("utf-8-sig", "replace").rstrip("\0")
    return parse_json(text, str(path)), chunks.get(_BINARY_CHUNK)


def _buffer(path: Path, node: JsonNode, packed: bytes | None, sources: list[Path]) -> bytes:
    """Return a buffer's bytes from its data URI, from its file, or from the binary chunk `packed`."""
    place = node.members().get("uri")
    if place is None:
        if packed is None:
            node.fail("the buffer has no uri, and the file no binary chunk")
        return packed
    uri = place.text()
    if uri.startswith("data:"):
        _, _, encoded = uri.partition(",")
        try:
            return base64.b64decode(encoded)
        except (binascii.Error, ValueError):
            place.fail("the embedded data is not valid base64")
    name = unquote(uri).replace("\\", "/")
    folder = path.parent.resolve()
    if ":" in name or "\0" in name or name.startswith("/") or not (folder / name).resolve().is_relative_to(folder):
        place.fail(f"{excerpt(uri)} is outside the level's own folder, and is not read")
    sources.append(folder / name)
    if not os.path.isfile(folder / name):
        place.fail(f"the file {excerpt(name)} is missing")
    return read_bytes(folder / name)
