#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "kernels/covariant_derivative/parent/shift.hpp"
#include "kernels/covariant_derivative/portable/stencils.hpp"

namespace miniapp {

namespace {

constexpr int most_planes = 1 << 16;

int look_up_team_size(const Context& context, const std::string& name, int usual) {
  return on_host
             ? 1
             : context.launch->get("covariant_derivative." + name, usual, 32, gauge::most_team_threads, 32);
}

/// A GPU takes a block of rows through all of time, so that the neighbours in time are still in its cache.
int planes_in_cache(const gauge::Links& links, int spins, int sides, int ranks) {
  constexpr double cache_bytes = 7e6;
  // Every rank uses rank 0's domain, so that they all agree.
  const Coordinates extents = domain_of(links.lattice, 0, ranks).extents;
  const double site = gauge::dimensions * links.reals * gauge::real_bytes(links.storage) +
                      2.0 * sides * gauge::spinor_bytes(links.storage, spins);
  const int all = std::clamp(std::max(extents[1], extents[2]), 1, most_planes);
  if (on_host) return all;
  return std::clamp(static_cast<int>(std::sqrt(cache_bytes / std::max(site * extents[0], 1.0))), 1, all);
}

}  // namespace

CovariantShift::CovariantShift(const Context& context, const GaugeField& links, int spins, Variant variant,
                               int right_hand_sides)
    : m_plan(std::make_shared<gauge::Plan>(context, links, spins, right_hand_sides,
                                           nearest_variant(variant, false))) {
  m_plan->team_size = look_up_team_size(context, "team_size", 64);
}

Variant CovariantShift::variant() const { return m_plan->variant; }

void CovariantShift::apply(int direction, const SpinorField& in, SpinorField& out) {
  const Kokkos::Profiling::ScopedRegion region("miniapp::covariant_derivative::shift");
  require(direction >= 0 && direction < gauge::direction_count, "the direction is ", direction,
          ", but must be from 0 to 7");
  m_plan->check(in.stored(), out.stored());
  if (m_plan->sites.domain.sites() == 0) return;
  const gauge::Spinors &from = in.stored(), &to = out.stored();
  gauge::with_spinor(from.values.storage, from.values.spins, [&](auto spinor) {
    m_plan->variant == Variant::parent ? gauge::parent::shift(spinor, *m_plan, direction, from, to)
                                       : gauge::portable::shift(spinor, *m_plan, direction, from, to);
  });
}

GaugeLaplacian::GaugeLaplacian(const Context& context, const GaugeField& links, int spins, Variant,
                               int right_hand_sides)
    : m_plan(std::make_shared<gauge::Plan>(context, links, spins, right_hand_sides, Variant::portable)) {
  m_plan->team_size = look_up_team_size(context, "laplacian_team_size", gauge::usual_team_size);
  m_plan->slab = context.launch->get(
      "covariant_derivative.laplacian_slab",
      planes_in_cache(links.stored(), spins, right_hand_sides, context.communicator.size), 1, most_planes);
}

Variant GaugeLaplacian::variant() const { return m_plan->variant; }

void GaugeLaplacian::apply(const SpinorField& in, SpinorField& out) {
  const Kokkos::Profiling::ScopedRegion region("miniapp::covariant_derivative::laplacian");
  m_plan->check(in.stored(), out.stored());
  if (m_plan->sites.domain.sites() == 0) return;
  const gauge::Spinors &from = in.stored(), &to = out.stored();
  gauge::with_spinor(from.values.storage, from.values.spins,
                     [&](auto spinor) { gauge::portable::laplacian(spinor, *m_plan, from, to); });
}

}  // namespace miniapp
