#include "math/cyclic_algebra.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "comm/collectives.hpp"

namespace miniapp {

namespace {

/// The libraries see a row-major matrix as its transpose, and need it on the host.
class OnHost {
 public:
  OnHost(const ExecutionSpace& space, const CyclicMatrix& matrix)
      : m_space(space),
        m_matrix(matrix),
        m_copy(Kokkos::create_mirror_view(Kokkos::WithoutInitializing, matrix.own)) {
    Kokkos::deep_copy(space, m_copy, matrix.own);
    space.fence("miniapp::dense::to_host");
  }

  backend::ProcessGrid::Matrix operator*() const { return {m_copy.data(), m_matrix.columns, m_matrix.rows}; }
  void put_back() const {
    Kokkos::deep_copy(m_space, m_matrix.own, m_copy);
    m_space.fence("miniapp::dense::to_device");
  }

 private:
  ExecutionSpace m_space;
  CyclicMatrix m_matrix;
  decltype(Kokkos::create_mirror_view(Matrix())) m_copy;
};

/// The kernel copies the rank's own elements of a panel, which starts at this row and column of the whole.
void copy_panel(const ExecutionSpace& space, Cyclic rows, Cyclic columns, const Matrix& own,
                const Matrix& panel, int first_row, int first_column, bool to_panel) {
  const int own_row = rows.count(first_row), own_column = columns.count(first_column);
  for_each_in_rows(
      "miniapp::dense::copy_panel", space, rows.count(first_row + panel.extent_int(0)) - own_row,
      columns.count(first_column + panel.extent_int(1)) - own_column, KOKKOS_LAMBDA(std::int64_t i, int j) {
        double& mine = own(own_row + i, own_column + j);
        double& shared = panel(rows.index(own_row + static_cast<int>(i)) - first_row,
                               columns.index(own_column + j) - first_column);
        (to_panel ? shared : mine) = to_panel ? mine : shared;
      });
}

bool all_finite(const ExecutionSpace& space, const View<double*>& values) {
  std::int64_t others = 0;
  Kokkos::parallel_reduce(
      "miniapp::dense::all_finite", RangePolicy(space, 0, values.size()),
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t& count) { count += Kokkos::isfinite(values(i)) ? 0 : 1; },
      others);
  return others == 0;
}

/// A GPU's library loads its kernels when they are first called, which belongs to set-up.
void warm_up(const ExecutionSpace& space, const backend::Eigensolver& solver, int order) {
  const auto h = allocate<double**>(space, "miniapp::dense::warm_up", order, order),
             s = allocate<double**>(space, "miniapp::dense::warm_up", order, order);
  for_each_in_rows(
      "miniapp::dense::warm_up", space, order, order, KOKKOS_LAMBDA(std::int64_t i, int j) {
        h(i, j) = Random{1}.uniform(i * order + j);
        s(i, j) = i == j ? 1 : 0;
      });
  solver.factor(s);
  solver.solve(h, s, divide_up(order, 3));
}

}  // namespace

CyclicAlgebra::CyclicAlgebra(const Context& context, int least_order, int largest_order)
    : m_context(context), m_grid(*context.launch, context.communicator.size, least_order, largest_order) {
  const int rank = context.communicator.rank;
  if (m_grid.size() == 1) {
    if (rank != 0) return;
    m_alone.emplace(context.space);
    constexpr int largest_warm_up = 1536;
    if (!on_host) warm_up(context.space, *m_alone, std::min(largest_order, largest_warm_up));
    return;
  }
  m_members = split(context.communicator, rank < m_grid.size() ? 0 : 1, rank);
  if (rank < m_grid.size())
    m_library.emplace(m_members.transport->fortran_handle(), m_grid.columns, m_grid.rows, m_grid.block);
}

CyclicMatrix CyclicAlgebra::allocate(const std::string& label, int row_count, int column_count) const {
  return {miniapp::allocate<double**>(m_context.space, label, rows().count(row_count),
                                      columns().count(column_count)),
          row_count, column_count};
}

CyclicMatrix CyclicAlgebra::within(const CyclicMatrix& larger, int row_count, int column_count) const {
  return {Matrix(larger.own.data(), rows().count(row_count), columns().count(column_count)), row_count,
          column_count};
}

