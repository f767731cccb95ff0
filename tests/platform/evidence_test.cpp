// What a report says of timings and of the machine, from made-up timings and a made-up machine.

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "app/driver.hpp"
#include "app/table.hpp"
#include "backends/host/blas_library.hpp"
#include "backends/host/processor.hpp"
#include "backends/host/rapl.hpp"
#include "core/host_loops.hpp"
#include "platform/process.hpp"
#include "platform/stopwatch.hpp"

namespace miniapp::test {
namespace {

namespace fs = std::filesystem;

bool mentions(const std::string& whole, const std::string& part) {
  return whole.find(part) != std::string::npos;
}

TEST(Evidence, TimingsAreSummarisedByQuartiles) {
  const auto [median, min, max, spread] = io::summarise({50, 2, 4, 1, 3});
  EXPECT_EQ(std::tuple(median, min, max), std::tuple(3, 1, 50));
  EXPECT_DOUBLE_EQ(spread, 2.0 / 3);
  EXPECT_EQ(io::summarise({1, 2}).median, 1.5);
  EXPECT_EQ(io::summarise({7}).spread, 0);
}

TEST(Evidence, ABreakdownShowsItsRemainder) {
  io::WorkloadReport workload{"job", "job", {}};
  io::Breakdown& breakdown = workload.kernels.emplace_back().breakdown;
  breakdown.seconds = 10;
  for (const char* part : {"density", "solver", "density"}) breakdown.add(part, 3);
  EXPECT_EQ(breakdown.remainder(), 1);
  EXPECT_EQ(breakdown.parts.front().calls, 2);
  const std::string table = app::format_workload(workload);
  EXPECT_TRUE(mentions(table, "6.00 s     60.0%") && mentions(table, "1.00 s     10.0%")) << table;
}

TEST(Evidence, EachReasonForDistrustGetsAWarning) {
  io::Report report{};
  report.machine.threads = 4;
  report.machine.binding.bound = true;
  io::KernelReport& kernel = report.workloads.emplace_back().kernels.emplace_back();
  kernel.seconds = io::summarise({1, 1.02, 1.04, 1.06, 9});
  EXPECT_TRUE(io::warnings_about(report, "-O3 -ffp-contract=fast -fno-math-errno -fno-fast-math").empty());

  kernel.seconds = io::summarise({1, 1.1, 1.2, 1.3, 1.4});
  report.machine.binding.bound = false;
  const auto warnings = io::warnings_about(report, "-O3 -freciprocal-math --use_fast_math");
  ASSERT_EQ(warnings.size(), 3U);
  EXPECT_TRUE(mentions(warnings[0], "-freciprocal-math -use_fast_math"));
  EXPECT_TRUE(mentions(warnings[1], "4 threads are not bound"));
  EXPECT_TRUE(mentions(warnings[2], "17%"));
}

TEST(Evidence, ASecondOpenMpRuntimeGetsAWarning) {
  const auto warnings_with = [](const std::vector<std::string>& shared_objects) {
    io::Report report{};
    report.machine.shared_objects = shared_objects;
    return io::warnings_about(report, "");
  };
  for (const char* other : {"libomp.so.5", "libomp-19.so.5", "libiomp5.so"}) {
    const auto warnings = warnings_with({"libgomp.so.1.0.0", other});
    ASSERT_EQ(warnings.size(), 1U) << other;
    EXPECT_TRUE(mentions(warnings[0], "OpenMP runtime"));
    EXPECT_TRUE(warnings_with({other}).empty());
  }
  EXPECT_TRUE(warnings_with({"libgomp.so.1.0.0", "libompitrace.so.40"}).empty());
}

TEST(Evidence, ThreadsAreBoundOnlyIfEachHasACpuOfItsOwn) {
  EXPECT_TRUE(platform::describe_binding({{0}, {1}}).bound);
  EXPECT_FALSE(platform::describe_binding({{0}, {0}}).bound);
  const io::Binding roaming = platform::describe_binding({{0, 1, 2, 3, 8}, {5, 7}});
  EXPECT_FALSE(roaming.bound);
  EXPECT_EQ(roaming.cpus, (std::vector<std::string>{"0-3,8", "5,7"}));
}

TEST(Evidence, ACpuRunIsWarnedOfABlasWithFewerThreads) {
  const auto warnings_with = [](std::optional<int> blas_threads, bool on_host) {
    io::Report report{};
    report.machine.on_host = on_host;
    report.machine.threads = 16;
    report.machine.binding.bound = true;
    report.machine.blas_threads = blas_threads;
    return io::warnings_about(report, "");
  };
  const auto warnings = warnings_with(1, true);
  ASSERT_EQ(warnings.size(), 1U);
  EXPECT_TRUE(mentions(warnings[0], "BLAS uses only 1 of the 16 threads"));
  EXPECT_TRUE(warnings_with(16, true).empty());
  EXPECT_TRUE(warnings_with(std::nullopt, true).empty());
  EXPECT_TRUE(warnings_with(1, false).empty());
}

TEST(Evidence, BlasHasNoMoreThreadsThanAreReported) {
  const auto blas_threads = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "openblas_get_num_threads"));
  if (blas_threads == nullptr) GTEST_SKIP() << "needs a shared OpenBLAS";
  EXPECT_LE(blas_threads(), host_thread_count());
  EXPECT_EQ(backend::blas_threads(), blas_threads());
}

