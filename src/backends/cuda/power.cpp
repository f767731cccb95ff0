#include "backends/power.hpp"

#include "backends/cuda/launch.hpp"
#include "backends/cuda/nvml.hpp"

namespace miniapp::backend {

namespace {

class NvmlMeter final : public PowerMeter {
 public:
  explicit NvmlMeter(const std::string& pci_bus_id) {
    m_nvml.call("nvmlDeviceGetHandleByPciBusId_v2", pci_bus_id.c_str(), &m_device);
  }

  PowerLimits limits() const override {
    if (m_device == nullptr) return {};
    return {"NVML", read<unsigned>(milliwatt, "nvmlDeviceGetEnforcedPowerLimit"),
            read<unsigned>(megahertz, "nvmlDeviceGetMaxClockInfo", multiprocessor_clock),
            read<unsigned>(megahertz, "nvmlDeviceGetClockInfo", memory_clock)};
  }
  std::optional<double> clock_hertz() const override {
    return read<unsigned>(megahertz, "nvmlDeviceGetClockInfo", multiprocessor_clock);
  }
  std::optional<double> joules() override {
    return read<unsigned long long>(millijoule, "nvmlDeviceGetTotalEnergyConsumption");
  }

 private:
  // NVML reports in these units, and numbers its clocks in this way.
  static constexpr double milliwatt = 1e-3, millijoule = 1e-3, megahertz = 1e6;
  static constexpr int multiprocessor_clock = 1;
  static constexpr int memory_clock = 2;

  template <class Number, class... Arguments>
  std::optional<double> read(double unit, const char* name, Arguments... arguments) const {
    Number value = 0;
    if (m_device == nullptr || !m_nvml.call(name, m_device, arguments..., &value)) return std::nullopt;
    return unit * static_cast<double>(value);
  }

  Nvml m_nvml;
  void* m_device = nullptr;
};

std::string pci_bus_id() {
  constexpr int longest = 32;
  std::array<char, longest> id{};
  check_cuda(cudaDeviceGetPCIBusId(id.data(), longest, ExecutionSpace().cuda_device()),
             "asking where the GPU is");
  return id.data();
}

}  // namespace

PowerMeter& power_meter() {
  static NvmlMeter meter(pci_bus_id());
  return meter;
}

}  // namespace miniapp::backend
