#pragma once

#include <functional>
#include <memory>

#include "backends/variants.hpp"
#include "harness/verify.hpp"
#include "io/input.hpp"
#include "io/report.hpp"
#include "miniapp/geometry.hpp"
#include "miniapp/variant.hpp"

namespace miniapp {
class Transport;
}

namespace miniapp::harness {

class Tuner;
using backend::name_of;
using io::Memory;

/// How many bits a stored real number has: half, single or double precision.
enum class Precision { bits16 = 16, bits32 = 32, bits64 = 64 };

/// What the user has asked of every workload.
struct Settings {
  std::vector<Variant> variants{Variant::best};
  Precision precision = Precision::bits64;
  GridShape replicate{1, 1, 1};
  int repeat = 0;                     ///< timed calls per kernel; 0 to choose by their length
  double sustain_seconds = 0;         ///< if positive, how long each kernel is called for
  std::shared_ptr<Tuner> tuner = {};  ///< empty if tuning is off
  std::shared_ptr<LaunchParameters> launch = std::make_shared<LaunchParameters>();

  std::shared_ptr<Transport> transport = {};  ///< among all the ranks; empty if there is only one
  int ranks = 1;  ///< that share each problem: all of them, or 1 if each has a copy

  /// Told what is happening, as long work goes on.
  std::function<void(const std::string&)> progress = [](const std::string&) {};
  /// Makes every call of a timed kernel. Tests put faults in here, to see that verification finds them.
  std::function<void(const std::string& kernel, const std::function<void()>& call)> invoke =
      [](const std::string&, const std::function<void()>& call) { call(); };

  // For kernels that have no half precision.
  bool single_or_lower() const { return precision != Precision::bits64; }
  int real_bytes() const { return single_or_lower() ? 4 : 8; }
};

/// The problem needs this much of one call, whichever variant makes it.
struct Work {
  double flops = 0;
  double bytes = 0;
};

class Run;

/// A problem from an input file. Its constructor reads and validates, and allocates nothing large.
class Workload {
 public:
  virtual ~Workload() = default;

  /// The sizes after replication.
  virtual io::Problem problem() const = 0;
  /// An estimate of the most that a run adds to one rank, over the variants asked for: arrays, plans and
  /// checks. It must be quick at any size, and Kokkos may not have been initialised.
  virtual Memory peak_memory() const = 0;
  virtual void run(Run& run) const = 0;

  const StoredAnswers& stored() const { return m_stored; }

 protected:
  /// As StoredAnswers's constructor.
  StoredAnswers& read_answers(const io::Group& group, const std::map<std::string, std::int64_t>& sizes) {
    return m_stored = StoredAnswers(group, sizes);
  }

 private:
  StoredAnswers m_stored;
};

/// Runs and verifies a workload, filling in a report that already has its name and kind.
void run_workload(const Workload& workload, const Settings& settings, io::WorkloadReport& report);

/// The group's own `replicate` attribute, times the user's.
GridShape read_replicas(const io::Group& group, const Settings& settings);
std::uint64_t read_seed(const io::Group& group);

}  // namespace miniapp::harness
