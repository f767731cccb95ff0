// The bands are linear combinations of atomic orbitals, and H = T + B d B^T + V, where B holds the overlaps
// of the orbitals with the projectors, and d their strengths. Only V goes through the grid.

#include "dft/basis.hpp"
#include "dft/integral.hpp"
#include "dft/subspace.hpp"
#include "dft/two_centre.hpp"
#include "math/pair_elements.hpp"
#include "math/structure.hpp"
#include "miniapp/grid_integration.hpp"

namespace miniapp::dft {

namespace {

using Place = std::array<int, 2>;
using Operator = TwoCentreTerms::Operator;

/// The result holds the row and column of each element of a block-sparse matrix.
std::vector<Place> places_of(const PairLayout& layout) {
  std::vector<Place> places(layout.size());
  for_each_element(layout, {0, atom_count(layout)}, [&](std::int64_t n, std::int64_t i, std::int64_t j, int) {
    places[n] = {static_cast<int>(i), static_cast<int>(j)};
  });
  return places;
}

void add_blocks(const ExecutionSpace& space, const View<Place*>& places, const View<double*>& blocks,
                const Matrix& dense) {
  Kokkos::parallel_for(
      "miniapp::dft::add_blocks", RangePolicy(space, 0, places.size()),
      KOKKOS_LAMBDA(std::int64_t n) { dense(places(n)[0], places(n)[1]) += blocks(n); });
}

void take_blocks(const ExecutionSpace& space, const View<Place*>& places, const Matrix& dense,
                 const View<double*>& blocks) {
  Kokkos::parallel_for(
      "miniapp::dft::take_blocks", RangePolicy(space, 0, places.size()),
      KOKKOS_LAMBDA(std::int64_t n) { blocks(n) = dense(places(n)[0], places(n)[1]); });
}

class OrbitalBasis final : public Basis {
 public:
  OrbitalBasis(const Context& context, const Model& model, const ModelShells& shells, Variant variant,
               Measure measure)
      : m_context(context),
        m_model(model),
        m_measure(std::move(measure)),
        m_order(first_orbitals(model.structure).back()),
        m_variant(variant),
        m_caches(variant != Variant::parent &&
                 caches_orbitals(static_cast<double>(m_order), static_cast<double>(point_count(model.grid)))),
        m_solver(space()),
        m_overlap(space(), shells.orbitals, shells.orbitals, Operator::overlap),
        m_kinetic(space(), shells.orbitals, shells.orbitals, Operator::kinetic),
        m_projection(space(), shells.orbitals, shells.projectors, Operator::overlap),
        m_strengths(upload(space(), "miniapp::dft::strengths", model.projector_strengths())),
        m_s(matrix("overlap", m_order, m_order)),
        m_bare(matrix("bare_hamiltonian", m_order, m_order)),
        m_vectors(matrix("vectors", m_order, m_order)),
        m_d(matrix("density_matrix", m_order, m_order)),
        m_bd(matrix("projections", m_order, std::ssize(m_strengths))) {}

  Variant variant() const override { return m_grid->variant(); }
  std::int64_t cache_bytes() const override { return m_grid->cache_bytes(); }

  void place_atoms() override {
    m_measure("grid_set_up", [&] {
      plan_grid();
      m_places = upload(space(), "miniapp::dft::places", places_of(m_grid->layout()));
      m_blocks = allocate<double*>(space(), "miniapp::dft::blocks", m_places.size());
    });
    m_measure("two_centre", [&] {
      for (TwoCentre* integrals : {&m_overlap, &m_kinetic, &m_projection})
        integrals->place_atoms(m_model.structure);
      m_overlap.evaluate(m_s);
      m_kinetic.evaluate(m_bare);
      if (m_bd.size() == 0) return;
      const Matrix b = matrix("projections", m_order, std::ssize(m_strengths));
      m_projection.evaluate(b);
      scale(space(), b, m_strengths, false, m_bd);
      multiply(m_context, 1, m_bd, transposed(b), 1, m_bare);
      space().fence("miniapp::dft::two_centre");
    });
  }

  Eigenvalues solve(const Field& v, const Effort& /*effort*/) override {
    m_measure("potential_matrix", [&] {
      m_grid->potential_matrix(v, m_blocks);
      sum_over_ranks(m_context, m_blocks);
    });
    m_measure("eigensolver", [&] {
      Kokkos::deep_copy(space(), m_vectors, m_bare);
      Kokkos::deep_copy(space(), m_d, m_s);
      add_blocks(space(), m_places, m_blocks, m_vectors);
      m_eigenvalues = lowest_states(m_context, m_solver, m_vectors, m_d, m_model.bands);
    });
    require(!m_eigenvalues.empty(), "the orbitals are linearly dependent: their overlap matrix is singular");
    return {m_eigenvalues};
  }

