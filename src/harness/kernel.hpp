#pragma once

// A kind describes each of its kernels in these terms, and the harness does the rest.

#include <functional>
#include <span>

#include "core/kernel.hpp"
#include "harness/workload.hpp"

namespace miniapp::harness {

/// An Output refers to real or complex numbers that a kernel writes. It does not own them.
class Output {
 public:
  /// A change is given all the numbers as doubles, with real and imaginary parts in turn.
  using Change = std::function<void(std::span<double>)>;
  using Alter = std::function<void(const ExecutionSpace&, const Change&)>;

  /// The view is contiguous, and in the execution space's memory.
  template <class... Properties>
  Output(const Kokkos::View<Properties...>& view)  // NOLINT(google-explicit-constructor)
      : m_on_device(reinterpret_cast<Word*>(view.data()), view.size() * sizeof(*view.data()) / sizeof(Word)),
        m_single(is_single<typename Kokkos::View<Properties...>::value_type>) {}
  /// The bytes hold numbers in a layout of the kernel's own, so the caller says how to alter them.
  Output(const View<std::byte*>& bytes, Alter alter) : Output(bytes) { m_alter = std::move(alter); }
  Output(std::vector<double>& values) : m_on_host(values) {}  // NOLINT(google-explicit-constructor)

  /// Poisoning fills the output with NaN, so that no check passes unless the kernel has written it since.
  void poison(const ExecutionSpace& space) const {
    // A float or a double with every bit set is a NaN.
    if (m_on_device.size() > 0) Kokkos::deep_copy(space, m_on_device, ~Word{0});
    std::ranges::fill(m_on_host, std::numeric_limits<double>::quiet_NaN());
  }

  /// The numbers are replaced by what the change makes of them.
  void alter(const ExecutionSpace& space, const Change& change) const {
    if (m_alter) return m_alter(space, change);
    if (m_on_device.size() == 0) return change(m_on_host);
    m_single ? alter_as<float>(space, change) : alter_as<double>(space, change);
  }

 private:
  using Word = std::uint32_t;

  template <class T>
  static constexpr bool is_single = std::is_same_v<T, float> || std::is_same_v<T, Kokkos::complex<float>>;

  template <class Real>
  void alter_as(const ExecutionSpace& space, const Change& change) const {
    const View<Real*> reals(reinterpret_cast<Real*>(m_on_device.data()),
                            m_on_device.size() * sizeof(Word) / sizeof(Real));
    std::vector<double> values = converted<double>(download(space, reals));
    change(values);
    const std::vector<Real> changed = converted<Real>(values);
    Kokkos::deep_copy(space, reals, HostView<const Real*>(changed.data(), changed.size()));
    space.fence("miniapp::output::alter");
  }

  View<Word*> m_on_device;
  bool m_single = false;
  std::span<double> m_on_host;
  Alter m_alter;
};

struct Kernel {
  std::string name;
  Work work;
  std::vector<Output> outputs;  ///< A call overwrites these.
  /// A call does the whole problem once, with any messages between ranks. It need not wait for the device.
  std::function<void()> call;
  /// `restore` puts back the inputs that a call changes in place. It is not timed.
  std::function<void()> restore = {};
  std::vector<Output> in_place = {};  ///< These are the inputs that it changes, and are never poisoned.
};

}  // namespace miniapp::harness
