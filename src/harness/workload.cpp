#include "harness/workload.hpp"

#include <algorithm>

namespace miniapp::workloads {

using Reader = std::unique_ptr<Workload>(const io::Group&, const Settings&);
Reader read_constraints, read_covariant_derivative, read_grid_integration, read_lcao_scf,
    read_local_hamiltonian, read_md, read_pw_scf, read_reduction;

std::unique_ptr<Workload> read_workload(const io::Group& group, const Settings& settings) {
  static const std::map<std::string, Reader*> kinds{
      {"constraints", read_constraints},
      {"covariant_derivative", read_covariant_derivative},
      {"grid_integration", read_grid_integration},
      {"lcao_scf", read_lcao_scf},
      {"local_hamiltonian", read_local_hamiltonian},
      {"md", read_md},
      {"pw_scf", read_pw_scf},
      {"reduction", read_reduction},
  };
  std::vector<std::string> names;
  std::ranges::transform(kinds, std::back_inserter(names), [](const auto& kind) { return kind.first; });
  return kinds.at(group.choice("kind", names))(group, settings);
}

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

const char* name_of(Variant variant) {
  constexpr std::array names{"best", "parent", "portable", "cuda"};
  return names.at(static_cast<std::size_t>(variant));
}

}  // namespace miniapp::workloads
