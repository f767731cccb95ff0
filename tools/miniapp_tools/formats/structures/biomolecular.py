"""PDB and .gro files as periodic structures."""

from itertools import groupby
from pathlib import Path

import ase

from ...model import InputError, warn
from ..fields import parse_number
from ..frame import NANOMETRE
from ..gromacs.gro import read_gro
from ..pdb import ELEMENT, LOCATION, NAME, OCCUPANCY, RESIDUE, RESIDUE_ID, Record, read_models
from .elements import named_element, possible_elements, stated_element
from .occupancy import require_full


def gro_structure(path: Path, text: str) -> ase.Atoms:
    frame = read_gro(path, text, last=True)
    symbols = list(map(named_element, frame.names, frame.residues))
    return ase.Atoms(symbols, NANOMETRE * frame.positions, cell=NANOMETRE * frame.box)


def one_conformation(path: Path, records: list[Record]) -> list[Record]:
    """Each residue keeps the first of its alternate locations. Any other atom must fill its site."""
    kept = []
    for _, group in groupby(records, lambda record: record.line[RESIDUE_ID]):
        residue = list(group)
        labels = list(
            dict.fromkeys(record.line[LOCATION] for record in residue if record.line[LOCATION] != " ")
        )
        for record in residue:
            label, occupancy = record.line[LOCATION], record.line[OCCUPANCY].strip()
            if label == " " or len(labels) == 1:
                # Programs that know no occupancies write zeros.
                name = f"{record.line[NAME].strip()} in line {record.number}"
                require_full(name, parse_number(occupancy or "0") or 1)
            if label in (" ", *labels[:1]):
                kept.append(record)
    if len(kept) < len(records):
        warn(f"{path}: {len(records) - len(kept)} atoms in alternate locations after the first are left out")
    return kept


def pdb_elements(path: Path, records: list[Record]) -> list[str]:
    """Where nothing else tells, the format's rule does: only a two-letter element starts in column 13."""
    aligned = any(record.line[NAME].startswith(" ") for record in records)
    symbols, by_column = [], {}
    for _, line, _ in records:
        name, residue = line[NAME].strip(), line[RESIDUE].strip()
        if line[ELEMENT].strip().isalpha():
            symbols.append(stated_element(line[ELEMENT].strip()))
        elif aligned and len(candidates := possible_elements(name, residue)) == 2:
            fills_field = name == line[NAME]
            two_letters = line[NAME][0].isalpha() and not fills_field
            symbols.append(candidates[two_letters])
            by_column[f"{name} of {residue} as {symbols[-1]}"] = True
        else:
            symbols.append(named_element(name, residue))
    if by_column:
        warn(
            f"{path}: states no element for some atoms, so their columns decide: {', '.join(by_column):.200}"
        )
    return symbols


def pdb_structure(path: Path, text: str) -> ase.Atoms:
    *earlier, model = read_models(path, text, ends=("ENDMDL", "MODEL", "END"))
    if any(len(other.records) != len(model.records) for other in earlier):
        raise InputError(f"{path}: its models differ in size; if they are parts of one, remove the END lines")
    if model.cell.any() and model.space_group.upper().split("P")[-1].strip() not in ("", "1"):
        raise InputError(
            f"{path}: has the space group {model.space_group}, so it lists only a part of the cell; "
            "expand it to P 1, or use a CIF"
        )
    records = one_conformation(path, model.records)
    return ase.Atoms(pdb_elements(path, records), [record.position for record in records], cell=model.cell)
