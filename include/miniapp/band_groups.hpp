#pragma once

#include "miniapp/context.hpp"

namespace miniapp {

/// Ranks form groups of consecutive ranks, as in SIRIUS. Each group has its own bands. Its members divide
/// those bands' plane waves, and the planes of the grid across its first axis.
struct BandGroups {
  /// All the ranks call this together. `members` must divide their number.
  BandGroups(const Communicator& ranks, int members);

  Communicator within;  ///< These are the members of this rank's group. It has their `share` of the planes.
  Communicator across;  ///< These have this rank's place in each group, and so the same waves and planes.
};

}  // namespace miniapp
