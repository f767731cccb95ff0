#pragma once

#include "harness/run.hpp"
#include "platform/stopwatch.hpp"

namespace miniapp::harness {

/// This class times a solver, whose iterations differ and cannot be repeated at will, and its phases.
class Iterations {
 public:
  /// Phases are Kokkos Tools regions named miniapp::SOLVER::PHASE. The breakdown's span starts here.
  Iterations(Run& run, std::string solver) : m_run(run), m_solver(std::move(solver)) {}

  /// `work` runs as one timed phase, within an iteration or outside any. A phase's time leaves out that of
  /// any phases within it.
  void phase(const std::string& name, const std::function<void()>& work);

  /// `iterate` times iterations for as long as again(the number so far in this call) is true, and returns
  /// that number.
  int iterate(const std::function<void()>& iteration, const std::function<bool(int)>& again);
  /// The count covers all calls of `iterate`.
  int count() const { return m_times.count(); }

  /// The breakdown's span ends here. Later phases, such as those of checks, are left out of it.
  void end_span();

  /// The iterations are reported as the calls of one kernel. With --sustain, `repeatable` is timed instead.
  io::KernelReport& report(const std::string& name, Work work, const std::function<void()>& repeatable);

 private:
  Run& m_run;
  std::string m_solver;
  platform::Stopwatch m_span;
  bool m_span_ended = false;
  double m_phase_seconds = 0;  ///< The phases so far have taken this long.
  io::Breakdown m_breakdown;
  platform::CallTimes m_times;
};

}  // namespace miniapp::harness
