// A thread keeps a few constraints in its registers, with their rows of the matrix, and hears of their
// neighbours through scratch memory. As in GroupInRegisters, u = s r, and multipliers lack their factor s.

#include "kernels/constraints/portable/team_groups.hpp"

#include "backends/launch_bounds.hpp"
#include "backends/sub_group.hpp"
#include "backends/unroll.hpp"
#include "core/host_loops.hpp"

namespace miniapp::constraints {

namespace {

constexpr int links_per_end = 3, link_count = 2 * links_per_end;
constexpr int most_threads = 256;
constexpr int rounds = on_host ? 4096 : 5;  ///< A thread has this many constraints.

/// A slot's links are halves of these words. One that is not needed names the slot itself.
struct ShortLinks {
  static constexpr unsigned bits = 16, mask = 0xffffU;
  unsigned words[links_per_end];

  KOKKOS_FORCEINLINE_FUNCTION Link operator()(int end, int n) const {
    return {backend::afresh(words[n]) >> end * bits & mask};
  }
};

/// An atom is moved by the first of its constraints, which has its place in the block's list of atoms.
using Places = std::array<std::int16_t, 2>;
constexpr std::int16_t moved_by_another = -1;

template <class Real>
struct TeamKernel {
  Step<Real> step;
  SlotTables<Real> slots;
  const ShortLinks* links;
  const Places* places;
  const int* first_atom_of_block;
  const int* atoms;
  int width;  ///< Scratch memory has three reals for each of this many slots or atoms.

  struct Bond {
    ShortLinks links;
    Real u[3], moved[3], w[2], coupling[2][links_per_end], first_term, total;
  };

  /// `shift` receives what the bonds at one end add to that atom. Scratch memory holds each total times u.
  KOKKOS_FORCEINLINE_FUNCTION static void shift_of(const Bond& bond, int own, int end, const Real* shared,
                                                   Real (&shift)[3]) {
    for (int a = 0; a < 3; ++a) shift[a] = (end == 0 ? -bond.total : bond.total) * bond.u[a];
    MINIAPP_UNROLL
    for (int n = 0; n < links_per_end; ++n) {
      const Link link = bond.links(end, n);
      const Real sign = link.slot() == own ? 0 : 2 * link.end() - 1;
      for (int a = 0; a < 3; ++a) shift[a] += sign * shared[3 * link.slot() + a];
    }
    for (int a = 0; a < 3; ++a) shift[a] *= bond.w[end];
  }

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int first = slots.first_of_block[team.league_rank()],
              count = slots.first_of_block[team.league_rank() + 1] - first;
    Real on_stack[on_host ? 3 * (rounds + 1) : 1];
    Real* const shared = on_host ? on_stack : take_scratch<Real>(team, 3 * width);
    Bond bonds[rounds];
    // body(bond, place, own) works on slot `own`. A device's spare places repeat the last slot, so that no
    // branch keeps one round's loads waiting for another's.
    const auto each = [&](const auto& body) {
      if constexpr (on_host) {
        for (int n = 0; n < count; ++n) body(bonds[n], n, n);
      } else {
        MINIAPP_UNROLL
        for (int n = 0; n < rounds; ++n) {
          const int place = backend::afresh(team.team_rank()) + n * team.team_size();
          body(bonds[n], place, Kokkos::min(place, count - 1));
        }
      }
    };

    each([&](Bond& bond, int, int own) {
      const std::array<int, 2> pair = slots.pairs[first + own];
      bond.links = links[first + own];
      for (int end = 0; end < 2; ++end) bond.w[end] = slots.inverse_masses[pair[end]];
      bond.first_term = step.start(pair, inverse_sqrt(bond.w[0] + bond.w[1]), slots.lengths[first + own],
                                   bond.u, bond.moved);
      bond.total = 0;
    });
    each([&](const Bond& bond, int place, int) {
      for (int a = 0; a < 3; ++a) shared[3 * place + a] = bond.u[a];
    });
    team.team_barrier();
    each([&](Bond& bond, int, int own) {
      MINIAPP_UNROLL
      for (int n = 0; n < link_count; ++n) {
        const Link link = bond.links(n % 2, n / 2);
        const Real* const other = shared + 3 * link.slot();
        const Real factor = link.slot() == own ? 0 : coupling_sign(n % 2, link.end()) * bond.w[n % 2];
        bond.coupling[n % 2][n / 2] =
            factor * (bond.u[0] * other[0] + bond.u[1] * other[1] + bond.u[2] * other[2]);
      }
    });

