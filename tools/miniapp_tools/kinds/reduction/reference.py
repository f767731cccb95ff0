"""Reductions, as exact sums of whole numbers."""

import numpy as np

from ...model import Answers
from .. import seeded

UNITS = {"int": 2.0**20, "single": 1.0, "double": 1.0, "fixed": 2.0**-12}  # Floating point has the unit 1.
RESULTS = {"sum": "sum", "columns": "column_sum", "or": "logical_or"}
COLUMNS, SUMMED_COLUMNS = 8, 6


def answers(
    operation: str, length: int, value_type: str = "double", seed: int = 1, full: bool = False
) -> Answers:
    sums = seeded.full_column_sums if full else seeded.column_sums
    if operation == "or":
        values = np.array(float(length > 0))
    elif operation == "sum":
        values = (UNITS[value_type] * sums(seed, length, 1)).reshape(())
    else:
        values = UNITS[value_type] * sums(seed, length, COLUMNS)[:SUMMED_COLUMNS]
    return {RESULTS[operation]: values}
