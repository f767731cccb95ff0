// The kind stream_triad times a = b + scalar c. CONTRIBUTING.md walks through it.

#include "harness/run.hpp"
#include "math/lattice.hpp"

namespace miniapp::workloads {

namespace {

constexpr double scalar = 3;
constexpr int arrays = 3;

/// A plan is made once for each variant, and then only launches. This one has only the `portable` variant.
template <class Real>
class Triad {
 public:
  explicit Triad(const Context& context) : m_space(context.space) {}

  Variant variant() const { return Variant::portable; }

  void apply(const View<Real*>& a, const View<const Real*>& b, const View<const Real*>& c) const {
    Kokkos::parallel_for(
        "miniapp::stream_triad::apply", RangePolicy(m_space, 0, a.size()),
        KOKKOS_LAMBDA(std::int64_t i) { a(i) = b(i) + Real(scalar) * c(i); });
  }

 private:
  ExecutionSpace m_space;
};

/// The result is this rank's part of a seeded sequence, whose values lie between -1 and 1.
template <class Real>
View<Real*> seeded(const ExecutionSpace& space, Random random, Range own) {
  const auto values = allocate<Real*>(space, "miniapp::workload::stream_triad::input", own.size());
  Kokkos::parallel_for(
      "miniapp::workload::stream_triad::fill", RangePolicy(space, 0, own.size()),
      KOKKOS_LAMBDA(std::int64_t i) { values(i) = static_cast<Real>(random.uniform(own.begin + i)); });
  return values;
}

class TriadWorkload final : public RealWorkload<TriadWorkload> {
 public:
  TriadWorkload(const io::Group& group, const Settings& settings)
      : m_settings(settings), m_random{read_seed(group)} {
    constexpr std::int64_t longest = std::int64_t{1} << 40U;
    group.allow_attributes({"kind", "length", "seed", "replicate"});
    const std::int64_t replicas = point_count(read_replicas(group, settings));
    m_length = group.whole_number("length", 1, longest / replicas) * replicas;
  }

  io::Problem problem() const override { return {{"length", {m_length}}}; }

  Memory peak_memory() const override {
    const double own = static_cast<double>(m_length) / m_settings.ranks;
    // The host holds the answer in the kernel's precision, its copy in double, and the expected values.
    return {arrays * own * m_settings.real_bytes(), own * (m_settings.real_bytes() + 2.0 * sizeof(double))};
  }

  template <class Real>
  void run_as(Run& run) const {
    const Range own = run.context().communicator.share(m_length);
    const auto a = allocate<Real*>(run.space(), "miniapp::workload::stream_triad::output", own.size());
    const auto b = seeded<Real>(run.space(), m_random.stream(0), own);
    const auto c = seeded<Real>(run.space(), m_random.stream(1), own);

    // The right answer comes from the seed, and not from the arrays that the kernel can touch.
    std::vector<double> expected;
    expected.reserve(own.size());
    for (auto i = own.begin; i < own.end; ++i)
      expected.push_back(m_random.stream(0).uniform(i) + scalar * m_random.stream(1).uniform(i));
    // No value exceeds 1 + scalar, and the check allows two epsilons of that.
    const double tolerance = 2 * (1 + scalar) * std::numeric_limits<Real>::epsilon();

    const auto length = static_cast<double>(m_length);
    constexpr int flops_per_value = 2;
    const Work work{.flops = flops_per_value * length, .bytes = arrays * length * sizeof(Real)};
    const auto make = [&](Variant) { return Triad<Real>(run.context()); };
    run.for_each_plan(precision_of<Real>, make, [&](const Triad<Real>& plan) {
      auto& kernel =
          run.time({.name = "triad", .work = work, .outputs = {a}, .call = [&] { plan.apply(a, b, c); }});
      const double error = absolute_error(converted<double>(download(run.space(), a)), expected);
      kernel.checks.push_back({"every value, from the seed", error, tolerance});
      run.offer_rate(work.bytes, "bytes/s", {&kernel});
    });
  }

 private:
  const Settings& m_settings;
  Random m_random;
  std::int64_t m_length = 0;
};

}  // namespace

std::unique_ptr<Workload> read_stream_triad(const io::Group& group, const Settings& settings) {
  return std::make_unique<TriadWorkload>(group, settings);
}

}  // namespace miniapp::workloads
