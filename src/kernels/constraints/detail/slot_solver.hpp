#pragma once

// These solvers take coupled groups of any shape, with a thread for each constraint or for a few.

#include "kernels/constraints/detail/slots.hpp"
#include "kernels/constraints/detail/step.hpp"

namespace miniapp::constraints {

/// A block of GROMACS's GPU kernel has this many slots, so it accepts no larger group.
constexpr int parent_block = 256;

/// Kernels see the tables of Slots that they all need through this type.
template <class Real>
struct SlotTables {
  std::int64_t size;
  bool has_triangles;
  const int* first_of_block;
  const std::array<int, 2>* pairs;
  const Real* lengths;
  const Real* inverse_masses;  ///< one per atom
  /// A kernel leaves here the square of a slot's last term, less `most_growth` times that of its first.
  Real* growth;

  /// Within triangles the series has as many terms again.
  KOKKOS_FORCEINLINE_FUNCTION int terms(const LincsSettings& settings) const {
    return (has_triangles ? 2 : 1) * settings.expansion_order;
  }
};

template <class Real>
class SlotSolver : public Solver<Real> {
 public:
  SlotSolver(const ExecutionSpace& given_space, const Topology& topology, const Slots& slots);
  ~SlotSolver() override;  ///< A defaulted one would also be compiled for the device.

  void find_faults(const FaultLog& faults) override;

 protected:
  /// The solver keeps a copy in the execution space's memory.
  template <class T>
  const T* keep(const std::string& name, const std::vector<T>& values) {
    const View<T*> view = upload(space, "miniapp::constraints::" + name, values);
    m_kept.push_back(std::make_shared<View<T*>>(view));
    return view.data();
  }
  int blocks() const { return m_blocks; }

  ExecutionSpace space;
  SlotTables<Real> tables{};

 private:
  std::vector<std::shared_ptr<void>> m_kept;
  int m_blocks;
  View<int*> m_first_of_group;
  View<Real*> m_growth;
};

/// No group may be larger than `parent_block`.
template <class Real>
std::unique_ptr<Solver<Real>> make_parent_solver(const Context& context, const Graph& graph,
                                                 const std::vector<int>& groups);

/// The solver takes any groups, with a launch for each phase.
template <class Real>
std::unique_ptr<Solver<Real>> make_multi_launch_solver(const Context& context, const Graph& graph,
                                                       const std::vector<int>& groups);

}  // namespace miniapp::constraints
