"""NumPy's answers and the buyer's checks, by kind of workload. Nothing here is shared with the kernels.

A kind's folder holds check.py, with a function `check(audit)`, and reference.py if NumPy can solve the kind.
"""

# Input files name NumPy's stored answers by this text, so it never changes.
SOURCE = "miniapp_tools.reference (NumPy and SciPy)"

# This gives the folder of each kind.
KINDS: dict[str, str] = {
    "constraints": "constraints",
    "covariant_derivative": "covariant_derivative",
    "grid_integration": "grid_integration",
    "lcao_scf": "scf",
    "local_hamiltonian": "local_hamiltonian",
    "md": "md",
    "pw_scf": "scf",
    "reduction": "reduction",
}
