"""The NERSC archive format: a header of text, and then the links."""

import re
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from ...model import InputError
from ...su3 import unitarity_defect
from .configuration import (
    DIRECTIONS,
    LARGEST_DEFECT,
    REALS_PER_ROW,
    Configuration,
    check_size,
    check_sum,
    choose_extents,
    decode_links,
)

T = TypeVar("T")
NERSC_ROWS = {"4D_SU3_GAUGE": 2, "4D_SU3_GAUGE_3X3": 3}
NERSC_REALS = {
    "IEEE32": ">f4",
    "IEEE32BIG": ">f4",
    "IEEE32LITTLE": "<f4",
    "IEEE64": ">f8",
    "IEEE64BIG": ">f8",
    "IEEE64LITTLE": "<f8",
}
EITHER_ORDER = {"IEEE32", "IEEE64"}  # Most codes mean big-endian by these, but Grid means little-endian.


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


def real_type(header: NerscHeader, data: memoryview, extents: list[int], rows: int) -> str:
    """Where the header leaves the byte order open, only the right one makes the first site unitary."""
    stated = "FLOATING_POINT" in header
    real = header.choice("FLOATING_POINT", NERSC_REALS) if stated else NERSC_REALS["IEEE32"]
    check_size(data, extents, rows, real)
    if stated and header.text("FLOATING_POINT") not in EITHER_ORDER:
        return real
    little = real.replace(">", "<")
    first_site = data[: DIRECTIONS * REALS_PER_ROW * rows * np.dtype(real).itemsize]
    with np.errstate(all="ignore"):
        defect = unitarity_defect(decode_links(first_site, [1, 1, 1, 1], rows, little))
    return little if defect < LARGEST_DEFECT else real


def read_nersc(contents: bytes, given: Sequence[int] | None) -> Configuration:
    found = re.match(rb"(?:\xef\xbb\xbf)?\s*BEGIN_HEADER(.*?)END_HEADER[ \t]*\r?\n", contents, re.DOTALL)
    if not found:
        raise InputError(
            "is neither an ILDG, SciDAC or MILC file, nor a NERSC file with lines BEGIN_HEADER and END_HEADER"
        )
    header, data = NerscHeader(found[1].decode(errors="replace")), memoryview(contents)[found.end() :]
    extents = choose_extents(
        [int(header.number(f"DIMENSION_{axis}", r"\+?\d{1,9}")) for axis in "1234"], given
    )
    rows = header.choice("DATATYPE", NERSC_ROWS)
    real = real_type(header, data, extents, rows)
    if "CHECKSUM" in header:
        words = np.frombuffer(data, f"{real[0]}u4")
        check_sum("checksum", header.text("CHECKSUM"), int(words.sum(dtype=np.uint32)))
    stated = {key: header.number(key) for key in ("PLAQUETTE", "LINK_TRACE") if key in header}
    return Configuration(decode_links(data, extents, rows, real), "CHECKSUM" in header, stated)
