// The bands are linear combinations of atomic orbitals, and H = T + B d B^T + V, where B holds the overlaps
// of the orbitals with the projectors, and d their strengths. Only V goes through the grid.

#include "dft/basis.hpp"
#include "dft/orbital_routes.hpp"
#include "dft/scaling.hpp"
#include "dft/two_centre.hpp"
#include "math/structure.hpp"
#include "miniapp/grid_integration.hpp"

namespace miniapp::dft {

namespace {

using Operator = TwoCentreTerms::Operator;

bool caches(const Model& model, Variant variant) {
  return variant != Variant::parent &&
         caches_orbitals(static_cast<double>(first_orbitals(model.structure).back()),
                         static_cast<double>(point_count(model.grid)));
}

class OrbitalBasis final : public Basis {
 public:
  OrbitalBasis(const Context& context, const Model& model, const ModelShells& shells, Variant variant,
               Measure measure)
      : m_slab{context, model.grid},
        m_model(model),
        m_measure(std::move(measure)),
        m_order(static_cast<int>(first_orbitals(model.structure).back())),
        m_variant(variant),
        m_caches(caches(model, variant)),
        m_dense(context, m_order, m_order),
        m_overlap(space(), shells.orbitals, shells.orbitals, Operator::overlap),
        m_kinetic(space(), shells.orbitals, shells.orbitals, Operator::kinetic),
        m_projection(space(), shells.orbitals, shells.projectors, Operator::overlap),
        m_strengths(model.projector_strengths()),
        m_s(matrix("overlap", m_order, m_order)),
        m_bare(matrix("bare_hamiltonian", m_order, m_order)),
        m_vectors(matrix("vectors", m_order, m_order)),
        m_d(matrix("density_matrix", m_order, m_order)),
        m_bd(matrix("projections", m_order, static_cast<int>(m_strengths.size()))) {}

  const Slab& slab() const override { return m_slab; }
  Variant variant() const override { return m_grid->variant(); }
  std::int64_t cache_bytes() const override { return m_grid->cache_bytes(); }

  void place_atoms() override {
    m_measure("grid_set_up", [&] {
      plan_grid();
      m_to_blocks.reset();
      m_to_blocks = route_to_blocks(m_slab.context, part(), m_dense.grid());
      m_blocks = allocate<double*>(space(), "miniapp::dft::blocks", part().layout().size());
    });
    m_measure("two_centre", [&] {
      for (TwoCentre* integrals : {&m_overlap, &m_kinetic, &m_projection})
        integrals->place_atoms(m_model.structure, m_dense.rows(), m_dense.columns());
      m_overlap.evaluate(m_s.own);
      m_kinetic.evaluate(m_bare.own);
      if (m_strengths.empty()) return;
      const CyclicMatrix b = matrix("projections", m_order, m_bd.columns);
      m_projection.evaluate(b.own);
      scale(space(), b.own, own_factors(m_dense.columns(), m_strengths), false, m_bd.own);
      m_dense.multiply(1, m_bd, transposed(b), 1, m_bare);
      space().fence("miniapp::dft::two_centre");
    });
    bool independent = false;
    m_measure("factor_overlap", [&] { independent = m_dense.factor(m_s); });
    require(independent, "the orbitals are linearly dependent: their overlap matrix is singular");
  }

  Eigenvalues solve(const Field& v, const Effort& /*effort*/) override {
    m_measure("potential_matrix", [&] {
      m_grid->potential_matrix(in_box(v), m_blocks);
      part().add_to_owners(m_blocks);
    });
    m_measure("eigensolver", [&] {
      Kokkos::deep_copy(space(), m_vectors.own, m_bare.own);
      m_to_blocks->add_to_owners(m_blocks, flat(m_vectors.own));
      m_eigenvalues = m_dense.lowest_states(m_vectors, m_s, m_model.bands);
    });
    return {m_eigenvalues};
  }

  void density(const std::vector<double>& occupations, const Field& rho) override {
    m_measure("density_matrix", [&] {
      scale(space(), occupied().own, own_factors(m_dense.rows(), band_weights(occupations)), true,
            occupied().own);
      m_dense.multiply(2, transposed(occupied()), occupied(), 0, m_d);
      m_to_blocks->copy_from_owners(flat(m_d.own), m_blocks);
    });
    m_measure("density", [&] {
      part().copy_from_owners(m_blocks);
      m_grid->density(m_blocks, m_to_box ? m_box : rho);
      if (!m_to_box) return;
      Kokkos::deep_copy(space(), rho, 0);
      m_to_box->add_to_owners(m_box, rho);
    });
  }

  double bare_energy() override {
    return total_of_ranks(m_slab.context, dot_product(space(), flat(m_d.own), flat(m_bare.own)));
  }

