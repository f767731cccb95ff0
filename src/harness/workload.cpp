#include "harness/workload.hpp"

namespace miniapp::harness {

GridShape read_replicas(const io::Group& group, const Settings& settings) {
  constexpr std::int64_t most = 1 << 16;
  GridShape replicas = settings.replicate;
  if (!group.has_attribute("replicate")) return replicas;
  const auto own = group.whole_numbers("replicate", 3, 1, most);
  for (int a = 0; a < 3; ++a) {
    group.require(own[a] * replicas[a] <= most, "replicate", "with --replicate, makes more than ", most,
                  " replicas along an axis");
    replicas[a] *= static_cast<int>(own[a]);
  }
  return replicas;
}

std::uint64_t read_seed(const io::Group& group) {
  return group.whole_number("seed", 0, std::int64_t{1} << 53U, 1);
}

}  // namespace miniapp::harness
