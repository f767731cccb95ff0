// The portable variant on a CPU. A thread takes a tile through every step while it is in that core's cache.
//
// Orbitals are evaluated straight into the panels that the products read. That saves the packing that BLAS
// would do, lets the products stop at the diagonal, and keeps a threaded BLAS from being called by threads.

#include <mutex>

#include "grid_integration/steps.hpp"
#include "grid_integration/visitor.hpp"

namespace miniapp::grid {

namespace {

/// A block of a matrix product that stays in registers: Rows rows, each of Packs SIMD registers.
template <class Real, int Rows, int Packs>
struct RegisterBlock {
  using T = Pack<Real>;
  static constexpr int rows = Rows;
  static constexpr int columns = Packs * lanes<T>;
  T sum[Rows][Packs];

  KOKKOS_FORCEINLINE_FUNCTION RegisterBlock() {
    for_each([](T& value, int, int) { value = T(0); });
  }

  /// Calls visit(register, row, first column).
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(const Visit& visit) {
    MINIAPP_UNROLL
    for (int n = 0; n < Rows * Packs; ++n) visit(sum[n / Packs][n % Packs], n / Packs, n % Packs * lanes<T>);
  }

  /// Adds the sum over k of left(row, k) right[k][column].
  template <class Left>
  KOKKOS_FORCEINLINE_FUNCTION void add_products(int depth, const Left& left, const Real* right) {
    for (int k = 0; k < depth; ++k, right += columns) {
      for_each([&](T& value, int row, int column) { value += T(left(row, k)) * load<T>(right + column); });
    }
  }
};

template <class Real>
class HostSteps final : public Steps<Real> {
  using Steps<Real>::tiles;
  using T = Pack<Real>;
  static constexpr bool has_32_registers = sizeof(T) == 64;
  using PointBlock = RegisterBlock<Real, 6, has_32_registers ? 4 : 2>;  // orbitals by points
  using MatrixBlock = RegisterBlock<Real, has_32_registers ? 8 : 4, 3>;  // orbitals by orbitals
  static constexpr int panel = PointBlock::columns;
  static constexpr int most_points = 1024;

 public:
  explicit HostSteps(const Context& context) {
    this->arrangement = {.tile_shape = look_up_tile_shape(context, {4, 8, 8}, 64), .panel = panel, .fold = true,
                         .tile_per_thread = true, .like_parent = false, .batch_bytes = 0};
  }

  void evaluate(const Batch<Real>& batch, unsigned parts) override {
    with_parts(parts, [&](auto stored) { this->template evaluate_tile<decltype(stored)::value>(batch); });
  }

  void add_matrix(const Batch<Real>& batch, int component, Weights weights, double* matrix) override {
    const Tile& tile = tiles.tiles[batch.first_tile];
    const Real* orbitals = batch.orbitals[component];
    Real weight[most_points];
    for (int point = 0; point < tiles.points; ++point) weight[point] = static_cast<Real>(weights(tiles, tile, point));

    // The product is formed a strip of columns at a time, and stored transposed: the sparse matrix's order.
    const int stride = round_up(tile.rows, dense_padding);
    alignas(64) Real strip[most_points * MatrixBlock::columns];
    for (int j = 0; j < tile.rows; j += MatrixBlock::columns) {
      const int width = std::min(MatrixBlock::columns, tile.rows - j);
      for (int point = 0; point < tiles.points; ++point) {
        const Real* from = orbitals + place<panel>(tile, j, point);
        for (int n = 0; n < MatrixBlock::columns; ++n) strip[point * MatrixBlock::columns + n] = n < width ? weight[point] * from[n * panel] : 0;
      }
      for (int i = 0; i < j + width; i += MatrixBlock::rows) {
        const int height = std::min(MatrixBlock::rows, j + width - i);
        int offset[MatrixBlock::rows];
        for (int n = 0; n < MatrixBlock::rows; ++n) offset[n] = std::min(n, height - 1) * panel;
        MatrixBlock block;
        for (int point = 0; point < tiles.points; point += panel) {
          const Real* left = orbitals + place<panel>(tile, i, point);
          block.add_products(panel, [&](int row, int k) { return left[offset[row] + k]; }, strip + point * MatrixBlock::columns);
        }
        block.for_each([&](const T& value, int row, int column) {
          if (row < height && column < width) store(value, batch.dense + (i + row) * stride + j + column);
        });
      }
    }
    scatter(tile, batch.dense, stride, matrix);
  }

