#pragma once

#include <functional>
#include <map>
#include <string>

namespace miniapp {

/// A variant is the implementation that a plan uses. A plan that lacks the one asked for takes the nearest,
/// and says which.
enum class Variant {
  best,           ///< The plan takes the fastest for this back end.
  parent,         ///< It has the production code's algorithm and launch structure.
  portable,       ///< It is the fastest that uses only Kokkos and the math libraries.
  native,         ///< It is specialised in the back end's own programming model.
  cuda = native,  ///< The back end of this name calls its native variant so.
};

/// Plans look up team sizes, tile shapes and batch sizes here, by names such as "constraints.team_size".
class LaunchParameters {
 public:
  /// A query describes a parameter that a plan asks for. Any multiple of `step` in [low, high] will do.
  struct Query {
    std::string name;
    int fallback, low, high, step;
  };
  using Chooser = std::function<int(const Query&)>;

  /// `chooser`, such as a tuner, answers for the parameters that have no override. It may be empty.
  void choose_with(Chooser chooser) { m_chooser = std::move(chooser); }

  /// The value overrides the parameter in the plans that are made from now on.
  void set(const std::string& name, int value) { m_overrides[name] = value; }

  /// `get` returns the override, or else the chooser's answer, or else `fallback`. It throws InputError
  /// unless that is a multiple of `step` in [low, high].
  int get(const std::string& name, int fallback, int low, int high, int step = 1);

  /// The map holds every parameter looked up so far, with its latest value.
  const std::map<std::string, int>& used() const { return m_used; }

 private:
  Chooser m_chooser;
  std::map<std::string, int> m_overrides;
  std::map<std::string, int> m_used;
};

}  // namespace miniapp
