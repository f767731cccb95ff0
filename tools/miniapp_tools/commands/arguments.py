"""What the commands' arguments have in common."""

import math
import os
import re
from pathlib import Path

from ..model import InputError
from ..output import is_stream
from .output_kinds import OutputKind


def check_output(output: Path, *inputs: Path, kind: OutputKind | None = None) -> None:
    if is_stream(output):
        return
    folder = Path(os.path.realpath(output)).parent
    if not folder.is_dir() or output.is_dir():
        raise InputError(f"{output}: is a folder, or its folder does not exist")
    if output.exists() and any(output.samefile(path) for path in inputs):
        raise InputError(f"{output}: is an input, which is never overwritten")
    if kind and output.exists() and output.stat().st_size and not kind.recognises(output):
        raise InputError(f"{output}: is not {kind.name}, so it is kept; remove it, or choose another name")
    if not os.access(folder, os.W_OK):
        raise InputError(f"{output}: cannot be written, because its folder is read-only")


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def non_negative(text: str) -> float:
    return 0.0 if float(text) == 0 else positive(text)


def count(text: str) -> int:
    positive(text)
    return int(text)


def replication(text: str) -> list[int]:
    """AxBxC."""
    if not re.fullmatch(r"\d+x\d+x\d+", text):
        raise ValueError(text)
    return [count(part) for part in text.split("x")]


def names(text: str) -> list[str]:
    return text.split(",")


def counts(text: str) -> list[int]:
    return [count(part) for part in text.split(",")]


def check_all_outputs(paths: dict[OutputKind, Path | None], inputs: list[Path]) -> None:
    """Of a command that writes several kinds, each only if it is asked for."""
    outputs = {kind: path for kind, path in paths.items() if path}
    if len({path.resolve() for path in outputs.values()}) < len(outputs):
        raise InputError("two outputs name the same file")
    for kind, path in outputs.items():
        check_output(path, *inputs, kind=kind)


def positives(text: str) -> list[float]:
    return [positive(part) for part in text.split(",")]


def by_kind(text: str) -> dict[str, float]:
    """KIND=NUMBER,..."""
    pairs = [part.split("=") for part in text.split(",")]
    numbers = {kind.strip(): non_negative(number) for kind, number in pairs}
    if len(numbers) < len(pairs) or not all(
        number == 0 or 1e-6 <= number <= 1e6 for number in numbers.values()
    ):
        raise ValueError(text)
    return numbers


def reports_in(path: Path) -> list[Path]:
    """A folder stands for its JSON files."""
    if not path.is_dir():
        return [path]
    if not (found := sorted(one for one in path.glob("*.json") if not one.name.startswith("."))):
        raise InputError(f"{path}: is a folder with no report in it")
    return found
