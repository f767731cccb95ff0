"""The kinetic energy and a local potential, applied to plane-wave bands."""
