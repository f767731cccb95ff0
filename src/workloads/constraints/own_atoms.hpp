#pragma once

#include "workloads/constraints/bonded_system.hpp"

namespace miniapp::workloads {

/// A rank owns whole coupled groups of a replicated system, with about as many constraints as any other, and
/// lists no other atom. Its atoms and constraints keep the order that they have in the whole system.
///
/// A group that is bonded to its own periodic image may join all its replicas, so one rank owns them all.
struct OwnAtoms {
  struct Place {
    int replica;
    int atom;  ///< It counts within the replica.
  };

  OwnAtoms(const BondedSystem& system, GridShape replicas, int rank, int ranks);

  std::vector<Place> places;
  /// A bond that crosses the box's edge is linked to the right replica of its second atom.
  Topology topology;
};

}  // namespace miniapp::workloads
