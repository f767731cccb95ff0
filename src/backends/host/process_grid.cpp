#include "backends/process_grid.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "backends/scalapack.hpp"
#include "core/require.hpp"

#ifdef MINIAPP_WITH_ELPA
#include <elpa/elpa.h>
#endif

namespace miniapp::backend {

namespace {

constexpr int first = 1, first_part = 0;  // Fortran counts rows from 1, and ranks from 0.
constexpr double one = 1, zero = 0;
constexpr int descriptor_length = 9;
using Descriptor = std::array<int, descriptor_length>;

/// The routine is first asked how much workspace it wants, and then called with that and some to spare.
template <class Routine>
void with_workspace(std::size_t spare, const Routine& routine) {
  double wanted = 0;
  routine(&wanted, -1);
  std::vector<double> work(static_cast<std::size_t>(wanted) + spare);
  routine(work.data(), static_cast<int>(work.size()));
}

}  // namespace

struct ProcessGrid::State {
  State(int given_ranks, int given_rows, int given_columns, int given_block)
      : ranks(given_ranks),
        context(given_ranks),
        rows(given_rows),
        columns(given_columns),
        block(given_block) {
    blacs_gridinit_(&context, "C", &rows, &columns, 1);
    blacs_gridinfo_(&context, &rows, &columns, &row, &column);
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { blacs_gridexit_(&context); }

  int own_rows(int count) const { return numroc_(&count, &block, &row, &first_part, &rows); }
  int own_columns(int count) const { return numroc_(&count, &block, &column, &first_part, &columns); }

  Descriptor describe(const Matrix& matrix) const {
    constexpr int dense = 1;
    return {dense,          context,    matrix.rows,
            matrix.columns, block,      block,
            first_part,     first_part, std::max(own_rows(matrix.rows), 1)};
  }

  // These two solve a standard problem, and return false if they fail.

  bool divide_and_conquer(Matrix a, double* values, double* vectors) const {
    const Descriptor shape = describe(a);
    const int n = a.rows;
    int info = 0;
    constexpr int integers_per_row = 7, integers_per_column_of_ranks = 8;
    const int integer_count = integers_per_row * n + integers_per_column_of_ranks * columns + 2;
    std::vector<int> integers(integer_count);
    // The library's count leaves out some of what transforming the vectors back can take.
    with_workspace(std::size_t{2} * block * (n + block), [&](double* work, int work_size) {
      pdsyevd_("V", "L", &n, a.own, &first, &first, shape.data(), values, vectors, &first, &first,
               shape.data(), work, &work_size, integers.data(), &integer_count, &info, 1, 1);
    });
    return info == 0;
  }

  bool elpa_lowest([[maybe_unused]] Matrix a, [[maybe_unused]] int count, [[maybe_unused]] double* values,
                   [[maybe_unused]] double* vectors) const {
#ifdef MINIAPP_WITH_ELPA
    // ELPA reads both triangles.
    const Descriptor shape = describe(a);
    const int n = a.rows;
    pdtran_(&n, &n, &one, a.own, &first, &first, shape.data(), &zero, vectors, &first, &first, shape.data());
    pdlacpy_("U", &n, &n, vectors, &first, &first, shape.data(), a.own, &first, &first, shape.data(), 1);

    constexpr int interface_version = 20200417;
    static const int started = elpa_init(interface_version);
    int error = started;
    const auto check = [&] {
      if (error != ELPA_OK) throw ResourceError(text("ELPA failed with code ", error));
    };
    check();
    const std::shared_ptr<elpa_struct> solver(elpa_allocate(&error), [](elpa_t handle) {
      int ignored = 0;
      elpa_deallocate(handle, &ignored);
    });
    check();
    for (const auto& [name, value] : {std::pair{"na", n},
                                      {"nev", count},
                                      {"local_nrows", own_rows(n)},
                                      {"local_ncols", own_columns(n)},
                                      {"nblk", block},
                                      {"mpi_comm_parent", ranks},
                                      {"process_row", row},
                                      {"process_col", column}}) {
      elpa_set(solver.get(), name, value, &error);
      check();
    }
    error = elpa_setup(solver.get());
    check();
    elpa_eigenvectors(solver.get(), a.own, values, vectors, &error);
    return error == ELPA_OK;
#else
    return false;
#endif
  }

  int ranks, context;
  int rows, columns, block;
  int row = 0, column = 0;
};

bool has_scalapack() { return true; }

bool has_elpa() {
#ifdef MINIAPP_WITH_ELPA
  return true;
#else
  return false;
#endif
}

ProcessGrid::ProcessGrid(int ranks, int rows, int columns, int block)
    : m_state(std::make_shared<State>(ranks, rows, columns, block)) {}

void ProcessGrid::gemm(bool transpose_a, bool transpose_b, double alpha, Matrix a, Matrix b, double beta,
                       Matrix c) const {
  const int depth = transpose_a ? a.rows : a.columns;
  const State& grid = *m_state;
  pdgemm_(transpose_a ? "T" : "N", transpose_b ? "T" : "N", &c.rows, &c.columns, &depth, &alpha, a.own,
          &first, &first, grid.describe(a).data(), b.own, &first, &first, grid.describe(b).data(), &beta,
          c.own, &first, &first, grid.describe(c).data());
}

bool ProcessGrid::factor(Matrix s) const {
  int info = 0;
  pdpotrf_("L", &s.rows, s.own, &first, &first, m_state->describe(s).data(), &info, 1);
  return info == 0;
}

std::vector<double> ProcessGrid::solve(Matrix h, Matrix factor, int count, bool with_elpa) const {
  const State& grid = *m_state;
  const Descriptor shape = grid.describe(h);
  const int n = h.rows, problem_type = 1;  // It is H c = e S c.
  int info = 0;
  double scale = 1;
  with_workspace(0, [&](double* work, int work_size) {
    pdsyngst_(&problem_type, "L", &n, h.own, &first, &first, shape.data(), factor.own, &first, &first,
              shape.data(), &scale, work, &work_size, &info, 1);
  });

  std::vector<double> values(n), vectors(static_cast<std::size_t>(grid.own_rows(n)) * grid.own_columns(n));
  const bool solved = with_elpa ? grid.elpa_lowest(h, count, values.data(), vectors.data())
                                : grid.divide_and_conquer(h, values.data(), vectors.data());
  pdtrsm_("L", "L", "T", "N", &n, &count, &one, factor.own, &first, &first, shape.data(), vectors.data(),
          &first, &first, shape.data());
  std::ranges::copy(vectors, h.own);
  for (double& value : values) value *= solved && info == 0 ? scale : std::nan("");
  return values;
}

}  // namespace miniapp::backend
