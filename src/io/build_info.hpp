#pragma once

#include <string>

namespace miniapp::io {

struct BuildInfo {
  const char* version;
  const char* commit;  ///< It is "unknown" outside a git checkout.
  bool modified;
  const char* compiler;
  const char* build_type;
  const char* flags;  ///< The kernels were compiled with these.
};

/// The definition is in a file that cmake/build_info.cmake writes at every build.
BuildInfo build_info();

std::string hdf5_version();

}  // namespace miniapp::io
