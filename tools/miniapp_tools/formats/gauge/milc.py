"""MILC's own format, which is in single precision and the byte order of the machine that wrote it.

The header is followed by a list of the sites if they are not in order, two checksums, and the links.
"""

import math
import struct
from collections.abc import Sequence

import numpy as np

from ...model import InputError
from .configuration import (
    CHECKSUM_PERIODS,
    Configuration,
    check_size,
    check_sum,
    choose_extents,
    decode_links,
    rotated_sums,
)

MAGIC = 20103
BYTE_ORDERS = {struct.pack(f"{order}i", MAGIC): order for order in "<>"}
HEADER = "4x4i64xi"  # It holds the magic number, the extents, a date, and whether the sites are listed.
WORD = 4
ROWS = 3


def is_milc(contents: bytes) -> bool:
    return contents[:WORD] in BYTE_ORDERS


def read_milc(contents: bytes, given: Sequence[int] | None) -> Configuration:
    order = BYTE_ORDERS[contents[:WORD]]
    header = struct.Struct(order + HEADER)
    if len(contents) < header.size:
        raise InputError("is cut short in its MILC header")
    *stated, listed = header.unpack_from(contents)
    extents = choose_extents(stated, given)
    sites = math.prod(extents)
    sums_start = header.size + (WORD * sites if listed else 0)
    data, real = memoryview(contents)[sums_start + 2 * WORD :], f"{order}f4"
    check_size(data, extents, ROWS, real)
    stated_sums = struct.unpack_from(f"{order}2I", contents, sums_start)
    sums = rotated_sums(np.frombuffer(data, f"{order}u4"))
    for period, stated_sum, found in zip(CHECKSUM_PERIODS, stated_sums, sums, strict=True):
        check_sum(f"MILC checksum sum{period}", f"{stated_sum:08x}", found)
    links = decode_links(data, extents, ROWS, real)
    if listed:
        numbers = np.frombuffer(contents, f"{order}i4", sites, header.size)
        if not np.array_equal(np.sort(numbers), np.arange(sites)):
            raise InputError("its list of sites does not name each site once: the file is damaged")
        links = links.reshape(sites, -1)[np.argsort(numbers)].reshape(links.shape)
    return Configuration(links, has_checksum=True)
