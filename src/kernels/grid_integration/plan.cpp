// The plan spells out each operation in steps, and feeds them the grid a batch of tiles at a time.

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "comm/collectives.hpp"
#include "kernels/grid_integration/detail/batches.hpp"
#include "kernels/grid_integration/native.hpp"
#include "math/lattice.hpp"
#include "math/structure.hpp"
#include "miniapp/grid_integration.hpp"
#include "miniapp/reduction.hpp"

namespace miniapp {

using namespace grid;
using Kokkos::Profiling::ScopedRegion;

namespace {

template <class Real>
std::unique_ptr<Steps<Real>> make_steps(const Context& context, Variant variant) {
  if constexpr (MINIAPP_HAS_NATIVE) {
    if (nearest_variant(variant, true) == Variant::native) {
      if (auto steps = make_native_steps<Real>(context)) return steps;
    }
  }
  return variant == Variant::parent ? make_parent_steps<Real>(context) : make_portable_steps<Real>(context);
}

/// The kernel adds one component of a batch's orbitals to a dense [orbital][point] array.
template <class Real>
struct Unpack {
  Tiles tiles;
  Batch<Real> batch;
  int panel;
  int component;
  const std::int64_t* first_orbital;
  double* out;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    const Tile& tile = tiles.tiles[batch.first_tile + item / tiles.points];
    const auto point = static_cast<int>(item % tiles.points);
    const std::int64_t index = tiles.field_index(tile, point);
    const Real* from = batch.orbitals[component] + batch.start(tiles, tile) +
                       point / panel * panel * tile.rows + point % panel;
    for (int row = 0; row < tile.rows && index >= 0; ++row) {
      const RowOwner owner = tiles.row_owners[tile.first_row + row];
      if (!has_patch(owner.patches, point / patch_points)) continue;
      const int atom = tiles.atoms[tile.first_atom + owner.tile_atom].atom;
      out[(first_orbital[atom] + owner.orbital) * point_count(tiles.grid) + index] += from[row * panel];
    }
  }
};

}  // namespace

template <class Real>
struct GridIntegration<Real>::State {
  State(const Context& given_context, const Structure& given_structure, GridShape shape,
        std::optional<GridPart> given_part, Variant wanted, bool cached)
      : context(given_part ? among({}, given_context) : given_context),
        structure(given_structure),
        grid(shape),
        cache_values(cached),
        part(std::move(given_part)),
        whole_layout(part ? PairLayout() : PairLayout(structure)),
        steps(make_steps<Real>(context, wanted)),
        reduction(context, wanted == Variant::parent ? wanted : Variant::best),
        stress_rows(allocate<double**>(context.space, "miniapp::grid_integration::stress_rows",
                                       structure.atoms.size(), ForceSums::stress_row)) {
    arrange();
  }

  const PairLayout& layout() const { return part ? part->layout() : whole_layout; }
  GridBox box() const { return part ? part->box() : GridBox{{}, grid}; }
  std::int64_t points() const { return point_count(box().extents); }

  void arrange() {
    const Arrangement& arrangement = steps->arrangement;
    context.space.fence("miniapp::grid_integration::arrange");
    store.reset();  // The old store goes first, so that two are never in memory.
    store = std::make_unique<TileStore>(
        context, structure, layout(), GridBlocks{grid, arrangement.tile_shape, box()},
        arrangement.fold && layout().sampling == Sampling::gamma, arrangement.patches_per_list);
    steps->tiles = store->view();
    batches.arrange(context.space, *store, *steps, cache_values);
  }

  double point_volume() const { return volume(structure.cell) / static_cast<double>(point_count(grid)); }

  void check_field(const Input& field, const char* name) const {
    require(std::cmp_equal(field.size(), points()), name, " has ", field.size(), " values for ", points(),
            " grid points");
  }
  /// The result says whether there is a meta-GGA term.
  bool check_potentials(const Input& v, const Input& w) const {
    check_field(v, "the potential");
    if (w.size() > 0) check_field(w, "the meta-GGA potential");
    return w.size() > 0;
  }
  void check_matrix(const Input& matrix) const {
    require(std::cmp_equal(matrix.size(), layout().size()), "the matrix has ", matrix.size(),
            " elements, but its layout has ", layout().size());
  }

