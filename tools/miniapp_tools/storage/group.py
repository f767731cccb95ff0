"""Reads HDF5 files that others wrote. Nothing outside the file is followed, and a fault names its place."""

import math
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ..model import Floats, InputError, Integers

Shape = tuple[int | None, ...]  # None stands for any extent.
DAMAGE = (OSError, KeyError, RuntimeError, TypeError, ValueError, OverflowError)  # h5py raises them all.
DEEPEST = 32
MOST_LINKS = 16
MOST_VALUES = 2**32


def fits(found: tuple[int, ...], shape: Shape) -> bool:
    """A scalar may be stored as an array of one value."""
    if shape == ():
        return math.prod(found) == 1
    return len(found) == len(shape) and all(b in (a, None) for a, b in zip(found, shape, strict=True))


class Group:
    def __init__(self, path: Path, group: h5py.Group, name: str) -> None:
        self.path, self.name, self._group = path, name, group

    def require(self, condition: object, name: str, fault: str) -> None:
        if not condition:
            raise InputError(f"{self.path}: {posixpath.join(self.name, name)}: {fault}")

    def members(self) -> list[str]:
        with self._reading(""):
            return sorted(self._group)

    def attributes(self) -> list[str]:
        with self._reading(""):
            return sorted(self._group.attrs)

    def is_group(self, name: str) -> bool:
        return isinstance(self._open(name), h5py.Group)

    def holds_numbers(self, name: str) -> bool:
        found = self._open(name)
        with self._reading(name):
            return isinstance(found, h5py.Dataset) and found.shape is not None and found.dtype.kind in "biuf"

    def group(self, name: str) -> "Group":
        self.require(self.is_group(name), name, "is not a group")
        self.require(self.name.count("/") < DEEPEST, name, "groups are nested too deeply, or in a loop")
        return Group(self.path, self._open(name), posixpath.join(self.name, name))

    def dataset(self, name: str) -> h5py.Dataset:
        """Of numbers, not yet read."""
        self.require(self.holds_numbers(name), name, "is not a dataset of numbers")
        found = self._open(name)
        with self._reading(name):
            self.require(not (found.is_virtual or found.external), name, "is stored outside the file")
        return found

    def source(self, name: str) -> str:
        """The code that gave a stored answer."""
        return Group(self.path, self.dataset(name), posixpath.join(self.name, name)).text("source", "")

    def array(self, name: str, shape: Shape, finite: bool = True) -> Floats:
        dataset = self.dataset(name)
        self.require(fits(dataset.shape, shape), name, f"has the shape {dataset.shape}, not {shape}")
        self.require(math.prod(dataset.shape) <= MOST_VALUES, name, "declares more than 2^32 values")
        with self._reading(name):
            values = np.asarray(dataset[()], dtype=np.float64)
        self.require(not finite or np.isfinite(values).all(), name, "holds a value that is not finite")
        return values if shape else values.reshape(())

    def integers(self, name: str, shape: Shape) -> Integers:
        return self._whole(name, self.array(name, shape))

    def attribute(self, name: str, default: Any = None) -> Any:
        """A string, or else a flat array. Like the readers below, it is required unless it has a default."""
        self.require(name in self.attributes() or default is not None, name, "the attribute is missing")
        with self._reading(name):
            values = np.ravel(self._group.attrs.get(name, default))
        if values.size == 1 and isinstance(values[0], bytes | str):
            text = values[0]
            return (text.decode(errors="replace") if isinstance(text, bytes) else str(text)).rstrip("\0 ")
        return values

    def text(self, name: str, default: str | None = None) -> str:
        value = self.attribute(name, default)
        self.require(isinstance(value, str), name, "the attribute is not text")
        return str(value)

    def numbers(self, name: str, count: int, default: Any = None) -> Floats:
        values = np.asarray(self.attribute(name, default))
        usable = values.dtype.kind in "biuf" and values.size == count and np.isfinite(values).all()
        self.require(usable, name, f"the attribute must be {count} finite number{'s' * (count > 1)}")
        return values.astype(np.float64)

    def number(self, name: str, default: float | None = None) -> float:
        return float(self.numbers(name, 1, default)[0])

    def whole_numbers(self, name: str, count: int, default: Any = None) -> list[int]:
        return [int(value) for value in self._whole(name, self.numbers(name, count, default))]

    def whole_number(self, name: str, default: int | None = None) -> int:
        return self.whole_numbers(name, 1, default)[0]

    def _whole(self, name: str, values: Floats) -> Integers:
        self.require(
            ((values == np.rint(values)) & (abs(values) <= 2**53)).all(), name, "needs whole numbers"
        )
        return values.astype(np.int64)

    @contextmanager
    def _reading(self, name: str) -> Iterator[None]:
        try:
            yield
        except DAMAGE as error:
            self.require(False, name, f"cannot be read ({error})")

    def _open(self, name: str) -> h5py.HLObject:
        with self._reading(name):
            return self._follow(name)

    def _follow(self, name: str) -> h5py.HLObject:
        """Follows soft links a step at a time, since any step might lead to another file."""
        here, steps, links = self._group, [name], 0
        while steps:
            step = steps.pop(0)
            link = here.get(step, getlink=True) if isinstance(here, h5py.Group) else None
            self.require(link is not None, name, "is missing")
            self.require(not isinstance(link, h5py.ExternalLink), name, "is a link to another file")
            if isinstance(link, h5py.SoftLink):
                links += 1
                self.require(links <= MOST_LINKS, name, "is a loop of links")
                here = here.file if link.path.startswith("/") else here
                steps[:0] = [part for part in link.path.split("/") if part not in ("", ".")]
            else:
                here = here[step]
        return here


@contextmanager
def open_file(path: Path, file_format: str) -> Iterator[Group]:
    """The root of a file with that `format`, in version 1."""
    with path.open("rb") as stream:  # HDF5 then takes no lock.
        try:
            file = h5py.File(stream)
        except DAMAGE:
            raise InputError(f"{path}: is not an HDF5 file, or is cut short") from None
        with file:
            root = Group(path, file, "/")
            found = root.text("format")
            root.require(found == file_format, "format", f"is '{found}', not '{file_format}'")
            root.require(
                root.whole_number("format_version") == 1, "format_version", "only version 1 is known"
            )
            yield root
