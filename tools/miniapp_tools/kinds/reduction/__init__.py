"""Sums, column sums and the logical or."""
