#pragma once

#include <functional>

#include "core/threads.hpp"
#include "kernels/grid_integration/detail/steps.hpp"

namespace miniapp::grid {

/// An operation needs these working arrays.
struct Needs {
  unsigned parts;
  int products;
};

/// The tiles go in batches that fit a workspace of fixed size, so memory does not grow with the grid.
template <class Real>
class Batches {
 public:
  /// `arrange` keeps references to the store and the steps until it is called again.
  void arrange(const ExecutionSpace& space, const TileStore& store, Steps<Real>& steps, bool cache_values) {
    m_space = space;
    m_store = &store;
    m_steps = &steps;
    const bool per_thread = steps.arrangement.tile_per_thread;
    const Needs most = adjusted({values | gradients | (per_thread ? 0U : hessians), first_order_components});
    std::int64_t largest_tile = 0;
    for (int t = 0; t < store.count(); ++t) largest_tile = std::max(largest_tile, elements(most, t, t + 1));
    const std::int64_t budget = steps.arrangement.batch_bytes / std::int64_t{sizeof(Real)};
    constexpr int alignment = 64;  // in elements
    m_capacity =
        round_up(std::max(largest_tile, std::min(budget, elements(most, 0, store.count()))), alignment);
    const std::int64_t dense_rows = std::ranges::max(store.regions(), {}, &Region::rows).rows;
    const std::size_t size = m_capacity * (per_thread ? space.concurrency() : 1) + dense_rows * dense_rows;
    if (m_workspace.size() < size) {
      m_workspace = {};
      m_workspace = allocate<Real*>(space, "miniapp::grid_integration::workspace", size);
    }

    m_cache = {};
    m_cache_filled = false;
    if (!cache_values) return;
    m_cache = allocate<Real*>(space, "miniapp::grid_integration::cache",
                              store.list().back().first_row * steps.tiles.points);
    for_each({values, 0}, [](const Batch<Real>&) {});
    m_cache_filled = true;
  }

  std::int64_t cache_bytes() const { return static_cast<std::int64_t>(m_cache.size() * sizeof(Real)); }

  /// `for_each` evaluates the orbitals of each batch, then hands the batch to `work`.
  void for_each(Needs wanted, const std::function<void(const Batch<Real>&)>& work) const {
    const Needs needs = adjusted(wanted);
    const auto run = [&](const Batch<Real>& batch) {
      if (needs.parts != 0 && (!m_cache_filled || needs.parts != values))
        m_steps->evaluate(batch, needs.parts);
      work(batch);
    };
    if (m_steps->arrangement.tile_per_thread) {
      return share_among_threads("miniapp::grid_integration::tiles", m_space, m_store->count(),
                                 [&](std::int64_t tile, int thread) {
                                   run(lay_out(needs, static_cast<int>(tile), static_cast<int>(tile) + 1,
                                               m_workspace.data() + thread * m_capacity));
                                 });
    }
    constexpr int most_tiles = 1 << 15;  // Any launch's grid can hold this many.
    auto region = m_store->regions().begin();
    for (int first = 0, end = 0; first < m_store->count(); first = end) {
      if (first == region[1].first_tile) ++region;
      while (end < std::min(region[1].first_tile, first + most_tiles) &&
             elements(needs, first, end + 1) <= m_capacity)
        ++end;
      Batch<Real> batch = lay_out(needs, first, end, m_workspace.data());
      batch.dense = m_workspace.data() + m_capacity;
      batch.dense_rows = region->rows;
      batch.blocks = m_store->blocks() + region->first_block;
      batch.block_count = first == region->first_tile ? region[1].first_block - region->first_block : 0;
      run(batch);
    }
  }

 private:
  /// The parent always has a second array for its separate passes.
  Needs adjusted(Needs needs) const {
    return m_steps->arrangement.like_parent ? Needs{needs.parts, std::max(needs.products, 1)} : needs;
  }

  static bool stores(Needs needs, int component) {
    const unsigned derivatives = component < first_order_components ? gradients : hessians;
    return (needs.parts & (component == 0 ? values : derivatives)) != 0;
  }

  std::int64_t array_size(int first, int end) const {
    return (m_store->list()[end].first_row - m_store->list()[first].first_row) * m_steps->tiles.points;
  }

  std::int64_t elements(Needs needs, int first, int end) const {
    int arrays = needs.products;
    for (int c = 0; c < component_count; ++c) arrays += stores(needs, c) ? 1 : 0;
    const std::int64_t rows = m_steps->arrangement.tile_per_thread ? m_store->list()[first].rows : 0;
    return arrays * array_size(first, end) + rows * round_up(rows, dense_padding);
  }

  Batch<Real> lay_out(Needs needs, int first, int end, Real* memory) const {
    const auto& tiles = m_store->list();
    Batch<Real> batch{};
    batch.first_tile = first;
    batch.tile_count = end - first;
    batch.first_atom = tiles[first].first_atom;
    batch.atom_count = static_cast<int>(tiles[end].first_atom - batch.first_atom);
    batch.first_row = tiles[first].first_row;
    batch.row_count = tiles[end].first_row - batch.first_row;
    for (int t = first; t < end; ++t) {
      batch.most_rows = std::max(batch.most_rows, tiles[t].rows);
      batch.most_atoms = std::max(batch.most_atoms, tiles[t].atoms);
    }
    const auto take = [&] { return std::exchange(memory, memory + array_size(first, end)); };
    for (int c = 0; c < component_count; ++c) batch.orbitals[c] = stores(needs, c) ? take() : nullptr;
    for (int c = 0; c < needs.products; ++c) batch.products[c] = take();
    batch.dense = memory;
    if (m_cache.size() > 0) batch.orbitals[0] = m_cache.data() + array_size(0, first);
    return batch;
  }

  ExecutionSpace m_space;
  const TileStore* m_store = nullptr;
  Steps<Real>* m_steps = nullptr;
  std::int64_t m_capacity = 0;  ///< A batch may hold this many elements.
  View<Real*> m_workspace;
  View<Real*> m_cache;
  bool m_cache_filled = false;
};

}  // namespace miniapp::grid
