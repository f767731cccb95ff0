// The shifts and the Laplacian are held to their definitions, evaluated site by site.

#include <miniapp/covariant_derivative.hpp>
#include <miniapp/gauge_lattice.hpp>

#include "support.hpp"

namespace released::covariant_derivative {

using miniapp::Context;
using miniapp::Coordinates;
using miniapp::CovariantShift;
using miniapp::Domain;
using miniapp::GaugeField;
using miniapp::GaugeLaplacian;
using miniapp::GaugeLattice;
using miniapp::InputError;
using miniapp::SpinorField;
using miniapp::Storage;

constexpr int axes = 4, time_axis = 3, directions = 2 * axes, colours = 3;
/// A link is stored whole, as two of its rows, or as the fewest reals that describe it.
constexpr int whole_link = 18, two_rows = 12, fewest_reals = 8;
constexpr Coordinates extents{4, 2, 4, 6};
constexpr int sites = extents[0] * extents[1] * extents[2] * extents[3];

static_assert(std::is_same_v<Coordinates, std::array<int, 4>>);
static_assert(CovariantShift::adjoint(1) == 5 && CovariantShift::adjoint(7) == 3);
static_assert(GaugeLattice{}.extents[0] == 0 && !GaugeLattice{}.antiperiodic &&
              !GaugeLattice{}.exchange_with_self);

/// A link is -i times the unitary Fourier matrix, times three phases whose product is 1. That is in SU(3).
Complex link(std::int64_t site, int axis, int row, int column) {
  const double phase = (column - 1) * (0.1 * static_cast<double>(site) + axis);
  return std::polar(1 / std::sqrt(3.0), 2 * pi * row * column / colours - pi / 2 + phase);
}

Complex spinor(int site, int spin, int colour) {
  return std::polar(1.0 + colour, 0.7 * site * (spin + 1) + colour);
}

GaugeField::Source links_times(double factor) {
  return [factor](std::int64_t first_site, const View<double**>& rows) {
    Numbers values;
    for (std::int64_t site = first_site; site < first_site + rows.extent_int(0); ++site) {
      for (int axis = 0; axis < axes; ++axis) {
        for (int element = 0; element < colours * colours; ++element)
          append(values, factor * link(site, axis, element / colours, element % colours));
      }
    }
    fill(rows, values);
  };
}

/// Gives a field's numbers, from element(site, spin, colour).
template <class Element>
Numbers tabulate(int spins, const Element& element) {
  Numbers values;
  for (int site = 0; site < sites; ++site) {
    for (int i = 0; i < spins * colours; ++i) append(values, element(site, i / colours, i % colours));
  }
  return values;
}

Complex shifted(bool antiperiodic, int direction, int site, int spin, int colour) {
  const int axis = direction % axes;
  const bool forward = direction < axes;
  int stride = 1;
  for (int a = 0; a < axis; ++a) stride *= extents[a];
  const int here = site / stride % extents[axis];
  const int there = here + (forward ? 1 : -1);
  const int wrapped = (there + extents[axis]) % extents[axis];
  const int neighbour = site + (wrapped - here) * stride;
  Complex sum = 0;
  for (int c = 0; c < colours; ++c) {
    const Complex u = forward ? link(site, axis, colour, c) : std::conj(link(neighbour, axis, c, colour));
    sum += u * spinor(neighbour, spin, c);
  }
  return antiperiodic && axis == time_axis && wrapped != there ? -sum : sum;
}

struct Answers {
  Numbers in, laplacian;
  std::array<Numbers, directions> shifts;

