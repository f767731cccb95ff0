#pragma once

#include <vector>

#include "math/lattice.hpp"

namespace miniapp::test {

using Numbers = std::vector<double>;

/// Draws seeded numbers one after another.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : m_random{seed} {}

  double between(double low, double high) {
    return low + (high - low) * (m_random.uniform(m_count++) + 1) / 2;
  }
  int below(std::int64_t limit) { return static_cast<int>(m_random.below(limit, m_count++)); }
  Vector3 vector(double size) { return {between(-size, size), between(-size, size), between(-size, size)}; }
  Numbers numbers(std::int64_t count) {
    Numbers values(count);
    for (double& value : values) value = between(-1, 1);
    return values;
  }
  /// A skewed cell with about these sides.
  Cell cell(const Vector3& sides) {
    Cell rows{vector(0.2 * sides[0]), vector(0.2 * sides[1]), vector(0.2 * sides[2])};
    for (int a = 0; a < 3; ++a) rows[a][a] = sides[a];
    return rows;
  }

 private:
  Random m_random;
  std::uint64_t m_count = 0;
};

}  // namespace miniapp::test
