"""The hash by which reports and results name their problem, as docs/running.md defines it."""

import zlib
from collections.abc import Iterator
from itertools import count

from .group import Group

NOT_THE_PROBLEM = {"description", "source", "replicate"}
MOST_MEMBERS = 1000


def contents(group: Group, prefix: str, visited: Iterator[int]) -> Iterator[bytes]:
    for name in group.attributes():
        if name not in NOT_THE_PROBLEM:
            value = group.attribute(name)
            yield f"{prefix}@{name}\0".encode()
            if isinstance(value, str):
                yield f"{value}\0".encode()
            else:
                yield group.numbers(name, len(value)).astype("<f8").tobytes()
    for name in group.members():
        group.require(next(visited) < MOST_MEMBERS, name, f"a workload may have {MOST_MEMBERS} members")
        if name == "expected":
            continue
        if group.is_group(name):
            yield from contents(group.group(name), f"{prefix}{name}/", visited)
        elif group.holds_numbers(name):
            yield f"{prefix}{name}\0".encode()
            yield group.array(name, group.dataset(name).shape, finite=False).astype("<f8").tobytes()


def problem_hash(workload: Group) -> str:
    """Of one copy of the problem."""
    crc = 0
    for part in contents(workload, "", count()):
        crc = zlib.crc32(part, crc)
    return f"{crc:08x}"