  void add_derivatives(const Field& v, const Field& rho, Derivatives& derivatives) override {
    const auto forces = allocate<Vector3*>(space(), "miniapp::dft::forces", m_model.structure.atoms.size());
    const View<double* [3]> components(forces.data()->data(), forces.size());
    constexpr int stress_components = 6;
    const auto stress = allocate<double*>(space(), "miniapp::dft::stress", stress_components);
    m_measure("force_stress", [&] { m_grid->force_stress(in_box(v), m_blocks, components, stress); });
    derivatives.add_positions(download(space(), forces), -1);
    derivatives.add_strain(download(space(), stress), -volume(m_model.structure.cell));
    // The potential's terms keep the number of electrons under strain, but orbitals keep their height.
    derivatives.add_dilation(own_integral(m_slab, m_model.structure.cell, rho, v));
    m_measure("two_centre", [&] {
      m_kinetic.add_derivatives(m_d.own, derivatives);
      const CyclicMatrix projected = matrix("projected_density", m_order, m_bd.columns);
      m_dense.multiply(2, m_d, m_bd, 0, projected);
      m_projection.add_derivatives(projected.own, derivatives);

      const CyclicMatrix weighted = matrix("weighted_vectors", m_model.occupied(), m_order);
      const CyclicMatrix energies = matrix("energy_density_matrix", m_order, m_order);
      scale(space(), occupied().own, own_factors(m_dense.rows(), m_eigenvalues), true, weighted.own);
      m_dense.multiply(-2, transposed(occupied()), weighted, 0, energies);
      m_overlap.add_derivatives(energies.own, derivatives);
    });
  }

 private:
  const ExecutionSpace& space() const { return m_slab.space(); }
  const GridPart& part() const { return m_grid->part().value(); }
  CyclicMatrix matrix(const std::string& name, int rows, int columns) const {
    return m_dense.allocate("miniapp::dft::" + name, rows, columns);
  }
  CyclicMatrix occupied() const { return m_dense.within(m_vectors, m_model.occupied(), m_order); }

  /// There is a factor for each row or column, and the result has those of the rank's own.
  View<double*> own_factors(Cyclic own, const std::vector<double>& factors) const {
    std::vector<double> some(own.count(static_cast<int>(factors.size())));
    for (int n = 0; n < std::ssize(some); ++n) some[n] = factors[own.index(n)];
    return upload(space(), "miniapp::dft::factors", some);
  }

  Field in_box(const Field& field) const {
    if (!m_to_box) return field;
    m_to_box->copy_from_owners(field, m_box);
    return m_box;
  }

  /// A plan can move its atoms, but a new cell needs a new plan. The boxes stay as they were first chosen.
  void plan_grid() {
    const Structure& structure = m_model.structure;
    if (std::exchange(m_planned_cell, structure.cell) == structure.cell)
      return m_grid->move_atoms(positions_of(structure));
    const GridPart next =
        m_grid ? part().moved_to(structure) : GridPart(m_slab.context, structure, m_model.grid);
    if (!m_grid && m_slab.context.communicator.size > 1) {
      m_to_box = route_to_box(m_slab, next.box());
      m_box = allocate<double*>(space(), "miniapp::dft::field_in_box", point_count(next.box().extents));
    }
    m_grid.reset();
    m_grid = std::make_unique<GridIntegration<double>>(m_slab.context, structure, next, m_variant, m_caches);
  }

  Slab m_slab;
  const Model& m_model;
  Measure m_measure;
  int m_order;
  Variant m_variant;
  bool m_caches;
  std::unique_ptr<GridIntegration<double>> m_grid;
  Cell m_planned_cell = {};
  CyclicAlgebra m_dense;
  TwoCentre m_overlap, m_kinetic, m_projection;
  std::vector<double> m_strengths;
  CyclicMatrix m_s;  ///< It holds the Cholesky factor of S.
  CyclicMatrix m_bare;
  CyclicMatrix m_vectors;  ///< It holds H, and then a row for each eigenvector, which `density` weighs.
  CyclicMatrix m_d;
  CyclicMatrix m_bd;
  View<double*> m_blocks;  ///< These are the blocks of V, and then of the density matrix.
  std::optional<Redistribution> m_to_blocks;
  std::optional<Redistribution> m_to_box;  ///< A rank that is alone has none, since its slab is its box.
  Field m_box;
  std::vector<double> m_eigenvalues;
};

}  // namespace

std::unique_ptr<Basis> make_orbital_basis(const Context& context, const Model& model, Variant variant,
                                          const Measure& measure) {
  return std::make_unique<OrbitalBasis>(context, model, ModelShells(model), variant, measure);
}

KernelTrial try_orbital_kernels(const Context& context, const Model& model, Variant variant) {
  const GridPart part(context, model.structure, model.grid);
  GridIntegration<double> plan(context, model.structure, part, variant, caches(model, variant));
  const auto field =
      zeros<double*>(context.space, "miniapp::dft::trial_field", point_count(part.box().extents));
  const auto blocks = allocate<double*>(context.space, "miniapp::dft::trial_blocks", part.layout().size());
  return {plan.variant(), [=]() mutable {
            plan.potential_matrix(field, blocks);
            plan.density(blocks, field);
          }};
}

}  // namespace miniapp::dft
