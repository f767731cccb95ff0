"""The fields that text formats have in common."""

import math
import re
from pathlib import Path

import numpy as np

from ..model import Floats, InputError

HIGHEST_L, HIGHEST_PROJECTOR_L = 4, 3  # The first is that of an orbital.


def parse_number(word: str) -> float:
    """Fortran's D exponent is accepted. The caller adds the place to the ValueError."""
    try:
        value = float(word.lower().replace("d", "e").replace("_", "?"))
    except ValueError:
        raise ValueError(f"'{word.strip()}' is not a number") from None
    if not math.isfinite(value):
        raise ValueError(f"'{word.strip()}' is not finite")
    return value


def parse_columns(text: str, width: int, count: int) -> list[float]:
    return [parse_number(text[n * width : (n + 1) * width]) for n in range(count)]


def parse_numbers(path: Path, what: str, text: str) -> Floats:
    """Fortran's exponents included: with a D, or of three digits and with no letter."""
    text = re.sub(r"(?<=\d)(?=[-+]\d{3}\b(?!\.))", "e", text.lower().replace("d", "e"))
    try:
        values = np.array(text.split(), dtype=np.float64)
    except ValueError as error:
        raise InputError(f"{path}: {what}: {error}") from None
    if values.size == 0 or not np.isfinite(values).all():
        raise InputError(f"{path}: {what} is empty or holds a value that is not finite")
    return values


def check_element(path: Path, found: str, symbol: str) -> None:
    if found.strip().lower() != symbol.lower():
        raise InputError(f"{path}: is for the element '{found.strip()}', not {symbol}")


def format_numbers(values: Floats) -> str:
    return "\n".join("".join(f" {x:.16e}" for x in values[n : n + 4]) for n in range(0, len(values), 4))
