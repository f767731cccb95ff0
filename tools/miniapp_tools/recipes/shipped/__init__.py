"""The recipes of the files in inputs/."""
