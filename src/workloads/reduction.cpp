// The values are seeded 20-bit whole numbers, scaled by a power of two. Every type holds them exactly, so the
// right answer is a sum of integers, which is formed from the seed alone and never from the array.

#include "miniapp/reduction.hpp"

#include "math/lattice.hpp"
#include "workloads/run.hpp"

namespace miniapp::workloads {

namespace {

constexpr int row_width = 8;
constexpr int summed_columns = 6;

KOKKOS_INLINE_FUNCTION std::int64_t whole_value(Random random, std::int64_t index) {
  return static_cast<std::int64_t>(random.bits(index) >> 44U);
}

/// What one of a type's values stands for. Fixed-point values are small enough for 2^43 of them to add up.
template <class T>
constexpr double unit = std::is_integral_v<T> ? 1 : (std::is_floating_point_v<T> ? 0x1p-20 : 0x1p-32);

template <class T>
void fill(const ExecutionSpace& space, Random random, const View<T*>& values) {
  constexpr double scale = std::is_floating_point_v<T> ? unit<T> : 1;
  using Stored = std::conditional_t<std::is_arithmetic_v<T>, T, std::int64_t>;
  Kokkos::parallel_for(
      "miniapp::workload::reduction::fill", RangePolicy(space, 0, values.size()),
      KOKKOS_LAMBDA(std::int64_t i) {
        values(i) = T{static_cast<Stored>(scale * static_cast<double>(whole_value(random, i)))};
      });
}

std::int64_t exact_sum(const ExecutionSpace& space, Random random, std::int64_t rows, int width, int column) {
  std::int64_t total = 0;
  Kokkos::parallel_reduce(
      "miniapp::workload::reduction::exact_sum", RangePolicy(space, 0, rows),
      KOKKOS_LAMBDA(std::int64_t row, std::int64_t& sum) {
        sum += whole_value(random, row * width + column);
      },
      total);
  return total;
}

double as_double(FixedPointSum sum) { return static_cast<double>(sum.value().scaled) * unit<FixedPoint>; }
template <class T>
double as_double(T sum) {
  return static_cast<double>(sum);
}

class ReductionWorkload final : public Workload {
 public:
  ReductionWorkload(const io::Group& group, const Settings& settings) {
    group.allow_attributes({"kind", "operation", "length", "type", "seed", "replicate"});
    m_operation = group.choice("operation", {"sum", "or", "columns"});
    m_type = m_operation == "or" ? group.choice("type", {"byte", "int"}, "byte")
                                 : group.choice("type", {"int", "single", "double", "fixed"},
                                                settings.single_precision ? "single" : "double");
    m_random = {read_seed(group)};
    constexpr std::int64_t longest = std::int64_t{1} << 40U;
    const std::int64_t copies = point_count(read_copies(group, settings));
    m_length = group.whole_number("length", 0, longest / copies) * copies;
    read_answers(group, {{kernel_name(), columns()}});
    m_stored_apply = settings.replicate == GridShape{1, 1, 1};
  }

  io::Problem problem() const override { return {{"length", {m_length}}}; }

  double least_bytes() const override {
    const std::map<std::string, int> sizes{
        {"byte", 1}, {"int", 4}, {"single", 4}, {"double", 8}, {"fixed", 8}};
    return static_cast<double>(m_length) * width() * sizes.at(m_type);
  }

  void run(Run& run) const override {
    if (!m_stored_apply && !stored().empty())
      run.note("replication changes the answer, so the stored one was not used");
    if (m_operation == "or") return m_type == "int" ? run_or<int>(run) : run_or<std::uint8_t>(run);
    if (m_type == "int") return run_sum<int>(run, 0);
    if (m_type == "fixed") return run_sum<FixedPoint>(run, 0);
    m_type == "single" ? run_sum<float>(run, 1e-4) : run_sum<double>(run, 1e-13);
  }

 private:
  int width() const { return m_operation == "columns" ? row_width : 1; }
  int columns() const { return m_operation == "columns" ? summed_columns : 1; }
  std::string kernel_name() const {
    return m_operation == "columns" ? "column_sum" : (m_operation == "or" ? "logical_or" : "sum");
  }

  /// Times `call`, which returns the result, and checks it. `also` may add checks of its own.
  template <class Call, class Also>
  void run_variants(Run& run, const std::vector<double>& exact, double tolerance, const Call& call,
                    const Also& also) const {
    const auto make = [&](Variant variant) { return Reduction(run.context(), variant); };
    run.for_each_plan(m_type.c_str(), make, [&](Reduction& plan) {
      std::vector<double> result;
      auto& kernel = run.time(
          kernel_name(), {static_cast<double>(m_length) * columns(), least_bytes()},
          [&] { result.assign(exact.size(), std::numeric_limits<double>::quiet_NaN()); },
          [&] { call(plan, result); });
      kernel.checks.push_back({"exact result from the seed", relative_error(result, exact), tolerance});
      if (m_stored_apply) stored().check(kernel, kernel_name(), result, tolerance);
      also(plan, kernel);
      run.result(kernel_name(), columns() == 1 ? io::Shape{} : io::Shape{columns()}, result);
      run.offer_rate(static_cast<double>(m_length) * columns(), "values/s", {&kernel});
    });
  }

  template <class T>
  void run_sum(Run& run, double tolerance) const {
    const auto rows = allocate<T**>(run.space(), "miniapp::workload::reduction::values", m_length, width());
    fill<T>(run.space(), m_random, flat(rows));
    std::vector<double> exact(columns());
    for (int c = 0; c < columns(); ++c)
      exact[c] = unit<T> * static_cast<double>(exact_sum(run.space(), m_random, m_length, width(), c));
    const auto call = [&](Reduction& plan, std::vector<double>& result) {
      const auto sums =
          width() == 1 ? std::vector{plan.sum<T>(flat(rows))} : plan.column_sum<T>(rows, columns());
      for (std::size_t c = 0; c < sums.size(); ++c) result[c] = as_double(sums[c]);
    };
    run_variants(run, exact, tolerance, call, [](Reduction&, io::KernelReport&) {});
  }

  /// Only the last value is set, so nothing can stop early.
  template <class T>
  void run_or(Run& run) const {
    const auto values = zeros<T*>(run.space(), "miniapp::workload::reduction::values", m_length);
    const std::int64_t last = std::max<std::int64_t>(m_length - 1, 0);
    Kokkos::deep_copy(run.space(), View<T*>(values.data() + last, m_length - last), 1);
    const auto call = [&](Reduction& plan, std::vector<double>& result) { result[0] = plan.any<T>(values); };
    run_variants(run, {m_length > 0 ? 1.0 : 0.0}, 0, call, [&](Reduction& plan, io::KernelReport& kernel) {
      kernel.checks.push_back(
          {"false without the last value", plan.any<T>(View<T*>(values.data(), last)) ? 1.0 : 0.0, 0});
    });
  }

  std::string m_operation;
  std::string m_type;
  Random m_random;
  std::int64_t m_length;
  bool m_stored_apply;
};

}  // namespace

std::unique_ptr<Workload> read_reduction(const io::Group& group, const Settings& settings) {
  return std::make_unique<ReductionWorkload>(group, settings);
}

}  // namespace miniapp::workloads
