#pragma once

#include "backends/sub_group.hpp"
#include "kernels/grid_integration/detail/steps.hpp"

namespace miniapp::grid {

/// A row is stored in runs of this many points, which a sub-group reads side by side.
constexpr int device_panel = backend::sub_group_size;

/// The dense products read a triangle in blocks of this many columns.
constexpr int triangle_padding = 64;

/// On a GPU, the portable and native variants share every step but the dense products.
template <class Real>
class DeviceSteps : public Steps<Real> {
 public:
  explicit DeviceSteps(const Context& context);

  void evaluate(const Batch<Real>& batch, unsigned parts) override;
  /// The triangle is the lower one, doubled off the diagonal, with zeros up to the next multiple of
  /// `triangle_padding` columns.
  void load_matrix(const Batch<Real>& batch, In matrix, bool triangle) override;
  void add_forces(const Batch<Real>& batch, bool meta_gga, const ForceSums& sums) override;

 protected:
  const ExecutionSpace& space() const { return m_space; }

 private:
  ExecutionSpace m_space;
  int m_team_size;
  int m_vector_length;
};

}  // namespace miniapp::grid
