"""The weights of the score, as docs/run-rules.md publishes them."""

from collections import defaultdict

from ..model import InputError
from .report import Kernel, Report

# These kernels count in each kind; an SCF iteration's parts do not. A group of names is one kernel.
SCORED: dict[str, list[list[str]]] = {
    "constraints": [["lincs"]],
    "covariant_derivative": [[f"shift_{direction}" for direction in range(8)], ["laplacian"]],
    "grid_integration": [["potential_matrix"], ["density"], ["force_stress"]],
    "lcao_scf": [["scf_iteration"]],
    "local_hamiltonian": [["apply_complex"], ["apply_gamma"]],
    "md": [],  # Its kernels are those of lcao_scf and constraints.
    "pw_scf": [["scf_iteration"]],
    "reduction": [["sum"], ["column_sum"], ["logical_or"]],
}


def groups(kind: str, kernels: list[Kernel]) -> list[list[Kernel]]:
    """A kind that the table does not describe has all its kernels counted."""
    names = dict.fromkeys(kernel.name for kernel in kernels)
    listed = SCORED.get(kind)
    if listed is None or (listed and not any(name in names for group in listed for name in group)):
        listed = [[name] for name in names]
    found = ([kernel for kernel in kernels if kernel.name in group] for group in listed)
    return [group for group in found if group]


def weights(
    report: Report, kernels: list[Kernel], of_kinds: dict[str, float] | None = None
) -> dict[Kernel, float]:
    """Kinds share 1 by weight, a kind's kernels share its part, and so do the workloads that time one."""
    by_kind = defaultdict(list)
    for kernel in kernels:
        by_kind[report.problems[kernel.workload].kind].append(kernel)
    kinds = {kind: found for kind, own in by_kind.items() if (found := groups(kind, own))} or {"": [kernels]}
    shares = dict.fromkeys(kinds, 1.0) | (of_kinds or {})
    for kind in shares.keys() - kinds.keys():
        raise InputError(f"--weights names {kind}, but the kinds that are scored are {', '.join(kinds)}")
    if not (total := sum(shares.values())):
        raise InputError("--weights leaves no kind any weight")
    return {
        kernel: shares[kind] / (total * len(own) * len(group))
        for kind, own in kinds.items()
        if shares[kind]
        for group in own
        for kernel in group
    }
