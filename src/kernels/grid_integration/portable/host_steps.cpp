// In the portable variant on a CPU, a thread takes a tile through every step while it is in that core's
// cache.
//
// Orbitals are evaluated straight into the panels that the products read. That saves the packing that BLAS
// would do, lets the products stop at the diagonal, and keeps a threaded BLAS from being called by threads.

#include <mutex>
#include <span>

#include "backends/unroll.hpp"
#include "kernels/grid_integration/detail/steps.hpp"
#include "kernels/grid_integration/detail/tile_atom.hpp"

namespace miniapp::grid {

namespace {

constexpr int cache_line_bytes = 64;

/// This block of a matrix product stays in registers. It has Rows rows, each of Packs SIMD registers.
template <class Real, int Rows, int Packs>
struct RegisterBlock {
  using T = Pack<Real>;
  static constexpr int rows = Rows;
  static constexpr int columns = Packs * lanes<T>;
  T sum[Rows][Packs];

  KOKKOS_FORCEINLINE_FUNCTION RegisterBlock() {
    for_each([](T& value, int, int) { value = T(0); });
  }

  /// `for_each` calls visit(register, row, first column).
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(const Visit& visit) {
    MINIAPP_UNROLL
    for (int n = 0; n < Rows * Packs; ++n) visit(sum[n / Packs][n % Packs], n / Packs, n % Packs * lanes<T>);
  }

  /// Each element gains left(row) right[column].
  template <class Left>
  KOKKOS_FORCEINLINE_FUNCTION void add_product(const Left& left, const Real* right) {
    for_each([&](T& value, int row, int column) { value += T(left(row)) * load<T>(right + column); });
  }
};

template <class Real>
class HostSteps final : public Steps<Real> {
  using Steps<Real>::tiles;
  using T = Pack<Real>;
  static constexpr std::size_t avx512_bytes = 64;
  static constexpr bool has_32_registers = sizeof(T) == avx512_bytes;
  // The blocks are sized to fit the registers. The first is orbitals by points, and the second is orbitals by
  // orbitals.
  using PointBlock = RegisterBlock<Real, 6, has_32_registers ? 4 : 2>;
  using MatrixBlock = RegisterBlock<Real, has_32_registers ? 8 : 6, has_32_registers ? 3 : 2>;
  static constexpr int panel = PointBlock::columns;
  static constexpr int lock_count = 4096;

 public:
  explicit HostSteps(const Context& context) {
    constexpr GridShape default_tile{4, 8, 8};
    constexpr int point_multiple = 64;  // The widest panel has this many points.
    this->arrangement = {.tile_shape = look_up_tile_shape(context, default_tile, point_multiple),
                         .panel = panel,
                         .fold = true,
                         .tile_per_thread = true,
                         .like_parent = false,
                         .batch_bytes = 0};
  }

  Variant variant() const override { return Variant::portable; }

  void evaluate(const Batch<Real>& batch, unsigned parts) override {
    with_parts(parts, [&](auto stored) { this->template evaluate_tile<decltype(stored)::value>(batch); });
  }

  void add_matrix(const Batch<Real>& batch, int component, Weights weights, Out matrix) override {
    const Tile& tile = tiles.tiles[batch.first_tile];
    const Real* orbitals = batch.orbitals[component];
    Real weight[most_tile_points];
    for (int point = 0; point < tiles.points; ++point)
      weight[point] = static_cast<Real>(weights(tiles, tile, point));

    // The upper triangle is formed a strip of columns at a time. The narrow strip is first, where it is
    // short.
    const int stride = round_up(tile.rows, dense_padding);
    alignas(cache_line_bytes) Real strip[most_tile_points * MatrixBlock::columns];
    for (int j = 0, width = (tile.rows - 1) % MatrixBlock::columns + 1; j < tile.rows;
         j += width, width = MatrixBlock::columns) {
      for (int point = 0; point < tiles.points; ++point) {
        const Real* from = orbitals + place<panel>(tile, j, point);
        Real* to = strip + point * MatrixBlock::columns;
        if (width < MatrixBlock::columns) {
          for (int n = 0; n < MatrixBlock::columns; ++n)
            to[n] = n < width ? weight[point] * from[n * panel] : 0;
          continue;
        }
        for (int n = 0; n < width; n += lanes<T>)
          store(T(weight[point]) * generate<T>([&](int lane) { return from[(n + lane) * panel]; }), to + n);
      }
      for (int i = 0; i < j + width; i += MatrixBlock::rows) {
        const int height = std::min(MatrixBlock::rows, j + width - i);
        int offset[MatrixBlock::rows];
        for (int n = 0; n < MatrixBlock::rows; ++n) offset[n] = std::min(n, height - 1) * panel;
        MatrixBlock block;
        for (int point = 0; point < tiles.points; point += panel) {
          const Real* left = orbitals + place<panel>(tile, i, point);
          for (int k = 0; k < panel; ++k)
            block.add_product([&](int row) { return left[offset[row] + k]; },
                              strip + (point + k) * MatrixBlock::columns);
        }
        block.for_each([&](const T& value, int row, int column) {
          if (row < height && column < width) store(value, batch.dense + (i + row) * stride + j + column);
        });
      }
    }
    scatter(tile, batch.dense, stride, matrix.data());
  }

