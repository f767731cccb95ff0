#include "workloads/covariant_derivative/problem.hpp"

#include "comm/collectives.hpp"
#include "workloads/covariant_derivative/format.hpp"
#include "workloads/covariant_derivative/su3.hpp"

namespace miniapp::workloads {

namespace {

enum Stream { source_stream, sign_stream, sample_stream, first_link_stream };

KOKKOS_INLINE_FUNCTION std::int64_t number_in(const Coordinates& extents, const Coordinates& site) {
  std::int64_t number = 0;
  for (int axis = lattice_axes - 1; axis >= 0; --axis)
    number = number * extents[axis] + site[axis] % extents[axis];
  return number;
}

/// The result is the place in the whole lattice of the domain's site of that number.
KOKKOS_INLINE_FUNCTION Coordinates site_at(const Domain& domain, std::int64_t number) {
  auto rest = static_cast<std::uint32_t>(number);  // A field refuses more sites than 32 bits can count.
  Coordinates site = domain.origin;
  for (int axis = 0; axis < lattice_axes; ++axis) {
    site[axis] += static_cast<int>(rest % domain.extents[axis]);
    rest /= domain.extents[axis];
  }
  return site;
}

Domain own_domain(const Context& context, const GaugeLattice& lattice) {
  return domain_of(lattice, context.communicator.rank, context.communicator.size);
}

std::int64_t plane_area(const Domain& domain) { return std::int64_t{domain.extents[0]} * domain.extents[1]; }

constexpr int site_link_reals = lattice_axes * Su3::reals;

/// A pattern gives real i of a site of the seeded source, or of the unit colours.
struct Pattern {
  Coordinates extents;
  int reals;
  Random random;
  int first_colour;  ///< It is negative for the source.
  std::int64_t first_site;

