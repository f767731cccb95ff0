"""Text files. Bytes that are not UTF-8 only ever occur in comments and titles."""

from pathlib import Path


def read_text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")
