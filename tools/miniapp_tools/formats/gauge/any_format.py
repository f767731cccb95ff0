"""Chooses the reader of a gauge configuration."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...model import InputError
from ...su3 import unitarity_defect
from .configuration import LARGEST_DEFECT, Configuration
from .lime import LIME_MAGIC, read_lime
from .milc import is_milc, read_milc
from .nersc import read_nersc


def read_configuration(path: Path, extents: Sequence[int] | None = None) -> Configuration:
    """Tells the format by the contents. `extents` are for files that state none, and must agree with any."""
    contents = path.read_bytes()
    read = read_lime if contents.startswith(LIME_MAGIC) else read_milc if is_milc(contents) else read_nersc
    try:
        configuration = read(contents, extents)
        with np.errstate(all="ignore"):
            defect = unitarity_defect(configuration.links)
        if not defect < LARGEST_DEFECT:
            raise InputError(
                f"the links are not unitary (by {defect:.2g}): they are damaged, "
                "or in another precision or byte order"
            )
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return configuration