void CyclicAlgebra::multiply(double alpha, const CyclicMatrix& a, const CyclicMatrix& b, double beta,
                             const CyclicMatrix& c) const {
  const ExecutionSpace& space = m_context.space;
  const auto factor = [](const CyclicMatrix& matrix) {
    return matrix.transposed ? miniapp::transposed(Factor(matrix.own)) : Factor(matrix.own);
  };
  if (m_alone) miniapp::multiply(space, alpha, factor(a), factor(b), beta, c.own);
  if (!m_library || c.rows == 0 || c.columns == 0) return;
  const Kokkos::Profiling::ScopedRegion region("miniapp::dense::scalapack");
  const OnHost result(space, c);
  m_library->gemm(b.transposed, a.transposed, alpha, *OnHost(space, b), *OnHost(space, a), beta, *result);
  result.put_back();
}

/// A NaN can leave the libraries' ranks waiting for one another.
bool CyclicAlgebra::finite_everywhere(const CyclicMatrix& matrix) const {
  return least_of_ranks(m_members.transport.get(), all_finite(m_context.space, flat(matrix.own)) ? 1 : 0) ==
         1;
}

bool CyclicAlgebra::factor(const CyclicMatrix& s) const {
  std::vector<double> definite{m_alone && m_alone->factor(s.own) ? 1.0 : 0.0};
  if (m_library && finite_everywhere(s)) {
    const Kokkos::Profiling::ScopedRegion region("miniapp::eigensolver::scalapack");
    const OnHost overlap(m_context.space, s);
    definite[0] = m_library->factor(*overlap) ? 1 : 0;
    overlap.put_back();
  }
  broadcast(m_context, definite);
  return definite[0] == 1;
}

std::vector<double> CyclicAlgebra::lowest_states(const CyclicMatrix& h, const CyclicMatrix& factor,
                                                 int count) const {
  std::vector values(count, std::nan(""));
  if (m_alone) values = m_alone->solve(h.own, factor.own, count);
  if (m_library && finite_everywhere(h)) {
    const Kokkos::Profiling::ScopedRegion region(m_grid.with_elpa ? "miniapp::eigensolver::elpa"
                                                                  : "miniapp::eigensolver::scalapack");
    const OnHost vectors(m_context.space, h);
    values = m_library->solve(*vectors, *OnHost(m_context.space, factor), count, m_grid.with_elpa);
    values.resize(count);
    vectors.put_back();
  }
  broadcast(m_context, values);
  return values;
}

Matrix CyclicAlgebra::panel(std::int64_t row_count, std::int64_t column_count) const {
  if (std::ssize(m_panel) < row_count * column_count) {
    m_context.space.fence("miniapp::dense::panel");
    m_panel = miniapp::allocate<double*>(m_context.space, "miniapp::dense::panel", row_count * column_count);
  }
  return Matrix(m_panel.data(), row_count, column_count);
}

void CyclicAlgebra::sum_into(const std::vector<CyclicMatrix>& matrices,
                             const std::function<void(int, Range, const Matrix&)>& terms) const {
  const auto count = static_cast<int>(matrices.size());
  const CyclicMatrix& any = matrices.front();
  if (m_context.communicator.size == 1) {
    for (int n = 0; n < count; ++n) terms(n, {0, any.rows}, matrices[n].own);
    return;
  }
  for_each_row_panel(m_context, any.rows, std::int64_t{count} * any.columns, [&](Range some) {
    const Matrix sums = panel(count * some.size(), any.columns);
    const auto of = [&](int n) { return rows_of(sums, n * some.size(), some.size()); };
    for (int n = 0; n < count; ++n) terms(n, some, of(n));
    sum_over_ranks(m_context, sums);
    for (int n = 0; n < count; ++n)
      copy_panel(m_context.space, rows(), columns(), matrices[n].own, of(n), static_cast<int>(some.begin), 0,
                 false);
  });
}

void CyclicAlgebra::for_each_panel(const CyclicMatrix& matrix, Range wanted, const UsePanel& use) const {
  if (m_context.communicator.size == 1) return use({0, matrix.rows}, {matrix.own, wanted});
  for_each_row_panel(m_context, matrix.rows, wanted.size(), [&](Range some) {
    const Matrix whole = panel(some.size(), wanted.size());
    Kokkos::deep_copy(m_context.space, whole, 0);
    copy_panel(m_context.space, rows(), columns(), matrix.own, whole, static_cast<int>(some.begin),
               static_cast<int>(wanted.begin), true);
    sum_over_ranks(m_context, whole);
    use(some, whole);
  });
}

}  // namespace miniapp
