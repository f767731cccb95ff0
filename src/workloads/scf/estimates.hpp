#pragma once

#include "dft/model.hpp"
#include "math/dense_grid.hpp"
#include "workloads/electronic/memory.hpp"

namespace miniapp::workloads {

/// These say how an SCF is divided among the ranks, and what the largest then holds and sends. They are quick
/// at any size.
class ScfEstimates {
 public:
  /// The object keeps a reference to the model, which covers one replica.
  ScfEstimates(const Settings& settings, const dft::Model& one, GridShape replicas);

  /// The largest dense eigenproblem has this order.
  double order() const;
  DenseGrid dense_grid() const;
  int band_group_ranks() const;

  Memory peak_memory() const { return memory_with(band_group_ranks()); }
  /// The count leaves out what ScaLAPACK and ELPA send among themselves.
  double bytes_per_iteration() const;

 private:
  bool in_plane_waves() const { return m_one.basis == dft::BasisKind::plane_waves; }
  double slab_points() const;
  double own_elements(double rows, double columns) const;
  BandSizes sizes_with(int members) const;
  Memory memory_with(int members) const;
  Memory of_orbitals() const;
  Memory of_plane_waves(int members) const;
  double orbital_bytes() const;
  double plane_wave_bytes() const;

  Settings m_settings;
  const dft::Model& m_one;
  GridShape m_replicas, m_grid{};
  Cell m_cell{};
  double m_bands, m_orbitals, m_projectors;
};

}  // namespace miniapp::workloads
