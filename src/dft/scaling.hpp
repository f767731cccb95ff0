#pragma once

// Both bases share this dense algebra.

#include "backends/eigensolver.hpp"
#include "comm/collectives.hpp"
#include "math/dense.hpp"

namespace miniapp::dft {

/// The result is the lowest `count` states, as backend::Eigensolver::solve gives them. Rank 0 finds them for
/// all, since degenerate vectors would differ between ranks.
inline std::vector<double> lowest_states(const Context& context, const backend::Eigensolver& solver,
                                         const Matrix& h, const Matrix& s, int count) {
  std::vector<double> values = context.communicator.rank == 0 ? solver.solve(h, s) : std::vector<double>();
  const double found = values.empty() ? 0 : 1;
  values.resize(count);
  values.push_back(found);
  broadcast(context, values);
  broadcast(context, rows_of(h, 0, count));
  values.resize(values.back() == 1 ? count : 0);
  return values;
}

/// Each to(i, j) becomes from(i, j) times the factor of its row, or of its column.
inline void scale(const ExecutionSpace& space, const Matrix& from, const View<double*>& factors, bool by_row,
                  const Matrix& to) {
  for_each_in_rows(
      "miniapp::dft::scale", space, to.extent_int(0), to.extent_int(1),
      KOKKOS_LAMBDA(std::int64_t i, int j) { to(i, j) = from(i, j) * factors(by_row ? i : j); });
}

/// Each row of `to` becomes that band, scaled so that two electrons in it count as much as its occupation.
inline void weigh_by_occupation(const ExecutionSpace& space, const Matrix& bands,
                                const View<double*>& occupations, const Matrix& to) {
  for_each_in_rows(
      "miniapp::dft::weigh_by_occupation", space, to.extent_int(0), to.extent_int(1),
      KOKKOS_LAMBDA(std::int64_t band, int j) {
        to(band, j) = Kokkos::sqrt(occupations(band) / 2) * bands(band, j);
      });
}

}  // namespace miniapp::dft
