#pragma once

// Every numerical comparison goes through these, and every one of them turns a NaN into a NaN.

#include <span>

#include "io/input.hpp"
#include "io/report.hpp"

namespace miniapp::harness {

using Numbers = std::span<const double>;

double largest_magnitude(Numbers values);

/// The absolute error is the largest difference. `actual` may be several replicas long, and each is compared.
double absolute_error(Numbers actual, Numbers expected);

/// The relative error is the absolute error over the largest expected magnitude, unless that is zero.
double relative_error(Numbers actual, Numbers expected);
double relative_error(double actual, double expected);

/// The terms of a sum may cancel, as a symmetry can make them do, and then the sum is no measure of its own
/// rounding. A sum may therefore miss by either of two fractions.
struct SumTolerance {
  double of_largest;  ///< This is a fraction of the largest expected value.
  double of_terms;    ///< This is a fraction of the size of the terms.

  /// The result is the scale that `of_largest` is a fraction of.
  double scale(double largest, double term_size) const;
  io::Check check(const std::string& name, Numbers actual, Numbers expected, double term_size) const;
  io::Check check(const std::string& name, double actual, double expected, double term_size) const;
};

using Error = double (*)(Numbers actual, Numbers expected);

/// Stored answers come from a workload's subgroup `expected`.
class StoredAnswers {
 public:
  StoredAnswers() = default;
  /// `sizes` names the answers that this workload can check, with the number of values in each.
  StoredAnswers(const io::Group& workload, const std::map<std::string, std::int64_t>& sizes);

  /// A kind calls this if the answers do not describe its replicated problem. All are dropped but
  /// those whose names start with `kept`.
  void set_aside(std::string_view kept = {});

  /// The notes say which stored answers will not be checked, and why.
  const std::vector<std::string>& notes() const { return m_notes; }

  /// The kernel gains a check, if that answer is stored.
  void check(io::KernelReport& kernel, const std::string& name, Numbers actual, double tolerance,
             Error error = relative_error) const;
  void check(io::KernelReport& kernel, const std::string& name, Numbers actual, const SumTolerance& tolerance,
             double term_size) const;

  /// The result is empty if that answer is not stored.
  std::optional<Numbers> find(const std::string& name) const;

 private:
  io::Arrays m_answers;
  std::vector<std::string> m_notes;
};

}  // namespace miniapp::harness

/// The kinds are written in the words of the harness.
namespace miniapp::workloads {
using namespace harness;
}
