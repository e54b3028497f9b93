"""Messages between rltui and its agent: JSON, with byte strings carried raw beside it."""

from __future__ import annotations

import json
import struct
import zlib
from typing import IO, Any

_HEADER = struct.Struct(">?QQ")
_BYTES = "\0bytes"
_COMPRESS_FROM = 4096


def send(stream: IO[bytes], message: Any) -> None:
    blobs = bytearray()

    def set_aside(value: object) -> dict[str, tuple[int, int]]:
        if not isinstance(value, bytes):
            raise TypeError(f"{type(value).__name__} is no JSON value")
        blobs.extend(value)
        return {_BYTES: (len(blobs) - len(value), len(blobs))}

    text = json.dumps(message, default=set_aside).encode()
    body = text + blobs
    compressed = len(body) >= _COMPRESS_FROM
    if compressed:
        body = zlib.compress(body, 1)
    stream.write(_HEADER.pack(compressed, len(text), len(body)) + body)
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    """EOFError when the stream ends, so that part of a message is never taken for all of it."""
    compressed, text_size, body_size = _HEADER.unpack(_read_exactly(stream, _HEADER.size))
    body = _read_exactly(stream, body_size)
    if compressed:
        body = zlib.decompress(body)

    def put_back(value: dict[str, Any]) -> Any:
        if _BYTES not in value:
            return value
        start, end = value[_BYTES]
        return body[text_size + start : text_size + end]

    return json.loads(body[:text_size], object_hook=put_back)


def _read_exactly(stream: IO[bytes], size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise EOFError
    return data
