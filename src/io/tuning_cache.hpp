#pragma once

#include "harness/tuner.hpp"

namespace miniapp::io {

/// The tuner's choices, in a file that any number of builds, machines and processes may share. Nothing that
/// is wrong with the file throws: it costs a warning, and the choices that could not be read or kept.
class TuningCache {
 public:
  using Warn = std::function<void(const std::string&)>;

  /// `setting` names the build and the device. Choices that were made in another are kept, but not used.
  TuningCache(std::string file, std::string setting, Warn warn)
      : m_file(std::move(file)), m_setting(std::move(setting)), m_warn(std::move(warn)) {}

  std::optional<Tuner::Choice> load(const std::string& key) const;
  /// Adds to what the file holds now, and replaces it in one step.
  void store(const std::string& key, const Tuner::Choice& choice) const;

 private:
  std::string m_file;
  std::string m_setting;
  Warn m_warn;
};

}  // namespace miniapp::io
