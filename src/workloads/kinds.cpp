#include "workloads/kinds.hpp"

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

}  // namespace miniapp::workloads
