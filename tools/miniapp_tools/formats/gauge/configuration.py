"""What the formats of gauge configurations have in common."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ...model import Complexes, InputError
from ...su3 import with_third_row

DIRECTIONS, REALS_PER_ROW = 4, 6
LARGEST_DEFECT = 1e-3  # Links that are further from unitary have been misread.
CHECKSUM_PERIODS = 29, 31
WORD_BITS = 32


@dataclass
class Configuration:
    links: Complexes  # The axes are [t, z, y, x, axis, row, column].
    has_checksum: bool
    stated: dict[str, float] = field(default_factory=dict)  # A header may state a PLAQUETTE and a LINK_TRACE.

    @property
    def extents(self) -> list[int]:
        return list(self.links.shape[3::-1])


def choose_extents(stated: Sequence[int] | None, given: Sequence[int] | None) -> list[int]:
    extents = list(stated or given or [])
    if not extents:
        raise InputError("does not state its extents; give them with --extents X Y Z T")
    if given and list(given) != extents:
        raise InputError(f"has the extents {extents}, not those of --extents")
    if any(length <= 0 or length % 2 for length in extents):
        raise InputError(
            f"has the extents {extents}, but even-odd storage needs positive, even ones, not odd"
        )
    return extents


def check_size(data: memoryview, extents: list[int], rows: int, real: str) -> None:
    size = math.prod(extents) * DIRECTIONS * REALS_PER_ROW * rows * np.dtype(real).itemsize
    if len(data) != size:
        raise InputError(f"has {len(data)} bytes of links, but the extents {extents} need {size}")


def decode_links(data: memoryview, extents: list[int], rows: int, real: str) -> Complexes:
    """A third row is rebuilt in double precision. Nothing is made more unitary than it was."""
    with np.errstate(all="ignore"):
        stored = np.frombuffer(data, real).astype(np.float64).view(np.complex128)
        links = stored.reshape(*extents[::-1], DIRECTIONS, rows, 3)
        return with_third_row(links) if rows == 2 else links


def check_sum(name: str, stated: str | None, found: int) -> None:
    if stated is None or not re.fullmatch("(0X)?[0-9A-F]+", stated.upper()):
        raise InputError(f"the {name} is '{stated}', which is not a hexadecimal number")
    if int(stated, 16) != found:
        raise InputError(
            f"the {name} is {stated.lower()}, but the data give {found:08x}: the file is damaged"
        )


def rotated_sums(words: ArrayLike) -> list[int]:
    """Rotates each 32-bit word by its number modulo 29, or modulo 31, and gives the exclusive or of all."""
    values = np.asarray(words, dtype=np.uint32)
    sums = []
    for period in CHECKSUM_PERIODS:
        total = 0
        for shift in range(period):
            word = int(np.bitwise_xor.reduce(values[shift::period]))
            total ^= (word << shift | word >> WORD_BITS - shift) % 2**WORD_BITS
        sums.append(total)
    return sums
