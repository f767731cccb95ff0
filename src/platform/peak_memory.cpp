#include "platform/peak_memory.hpp"

#include "backends/device.hpp"
#include "core/kernel.hpp"
#include "platform/process.hpp"

namespace miniapp::platform {

namespace {

namespace tools = Kokkos::Tools::Experimental;

/// Kokkos's callbacks carry no state of their own.
struct {
  tools::EventSet others;  ///< These callbacks belong to any tool that the user has loaded.
  std::int64_t bytes = 0;
  std::int64_t most_bytes = 0;
  std::int64_t peak = 0;
} watch;

bool on_device(const Kokkos::Tools::SpaceHandle& space) {
  return std::string_view(space.name) == ExecutionSpace::memory_space::name();
}

void on_allocation(Kokkos::Tools::SpaceHandle space, const char* label, const void* data,
                   std::uint64_t size) {
  if (watch.others.allocate_data != nullptr) watch.others.allocate_data(space, label, data, size);
  if (!on_device(space)) return;
  watch.bytes += static_cast<std::int64_t>(size);
  // Asking the device is slow, and only a new maximum of allocated bytes can be the peak.
  if (watch.bytes <= watch.most_bytes) return;
  watch.most_bytes = watch.bytes;
  watch.peak = std::max({watch.peak, watch.bytes, backend::device_memory_in_use()});
}

void on_release(Kokkos::Tools::SpaceHandle space, const char* label, const void* data, std::uint64_t size) {
  if (watch.others.deallocate_data != nullptr) watch.others.deallocate_data(space, label, data, size);
  if (on_device(space)) watch.bytes -= static_cast<std::int64_t>(size);
}

}  // namespace

PeakMemory::PeakMemory() {
  reset_peak_resident_bytes();
  if (on_host) return;
  watch = {tools::get_callbacks()};
  tools::set_allocate_data_callback(on_allocation);
  tools::set_deallocate_data_callback(on_release);
}

PeakMemory::~PeakMemory() {
  if (on_host) return;
  tools::set_allocate_data_callback(watch.others.allocate_data);
  tools::set_deallocate_data_callback(watch.others.deallocate_data);
}

void PeakMemory::update(io::WorkloadReport& report) const {
  report.peak_host_bytes = std::max(report.peak_host_bytes, peak_resident_bytes());
  report.peak_bytes = on_host ? report.peak_host_bytes
                              : std::max({report.peak_bytes, watch.peak, backend::device_memory_in_use()});
}

}  // namespace miniapp::platform
