#pragma once

#include "harness/workload.hpp"

namespace miniapp::harness {

/// One function of the back end is compared, alone, with its definition.
struct BackEndCheck {
  std::string name;
  double tolerance;
  /// `error` makes the call through the settings' `invoke`, by the check's name.
  std::function<double()> error;
};

/// Kokkos must be running. The checks keep a reference to the settings.
std::vector<BackEndCheck> back_end_checks(const Settings& settings);

}  // namespace miniapp::harness
