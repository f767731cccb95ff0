#include "harness/tuner.hpp"

#include <algorithm>
#include <limits>
#include <memory>
#include <vector>

#include "core/require.hpp"
#include "platform/failure.hpp"

namespace miniapp::harness {

namespace {

using Query = LaunchParameters::Query;
using Parameters = Tuner::Parameters;

constexpr double infinite_seconds = std::numeric_limits<double>::infinity();
/// A smaller gain is more likely to be noise.
constexpr double least_gain = 0.03;

/// Limits on memory are the user's to set, and vectors shorter than the device's are only for testing.
bool is_tuned(const std::string& name) { return !name.ends_with("_mib") && !name.ends_with("vector_length"); }

/// A neighbour is twice or half the value, as nearly as the query allows.
int neighbour(const Query& query, int value, bool up) {
  const std::int64_t steps =
      up ? std::max(2 * std::int64_t{value} / query.step, std::int64_t{1}) : value / query.step / 2;
  const int lowest = (query.low + query.step - 1) / query.step;
  return query.step * static_cast<int>(std::clamp<std::int64_t>(steps, lowest, query.high / query.step));
}

/// A Search tunes one plan.
class Search {
 public:
  Search(const Tuner::Surroundings& surroundings, double budget, LaunchParameters& launch,
         const Tuner::Plan& plan)
      : m_surroundings(surroundings),
        m_budget(budget),
        m_launch(launch),
        m_plan(plan),
        m_start(surroundings.now()) {}

  int trials() const { return m_trials; }

  /// The result has each parameter that the latest plan asked for, with the value that it got.
  Parameters parameters() const {
    Parameters all;
    for (const Query& query : *m_asked) all[query.name] = m_launch.used().at(query.name);
    return all;
  }

  /// The result is the first rank's stored choice, unless a longer search is now allowed and could do better.
  std::optional<Tuner::Choice> recall(const std::string& key) const {
    std::stringstream message;
    const auto stored = m_surroundings.first_rank ? m_surroundings.load(key) : std::nullopt;
    if (stored && (stored->complete || stored->budget >= m_budget)) {
      message << stored->complete;
      for (const auto& [name, value] : stored->changed) message << ' ' << name << ' ' << value;
    }
    message.str(m_surroundings.from_first_rank(message.str()));
    Tuner::Choice choice;
    if (!(message >> choice.complete)) return std::nullopt;
    for (std::string name; message >> name;) message >> choice.changed[name];
    return choice;
  }

  /// The result is true if a stored choice works on every rank. The plan is then freshly made with it.
  bool adopt(const Parameters& changed) {
    if (!try_to_make(changed)) return false;
    if (changed.empty()) return true;
    // The choice may have been made when more memory was free, or for ranks with other devices.
    if (!succeeds_on_all_ranks(m_plan.rehearse)) return false;
    make(changed);
    return true;
  }

  /// The search doubles or halves one parameter at a time, for as long as that helps.
  Tuner::Choice run() {
    m_start = m_surroundings.now();
    m_variant = make({});
    const std::vector<Query> queries = queries_of_first_rank();
    Tuner::Choice choice{.budget = m_budget, .complete = queries.empty()};
    constexpr int least_set_ups = 4;  // A search starts only if its budget could pay for this many plans.
    if (queries.empty() || least_set_ups * elapsed() > m_budget) return choice;

    m_best_seconds = measure();
    m_trials = 1;
    m_trial_seconds = elapsed();
    choice.complete = std::ranges::all_of(queries, [&](const Query& query) { return improve(query); });
    // The first trial may have been slow only because it was the first.
    if (!m_best.empty() && m_best_seconds > (1 - least_gain) * trial({})) m_best.clear();
    make(m_best);
    choice.changed = m_best;
    return choice;
  }

 private:
  double elapsed() const { return m_surroundings.largest_of_ranks(m_surroundings.now() - m_start); }

  /// An attempt fails if its values do not go together, or ask too much of the device. A fault in the program
  /// is not hidden.
  bool succeeds_on_all_ranks(const std::function<void()>& attempt) const {
    bool failed = false;
    try {
      attempt();
    } catch (const std::exception& error) {
      if (platform::fault_of(error) == platform::Fault::program) throw;
      failed = true;
    }
    return m_surroundings.largest_of_ranks(failed ? 1 : 0) == 0;
  }

