"""Keeps the names of version 0.1.0 working, for the scripts and reports that use them."""

from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

# Version 0.1.0 named the native variant, and its gain over the portable one, after one back end.
RELEASED_NATIVE, RELEASED_GAIN = "cuda", "cuda_over_portable"

# Each released module maps to the modules that now hold its contents.
MOVED = {
    "abacus": ["recipes.shipped.abacus"],
    "arguments": ["commands.arguments"],
    "benchmarks": ["recipes.shipped.benchmarks"],
    "checks": ["kinds"],
    "checks.audit": ["kinds.audit"],
    "checks.constraints": ["kinds.constraints.check"],
    "checks.covariant_derivative": ["kinds.covariant_derivative.check"],
    "checks.grid_integration": ["kinds.grid_integration.check"],
    "checks.local_hamiltonian": ["kinds.local_hamiltonian.check"],
    "checks.md": ["kinds.md.check"],
    "checks.reduction": ["kinds.reduction.check"],
    "checks.scf": ["kinds.scf.check"],
    "checks.verdict": ["kinds.verdict"],
    "dynamics": ["recipes.free_flight"],
    "fields": ["formats.fields"],
    "gauge_files": [f"formats.gauge.{name}" for name in ("any_format", "configuration", "lime", "nersc")],
    "gromacs": ["recipes.gromacs_step", "formats.gromacs.coordinates"],
    "input_file": ["recipes.input_file"],
    "kohn_sham": ["recipes.kohn_sham"],
    "orbital_file": ["formats.abacus_orbitals"],
    "preprocessor": ["formats.gromacs.preprocessor"],
    "problem_hash": ["storage.problem_hash"],
    "pseudo_atom": ["recipes.pseudo_atom"],
    "reference": ["kinds"],
    "reference.gauge": ["kinds.covariant_derivative.reference", "su3"],
    "reference.grid": ["kinds.grid_integration.reference"],
    "reference.lincs": ["kinds.constraints.reference"],
    "reference.orbitals": ["kinds.orbitals"],
    "reference.plane_waves": ["kinds.local_hamiltonian.reference"],
    "reference.reduction": ["kinds.reduction.reference"],
    "reference.seeded": ["kinds.seeded"],
    "runs": ["commands.runs"],
    "shipped_inputs": ["recipes.shipped.inputs"],
    "shipped_scfs": ["recipes.shipped.scfs"],
    "species_files": ["recipes.species_files"],
    "stored": ["storage.group"],
    "structures": ["recipes.systems", "formats.structures.any_format"],
    "system_file": ["storage.system"],
    "tidy": ["formats.tidy"],
    "topology": ["formats.gromacs.topology", "formats.gromacs.molecule"],
    "upf": ["formats.upf"],
    "water": ["recipes.shipped.water"],
}


class ReleasedNameImporter(MetaPathFinder, Loader):
    """Makes a released module on demand, out of the very objects that its successors hold."""

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package, _, name = fullname.partition(".")
        if package != __package__ or name not in MOVED:
            return None
        return ModuleSpec(fullname, self, is_package=any(other.startswith(f"{name}.") for other in MOVED))

    def exec_module(self, module: ModuleType) -> None:
        for successor in reversed(MOVED[module.__name__.partition(".")[2]]):
            source = import_module(f".{successor}", __package__)
            module.__doc__ = source.__doc__
            for name, value in vars(source).items():
                # A new package's submodule must not hide the released submodule of the same name.
                if not name.startswith("_") and f"{source.__name__}.{name}" != getattr(value, "__name__", ""):
                    setattr(module, name, value)