    for (int solve = 0; solve <= step.corrections(); ++solve) {
      if (solve > 0) {
        each([&](Bond& bond, int, int own) {
          Real of_first[3], of_second[3], now[3];
          shift_of(bond, own, 0, shared, of_first);
          shift_of(bond, own, 1, shared, of_second);
          for (int a = 0; a < 3; ++a) now[a] = bond.moved[a] + (of_first[a] - of_second[a]);
          bond.first_term = inverse_sqrt(bond.w[0] + bond.w[1]) *
                            step.shortfall(slots.pairs[first + own], slots.lengths[first + own], now);
        });
        if (step.settings.iterations == 0) break;
      }
      team.team_barrier();
      expand(team, each, shared, solve == 0 ? slots.growth + first : nullptr);
      team.team_barrier();
      each([&](const Bond& bond, int place, int) {
        for (int a = 0; a < 3; ++a) shared[3 * place + a] = bond.total * bond.u[a];
      });
      team.team_barrier();
    }

    if (step.with_virial()) {
      Virial<Real> sums;
      each([&](const Bond& bond, int place, int own) {
        const Real factor = slots.lengths[first + own] * bond.total * Kokkos::sqrt(bond.w[0] + bond.w[1]);
        add_to_virial(sums.value, place == own ? factor : 0, bond.u);
      });
      step.store_virial(team, sums);
    }

    // The bond's two vectors are now free to hold the shifts of its ends.
    each([&](Bond& bond, int, int own) {
      Real of_second[3];
      shift_of(bond, own, 0, shared, bond.moved);
      shift_of(bond, own, 1, shared, of_second);
      for (int a = 0; a < 3; ++a) bond.u[a] = of_second[a];
    });
    team.team_barrier();
    each([&](const Bond& bond, int place, int own) {
      const Places ends = places[first + own];
      for (int n = 0; n < 2 * 3; ++n) {
        if (place == own && ends[n / 3] != moved_by_another)
          shared[3 * ends[n / 3] + n % 3] = n < 3 ? bond.moved[n % 3] : bond.u[n % 3];
      }
    });
    team.team_barrier();
    move_atoms(team, shared);
  }

  /// Each total gains the series, whose terms take turns in two parts of scratch memory.
  template <class Each>
  KOKKOS_FORCEINLINE_FUNCTION void expand(const Team& team, const Each& each, Real* shared,
                                          Real* growth) const {
    each([&](Bond& bond, int place, int) {
      shared[place] = bond.first_term;
      bond.total += bond.first_term;
    });
    const int order = step.settings.expansion_order;
    for (int number = 0; number < slots.terms(step.settings); ++number) {
      team.team_barrier();
      const Real* const last = shared + number % 2 * width;
      each([&](Bond& bond, int place, int own) {
        Real term = 0;
        MINIAPP_UNROLL
        for (int n = 0; n < link_count; ++n) {
          const Link link = bond.links(n % 2, n / 2);
          if (number < order || link.closes_triangle())
            term += bond.coupling[n % 2][n / 2] * last[link.slot()];
        }
        shared[(number + 1) % 2 * width + place] = term;
        bond.total += term;
        if (growth && number == order - 1 && place == own) growth[own] = growth_of(bond.first_term, term);
      });
    }
  }

  /// Neighbouring threads take neighbouring coordinates, and each has several loads in flight.
  KOKKOS_FORCEINLINE_FUNCTION void move_atoms(const Team& team, const Real* shifts) const {
    constexpr int in_flight = on_host ? 3 : 8;
    const int first = first_atom_of_block[team.league_rank()];
    const unsigned coordinates = 3 * (first_atom_of_block[team.league_rank() + 1] - first),
                   threads = team.team_size();
    for (unsigned start = team.team_rank(); start < coordinates; start += in_flight * threads) {
      unsigned index[in_flight];
      Real x[in_flight], v[in_flight];
      MINIAPP_UNROLL
      for (int n = 0; n < in_flight; ++n) {
        const unsigned k = start + n * threads < coordinates ? start + n * threads : start;
        index[n] = 3U * atoms[first + k / 3] + k % 3;
        x[n] = step.moved[index[n]];
        v[n] = step.with_velocities() ? step.velocities[index[n]] : 0;
      }
      MINIAPP_UNROLL
      for (int n = 0; n < in_flight; ++n) {
        if (start + n * threads >= coordinates) break;
        step.moved[index[n]] = x[n] + shifts[start + n * threads];
        if (step.with_velocities())
          step.velocities[index[n]] = v[n] + step.inverse_dt * shifts[start + n * threads];
      }
    }
  }
};

/// These tables are those of TeamKernel, on the host.
struct BlockTables {
  explicit BlockTables(const Slots& slots) : links(slots.size()), places(slots.size()) {
    std::vector<std::vector<int>> lists(slots.first_of_block.size() - 1);
    for_ranges(
        std::ssize(lists),
        [&](Range some) {
          for (auto block = some.begin; block < some.end; ++block)
            lists[block] = describe(slots, slots.first_of_block[block], slots.first_of_block[block + 1]);
        },
        1);
    for (const std::vector<int>& list : lists) {
      atoms.insert(atoms.end(), list.begin(), list.end());
      first_atom_of_block.push_back(static_cast<int>(atoms.size()));
      most_atoms = std::max(most_atoms, static_cast<int>(list.size()));
    }
  }

