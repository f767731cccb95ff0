#include "kernels/local_hamiltonian/detail/subspace.hpp"

#include "backends/dense.hpp"
#include "comm/transpose.hpp"
#include "math/panels.hpp"
#include "math/wave_shares.hpp"

namespace miniapp::local {

namespace {

/// right.out becomes beta times itself, plus the products over the stored waves.
template <class Real>
void multiply(const ExecutionSpace& space, Bands<Real> left, Bands<Real> right, Real beta) {
  using Complex = Kokkos::complex<Real>;
  using Columns = backend::Columns<const Complex>;
  if (right.out.size() == 0) return;
  if (left.waves() == 0) {
    if (beta == 0) Kokkos::deep_copy(space, right.out, Complex(0));
    return;
  }
  backend::gemm<Complex>(space, backend::Form::adjoint, backend::Form::plain, Complex(1),
                         Columns(left.in.data(), left.waves(), left.count()),
                         Columns(right.in.data(), right.waves(), right.count()), Complex(beta),
                         backend::Columns<Complex>(right.out.data(), left.count(), right.count()));
}

/// The half of the sphere that real bands do not store adds the conjugate, but for G = 0. `origin` is that
/// wave's column, or -1.
template <class Real>
void count_origin_by_half(const ExecutionSpace& space, std::int64_t origin, Bands<Real> left,
                          Bands<Real> right) {
  if (origin < 0 || origin >= left.waves()) return;
  for_each_in_rows(
      "miniapp::local_hamiltonian::halve_origin", space, right.count(), left.count(),
      KOKKOS_LAMBDA(std::int64_t b, int a) {
        right.out(b, a) -= left.in(a, origin).real() * right.in(b, origin).real() / 2;
      });
}

template <class Real>
void complete_sphere(const ExecutionSpace& space, BandRows<Real> products) {
  for_each_in_rows(
      "miniapp::local_hamiltonian::complete_sphere", space, products.extent_int(0), products.extent_int(1),
      KOKKOS_LAMBDA(std::int64_t b, int a) { products(b, a) = 2 * products(b, a).real(); });
}

/// The result holds where each group's rows begin among those of all.
std::vector<std::int64_t> first_rows_of(const Communicator& groups, int own_rows) {
  std::vector<std::int64_t> firsts(groups.size + 1);
  firsts[groups.rank + 1] = own_rows;
  groups.transport->sum(firsts);
  std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
  return firsts;
}

}  // namespace

template <class Real>
void inner_products(const ExecutionSpace& space, const PlaneWaves& waves, Bands<Real> left,
                    Bands<Real> right) {
  multiply<Real>(space, left, right, 0);
  if (!waves.real()) return;
  count_origin_by_half(space, find_wave(waves, {}), left, right);
  complete_sphere<Real>(space, right.out);
}

template <class Real>
void inner_products(const Context& context, const BandGroups& groups, const PlaneWaves& waves,
                    Bands<Real> left, Bands<Real> right) {
  using Complex = Kokkos::complex<Real>;
  const ExecutionSpace& space = context.space;
  const Context across = among(groups.across, context);
  const auto array = [&](std::int64_t size) {
    return allocate<Complex*>(space, "miniapp::local_hamiltonian::subspace", size);
  };
  const auto first_left = first_rows_of(groups.across, left.count()),
             first_right = first_rows_of(groups.across, right.count());
  const std::int64_t all_left = first_left.back(), own = groups.across.rank;
  require(right.count() == 0 || right.out.extent_int(1) == all_left,
          "the subspace matrix needs a row for each of the ", all_left, " left bands of all the groups");

  // The waves travel in chunks, and the matrix is summed in panels, so that neither takes much memory.
  constexpr int chunks = 16;
  const int chunk = divide_up(waves.size(), chunks);
  const std::int64_t panels = divide_up(all_left * first_right.back(), panel_elements(*context.launch));
  const auto packed = array(std::int64_t{std::max(left.count(), right.count())} * chunk);
  for (std::int64_t panel = 0; panel < panels; ++panel) {
    // A panel has some columns of every group.
    const auto in_panel = [&](std::int64_t group) {
      return Communicator{static_cast<int>(panel), static_cast<int>(panels)}.share(first_right[group + 1] -
                                                                                   first_right[group]);
    };
    std::vector<std::int64_t> first_column{0};
    for (int group = 0; group < groups.across.size; ++group)
      first_column.push_back(first_column.back() + in_panel(group).size());
    const Bands<Real> some =
        right.part(static_cast<int>(in_panel(own).begin), static_cast<int>(in_panel(own).size()));
    const auto sums =
        zeros<Complex**>(space, "miniapp::local_hamiltonian::subspace", first_column.back(), all_left);
    const std::int64_t most_waves = divide_up(chunk, groups.across.size);
    const auto all_of_left = array(all_left * most_waves),
               all_of_right = array(first_column.back() * most_waves);

    for (int first = 0; first < waves.size(); first += chunk) {
      const int count = std::min(chunk, waves.size() - first);
      const Transpose transpose(across, count);
      const auto spread = [&](Bands<Real> bands, const std::vector<std::int64_t>& firsts,
                              const View<Complex*>& all) {
        transpose.pack(bands.in.data() + first, bands.count(), bands.waves(), packed);
        transpose.to_columns(firsts, packed, all);
        return Bands<Real>{BandRows<Real>(all.data(), firsts.back(), transpose.own_columns())};
      };
      const Bands<Real> a = spread(left, first_left, all_of_left),
                        b = spread(some, first_column, all_of_right).into(sums);
      multiply<Real>(space, a, b, 1);
      if (waves.real())
        count_origin_by_half(space, find_wave(waves, {}) - first - groups.across.share(count).begin, a, b);
      space.fence("miniapp::local_hamiltonian::subspace");
    }
    sum_over_ranks(across, sums);
    Kokkos::deep_copy(space, flat(some.out),
                      View<Complex*>(sums.data() + first_column[own] * all_left, some.out.size()));
    space.fence("miniapp::local_hamiltonian::subspace");
  }
  if (waves.real()) complete_sphere<Real>(space, right.out);
}

// NOLINTBEGIN(bugprone-macro-parentheses): Real is a type
#define MINIAPP_INSTANTIATE(Real)                                                                   \
  template void inner_products(const ExecutionSpace&, const PlaneWaves&, Bands<Real>, Bands<Real>); \
  template void inner_products(const Context&, const BandGroups&, const PlaneWaves&, Bands<Real>,   \
                               Bands<Real>);
// NOLINTEND(bugprone-macro-parentheses)
MINIAPP_INSTANTIATE(float)
MINIAPP_INSTANTIATE(double)

}  // namespace miniapp::local
