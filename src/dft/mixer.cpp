#include "dft/mixer.hpp"

#include <numeric>

#include "backends/lapack.hpp"
#include "comm/transport.hpp"

namespace miniapp::dft {

Mixer::Mixer(const Context& context, std::int64_t own_points)
    : m_context(context),
      m_inputs(zeros<double**>(context.space, "miniapp::dft::mixer::inputs", depth, own_points)),
      m_residuals(zeros<double**>(context.space, "miniapp::dft::mixer::residuals", depth, own_points)) {}

double Mixer::add(const Field& input, const Field& output) {
  const int newest = m_count++ % depth;
  const int rows = std::min(m_count, depth);
  const View<double**> inputs = m_inputs, residuals = m_residuals;
  using Products = Sums<double, depth + 1>;
  Products products;
  Kokkos::parallel_reduce(
      "miniapp::dft::mixer::add", RangePolicy(m_context.space, 0, input.size()),
      KOKKOS_LAMBDA(std::int64_t i, Products& sums) {
        inputs(newest, i) = input(i);
        const double residual = residuals(newest, i) = output(i) - input(i);
        for (int row = 0; row < depth; ++row) sums[row] += row < rows ? residual * residuals(row, i) : 0;
        sums[depth] += Kokkos::abs(residual);
      },
      products);
  add_up_ranks(m_context.communicator.transport.get(), products.value);
  for (int row = 0; row < rows; ++row) m_products[row][newest] = m_products[newest][row] = products[row];
  return products[depth];
}

void Mixer::mix(const Field& rho, const Field& change) const {
  constexpr double step = 0.7;  // The density moves this far along the combined residual.
  const int rows = std::min(m_count, depth), columns = 1;
  auto products = m_products;
  std::array<double, depth> weights{};
  for (int row = 0; row < rows; ++row) {
    // The shifts keep the matrix positive definite, even if residuals repeat.
    constexpr double relative_shift = 1e-10, absolute_shift = 1e-100;
    products[row][row] = (1 + relative_shift) * products[row][row] + absolute_shift;
    weights[row] = 1;
  }
  int info = 0;
  dposv_("L", &rows, &columns, products.front().data(), &depth, weights.data(), &depth, &info, 1);
  const double scale = 1 / std::accumulate(weights.begin(), weights.end(), 0.0);

  const View<double**> inputs = m_inputs, residuals = m_residuals;
  Kokkos::parallel_for(
      "miniapp::dft::mixer::mix", RangePolicy(m_context.space, 0, rho.size()), KOKKOS_LAMBDA(std::int64_t i) {
        double input = 0, residual = 0;
        for (int row = 0; row < rows; ++row) {
          input += weights[row] * inputs(row, i);
          residual += weights[row] * residuals(row, i);
        }
        change(i) = scale * step * residual;
        rho(i) = scale * input + change(i);
      });
}

}  // namespace miniapp::dft
