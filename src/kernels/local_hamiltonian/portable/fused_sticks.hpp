#pragma once

#include "kernels/local_hamiltonian/portable/line_team.hpp"
#include "kernels/local_hamiltonian/portable/sticks.hpp"

namespace miniapp::local {

/// On a GPU, one kernel takes bands to transformed sticks, and one takes them back. Each acts on the first
/// `slots` slots.
template <class Real>
class FusedSticks {
 public:
  FusedSticks(const Context& context, Radices radices)
      : m_space(context.space),
        m_plan(m_space, radices),
        m_teams(m_plan.view(), look_up_lines<Real>(context), Neighbours::in_next_line) {}

  void from_bands(const Sticks<Real>& sticks, int slots, const Packing<Real>& packing) const;
  void to_bands(const Sticks<Real>& sticks, int slots, const Unpacking<Real>& unpacking) const;

 private:
  ExecutionSpace m_space;
  LinePlan<Real> m_plan;
  LineTeams<Real> m_teams;
};

}  // namespace miniapp::local
