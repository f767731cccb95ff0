"""Constrained Born-Oppenheimer molecular dynamics."""
