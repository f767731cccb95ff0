#include "dft/block_eigensolver.hpp"

#include "backends/triangle.hpp"

namespace miniapp::dft {

namespace {

/// Rotations carry H X and H P along for this many steps. Their rounding errors grow from step to step once
/// some bands have converged, so any later step applies H to all three blocks.
constexpr int steps_on_rotated_images = 10;

/// The residuals W = H X - eigenvalues X are damped where the kinetic energy dominates H.
void precondition(const ExecutionSpace& space, const Sphere& sphere, const View<double*>& eigenvalues,
                  const View<Complex**>& x, const View<Complex**>& hx, const View<Complex**>& w) {
  for_each_in_rows(
      "miniapp::dft::precondition", space, x.extent_int(0), sphere.size(),
      KOKKOS_LAMBDA(std::int64_t band, int g) {
        const Vector3 q = sphere.vector(g);
        const Complex residual =
            (hx(band, g) - eigenvalues(band) * x(band, g)) / Kokkos::max(dot(q, q) / 2, 1.0);
        w(band, g) = g == sphere.origin() ? Complex(residual.real()) : residual;
      });
}

/// These are inner products that are known to be symmetric, so a strip of rows starts at the diagonal.
void symmetric_products(const ExecutionSpace& space, const Sphere& sphere, const Matrix& left,
                        const Matrix& right, int bands, const Matrix& products) {
  constexpr int least_strip = 64;  // Thinner products lose more in rate than they save.
  const int rows = left.extent_int(0), strip = bands < least_strip ? rows : bands;
  for (int first = 0; first < rows; first += strip) {
    const Range some{first, std::min(first + strip, rows)}, onwards{first, rows};
    inner_products(space, sphere, rows_of(left, some), rows_of(right, onwards),
                   {rows_of(products, some), onwards});
  }
  backend::mirror_upper_triangle(space, products);
}

/// Each row from `bands` on gains a tiny component in a direction of its own, of energy `ceiling`. However
/// dependent the rows are, S is then definite, and what is redundant has an eigenvalue near the ceiling.
/// The result is the rank's part of the mean square of the first such block of rows.
double regularise(const ExecutionSpace& space, Cyclic rows, Cyclic columns, const CyclicMatrix& whole_h,
                  const CyclicMatrix& whole_s, int bands, double ceiling) {
  const Matrix h = whole_h.own, s = whole_s.own;
  double mean_square = 0;
  Kokkos::parallel_reduce(
      "miniapp::dft::regularise", RangePolicy(space, bands, whole_h.rows),
      KOKKOS_LAMBDA(int row, double& sum) {
        constexpr double relative_shift = 1e-11, absolute_shift = 1e-100;
        const int i = rows.find(row), j = columns.find(row);
        if (i < 0 || j < 0) return;
        if (row < 2 * bands) sum += s(i, j) / bands;
        const double square = relative_shift * s(i, j) + absolute_shift;
        s(i, j) += square;
        h(i, j) += square * ceiling;
      },
      mean_square);
  return mean_square;
}

}  // namespace

BlockEigensolver::BlockEigensolver(const Context& context, const Sphere& sphere, int bands, double ceiling,
                                   Measure measure)
    : m_context(context),
      m_sphere(sphere),
      m_bands(bands),
      m_ceiling(ceiling),
      m_measure(std::move(measure)),
      m_dense(context, bands, lobpcg_blocks * bands),
      m_basis(
          allocate<double**>(context.space, "miniapp::dft::basis", lobpcg_blocks * bands, 2 * sphere.size())),
      m_images(allocate<double**>(context.space, "miniapp::dft::images", lobpcg_blocks * bands,
                                  2 * sphere.size())),
      m_spare(allocate<double**>(context.space, "miniapp::dft::spare", bands, 2 * sphere.size())),
      m_h(m_dense.allocate("miniapp::dft::subspace_h", lobpcg_blocks * bands, lobpcg_blocks * bands)),
      m_s(m_dense.allocate("miniapp::dft::subspace_s", m_h.rows, m_h.columns)) {}

void BlockEigensolver::start_from(const View<Complex**>& guess, const View<int*>& numbers,
                                  std::int64_t all_waves) {
  m_rows_at_start = std::max(m_bands, guess.extent_int(0));
  const Sphere sphere = m_sphere;
  const auto rows = as_complex(m_basis);
  constexpr double noise_amplitude = 0.01;
  const double size = noise_amplitude / std::sqrt(all_waves);
  for_each_in_rows(
      "miniapp::dft::first_guess", m_context.space, m_rows_at_start, sphere.size(),
      KOKKOS_LAMBDA(int row, int g) {
        const Random random = Random{1}.stream(row);
        const Vector3 q = sphere.vector(g);
        const Complex noise(random.uniform(2 * numbers(g)),
                            g == sphere.origin() ? 0 : random.uniform(2 * numbers(g) + 1));
        rows(row, g) =
            size / (1 + dot(q, q)) * noise + (row < guess.extent_int(0) ? guess(row, g) : Complex());
      });
  m_context.space.fence("miniapp::dft::first_guess");
}

Eigenvalues BlockEigensolver::solve(const Operator& hamiltonian, const Effort& effort) {
  const int rows = std::max(m_bands, std::exchange(m_rows_at_start, 0));
  hamiltonian(rows_of(m_basis, 0, rows), rows_of(m_images, 0, rows));
  rayleigh_ritz(rows);

  const Matrix w = rows_of(m_basis, m_bands, m_bands);
  double error = 0;
  for (int step = 0; step < effort.least_steps || (step < effort.most_steps && error > effort.tolerance);
       ++step) {
    m_measure("precondition", [&] {
      precondition(m_context.space, m_sphere,
                   upload(m_context.space, "miniapp::dft::eigenvalues", m_eigenvalues), as_complex(bands()),
                   as_complex(m_images), as_complex(w));
    });
    if (step < steps_on_rotated_images) {
      hamiltonian(w, rows_of(m_images, m_bands, m_bands));
    } else {
      hamiltonian(m_basis, m_images);
    }
    error = rayleigh_ritz((step == 0 ? lobpcg_blocks - 1 : lobpcg_blocks) * m_bands);
  }
  return {m_eigenvalues, error};
}

double BlockEigensolver::rayleigh_ritz(int rows) {
  const ExecutionSpace& space = m_context.space;
  const CyclicMatrix h = m_dense.within(m_h, rows, rows), s = m_dense.within(m_s, rows, rows);
  double mean_square = 0;
  m_measure("subspace_matrix", [&] {
    m_dense.sum_into({s, h}, [&](int which, Range some, const Matrix& panel) {
      const Matrix right = rows_of(which == 0 ? m_basis : m_images, 0, rows);
      if (some.size() == rows)
        return symmetric_products(space, m_sphere, rows_of(m_basis, some), right, m_bands, panel);
      inner_products(space, m_sphere, rows_of(m_basis, some), right, panel);
    });
    mean_square = total_of_ranks(
        m_context, regularise(space, m_dense.rows(), m_dense.columns(), h, s, m_bands, m_ceiling));
  });
  m_measure("eigensolver", [&] {
    m_eigenvalues =
        m_dense.factor(s) ? m_dense.lowest_states(h, s, m_bands) : std::vector(m_bands, std::nan(""));
  });
  m_measure("rotation", [&] {
    const CyclicMatrix mixture = m_dense.within(h, m_bands, rows);
    if (std::int64_t{m_bands} * rows > panel_elements(*m_context.launch))
      return rotate(rows, [&](Range sources, const CyclicAlgebra::UsePanel& use) {
        m_dense.for_each_panel(mixture, sources, use);
      });
    // A mixture that fits one panel reaches the ranks once, for all four products.
    m_dense.for_each_panel(mixture, {0, rows}, [&](Range all, const Factor& whole) {
      rotate(rows,
             [&](Range sources, const CyclicAlgebra::UsePanel& use) { use(all, {whole.matrix, sources}); });
    });
  });
  return std::sqrt(mean_square);
}

void BlockEigensolver::rotate(
    int rows, const std::function<void(Range, const CyclicAlgebra::UsePanel&)>& for_each_panel) const {
  const ExecutionSpace& space = m_context.space;
  for (const Matrix& all : {m_basis, m_images}) {
    const auto mix_into_spare = [&](Range sources, double beta) {
      for_each_panel(sources, [&](Range some, const Factor& mixture) {
        multiply(space, 1, mixture, rows_of(all, sources), beta, rows_of(m_spare, some));
      });
    };
    if (rows > m_bands) {
      mix_into_spare({m_bands, rows}, 0);
      Kokkos::deep_copy(space, rows_of(all, 2 * std::int64_t{m_bands}, m_bands), m_spare);
    }
    mix_into_spare({0, m_bands}, rows > m_bands ? 1 : 0);
    Kokkos::deep_copy(space, rows_of(all, 0, m_bands), m_spare);
  }
}

}  // namespace miniapp::dft
