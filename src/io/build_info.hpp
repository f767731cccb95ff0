#pragma once

namespace miniapp::io {

struct BuildInfo {
  const char* version;
  const char* commit;  ///< "unknown" outside a git checkout
  bool modified;
  const char* compiler;
};

/// Defined in a file that cmake/build_info.cmake writes at every build.
BuildInfo build_info();

}  // namespace miniapp::io
