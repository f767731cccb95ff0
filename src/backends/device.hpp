#pragma once

// A back end's device.cpp describes the device that kernels run on.

#include <cstdint>
#include <span>
#include <sstream>
#include <string>

namespace miniapp::backend {

struct Capacity {
  std::int64_t total = 0;
  std::int64_t available = 0;  ///< This process could allocate this many more bytes.
};

/// `require_device` throws ResourceError unless it finds a device that the build can use. It alone is called
/// before Kokkos starts.
void require_device();
std::string device_name();
/// The identifier tells this GPU from any other. A CPU's is empty.
std::string device_id();
/// The result is empty for a CPU, or if it cannot be asked.
std::string driver_version();
/// The result counts the bytes of the memory that kernels work in.
Capacity device_memory();
/// The result counts all bytes in use on a GPU, by libraries and other processes too. It is 0 if that cannot
/// be asked.
std::int64_t device_memory_in_use();

/// A GPU's UUID becomes its identifier in this form.
inline std::string hexadecimal(std::span<const std::byte> bytes) {
  constexpr int base = 16;
  std::ostringstream digits;
  for (const std::byte byte : bytes)
    digits << std::hex << static_cast<int>(byte) / base << static_cast<int>(byte) % base;
  return digits.str();
}

}  // namespace miniapp::backend
