"""The ILDG and SciDAC formats, which are both sequences of LIME records."""

import math
import re
import struct
import zlib
from collections.abc import Sequence

from ...model import InputError
from .configuration import (
    DIRECTIONS,
    REALS_PER_ROW,
    Configuration,
    check_size,
    check_sum,
    choose_extents,
    decode_links,
    rotated_sums,
)

LIME_MAGIC = bytes.fromhex("456789ab")
LIME_HEADER = struct.Struct(">4s4xQ128s")
SCIDAC_BITS = {"F": 32, "D": 64}
Records = list[tuple[str, memoryview]]


def lime_records(contents: bytes) -> Records:
    records, start = [], 0
    while start < len(contents):
        if len(contents) - start < LIME_HEADER.size:
            raise InputError(f"is cut short in the header of the record at byte {start}")
        magic, length, name = LIME_HEADER.unpack_from(contents, start)
        if magic != LIME_MAGIC:
            raise InputError(f"has no LIME record at byte {start}: the file is damaged")
        name = name.partition(b"\0")[0].decode(errors="replace")
        start += LIME_HEADER.size
        if start + length > len(contents):
            raise InputError(f"is cut short in its record {name}")
        records.append((name, memoryview(contents)[start : start + length]))
        start += length + -length % 8
    return records


def element(record: memoryview | None, name: str) -> str | None:
    """Real files hold XML that no parser accepts, so elements are found by their tags alone."""
    found = re.search(rf"<(?:\w+:)?{name}>([^<]*)<", bytes(record or b"").decode(errors="replace"))
    return found[1].strip() if found else None


def whole_number(record: memoryview | None, name: str) -> int | None:
    text = element(record, name)
    if text is not None and not text.isdecimal():
        raise InputError(f"its {name} is '{text}', which is not a whole number")
    return None if text is None else int(text)


def scidac_sums(data: memoryview, sites: int) -> list[int]:
    """These combine a CRC of each site."""
    size = len(data) // sites
    return rotated_sums([zlib.crc32(data[first : first + size]) for first in range(0, len(data), size)])


def site_bytes(rows: int, bits: int) -> int:
    return DIRECTIONS * REALS_PER_ROW * rows * bits // 8


def scidac_bits(earlier: Records) -> int | None:
    """Gives the precision of the field that follows these records, if it has four links at each site."""
    description = dict(earlier).get("scidac-private-record-xml")
    bits = SCIDAC_BITS.get((element(description, "precision") or "").upper())
    size = math.prod(whole_number(description, name) or 0 for name in ("typesize", "datacount"))
    on_sites = not (whole_number(description, "globaldata") or whole_number(description, "recordtype"))
    return bits if bits and on_sites and size == site_bytes(3, bits) else None


def find_links(records: Records) -> int:
    places = [n for n, (name, _) in enumerate(records) if name == "ildg-binary-data"] or [
        n for n, (name, _) in enumerate(records) if name == "scidac-binary-data" and scidac_bits(records[:n])
    ]
    if len(places) != 1:
        raise InputError(
            f"has {len(places)} records of SU(3) links (ildg-binary-data or scidac-binary-data), not one"
        )
    return places[0]


def stated_extents(layout: memoryview | None, scidac_file: memoryview | None) -> list[int] | None:
    if whole_number(scidac_file, "volfmt"):
        raise InputError("is one part of a SciDAC file in several; write the configuration as a single file")
    extents = [length for axis in "xyzt" if (length := whole_number(layout, f"l{axis}")) is not None]
    if len(extents) == DIRECTIONS:
        return extents
    dims = (element(scidac_file, "dims") or "").split()
    if dims and (len(dims) != DIRECTIONS or not all(map(str.isdecimal, dims))):
        raise InputError(f"its dims are '{' '.join(dims)}', not four whole numbers")
    return list(map(int, dims)) or None


def read_lime(contents: bytes, given: Sequence[int] | None) -> Configuration:
    records = lime_records(contents)
    layout, scidac_file = map(dict(records).get, ("ildg-format", "scidac-private-file-xml"))
    place = find_links(records)
    data, extents = records[place][1], choose_extents(stated_extents(layout, scidac_file), given)
    sites, rows = math.prod(extents), whole_number(layout, "rows") or 3
    bits = whole_number(layout, "precision") or scidac_bits(records[:place])
    bits = bits or (32 if len(data) == sites * site_bytes(rows, 32) else 64)
    if bits not in (32, 64) or rows not in (2, 3) or element(layout, "field") not in (None, "su3gauge"):
        raise InputError("its ildg-format is not su3gauge, with a precision of 32 or 64 and 2 or 3 rows")
    real = f">f{bits // 8}"
    check_size(data, extents, rows, real)
    sums = next((record for name, record in records[place:] if name == "scidac-checksum"), None)
    if sums is not None:
        for name, found in zip(("suma", "sumb"), scidac_sums(data, sites), strict=True):
            check_sum(f"SciDAC checksum {name}", element(sums, name), found)
    return Configuration(decode_links(data, extents, rows, real), sums is not None)
