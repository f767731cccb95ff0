"""The weights of the score, as docs/run-rules.md publishes them."""

from collections import defaultdict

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


def weights(report: Report, kernels: list[Kernel]) -> dict[Kernel, float]:
    """Kinds share 1 evenly, a kind's kernels share its part, and so do the workloads that time a kernel."""
    by_kind = defaultdict(list)
    for kernel in kernels:
        by_kind[report.problems[kernel.workload].kind].append(kernel)
    kinds = [found for kind, own in by_kind.items() if (found := groups(kind, own))] or [[kernels]]
    return {
        kernel: 1 / (len(kinds) * len(kind) * len(group))
        for kind in kinds
        for group in kind
        for kernel in group
    }
