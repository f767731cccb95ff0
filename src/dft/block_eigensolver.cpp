#include "dft/block_eigensolver.hpp"

#include "dft/subspace.hpp"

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

/// Each row from `bands` on gains a tiny component in a direction of its own, of energy `ceiling`. However
/// dependent the rows are, S is then definite, and what is redundant has an eigenvalue near the ceiling.
/// The result is the mean square of the first such block of rows.
double regularise(const ExecutionSpace& space, const Matrix& h, const Matrix& s, int bands, double ceiling) {
  double mean_square = 0;
  Kokkos::parallel_reduce(
      "miniapp::dft::regularise", RangePolicy(space, bands, h.extent_int(0)),
      KOKKOS_LAMBDA(int i, double& sum) {
        constexpr double relative_shift = 1e-11, absolute_shift = 1e-100;
        if (i < 2 * bands) sum += s(i, i) / bands;
        const double square = relative_shift * s(i, i) + absolute_shift;
        s(i, i) += square;
        h(i, i) += square * ceiling;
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
      m_solver(context.space),
      m_basis(
          allocate<double**>(context.space, "miniapp::dft::basis", lobpcg_blocks * bands, 2 * sphere.size())),
      m_images(allocate<double**>(context.space, "miniapp::dft::images", lobpcg_blocks * bands,
                                  2 * sphere.size())),
      m_spare(allocate<double**>(context.space, "miniapp::dft::spare", bands, 2 * sphere.size())),
      m_h(allocate<double*>(context.space, "miniapp::dft::subspace_h",
                            std::int64_t{lobpcg_blocks} * lobpcg_blocks * bands * bands)),
      m_s(allocate<double*>(context.space, "miniapp::dft::subspace_s", m_h.size())) {}

void BlockEigensolver::start_from(const View<Complex**>& guess) {
  m_rows_at_start = std::max(m_bands, guess.extent_int(0));
  const Sphere sphere = m_sphere;
  const auto rows = as_complex(m_basis);
  constexpr double noise_amplitude = 0.01;
  const double size = noise_amplitude / std::sqrt(sphere.size());
  for_each_in_rows(
      "miniapp::dft::first_guess", m_context.space, m_rows_at_start, sphere.size(),
      KOKKOS_LAMBDA(int row, int g) {
        const Random random = Random{1}.stream(row);
        const Vector3 q = sphere.vector(g);
        const Complex noise(random.uniform(2 * g), g == sphere.origin() ? 0 : random.uniform(2 * g + 1));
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
  const Matrix h(m_h.data(), rows, rows), s(m_s.data(), rows, rows);
  std::vector<double> mean_square;
  m_measure("subspace_matrix", [&] {
    inner_products(m_context, m_sphere, rows_of(m_basis, 0, rows), rows_of(m_basis, 0, rows), s);
    inner_products(m_context, m_sphere, rows_of(m_basis, 0, rows), rows_of(m_images, 0, rows), h);
    mean_square = {regularise(space, h, s, m_bands, m_ceiling)};
    broadcast(m_context, mean_square);
  });
  m_measure("eigensolver", [&] {
    m_eigenvalues = lowest_states(m_context, m_solver, h, s, m_bands);
    m_eigenvalues.resize(m_bands, std::nan(""));
  });
  m_measure("rotation", [&] {
    const Matrix mixture = rows_of(h, 0, m_bands);
    for (const Matrix& all : {m_basis, m_images}) {
      const Matrix x = rows_of(all, 0, m_bands);
      if (rows > m_bands) {
        multiply(m_context, 1, {mixture, {m_bands, rows}}, rows_of(all, m_bands, rows - m_bands), 0, m_spare);
        Kokkos::deep_copy(space, rows_of(all, 2 * std::int64_t{m_bands}, m_bands), m_spare);
      }
      multiply(m_context, 1, {mixture, {0, m_bands}}, x, rows > m_bands ? 1 : 0, m_spare);
      Kokkos::deep_copy(space, x, m_spare);
    }
  });
  return std::sqrt(mean_square.front());
}

}  // namespace miniapp::dft
