#pragma once

// The host holds one replica of a bonded system's vectors, and the device holds those of the rank's own
// atoms.

#include "comm/collectives.hpp"
#include "harness/verify.hpp"
#include "math/box.hpp"
#include "workloads/constraints/own_atoms.hpp"

namespace miniapp::workloads {

template <class Real>
class ReplicatedVectors {
 public:
  /// Positions move with their replica of the box, and velocities do not.
  enum Kind { positions, velocities };

  /// The object keeps references to the system and the atoms.
  ReplicatedVectors(const Context& context, const BondedSystem& system, GridShape replicas,
                    const OwnAtoms& own)
      : m_space(context.space),
        m_ranks(context.communicator.transport.get()),
        m_system(system),
        m_replicas(replicas),
        m_own(own),
        m_places(upload(m_space, "miniapp::workload::constraints::places", own.places)) {}

  /// The result is empty if `one_replica` is.
  View<Real*> repeat(Numbers one_replica, Kind kind) const {
    const Repeated repeated = repeating(one_replica, kind);
    const std::int64_t atoms = one_replica.empty() ? 0 : std::ssize(m_places);
    const auto all = allocate<Real*>(m_space, "miniapp::workload::constraints::vectors", 3 * atoms);
    Kokkos::parallel_for(
        "miniapp::workload::constraints::repeat", RangePolicy(m_space, 0, atoms),
        KOKKOS_LAMBDA(std::int64_t atom) {
          const Vector3 value = repeated.original(atom) + repeated.shift(atom);
          for (int a = 0; a < 3; ++a) all(3 * atom + a) = static_cast<Real>(value[a]);
        });
    m_space.fence("miniapp::workload::constraints::repeat");
    return all;
  }

  /// The result is the largest error on any rank, once every replica is shifted back onto the first.
  double error(const View<Real*>& all, Kind kind, Numbers expected) const {
    const Repeated repeated = repeating(expected, kind);
    const double worst = largest_here(
        "miniapp::workload::constraints::error", std::ssize(m_places), KOKKOS_LAMBDA(std::int64_t atom) {
          const Vector3 d = vector_of(all, atom) - repeated.shift(atom) - repeated.original(atom);
          const double sum = d[0] + d[1] + d[2];  // Unlike a maximum, it keeps a NaN.
          return Kokkos::isnan(sum) ? sum
                                    : Kokkos::max({Kokkos::abs(d[0]), Kokkos::abs(d[1]), Kokkos::abs(d[2])});
        });
    return largest_of_ranks(m_ranks, std::isinf(worst) ? std::nan("") : worst);
  }

  /// The error is relative to the bond's length. It is infinite if any bond's error is NaN.
  double largest_bond_error(const View<Real*>& x) const {
    const Box<double> box(m_system.replicated_box(m_replicas));
    const std::vector<Constraint>& all = m_own.topology.constraints;
    constexpr std::int64_t bonds_at_a_time = 1 << 18;
    double worst = 0;
    for (std::int64_t first = 0; first < std::ssize(all); first += bonds_at_a_time) {
      const auto bonds = upload(
          m_space, "miniapp::workload::constraints::bonds",
          std::vector(all.begin() + first, all.begin() + std::min(first + bonds_at_a_time, std::ssize(all))));
      worst = std::max(
          worst,
          largest_here(
              "miniapp::workload::constraints::bond_error", std::ssize(bonds), KOKKOS_LAMBDA(std::int64_t c) {
                Vector3 d = vector_of(x, bonds(c).atoms[0]) - vector_of(x, bonds(c).atoms[1]);
                box.to_minimum_image(d);
                return Kokkos::abs(Kokkos::sqrt(dot(d, d)) / bonds(c).length - 1);
              }));
    }
    return largest_of_ranks(m_ranks, worst);
  }

  struct Rows {
    std::vector<std::int64_t> numbers;
    std::vector<double> values;
  };

  /// A result has a row for each atom of the replicas in `some`, or of all if it is empty. These are the
  /// rank's own rows.
  Rows fetch(const View<Real*>& all, const std::vector<std::int64_t>& some) const {
    Rows rows;
    std::vector<int> atoms;
    const std::vector<OwnAtoms::Place>& places = m_own.places;
    const std::int64_t count = some.empty() ? point_count(m_replicas) : std::ssize(some);
    for (std::int64_t n = 0; n < count; ++n) {
      for (const auto& place :
           std::ranges::equal_range(places, some.empty() ? n : some[n], {}, &OwnAtoms::Place::replica)) {
        rows.numbers.push_back(n * m_system.atoms() + place.atom);
        atoms.push_back(static_cast<int>(&place - places.data()));
      }
    }
    const auto chosen = upload(m_space, "miniapp::workload::constraints::chosen", atoms);
    const auto out = allocate<double*>(m_space, "miniapp::workload::constraints::rows", 3 * atoms.size());
    Kokkos::parallel_for(
        "miniapp::workload::constraints::rows", RangePolicy(m_space, 0, out.size()),
        KOKKOS_LAMBDA(std::int64_t n) { out(n) = all(3 * std::int64_t{chosen(n / 3)} + n % 3); });
    rows.values = download(m_space, out);
    return rows;
  }

  // What follows is public only because kernels use it.

  /// One replica's vectors are repeated over the rank's atoms.
  struct Repeated {
    View<OwnAtoms::Place*> places;
    View<double*> one_replica;
    GridShape replicas;
    Cell box;

    KOKKOS_INLINE_FUNCTION Vector3 original(std::int64_t atom) const {
      return vector_of(one_replica, places(atom).atom);
    }
    /// The shift is the displacement of the atom's replica from the first.
    KOKKOS_INLINE_FUNCTION Vector3 shift(std::int64_t atom) const {
      const int n = places(atom).replica, line = n / replicas[2];
      return combine(GridShape{line / replicas[1], line % replicas[1], n % replicas[2]}, box);
    }
  };

  template <class T>
  KOKKOS_INLINE_FUNCTION static Vector3 vector_of(const View<T*>& vectors, std::int64_t atom) {
    return {vectors(3 * atom), vectors(3 * atom + 1), vectors(3 * atom + 2)};
  }

  /// The result is the largest of error(n) for n below `count`, where a NaN counts as infinite.
  template <class ErrorOf>
  double largest_here(const char* label, std::int64_t count, const ErrorOf& error_of) const {
    double result = 0;
    Kokkos::parallel_reduce(
        label, RangePolicy(m_space, 0, count),
        KOKKOS_LAMBDA(std::int64_t n, double& worst) {
          const double error = error_of(n), infinity = Kokkos::Experimental::infinity_v<double>;
          worst = Kokkos::fmax(worst, Kokkos::isnan(error) ? infinity : error);
        },
        Kokkos::Max<double>(result));
    return std::max(result, 0.0);
  }

 private:
  Repeated repeating(Numbers one_replica, Kind kind) const {
    return {m_places,
            upload(m_space, "miniapp::workload::constraints::one_replica",
                   std::vector(one_replica.begin(), one_replica.end())),
            m_replicas, kind == positions ? m_system.box : Cell{}};
  }

  ExecutionSpace m_space;
  Transport* m_ranks;
  const BondedSystem& m_system;
  GridShape m_replicas;
  const OwnAtoms& m_own;
  View<OwnAtoms::Place*> m_places;
};

}  // namespace miniapp::workloads
