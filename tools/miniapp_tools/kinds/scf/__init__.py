"""The Kohn-Sham ground state, in orbitals or in plane waves."""
