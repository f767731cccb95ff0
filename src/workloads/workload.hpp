#pragma once

#include <functional>
#include <memory>

#include "io/input.hpp"
#include "io/report.hpp"
#include "miniapp/geometry.hpp"
#include "miniapp/variant.hpp"
#include "workloads/verify.hpp"

namespace miniapp::workloads {

/// What the user has asked of every workload.
struct Settings {
  std::vector<Variant> variants{Variant::best};
  bool single_precision = false;
  GridShape replicate{1, 1, 1};
  int repeat = 0;  ///< timed calls per kernel; 0 to choose by their length
  std::shared_ptr<LaunchParameters> launch = std::make_shared<LaunchParameters>();

  /// Told what is happening, as long work goes on.
  std::function<void(const std::string&)> progress = [](const std::string&) {};
  /// Makes every call of a timed kernel. Tests put faults in here, to see that verification finds them.
  std::function<void(const std::string& kernel, const std::function<void()>& call)> invoke =
      [](const std::string&, const std::function<void()>& call) { call(); };

  int real_bytes() const { return single_precision ? 4 : 8; }
};

class Run;

/// A problem from an input file. Its constructor reads and validates, and allocates nothing large.
class Workload {
 public:
  virtual ~Workload() = default;

  /// The sizes after replication.
  virtual io::Problem problem() const = 0;
  /// The memory of the problem's own arrays, which is a lower bound on what a run takes.
  virtual double least_bytes() const = 0;
  virtual void run(Run& run) const = 0;

  const StoredAnswers& stored() const { return m_stored; }

 protected:
  /// As StoredAnswers's constructor.
  void read_answers(const io::Group& group, const std::map<std::string, std::int64_t>& sizes) {
    m_stored = StoredAnswers(group, sizes);
  }

 private:
  StoredAnswers m_stored;
};

/// Reads a workload of whichever kind the group names. Keeps a reference to the settings.
std::unique_ptr<Workload> read_workload(const io::Group& group, const Settings& settings);

/// Runs and verifies a workload, filling in a report that already has its name and kind.
void run_workload(const Workload& workload, const Settings& settings, io::WorkloadReport& report);

/// The group's own `replicate` attribute, times the user's.
GridShape read_copies(const io::Group& group, const Settings& settings);
std::uint64_t read_seed(const io::Group& group);

const char* name_of(Variant variant);

}  // namespace miniapp::workloads