  /// The result lists the block's atoms in order.
  std::vector<int> describe(const Slots& slots, int first, int end) {
    std::vector<int> list;
    for (int slot = first; slot < end; ++slot) {
      const auto [at_first, all] = slots.counts[slot];
      for (const int side : {0, 1}) {
        for (int n = 0; n < links_per_end; ++n) {
          const int number = side * at_first + n;
          const Link link = number < (side == 0 ? at_first : all)
                                ? slots.links[number * slots.size() + slot]
                                : Link{static_cast<unsigned>(slot - first) << Link::flag_bits};
          links[slot].words[n] |= link.bits << side * ShortLinks::bits;
          if (link.slot() < slot - first) places[slot][side] = moved_by_another;
        }
        if (places[slot][side] != moved_by_another) list.push_back(slots.pairs[slot][side]);
      }
    }
    std::ranges::sort(list);
    for (int n = 2 * first; n < 2 * end; ++n) {
      if (std::int16_t& place = places[n / 2][n % 2]; place != moved_by_another)
        place = static_cast<std::int16_t>(std::ranges::lower_bound(list, slots.pairs[n / 2][n % 2]) -
                                          list.begin());
    }
    return list;
  }

  std::vector<ShortLinks> links;
  std::vector<Places> places;
  std::vector<int> first_atom_of_block{0}, atoms;
  int most_atoms = 0;
};

template <class Real>
class TeamSolver final : public SlotSolver<Real> {
 public:
  TeamSolver(const ExecutionSpace& given_space, const Topology& topology, const Slots& slots)
      : SlotSolver<Real>(given_space, topology, slots),
        m_threads(round_up(divide_up(slots.widest_block, rounds), backend::sub_group_size)) {
    const BlockTables lists(slots);
    m_links = this->keep("links", lists.links);
    m_places = this->keep("places", lists.places);
    m_first_atom_of_block = this->keep("first_atom_of_block", lists.first_atom_of_block);
    m_atoms = this->keep("atoms", lists.atoms);
    m_width = std::max(on_host ? slots.widest_block : m_threads * rounds, lists.most_atoms);
  }

  std::int64_t virial_rows() const override { return this->blocks(); }

  void apply(const Step<Real>& step) override {
    constexpr int teams_at_once = std::is_same_v<Real, float> ? 2 : 1;
    Kokkos::parallel_for(
        "miniapp::constraints::team_groups",
        backend::BoundedTeams<most_threads, teams_at_once>(this->space, this->blocks(), m_threads)
            .set_scratch_size(0, Kokkos::PerTeam(on_host ? 0 : scratch_bytes<Real>(3 * m_width))),
        TeamKernel<Real>{step, this->tables, m_links, m_places, m_first_atom_of_block, m_atoms, m_width});
  }

 private:
  int m_threads, m_width = 0;
  const ShortLinks* m_links = nullptr;
  const Places* m_places = nullptr;
  const int *m_first_atom_of_block = nullptr, *m_atoms = nullptr;
};

}  // namespace

int team_capacity(const Context& context) {
  const int threads = context.launch->get("constraints.team_size", 512, 32, 512, 32);
  return rounds * (on_host ? 1 : std::min(threads, int{most_threads}));
}

bool has_few_bonds_per_atom(const Graph& graph, std::span<const int> group) {
  return std::ranges::all_of(group, [&](int c) {
    const auto [i, j] = graph.topology().constraints[c].atoms;
    return std::max(graph.constraints_of(i).size(), graph.constraints_of(j).size()) <= links_per_end + 1;
  });
}

template <class Real>
std::unique_ptr<Solver<Real>> make_team_solver(const Context& context, const Graph& graph,
                                               const std::vector<int>& groups) {
  return std::make_unique<TeamSolver<Real>>(
      context.space, graph.topology(),
      Slots(graph, groups, std::min(usual_team_slots, team_capacity(context))));
}

template std::unique_ptr<Solver<float>> make_team_solver(const Context&, const Graph&,
                                                         const std::vector<int>&);
template std::unique_ptr<Solver<double>> make_team_solver(const Context&, const Graph&,
                                                          const std::vector<int>&);

}  // namespace miniapp::constraints