  void load_matrix(const Batch<Real>& batch, const double* matrix, bool triangle) override {
    const Tile& tile = tiles.tiles[batch.first_tile];
    const int stride = round_up(tile.rows, dense_padding);
    for_each_block(tile, [](const Visitor&) { return 0; }, [&](const Visitor& early, const Visitor& late, std::int64_t block) {
      const bool diagonal = &early == &late;
      const double factor = triangle && !diagonal ? 2 : 1;
      for (int i = 0; i < early.orbitals; ++i) {
        for (int j = 0; j < late.orbitals; ++j) {
          const auto element = static_cast<Real>(block < 0 ? 0 : factor * matrix[block + i * late.orbitals + j]);
          batch.dense[(early.row + i) * stride + late.row + j] = element;
          if (!triangle) batch.dense[(late.row + j) * stride + early.row + i] = element;
        }
      }
    });
    if (!triangle) return;
    // Here the triangle is the upper one, which is the sparse matrix's order. Complete it within the atoms'
    // own blocks, and clear what a register block reads to its left.
    for (int i = 0; i < tile.rows; ++i) {
      const RowOwner owner = tiles.row_owners[tile.first_row + i];
      Real* row = batch.dense + i * stride;
      for (int j = i + 1; j < i - owner.orbital + owner.orbitals; ++j) row[j] *= 2;
      std::fill(row + i - i % PointBlock::rows, row + i, 0);
    }
  }

  void add_field(const Batch<Real>& batch, int component, const double* /*matrix*/, double* field) override {
    const Tile& tile = tiles.tiles[batch.first_tile];
    for (int point = 0; point < tiles.points; point += panel) {
      const Real* orbitals = batch.orbitals[component] + place<panel>(tile, 0, point);
      alignas(64) double totals[panel] = {};
      for (int i = 0; i < tile.rows; i += PointBlock::rows) {
        alignas(64) Real sums[panel] = {};
        multiply_rows(tile, batch.dense, orbitals, i, i, [&](const T& value, int row, int column) {
          store(load<T>(sums + column) + value * load<T>(orbitals + row * panel + column), sums + column);
        });
        for (int n = 0; n < panel; ++n) totals[n] += sums[n];
      }
      for (int n = 0; n < panel; ++n) {
        if (const std::int64_t index = tiles.field_index(tile, point + n); index >= 0) field[index] += totals[n];
      }
    }
  }

