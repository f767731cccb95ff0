#include "kernels/covariant_derivative/detail/fields.hpp"

#include <cmath>

#include "comm/transport.hpp"
#include "core/host_loops.hpp"
#include "kernels/covariant_derivative/detail/link.hpp"

namespace miniapp::gauge {

namespace {

Sites own_sites(const Context& context, const GaugeLattice& lattice) {
  return Sites(domain_of(lattice, context.communicator.rank, context.communicator.size));
}

/// Each row of values belongs to a site from the list. Without a list, the rows are all the sites in order.
struct SiteList {
  std::int64_t count;
  View<const std::int64_t*> listed = {};

  KOKKOS_INLINE_FUNCTION std::int64_t operator()(std::int64_t row) const {
    return listed.size() > 0 ? listed(row) : row;
  }
};

SiteList all_sites(const Spinors& field) { return {field.values.sites.domain.sites()}; }

void check_shape(const Spinors& field, const SiteList& sites, const View<const double**>& values) {
  const int reals = reals_per_spin * field.values.spins;
  require(field.sides == 1, "values are read and written for one right-hand side at a time");
  require(std::ssize(values) == sites.count * reals && values.extent_int(1) == reals,
          "the values of a spinor field need ", sites.count, " rows of ", reals);
}

/// If `values` is empty, the sites receive zeros.
void write_values(const Spinors& stored, const SiteList& sites, const View<const double**>& values) {
  const SpinorValues field = stored.values;
  Kokkos::parallel_for(
      "miniapp::covariant_derivative::write", RangePolicy(stored.space, 0, sites.count),
      KOKKOS_LAMBDA(std::int64_t row) {
        double reals[most_reals] = {};
        for (int i = 0; i < values.extent_int(1); ++i) reals[i] = values(row, i);
        field.write(field.sites.numbered(sites(row)), reals);
      });
}

void read_values(const Spinors& stored, const SiteList& sites, const View<double**>& values) {
  const SpinorValues field = stored.values;
  Kokkos::parallel_for(
      "miniapp::covariant_derivative::read", RangePolicy(stored.space, 0, sites.count),
      KOKKOS_LAMBDA(std::int64_t row) {
        double reals[most_reals] = {};
        field.read(field.sites.numbered(sites(row)), reals);
        for (int i = 0; i < values.extent_int(1); ++i) values(row, i) = reals[i];
      });
}

/// Losses records what storing has done to some links. Errors are relative, in the Frobenius norm.
struct Losses {
  double squared_errors = 0;
  double worst_error = 0;
  std::int64_t worst_link = 0;  ///< A link's number is 4 site + axis.
  double defect = 0;

  KOKKOS_INLINE_FUNCTION Losses& operator+=(const Losses& other) {
    squared_errors += other.squared_errors;
    defect = Kokkos::max(defect, other.defect);
    if (other.worst_error > worst_error ||
        (other.worst_error == worst_error && other.worst_link < worst_link)) {
      worst_error = other.worst_error;
      worst_link = other.worst_link;
    }
    return *this;
  }
};

template <class Real>
KOKKOS_INLINE_FUNCTION Losses losses_of(std::int64_t number, const Link<double>& given,
                                        const Link<Real>& kept) {
  double norm = 0, error = 0, defect = 0;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      norm += squared(given.at[i][j]);
      error += squared(Element<double>{kept.at[i][j].re, kept.at[i][j].im} - given.at[i][j]);
      Element<double> product{i == j ? -1.0 : 0.0, 0};
      for (int k = 0; k < 3; ++k) product = product + given.at[i][k] * conj(given.at[j][k]);
      defect = Kokkos::max(defect, squared(product));
    }
  }
  error = error == 0 ? 0 : error / norm;
  if (Kokkos::isnan(error)) error = Kokkos::Experimental::infinity_v<double>;
  return {error, Kokkos::sqrt(error), number, Kokkos::sqrt(defect)};
}

/// `store_one_link` stores a link at a site of a field, and loads it again as the operators will.
template <class T>
KOKKOS_INLINE_FUNCTION Losses store_one_link(std::int64_t number, const double* rows, int reals,
                                             std::byte* field, std::uint32_t site) {
  const auto link = Link<double>::from_rows(rows);
  if (reals == full_form) store_link<T, full_form>(rows, field, site);
  if (reals == two_row_form) store_link<T, two_row_form>(rows, field, site);
  if (reals == minimal_form) {
    double eight[minimal_form];
    to_eight_reals(link, eight);
    store_link<T, minimal_form>(eight, field, site);
  }
  return losses_of(number, link, load_link<T>(field, site, reals));
}

