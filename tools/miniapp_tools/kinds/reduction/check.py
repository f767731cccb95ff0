"""The check of a reduction, against exact sums."""

from ...storage.group import Shape
from ..audit import Audit, CannotCheckError
from . import reference as reduction

LONGEST, LONGEST_SUMMED = 2**40, 2**30
TOLERANCES = {"double": 1e-13, "single": 1e-4, "int": 0, "fixed": 0}


def check(audit: Audit) -> None:
    group = audit.input
    operation, length = group.text("operation"), group.whole_number("length") * audit.copy_count
    group.require(operation in reduction.RESULTS, "operation", f"'{operation}' is unknown")
    if not 0 <= length <= LONGEST:
        raise CannotCheckError(f"a length of {length} is not from 0 to 2^40")
    value_type = "int" if operation == "or" else group.text("type", "")
    value_type = value_type or ("double" if audit.precision == "double" else "single")
    group.require(value_type in reduction.UNITS, "type", f"'{value_type}' is unknown")

    name, seed = reduction.RESULTS[operation], group.whole_number("seed", 1)
    shape: Shape = (reduction.SUMMED_COLUMNS,) if operation == "columns" else ()
    full = group.text("mantissas", "short") == "full"
    if value_type == "double" and not full:
        audit.notes.append("its values have 20 bits, so a run in single precision gives the same sums")
    expected, origin = audit.answers(
        {name: shape},
        lambda: reduction.answers(operation, length, value_type, seed, full),
        audit.as_in_file,
        slow=length > LONGEST_SUMMED,
    )
    audit.compare(name, expected[name], TOLERANCES[value_type], against=origin)
