"""The project's own HDF5 files: inputs and results."""
