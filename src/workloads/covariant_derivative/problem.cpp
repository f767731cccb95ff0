#include "workloads/covariant_derivative/problem.hpp"

#include "comm/collectives.hpp"
#include "kernels/covariant_derivative/detail/link.hpp"

namespace miniapp::workloads {

namespace {

using gauge::most_reals;
using gauge::Site;
using gauge::SpinorValues;
using Link = gauge::Link<double>;

enum Stream { source_stream, sign_stream, sample_stream, first_link_stream };

KOKKOS_INLINE_FUNCTION std::int64_t number_in(const Coordinates& extents, const Coordinates& site) {
  std::int64_t number = 0;
  for (int axis = 3; axis >= 0; --axis) number = number * extents[axis] + site[axis] % extents[axis];
  return number;
}

/// Two random rows, made orthonormal. Links near the points where 8 reals lose accuracy are drawn again.
KOKKOS_INLINE_FUNCTION Link seeded_link(Random random, std::int64_t number) {
  for (int attempt = 0;; ++attempt) {
    const Random stream = random.stream(first_link_stream + attempt);
    double reals[12];
    for (int i = 0; i < 12; ++i) reals[i] = stream.uniform(12 * number + i);
    Link link = Link::from_rows(reals, 2);
    for (int row = 0; row < 2; ++row) {
      Link::Complex overlap = 0;
      for (int i = 0; i < 3 * row; ++i) overlap += conj(link.at[0][i]) * link.at[1][i];
      double norm = 0;
      for (int i = 0; i < 3; ++i) norm += gauge::squared(link.at[row][i] -= overlap * link.at[0][i]);
      const double scale = 1 / Kokkos::sqrt(norm);
      for (int i = 0; i < 3; ++i) link.at[row][i] *= scale;
    }
    link.rebuild_third_row();
    const double second = gauge::squared(link.at[1][0]), third = gauge::squared(link.at[2][0]);
    if (second > 0.01 && second < 0.9 && third > 0.01) return link;
  }
}

/// Real i of a site of the seeded source, or of the unit colours.
struct Pattern {
  Coordinates extents;
  int reals;
  Random random;
  int first_colour;  ///< negative for the source

