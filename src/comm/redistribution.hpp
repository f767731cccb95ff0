#pragma once

#include <functional>

#include "core/kernel.hpp"

namespace miniapp {

/// Each number of a divided array has one owner, and any rank may hold a copy of it in an array of its own. A
/// Redistribution lists the copies once, and then moves their values either way in one all-to-all. All ranks
/// make each call together.
class Redistribution {
 public:
  /// A piece is some consecutive numbers in the holder's array, which are consecutive in the owner's too.
  struct Piece {
    int owner;
    int length;
    std::int64_t name;    ///< The owner knows the piece by this.
    std::int64_t offset;  ///< It starts here in the holder's array.
  };
  /// An owner is asked where the piece of this name starts in its array.
  using Locate = std::function<std::int64_t(std::int64_t name)>;

  /// By default a piece's name is its offset in the owner's array.
  Redistribution(const Context& context, const std::vector<Piece>& held, const Locate& locate = {});

  // The two arrays may be one, if no piece is a copy of this rank's own numbers.
  void copy_from_owners(const View<const double*>& owned, const View<double*>& held) const;
  void add_to_owners(const View<const double*>& held, const View<double*>& owned) const;

  /// Pieces lie end to end in a buffer, in order of the other rank.
  struct Side {
    View<std::int64_t*> offsets;       ///< Each piece starts here in the rank's array,
    View<std::int64_t*> places;        ///< and here in the buffer. The buffer's length follows.
    std::vector<std::int64_t> firsts;  ///< Each rank's portion starts here in the buffer.
    View<double*> buffer;
  };

 private:
  Context m_context;
  Side m_holder, m_owner;
};

}  // namespace miniapp
