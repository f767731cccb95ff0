#pragma once

#include "comm/collectives.hpp"
#include "math/lattice.hpp"
#include "math/pair_elements.hpp"
#include "miniapp/grid_integration.hpp"
#include "workloads/grid_integration/term_sizes.hpp"

namespace miniapp::workloads {

/// The density and the matrix are each other's adjoints, so either kernel gives a projection of the other's
/// output, when it is fed that projection's seeded numbers. Every element then counts, whatever zeros or
/// symmetries the input's own V and D have.
struct AdjointProjections {
  double field = 0, matrix = 0;
};

/// The results are the first projections of each form. They are found in double precision, on one replica of
/// the cell.
inline std::vector<AdjointProjections> adjoint_projections(const Context& context, const OneReplica& one,
                                                           const GridPart& part, Random random) {
  const dft::System& system = one.system;
  const DensityMatrix& d = one.matrix;
  const ExecutionSpace& space = context.space;
  GridIntegration<double> plan(context, system.structure, part);
  const PairLayout& layout = plan.layout();
  const Range atoms{0, atom_count(layout)};
  const double point_volume = volume(system.structure.cell) / static_cast<double>(point_count(system.grid));
  const auto matrix = allocate<double*>(space, "miniapp::workload::grid_integration::matrix", layout.size());
  const auto field = allocate<double*>(space, "miniapp::workload::grid_integration::field", one.v.size());
  const auto fill = [&](const View<double*>& view, const auto& write) {
    std::vector<double> values(view.size());
    write(values);
    Kokkos::deep_copy(space, view, HostView<double*>(values.data(), values.size()));
    space.fence("miniapp::workload::grid_integration::adjoints");
  };
  std::vector<AdjointProjections> projections(one.forms);

  fill(matrix, [&](std::vector<double>& elements) {
    d.for_each(layout, atoms, DensityMatrix::every_pair,
               [&](std::int64_t offset, const MatrixElement& element, int) {
                 elements[offset] = random.uniform(d.index(element));
               });
  });
  const auto integral_with = [&](Numbers potential) {
    return total_of_ranks(context, point_volume * inner_product(potential, download(space, field)));
  };
  plan.density(matrix, field);
  projections[0].matrix = integral_with(one.v);
  if (one.forms > 1) {
    plan.kinetic_density(matrix, field);
    projections[1].matrix = projections[0].matrix + integral_with(one.w);
  }

  fill(field, [&](std::vector<double>& values) {
    for (std::int64_t n = 0; n < one.points.size(); ++n) values[n] = random.uniform(one.points.in_grid(n));
  });
  const auto trace_with_d = [&] {
    const std::vector<double> elements = download(space, matrix);
    long double sum = 0;
    d.for_each(layout, atoms, DensityMatrix::every_pair,
               [&](std::int64_t offset, const MatrixElement& element, int times) {
                 sum += times * d(element) * elements[offset];
               });
    return total_of_ranks(context, static_cast<double>(sum) / point_volume);
  };
  plan.potential_matrix(field, matrix);
  projections[0].field = trace_with_d();
  if (one.forms > 1) {
    plan.potential_matrix(field, matrix, field);
    projections[1].field = trace_with_d() - projections[0].field;
  }
  return projections;
}

}  // namespace miniapp::workloads
