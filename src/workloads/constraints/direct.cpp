#include "workloads/constraints/direct.hpp"

#include <algorithm>
#include <map>

#include "math/lattice.hpp"

namespace miniapp::direct {

namespace {

using Numbers = std::vector<double>;

class Series {
 public:
  Series(const workloads::BondedSystem& system, const Numbers& x, int order)
      : m_topology(system.topology), m_order(order) {
    std::vector<std::map<int, int>> bonds(system.atoms());  // bonds[i][j] is the constraint between i and j.
    for (int c = 0; c < size(); ++c) {
      const auto [i, j] = atoms(c);
      const Vector3 d = system.bond(x, atoms(c));
      m_directions.push_back(1 / norm(d) * d);
      m_reduced_masses.push_back(1 / (1 / m_topology.masses[i] + 1 / m_topology.masses[j]));
      bonds[i][j] = bonds[j][i] = c;
    }
    for (int c = 0; c < size(); ++c) {
      const auto [i, j] = atoms(c);
      for (const auto& [k, e] : bonds[i]) {
        if (!bonds[j].contains(k)) continue;
        m_in_triangles.push_back({c, e, i});
        m_in_triangles.push_back({c, bonds[j][k], j});
      }
    }
  }

  int size() const { return static_cast<int>(m_topology.constraints.size()); }
  std::array<int, 2> atoms(int c) const { return m_topology.constraints[c].atoms; }
  const Vector3& direction(int c) const { return m_directions[c]; }

  /// The result is the rate at which bond c stretches, if the atoms have these velocities.
  double stretch(int c, const Numbers& v) const {
    double sum = 0;
    for (int a = 0; a < 3; ++a)
      sum += m_directions[c][a] * (v[3 * std::size_t(atoms(c)[0]) + a] - v[3 * std::size_t(atoms(c)[1]) + a]);
    return sum;
  }

  void push(const Numbers& multipliers, double scale, Numbers& x) const {
    for (int c = 0; c < size(); ++c) {
      for (const int atom : atoms(c)) {
        const Vector3 shift =
            -scale * multipliers[c] * side(c, atom) / m_topology.masses[atom] * m_directions[c];
        for (int a = 0; a < 3; ++a) x[3 * std::size_t(atom) + a] += shift[a];
      }
    }
  }

  /// The result holds the multipliers that shorten each bond c by excess(c).
  template <class Excess>
  Numbers solve(const Excess& excess) const {
    Numbers term(size());
    for (int c = 0; c < size(); ++c) term[c] = m_reduced_masses[c] * excess(c);
    Numbers sum = term;
    for (int n = 0; n < 2 * m_order; ++n) {
      term = n < m_order ? next_term(term) : next_triangle_term(term);
      for (int c = 0; c < size(); ++c) sum[c] += term[c];
    }
    return sum;
  }

 private:
  double side(int c, int atom) const { return atoms(c)[0] == atom ? 1 : -1; }

  Numbers next_term(Numbers term) const {
    Numbers moves(3 * m_topology.masses.size());
    push(term, 1, moves);
    for (int c = 0; c < size(); ++c) term[c] += m_reduced_masses[c] * stretch(c, moves);
    return term;
  }

  Numbers next_triangle_term(const Numbers& term) const {
    Numbers next(size());
    for (const auto [c, e, atom] : m_in_triangles) {
      next[c] -= m_reduced_masses[c] * side(c, atom) * side(e, atom) * dot(m_directions[c], m_directions[e]) *
                 term[e] / m_topology.masses[atom];
    }
    return next;
  }

  const Topology& m_topology;
  int m_order;
  std::vector<Vector3> m_directions;
  Numbers m_reduced_masses;
  std::vector<std::array<int, 3>> m_in_triangles;  ///< Each has two constraints and their shared atom.
};

}  // namespace

LincsAnswer lincs(const workloads::BondedSystem& system, int expansion_order, int iterations) {
  constexpr int virial_elements = 3 * 3;
  const Series series(system, system.x_before, expansion_order);
  LincsAnswer answer{system.x_unconstrained, system.v_unconstrained, Numbers(virial_elements),
                     system.v_unconstrained};
  for (int pass = 0; pass <= iterations; ++pass) {
    const Numbers multipliers = series.solve([&](int c) {
      const Vector3 d = system.bond(answer.x, series.atoms(c));
      const double length = system.topology.constraints[c].length;
      if (pass == 0) return dot(series.direction(c), d) - length;
      return length - std::sqrt(std::max(0.0, 2 * length * length - dot(d, d)));
    });
    series.push(multipliers, 1, answer.x);
    if (!answer.v.empty()) series.push(multipliers, 1 / system.dt, answer.v);
    for (int c = 0; c < series.size(); ++c) {
      const double factor =
          system.topology.constraints[c].length * multipliers[c] / (2 * system.dt * system.dt);
      for (int n = 0; n < virial_elements; ++n)
        answer.virial[n] += factor * series.direction(c)[n / 3] * series.direction(c)[n % 3];
    }
  }
  if (!answer.v.empty()) {
    const Series moved(system, system.x_unconstrained, expansion_order);
    moved.push(moved.solve([&](int c) { return moved.stretch(c, system.v_unconstrained); }), 1,
               answer.v_projected);
  }
  return answer;
}

}  // namespace miniapp::direct