TEST(Evidence, RaplAddsUpPackagesAndSurvivesACounterThatStartsAgain) {
  const fs::path sysfs = fs::temp_directory_path() / text("miniapp-sysfs-", getpid());
  EXPECT_FALSE(backend::make_rapl_meter(sysfs)->joules());
  EXPECT_FALSE(backend::make_rapl_meter(sysfs)->limits().source);

  const auto put = [&](const std::string& zone, const char* file, const char* value) {
    fs::create_directories(sysfs / "class/powercap" / zone);
    std::ofstream(sysfs / "class/powercap" / zone / file) << value << '\n';
  };
  for (const auto& [zone, name] : {std::pair{"intel-rapl:0", "package-0"},
                                   {"intel-rapl:1", "package-1"},
                                   {"intel-rapl:0:0", "core"},
                                   {"intel-rapl-mmio:0", "package-0"}}) {
    put(zone, "name", name);
    put(zone, "energy_uj", "90000000");
    put(zone, "max_energy_range_uj", "100000000");
    put(zone, "constraint_0_power_limit_uw", "150000000");
  }
  const auto meter = backend::make_rapl_meter(sysfs);
  const auto before = meter->joules();
  put("intel-rapl:0", "energy_uj", "95000000");
  put("intel-rapl:1", "energy_uj", "2000000");
  put("intel-rapl:0:0", "energy_uj", "93000000");
  EXPECT_NEAR(meter->joules_since(before).value_or(0), 5 + 12, 1e-9);
  EXPECT_NEAR(meter->limits().cap_watts.value_or(0), 300, 1e-9);
  fs::remove_all(sysfs);
}

TEST(Evidence, RaplCountsEveryWrapBetweenTwoQuestions) {
  const fs::path sysfs = fs::temp_directory_path() / text("miniapp-sysfs-", getpid());
  const fs::path zone = sysfs / "class/powercap/intel-rapl:0";
  fs::create_directories(zone);
  std::ofstream(zone / "name") << "package-0\n";
  std::ofstream(zone / "max_energy_range_uj") << "100000000\n";
  std::ofstream(zone / "energy_uj") << "90000000\n";
  const auto meter = backend::make_rapl_meter(sysfs, std::chrono::milliseconds(1));
  const auto before = meter->joules();

  // Each count stays until the meter has read it of its own accord.
  for (const char* count : {"50000000", "10000000", "95000000", "20000000"}) {
    std::ofstream(zone / "next") << count << '\n';
    pollfd reading{.fd = inotify_init(), .events = POLLIN, .revents = 0};
    inotify_add_watch(reading.fd, (zone / "next").c_str(), IN_CLOSE_NOWRITE);
    fs::rename(zone / "next", zone / "energy_uj");
    constexpr int patience_milliseconds = 60000;
    EXPECT_EQ(poll(&reading, 1, patience_milliseconds), 1);
    close(reading.fd);
  }
  EXPECT_NEAR(meter->joules_since(before).value_or(0), 60 + 60 + 85 + 25, 1e-9);
  fs::remove_all(sysfs);
}

TEST(Evidence, ProcessorsOfEveryArchitectureHaveNames) {
  const fs::path file = fs::temp_directory_path() / text("miniapp-cpuinfo-", getpid());
  const auto name_from = [&](const std::string& lines) {
    std::ofstream(file) << "processor\t: 0\n" << lines;
    return backend::processor_name(file);
  };
  const auto arm = [](const char* implementer, const char* part) {
    return text("CPU implementer\t: ", implementer,
                "\nCPU architecture: 8\nCPU variant\t: 0x0\nCPU part\t: ", part, "\n");
  };
  EXPECT_EQ(name_from("cpu family\t: 25\nmodel\t\t: 1\nmodel name\t: AMD EPYC\n"), "AMD EPYC");
  EXPECT_EQ(name_from(arm("0x41", "0xd4f")), "Arm Neoverse V2");
  EXPECT_EQ(name_from("model name\t: ARMv8 Processor rev 0 (v8l)\n" + arm("0x46", "0x001")), "Fujitsu A64FX");
  EXPECT_EQ(name_from(arm("0x51", "0x001")), "Arm implementer 0x51 part 0x001");
  EXPECT_EQ(name_from("cpu\t\t: POWER9, altivec supported\n"), "POWER9, altivec supported");
  EXPECT_TRUE(name_from("").starts_with("unknown "));
  fs::remove(file);
}

TEST(Evidence, ASustainedRunShowsARateThatSags) {
  std::ostringstream table;
  std::optional<platform::Stopwatch> running;
  const auto slow_down = [&](harness::Settings& settings) {
    settings.invoke = [&](const std::string&, const std::function<void()>& call) {
      call();
      if (!running) running.emplace();
      if (running->seconds() > 1.5) std::this_thread::sleep_for(std::chrono::milliseconds(500));
    };
  };
  EXPECT_EQ(app::run_program({"inputs/forms.h5", "--only", "or", "--sustain", "3"}, table, table, slow_down),
            0);
  EXPECT_TRUE(mentions(table.str(), "sags by")) << table.str();
}

}  // namespace
}  // namespace miniapp::test
