"""A calculation needs whole atoms, but a crystal structure may give an average over disorder."""

ROUNDING = 1e-3


def require_full(atom: str, occupancy: float) -> None:
    if occupancy < 1 - ROUNDING:
        raise ValueError(
            f"the atom {atom} has an occupancy of {occupancy:g}; choose one arrangement of whole atoms"
        )
