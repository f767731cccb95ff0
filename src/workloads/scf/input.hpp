#pragma once

#include "workloads/scf/estimates.hpp"

namespace miniapp::workloads {

struct Convergence {
  double tolerance = 1e-8;  ///< It applies to dft::GroundState::residual.
  int iterations = 100;     ///< An SCF makes at most this many.
  bool fixed = false;       ///< If this is set, an SCF makes them all, each with the same work.
};

/// The kinds `lcao_scf`, `pw_scf` and `md` share this part of their input.
class KohnShamInput {
 public:
  /// The constructor validates what it reads. `more` names the kind's other attributes.
  KohnShamInput(const io::Group& group, const Settings& settings, dft::BasisKind basis,
                std::vector<std::string_view> more = {});

  /// Once Kokkos has started, the device's eigensolver must take the problem too.
  void check_device() const;

  /// This model covers one replica of the cell.
  const dft::Model& one() const { return m_model; }
  const Convergence& convergence() const { return m_convergence; }
  GridShape replicas() const { return m_replicas; }
  /// The file itself asks for this many replicas, and its stored answers describe them all.
  std::int64_t stored_replicas() const { return m_stored_replicas; }
  bool stored_answers_apply() const;

  // These three describe the system after replication.
  dft::Model whole() const { return dft::replicated(m_model, m_replicas); }
  io::Problem problem() const;
  ScfEstimates estimates() const { return {m_settings, m_model, m_replicas}; }

 private:
  const Settings& m_settings;
  dft::Model m_model;
  Convergence m_convergence;
  GridShape m_replicas;
  std::int64_t m_stored_replicas;
};

}  // namespace miniapp::workloads
