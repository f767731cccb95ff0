#pragma once

#include "miniapp/geometry.hpp"
#include "miniapp/pair_layout.hpp"

namespace miniapp {

inline std::int64_t atom_count(const PairLayout& layout) { return std::ssize(layout.first_pair) - 1; }

/// Calls visit(offset, i, j, how many elements of the symmetric matrix it stands for) in the rows of `atoms`.
template <class Visit>
void for_each_element(const PairLayout& layout, Range atoms, const Visit& visit) {
  std::int64_t offset = layout.offset[layout.first_pair[atoms.begin]];
  for (auto a = atoms.begin; a < atoms.end; ++a) {
    for (std::int64_t pair = layout.first_pair[a]; pair < layout.first_pair[a + 1]; ++pair) {
      const int b = layout.partner[pair];
      for (auto i = layout.first_orbital[a]; i < layout.first_orbital[a + 1]; ++i) {
        for (auto j = layout.first_orbital[b]; j < layout.first_orbital[b + 1]; ++j)
          visit(offset++, i, j, a == b ? 1 : 2);
      }
    }
  }
}

}  // namespace miniapp
