#pragma once

#include <cstdint>

#include "miniapp/variant.hpp"

namespace miniapp {

/// Ranks that all need the whole rows of a dense matrix take at most this many elements at a time.
inline std::int64_t panel_elements(LaunchParameters& launch) {
  constexpr int usual = 1 << 24, most = 1 << 30;
  return launch.get("dense.panel_elements", usual, 1, most);
}

}  // namespace miniapp
