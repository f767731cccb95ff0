"""Workloads of an existing input, read whole so that they can be written again."""

import io
from pathlib import Path

import h5py
import numpy as np

from ..output import replace_file
from ..storage.group import Group


class InputWriter:
    """Datasets that were one in their file stay one, unless they are replaced."""

    def __init__(self) -> None:
        self._contents = io.BytesIO()
        self.file = h5py.File(self._contents, "w")
        self.file.attrs.update(format="miniapp", format_version=1)
        self._copied: dict[object, h5py.Dataset] = {}

    def add(self, name: str, workload: Group, with_answers: bool = True) -> h5py.Group:
        target = self.file.create_group(f"workloads/{name}")
        self._copy(workload, target, () if with_answers else ("expected",))
        return target

    def _copy(self, source: Group, target: h5py.Group, left_out: tuple[str, ...] = ()) -> None:
        for name in source.attributes():
            value = source.attribute(name)
            target.attrs[name] = value if isinstance(value, str) or value.size != 1 else value[0]
        for name in source.members():
            if name in left_out:
                continue
            if source.is_group(name):
                self._copy(source.group(name), target.create_group(name))
            elif source.holds_numbers(name):
                target[name] = self._dataset(source, name)

    def _dataset(self, source: Group, name: str) -> h5py.Dataset:
        stored = source.dataset(name)
        if (key := (source.path, hash(stored))) not in self._copied:
            source.array(name, stored.shape, finite=False)  # This names a dataset that cannot be read.
            copy = self._copied[key] = self.file.create_dataset(None, data=np.asarray(stored[()]))
            if origin := source.source(name):
                copy.attrs["source"] = origin
        return self._copied[key]

    def save(self, path: Path) -> None:
        self._copied.clear()
        self.file.close()
        replace_file(path, self._contents.getvalue())
