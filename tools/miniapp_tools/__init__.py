"""Makes input files for miniapp."""
