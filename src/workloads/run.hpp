#pragma once

#include <chrono>
#include <deque>

#include "core/kernel.hpp"
#include "workloads/verify.hpp"
#include "workloads/workload.hpp"

namespace miniapp::workloads {

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - m_start).count();
  }

 private:
  std::chrono::steady_clock::time_point m_start = std::chrono::steady_clock::now();
};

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

  const Context& context() const { return m_context; }
  const ExecutionSpace& space() const { return m_context.space; }
  void progress(const std::string& what) const { m_settings.progress(m_report.name + ": " + what); }

  /// Calls use(make(variant)) for each variant asked for. A variant that the plan lacks is not run twice.
  template <class Make, class Use>
  void for_each_plan(const char* precision, const Make& make, const Use& use) {
    for (const Variant wanted : m_settings.variants) {
      progress(text("setting up ", name_of(wanted)));
      const Stopwatch stopwatch;
      auto plan = make(wanted);
      space().fence("miniapp::run::set_up");
      if (m_settings.variants.size() > 1 && plan.variant() != wanted) continue;
      m_plan = {.name = "",
                .variant = name_of(plan.variant()),
                .precision = precision,
                .setup_seconds = stopwatch.seconds()};
      use(plan);
    }
  }

  /// Times a kernel of the current plan. Before each call, untimed, `prepare` restores its inputs and poisons
  /// its outputs. The outputs of the last call are left for the caller to check.
  io::KernelReport& time(const std::string& name, Work work, const std::function<void()>& prepare,
                         const std::function<void()>& call);

  /// Offers `amount` over the time of these kernels as the figure of merit. The best offer stands.
  void offer_rate(double amount, const std::string& unit,
                  const std::vector<const io::KernelReport*>& kernels);

  void result(const std::string& name, io::Shape shape, std::vector<double> values);
  void result(const std::string& name, double value) { result(name, {}, {value}); }
  void note(const std::string& note);

  /// Completes the report.
  void finish();

 private:
  const Settings& m_settings;
  io::WorkloadReport& m_report;
  Context m_context;
  Stopwatch m_stopwatch;
  io::KernelReport m_plan;
  std::deque<io::KernelReport> m_kernels;  ///< references to them stay valid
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

}  // namespace miniapp::workloads
