// The portable variant does its dense products on a GPU here. A tile's rows are padded at the front, where
// the atoms that reach fewest points are, so that whatever a team can leave out is its first rows.

#include "kernels/grid_integration/portable/team_product.hpp"

namespace miniapp::grid {

namespace {

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Two<Real> two_or_zeros(bool present, const Real* from) {
  return present ? *reinterpret_cast<const Two<Real>*>(from) : Two<Real>{};
}

/// A team integrates one square of the upper triangle of a tile's matrix.
template <class Real>
struct Integrate {
  using Product = TeamProduct<Real, team_rows>;

  Tiles tiles;
  Batch<Real> batch;
  const Real* orbitals;
  Weights weights;
  double* matrix;

  KOKKOS_FUNCTION int squares() const { return square_count(batch.most_rows, team_rows); }

  void launch(const ExecutionSpace& space) const {
    const std::size_t scratch = scratch_bytes<Real>(tiles.points) + scratch_bytes<Patches>(team_rows);
    Kokkos::parallel_for("miniapp::grid_integration::portable::integrate",
                         Product::policy(space, std::int64_t{batch.tile_count} * squares(), scratch), *this);
  }

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Tile tile = tiles.tiles[batch.first_tile + team.league_rank() / squares()];
    const Corner corner = square_of(tile, team.league_rank() % squares(), team_rows);
    const int top = corner.top, left = corner.left;
    if (top + team_rows <= 0) return;

    Product product(team);
    const int thread = team.team_rank();
    Real* weight = take_scratch<Real>(team, tiles.points);
    auto* patches = take_scratch<Patches>(team, team_rows);
    for (int point = thread; point < tiles.points; point += team_rows)
      weight[point] = static_cast<Real>(weights(tiles, tile, point));
    patches[thread] = tiles.owner(tile, top + thread).patches;

    // A thread fetches two points of one row in each group.
    const int own_row = thread / (team_depth / 2), own_k = thread % (team_depth / 2) * 2;
    unsigned own_patches[row_groups];
    for (int n = 0; n < row_groups; ++n)
      own_patches[n] = patches_in_square(tiles, tile, corner, n * row_group + own_row);
    team.team_barrier();
    // Four bits for each patch count the leading groups of rows that are zero there.
    constexpr int count_bits = 4;
    std::uint64_t zero_groups = 0;
    unsigned reached = 0;
    for (int group = 0; group < row_groups; ++group) {
      for (int row = 0; row < row_group; ++row) reached |= patches[group * row_group + row];
      for (int patch = 0; patch < tiles.points / patch_points; ++patch)
        zero_groups += static_cast<std::uint64_t>(!has_patch(reached, patch)) << count_bits * patch;
    }

    const Real* start = orbitals + batch.start(tiles, tile);
    Two<Real> fetched[2][row_groups];
    const auto fetch = [&](int step) {
      const int point = step * team_depth + own_k;
      const Real* from[] = {start + place<device_panel>(tile, top + own_row, point),
                            start + place<device_panel>(tile, left + own_row, point)};
      const unsigned bit = 1U << step / (patch_points / team_depth);
      MINIAPP_UNROLL
      for (int n = 0; n < 2 * row_groups; ++n) {
        fetched[n % 2][n / 2] = two_or_zeros((own_patches[n / 2] & bit << n % 2 * column_bits) != 0,
                                             from[n % 2] + n / 2 * row_group * device_panel);
      }
    };
    const auto put = [&](int step, const auto& stage) {
      const Real own_weights[] = {weight[step * team_depth + own_k], weight[step * team_depth + own_k + 1]};
      MINIAPP_UNROLL
      for (int n = 0; n < 2 * row_groups; ++n) {
        const int k = own_k + n % 2, entry = (n / 2 * row_group + own_row) / 2;
        stage.left(k)[entry].value[own_row % 2] = fetched[0][n / 2].value[n % 2];
        stage.right(k)[entry].value[own_row % 2] = fetched[1][n / 2].value[n % 2] * own_weights[n % 2];
      }
    };
    product.clear();
    product.run(0, tiles.points / team_depth, fetch, put, [&](int step, const auto& stage) {
      const auto first_group = static_cast<int>(
          (zero_groups >> step / (patch_points / team_depth) * count_bits) % (1 << count_bits));
      top == left ? product.template add<true>(stage, first_group)
                  : product.template add<false>(stage, first_group);
    });
    tiles.add_elements<Product::side, Product::side>(
        matrix, tile, [&](int r, int c) { return double{product.sum[r][c]}; },
        [&](int r) { return top + product.row(r); }, [&](int c) { return left + product.column(c); });
  }
};

constexpr int patches_per_list = 2;

/// A team multiplies the matrix into the orbitals that reach two patches, a strip of rows at a time. With
/// `ToField`, it sums the lower triangle's product against the orbitals.
template <bool ToField, class Real>
struct ApplyMatrix {
  static constexpr int points = patches_per_list * patch_points;
  using Product = TeamProduct<Real, points>;
  static constexpr int window = 2 * points;     ///< Scratch memory describes this many of the listed rows.
  static constexpr int shares = row_group / 2;  ///< This many threads have a part of each point's sum.

