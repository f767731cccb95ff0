#pragma once

// The tuner chooses a plan's launch parameters by making the plan with one set after another, and timing
// each.

#include <optional>

#include "io/tuning_cache.hpp"
#include "miniapp/variant.hpp"
#include "platform/stopwatch.hpp"
#include "platform/timing.hpp"

namespace miniapp::harness {

class Tuner {
 public:
  using Parameters = std::map<std::string, int>;

  using Choice = io::TuningChoice;

  /// The tuner needs these services from the program. The defaults suit one process with no cache.
  struct Surroundings {
    std::function<std::optional<Choice>(const std::string& key)> load = [](auto&) { return std::nullopt; };
    std::function<void(const std::string& key, const Choice&)> store = [](auto&, auto&) {};
    std::function<void(const std::string&)> warn = [](auto&) {};
    std::function<double()> now = [stopwatch = platform::Stopwatch()] { return stopwatch.seconds(); };

    // Ranks tune together, and all call these two in the same order. Only the first uses the cache, and every
    // decision follows from what these return, so all make the same choices.
    bool alone = true;
    bool first_rank = true;
    std::function<std::string(const std::string&)> from_first_rank = [](auto& own) { return own; };
    std::function<double(double)> largest_of_ranks = [](double own) { return own; };
  };

  struct Plan {
    std::function<Variant()> make;  ///< It replaces the plan, and returns the new one's variant.
    /// `time` measures calls of the plan's kernels.
    std::function<platform::CallTimes(const platform::CallAgain&)> time;
    /// `rehearse` launches those kernels once and waits for them, with no message to any other rank.
    std::function<void()> rehearse;
  };

  struct Outcome {
    Parameters parameters = {};  ///< These are all the parameters that the plan asked for.
    bool cached = false;
    bool complete = false;
    int trials = 0;
  };

  /// `budget` is the seconds that one plan's search may take. The search may overrun it by one trial.
  Tuner(double budget, Surroundings surroundings)
      : m_budget(budget), m_surroundings(std::move(surroundings)) {}

  /// `tune` leaves the plan freshly made with the best parameters known for `key`, and `launch` answering
  /// with them. Parameters that the user has set are left alone, and so are the sizes of workspaces, whose
  /// names end in "_mib". Parameters with which any rank cannot make or launch the plan are passed over.
  Outcome tune(const std::string& key, LaunchParameters& launch, const Plan& plan) const;

 private:
  double m_budget;
  Surroundings m_surroundings;
};

}  // namespace miniapp::harness
