// This file describes the machine, and measures the two sides of its roofline.

#include "platform/machine.hpp"

#include <KokkosKernels_config.h>

#include <iostream>

#include "backends/dense.hpp"
#include "backends/device.hpp"
#include "backends/fft.hpp"
#include "backends/host/blas_library.hpp"
#include "backends/host/processor.hpp"
#include "core/kernel.hpp"
#include "io/build_info.hpp"
#include "platform/process.hpp"
#include "platform/ranks.hpp"
#include "platform/runtime.hpp"
#include "platform/timing.hpp"

namespace miniapp::platform {

namespace {

template <class Real>
View<Real*> random_numbers(const ExecutionSpace& space, std::int64_t count) {
  const auto values = allocate<Real*>(space, "miniapp::machine::numbers", count);
  Kokkos::parallel_for(
      "miniapp::machine::fill", RangePolicy(space, 0, count),
      KOKKOS_LAMBDA(std::int64_t i) { values(i) = static_cast<Real>(Random{}.uniform(i)); });
  return values;
}

void copy_by_kernel(const ExecutionSpace& space, const View<double*>& to, const View<double*>& from) {
  Kokkos::parallel_for(
      "miniapp::machine::copy", RangePolicy(space, 0, from.size()),
      KOKKOS_LAMBDA(std::int64_t i) { to(i) = from(i); });
}

struct CopyRates {
  double own = 0, all = 0;
};

/// The bandwidth is the bytes read plus written per second by the faster of the runtime's copy and a
/// kernel's.
CopyRates copy_bandwidth(const ExecutionSpace& space, Transport* ranks, std::int64_t available_bytes) {
  // The arrays are far larger than any cache.
  constexpr std::int64_t bytes_per_thread = 64 << 20, most_threads = 32;
  constexpr int arrays_that_must_fit = 4;  // The two arrays take at most half of the available memory.
  constexpr int calls = 5;
  const std::int64_t bytes =
      std::min(std::min<std::int64_t>(space.concurrency(), most_threads) * bytes_per_thread,
               available_bytes / arrays_that_must_fit);
  const std::int64_t count = bytes / std::int64_t{sizeof(double)};
  const auto from = random_numbers<double>(space, count);
  const auto to = random_numbers<double>(space, count);
  const double own_bytes = 2 * sizeof(double) * static_cast<double>(count);
  const double all_bytes = total_of_ranks(ranks, own_bytes);
  CopyRates rates;
  for (const CallTimes& times :
       {time_calls(
            ranks, {}, [&] { Kokkos::deep_copy(space, to, from); }, exactly(calls)),
        time_calls(ranks, {}, [&] { copy_by_kernel(space, to, from); }, exactly(calls))}) {
    rates.own = std::max(rates.own, own_bytes / io::summarise(times.own).median);
    rates.all = std::max(rates.all, all_bytes / io::summarise(times.slowest).median);
  }
  return rates;
}

/// The rate is the flops per second of the library's GEMM on square matrices, which grow until it takes long.
template <class Real>
double matrix_rate(const ExecutionSpace& space, Transport* ranks, std::int64_t available_bytes) {
  using Matrix = backend::Columns<Real>;
  constexpr std::int64_t least_order = 256, largest_order = 8192;
  constexpr double long_seconds = 8e-3;
  constexpr int calls = 3;
  double fastest = 0;
  for (std::int64_t n = least_order;; n *= 2) {
    const auto numbers = random_numbers<Real>(space, 3 * n * n);
    const auto matrix = [&](int which) { return Matrix(numbers.data() + which * n * n, n, n); };
    const auto multiply = [&] {
      backend::gemm<Real>(space, backend::Form::plain, backend::Form::plain, Real(1), matrix(0), matrix(1),
                          Real(0), matrix(2));
    };
    const double seconds = std::ranges::min(time_calls(ranks, {}, multiply, exactly(calls)).slowest);
    fastest = std::max(fastest, 2 * std::pow(static_cast<double>(n), 3) / seconds);
    // The next three matrices would take as much as 12 of these, and need memory to spare.
    constexpr int matrices_that_must_fit = 27;
    const std::int64_t next_bytes = matrices_that_must_fit * n * n * std::int64_t{sizeof(Real)};
    if (seconds > long_seconds || n == largest_order || next_bytes > available_bytes)
      return fastest * (ranks ? ranks->size() : 1);
  }
}

std::vector<std::vector<int>> cpus_of_threads() {
  const Kokkos::DefaultHostExecutionSpace host;
  std::vector<std::vector<int>> cpus(host.concurrency());
  Kokkos::parallel_for("miniapp::machine::binding",
                       Kokkos::RangePolicy(host, 0, host.concurrency(), Kokkos::ChunkSize(1)),
                       [&](int thread) { cpus[thread] = allowed_cpus(); });
  host.fence("miniapp::machine::binding");
  return cpus;
}

/// Kokkos encodes a version as 10000 * major + 100 * minor + patch.
std::string version_string(int version) {
  return text(version / 10000, ".", version / 100 % 100, ".", version % 100);
}

}  // namespace

io::Machine measure_machine(Transport* ranks) {
  const ExecutionSpace space;
  std::ostringstream configuration;
  // One of Kokkos's back ends prints part of this to standard output.
  std::streambuf* const standard_output = std::cout.rdbuf(configuration.rdbuf());
  Kokkos::print_configuration(configuration);
  std::cout.rdbuf(standard_output);
  const int sharers = on_this_device(ranks, backend::device_id()).ranks;
  const auto available_bytes = static_cast<std::int64_t>(
      least_of_ranks(ranks, static_cast<double>(backend::device_memory().available) / sharers));
  const CopyRates copy = copy_bandwidth(space, ranks, available_bytes);
  const auto cpus = cpus_of_threads();
  io::Rank own = describe_process(cpus);
  own.device = backend::device_name();
  own.device_id = backend::device_id();
  own.copy_bytes_per_second = copy.own;
  own.local_rank = local_rank(ranks).value_or(0);
  io::Machine machine{.device = backend::device_name(),
                      .driver = backend::driver_version(),
                      .host = host_name(),
                      .processor = backend::processor_name(),
                      .back_end = back_end(),
                      .on_host = on_host,
                      .memory_bytes = backend::device_memory().total,
                      .threads = Kokkos::DefaultHostExecutionSpace().concurrency(),
                      .binding = describe_binding(cpus),
                      .power = backend::power_meter().limits(),
                      .copy_bytes_per_second = copy.all,
                      .double_flops_per_second = matrix_rate<double>(space, ranks, available_bytes),
                      .single_flops_per_second = matrix_rate<float>(space, ranks, available_bytes),
                      .ranks = describe_ranks(ranks, own),
                      .kokkos_configuration = configuration.str(),
                      .libraries = {{"Kokkos", version_string(KOKKOS_VERSION)},
                                    {"Kokkos Kernels", version_string(KOKKOSKERNELS_VERSION)},
                                    {"FFT", backend::fft_library()},
                                    {"HDF5", io::hdf5_version()}},
                      .shared_objects = shared_objects()};
  machine.blas_threads = backend::blas_threads();
  if (const auto openblas = backend::openblas_configuration()) machine.libraries["BLAS"] = *openblas;
  if (ranks)
    machine.libraries["MPI"] =
        ranks->library() +
        (on_host ? "" : (ranks->takes_device_memory() ? ", from device memory" : ", through the host"));
  return machine;
}

}  // namespace miniapp::platform
