#include "workloads/constraints/images.hpp"

#include <algorithm>

#include "math/box.hpp"

namespace miniapp::workloads {

AtomImages::AtomImages(BondedSystem& system, GridShape replicas)
    : m_replicated(point_count(replicas) > 1),
      m_farthest(std::max(largest_magnitude(system.x_before), largest_magnitude(system.x_unconstrained))) {
  const Cell whole = system.replicated_box(replicas);
  const Box<double> one_box(system.box), whole_box(whole);
  for (std::int64_t atom = 0; atom < system.atoms(); ++atom) {
    double* const before = &system.x_before[3 * atom];
    double* const after = &system.x_unconstrained[3 * atom];
    Vector3 start{before[0], before[1], before[2]};
    Vector3 step = Vector3{after[0], after[1], after[2]} - start;
    const Vector3 jump = combine(one_box.to_minimum_image(step), system.box);
    // Only the whole box's vectors leave an atom in its own replica. An atom in or beside it stays as it is.
    const Vector3 boxes = whole_box.to_minimum_image(start);
    const Vector3 offset = largest_magnitude(boxes) > 1 ? combine(boxes, whole) : Vector3{};
    for (int a = 0; a < 3; ++a) {
      before[a] -= offset[a];
      after[a] -= offset[a] + jump[a];
      m_offsets.push_back(offset[a]);
      m_jumps.push_back(jump[a]);
    }
  }
}

std::array<std::vector<double>, 2> AtomImages::readings_of(Numbers stored) const {
  std::vector<double> beside_start(stored.size()), wrapped(stored.size());
  std::ranges::transform(stored, m_offsets, beside_start.begin(), std::minus());
  std::ranges::transform(beside_start, m_jumps, wrapped.begin(), std::minus());
  return {beside_start, wrapped};
}

}  // namespace miniapp::workloads
