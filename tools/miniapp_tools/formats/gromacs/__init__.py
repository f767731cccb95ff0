"""GROMACS's topologies and coordinates."""
