"""Periodic structures, in Angstrom. Every atom has a known element and fills its site."""
