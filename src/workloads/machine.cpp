#include "workloads/machine.hpp"

#include "math/fft.hpp"
#include "workloads/run.hpp"

namespace miniapp::workloads {

namespace {

/// Bytes read plus bytes written per second: the faster of the runtime's own copy and a kernel's.
double copy_bandwidth(const ExecutionSpace& space) {
  // Far more than the caches hold: 64 MiB for each host thread, and at most 2 GiB.
  const std::int64_t bytes =
      std::min(std::int64_t{std::min(space.concurrency(), 32)} << 26U, memory_available() / 4);
  const auto from = allocate<double*>(space, "miniapp::machine::from", bytes / sizeof(double));
  const auto to = allocate<double*>(space, "miniapp::machine::to", from.size());
  const RangePolicy all(space, 0, from.size());
  Kokkos::parallel_for(
      "miniapp::machine::fill", all,
      KOKKOS_LAMBDA(std::int64_t i) { from(i) = to(i) = Random{}.uniform(i); });

  double fastest = 0;
  for (const bool by_kernel : {false, true}) {
    std::array<double, 5> seconds{};
    for (double& time : seconds) {
      space.fence("miniapp::machine::copy");
      const Stopwatch stopwatch;
      if (by_kernel) {
        Kokkos::parallel_for(
            "miniapp::machine::copy", all, KOKKOS_LAMBDA(std::int64_t i) { to(i) = from(i); });
      } else {
        Kokkos::deep_copy(space, to, from);
      }
      space.fence("miniapp::machine::copy");
      time = stopwatch.seconds();
    }
    std::ranges::sort(seconds);
    fastest = std::max(fastest, 2 * static_cast<double>(bytes) / seconds[seconds.size() / 2]);
  }
  return fastest;
}

}  // namespace

Runtime::Runtime(std::vector<std::string> kokkos_arguments) : m_owner(!Kokkos::is_initialized()) {
  if (!m_owner) return;
  require_device();
  // Kokkos's advice on binding threads would run to five lines; the table's heading gives it in a word.
  kokkos_arguments.insert(kokkos_arguments.begin(), {"miniapp", "--kokkos-disable-warnings"});
  std::vector<char*> pointers(kokkos_arguments.size() + 1);
  std::ranges::transform(kokkos_arguments, pointers.begin(),
                         [](std::string& argument) { return argument.data(); });
  auto count = static_cast<int>(kokkos_arguments.size());
  Kokkos::initialize(count, pointers.data());
  if (count > 1) {
    Kokkos::finalize();
    throw InputError(text("Kokkos has no option ", pointers[1], "; --kokkos-help lists them"));
  }
}

Runtime::~Runtime() {
  if (m_owner) Kokkos::finalize();
}

std::string back_end() { return ExecutionSpace::name(); }

io::Machine measure_machine() {
  return {.device = device_name(),
          .back_end = back_end(),
          .kokkos_version = text(KOKKOS_VERSION_MAJOR, ".", KOKKOS_VERSION_MINOR, ".", KOKKOS_VERSION_PATCH),
          .fft_library = fft_library(),
          .threads = Kokkos::DefaultHostExecutionSpace().concurrency(),
          .on_host = on_host,
          .copy_bytes_per_second = copy_bandwidth(ExecutionSpace())};
}

}  // namespace miniapp::workloads
