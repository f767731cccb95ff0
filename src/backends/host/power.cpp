#include "backends/host/rapl.hpp"

namespace miniapp::backend {

PowerMeter& power_meter() {
  static const auto meter = make_rapl_meter();
  return *meter;
}

}  // namespace miniapp::backend
