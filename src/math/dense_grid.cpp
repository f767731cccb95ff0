#include "math/dense_grid.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "backends/eigensolver_limit.hpp"
#include "backends/process_grid.hpp"
#include "core/host_loops.hpp"

namespace miniapp {

DenseGrid::DenseGrid(LaunchParameters& launch, int ranks, std::int64_t least_order,
                     std::int64_t largest_order) {
  constexpr int most = std::numeric_limits<int>::max();
  block = static_cast<int>(std::min<std::int64_t>(largest_order, most));
  if (ranks == 1 || !backend::has_scalapack()) return;
  // One GPU outruns the hosts of a great many, for as long as the problem fits its library.
  constexpr int on_one_cpu = 256, on_one_gpu = 23000;
  const int on_one =
      launch.get("dense.largest_order_on_one_rank", device_is_host() ? on_one_cpu : on_one_gpu, 0, most);
  if (largest_order <= std::min(on_one, backend::largest_eigenproblem())) return;

  // Every rank of the grid has some of each matrix, as ELPA needs.
  constexpr std::int64_t usual_block = 32, rows_per_part = 64, always_allowed = 3;
  const std::int64_t longest_side =
      std::min(least_order, std::max(always_allowed, largest_order / rows_per_part));
  rows = static_cast<int>(std::min<std::int64_t>(longest_side, static_cast<int>(std::sqrt(ranks))));
  columns = static_cast<int>(std::min<std::int64_t>(longest_side, ranks / rows));
  block =
      static_cast<int>(std::bit_floor(static_cast<unsigned>(std::min(usual_block, least_order / columns))));
  with_elpa = backend::has_elpa() && launch.get("dense.elpa", 1, 0, 1) == 1;
}

std::int64_t DenseGrid::order_limit() const {
  if (size() == 1) return backend::largest_eigenproblem();
  constexpr double own_matrices_in_workspace = 3;
  return std::llround(std::sqrt(std::numeric_limits<int>::max() / own_matrices_in_workspace * size()));
}

}  // namespace miniapp
