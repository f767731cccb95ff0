"""Text files. Bytes that are not UTF-8 only ever occur in comments and titles."""

import io
from pathlib import Path
from typing import IO

from .model import InputError


def read_text(path: Path) -> str:
    return decode_text(path, path.open("rb"))


def decode_text(path: Path, stream: IO[bytes]) -> str:
    """Reads and closes the stream, which holds that file's contents."""
    with io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace") as decoded:
        text = decoded.read()
    if "\0" in text[:8]:
        raise InputError(f"{path}: is UTF-16 or binary; save it as UTF-8 text")
    return text


def printable(text: str) -> str:
    """Text from another's file, with nothing that could move a terminal's cursor or start a line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
