#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

namespace miniapp::io {

/// A choice is the outcome of the tuner's search for one plan.
struct TuningChoice {
  std::map<std::string, int> changed = {};  ///< These parameters beat the plan's own values.
  double budget = 0;                        ///< The search was allowed this many seconds.
  bool complete = false;                    ///< A complete search ended within its budget.
};

/// The cache keeps the tuner's choices in a file that any number of builds, machines and processes may share.
/// A fault in the file never throws: it gives a warning, and loses the choices that could not be read or
/// kept.
class TuningCache {
 public:
  using Warn = std::function<void(const std::string&)>;

  /// `setting` names the build and the device. Choices that were made in another are kept, but not used.
  TuningCache(std::string file, std::string setting, Warn warn)
      : m_file(std::move(file)), m_setting(std::move(setting)), m_warn(std::move(warn)) {}

  std::optional<TuningChoice> load(const std::string& key) const;
  /// `store` adds the choice to what the file holds now, and replaces the file in one step. A file of
  /// another kind is left alone.
  void store(const std::string& key, const TuningChoice& choice) const;

 private:
  std::string m_file;
  std::string m_setting;
  Warn m_warn;
};

}  // namespace miniapp::io