template <class T>
Losses store_links(const ExecutionSpace& space, const Links& links, std::int64_t first_site,
                   const View<double**>& given) {
  const Sites sites = links.sites;
  const int reals = links.reals;
  const View<std::byte**> bytes = links.bytes;
  Losses all;
  Kokkos::parallel_reduce(
      "miniapp::covariant_derivative::store_links", RangePolicy(space, 0, dimensions * given.extent(0)),
      KOKKOS_LAMBDA(std::int64_t item, Losses& losses) {
        const std::uint32_t site = sites.numbered(first_site + item / dimensions).index;
        losses += store_one_link<T>(dimensions * first_site + item, given.data() + full_form * item, reals,
                                    &bytes(item % dimensions, 0), site);
      },
      all);
  return all;
}

/// The result is what storing would do to links in the host's memory. None is kept.
template <class T>
Losses try_links(int reals, std::span<const double> given) {
  const auto try_some = [&](Range some) {
    constexpr int widest_piece = 16;  // A record's pieces are aligned to at most this many bytes.
    alignas(widest_piece) std::byte one_tile[link_tile<T> * full_form * sizeof(double)];
    Losses losses;
    for (auto link = some.begin; link < some.end; ++link)
      losses += store_one_link<T>(link, &given[full_form * link], reals, one_tile, 0);
    return losses;
  };
  return reduce_ranges(std::ssize(given) / full_form, Losses(), try_some,
                       [](Losses all, const Losses& more) { return all += more; });
}

/// The tolerances are QUDA's. A compressed link is rebuilt as if it were unitary, and 8 reals magnify the
/// difference.
double accuracy_of(Storage storage, int reals, double defect) {
  constexpr double largest_excused = 1e-5;  // Rounding to single precision leaves a defect of 5e-7.
  constexpr double double_tolerance = 1e-11, single_tolerance = 1e-4, half_tolerance = 1e-3;
  constexpr int two_row_magnification = 10, minimal_magnification = 100;
  const double rounding = storage == Storage::float64
                              ? double_tolerance
                              : (storage == Storage::float32 ? single_tolerance : half_tolerance);
  return rounding +
         (reals == full_form ? 0 : (reals == two_row_form ? two_row_magnification : minimal_magnification)) *
             std::min(defect, largest_excused);
}

bool are_acceptable(double worst_error, double squared_errors, const Coordinates& extents, double accuracy) {
  const double typical =
      std::sqrt(squared_errors / (dimensions * static_cast<double>(Domain{{}, extents}.sites())));
  // The worst link may exceed the accuracy by one factor, and the typical link must beat it by the other.
  constexpr int worst_allowance = 20, typical_margin = 3;
  return worst_error <= worst_allowance * accuracy && typical <= accuracy / typical_margin;
}

std::string name_of_link(const Sites& sites, std::int64_t number) {
  const Coordinates at = sites.in_lattice(sites.numbered(number / dimensions));
  return text("the ", "xyzt"[number % dimensions], " link of site (", at[0], ", ", at[1], ", ", at[2], ", ",
              at[3], ")");
}

[[noreturn]] void refuse_link(const std::string& name, Storage storage, int reals, double error) {
  const char* const remedy = reals == minimal_form   ? "; use 12 or 18 reals"
                             : reals == two_row_form ? "; a link that is not in SU(3) needs 18 reals"
                                                     : "; its elements are out of range";
  throw InputError(text(name, " cannot be rebuilt from ", reals, " reals in ", precision_name(storage),
                        " precision: its relative error is ", error, remedy));
}

/// Every rank comes to the same verdict, in the same words.
void judge(const Context& context, Links& links, const Losses& own) {
  Transport* const transport = context.communicator.transport.get();
  links.defect = largest_of_ranks(transport, own.defect);
  links.accuracy = accuracy_of(links.storage, links.reals, links.defect);

  const double squares = total_of_ranks(transport, own.squared_errors);
  const auto errors = values_of_ranks(transport, std::array{own.worst_error});
  const auto worst = std::ranges::max_element(errors);
  if (are_acceptable(*worst, squares, links.lattice.extents, links.accuracy)) return;

  const std::string name = links.sites.domain.sites() > 0 ? name_of_link(links.sites, own.worst_link) : "";
  refuse_link(texts_of_ranks(transport, name).at(worst - errors.begin()), links.storage, links.reals, *worst);
}

void check_form(int reals) {
  require(reals == full_form || reals == two_row_form || reals == minimal_form,
          "a link is stored as 18, 12 or 8 reals, not ", reals);
}

}  // namespace

}  // namespace miniapp::gauge

