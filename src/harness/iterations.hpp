#pragma once

#include "harness/run.hpp"
#include "platform/stopwatch.hpp"

namespace miniapp::harness {

/// Times a solver, whose iterations differ and cannot be repeated at will, and the phases of its work.
class Iterations {
 public:
  /// Phases are Kokkos Tools regions named miniapp::SOLVER::PHASE. The breakdown's span starts here.
  Iterations(Run& run, std::string solver) : m_run(run), m_solver(std::move(solver)) {}

  /// Does one phase's work, within an iteration or outside any. Phases do not nest.
  void phase(const std::string& name, const std::function<void()>& work);

  /// Times iterations for as long as again(the number so far in this call) says. Returns that number.
  int iterate(const std::function<void()>& iteration, const std::function<bool(int)>& again);
  /// Counts the iterations of all calls.
  int count() const { return m_times.count(); }

  /// Ends the breakdown's span. Later phases, such as those of checks, are left out of it.
  void end_span();

  /// Reports the iterations as the calls of one kernel. With --sustain, it times `repeatable` instead.
  io::KernelReport& report(const std::string& name, Work work, const std::function<void()>& repeatable);

 private:
  Run& m_run;
  std::string m_solver;
  platform::Stopwatch m_span;
  bool m_span_ended = false;
  io::Breakdown m_breakdown;
  platform::CallTimes m_times;
};

}  // namespace miniapp::harness