  /// These parts are stored when a matrix is to multiply the given ones.
  unsigned stored_to_multiply(unsigned parts) const {
    return parts == values && steps->arrangement.values_on_chip ? 0 : parts;
  }

  /// The field receives the sum of D_ij p_i p_j, where p is the value or runs over the gradient's components.
  void contract(const Input& matrix, Parts parts, const Output& field) {
    check_matrix(matrix);
    check_field(field, "the density");
    Kokkos::deep_copy(context.space, field, 0);
    batches.for_each({stored_to_multiply(parts), 0}, [&](const Batch<Real>& batch) {
      steps->load_matrix(batch, matrix, true);
      for (int c = parts == values ? 0 : 1; c < (parts == values ? 1 : first_order_components); ++c) {
        steps->add_field(batch, c, matrix, field);
      }
    });
  }

  Context context;  ///< Its ranks share the tiles of the box, so with a part it has no others.
  Structure structure;
  GridShape grid;
  bool cache_values;
  std::optional<GridPart> part;
  PairLayout whole_layout;  ///< It is empty if there is a part.
  std::unique_ptr<Steps<Real>> steps;
  Reduction reduction;
  View<double**> stress_rows;
  std::unique_ptr<TileStore> store;
  Batches<Real> batches;
};

template <class Real>
GridIntegration<Real>::GridIntegration(const Context& context, const Structure& structure, GridShape grid,
                                       Variant variant, bool cache_values) {
  const ScopedRegion region("miniapp::grid_integration::set_up");
  validate(grid);
  m_state = std::make_shared<State>(context, structure, grid, std::nullopt, variant, cache_values);
}

template <class Real>
GridIntegration<Real>::GridIntegration(const Context& context, const Structure& structure,
                                       const GridPart& part, Variant variant, bool cache_values) {
  const ScopedRegion region("miniapp::grid_integration::set_up");
  validate(structure);
  require(part.layout().first_orbital == first_orbitals(structure),
          "the part was made for another structure");
  m_state = std::make_shared<State>(context, structure, part.grid(), part, variant, cache_values);
}

template <class Real>
const std::optional<GridPart>& GridIntegration<Real>::part() const {
  return m_state->part;
}

template <class Real>
Variant GridIntegration<Real>::variant() const {
  return m_state->steps->variant();
}

template <class Real>
const PairLayout& GridIntegration<Real>::layout() const {
  return m_state->layout();
}

template <class Real>
std::int64_t GridIntegration<Real>::cache_bytes() const {
  return m_state->batches.cache_bytes();
}

template <class Real>
double GridIntegration<Real>::count_products() {
  return m_state->store->count_products(m_state->context);
}

template <class Real>
void GridIntegration<Real>::move_atoms(const std::vector<Vector3>& positions) {
  const ScopedRegion region("miniapp::grid_integration::move_atoms");
  State& state = *m_state;
  Structure moved = state.structure;
  require(positions.size() == moved.atoms.size(), positions.size(), " positions for ", moved.atoms.size(),
          " atoms");
  for (std::size_t i = 0; i < positions.size(); ++i) moved.atoms[i].position = positions[i];
  if (auto& part = state.part) {
    part = part->moved_to(moved);
  } else {
    state.whole_layout = PairLayout(moved);
  }
  state.structure = std::move(moved);
  state.arrange();
}

