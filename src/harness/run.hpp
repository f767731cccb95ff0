#pragma once

#include "core/kernel.hpp"
#include "harness/verify.hpp"
#include "harness/workload.hpp"
#include "platform/timing.hpp"

namespace miniapp::harness {

/// What the problem needs of one call, whichever variant makes it.
struct Work {
  double flops = 0;
  double bytes = 0;
};

template <class T>
constexpr const char* precision_of = std::is_same_v<T, float> ? "single" : "double";

/// One workload's run: times its kernels by the rules in docs/measurement.md, and collects its report.
class Run {
 public:
  Run(const Settings& settings, io::WorkloadReport& report);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run();

  const Context& context() const { return m_context; }
  const ExecutionSpace& space() const { return m_context.space; }
  void progress(const std::string& what) const;

  /// Calls use(make(variant)) for each variant asked for. A variant that the plan lacks is not run twice.
  template <class Make, class Use>
  void for_each_plan(const char* precision, const Make& make, const Use& use) {
    for_each_tuned_plan("", precision, make, [](auto&) {}, use);
  }

  /// The same, with launch parameters from the tuner, which makes plans in turn and times exercise(plan).
  /// That launches the plan's main kernels once. It may overwrite whatever the `prepare` of `time` restores.
  /// @param kernels  tells this plan from any other of a workload with the same kind, sizes and precision
  template <class Make, class Exercise, class Use>
  void for_each_tuned_plan(const std::string& kernels, const char* precision, const Make& make,
                           const Exercise& exercise, const Use& use) {
    using Plan = decltype(make(Variant::best));
    for (const Variant wanted : m_settings.variants) {
      std::unique_ptr<Plan> plan;
      const auto remake = [&] {
        plan.reset();                        // first, so that two are never in memory
        plan.reset(new Plan(make(wanted)));  // NOLINT(modernize-make-unique): that would move the plan
        return plan->variant();
      };
      if (set_up(kernels, precision, wanted, remake, [&] { exercise(*plan); })) use(*plan);
    }
  }

  /// Times a kernel of the current plan. Before each call, untimed, `prepare` restores its inputs and poisons
  /// its outputs. The outputs of the last call are left for the caller to check.
  io::KernelReport& time(const std::string& name, Work work, const std::function<void()>& prepare,
                         const std::function<void()>& call);

  /// Makes `amount` over the time of these kernels the current variant's figure of merit.
  void offer_rate(double amount, const std::string& unit,
                  const std::vector<const io::KernelReport*>& kernels);

  void result(const std::string& name, io::Shape shape, std::vector<double> values);
  void result(const std::string& name, double value) { result(name, {}, {value}); }
  void note(const std::string& note);

  /// Completes the report.
  void finish();

 private:
  friend class Iterations;
  struct State;

  /// Adds a kernel of the current plan to the report. Its first call was the warm-up, if there are more.
  io::KernelReport& record(const std::string& name, Work work, const platform::CallTimes& times);

  /// Leaves the plan made, and says whether it is to be used.
  bool set_up(const std::string& kernels, const char* precision, Variant wanted,
              const std::function<Variant()>& make, const std::function<void()>& exercise);

  const Settings& m_settings;
  io::WorkloadReport& m_report;
  Context m_context;
  std::unique_ptr<State> m_state;
};

/// Fills a contiguous array of real or complex numbers with NaN.
template <class Array>
void poison(const ExecutionSpace& space, const Array& array) {
  using T = typename Array::value_type;
  Kokkos::deep_copy(
      space,
      View<std::uint32_t*>(reinterpret_cast<std::uint32_t*>(array.data()), array.size() * sizeof(T) / 4),
      ~0U);
}

/// A symmetric tensor in full, from xx, xy, xz, yy, yz, zz.
inline std::vector<double> full_tensor(const std::vector<double>& t) {
  return {t[0], t[1], t[2], t[1], t[3], t[4], t[2], t[4], t[5]};
}

inline std::vector<double> scaled(std::vector<double> values, double factor) {
  for (double& value : values) value *= factor;
  return values;
}

}  // namespace miniapp::harness
