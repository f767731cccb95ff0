#pragma once

#include <Kokkos_Core.hpp>

#include <memory>

#include "miniapp/error.hpp"
#include "miniapp/geometry.hpp"
#include "miniapp/variant.hpp"

namespace miniapp {

using ExecutionSpace = Kokkos::DefaultExecutionSpace;

/// A View is a row-major array in the execution space's memory.
template <class DataType>
using View = Kokkos::View<DataType, Kokkos::LayoutRight, ExecutionSpace::memory_space>;

/// A transport carries data between ranks.
class Transport;

/// A communicator gives this process's place among the ranks that share a problem.
struct Communicator {
  int rank = 0;
  int size = 1;
  std::shared_ptr<Transport> transport = {};  ///< It is empty if the ranks exchange nothing.

  /// The result is this rank's even share of `count` items.
  Range share(std::int64_t count) const { return {count * rank / size, count * (rank + 1) / size}; }
};

/// A context holds what every plan needs of its surroundings. Plans launch on `space` and return without
/// waiting for it, unless they hand a value to the host. Each works on its rank's share and leaves the rest
/// alone. As with a View, a copy of a plan is the same plan.
struct Context {
  ExecutionSpace space;
  Communicator communicator;
  std::shared_ptr<LaunchParameters> launch = std::make_shared<LaunchParameters>();
};

}  // namespace miniapp
