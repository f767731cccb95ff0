#include "miniapp/grid_part.hpp"

#include "comm/redistribution.hpp"
#include "math/grid_division.hpp"
#include "math/lattice.hpp"
#include "math/structure.hpp"

namespace miniapp {

namespace {

Redistribution copies_of_blocks(const Context& context, const HeldPairs& held) {
  const std::vector<std::int64_t>& offsets = held.layout.offset;
  std::vector<Redistribution::Piece> copies;
  for (std::size_t pair = 0; pair < held.owners.size(); ++pair) {
    if (held.owners[pair] == context.communicator.rank) continue;
    copies.push_back({held.owners[pair], static_cast<int>(offsets[pair + 1] - offsets[pair]),
                      held.names[pair], offsets[pair]});
  }
  return {context, copies, [&](std::int64_t name) {
            const auto found = std::ranges::lower_bound(held.names, name);
            require(found != held.names.end() && *found == name, "the ranks were given different structures");
            return offsets[found - held.names.begin()];
          }};
}

}  // namespace

struct GridPart::State {
  State(const Context& given_context, const Structure& structure, GridDivision given_division,
        Sampling sampling)
      : context(given_context),
        division(std::move(given_division)),
        held(structure, division, context.communicator.rank, sampling),
        copies(copies_of_blocks(context, held)) {}

  void check(const View<double*>& matrix) const {
    require(std::cmp_equal(matrix.size(), held.layout.size()), "the matrix has ", matrix.size(),
            " elements, but its layout has ", held.layout.size());
  }

  Context context;
  GridDivision division;
  HeldPairs held;
  Redistribution copies;
};

GridPart::GridPart(const Context& context, const Structure& structure, GridShape grid, Sampling sampling) {
  validate(grid);
  validate(structure);
  m_state = std::make_shared<State>(context, structure,
                                    GridDivision(structure, grid, context.communicator.size), sampling);
}

GridPart GridPart::moved_to(const Structure& structure) const {
  validate(structure);
  GridPart moved = *this;
  moved.m_state = std::make_shared<State>(m_state->context, structure, m_state->division, layout().sampling);
  return moved;
}

GridShape GridPart::grid() const { return m_state->division.grid(); }
GridBox GridPart::box() const { return m_state->division.boxes()[m_state->context.communicator.rank]; }
const PairLayout& GridPart::layout() const { return m_state->held.layout; }
bool GridPart::owns(std::int64_t pair) const {
  return m_state->held.owners[pair] == m_state->context.communicator.rank;
}

void GridPart::add_to_owners(const View<double*>& matrix) const {
  m_state->check(matrix);
  m_state->copies.add_to_owners(matrix, matrix);
}

void GridPart::copy_from_owners(const View<double*>& matrix) const {
  m_state->check(matrix);
  m_state->copies.copy_from_owners(matrix, matrix);
}

}  // namespace miniapp
