#include "harness/verify.hpp"

#include <cmath>
#include <limits>

namespace miniapp::harness {

namespace {

/// Unlike std::max, `worse` keeps a NaN once it has seen one.
double worse(double so_far, double next) { return std::isnan(so_far) || so_far >= next ? so_far : next; }

}  // namespace

double largest_magnitude(Numbers values) {
  double largest = 0;
  for (const double value : values) largest = worse(largest, std::abs(value));
  return largest;
}

double absolute_error(Numbers actual, Numbers expected) {
  if (actual.empty() && expected.empty()) return 0;
  if (actual.empty() || expected.empty() || actual.size() % expected.size() != 0)
    return std::numeric_limits<double>::quiet_NaN();
  double largest = 0;
  for (std::size_t first = 0; first < actual.size(); first += expected.size()) {
    for (std::size_t i = 0; i < expected.size(); ++i)
      largest = worse(largest, std::abs(actual[first + i] - expected[i]));
  }
  return largest;
}

double relative_error(Numbers actual, Numbers expected) {
  const double scale = largest_magnitude(expected);
  return absolute_error(actual, expected) / (scale == 0 ? 1 : scale);
}

double relative_error(double actual, double expected) { return relative_error({&actual, 1}, {&expected, 1}); }

double SumTolerance::scale(double largest, double term_size) const {
  const double larger = worse(largest, term_size * of_terms / of_largest);
  if (std::isinf(larger)) return std::numeric_limits<double>::quiet_NaN();  // It would excuse any error.
  return larger == 0 ? 1 : larger;
}

io::Check SumTolerance::check(const std::string& name, Numbers actual, Numbers expected,
                              double term_size) const {
  return {name, absolute_error(actual, expected) / scale(largest_magnitude(expected), term_size), of_largest};
}

io::Check SumTolerance::check(const std::string& name, double actual, double expected,
                              double term_size) const {
  return check(name, Numbers(&actual, 1), Numbers(&expected, 1), term_size);
}

StoredAnswers::StoredAnswers(const io::Group& workload, const std::map<std::string, std::int64_t>& sizes) {
  if (!workload.has("expected")) return;
  const io::Group group = workload.group("expected");
  for (const std::string& name : group.attributes())
    group.require(!sizes.contains(name), name, "is an attribute, but a stored answer must be a dataset");
  group.allow_attributes({"source"});
  for (const std::string& name : group.members()) {
    if (!sizes.contains(name)) {
      m_notes.push_back("expected/" + name + " is no answer of this workload, and was not checked");
      continue;
    }
    const io::Array& answer = m_answers[name] = group.raw_array(name);
    group.require(std::ssize(answer.values) == sizes.at(name), name, "has ", answer.values.size(),
                  " values, not ", sizes.at(name));
  }
}

void StoredAnswers::set_aside(std::string_view kept) {
  if (std::erase_if(m_answers,
                    [&](const auto& answer) { return kept.empty() || !answer.first.starts_with(kept); }) == 0)
    return;
  m_notes.push_back(text("replication changes the results, so the stored answers were not used",
                         m_answers.empty() ? "" : text(", but for the ", kept)));
}

void StoredAnswers::check(io::KernelReport& kernel, const std::string& name, Numbers actual, double tolerance,
                          Error error) const {
  if (const auto stored = find(name))
    kernel.checks.push_back({"stored " + name, error(actual, *stored), tolerance});
}

void StoredAnswers::check(io::KernelReport& kernel, const std::string& name, Numbers actual,
                          const SumTolerance& tolerance, double term_size) const {
  if (const auto stored = find(name))
    kernel.checks.push_back(tolerance.check("stored " + name, actual, *stored, term_size));
}

std::optional<Numbers> StoredAnswers::find(const std::string& name) const {
  const auto found = m_answers.find(name);
  if (found == m_answers.end()) return {};
  return Numbers(found->second.values);
}

}  // namespace miniapp::harness
