#include "harness/workload.hpp"

namespace miniapp::harness {

GridShape read_replicas(const io::Group& group, const Settings& settings) {
  constexpr std::int64_t most_replicas = 1 << 16;
  GridShape replicas = settings.replicate;
  if (!group.has_attribute("replicate")) return replicas;
  const auto own = group.whole_numbers("replicate", 3, 1, most_replicas);
  for (int a = 0; a < 3; ++a) {
    group.require(own[a] * replicas[a] <= most_replicas, "replicate", "with --replicate, makes more than ",
                  most_replicas, " replicas along an axis");
    replicas[a] *= static_cast<int>(own[a]);
  }
  return replicas;
}

std::uint64_t read_seed(const io::Group& group) {
  // Attributes are read as doubles, which hold every whole number up to 2^53.
  constexpr std::int64_t largest_seed = std::int64_t{1} << 53U;
  constexpr int default_seed = 1;
  return group.whole_number("seed", 0, largest_seed, default_seed);
}

}  // namespace miniapp::harness