  Tiles tiles;
  Batch<Real> batch;
  const Real* orbitals;
  Weights weights;
  Real* products;
  double* field;

  struct alignas(std::uint64_t) ListedRow {
    unsigned dense_start;
    std::uint16_t number;
    Patches patches;
  };

  /// These belong to one team.
  struct Work {
    const Team& team;
    Tile tile;
    RowList list;
    int first_point;
    std::int64_t start;
    ListedRow* rows;
    double* per_point;  ///< They are the field's sums, as [share][point], or else the weights.
  };

  void launch(const ExecutionSpace& space) const {
    const std::size_t scratch = scratch_bytes<ListedRow>(window) + scratch_bytes<double>(shares * points);
    Kokkos::parallel_for("miniapp::grid_integration::portable::apply_matrix",
                         Product::policy(space, std::int64_t{batch.tile_count} * tiles.lists, scratch),
                         *this);
  }

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int t = batch.first_tile + team.league_rank() / tiles.lists,
              list = team.league_rank() % tiles.lists;
    Product product(team);
    auto* rows = take_scratch<ListedRow>(team, window);
    const Work work{team,
                    tiles.tiles[t],
                    tiles.row_list(t, list),
                    list * points,
                    batch.start(tiles, tiles.tiles[t]),
                    rows,
                    take_scratch<double>(team, shares * points)};
    const int thread = team.team_rank(), point = work.first_point + thread;
    for (int share = 0; share < (ToField ? shares : 1); ++share)
      work.per_point[share * points + thread] = ToField ? 0 : weights(tiles, work.tile, point);

