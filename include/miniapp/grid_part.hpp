#pragma once

#include "miniapp/context.hpp"
#include "miniapp/pair_layout.hpp"

namespace miniapp {

/// Ranks divide a grid into boxes of about equal work. A rank's part is its box, and the blocks of a matrix
/// whose two atoms both reach that box. Several ranks may hold a block, and one of them owns it.
///
/// All ranks give the same structure, and make each call that takes a structure or a matrix together.
class GridPart {
 public:
  GridPart(const Context& context, const Structure& structure, GridShape grid,
           Sampling sampling = Sampling::gamma);

  /// The result has the same boxes, for other positions or another cell.
  GridPart moved_to(const Structure& structure) const;

  GridShape grid() const;
  /// The box is empty if there are more ranks than the grid has room for.
  GridBox box() const;
  /// The layout numbers all the atoms and orbitals, and lists only the pairs that this rank holds.
  const PairLayout& layout() const;
  /// `pair` counts the layout's pairs.
  bool owns(std::int64_t pair) const;

  /// Each owned block gains the other ranks' copies of it.
  void add_to_owners(const View<double*>& matrix) const;
  /// Each block that is not owned receives its owner's values.
  void copy_from_owners(const View<double*>& matrix) const;

 private:
  struct State;
  std::shared_ptr<const State> m_state;
};

}  // namespace miniapp
