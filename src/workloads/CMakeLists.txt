# The four kinds of electronic structure share this folder.
add_subdirectory(electronic)

# Each line registers a folder. The kind KIND is read by its function read_KIND.
miniapp_kind(constraints)
miniapp_kind(covariant_derivative)
miniapp_kind(grid_integration)
miniapp_kind(local_hamiltonian)
miniapp_kind(reduction)
miniapp_kind(scf lcao_scf pw_scf)
miniapp_kind(md)