  KOKKOS_INLINE_FUNCTION std::int64_t number_of(const Coordinates& site) const {
    return first_site + number_in(extents, site);
  }
  KOKKOS_INLINE_FUNCTION double operator()(std::int64_t site, int i) const {
    if (first_colour < 0) return random.uniform(site * reals + i);
    return i % reals_per_spin == 2 * (first_colour + i / reals_per_spin) ? 1 : 0;
  }
};

Pattern pattern_of(const GaugeProblem& problem, int first_colour, int side = 0) {
  return {problem.lattice.extents, reals_per_spin * problem.spins, problem.random.stream(source_stream),
          first_colour, side * Domain{{}, problem.lattice.extents}.sites()};
}

Pattern source_of(const GaugeProblem& problem, int side) { return pattern_of(problem, -1, side); }

GaugeProblem::Formula formula_of(const Pattern& pattern) {
  return [pattern](const Coordinates& site) {
    const std::int64_t number = pattern.number_of(site);
    GaugeProblem::Value value;
    for (int i = 0; i < pattern.reals; i += 2) value.emplace_back(pattern(number, i), pattern(number, i + 1));
    return value;
  };
}

/// A slab holds the indices of the sites in some consecutive planes, and a row of values for each site.
struct Slab {
  std::int64_t first_site;
  View<std::int64_t*> sites;
  View<double**> values;
};

void for_each_slab(const ExecutionSpace& space, const Domain& domain, int reals,
                   const std::function<void(const Slab&)>& use) {
  const std::int64_t step = GaugeProblem::buffered_sites(domain);
  const auto all_sites = allocate<std::int64_t*>(space, "miniapp::workload::gauge::slab_sites", step);
  const auto all_values = allocate<double**>(space, "miniapp::workload::gauge::slab_values", step, reals);
  for (std::int64_t first = 0; first < domain.sites(); first += step) {
    const std::pair<std::int64_t, std::int64_t> rows{0, std::min(step, domain.sites() - first)};
    const View<std::int64_t*> sites = Kokkos::subview(all_sites, rows);
    Kokkos::parallel_for(
        "miniapp::workload::gauge::number_sites", RangePolicy(space, 0, sites.size()),
        KOKKOS_LAMBDA(std::int64_t row) { sites(row) = first + row; });
    use({first, sites, View<double**>(all_values.data(), sites.size(), reals)});
  }
  space.fence("miniapp::workload::gauge::slabs");
}

void evaluate(const ExecutionSpace& space, const Domain& domain, const Pattern& pattern, const Slab& slab) {
  Kokkos::parallel_for(
      "miniapp::workload::gauge::fill", RangePolicy(space, 0, slab.sites.size()),
      KOKKOS_LAMBDA(std::int64_t row) {
        const std::int64_t number = pattern.number_of(site_at(domain, slab.first_site + row));
        for (int i = 0; i < pattern.reals; ++i) slab.values(row, i) = pattern(number, i);
      });
}

void fill(const Context& context, const GaugeProblem& problem, SpinorField& field, const Pattern& pattern) {
  const Domain domain = own_domain(context, problem.lattice);
  for_each_slab(context.space, domain, pattern.reals, [&](const Slab& slab) {
    evaluate(context.space, domain, pattern, slab);
    field.write_sites(slab.sites, slab.values);
  });
}

void draw_links(const ExecutionSpace& space, const Domain& domain, const Coordinates& cell, Random random,
                std::int64_t first_site, const View<double**>& links) {
  Kokkos::parallel_for(
      "miniapp::workload::gauge::links", RangePolicy(space, 0, lattice_axes * links.extent(0)),
      KOKKOS_LAMBDA(std::int64_t item) {
        const std::int64_t site = number_in(cell, site_at(domain, first_site + item / lattice_axes));
        reinterpret_cast<Su3*>(links.data())[item] =
            seeded_link(random, first_link_stream, lattice_axes * site + item % lattice_axes);
      });
}

enum Sum { with_signs, with_pattern, with_itself, from_pattern, sum_count };

/// Each site's sums replace its first values.
void sum_sites(const ExecutionSpace& space, const Domain& domain, const Pattern& pattern, Random signs,
               const Slab& slab) {
  Kokkos::parallel_for(
      "miniapp::workload::gauge::site_sums", RangePolicy(space, 0, slab.sites.size()),
      KOKKOS_LAMBDA(std::int64_t row) {
        const std::int64_t number = pattern.number_of(site_at(domain, slab.first_site + row));
        const std::uint64_t negative = signs.bits(number);
        Sums<double, sum_count> sum;
        for (int i = 0; i < pattern.reals; ++i) {
          const double value = slab.values(row, i), other = pattern(number, i);
          sum[with_signs] += value * (1 - 2 * static_cast<int>(negative >> i & 1U));
          sum[with_pattern] += value * other;
          sum[with_itself] += value * value;
          sum[from_pattern] += (value - other) * (value - other);
        }
        for (int i = 0; i < sum_count; ++i) slab.values(row, i) = sum[i];
      });
}

/// Each of the slab's planes gets the total of what sum_sites has left, in its own row of `sums`.
void sum_planes(const ExecutionSpace& space, const Domain& domain, const Coordinates& extents,
                const Slab& slab, const View<double**>& sums) {
  using PlaneSums = Sums<double, sum_count>;
  constexpr int team_size = 256;
  const std::int64_t area = plane_area(domain);
  Kokkos::parallel_for(
      "miniapp::workload::gauge::plane_sums", teams(space, std::ssize(slab.sites) / area, team_size),
      KOKKOS_LAMBDA(const Team& team) {
        const std::int64_t first = team.league_rank() * area;
        const auto add_site = [&](std::int64_t in_plane, PlaneSums& sum) {
          for (int i = 0; i < sum_count; ++i) sum[i] += slab.values(first + in_plane, i);
        };
        PlaneSums total;
        Kokkos::parallel_reduce(Kokkos::TeamThreadRange(team, area), add_site, total);
        const Coordinates corner = site_at(domain, slab.first_site + first);
        for (int i = 0; i < sum_count && team.team_rank() == 0; ++i)
          sums(corner[2] + std::int64_t{extents[2]} * corner[3], i) = total[i];
      });
}

/// The result has the sums for each plane of the whole lattice.
std::vector<double> plane_sums(const Context& context, const GaugeProblem& problem, const SpinorField& field,
                               const Pattern& pattern) {
  const Domain domain = own_domain(context, problem.lattice);
  const auto sums =
      zeros<double**>(context.space, "miniapp::workload::gauge::sums", problem.planes(), int{sum_count});
  for_each_slab(context.space, domain, pattern.reals, [&](const Slab& slab) {
    field.read_sites(slab.sites, slab.values);
    sum_sites(context.space, domain, pattern, problem.random.stream(sign_stream), slab);
    sum_planes(context.space, domain, pattern.extents, slab, sums);
  });
  sum_over_ranks(context, sums);
  return download(context.space, sums);
}

Su3 given_link(const GaugeProblem& problem, std::size_t number) {
  return Su3::from(std::span(problem.given).subspan(Su3::reals * number).first<Su3::reals>());
}

}  // namespace

GaugeField GaugeProblem::links(const Context& context, Storage storage, int reals) const {
  const Domain domain = own_domain(context, lattice);
  const auto source = [&](std::int64_t first_site, const View<double**>& links) {
    if (given.empty()) return draw_links(context.space, domain, cell, random, first_site, links);
    std::vector<double> rows(links.size());
    for (std::size_t row = 0; row < links.extent(0); ++row)
      std::copy_n(&given[site_link_reals * number_in(cell, site_at(domain, first_site + row))],
                  site_link_reals, &rows[site_link_reals * row]);
    Kokkos::deep_copy(context.space, flat(links), HostView<double*>(rows.data(), rows.size()));
    context.space.fence("miniapp::workload::gauge::given_links");
  };
  return {context, lattice, storage, reals, source};
}

GaugeProblem::Defect GaugeProblem::defect() const {
  double largest = 0;
  std::int64_t worst = 0;
  for (std::int64_t link = 0; link < std::ssize(given) / Su3::reals; ++link) {
    const double size = given_link(*this, link).defect();
    if (size <= largest) continue;
    largest = size;
    worst = link;
  }
  const Coordinates at = site_at({{}, cell}, worst / lattice_axes);
  return {largest, text("the ", "xyzt"[worst % lattice_axes], " link of site (", at[0], ", ", at[1], ", ",
                        at[2], ", ", at[3], ")")};
}

std::int64_t GaugeProblem::buffered_sites(const Domain& domain) {
  // A CPU's buffer stays in its cache, and a GPU's gives every thread a site.
  constexpr std::int64_t wanted = on_host ? 1 << 15 : 1 << 18;
  return domain.sites() == 0 ? 0 : std::min(round_up(wanted, plane_area(domain)), domain.sites());
}

void GaugeProblem::fill_source(const Context& context, SpinorField& field) const {
  for (int side = 0; side < sides; ++side) {
    SpinorField one = field.right_hand_side(side);
    fill(context, *this, one, source_of(*this, side));
  }
}

void GaugeProblem::fill_colours(const Context& context, SpinorField& field, int first_colour) const {
  fill(context, *this, field, pattern_of(*this, first_colour));
}

GaugeProblem::Measures GaugeProblem::measure(const Context& context, const SpinorField& field) const {
  const double root =
      std::sqrt(double{reals_per_spin} * spins * sides * lattice.extents[0] * lattice.extents[1]);
  Measures measures{.projections = std::vector<double>(planes())};
  for (int side = 0; side < sides; ++side) {
    const std::vector<double> sums =
        plane_sums(context, *this, field.right_hand_side(side), source_of(*this, side));
    for (std::size_t first = 0; first < sums.size(); first += sum_count) {
      measures.projections[first / sum_count] += sums[first + with_signs] / root;
      measures.with_source += sums[first + with_pattern];
      measures.squared += sums[first + with_itself];
      measures.squared_distance += sums[first + from_pattern];
    }
  }
  return measures;
}

std::vector<double> GaugeProblem::traces(const Context& context, const SpinorField& field,
                                         int first_colour) const {
  const std::vector<double> sums = plane_sums(context, *this, field, pattern_of(*this, first_colour));
  std::vector<double> means;
  for (std::size_t first = 0; first < sums.size(); first += sum_count)
    means.push_back(sums[first + with_pattern] / lattice.extents[0] / lattice.extents[1]);
  return means;
}

GaugeProblem::Formula GaugeProblem::source(int side) const { return formula_of(source_of(*this, side)); }

GaugeProblem::Formula GaugeProblem::colours(int first_colour) const {
  return formula_of(pattern_of(*this, first_colour));
}

GaugeProblem::Formula GaugeProblem::shifted(int direction, Formula field) const {
  return [this, axis = direction % lattice_axes, forward = direction < lattice_axes,
          field = std::move(field)](const Coordinates& site) {
    Coordinates neighbour = site;
    neighbour[axis] = wrap(site[axis] + (forward ? 1 : -1), lattice.extents[axis]);
    const Coordinates& start = forward ? site : neighbour;
    const std::int64_t number = lattice_axes * number_in(cell, start) + axis;
    const Su3 link =
        given.empty() ? seeded_link(random, first_link_stream, number) : given_link(*this, number);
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
    for (int direction = 0; direction < lattice_directions; ++direction) {
      const Value term = shifted(direction, field)(site);
      for (std::size_t i = 0; i < out.size(); ++i) out[i] += term[i] - centre[i];
    }
    return out;
  };
}

double GaugeProblem::sample_error(const Context& context, const SpinorField& field,
                                  const Formula& expected) const {
  constexpr std::int64_t most_samples = 1024;
  const Domain domain = own_domain(context, lattice);
  const std::int64_t count = domain.sites();
  std::vector<std::int64_t> numbers(std::min(count, most_samples));
  for (std::int64_t k = 0; k < std::ssize(numbers); ++k)
    numbers[k] = count <= most_samples ? k : random.stream(sample_stream).below(count, k);
  if (count > most_samples) {  // The sample includes two corners, which between them lie on every face.
    numbers.front() = 0;
    numbers.back() = count - 1;
  }

  const auto sites = upload(context.space, "miniapp::workload::gauge::sample", numbers);
  const auto found = allocate<double**>(context.space, "miniapp::workload::gauge::sample_values",
                                        numbers.size(), reals_per_spin * spins);
  field.read_sites(sites, found);
  const std::vector<double> values = download(context.space, found);
  std::vector<double> squares(2);
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    const double* actual = &values[k * found.extent(1)];
    for (const std::complex<double> value : expected(site_at(domain, numbers[k]))) {
      squares[0] += std::norm(std::complex(actual[0], actual[1]) - value);
      squares[1] += std::norm(value);
      actual += 2;
    }
  }
  sum_over_ranks(context, squares);
  return std::sqrt(squares[0] / (squares[1] == 0 ? 1 : squares[1]));
}

}  // namespace miniapp::workloads
