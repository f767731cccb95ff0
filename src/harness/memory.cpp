#include "harness/memory.hpp"

#include <algorithm>

#include "core/host_loops.hpp"

namespace miniapp::harness {

Memory largest_over_variants(const Settings& settings, const std::function<Memory(bool parent)>& of_variant) {
  Memory most;
  for (const Variant variant : settings.variants) {
    const Memory memory = of_variant(variant == Variant::parent);
    if (device_is_host()) {
      most.device = std::max(most.device, memory.device + memory.host);
    } else {
      most = {std::max(most.device, memory.device), std::max(most.host, memory.host)};
    }
  }
  return most;
}

double workspace_bytes(const Settings& settings, const std::string& parameter, int mebibytes) {
  constexpr double bytes_per_mebibyte = 0x1p20;
  constexpr int most_mebibytes = 1 << 14;  // The plans have the same limit.
  return bytes_per_mebibyte * LaunchParameters(*settings.launch).get(parameter, mebibytes, 1, most_mebibytes);
}

}  // namespace miniapp::harness
