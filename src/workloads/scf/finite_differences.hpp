#pragma once

#include "dft/scf.hpp"
#include "io/report.hpp"

namespace miniapp::workloads {

/// The forces and the stress of the last iteration must agree with central differences of its energy, along
/// one seeded displacement of all the atoms and one seeded strain.
std::vector<io::Check> check_derivatives(dft::Scf& scf, const dft::Derivatives& derivatives,
                                         double electrons);

}  // namespace miniapp::workloads