  void multiply(const Batch<Real>& batch, int component, const double* /*matrix*/, Weights weights) override {
    const Tile& tile = tiles.tiles[batch.first_tile];
    for (int point = 0; point < tiles.points; point += panel) {
      const int start = place<panel>(tile, 0, point);
      alignas(64) Real weight[panel];
      for (int n = 0; n < panel; ++n) weight[n] = static_cast<Real>(weights(tiles, tile, point + n));
      Real* products = batch.products[component] + start;
      for (int i = 0; i < tile.rows; i += PointBlock::rows) {
        multiply_rows(tile, batch.dense, batch.orbitals[component] + start, i, 0, [&](const T& value, int row, int column) {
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
  void evaluate_tile(const Batch<Real>& batch) const {
    const Tile& tile = tiles.tiles[batch.first_tile];
    for (int v = 0; v < tile.visitors; ++v) {
      const Visitor visitor = tiles.visitors[tile.first_visitor + v];
      const SpeciesTable species = tiles.species[visitor.species];
      for (int point = 0; point < tiles.points; point += lanes<Pack<double>>) {
        evaluate_visitor<Stored, panel, Pack<double>>(tiles, batch, tile, visitor, species, point);
      }
    }
  }

  template <bool MetaGga>
  void add_tile_forces(const Batch<Real>& batch, const ForceSums& sums) const {
    const Tile& tile = tiles.tiles[batch.first_tile];
    for (int v = 0; v < tile.visitors; ++v) {
      const Visitor visitor = tiles.visitors[tile.first_visitor + v];
      const SpeciesTable species = tiles.species[visitor.species];
      Pack<double> totals[force_components];
      for (auto& total : totals) total = Pack<double>(0);
      for (int point = 0; point < tiles.points; point += lanes<Pack<double>>) {
        add_visitor_forces<MetaGga, panel>(tiles, batch, tile, visitor, species, point, totals);
      }
      for (int k = 0; k < force_components; ++k) sums.add(visitor.atom, k, sum_of_lanes(totals[k]));
    }
  }

  /// Multiplies a block of rows of the dense matrix, from column `from` on, into one panel of orbitals.
  template <class Use>
  KOKKOS_FORCEINLINE_FUNCTION static void multiply_rows(const Tile& tile, const Real* dense, const Real* orbitals,
                                                        int first_row, int from, const Use& use) {
    const Real* left[PointBlock::rows];
    for (int n = 0; n < PointBlock::rows; ++n) {
      left[n] = dense + std::min(first_row + n, tile.rows - 1) * round_up(tile.rows, dense_padding) + from;
    }
    PointBlock block;
    block.add_products(tile.rows - from, [&](int row, int k) { return left[row][k]; }, orbitals + from * panel);
    block.for_each([&](const T& value, int row, int column) {
      if (first_row + row < tile.rows) use(value, first_row + row, column);
    });
  }

  /// Calls visit(early, late, block) for each pair of visitors, holding what guard(early) returns meanwhile.
  template <class Guard, class Visit>
  void for_each_block(const Tile& tile, const Guard& guard, const Visit& visit) const {
    const Visitor* visitors = tiles.visitors + tile.first_visitor;
    for (int early = 0; early < tile.visitors; ++early) {
      [[maybe_unused]] const auto held = guard(visitors[early]);
      for (int late = early; late < tile.visitors; ++late) visit(visitors[early], visitors[late], tiles.block(tile, early, late));
    }
  }

  /// Adds the upper triangle of a dense matrix to the sparse one. A lock for each atom's row of blocks costs far
  /// less than an atomic add for each element.
  void scatter(const Tile& tile, const Real* dense, int stride, double* matrix) {
    const auto lock = [&](const Visitor& early) { return std::lock_guard(m_locks[early.atom % m_locks.size()].mutex); };
    for_each_block(tile, lock, [&](const Visitor& early, const Visitor& late, std::int64_t block) {
      const Real* from = dense + early.row * stride + late.row;
      for (int i = 0; i < early.orbitals && block >= 0; ++i) {
        double* to = matrix + block + i * late.orbitals;
        const int mirrored = &early == &late ? i : 0;
        for (int j = 0; j < mirrored; ++j) to[j] += from[j * stride + i];
        for (int j = mirrored; j < late.orbitals; ++j) to[j] += from[i * stride + j];
      }
    });
  }

  struct alignas(64) Lock {
    std::mutex mutex;
  };
  std::vector<Lock> m_locks = std::vector<Lock>(4096);
};

}  // namespace

template <class Real>
std::unique_ptr<Steps<Real>> make_portable_steps(const Context& context) {
  return std::make_unique<HostSteps<Real>>(context);
}

template std::unique_ptr<Steps<float>> make_portable_steps(const Context&);
template std::unique_ptr<Steps<double>> make_portable_steps(const Context&);

}  // namespace miniapp::grid
