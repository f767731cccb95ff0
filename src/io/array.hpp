#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace miniapp::io {

/// A shape lists an array's extents, with the slowest index first. A scalar has none.
using Shape = std::vector<std::int64_t>;

struct Array {
  Shape shape;
  std::vector<double> values;
  /// If ranks divide the array, the values are those of these rows alone, which are in ascending order.
  std::optional<std::vector<std::int64_t>> rows = {};
};

using Arrays = std::map<std::string, Array>;

}  // namespace miniapp::io
