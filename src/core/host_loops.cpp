#include "core/host_loops.hpp"

#include <Kokkos_Core.hpp>

#include <thread>

#include "core/arithmetic.hpp"

namespace miniapp {

bool device_is_host() {
  return std::is_same_v<Kokkos::DefaultExecutionSpace::memory_space, Kokkos::HostSpace>;
}

int host_thread_count() {
  return Kokkos::is_initialized() ? Kokkos::DefaultHostExecutionSpace().concurrency()
                                  : static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U));
}

void for_ranges(std::int64_t count, const std::function<void(Range)>& work, std::int64_t shortest) {
  if (count <= 0) return;
  if (count <= shortest || !Kokkos::is_initialized()) return work({0, count});
  const Kokkos::DefaultHostExecutionSpace host;
  constexpr int ranges_per_thread = 8;
  const std::int64_t length = std::max(shortest, divide_up(count, ranges_per_thread * host.concurrency()));
  std::vector<std::exception_ptr> errors(divide_up(count, length));
  std::int64_t next = 0;
  Kokkos::parallel_for("miniapp::host_loop", Kokkos::RangePolicy(host, 0, host.concurrency()), [&](int) {
    for (std::int64_t n = 0; (n = Kokkos::atomic_fetch_add(&next, 1)) < std::ssize(errors);) {
      try {
        work({n * length, std::min(count, (n + 1) * length)});
      } catch (...) {
        errors[n] = std::current_exception();
      }
    }
  });
  host.fence("miniapp::host_loop");
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace miniapp
