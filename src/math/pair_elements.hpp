#pragma once

#include "miniapp/geometry.hpp"
#include "miniapp/pair_layout.hpp"

namespace miniapp {

inline std::int64_t atom_count(const PairLayout& layout) { return std::ssize(layout.first_pair) - 1; }

/// The loop calls visit(offset, i, j, multiplicity) for each stored element in the rows of `atoms`. The
/// multiplicity is the number of elements of the symmetric matrix that it stands for.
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