namespace miniapp {

SpinorField::SpinorField(const Context& context, const GaugeLattice& lattice, Storage storage, int spins,
                         int right_hand_sides) {
  const gauge::Sites sites = gauge::own_sites(context, lattice);
  gauge::check_spinors(sites, spins, right_hand_sides);
  const auto bytes =
      allocate<std::byte*>(context.space, "miniapp::covariant_derivative::spinors",
                           sites.records() * right_hand_sides * gauge::spinor_bytes(storage, spins));
  m_stored = std::make_shared<gauge::Spinors>(
      gauge::Spinors{context.space, lattice, bytes, {sites, storage, spins, bytes.data()}, right_hand_sides});
  // The zeros are written site by site, so that each host thread's pages are near it.
  for (int side = 0; side < right_hand_sides; ++side)
    gauge::write_values(right_hand_side(side).stored(), gauge::all_sites(*m_stored), {});
}

int SpinorField::right_hand_sides() const { return m_stored->sides; }

SpinorField SpinorField::right_hand_side(int number) const {
  require(number >= 0 && number < m_stored->sides, "the field has no right-hand side ", number);
  SpinorField one = *this;
  gauge::Spinors& side = *(one.m_stored = std::make_shared<gauge::Spinors>(*m_stored));
  const std::size_t size = side.bytes.size() / std::exchange(side.sides, 1);
  side.bytes = Kokkos::subview(side.bytes, std::pair(number * size, (number + 1) * size));
  side.values.data = side.bytes.data();
  return one;
}

void SpinorField::write(const View<const double**>& values) {
  gauge::check_shape(*m_stored, gauge::all_sites(*m_stored), values);
  gauge::write_values(*m_stored, gauge::all_sites(*m_stored), values);
}

void SpinorField::read(const View<double**>& values) const {
  gauge::check_shape(*m_stored, gauge::all_sites(*m_stored), values);
  gauge::read_values(*m_stored, gauge::all_sites(*m_stored), values);
}

void SpinorField::write_sites(const View<const std::int64_t*>& sites, const View<const double**>& values) {
  gauge::check_shape(*m_stored, {std::ssize(sites), sites}, values);
  gauge::write_values(*m_stored, {std::ssize(sites), sites}, values);
}

void SpinorField::read_sites(const View<const std::int64_t*>& sites, const View<double**>& values) const {
  gauge::check_shape(*m_stored, {std::ssize(sites), sites}, values);
  gauge::read_values(*m_stored, {std::ssize(sites), sites}, values);
}

View<std::byte*> SpinorField::bytes() const { return m_stored->bytes; }

GaugeField::GaugeField(const Context& context, const GaugeLattice& lattice, Storage storage, int reals,
                       const Source& source) {
  gauge::check_form(reals);
  m_stored = std::make_shared<gauge::Links>(
      gauge::Links{lattice, gauge::own_sites(context, lattice), storage, reals});
  gauge::Links& links = *m_stored;
  links.bytes = allocate<std::byte**>(
      context.space, "miniapp::covariant_derivative::links", gauge::dimensions,
      round_up(links.sites.records(), gauge::link_tile<float>) * reals * gauge::real_bytes(storage));

  const std::int64_t sites = links.sites.domain.sites(), step = std::min(sites, gauge::sites_at_a_time);
  constexpr int reals_per_site = gauge::dimensions * gauge::full_form;
  const auto buffer =
      allocate<double**>(context.space, "miniapp::covariant_derivative::given_links", step, reals_per_site);
  gauge::Losses losses;
  for (std::int64_t first = 0; first < sites; first += step) {
    const View<double**> given(buffer.data(), std::min(step, sites - first), reals_per_site);
    source(first, given);
    gauge::with_type(storage, [&](auto type) {
      losses += gauge::store_links<decltype(type)>(context.space, links, first, given);
    });
  }
  gauge::judge(context, links, losses);
}

void GaugeField::validate(const Coordinates& extents, Storage storage, int reals,
                          std::span<const double> links) {
  gauge::check_form(reals);
  const gauge::Sites sites(domain_of({extents}, 0, 1));
  const std::int64_t size = sites.domain.sites() * gauge::dimensions * gauge::full_form;
  require(std::ssize(links) == size, "the lattice's links need ", size, " reals, not ", links.size());
  gauge::Losses losses;
  gauge::with_type(storage, [&](auto type) { losses = gauge::try_links<decltype(type)>(reals, links); });
  const double accuracy = gauge::accuracy_of(storage, reals, losses.defect);
  if (!gauge::are_acceptable(losses.worst_error, losses.squared_errors, extents, accuracy))
    gauge::refuse_link(gauge::name_of_link(sites, losses.worst_link), storage, reals, losses.worst_error);
}

double GaugeField::defect() const { return m_stored->defect; }
double GaugeField::accuracy() const { return m_stored->accuracy; }

}  // namespace miniapp