  Answers(const GaugeLattice& lattice, int spins) : in(tabulate(spins, spinor)), laplacian(in) {
    for (double& value : laplacian) value *= -directions;
    for (int direction = 0; direction < directions; ++direction) {
      shifts[direction] = tabulate(spins, [&](int site, int spin, int colour) {
        return shifted(lattice.antiperiodic, direction, site, spin, colour);
      });
      for (std::size_t i = 0; i < in.size(); ++i) laplacian[i] += shifts[direction][i];
    }
  }
};

double tolerance_of(Storage storage) {
  constexpr double sixteen_bits = 5e-3;
  switch (storage) {
    case Storage::float64: return 2 * rounding<double>;
    case Storage::float32: return 2 * rounding<float>;
    case Storage::fixed16: return sixteen_bits;
  }
  return 0;
}

void check_operators(const GaugeLattice& lattice, int spins, const Answers& answers, Storage storage,
                     int reals) {
  const std::string form = "covariant derivative, storage " + std::to_string(static_cast<int>(storage)) +
                           ", " + std::to_string(reals) + " reals, " + std::to_string(spins) + " spins, ";
  subject = form + "fields";
  const Context context;
  const double tolerance = tolerance_of(storage);
  const GaugeField links(context, lattice, storage, reals, links_times(1));
  expect(links.defect() < rounding<double>, "links in SU(3) have no defect");
  expect(links.accuracy() > 0 && links.accuracy() <= tolerance, "the accuracy suits the storage");

  const auto rows = upload<double**>(answers.in, sites, spins * colours * 2);
  const auto values_of = [&](const SpinorField& field) {
    field.read(rows);
    return numbers_of(rows);
  };
  SpinorField in(context, lattice, storage, spins), out(context, lattice, storage, spins);
  SpinorField copy = in;
  copy.write(rows);
  expect_near(values_of(out), Numbers(answers.in.size()), 0, "a new field");
  expect_near(values_of(in), answers.in, tolerance, "a field that was written through a copy");

  const miniapp::gauge::Spinors& stored_spinors = in.stored();
  const miniapp::gauge::Links& stored_links = links.stored();
  expect(&stored_spinors == &copy.stored() && &stored_spinors != &out.stored(), "copies share their spinors");
  expect(&stored_links == &GaugeField(links).stored(), "copies share their links");

  const auto check = [&](CovariantShift shift, GaugeLaplacian laplacian) {
    for (int direction = 0; direction < directions; ++direction) {
      shift.apply(direction, in, out);
      expect_near(values_of(out), answers.shifts[direction], tolerance, "shift " + std::to_string(direction));
    }
    laplacian.apply(in, out);
    expect_near(values_of(out), answers.laplacian, tolerance, "the Laplacian");
    expect(laplacian.variant() == shift.variant() || laplacian.variant() == Variant::portable,
           "the Laplacian's variant is " + name_of(laplacian.variant()));
    expect_throw<InputError>([&] { shift.apply(0, in, copy); }, "a shift in place");
    return shift.variant();
  };
  for (const Variant variant : all_variants) {
    subject = form + name_of(variant);
    expect_variant(variant, check({context, links, spins, variant}, {context, links, spins, variant}));
  }
  subject = form + "by default";
  expect_variant(Variant::best, check({context, links, spins}, {context, links, spins}));
}

void check_defect() {
  constexpr double factor = 1.001;
  const Context context;
  const GaugeLattice lattice{extents};
  const GaugeField links(context, lattice, Storage::float64, whole_link, links_times(factor));
  expect_near({links.defect()}, {factor * factor - 1}, rounding<double>, "the defect of scaled links");
  expect_throw<InputError>(
      [&] { GaugeField(context, lattice, Storage::float64, two_rows, links_times(factor)); },
      "compressing links that are not unitary");
}

void check_domains() {
  expect(Domain{}.sites() == 0, "the default domain is empty");
  expect(Domain{{1, 2, 3, 4}, {512, 512, 512, 512}}.sites() == std::int64_t{1} << 36, "sites may pass 2^32");

  const GaugeLattice lattice{extents};
  const Domain all{.origin = {}, .extents = extents}, alone = miniapp::domain_of(lattice, 0, 1);
  expect(alone.origin == all.origin && alone.extents == all.extents, "one rank owns the lattice");
  const Domain first = miniapp::domain_of(lattice, 0, 2), second = miniapp::domain_of(lattice, 1, 2);
  expect(first.sites() == sites / 2 && second.sites() == sites / 2 && first.origin != second.origin,
         "two ranks own a half each");
  expect_throw<InputError>([] { miniapp::domain_of({{4, 4, 3, 4}}, 0, 1); }, "an odd extent");
}

}  // namespace released::covariant_derivative

void released::check_covariant_derivative() {
  using namespace covariant_derivative;
  subject = "covariant derivative";
  check_domains();
  check_defect();
  const GaugeLattice periodic{extents, false, false};
  const GaugeLattice with_halos{.extents = extents, .antiperiodic = true, .exchange_with_self = true};
  for (const GaugeLattice& lattice : {periodic, with_halos}) {
    for (const int spins : {1, 4}) {
      const Answers answers(lattice, spins);
      for (const Storage storage : {Storage::float64, Storage::float32, Storage::fixed16}) {
        for (const int reals : {whole_link, two_rows, fewest_reals})
          check_operators(lattice, spins, answers, storage, reals);
      }
    }
  }
}
