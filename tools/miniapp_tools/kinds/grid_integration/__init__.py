"""Atom-centred orbitals on a real-space grid."""
