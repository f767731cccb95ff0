#include "backends/power.hpp"

#include <rocm_smi/rocm_smi.h>

#include "core/kernel.hpp"

namespace miniapp::backend {

namespace {

/// The SMI library numbers all of a host's GPUs, whichever of them HIP sees, so the PCI address matches the
/// two.
std::optional<std::uint32_t> smi_index_of(const hipDeviceProp_t& device) {
  std::uint32_t count = 0;
  if (rsmi_init(0) != RSMI_STATUS_SUCCESS || rsmi_num_monitor_devices(&count) != RSMI_STATUS_SUCCESS)
    return {};
  // An address has the domain from bit 32, the bus from bit 8 and the device from bit 3.
  constexpr std::uint64_t domain_bus_and_device = 0xffff'ffff'0000'fff8;
  const auto bits = [](int number, unsigned first) { return static_cast<std::uint64_t>(number) << first; };
  const std::uint64_t wanted =
      bits(device.pciDomainID, 32) | bits(device.pciBusID, 8) | bits(device.pciDeviceID, 3);
  for (std::uint32_t index = 0; index < count; ++index) {
    std::uint64_t address = 0;
    if (rsmi_dev_pci_id_get(index, &address) == RSMI_STATUS_SUCCESS &&
        (address & domain_bus_and_device) == wanted)
      return index;
  }
  return {};
}

class SmiMeter final : public PowerMeter {
 public:
  explicit SmiMeter(const hipDeviceProp_t& device)
      : m_index(smi_index_of(device)),
        m_limits{.max_clock_hertz = kilohertz * device.clockRate,
                 .memory_clock_hertz = kilohertz * device.memoryClockRate} {
    if (!m_index) return;
    m_limits.source = "ROCm SMI";
    std::uint64_t cap = 0;
    if (rsmi_dev_power_cap_get(*m_index, 0, &cap) == RSMI_STATUS_SUCCESS && cap > 0)
      m_limits.cap_watts = microwatt * static_cast<double>(cap);
  }

  PowerLimits limits() const override { return m_limits; }
  std::optional<double> clock_hertz() const override {
    rsmi_frequencies_t levels{};
    if (!m_index || rsmi_dev_gpu_clk_freq_get(*m_index, RSMI_CLK_TYPE_SYS, &levels) != RSMI_STATUS_SUCCESS ||
        levels.current >= levels.num_supported)
      return {};
    return static_cast<double>(levels.frequency[levels.current]);
  }
  std::optional<double> joules() override {
    std::uint64_t count = 0, time = 0;
    float resolution = 0;
    if (!m_index || rsmi_dev_energy_count_get(*m_index, &count, &resolution, &time) != RSMI_STATUS_SUCCESS ||
        count == 0)
      return {};
    return microjoule * resolution * static_cast<double>(count);
  }

 private:
  static constexpr double kilohertz = 1e3, microwatt = 1e-6, microjoule = 1e-6;

  std::optional<std::uint32_t> m_index;
  PowerLimits m_limits;
};

}  // namespace

PowerMeter& power_meter() {
  static SmiMeter meter(ExecutionSpace::hip_device_prop());
  return meter;
}

}  // namespace miniapp::backend
