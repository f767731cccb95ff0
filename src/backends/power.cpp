#include "backends/power.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <fstream>

namespace miniapp::workloads {

namespace {

namespace fs = std::filesystem;

/// NVML comes with the driver, not with the toolkit, so it is found when the program runs.
class NvmlMeter final : public PowerMeter {
 public:
  explicit NvmlMeter(const std::string& pci_bus_id) : m_library(dlopen("libnvidia-ml.so.1", RTLD_NOW)) {
    if (call("nvmlInit_v2")) call("nvmlDeviceGetHandleByPciBusId_v2", pci_bus_id.c_str(), &m_device);
  }

  io::PowerLimits limits() const override {
    if (m_device == nullptr) return {};
    return {"NVML", read<unsigned>(1e-3, "nvmlDeviceGetEnforcedPowerLimit"),
            read<unsigned>(1e6, "nvmlDeviceGetMaxClockInfo", multiprocessor_clock),
            read<unsigned>(1e6, "nvmlDeviceGetClockInfo", memory_clock)};
  }
  std::optional<double> clock_hertz() const override {
    return read<unsigned>(1e6, "nvmlDeviceGetClockInfo", multiprocessor_clock);
  }
  std::optional<double> joules() override {
    return read<unsigned long long>(1e-3, "nvmlDeviceGetTotalEnergyConsumption");
  }

 private:
  static constexpr int multiprocessor_clock = 1;
  static constexpr int memory_clock = 2;

  template <class... Arguments>
  bool call(const char* name, Arguments... arguments) const {
    void* function = m_library != nullptr ? dlsym(m_library, name) : nullptr;
    return function != nullptr && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
  }

  template <class Number, class... Arguments>
  std::optional<double> read(double unit, const char* name, Arguments... arguments) const {
    Number value = 0;
    if (m_device == nullptr || !call(name, m_device, arguments..., &value)) return std::nullopt;
    return unit * static_cast<double>(value);
  }

  void* m_library;
  void* m_device = nullptr;
};

std::optional<double> read_number(const fs::path& file, double unit) {
  double value = 0;
  return std::ifstream(file) >> value ? std::optional(unit * value) : std::nullopt;
}

class RaplMeter final : public PowerMeter {
 public:
  explicit RaplMeter(const fs::path& sysfs) : m_clocks(sysfs / "devices/system/cpu/cpu0/cpufreq") {
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(sysfs / "class/powercap", absent)) {
      const fs::path& zone = entry.path();
      std::string name;
      std::ifstream(zone / "name") >> name;
      // Other zones are parts of a package, or the same package by another interface.
      if (zone.filename().string().starts_with("intel-rapl:") && name.starts_with("package"))
        m_packages.push_back({zone});
    }
  }

  io::PowerLimits limits() const override {
    io::PowerLimits limits{.max_clock_hertz = read_number(m_clocks / "cpuinfo_max_freq", 1e3)};
    for (const Package& package : m_packages) {
      limits.source = "RAPL";
      if (const auto cap = read_number(package.zone / "constraint_0_power_limit_uw", 1e-6))
        limits.cap_watts = limits.cap_watts.value_or(0) + *cap;
    }
    return limits;
  }

  std::optional<double> clock_hertz() const override {
    return read_number(m_clocks / "scaling_cur_freq", 1e3);
  }

  std::optional<double> joules() override {
    std::optional<double> total;
    for (Package& package : m_packages) {
      const auto count = read_number(package.zone / "energy_uj", 1e-6);
      if (!count) return std::nullopt;
      if (*count < package.last_count)
        package.wrapped +=
            read_number(package.zone / "max_energy_range_uj", 1e-6).value_or(package.last_count);
      package.last_count = *count;
      total = total.value_or(0) + package.wrapped + *count;
    }
    return total;
  }

 private:
  struct Package {
    fs::path zone;
    double last_count = 0;
    double wrapped = 0;  ///< what the counter has lost by starting again
  };

  fs::path m_clocks;
  std::vector<Package> m_packages;
};

}  // namespace

std::unique_ptr<PowerMeter> make_nvml_meter(const std::string& pci_bus_id) {
  return std::make_unique<NvmlMeter>(pci_bus_id);
}

std::unique_ptr<PowerMeter> make_rapl_meter(const std::string& sysfs) {
  return std::make_unique<RaplMeter>(sysfs);
}

}  // namespace miniapp::workloads
