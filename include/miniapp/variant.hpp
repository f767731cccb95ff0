#pragma once

#include <functional>
#include <map>
#include <string>

namespace miniapp {

/// Which implementation a plan uses. A plan that lacks the one asked for takes the nearest, and says which.
enum class Variant {
  best,           ///< the fastest for this back end
  parent,         ///< the production code's algorithm and launch structure
  portable,       ///< the fastest in Kokkos and the math libraries
  native,         ///< a specialisation in the back end's own programming model
  cuda = native,  ///< the same, under the name that it has on that back end
};

/// The look-up for team sizes, tile shapes and batch sizes, by names such as "constraints.team_size".
class LaunchParameters {
 public:
  /// A parameter that a plan asks for: any multiple of `step` in [low, high] will do.
  struct Query {
    std::string name;
    int fallback, low, high, step;
  };
  using Chooser = std::function<int(const Query&)>;

  /// Has `chooser`, such as a tuner, answer for the parameters that have no override. May be empty.
  void choose_with(Chooser chooser) { m_chooser = std::move(chooser); }

  /// Overrides a parameter in the plans that are made from now on.
  void set(const std::string& name, int value) { m_overrides[name] = value; }

  /// The override, or else the chooser's answer, or else `fallback`. Throws InputError unless that is a
  /// multiple of `step` in [low, high].
  int get(const std::string& name, int fallback, int low, int high, int step = 1);

  /// Every parameter looked up so far, with its latest value.
  const std::map<std::string, int>& used() const { return m_used; }

 private:
  Chooser m_chooser;
  std::map<std::string, int> m_overrides;
  std::map<std::string, int> m_used;
};

}  // namespace miniapp
