// The values are seeded whole numbers, scaled by a power of two. So the right answer is a sum of integers,
// which is formed from the seed alone and never from the array. Each rank holds a share of the rows.

#include "comm/collectives.hpp"
#include "harness/run.hpp"
#include "math/lattice.hpp"
#include "miniapp/reduction.hpp"

namespace miniapp::workloads {

namespace {

constexpr int row_width = 8;
constexpr int summed_columns = 6;

/// Every type holds a number of this many bits exactly, and 2^43 of them add up in 64 bits.
constexpr int short_bits = 20;

struct WholeNumbers {
  Random random;
  bool full = false;  ///< Each then fills a double's mantissa.

  /// A full number has a zero just past a float's last bit, so rounding to single precision lowers every one.
  KOKKOS_INLINE_FUNCTION std::int64_t operator()(std::int64_t index) const {
    constexpr unsigned drawn_bits = 64, fraction_bits = 52, past_single = 28;
    constexpr std::uint64_t one = 1;
    const std::uint64_t bits = random.bits(index);
    return static_cast<std::int64_t>(full ? (one << fraction_bits | bits >> (drawn_bits - fraction_bits)) &
                                                ~(one << past_single)
                                          : bits >> (drawn_bits - short_bits));
  }

  /// A value of type T is its whole number times this.
  template <class T>
  double unit() const {
    constexpr double of_short = 0x1p-20, of_full = 0x1p-52, of_fixed = 0x1p-32;
    return std::is_integral_v<T> ? 1 : (std::is_floating_point_v<T> ? (full ? of_full : of_short) : of_fixed);
  }
};

template <class T>
void fill(const ExecutionSpace& space, WholeNumbers numbers, std::int64_t first, const View<T*>& values) {
  const double scale = std::is_floating_point_v<T> ? numbers.unit<T>() : 1;
  using Stored = std::conditional_t<std::is_arithmetic_v<T>, T, std::int64_t>;
  Kokkos::parallel_for(
      "miniapp::workload::reduction::fill", RangePolicy(space, 0, values.size()),
      KOKKOS_LAMBDA(std::int64_t i) {
        values(i) = T{static_cast<Stored>(scale * static_cast<double>(numbers(first + i)))};
      });
}

/// The numbers are summed `short_bits` at a time, over all the ranks.
double exact_sum(const Context& context, WholeNumbers numbers, Range rows, int width, int column) {
  double total = 0;
  for (int lowest = numbers.full ? 2 * short_bits : 0; lowest >= 0; lowest -= short_bits) {
    std::vector<std::int64_t> part(1);
    Kokkos::parallel_reduce(
        "miniapp::workload::reduction::exact_sum", RangePolicy(context.space, rows.begin, rows.end),
        KOKKOS_LAMBDA(std::int64_t row, std::int64_t& sum) {
          sum += (numbers(row * width + column) >> lowest) % (1 << short_bits);
        },
        part[0]);
    sum_over_ranks(context, part);
    total += std::ldexp(static_cast<double>(part[0]), lowest);
  }
  return total;
}

/// Each rank has summed its own rows, and the result adds those sums over the ranks.
template <class Sum>
std::vector<double> totals(const Context& context, std::vector<Sum> sums) {
  if constexpr (std::is_same_v<Sum, FixedPointSum>) {
    std::vector<std::int64_t> whole;
    for (const FixedPointSum& sum : sums) whole.push_back(sum.value().scaled);
    return scaled(totals(context, whole), WholeNumbers().unit<FixedPoint>());
  } else {
    sum_over_ranks(context, sums);
    return converted<double>(sums);
  }
}

class ReductionWorkload final : public Workload {
 public:
  ReductionWorkload(const io::Group& group, const Settings& settings) : m_ranks(settings.ranks) {
    group.allow_attributes({"kind", "operation", "length", "type", "mantissas", "seed", "replicate"});
    m_operation = group.choice("operation", {"sum", "or", "columns"});
    m_type = m_operation == "or" ? group.choice("type", {"byte", "int"}, "byte")
                                 : group.choice("type", {"int", "single", "double", "fixed"},
                                                settings.single_or_lower() ? "single" : "double");
    m_numbers = {{read_seed(group)}, group.choice("mantissas", {"short", "full"}, "short") == "full"};
    group.require(!m_numbers.full || m_type == "single" || m_type == "double", "mantissas",
                  "only floating-point values can have full ones");
    constexpr std::int64_t longest = std::int64_t{1} << 40U;
    const std::int64_t replicas = point_count(read_replicas(group, settings));
    m_length = group.whole_number("length", 0, longest / replicas) * replicas;
    auto& answers = read_answers(group, {{kernel_name(), columns()}});
    if (settings.replicate != GridShape{1, 1, 1}) answers.set_aside();
  }

  io::Problem problem() const override { return {{"length", {m_length}}}; }