  KOKKOS_INLINE_FUNCTION double operator()(std::int64_t site, int i) const {
    if (first_colour < 0) return random.uniform(site * reals + i);
    return i % 6 == 2 * (first_colour + i / 6) ? 1 : 0;
  }
};

Pattern pattern_of(const GaugeProblem& problem, int first_colour = -1) {
  return {problem.lattice.extents, 6 * problem.spins, problem.random.stream(source_stream), first_colour};
}

GaugeProblem::Formula formula_of(const Pattern& pattern) {
  return [pattern](const Coordinates& site) {
    const std::int64_t number = number_in(pattern.extents, site);
    GaugeProblem::Value value;
    for (int i = 0; i < pattern.reals; i += 2) value.emplace_back(pattern(number, i), pattern(number, i + 1));
    return value;
  };
}

void fill(const gauge::Spinors& stored, const Pattern& pattern) {
  const SpinorValues field = stored.values;
  Kokkos::parallel_for(
      "miniapp::workload::gauge::fill", RangePolicy(stored.space, 0, field.sites.domain.sites()),
      KOKKOS_LAMBDA(std::int64_t own) {
        const Site site = field.sites.numbered(own);
        const std::int64_t number = number_in(pattern.extents, field.sites.in_lattice(site));
        double values[most_reals] = {};
        for (int i = 0; i < pattern.reals; ++i) values[i] = pattern(number, i);
        field.write(site, values);
      });
}

void draw_links(const ExecutionSpace& space, const gauge::Sites& sites, const Coordinates& cell,
                Random random, std::int64_t first_site, const View<double**>& links) {
  Kokkos::parallel_for(
      "miniapp::workload::gauge::links", RangePolicy(space, 0, 4 * links.extent(0)),
      KOKKOS_LAMBDA(std::int64_t item) {
        const std::int64_t site = number_in(cell, sites.in_lattice(sites.numbered(first_site + item / 4)));
        *reinterpret_cast<Link*>(links.data() + 18 * item) = seeded_link(random, 4 * site + item % 4);
      });
}

enum Sum { with_signs, with_pattern, with_itself, from_pattern, sum_count };

/// The sums, for each plane of the whole lattice.
std::vector<double> plane_sums(const Context& context, const GaugeProblem& problem, const SpinorValues& field,
                               const Pattern& pattern) {
  using PlaneSums = Sums<double, sum_count>;
  const Coordinates own = field.sites.domain.extents;
  const std::int64_t area = std::int64_t{own[0]} * own[1];
  const Random signs = problem.random.stream(sign_stream);
  const auto sums =
      zeros<double**>(context.space, "miniapp::workload::gauge::sums", problem.planes(), int{sum_count});
  Kokkos::parallel_for(
      "miniapp::workload::gauge::plane_sums", teams(context.space, std::int64_t{own[2]} * own[3], 128),
      KOKKOS_LAMBDA(const Team& team) {
        const std::int64_t first = team.league_rank() * area;
        const auto add_site = [&](std::int64_t in_plane, PlaneSums& sum) {
          const Site site = field.sites.numbered(first + in_plane);
          const std::int64_t number = number_in(pattern.extents, field.sites.in_lattice(site));
          const std::uint64_t negative = signs.bits(number);
          double values[most_reals] = {};
          field.read(site, values);
          for (int i = 0; i < pattern.reals; ++i) {
            const double value = values[i], other = pattern(number, i);
            sum[with_signs] += value * (1 - 2 * static_cast<int>(negative >> i & 1U));
            sum[with_pattern] += value * other;
            sum[with_itself] += value * value;
            sum[from_pattern] += (value - other) * (value - other);
          }
        };
        PlaneSums total;
        Kokkos::parallel_reduce(Kokkos::TeamThreadRange(team, area), add_site, total);
        const Coordinates corner = field.sites.in_lattice(field.sites.numbered(first));
        for (int i = 0; i < sum_count && team.team_rank() == 0; ++i)
          sums(corner[2] + std::int64_t{pattern.extents[2]} * corner[3], i) = total[i];
      });
  sum_over_ranks(context, sums);
  return download(context.space, sums);
}

std::vector<double> values_at(const ExecutionSpace& space, const SpinorValues& field,
                              const std::vector<std::int64_t>& numbers) {
  const auto wanted = upload(space, "miniapp::workload::gauge::sample", numbers);
  const auto found =
      allocate<double**>(space, "miniapp::workload::gauge::sample_values", numbers.size(), most_reals);
  Kokkos::parallel_for(
      "miniapp::workload::gauge::sample", RangePolicy(space, 0, numbers.size()),
      KOKKOS_LAMBDA(std::int64_t k) {
        double values[most_reals] = {};
        field.read(field.sites.numbered(wanted(k)), values);
        for (int i = 0; i < most_reals; ++i) found(k, i) = values[i];
      });
  return download(space, found);
}

}  // namespace

GaugeField GaugeProblem::links(const Context& context, Storage storage, int reals) const {
  const gauge::Sites sites(domain_of(lattice, context.communicator.rank, context.communicator.size));
  const auto source = [&](std::int64_t first_site, const View<double**>& links) {
    if (given.empty()) return draw_links(context.space, sites, cell, random, first_site, links);
    std::vector<double> rows(links.size());
    for (std::size_t row = 0; row < links.extent(0); ++row)
      std::copy_n(&given[72 * number_in(cell, sites.in_lattice(sites.numbered(first_site + row)))], 72,
                  &rows[72 * row]);
    Kokkos::deep_copy(context.space, flat(links), HostView<double*>(rows.data(), rows.size()));
    context.space.fence("miniapp::workload::gauge::given_links");
  };
  return {context, lattice, storage, reals, source};
}

void GaugeProblem::fill_source(SpinorField& field) const { fill(field.stored(), pattern_of(*this)); }

void GaugeProblem::fill_colours(SpinorField& field, int first_colour) const {
  fill(field.stored(), pattern_of(*this, first_colour));
}

GaugeProblem::Measures GaugeProblem::measure(const Context& context, const SpinorField& field) const {
  const std::vector<double> sums = plane_sums(context, *this, field.stored().values, pattern_of(*this));
  const double root = std::sqrt(6.0 * spins * lattice.extents[0] * lattice.extents[1]);
  Measures measures;
  for (std::size_t first = 0; first < sums.size(); first += sum_count) {
    measures.projections.push_back(sums[first + with_signs] / root);
    measures.with_source += sums[first + with_pattern];
    measures.squared += sums[first + with_itself];
    measures.squared_distance += sums[first + from_pattern];
  }
  return measures;
}

std::vector<double> GaugeProblem::traces(const Context& context, const SpinorField& field,
                                         int first_colour) const {
  const std::vector<double> sums =
      plane_sums(context, *this, field.stored().values, pattern_of(*this, first_colour));
  std::vector<double> means;
  for (std::size_t first = 0; first < sums.size(); first += sum_count)
    means.push_back(sums[first + with_pattern] / lattice.extents[0] / lattice.extents[1]);
  return means;
}

GaugeProblem::Formula GaugeProblem::source() const { return formula_of(pattern_of(*this)); }

GaugeProblem::Formula GaugeProblem::colours(int first_colour) const {
  return formula_of(pattern_of(*this, first_colour));
}

GaugeProblem::Formula GaugeProblem::shifted(int direction, Formula field) const {
  return [this, axis = direction % 4, forward = direction < 4,
          field = std::move(field)](const Coordinates& site) {
    Coordinates neighbour = site;
    neighbour[axis] = wrap(site[axis] + (forward ? 1 : -1), lattice.extents[axis]);
    const Coordinates& start = forward ? site : neighbour;
    const std::int64_t number = 4 * number_in(cell, start) + axis;
    const Link link = given.empty() ? seeded_link(random, number) : Link::from_rows(&given[18 * number]);
    const double sign = lattice.antiperiodic && axis == 3 && start[3] == lattice.extents[3] - 1 ? -1 : 1;
    const Value in = field(neighbour);
    Value out(in.size());
    for (std::size_t i = 0; i < out.size(); ++i) {
      for (std::size_t row = i % 3, column = 0; column < 3; ++column) {
        const std::complex<double> element = forward ? link.at[row][column] : conj(link.at[column][row]);
        out[i] += sign * element * in[i - row + column];
      }
    }
    return out;
  };
}

GaugeProblem::Formula GaugeProblem::laplacian(const Formula& field) const {
  return [this, field](const Coordinates& site) {
    const Value centre = field(site);
    Value out(centre.size());
    for (int direction = 0; direction < 8; ++direction) {
      const Value term = shifted(direction, field)(site);
      for (std::size_t i = 0; i < out.size(); ++i) out[i] += term[i] - centre[i];
    }
    return out;
  };
}

double GaugeProblem::sample_error(const Context& context, const SpinorField& field,
                                  const Formula& expected) const {
  constexpr std::int64_t most = 1024;
  const gauge::Sites& sites = field.stored().values.sites;
  const std::int64_t count = sites.domain.sites();
  std::vector<std::int64_t> numbers(std::min(count, most));
  for (std::int64_t k = 0; k < std::ssize(numbers); ++k)
    numbers[k] = count <= most ? k : random.stream(sample_stream).below(count, k);
  if (count > most) {  // two corners, which between them lie on every face
    numbers.front() = 0;
    numbers.back() = count - 1;
  }

  const std::vector<double> values = values_at(context.space, field.stored().values, numbers);
  std::vector<double> squares(2);
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    const double* actual = &values[k * most_reals];
    for (const std::complex<double> value : expected(sites.in_lattice(sites.numbered(numbers[k])))) {
      squares[0] += std::norm(std::complex(actual[0], actual[1]) - value);
      squares[1] += std::norm(value);
      actual += 2;
    }
  }
  sum_over_ranks(context, squares);
  return std::sqrt(squares[0] / (squares[1] == 0 ? 1 : squares[1]));
}

}  // namespace miniapp::workloads
