"""Reads SU(3) gauge configurations in the NERSC and ILDG formats."""

import math
import re
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np

from ...model import Complexes, InputError
from ...su3 import unitarity_defect, with_third_row

T = TypeVar("T")
LIME_MAGIC = bytes.fromhex("456789ab")
LIME_HEADER = struct.Struct(">4s4xQ128s")
NERSC_ROWS = {"4D_SU3_GAUGE": 2, "4D_SU3_GAUGE_3X3": 3}
NERSC_REALS = {
    "IEEE32": ">f4",
    "IEEE32BIG": ">f4",
    "IEEE32LITTLE": "<f4",
    "IEEE64BIG": ">f8",
    "IEEE64LITTLE": "<f8",
}


@dataclass
class Configuration:
    links: Complexes  # [t, z, y, x, axis, row, column]
    has_checksum: bool
    stated: dict[str, float] = field(default_factory=dict)  # any PLAQUETTE and LINK_TRACE of the header

    @property
    def extents(self) -> list[int]:
        return list(self.links.shape[3::-1])


def read_configuration(path: Path, extents: Sequence[int] | None = None) -> Configuration:
    """Tells the format by the contents. `extents` are for files that state none, and must agree with any."""
    contents = path.read_bytes()
    try:
        configuration = (
            read_lime(contents, extents) if contents.startswith(LIME_MAGIC) else read_nersc(contents, extents)
        )
        with np.errstate(all="ignore"):
            defect = unitarity_defect(configuration.links)
        if not defect < 1e-3:
            raise InputError(
                f"the links are not unitary (by {defect:.2g}): they are damaged, "
                "or in another precision or byte order"
            )
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return configuration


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
    size = math.prod(extents) * 24 * rows * np.dtype(real).itemsize
    if len(data) != size:
        raise InputError(f"has {len(data)} bytes of links, but the extents {extents} need {size}")


def decode_links(data: memoryview, extents: list[int], rows: int, real: str) -> Complexes:
    """A third row is rebuilt in double precision. Nothing is made more unitary than it was."""
    with np.errstate(all="ignore"):
        stored = np.frombuffer(data, real).astype(np.float64).view(np.complex128)
        links = stored.reshape(*extents[::-1], 4, rows, 3)
        return with_third_row(links) if rows == 2 else links


def check_sum(name: str, stated: str | None, found: int) -> None:
    if stated is None or not re.fullmatch("(0X)?[0-9A-F]+", stated.upper()):
        raise InputError(f"the {name} is '{stated}', which is not a hexadecimal number")
    if int(stated, 16) != found:
        raise InputError(
            f"the {name} is {stated.lower()}, but the data give {found:08x}: the file is damaged"
        )


class NerscHeader:
    def __init__(self, text: str) -> None:
        lines = [line.partition("=") for line in text.upper().splitlines()]
        self.entries = [(key.strip(), value.strip()) for key, equals, value in lines if equals]

    def __contains__(self, key: str) -> bool:
        return key in dict(self.entries)

    def text(self, key: str) -> str:
        values = {value for name, value in self.entries if name == key}
        if len(values) != 1:
            raise InputError(f"the header gives {'more than one' if values else 'no'} {key}")
        return values.pop()

    def choice(self, key: str, choices: dict[str, T]) -> T:
        if self.text(key) not in choices:
            raise InputError(
                f"the header's {key} is '{self.text(key)}', but must be one of {', '.join(choices)}"
            )
        return choices[self.text(key)]

    def number(self, key: str, pattern: str = r"[-+]?(\d+\.?\d*|\.\d+)([ED][-+]?\d+)?") -> float:
        if not re.fullmatch(pattern, self.text(key)):
            raise InputError(f"the header's {key} is '{self.text(key)}', which is not a plain number")
        return float(self.text(key).replace("D", "E"))


def read_nersc(contents: bytes, given: Sequence[int] | None) -> Configuration:
    found = re.match(rb"(?:\xef\xbb\xbf)?\s*BEGIN_HEADER(.*?)END_HEADER[ \t]*\r?\n", contents, re.DOTALL)
    if not found:
        raise InputError("is neither an ILDG file nor a NERSC file with lines BEGIN_HEADER and END_HEADER")
    header, data = NerscHeader(found[1].decode(errors="replace")), memoryview(contents)[found.end() :]
    extents = choose_extents(
        [int(header.number(f"DIMENSION_{axis}", r"\+?\d{1,9}")) for axis in "1234"], given
    )
    rows = header.choice("DATATYPE", NERSC_ROWS)
    real = header.choice("FLOATING_POINT", NERSC_REALS) if "FLOATING_POINT" in header else ">f4"
    check_size(data, extents, rows, real)
    if "CHECKSUM" in header:
        check_sum(
            "checksum", header.text("CHECKSUM"), int(np.frombuffer(data, real[0] + "u4").sum(dtype=np.uint32))
        )
    stated = {key: header.number(key) for key in ("PLAQUETTE", "LINK_TRACE") if key in header}
    return Configuration(decode_links(data, extents, rows, real), "CHECKSUM" in header, stated)


def lime_records(contents: bytes) -> list[tuple[str, memoryview]]:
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


def scidac_sums(data: memoryview, sites: int) -> list[int]:
    """Each site's CRC, rotated by its number modulo 29 or 31, and all of them combined."""
    size = len(data) // sites
    crcs = np.array(
        [zlib.crc32(data[first : first + size]) for first in range(0, len(data), size)], np.uint64
    )
    shifted = (crcs << np.arange(sites, dtype=np.uint64) % np.uint64(period) for period in (29, 31))
    return [(int(wide) ^ int(wide) >> 32) % 2**32 for wide in map(np.bitwise_xor.reduce, shifted)]


def read_lime(contents: bytes, given: Sequence[int] | None) -> Configuration:
    records = lime_records(contents)
    places = [i for i, (name, _) in enumerate(records) if name == "ildg-binary-data"]
    if len(places) != 1:
        raise InputError(f"has {len(places)} records of ildg-binary-data, not one")
    data, layout = records[places[0]][1], dict(records).get("ildg-format")

    def number(name: str) -> int | None:
        text = element(layout, name)
        if text is not None and not text.isdecimal():
            raise InputError(f"the {name} in ildg-format is '{text}', which is not a whole number")
        return None if text is None else int(text)

    stated = [length for axis in "xyzt" if (length := number(f"l{axis}")) is not None]
    extents, rows = choose_extents(stated if len(stated) == 4 else None, given), number("rows") or 3
    precision = number("precision") or (32 if len(data) == math.prod(extents) * 96 * rows else 64)
    if precision not in (32, 64) or rows not in (2, 3) or element(layout, "field") not in (None, "su3gauge"):
        raise InputError("its ildg-format is not su3gauge, with a precision of 32 or 64 and 2 or 3 rows")
    real = f">f{precision // 8}"
    check_size(data, extents, rows, real)
    sums = next((record for name, record in records[places[0] :] if name == "scidac-checksum"), None)
    if sums is not None:
        for name, found in zip(("suma", "sumb"), scidac_sums(data, math.prod(extents)), strict=True):
            check_sum(f"SciDAC checksum {name}", element(sums, name), found)
    return Configuration(decode_links(data, extents, rows, real), sums is not None)