  void load_matrix(const Batch<Real>& batch, In matrix, bool triangle) override {
    const Tile& tile = tiles.tiles[batch.first_tile];
    const int stride = round_up(tile.rows, dense_padding);
    const auto no_guard = [](const TileAtom&) { return 0; };
    for_each_block(tile, no_guard, [&](const TileAtom& early, const TileAtom& late, std::int64_t block) {
      const double* __restrict__ from = matrix.data() + std::max<std::int64_t>(block, 0);
      const int width = late.orbitals;
      const auto fill = [&](int i_step, int j_step, Real* __restrict__ to, double factor) {
        for (int i = 0; i < early.orbitals; ++i) {
          for (int j = 0; j < width; ++j)
            to[i * i_step + j * j_step] = static_cast<Real>(block < 0 ? 0 : factor * from[i * width + j]);
        }
      };
      fill(stride, 1, batch.dense + early.row * stride + late.row, triangle && &early != &late ? 2 : 1);
      if (!triangle) fill(1, stride, batch.dense + late.row * stride + early.row, 1);
    });
    if (!triangle) return;
    // Here the triangle is the upper one, which is the sparse matrix's order. The loop completes it within
    // the atoms' own blocks, and clears the rest.
    for (int i = 0; i < tile.rows; ++i) {
      const RowOwner owner = tiles.row_owners[tile.first_row + i];
      Real* row = batch.dense + i * stride;
      for (int j = i + 1; j < i - owner.orbital + owner.orbitals; ++j) row[j] *= 2;
      std::fill(row, row + i, 0);
    }
  }

  void add_field(const Batch<Real>& batch, int component, In /*matrix*/, Out field) override {
    const Tile& tile = tiles.tiles[batch.first_tile];
    std::vector<int> rows;
    for (int point = 0; point < tiles.points; point += panel) {
      const Real* orbitals = batch.orbitals[component] + place<panel>(tile, 0, point);
      alignas(cache_line_bytes) double totals[panel] = {};
      find_rows(tile, point, rows);
      for (std::size_t first = 0; first < rows.size(); first += PointBlock::rows) {
        alignas(cache_line_bytes) Real sums[panel] = {};
        multiply_rows(
            tile, batch.dense, orbitals, rows, first, first, [&](const T& value, int row, int column) {
              store(load<T>(sums + column) + value * load<T>(orbitals + row * panel + column), sums + column);
            });
        for (int n = 0; n < panel; ++n) totals[n] += sums[n];
      }
      for (int n = 0; n < panel; ++n) {
        if (const std::int64_t index = tiles.field_index(tile, point + n); index >= 0)
          field[index] += totals[n];
      }
    }
  }

  void multiply(const Batch<Real>& batch, int component, In /*matrix*/, Weights weights) override {
    const Tile& tile = tiles.tiles[batch.first_tile];
    std::vector<int> rows;
    for (int point = 0; point < tiles.points; point += panel) {
      const int start = place<panel>(tile, 0, point);
      alignas(cache_line_bytes) Real weight[panel];
      for (int n = 0; n < panel; ++n) weight[n] = static_cast<Real>(weights(tiles, tile, point + n));
      Real* products = batch.products[component] + start;
      find_rows(tile, point, rows);  // `add_forces` reads no other rows.
      for (std::size_t first = 0; first < rows.size(); first += PointBlock::rows) {
        multiply_rows(tile, batch.dense, batch.orbitals[component] + start, rows, first, 0,
                      [&](const T& value, int row, int column) {
                        store(value * load<T>(weight + column), products + row * panel + column);
                      });
      }
    }
  }

  void add_forces(const Batch<Real>& batch, bool meta_gga, const ForceSums& sums) override {
    meta_gga ? add_tile_forces<true>(batch, sums) : add_tile_forces<false>(batch, sums);
  }

 private:
  template <unsigned Stored>
  [[gnu::flatten]] void evaluate_tile(const Batch<Real>& batch) const {
    const Tile& tile = tiles.tiles[batch.first_tile];
    for (int v = 0; v < tile.atoms; ++v) {
      const TileAtom tile_atom = tiles.atoms[tile.first_atom + v];
      const SpeciesTable species = tiles.species[tile_atom.species];
      for (int point = 0; point < tiles.points; point += lanes<Pack<double>>) {
        evaluate_atom<Stored, panel, Pack<double>>(tiles, batch, tile, tile_atom, species, point);
      }
    }
  }