  Memory peak_memory() const override { return {bytes() / m_ranks}; }

  Traffic traffic() const override {
    return {{kernel_name(), bytes_to_sum(sizeof(double) * static_cast<double>(columns()), m_ranks)}};
  }

  void run(Run& run) const override {
    if (m_operation == "or") return m_type == "int" ? run_or<int>(run) : run_or<std::uint8_t>(run);
    if (m_type == "int") return run_sum<int>(run, 0);
    if (m_type == "fixed") return run_sum<FixedPoint>(run, 0);
    constexpr double single_tolerance = 1e-4, double_tolerance = 1e-13;
    m_type == "single" ? run_sum<float>(run, single_tolerance) : run_sum<double>(run, double_tolerance);
  }

 private:
  double bytes() const {
    const std::map<std::string, int> value_bytes{
        {"byte", 1}, {"int", 4}, {"single", 4}, {"double", 8}, {"fixed", 8}};
    return static_cast<double>(m_length) * width() * value_bytes.at(m_type);
  }
  int width() const { return m_operation == "columns" ? row_width : 1; }
  int columns() const { return m_operation == "columns" ? summed_columns : 1; }
  std::string kernel_name() const {
    return m_operation == "columns" ? "column_sum" : (m_operation == "or" ? "logical_or" : "sum");
  }

  /// Each variant times `call`, which writes the result, and checks it. `also` may add checks of its own.
  template <class Call, class Also>
  void run_variants(Run& run, const std::vector<double>& exact, double tolerance, const Call& call,
                    const Also& also) const {
    const auto make = [&](Variant variant) { return Reduction(run.context(), variant); };
    std::vector<double> result(exact.size());
    const auto exercise = [&](Reduction& plan) { call(plan, result); };
    run.for_each_tuned_plan(kernel_name(), m_type.c_str(), make, exercise, [&](Reduction& plan) {
      const Work work{static_cast<double>(m_length) * columns(), bytes()};
      auto& kernel = run.time({kernel_name(), work, {result}, [&] { call(plan, result); }});
      kernel.checks.push_back({"exact result from the seed", relative_error(result, exact), tolerance});
      run.answer(kernel, kernel_name(), columns() == 1 ? io::Shape{} : io::Shape{columns()}, result,
                 tolerance);
      also(plan, kernel);

      run.offer_rate(static_cast<double>(m_length) * columns(), "values/s", {&kernel}, {1, "reductions/s"});
    });
  }

  template <class T>
  void run_sum(Run& run, double tolerance) const {
    const Range own = run.context().communicator.share(m_length);
    const auto rows = allocate<T**>(run.space(), "miniapp::workload::reduction::values", own.size(), width());
    fill<T>(run.space(), m_numbers, own.begin * width(), flat(rows));
    std::vector<double> exact(columns());
    for (int c = 0; c < columns(); ++c)
      exact[c] = m_numbers.unit<T>() * exact_sum(run.context(), m_numbers, own, width(), c);
    const auto call = [&](Reduction& plan, std::vector<double>& result) {
      const auto sums =
          width() == 1 ? std::vector{plan.sum<T>(flat(rows))} : plan.column_sum<T>(rows, columns());
      std::ranges::copy(totals(run.context(), sums), result.begin());
    };
    run_variants(run, exact, tolerance, call, [](Reduction&, io::KernelReport&) {});
  }

  /// Only the last value is set, so nothing can stop early.
  template <class T>
  void run_or(Run& run) const {
    const Range own = run.context().communicator.share(m_length);
    const auto values = zeros<T*>(run.space(), "miniapp::workload::reduction::values", own.size());
    const std::int64_t last = std::clamp<std::int64_t>(m_length - 1 - own.begin, 0, own.size());
    Kokkos::deep_copy(run.space(), View<T*>(values.data() + last, own.size() - last), 1);
    const auto any = [&](Reduction& plan, std::int64_t count) {
      const std::vector<std::int64_t> found{plan.any<T>(View<T*>(values.data(), count)) ? 1 : 0};
      return totals(run.context(), found).front() > 0 ? 1.0 : 0.0;
    };
    const auto call = [&](Reduction& plan, std::vector<double>& result) {
      result[0] = any(plan, own.size());
    };
    run_variants(run, {m_length > 0 ? 1.0 : 0.0}, 0, call, [&](Reduction& plan, io::KernelReport& kernel) {
      kernel.checks.push_back({"false without the last value", any(plan, last), 0});
    });
  }

  int m_ranks;
  std::string m_operation;
  std::string m_type;
  WholeNumbers m_numbers;
  std::int64_t m_length;
};

}  // namespace

std::unique_ptr<Workload> read_reduction(const io::Group& group, const Settings& settings) {
  return std::make_unique<ReductionWorkload>(group, settings);
}

}  // namespace miniapp::workloads
