#include "backends/host/rapl.hpp"
#include "core/kernel.hpp"

namespace miniapp::backend {

namespace {

/// SYCL gives a GPU's highest clock, and nothing of its power.
class ClockOnly final : public PowerMeter {
 public:
  explicit ClockOnly(const sycl::device& device)
      : m_megahertz(device.get_info<sycl::info::device::max_clock_frequency>()) {}

  PowerLimits limits() const override { return {.max_clock_hertz = 1e6 * m_megahertz}; }
  std::optional<double> clock_hertz() const override { return {}; }
  std::optional<double> joules() override { return {}; }

 private:
  double m_megahertz;
};

std::unique_ptr<PowerMeter> make_meter(const sycl::device& device) {
  if (device.is_cpu()) return make_rapl_meter();
  return std::make_unique<ClockOnly>(device);
}

}  // namespace

PowerMeter& power_meter() {
  static const auto meter = make_meter(ExecutionSpace().sycl_queue().get_device());
  return *meter;
}

}  // namespace miniapp::backend
