#include "dft/atomic_bands.hpp"

#include "core/kernel.hpp"
#include "dft/model.hpp"
#include "math/lattice.hpp"
#include "math/orbitals.hpp"
#include "math/wave_shares.hpp"

namespace miniapp::dft {

namespace {

/// The table's spacing and its end shape the spline, so they are part of the bands that stored answers
/// describe.
Species momentum_tables(const Species& orbitals, double largest) {
  constexpr double spacing = 0.05;
  constexpr int spare_points = 5;
  Species transformed = in_momentum_space(orbitals, spacing, largest);
  for (auto& function : transformed.functions)
    function.values.resize(static_cast<int>(largest / spacing) + spare_points);
  return transformed;
}

struct BandSource {
  Vector3 position;
  int species;
  int orbital;
  int l;
};

std::vector<BandSource> choose_orbitals(const Structure& structure, int bands) {
  std::vector<BandSource> all;
  for (const Atom& atom : structure.atoms) {
    int orbital = 0;
    for (const auto& function : structure.species[atom.species].functions) {
      for (int m = 0; m <= 2 * function.l; ++m)
        all.push_back({atom.position, atom.species, orbital++, function.l});
    }
  }
  require(bands <= std::ssize(all), bands, " bands cannot be made from ", all.size(), " orbitals");
  std::vector<BandSource> chosen(bands);
  for (int b = 0; b < bands; ++b) chosen[b] = all[b * all.size() / bands];
  return chosen;
}

}  // namespace

View<Kokkos::complex<double>**> atomic_bands(const ExecutionSpace& space, const Structure& structure,
                                             const PlaneWaves& waves, int bands, Range rows, Range columns) {
  std::vector<Vector3> vectors;
  vectors.reserve(columns.size());
  for (auto g = columns.begin; g < columns.end; ++g) vectors.push_back(waves.wave_vector(waves.miller()[g]));
  const double largest = largest_momentum(waves);
  std::vector<Species> species;
  species.reserve(structure.species.size());
  for (const Species& one : structure.species) species.push_back(momentum_tables(one, largest));

  const SpeciesTables store(space, species);
  const auto tables = store.tables;
  const auto momenta = upload(space, "miniapp::dft::momenta", vectors);
  const auto sources = upload(space, "miniapp::dft::band_sources", choose_orbitals(structure, bands));
  const auto out =
      allocate<Kokkos::complex<double>**>(space, "miniapp::dft::atomic_bands", rows.size(), columns.size());
  const double scale = 4 * pi / std::sqrt(volume(structure.cell));
  for_each_in_rows(
      "miniapp::dft::atomic_bands", space, rows.size(), out.extent_int(1),
      KOKKOS_LAMBDA(std::int64_t band, int g) {
        const BandSource& source = sources(rows.begin + band);
        const double q[3] = {momenta(g)[0], momenta(g)[1], momenta(g)[2]};
        double amplitude = 0;
        for_each_orbital<0>(tables(source.species), q, [&](int index, const Orbital<double>& orbital) {
          if (index == source.orbital) amplitude = scale * orbital.value;
        });
        const double phase = -dot(momenta(g), source.position) - source.l * pi / 2;
        out(band, g) =
            Kokkos::complex<double>(amplitude * Kokkos::cos(phase), amplitude * Kokkos::sin(phase));
      });
  space.fence("miniapp::dft::atomic_bands");
  return out;
}

}  // namespace miniapp::dft
