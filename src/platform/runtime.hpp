#pragma once

#include "comm/transport.hpp"

namespace miniapp::platform {

/// A Runtime keeps Kokkos initialised while it lives, unless something else already does.
class Runtime {
 public:
  /// The constructor throws ResourceError if there is no device that this build can use, and InputError for
  /// an unknown argument. An argument with a value that Kokkos rejects ends the program, with status 2.
  /// Ranks on one host take its devices in turn, and by default divide any CPUs that they have in common.
  explicit Runtime(std::vector<std::string> kokkos_arguments, Transport* ranks = nullptr);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

 private:
  bool m_owner;
};

/// The back end has the name of the execution space, such as "OpenMP".
std::string back_end();

}  // namespace miniapp::platform
