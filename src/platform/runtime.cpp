#include "platform/runtime.hpp"

#include <csignal>
#include <cstdio>
#include <iostream>
#include <optional>

#include "backends/device.hpp"
#include "backends/host/blas_library.hpp"
#include "comm/device_buffers.hpp"
#include "comm/phase.hpp"
#include "core/kernel.hpp"
#include "platform/process.hpp"
#include "platform/ranks.hpp"

namespace miniapp::platform {

namespace {

/// Kokkos answers a bad option or variable by printing a message and aborting. While this lives, that ends
/// the program as any other refusal does: with one line and an exit status.
class AbortAsExit {
 public:
  explicit AbortAsExit(Transport* transport)
      : m_terminal(std::cerr.rdbuf(&printed())), m_handler(std::signal(SIGABRT, leave)) {
    ranks = transport;
  }
  AbortAsExit(const AbortAsExit&) = delete;
  AbortAsExit& operator=(const AbortAsExit&) = delete;
  ~AbortAsExit() {
    std::signal(SIGABRT, m_handler);
    std::cerr.rdbuf(m_terminal);
    std::cerr << printed().str();
  }

 private:
  static std::stringbuf& printed() {
    static std::stringbuf buffer;
    return buffer;
  }

  /// The signal comes from abort() in this thread, so the library is safe to use.
  static void leave(int /*signal*/) {
    const std::string message = printed().str();
    const std::size_t bad_usage = message.find(" Raised by Kokkos::initialize");
    constexpr int bad_input = 2, no_resources = 3;  // These exit statuses match app::ExitStatus.
    const int status = bad_usage != std::string::npos ? bad_input : no_resources;
    const auto explain = [&] {
      const std::string cause = message.substr(0, std::min(bad_usage, message.find('\n')));
      std::fputs(text("miniapp: ", whereabouts(), "Kokkos cannot start: ", cause, "\n").c_str(), stderr);
    };
    ranks ? ranks->fail(status, explain) : explain();
    std::_Exit(status);
  }

  static inline Transport* ranks = nullptr;
  std::streambuf* m_terminal;
  void (*m_handler)(int);
};

bool host_is_openmp() { return std::string_view(Kokkos::DefaultHostExecutionSpace::name()) == "OpenMP"; }

/// The result is empty if Kokkos will find the right count by itself. OpenMP would give every CPU to each
/// rank, and the other back ends would ignore OMP_NUM_THREADS and take one.
std::optional<int> default_thread_count(Transport* ranks) {
  const int fair = fair_thread_count(ranks);  // All ranks make this call, whatever their environments hold.
  if (std::getenv("KOKKOS_NUM_THREADS")) return std::nullopt;
  const char* const variable = std::getenv("OMP_NUM_THREADS");
  const int asked = variable ? std::atoi(variable) : 0;
  if (!host_is_openmp()) return asked > 0 ? asked : fair;
  if (asked > 0 || fair >= std::ssize(cpus_of_process())) return std::nullopt;
  return fair;
}

/// The result is empty if there is no device to choose, or if the user has said how.
std::optional<int> default_device(const std::vector<std::string>& arguments, Transport* ranks) {
  const std::optional<int> place = local_rank(ranks);  // All ranks make this call too.
  const auto maps = [](const std::string& argument) {
    return argument.starts_with("--kokkos-map-device-id-by");
  };
  if (on_host || !place || std::getenv("KOKKOS_DEVICE_ID") || std::getenv("KOKKOS_MAP_DEVICE_ID_BY") ||
      std::ranges::any_of(arguments, maps))
    return std::nullopt;
  return *place % std::max(Kokkos::num_devices(), 1);
}

}  // namespace

Runtime::Runtime(std::vector<std::string> kokkos_arguments, Transport* ranks)
    : m_owner(!Kokkos::is_initialized()) {
  if (!m_owner) return;
  backend::require_device();
  // These arguments go first, so that the user's override them.
  if (const auto device = default_device(kokkos_arguments, ranks))
    kokkos_arguments.insert(kokkos_arguments.begin(), text("--kokkos-device-id=", *device));
  if (const auto threads = default_thread_count(ranks))
    kokkos_arguments.insert(kokkos_arguments.begin(), text("--kokkos-num-threads=", *threads));
  // Threads that OpenMP does not place would all inherit the main thread's one place.
  if (!host_is_openmp()) unbind_thread();
  // Kokkos's advice on binding threads would run to five lines; the report's warning gives it in one.
  kokkos_arguments.insert(kokkos_arguments.begin(), {"miniapp", "--kokkos-disable-warnings"});
  std::vector<char*> pointers(kokkos_arguments.size() + 1);
  std::ranges::transform(kokkos_arguments, pointers.begin(),
                         [](std::string& argument) { return argument.data(); });
  auto count = static_cast<int>(kokkos_arguments.size());
  {
    const AbortAsExit guard(ranks);
    Kokkos::initialize(count, pointers.data());
  }
  if (count > 1) {
    Kokkos::finalize();
    throw InputError(text("Kokkos has no option ", pointers[1], "; --kokkos-help lists them"));
  }
  backend::limit_blas_threads(Kokkos::DefaultHostExecutionSpace().concurrency());
  if (ranks && !on_host) route_device_buffers(*ranks);
}

Runtime::~Runtime() {
  if (m_owner) Kokkos::finalize();
}

std::string back_end() { return ExecutionSpace::name(); }

}  // namespace miniapp::platform