    for (int top = work.list.size - team_rows; top + team_rows > 0; top -= team_rows) {
      product.clear();
      const int depth = ToField ? top + team_rows : work.list.size;
      for (int end = depth; end > 0; end -= window) multiply(work, product, top, end - window);
      finish_strip(work, product, top);
    }
    if constexpr (ToField) {
      team.team_barrier();
      double total = 0;
      for (int share = 0; share < shares; ++share) total += work.per_point[share * points + thread];
      if (const std::int64_t index = tiles.field_index(work.tile, point); index >= 0)
        field[index] += 2 * total;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION int dense_row(const Work& work, int index) const {
    return index < 0 ? 0 : tiles.dense_rows[work.tile.first_row + work.list.rows[index]];
  }

  KOKKOS_FORCEINLINE_FUNCTION ListedRow listed(const Work& work, int index) const {
    if (index < 0) return {};
    const std::uint16_t number = work.list.rows[index];
    return {static_cast<unsigned>(dense_row(work, index) * batch.dense_rows), number,
            tiles.owner(work.tile, number).patches};
  }

  /// The product gains the terms of one window of the listed rows, which starts at `first`.
  KOKKOS_FORCEINLINE_FUNCTION void multiply(const Work& work, Product& product, int top, int first) const {
    const int thread = work.team.team_rank();
    for (int n = thread; n < window; n += points) work.rows[n] = listed(work, first + n);
    // A thread fetches one row's elements, and two points' orbitals, for half of a stage.
    constexpr int loads = team_depth / 2;
    const int own = thread % team_rows, own_k = thread / team_rows * loads;
    const int i = top + own, point = work.first_point + 2 * own;
    const Real* column = batch.dense + dense_row(work, i);
    const Real* at_point = orbitals + work.start + place<device_panel>(work.tile, 0, point);
    work.team.team_barrier();

    Real elements[loads];
    Two<Real> values[loads];
    const auto fetch = [&](int step) {
      MINIAPP_UNROLL
      for (int n = 0; n < loads; ++n) {
        const int k = step * team_depth + own_k + n;
        const ListedRow other = work.rows[k];
        elements[n] = !ToField || first + k <= i ? column[other.dense_start] : 0;
        values[n] = two_or_zeros(has_patch(other.patches, point / patch_points),
                                 at_point + other.number * unsigned{device_panel});
      }
    };
    const auto put = [&](int /*step*/, const auto& stage) {
      MINIAPP_UNROLL
      for (int n = 0; n < loads; ++n) {
        stage.left(own_k + n)[own / 2].value[own % 2] = elements[n];
        stage.right(own_k + n)[own] = values[n];
      }
    };
    product.run(Kokkos::max(-first, 0) / team_depth, window / team_depth, fetch, put,
                [&](int step, const auto& stage) {
                  const int first_row = ToField ? Kokkos::max(first + step * team_depth, 0) : 0;
                  product.template add<false>(stage, Kokkos::max(first_row - top, 0) / row_group);
                });
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish_strip(const Work& work, const Product& product, int top) const {
    ListedRow rows[Product::side];
    for (int r = 0; r < Product::side; ++r) rows[r] = listed(work, top + product.row(r));
    MINIAPP_UNROLL
    for (int c = 0; c < Product::side; c += 2) {
      const int point = work.first_point + product.column(c);
      double* per_point = work.per_point + (ToField ? product.down * points : 0) + product.column(c);
      Two<Real> both{};
      if (!ToField) both = {{static_cast<Real>(per_point[0]), static_cast<Real>(per_point[1])}};
      MINIAPP_UNROLL
      for (int r = 0; r < Product::side; ++r) {
        const bool present = has_patch(rows[r].patches, point / patch_points);
        const std::int64_t at = work.start + place<device_panel>(work.tile, rows[r].number, point);
        if constexpr (ToField) {
          const Two<Real> values = two_or_zeros(present, orbitals + at);
          for (int n = 0; n < 2; ++n) both.value[n] += product.sum[r][c + n] * values.value[n];
        } else if (present) {
          *reinterpret_cast<Two<Real>*>(products + at) = {
              {both.value[0] * product.sum[r][c], both.value[1] * product.sum[r][c + 1]}};
        }
      }
      for (int n = 0; n < 2 && ToField; ++n) per_point[n] += both.value[n];
    }
  }
};

template <class Real>
class PortableSteps final : public DeviceSteps<Real> {
  using DeviceSteps<Real>::tiles;

 public:
  explicit PortableSteps(const Context& context) : DeviceSteps<Real>(context, patches_per_list) {}

  Variant variant() const override { return Variant::portable; }

  void add_matrix(const Batch<Real>& batch, int component, Weights weights, Out matrix) override {
    Integrate<Real>{tiles, batch, batch.orbitals[component], weights, matrix.data()}.launch(this->space());
  }
  void add_field(const Batch<Real>& batch, int component, In /*matrix*/, Out field) override {
    ApplyMatrix<true, Real>{tiles, batch, batch.orbitals[component], {}, nullptr, field.data()}.launch(
        this->space());
  }
  void multiply(const Batch<Real>& batch, int component, In /*matrix*/, Weights weights) override {
    ApplyMatrix<false, Real>{tiles,  batch, batch.orbitals[component], weights, batch.products[component],
                             nullptr}
        .launch(this->space());
  }
};

}  // namespace

template <class Real>
std::unique_ptr<Steps<Real>> make_portable_steps(const Context& context) {
  return std::make_unique<PortableSteps<Real>>(context);
}

template std::unique_ptr<Steps<float>> make_portable_steps(const Context&);
template std::unique_ptr<Steps<double>> make_portable_steps(const Context&);

}  // namespace miniapp::grid
