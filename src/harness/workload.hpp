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
struct Kernel;
using backend::name_of;
using io::Memory;
using io::Traffic;

/// A stored real number has this many bits in half, single or double precision.
enum class Precision { bits16 = 16, bits32 = 32, bits64 = 64 };

/// The settings are what the user has asked of every workload.
struct Settings {
  std::vector<Variant> variants{Variant::best};
  Precision precision = Precision::bits64;
  GridShape replicate{1, 1, 1};
  int repeat = 0;                     ///< Each kernel gets this many timed calls. If 0, their length decides.
  double sustain_seconds = 0;         ///< If it is positive, each kernel is called for this long.
  std::shared_ptr<Tuner> tuner = {};  ///< It is empty if tuning is off.
  std::shared_ptr<LaunchParameters> launch = std::make_shared<LaunchParameters>();

  std::shared_ptr<Transport> transport = {};  ///< It joins all the ranks, and is empty if there is only one.
  int ranks = 1;  ///< This many ranks share each problem: all of them, or 1 if each has a copy.

  /// `progress` is told what is happening, as long work goes on.
  std::function<void(const std::string&)> progress = [](const std::string&) {};
  /// `invoke` makes every call of a timed kernel, of an SCF's phase and of the plaquette's shifts. Tests
  /// inject faults here, to see verification find them.
  std::function<void(const std::string& kernel, const std::function<void()>& call)> invoke =
      [](const std::string&, const std::function<void()>& call) { call(); };
  /// `before_checks` sees each kernel after its last call. Tests plant errors in its outputs here.
  std::function<void(const Kernel&)> before_checks = [](const Kernel&) {};

  // These two functions serve kernels that have no half precision.
  bool single_or_lower() const { return precision != Precision::bits64; }
  int real_bytes() const { return single_or_lower() ? int{sizeof(float)} : int{sizeof(double)}; }
};

/// The problem needs this much of one call, whichever variant makes it.
struct Work {
  double flops = 0;
  double bytes = 0;
};

class Run;

/// A workload is a problem from an input file. Its constructor reads and validates, and allocates nothing
/// large.
class Workload {
 public:
  virtual ~Workload() = default;

  /// The sizes are those after replication.
  virtual io::Problem problem() const = 0;
  /// The result estimates the most that a run's arrays, plans and checks add to one rank, over the variants
  /// asked for. The function must be quick at any size, and Kokkos may not have been initialised.
  virtual Memory peak_memory() const = 0;
  /// The result estimates what the kernels send, and must be as quick. It is asked only of a shared problem.
  virtual Traffic traffic() const { return {}; }
  /// The result counts the bytes of one rank's arrays among the results, which outlive the run if they are to
  /// be saved. A kind whose results are always small beside its peak need not count them.
  virtual double result_bytes() const { return 0; }
  /// Once Kokkos has started, and before any workload runs, a kind throws here if the device cannot take it.
  virtual void check_device() const {}
  virtual void run(Run& run) const = 0;

  const StoredAnswers& stored() const { return m_stored; }

 protected:
  /// The arguments are those of StoredAnswers's constructor.
  StoredAnswers& read_answers(const io::Group& group, const std::map<std::string, std::int64_t>& sizes) {
    return m_stored = StoredAnswers(group, sizes);
  }

 private:
  StoredAnswers m_stored;
};

/// `run_workload` runs and verifies a workload, and fills in a report that already has its name and kind.
void run_workload(const Workload& workload, const Settings& settings, io::WorkloadReport& report);

/// The result is the group's own `replicate` attribute times the user's replication.
GridShape read_replicas(const io::Group& group, const Settings& settings);
std::uint64_t read_seed(const io::Group& group);

}  // namespace miniapp::harness
