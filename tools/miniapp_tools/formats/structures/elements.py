"""The element of an atom that a file gives only a name."""

import re
from functools import cache

import gemmi
from ase.data import chemical_symbols

SYMBOLS = set(chemical_symbols[1:])
IN_BIOMOLECULES = set("HCNOPS")


def leading_letters(name: str) -> str:
    """Some names of hydrogens start with a digit."""
    return re.split("[^A-Za-z]", name.lstrip("0123456789"))[0]


def stated_element(symbol: str) -> str:
    """The symbol may have any letter case, and a charge or a number after it."""
    letters = leading_letters(symbol).title()
    if letters not in SYMBOLS | {"D"}:
        raise ValueError(f"'{symbol}' is no element")
    return "H" if letters == "D" else letters


def labelled_element(label: str) -> str:
    """A label starts with its symbol. Only light atoms go on with letters, so Wat is not tungsten."""
    if label[:2] in SYMBOLS:
        return label[:2]
    return label[0] if label[:1] in IN_BIOMOLECULES else stated_element(label)


@cache
def possible_elements(name: str, residue: str) -> tuple[str, ...]:
    """CA is carbon in an amino acid, calcium in a residue of that name, and either elsewhere."""
    letters = leading_letters(name)
    if letters.upper() == residue.upper().rstrip("0123456789+-"):
        candidates = [letters.title()]
    elif gemmi.find_tabulated_residue(residue.upper()).is_standard():
        candidates = [letters[:1].upper()] if letters[:1].upper() in IN_BIOMOLECULES else []
    elif letters[:2] in SYMBOLS:
        candidates = [letters[:2]]
    else:
        candidates = [letters[:1].upper(), letters[:2].title()]
    return tuple(symbol for symbol in candidates if symbol in SYMBOLS)


def named_element(name: str, residue: str) -> str:
    candidates = possible_elements(name, residue)
    if len(candidates) != 1:
        fault = f"may be {' or '.join(candidates)}" if candidates else "names no element"
        raise ValueError(f"the atom {name} of {residue} {fault}; use a file that states its elements")
    return candidates[0]