  template <bool MetaGga>
  [[gnu::flatten]] void add_tile_forces(const Batch<Real>& batch, const ForceSums& sums) const {
    const Tile& tile = tiles.tiles[batch.first_tile];
    for (int v = 0; v < tile.atoms; ++v) {
      const TileAtom tile_atom = tiles.atoms[tile.first_atom + v];
      const SpeciesTable species = tiles.species[tile_atom.species];
      Pack<double> totals[force_components];
      for (auto& total : totals) total = Pack<double>(0);
      for (int point = 0; point < tiles.points; point += lanes<Pack<double>>) {
        add_atom_forces<MetaGga, panel>(tiles, batch, tile, tile_atom, species, point, totals);
      }
      for (int k = 0; k < force_components; ++k) sums.add(tile_atom.atom, k, sum_of_lanes(totals[k]));
    }
  }

  /// `rows` receives the rows of the atoms that reach one panel of points. The other rows are zero there.
  void find_rows(const Tile& tile, int first_point, std::vector<int>& rows) const {
    rows.clear();
    rows.reserve(tile.rows);
    for (const TileAtom& tile_atom : std::span(tiles.atoms + tile.first_atom, tile.atoms)) {
      Pack<double> nearest(std::numeric_limits<double>::max());
      for (int image = 0; image < tile_atom.images; ++image) {
        for (int point = first_point; point < first_point + panel; point += lanes<Pack<double>>) {
          Pack<double> d[3];
          tiles.displacement(tile_atom.first_image + image, point, d);
          nearest = Kokkos::min(nearest, dot(d, d));
        }
      }
      if (all_at_most(Pack<double>(tiles.species[tile_atom.species].cutoff_squared * (1 + cutoff_margin)),
                      nearest))
        continue;
      for (int n = 0; n < tile_atom.orbitals; ++n) rows.push_back(tile_atom.row + n);
    }
  }

  /// `multiply_rows` multiplies a block of the listed rows of the dense matrix into one panel of orbitals,
  /// using the listed columns from `from` on.
  template <class Use>
  KOKKOS_FORCEINLINE_FUNCTION static void multiply_rows(const Tile& tile, const Real* dense,
                                                        const Real* orbitals, std::span<const int> rows,
                                                        std::size_t first, std::size_t from, const Use& use) {
    const Real* left[PointBlock::rows];
    for (int n = 0; n < PointBlock::rows; ++n) {
      left[n] = dense + rows[std::min(first + n, rows.size() - 1)] * round_up(tile.rows, dense_padding);
    }
    PointBlock block;
    for (const int k : rows.subspan(from))
      block.add_product([&](int row) { return left[row][k]; }, orbitals + k * panel);
    block.for_each([&](const T& value, int row, int column) {
      if (first + row < rows.size()) use(value, rows[first + row], column);
    });
  }

  /// `for_each_block` calls visit(early, late, block) for each pair of atoms, and meanwhile holds what
  /// guard(early) returns.
  template <class Guard, class Visit>
  void for_each_block(const Tile& tile, const Guard& guard, const Visit& visit) const {
    const TileAtom* atoms = tiles.atoms + tile.first_atom;
    for (int early = 0; early < tile.atoms; ++early) {
      [[maybe_unused]] const auto held = guard(atoms[early]);
      for (int late = early; late < tile.atoms; ++late)
        visit(atoms[early], atoms[late], tiles.block(tile, early, late));
    }
  }

  /// `scatter` adds the upper triangle of a dense matrix to the sparse one. A lock for each atom's row of
  /// blocks costs far less than an atomic add for each element.
  void scatter(const Tile& tile, const Real* dense, int stride, double* matrix) {
    const auto lock = [&](const TileAtom& early) {
      return std::lock_guard(m_locks[early.atom % m_locks.size()].mutex);
    };
    for_each_block(tile, lock, [&](const TileAtom& early, const TileAtom& late, std::int64_t block) {
      const Real* from = dense + early.row * stride + late.row;
      for (int i = 0; i < early.orbitals && block >= 0; ++i) {
        double* to = matrix + block + i * late.orbitals;
        const int mirrored = &early == &late ? i : 0;
        for (int j = 0; j < mirrored; ++j) to[j] += from[j * stride + i];
        for (int j = mirrored; j < late.orbitals; ++j) to[j] += from[i * stride + j];
      }
    });
  }

  struct alignas(cache_line_bytes) Lock {
    std::mutex mutex;
  };
  std::vector<Lock> m_locks = std::vector<Lock>(lock_count);
};

}  // namespace

template <class Real>
std::unique_ptr<Steps<Real>> make_portable_steps(const Context& context) {
  return std::make_unique<HostSteps<Real>>(context);
}

template std::unique_ptr<Steps<float>> make_portable_steps(const Context&);
template std::unique_ptr<Steps<double>> make_portable_steps(const Context&);

}  // namespace miniapp::grid
