#pragma once

// The host holds one replica of a bonded system's vectors, and only the device holds them all.

#include "comm/collectives.hpp"
#include "math/box.hpp"
#include "math/lattice.hpp"
#include "workloads/constraints/bonded_system.hpp"

namespace miniapp::workloads {

template <class Real>
class ReplicatedVectors {
 public:
  /// Positions move with their replica of the box, and velocities do not.
  enum Kind { positions, velocities };

  /// The object keeps a reference to the system.
  ReplicatedVectors(const ExecutionSpace& space, const BondedSystem& system, GridShape replicas)
      : m_space(space), m_system(system), m_replicas(replicas) {}

  View<Real*> repeat(const std::vector<double>& one_replica, Kind kind) const {
    const auto one = upload(m_space, "miniapp::workload::constraints::one_replica", one_replica);
    const auto length = static_cast<int>(one.size());
    const auto all =
        allocate<Real*>(m_space, "miniapp::workload::constraints::vectors", length * point_count(m_replicas));
    const Shift shift = shift_of(kind);
    for_each_in_rows(
        "miniapp::workload::constraints::repeat", m_space, point_count(m_replicas), length,
        KOKKOS_LAMBDA(std::int64_t replica, int n) {
          all(replica * length + n) = static_cast<Real>(one(n) + shift(replica, n % 3));
        });
    m_space.fence("miniapp::workload::constraints::repeat");
    return all;
  }

  /// Every rank receives the numbers that any rank has changed since they were `first`. No two ranks may
  /// change the same number.
  void merge_changes(const Context& context, const View<Real*>& all, const View<Real*>& first) const {
    if (!context.communicator.transport) return;
    // The ranks add up the bits that they have flipped, which is exact.
    constexpr std::int64_t piece = 1 << 22;
    using Bits = std::conditional_t<sizeof(Real) == sizeof(std::int64_t), std::int64_t, std::int32_t>;
    const auto buffer = allocate<std::int64_t*>(m_space, "miniapp::workload::constraints::changes",
                                                std::min(piece, std::ssize(all)));
    for (std::int64_t start = 0; start < std::ssize(all); start += piece) {
      const View<std::int64_t*> flipped(buffer.data(), std::min(piece, std::ssize(all) - start));
      for (const bool summed : {false, true}) {
        if (summed) sum_over_ranks(context, flipped);
        Kokkos::parallel_for(
            "miniapp::workload::constraints::merge", RangePolicy(m_space, 0, flipped.size()),
            KOKKOS_LAMBDA(std::int64_t n) {
              const auto before = Kokkos::bit_cast<Bits>(first(start + n));
              if (summed) {
                all(start + n) = Kokkos::bit_cast<Real>(static_cast<Bits>(before ^ flipped(n)));
              } else {
                flipped(n) = before ^ Kokkos::bit_cast<Bits>(all(start + n));
              }
            });
      }
    }
  }

  /// Every replica is shifted back onto the first, and the result has each number's least and greatest value
  /// in each of several sets of replicas. It is a few replicas long, has the largest error of them all, and
  /// keeps any NaN.
  std::vector<double> extremes(const View<Real*>& all, Kind kind) const {
    const std::int64_t replicas = point_count(m_replicas), length = 3 * m_system.atoms();
    constexpr int wanted_work_items = 1 << 18;
    const std::int64_t sets = std::min(replicas, wanted_work_items / std::max<std::int64_t>(length, 1) + 1);
    const auto out =
        allocate<double**>(m_space, "miniapp::workload::constraints::extremes", 2, sets * length);
    const Shift shift = shift_of(kind);
    Kokkos::parallel_for(
        "miniapp::workload::constraints::extremes", RangePolicy(m_space, 0, sets * length),
        KOKKOS_LAMBDA(std::int64_t item) {
          const std::int64_t n = item % length;
          double least = Kokkos::Experimental::infinity_v<double>, greatest = -least;
          for (std::int64_t replica = item / length; replica < replicas; replica += sets) {
            const double value = all(replica * length + n) - shift(replica, static_cast<int>(n % 3));
            if (value < least || Kokkos::isnan(value)) least = value;
            if (value > greatest) greatest = value;
          }
          out(0, item) = least;
          out(1, item) = greatest;
        });
    return download(m_space, out);
  }

  /// The error is relative to the bond's length. It is infinite if any bond's error is NaN.
  double largest_bond_error(const View<Real*>& x) const {
    const auto bonds =
        upload(m_space, "miniapp::workload::constraints::bonds", m_system.topology.constraints);
    const auto crossings = upload(m_space, "miniapp::workload::constraints::crossings", m_system.crossings());
    const GridShape replicas = m_replicas;
    const Box<double> box(m_system.replicated_box(replicas));
    const std::int64_t atoms = m_system.atoms(), count = std::ssize(bonds);
    double largest = 0;
    Kokkos::parallel_reduce(
        "miniapp::workload::constraints::bond_error", RangePolicy(m_space, 0, count * point_count(replicas)),
        KOKKOS_LAMBDA(std::int64_t item, double& worst) {
          const std::int64_t replica = item / count, c = item % count;
          const Real* a = &x(3 * (replica * atoms + bonds(c).atoms[0]));
          const Real* b =
              &x(3 * (replica_beside(replicas, replica, crossings(c)) * atoms + bonds(c).atoms[1]));
          Vector3 d = Vector3{a[0], a[1], a[2]} - Vector3{b[0], b[1], b[2]};
          box.to_minimum_image(d);
          const double error = Kokkos::abs(Kokkos::sqrt(dot(d, d)) / bonds(c).length - 1);
          const double infinity = Kokkos::Experimental::infinity_v<double>;
          worst = Kokkos::fmax(worst, Kokkos::isnan(error) ? infinity : error);
        },
        Kokkos::Max<double>(largest));
    return std::max(largest, 0.0);
  }

  /// The result holds the replicas in `some` one after another, or all of them if `some` is empty.
  std::vector<double> fetch(const View<Real*>& all, const std::vector<std::int64_t>& some) const {
    if (some.empty()) return converted<double>(download(m_space, all));
    const auto chosen = upload(m_space, "miniapp::workload::constraints::chosen", some);
    const auto length = static_cast<int>(3 * m_system.atoms());
    const auto out =
        allocate<double**>(m_space, "miniapp::workload::constraints::sample", some.size(), length);
    for_each_in_rows(
        "miniapp::workload::constraints::sample", m_space, std::ssize(some), length,
        KOKKOS_LAMBDA(std::int64_t row, int n) { out(row, n) = all(chosen(row) * length + n); });
    return download(m_space, out);
  }

  /// A shift gives a replica's displacement from the first, along an axis.
  struct Shift {
    GridShape replicas;
    Cell box;

    KOKKOS_INLINE_FUNCTION double operator()(std::int64_t replica, int axis) const {
      const auto n = static_cast<int>(replica), line = n / replicas[2];  // There are under 2^30 replicas.
      const int i = line / replicas[1];
      return i * box[0][axis] + (line % replicas[1]) * box[1][axis] + (n % replicas[2]) * box[2][axis];
    }
  };

 private:
  Shift shift_of(Kind kind) const { return {m_replicas, kind == positions ? m_system.box : Cell{}}; }

  ExecutionSpace m_space;
  const BondedSystem& m_system;
  GridShape m_replicas;
};

}  // namespace miniapp::workloads
