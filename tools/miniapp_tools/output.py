"""Writes files."""

import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

STANDARD_STREAMS = (1, 2)


def standard_stream(path: Path) -> int | None:
    """Gives the descriptor of standard output or error, if the path leads where that does."""
    for descriptor in STANDARD_STREAMS:
        with suppress(OSError):
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                return descriptor
    return None


def is_stream(path: Path) -> bool:
    """A pipe, a device, or the file that standard output goes to must be written to and not replaced."""
    return standard_stream(path) is not None or (path.exists() and not (path.is_file() or path.is_dir()))


def replace_file(path: Path, contents: bytes) -> None:
    """The file appears whole or not at all, and keeps its permissions. A symbolic link stays a link."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f"{target.name}.{secrets.token_hex(4)}.part")
    try:
        if descriptor := standard_stream(path):
            with os.fdopen(descriptor, "wb", closefd=False) as stream:
                stream.write(contents)
        elif is_stream(path):
            path.write_bytes(contents)
        else:
            with draft.open("wb") as stream:
                with suppress(FileNotFoundError):
                    shutil.copymode(target, draft)
                stream.write(contents)
            draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