  void density(const View<double*>& occupations, const Field& rho) override {
    m_measure("density_matrix", [&] {
      weigh_by_occupation(space(), occupied(), occupations, occupied());
      multiply(m_context, 2, transposed(occupied()), occupied(), 0, m_d);
      take_blocks(space(), m_places, m_d, m_blocks);
    });
    m_measure("density", [&] {
      m_grid->density(m_blocks, rho);
      sum_over_ranks(m_context, rho);
    });
  }

  double bare_energy() override { return dot_product(space(), flat(m_d), flat(m_bare)); }

  void add_derivatives(const Field& v, const Field& rho, Derivatives& derivatives) override {
    const auto forces = allocate<Vector3*>(space(), "miniapp::dft::forces", m_model.structure.atoms.size());
    const View<double* [3]> components(forces.data()->data(), forces.size());
    constexpr int stress_components = 6;
    const auto stress = allocate<double*>(space(), "miniapp::dft::stress", stress_components);
    m_measure("force_stress", [&] {
      m_grid->force_stress(v, m_blocks, components, stress);
      sum_over_ranks(m_context, components);
      sum_over_ranks(m_context, stress);
    });
    derivatives.add_positions(download(space(), forces), -1);
    derivatives.add_strain(download(space(), stress), -volume(m_model.structure.cell));
    // The potential's terms keep the number of electrons under strain, but orbitals keep their height.
    derivatives.add_dilation(integral(space(), m_model.structure.cell, rho, v));
    m_measure("two_centre", [&] {
      m_kinetic.add_derivatives(m_d, derivatives);
      const Matrix projected = matrix("projected_density", m_order, std::ssize(m_strengths));
      multiply(m_context, 2, m_d, m_bd, 0, projected);
      m_projection.add_derivatives(projected, derivatives);

      const Matrix weighted = matrix("weighted_vectors", m_model.occupied(), m_order);
      const Matrix energies = matrix("energy_density_matrix", m_order, m_order);
      scale(space(), occupied(), upload(space(), "miniapp::dft::eigenvalues", m_eigenvalues), true, weighted);
      multiply(m_context, -2, transposed(occupied()), weighted, 0, energies);
      m_overlap.add_derivatives(energies, derivatives);
    });
  }

 private:
  const ExecutionSpace& space() const { return m_context.space; }
  Matrix matrix(const std::string& name, std::int64_t rows, std::int64_t columns) const {
    return allocate<double**>(space(), "miniapp::dft::" + name, rows, columns);
  }
  Matrix occupied() const { return rows_of(m_vectors, 0, m_model.occupied()); }

  /// A plan can move its atoms, but a new cell needs a new plan.
  void plan_grid() {
    const Structure& structure = m_model.structure;
    if (std::exchange(m_planned_cell, structure.cell) == structure.cell)
      return m_grid->move_atoms(positions_of(structure));
    m_grid.reset();
    m_grid =
        std::make_unique<GridIntegration<double>>(m_context, structure, m_model.grid, m_variant, m_caches);
  }

  Context m_context;
  const Model& m_model;
  Measure m_measure;
  std::int64_t m_order;
  Variant m_variant;
  bool m_caches;
  std::unique_ptr<GridIntegration<double>> m_grid;
  Cell m_planned_cell = {};
  backend::Eigensolver m_solver;
  TwoCentre m_overlap, m_kinetic, m_projection;
  View<double*> m_strengths;
  Matrix m_s, m_bare;
  Matrix m_vectors;  ///< It holds H, and then a row for each eigenvector, which `density` weighs.
  Matrix m_d;        ///< It holds S for the eigensolver to overwrite, and then the density matrix.
  Matrix m_bd;
  View<Place*> m_places;
  View<double*> m_blocks;  ///< These are the blocks of V, and then of the density matrix.
  std::vector<double> m_eigenvalues;
};

}  // namespace

std::unique_ptr<Basis> make_orbital_basis(const Context& context, const Model& model, Variant variant,
                                          const Measure& measure) {
  return std::make_unique<OrbitalBasis>(context, model, ModelShells(model), variant, measure);
}

}  // namespace miniapp::dft