template <class Real>
void GridIntegration<Real>::orbitals(const View<double**>& value_rows, const View<double***>& gradient_rows) {
  const ScopedRegion region("miniapp::grid_integration::orbitals");
  State& state = *m_state;
  const ExecutionSpace& space = state.context.space;
  const auto size = static_cast<std::size_t>(state.layout().first_orbital.back() * state.points());
  const unsigned parts = (value_rows.size() > 0 ? values : 0U) | (gradient_rows.size() > 0 ? gradients : 0U);
  require((value_rows.size() == 0 || value_rows.size() == size) &&
              (gradient_rows.size() == 0 || gradient_rows.size() == 3 * size),
          "values need a row of grid points for each orbital, and gradients three");
  if (parts == 0) return;

  Kokkos::deep_copy(space, value_rows, 0);
  Kokkos::deep_copy(space, gradient_rows, 0);
  const auto first_orbital =
      upload(space, "miniapp::grid_integration::first_orbital", state.layout().first_orbital);
  const Steps<Real>& steps = *state.steps;
  state.batches.for_each({parts, 0}, [&](const Batch<Real>& batch) {
    for (int c = (parts & values) != 0 ? 0 : 1; c < ((parts & gradients) != 0 ? first_order_components : 1);
         ++c) {
      double* out = c == 0 ? value_rows.data() : gradient_rows.data() + (c - 1) * size;
      const Unpack<Real> unpack{steps.tiles, batch, steps.arrangement.panel, c, first_orbital.data(), out};
      const std::int64_t items = std::int64_t{batch.tile_count} * steps.tiles.points;
      if (steps.arrangement.tile_per_thread) {
        for (std::int64_t item = 0; item < items; ++item) unpack(item);
      } else {
        Kokkos::parallel_for("miniapp::grid_integration::unpack", RangePolicy(space, 0, items), unpack);
      }
    }
  });
  space.fence("miniapp::grid_integration::orbitals");
}

template <class Real>
void GridIntegration<Real>::potential_matrix(const Input& v, const Output& matrix, const Input& w) {
  const ScopedRegion region("miniapp::grid_integration::potential_matrix");
  State& state = *m_state;
  const bool meta_gga = state.check_potentials(v, w);
  state.check_matrix(matrix);
  Kokkos::deep_copy(state.context.space, matrix, 0);
  const double scale = state.point_volume();
  state.batches.for_each({meta_gga ? values | gradients : values, 0}, [&](const Batch<Real>& batch) {
    for (int c = 0; c < (meta_gga ? first_order_components : 1); ++c) {
      state.steps->add_matrix(batch, c, {c == 0 ? v : w, scale}, matrix);
    }
  });
}

template <class Real>
void GridIntegration<Real>::density(const Input& matrix, const Output& rho) {
  const ScopedRegion region("miniapp::grid_integration::density");
  m_state->contract(matrix, values, rho);
}

template <class Real>
void GridIntegration<Real>::kinetic_density(const Input& matrix, const Output& t) {
  const ScopedRegion region("miniapp::grid_integration::kinetic_density");
  m_state->contract(matrix, gradients, t);
}

template <class Real>
void GridIntegration<Real>::force_stress(const Input& v, const Input& matrix, const View<double* [3]>& forces,
                                         const Output& stress, const Input& w) {
  const ScopedRegion region("miniapp::grid_integration::force_stress");
  State& state = *m_state;
  const bool meta_gga = state.check_potentials(v, w);
  state.check_matrix(matrix);
  require(forces.extent(0) == state.structure.atoms.size() && stress.size() == stress_components,
          "forces need a row per atom, and the stress 6 components");
  Kokkos::deep_copy(state.context.space, forces, 0);
  Kokkos::deep_copy(state.context.space, state.stress_rows, 0);

  const int components = meta_gga ? first_order_components : 1;
  const unsigned multiplied = meta_gga ? values | gradients : values;
  const unsigned derivatives = meta_gga ? gradients | hessians : gradients;
  const double scale = 2 * state.point_volume();
  const ForceSums sums{forces, state.stress_rows, -1 / volume(state.structure.cell)};
  const Needs needs{
      state.steps->arrangement.like_parent ? multiplied | derivatives : state.stored_to_multiply(multiplied),
      components};
  state.batches.for_each(needs, [&](const Batch<Real>& batch) {
    state.steps->load_matrix(batch, matrix, false);
    for (int c = 0; c < components; ++c) {
      state.steps->multiply(batch, c, matrix, {c == 0 ? v : w, scale});
    }
    state.steps->add_forces(batch, meta_gga, sums);
  });
  state.reduction.template column_sum<double>(state.stress_rows, stress);
}

template class GridIntegration<float>;
template class GridIntegration<double>;

}  // namespace miniapp