  bool try_to_make(const Parameters& changed) {
    return succeeds_on_all_ranks([&] {
      const Variant variant = make(changed);
      require(variant == m_variant.value_or(variant), "these values make another variant");
    });
  }

  Variant make(const Parameters& changed) {
    m_asked->clear();
    m_launch.choose_with([asked = m_asked, changed](const Query& query) {
      if (!is_tuned(query.name)) return query.fallback;
      if (std::ranges::count(*asked, query.name, &Query::name) == 0) asked->push_back(query);
      return changed.contains(query.name) ? changed.at(query.name) : query.fallback;
    });
    return m_plan.make();
  }

  std::vector<Query> queries_of_first_rank() const {
    std::stringstream message;
    for (const auto& [name, fallback, low, high, step] : *m_asked)
      message << name << ' ' << fallback << ' ' << low << ' ' << high << ' ' << step << ' ';
    message.str(m_surroundings.from_first_rank(message.str()));
    std::vector<Query> queries;
    for (Query q{}; message >> q.name >> q.fallback >> q.low >> q.high >> q.step;) queries.push_back(q);
    return queries;
  }

  /// The result is the shortest of a few calls. Short calls are repeated more, and a long one is made once.
  double measure() const {
    constexpr int least_calls = 2, most_calls = 20;  // These counts leave out the first call.
    constexpr int long_calls_per_budget = 10, allowances_per_budget = 100;
    const double long_call = m_budget / long_calls_per_budget, allowance = m_budget / allowances_per_budget;
    const auto again = [&](const platform::CallTimes& times) {
      const double shortest = std::ranges::min(times.slowest);
      const int calls = times.count() - 1;
      if (calls == 0 && shortest > long_call) return false;
      return calls < least_calls || (calls < most_calls && calls * shortest < allowance);
    };
    return std::ranges::min(m_plan.time(again).slowest);
  }

  double trial(const Parameters& changed) {
    if (!try_to_make(changed)) return infinite_seconds;
    ++m_trials;
    const double start = elapsed();
    double seconds = infinite_seconds;
    if (m_surroundings.alone) {
      succeeds_on_all_ranks([&] { seconds = measure(); });
    } else if (succeeds_on_all_ranks(m_plan.rehearse)) {
      seconds = measure();  // A rank that threw from here would leave the others waiting for its messages.
    }
    m_trial_seconds = std::max(m_trial_seconds, elapsed() - start);
    return seconds;
  }

  /// The result is false if time ran out.
  bool improve(const Query& query) {
    constexpr int reserved_trials = 2;  // Time must remain for the next trial, and to retime the defaults.
    for (const bool up : {true, false}) {
      for (int value = query.fallback; neighbour(query, value, up) != value;) {
        if (elapsed() + reserved_trials * m_trial_seconds > m_budget) return false;
        Parameters candidate = m_best;
        candidate[query.name] = value = neighbour(query, value, up);
        const double seconds = trial(candidate);
        if (seconds > (1 - least_gain) * m_best_seconds) break;
        m_best = candidate;
        m_best_seconds = seconds;
      }
      if (m_best.contains(query.name)) break;
    }
    return true;
  }

  const Tuner::Surroundings& m_surroundings;
  double m_budget;
  LaunchParameters& m_launch;
  const Tuner::Plan& m_plan;
  double m_start;
  /// The list is shared with the chooser, which outlives the search.
  std::shared_ptr<std::vector<Query>> m_asked = std::make_shared<std::vector<Query>>();
  std::optional<Variant> m_variant;
  Parameters m_best;
  double m_best_seconds = infinite_seconds;
  double m_trial_seconds = 0;
  int m_trials = 0;
};

}  // namespace

Tuner::Outcome Tuner::tune(const std::string& key, LaunchParameters& launch, const Plan& plan) const {
  Search search(m_surroundings, m_budget, launch, plan);
  const auto recalled = search.recall(key);
  if (recalled && search.adopt(recalled->changed)) return {search.parameters(), true, recalled->complete};

  const Choice choice = search.run();
  if (m_surroundings.first_rank) {
    if (recalled)
      m_surroundings.warn(
          "the tuning cache had launch parameters that cannot be used, so they were tuned again");
    m_surroundings.store(key, choice);
  }
  return {search.parameters(), false, choice.complete, search.trials()};
}

}  // namespace miniapp::harness
