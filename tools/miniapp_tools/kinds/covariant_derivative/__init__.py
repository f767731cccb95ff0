"""The SU(3) covariant shift on a four-dimensional lattice."""
