"""Text files, plain or compressed, within limits that no real one reaches."""

from __future__ import annotations

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bs4.dammit import UnicodeDammit

from mpec.errors import MpecError

LARGEST_FILE_BYTES = 512 * 2**20
LONGEST_LINE_BYTES = 64 * 2**20
_CHUNK_BYTES = 2**20
_UNPACKERS: dict[str, Callable[[Path, str], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


def read_text(path: Path, longest_line: int = LONGEST_LINE_BYTES) -> str:
    try:
        data = _read(path, longest_line)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise MpecError(f"cannot read {path}: {getattr(error, 'strerror', 0) or error}") from None
    if not data:
        return ""
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup
    if text is None or "\0" in text:
        raise MpecError(f"{path} is not a text file: it has NUL bytes")
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def content_suffix(path: Path) -> str:
    """`.mtx` for both m.MTX and m.mtx.gz."""
    return (Path(path.stem) if path.suffix.lower() in _UNPACKERS else path).suffix.lower()


def _read(path: Path, longest_line: int) -> bytes:
    """In chunks, since a pipe or a compressed file has no size to check beforehand."""
    data, line_start, size = bytearray(), 0, path.stat().st_size
    with _UNPACKERS.get(path.suffix.lower(), open)(path, "rb") as file:
        while size <= LARGEST_FILE_BYTES and (chunk := file.read(_CHUNK_BYTES)):
            if (last_break := max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))) >= 0:
                line_start = len(data) + last_break + 1
            data += chunk
            size = max(size, len(data))
            if len(data) - line_start > longest_line:
                raise MpecError(f"{path} has a line over {longest_line >> 20} MiB, the limit")
    if size > LARGEST_FILE_BYTES:
        raise MpecError(f"{path} is larger than {LARGEST_FILE_BYTES >> 20} MiB, the limit for text")
    return bytes(data)
