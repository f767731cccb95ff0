#pragma once

// A kind describes each of its kernels in these terms, and the harness does the rest.

#include <functional>
#include <span>

#include "core/kernel.hpp"
#include "harness/workload.hpp"

namespace miniapp::harness {

/// An Output refers to real or complex numbers that a kernel must overwrite. It does not own them.
class Output {
 public:
  /// The view is contiguous, and in the execution space's memory.
  template <class... Properties>
  Output(const Kokkos::View<Properties...>& view)  // NOLINT(google-explicit-constructor)
      : m_on_device(reinterpret_cast<Word*>(view.data()), view.size() * sizeof(*view.data()) / sizeof(Word)) {
  }
  Output(std::vector<double>& values) : m_on_host(values) {}  // NOLINT(google-explicit-constructor)

  /// Poisoning fills the output with NaN, so that no check passes unless the kernel has written it since.
  void poison(const ExecutionSpace& space) const {
    // A float or a double with every bit set is a NaN.
    if (m_on_device.size() > 0) Kokkos::deep_copy(space, m_on_device, ~Word{0});
    std::ranges::fill(m_on_host, std::numeric_limits<double>::quiet_NaN());
  }

 private:
  using Word = std::uint32_t;

  View<Word*> m_on_device;
  std::span<double> m_on_host;
};

struct Kernel {
  std::string name;
  Work work;
  std::vector<Output> outputs;
  /// A call does the whole problem once, with any messages between ranks. It need not wait for the device.
  std::function<void()> call;
  /// `restore` puts back the inputs that a call changes in place. It is not timed.
  std::function<void()> restore = {};
};

}  // namespace miniapp::harness
