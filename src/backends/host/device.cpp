// The device of a CPU build is the host. A GPU back end with no file of its own reports its host in this way.

#include "backends/device.hpp"

#include "backends/host/linux.hpp"
#include "backends/host/processor.hpp"

namespace miniapp::backend {

void require_device() {}

std::string device_name() { return processor_name(); }

std::string device_id() { return {}; }

std::string driver_version() { return {}; }

Capacity device_memory() { return host_memory(); }

std::int64_t device_memory_in_use() { return 0; }

}  // namespace miniapp::backend
