#pragma once

#include "harness/kernel.hpp"
#include "harness/verify.hpp"
#include "harness/workload.hpp"
#include "platform/timing.hpp"

namespace miniapp::harness {

template <class T>
constexpr const char* precision_of = std::is_same_v<T, float> ? "single" : "double";

/// A Run times one workload's kernels by the rules in docs/measurement.md, and collects its report.
class Run {
 public:
  Run(const Settings& settings, const StoredAnswers& stored, io::WorkloadReport& report);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run();

  const Settings& settings() const { return m_settings; }
  const Context& context() const { return m_context; }
  const ExecutionSpace& space() const { return m_context.space; }
  /// The transport joins the ranks that share the problem, and is empty if this one has all of it.
  Transport* ranks() const { return m_context.communicator.transport.get(); }
  void progress(const std::string& what) const;

  /// The run calls use(make(variant)) for each variant asked for. A variant that the plan lacks is not run
  /// twice.
  template <class Make, class Use>
  void for_each_plan(const char* precision, const Make& make, const Use& use) {
    for_each_tuned_plan("", precision, make, [](auto&) {}, use);
  }

  /// This form of `for_each_plan` takes launch parameters from the tuner, which makes plans in turn and times
  /// exercise(plan). `exercise` launches the plan's main kernels once. It may overwrite whatever their Kernel
  /// restores or lists as outputs.
  /// `kernels` tells this plan from any other of a workload with the same kind, sizes and precision.
  template <class Make, class Exercise, class Use>
  void for_each_tuned_plan(const std::string& kernels, const char* precision, const Make& make,
                           const Exercise& exercise, const Use& use) {
    using Plan = decltype(make(Variant::best));
    for (const Variant wanted : m_settings.variants) {
      std::unique_ptr<Plan> plan;
      const auto remake = [&] {
        plan.reset();                        // The old plan goes first, so that two are never in memory.
        plan.reset(new Plan(make(wanted)));  // NOLINT(modernize-make-unique): that would move the plan
        return plan->variant();
      };
      if (set_up(kernels, precision, wanted, remake, [&] { exercise(*plan); })) use(*plan);
    }
  }

  /// `parent` keeps its defaults unless this is called, by a kind whose production code has a tuner.
  void let_parent_tune() { m_parent_tunes = true; }

  /// This form suits a solver, which takes too long to make for every trial. The tuner makes only its
  /// kernels' plan, with make_trial(variant), whose result has a `variant` and a function to `launch` them.
  template <class MakeTrial, class Make, class Use>
  void for_each_tuned_solver(const std::string& kernels, const char* precision, const MakeTrial& make_trial,
                             const Make& make, const Use& use) {
    for (const Variant wanted : m_settings.variants) {
      std::optional<decltype(make_trial(wanted))> trial;
      const auto remake = [&] {
        trial.reset();
        return trial.emplace(make_trial(wanted)).variant;
      };
      m_context.launch->choose_with({});
      if (tunes(wanted) && !set_up(kernels, precision, wanted, remake, [&] { trial->launch(); })) continue;
      trial.reset();
      std::unique_ptr<decltype(make(wanted))> solver;
      make_timed(precision, wanted, [&] {
        solver.reset(new auto(make(wanted)));  // NOLINT(modernize-make-unique): that would move the solver
        return solver->variant();
      });
      if (is_used(wanted)) use(*solver);
    }
  }

  /// `time` measures a kernel of the current plan. Before each call, untimed, its inputs are restored and its
  /// outputs poisoned. The outputs of the last call are left for the caller to check.
  io::KernelReport& time(const Kernel& kernel);

  /// `amount` over the time of these kernels becomes the current variant's figure of merit. The same work may
  /// also be counted as the parent's users count it.
  void offer_rate(double amount, const std::string& unit, const std::vector<const io::KernelReport*>& kernels,
                  io::Quantity for_users = {});

  /// An answer is a result that is also checked against the input's stored answer of that name, if any.
  void answer(io::KernelReport& kernel, const std::string& name, io::Shape shape, std::vector<double> values,
              double tolerance, Error error = relative_error);
  /// A result is kept for the report and the results file.
  void result(const std::string& name, io::Shape shape, std::vector<double> values);
  void result(const std::string& name, double value) { result(name, {}, {value}); }
  /// The ranks divide this result. Each gives its own rows, in ascending order, and their values.
  void result_rows(const std::string& name, io::Shape shape, std::vector<std::int64_t> rows,
                   std::vector<double> values);
  void note(const std::string& note);

  /// The report is complete only after this call.
  void finish();

 private:
  friend class Iterations;
  struct State;

  /// The report gains a kernel of the current plan. Its first call was the warm-up, if there are more.
  io::KernelReport& record(const std::string& name, Work work, const platform::CallTimes& times);

  /// The plan that `make` leaves becomes the current one.
  Variant make_timed(const char* precision, Variant wanted, const std::function<Variant()>& make);
  bool is_used(Variant wanted) const;
  bool tunes(Variant wanted) const {
    return m_settings.tuner && (wanted != Variant::parent || m_parent_tunes);
  }

  /// `set_up` leaves the plan made, and returns whether it is to be used.
  bool set_up(const std::string& kernels, const char* precision, Variant wanted,
              const std::function<Variant()>& make, const std::function<void()>& exercise);

  const Settings& m_settings;
  const StoredAnswers& m_stored;
  io::WorkloadReport& m_report;
  Context m_context;
  bool m_parent_tunes = false;
  std::unique_ptr<State> m_state;
};

/// A kind whose kernels are templates on their real type derives from this, and has a public member
/// `template <class Real> void run_as(Run&) const`. Half precision runs as single.
template <class Kind>
class RealWorkload : public Workload {
 public:
  void run(Run& run) const final {
    const Kind& kind = static_cast<const Kind&>(*this);
    run.settings().single_or_lower() ? kind.template run_as<float>(run) : kind.template run_as<double>(run);
  }

 private:
  RealWorkload() = default;
  friend Kind;
};

/// The result is all nine components of a symmetric tensor, from xx, xy, xz, yy, yz, zz.
inline std::vector<double> full_tensor(const std::vector<double>& t) {
  return {t[0], t[1], t[2], t[1], t[3], t[4], t[2], t[4], t[5]};
}

inline std::vector<double> scaled(std::vector<double> values, double factor) {
  for (double& value : values) value *= factor;
  return values;
}

}  // namespace miniapp::harness
