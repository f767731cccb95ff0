#pragma once

#include "dft/model.hpp"
#include "harness/workload.hpp"

namespace miniapp::workloads {

struct Convergence {
  double tolerance = 1e-8;  ///< on dft::GroundState::residual
  int iterations = 100;     ///< at most
  bool fixed = false;       ///< whether to make them all, each with the same work
};

/// What the inputs of `lcao_scf`, `pw_scf` and `md` share.
class KohnShamInput {
 public:
  /// Reads and validates. `more` names the kind's other attributes.
  KohnShamInput(const io::Group& group, const Settings& settings, dft::BasisKind basis,
                std::vector<std::string_view> more = {});

  /// One replica of the cell.
  const dft::Model& one() const { return m_model; }
  const Convergence& convergence() const { return m_convergence; }
  GridShape replicas() const { return m_replicas; }
  /// The replicas that the file itself asks for, which its stored answers describe.
  std::int64_t stored_replicas() const { return m_stored_replicas; }
  bool stored_answers_apply() const;

  // After replication.
  dft::Model whole() const { return dft::replicated(m_model, m_replicas); }
  io::Problem problem() const;
  Memory peak_memory() const;

 private:
  const Settings& m_settings;
  dft::Model m_model;
  Convergence m_convergence;
  GridShape m_replicas;
  std::int64_t m_stored_replicas;
};

}  // namespace miniapp::workloads
