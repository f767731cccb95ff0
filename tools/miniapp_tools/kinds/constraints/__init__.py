"""Bond constraints, solved by LINCS."""
