"""Reads JSON that others wrote. A fault names its place."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..model import InputError
from ..text import printable

SMALLEST, LARGEST = 1e-30, 1e30  # These limits keep a product of ratios from overflowing.
TOKEN = re.compile(
    r'(?P<string>"(?:[^"\\\n]|\\.)*"?)|(?P<comment>(?://|#)[^\r\n]*|/\*.*?(?:\*/|$))|[\w.]+', re.DOTALL
)


def is_usable(value: Any) -> bool:
    return type(value) in (int, float) and (value == 0 or SMALLEST < value < LARGEST)


@dataclass(frozen=True)
class Fields:
    """A JSON object. A key is required unless its reader is given a default."""

    path: Path
    place: str
    values: dict[str, Any]

    def require(self, condition: Any, key: str, fault: str) -> None:
        if not condition:
            raise InputError(f"{self.path}: {self.place}{key} {printable(fault)}")

    def _get(self, key: str, kind: type, described: str, default: Any) -> Any:
        value = self.values.get(key, default)
        if not isinstance(value, kind):
            self.require(False, key, f"must be {described}" if key in self.values else "is missing")
        return value

    def flag(self, key: str, default: bool | None = None) -> bool:
        return bool(self._get(key, bool, "true or false", default))

    def text(self, key: str, default: str | None = None) -> str:
        return printable(self._get(key, str, "a string", default))

    def texts(self, key: str) -> list[str]:
        return [printable(str(item)) for item in self._get(key, list, "a list", [])]

    def number(self, key: str, default: float | None = None) -> float:
        value: Any = self.values.get(key, default)
        if not is_usable(value):
            fault = f"must be a number from {SMALLEST:g} to {LARGEST:g} or 0, not {value!r:.40}"
            self.require(False, key, fault if key in self.values else "is missing")
        return float(value)

    def numbers(self, key: str) -> list[float]:
        """Of a list that may be missing."""
        values: list[float] = self._get(key, list, "a list", [])
        self.require(all(is_usable(value) and value for value in values), key, "must be positive numbers")
        return values

    def measured(self, key: str) -> float:
        """0 for what the machine would not tell."""
        return 0.0 if self.values.get(key) in (None, "not available") else self.number(key)

    def child(self, key: str, default: dict[str, Any] | None = None) -> "Fields":
        return Fields(self.path, f"{self.place}{key}.", self._get(key, dict, "an object", default))

    def children(self, key: str, default: list[Any] | None = None) -> list["Fields"]:
        items = self._get(key, list, "a list", default)
        self.require(all(isinstance(item, dict) for item in items), key, "must be a list of objects")
        return [Fields(self.path, f"{self.place}{key}[{n}].", item) for n, item in enumerate(items)]


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = {key.lower(): value for key, value in pairs}
    if len(values) < len(pairs):
        ((key, _),) = Counter(key.lower() for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} appears twice in one object")
    return values


def strict(token: re.Match[str]) -> str:
    """What JSON has in place of a comment, TRUE or 1D-3."""
    if token["comment"]:
        return " " + "\n" * token[0].count("\n")
    if token["string"] or token[0] in ("NaN", "Infinity"):
        return token[0]
    return token[0].lower().replace("d", "e")


def read_json(path: Path) -> Fields:
    contents = path.read_bytes()
    try:
        text = contents.decode(json.detect_encoding(contents))
        try:
            values = json.loads(text, object_pairs_hook=without_repeats)
        except json.JSONDecodeError:  # Tidying is slow, and few files need it.
            values = json.loads(TOKEN.sub(strict, text), object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        line = text.split("\n")[error.lineno - 1].strip()
        raise InputError(
            f"{path}: is not JSON, as miniapp --json writes: {error.msg} in line {error.lineno}, {line!r:.80}"
        ) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not JSON, as miniapp --json writes: {error}") from None
    if not isinstance(values, dict):
        raise InputError(f"{path}: is not a report of miniapp")
    return Fields(path, "", values)
