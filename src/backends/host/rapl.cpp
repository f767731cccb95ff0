#include "backends/host/rapl.hpp"

#include <condition_variable>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <thread>
#include <vector>

namespace miniapp::backend {

namespace {

namespace fs = std::filesystem;

// Linux reports in these units.
constexpr double kilohertz = 1e3, microwatt = 1e-6, microjoule = 1e-6;

std::optional<double> read_number(const fs::path& file, double unit) {
  double value = 0;
  return std::ifstream(file) >> value ? std::optional(unit * value) : std::nullopt;
}

class RaplMeter final : public PowerMeter {
 public:
  RaplMeter(const fs::path& sysfs, std::chrono::milliseconds interval)
      : m_clocks(sysfs / "devices/system/cpu/cpu0/cpufreq") {
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(sysfs / "class/powercap", absent)) {
      const fs::path& zone = entry.path();
      std::string name;
      std::ifstream(zone / "name") >> name;
      // Other zones are parts of a package, or the same package by another interface.
      if (zone.filename().string().starts_with("intel-rapl:") && name.starts_with("package"))
        m_packages.push_back({zone});
    }
    if (!read_counters()) return;
    m_watcher = std::thread([this, interval] {
      std::unique_lock lock(m_reading);
      while (!m_timer.wait_for(lock, interval, [this] { return m_ending; })) read_counters();
    });
  }
  RaplMeter(const RaplMeter&) = delete;
  RaplMeter& operator=(const RaplMeter&) = delete;
  ~RaplMeter() override {
    if (!m_watcher.joinable()) return;
    {
      const std::scoped_lock lock(m_reading);
      m_ending = true;
    }
    m_timer.notify_one();
    m_watcher.join();
  }

  PowerLimits limits() const override {
    PowerLimits limits{.max_clock_hertz = read_number(m_clocks / "cpuinfo_max_freq", kilohertz)};
    for (const Package& package : m_packages) {
      limits.source = "RAPL";
      if (const auto cap = read_number(package.zone / "constraint_0_power_limit_uw", microwatt))
        limits.cap_watts = limits.cap_watts.value_or(0) + *cap;
    }
    return limits;
  }

  std::optional<double> clock_hertz() const override {
    return read_number(m_clocks / "scaling_cur_freq", kilohertz);
  }

  std::optional<double> joules() override {
    const std::scoped_lock lock(m_reading);
    return read_counters();
  }

 private:
  std::optional<double> read_counters() {
    std::optional<double> total;
    for (Package& package : m_packages) {
      const auto count = read_number(package.zone / "energy_uj", microjoule);
      if (!count) return std::nullopt;
      if (*count < package.last_count)
        package.wrapped +=
            read_number(package.zone / "max_energy_range_uj", microjoule).value_or(package.last_count);
      package.last_count = *count;
      total = total.value_or(0) + package.wrapped + *count;
    }
    return total;
  }

  struct Package {
    fs::path zone;
    double last_count = 0;
    double wrapped = 0;  ///< The counter has lost this many joules by wrapping around.
  };

  fs::path m_clocks;
  std::vector<Package> m_packages;
  std::mutex m_reading;
  std::condition_variable m_timer;
  bool m_ending = false;
  std::thread m_watcher;
};

}  // namespace

std::unique_ptr<PowerMeter> make_rapl_meter(const std::string& sysfs, std::chrono::milliseconds interval) {
  return std::make_unique<RaplMeter>(sysfs, interval);
}

}  // namespace miniapp::backend
