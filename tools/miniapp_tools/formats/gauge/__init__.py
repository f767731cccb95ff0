"""SU(3) gauge configurations."""
