// These hold on any number of ranks. CTest runs them alone and under the MPI launcher.

#include "backends/process_grid.hpp"
#include "comm/redistribution.hpp"
#include "comm/transpose.hpp"
#include "math/cyclic_algebra.hpp"
#include "support.hpp"

namespace miniapp::test {
namespace {

class DividedOnRanks : public testing::Test {
 protected:
  const Context context{ExecutionSpace(), communicator_of(join_ranks())};
  const int rank = context.communicator.rank, size = context.communicator.size;

  double bytes_sent() const { return size > 1 ? context.communicator.transport->bytes_sent() : 0; }

  /// The loop gives each solver that the build has in turn.
  void for_each_algebra(int order, const std::function<void(const CyclicAlgebra&)>& body) const {
    context.launch->set("dense.panel_elements", 3 * order);
    for (const auto& [largest_on_one, elpa] : {std::pair{order, 0}, {0, 0}, {0, 1}}) {
      SCOPED_TRACE(text("order ", order, ", on one rank up to ", largest_on_one, ", ELPA ", elpa));
      context.launch->set("dense.largest_order_on_one_rank", largest_on_one);
      context.launch->set("dense.elpa", elpa);
      const CyclicAlgebra algebra(context, order, order);
      const bool divided = size > 1 && order > 1 && largest_on_one == 0 && backend::has_scalapack();
      EXPECT_EQ(algebra.grid().size() > 1, divided);
      EXPECT_TRUE(!divided || algebra.grid().with_elpa == (elpa == 1 && backend::has_elpa()));
      body(algebra);
    }
  }

  /// Each rank gives an equal share of every element.
  CyclicMatrix scatter(const CyclicAlgebra& algebra, int rows, int columns,
                       const std::function<double(int, int)>& element) const {
    CyclicMatrix matrix = algebra.allocate("test::matrix", rows, columns);
    algebra.sum_into({matrix}, [&](int, Range some, const Matrix& panel) {
      Numbers terms;
      for (auto i = static_cast<int>(some.begin); i < some.end; ++i) {
        for (int j = 0; j < columns; ++j) terms.push_back(element(i, j) / size);
      }
      Kokkos::deep_copy(flat(panel), to_device<double>(terms));
    });
    return matrix;
  }

  static Numbers gather(const CyclicAlgebra& algebra, const CyclicMatrix& matrix) {
    Numbers all;
    algebra.for_each_panel(matrix, {0, matrix.columns}, [&](Range, const Factor& panel) {
      std::ranges::copy(to_host(panel.matrix), std::back_inserter(all));
    });
    return all;
  }
};

TEST_F(DividedOnRanks, AGroupSumsAmongItsOwnRanks) {
  const Communicator group = split(context.communicator, rank % 2, -rank);
  const int members = (size + 1 - rank % 2) / 2;
  EXPECT_EQ(group.size, members);
  EXPECT_EQ(group.rank, members - 1 - rank / 2);
  const double before = bytes_sent();
  EXPECT_EQ(total_of_ranks(group.transport.get(), rank % 2 + 1), members * (rank % 2 + 1));
  EXPECT_NEAR(bytes_sent() - before, 16.0 * (members - 1) / members, 1e-3);
}

TEST_F(DividedOnRanks, ATransposeTradesRowsForColumnsAndCountsWhatLeaves) {
  constexpr int rows = 3, columns = 6, unowned = 2;
  std::vector<int> owners;
  for (int column = 0; column < columns; ++column)
    owners.push_back(column == unowned ? Transpose::nobody : column * column % size);
  const Transpose transpose(context, owners);
  const Range own = context.communicator.share(rows);
  Numbers of_rows, of_columns;
  for (int n = 0; n < rows * columns; ++n) {
    if (n / columns >= own.begin && n / columns < own.end)
      of_rows.push_back(n % columns == unowned ? 0 : n + 1);
    if (owners[n % columns] == rank) of_columns.push_back(n + 1);
  }
  const auto firsts = first_of_shares(context.communicator, rows);
  const auto packed = poisoned<double*>(own.size() * transpose.packed_columns()),
             plain = poisoned<double*>(of_rows.size());
  const double before = bytes_sent();
  transpose.to_rows(firsts, to_device<double>(of_columns), packed);
  EXPECT_NEAR(bytes_sent() - before, 8.0 * transpose.own_columns() * static_cast<double>(rows - own.size()),
              1e-3);
  transpose.unpack(packed, plain.data(), own.size(), columns);
  EXPECT_EQ(to_host(plain), of_rows);

  const auto back = poisoned<double*>(of_columns.size()), repacked = poisoned<double*>(packed.size());
  transpose.pack(plain.data(), own.size(), columns, repacked);
  transpose.to_columns(firsts, repacked, back);
  EXPECT_EQ(to_host(back), of_columns);
}

TEST_F(DividedOnRanks, CopiesComeFromTheirOwnersAndAddUpThere) {
  // Each rank holds the last two of the next rank's three numbers, and then the first of rank 0's.
  const int next = (rank + 1) % size;
  const Redistribution copies(context, {{next, 2, 1, 0}, {0, 1, 0, 2}});
  const auto owned = to_device<double>(Numbers{10.0 * rank + 1, 10.0 * rank + 2, 10.0 * rank + 3});
  const auto held = poisoned<double*>(3);
  copies.copy_from_owners(owned, held);
  EXPECT_EQ(to_host(held), (Numbers{10.0 * next + 2, 10.0 * next + 3, 1}));
  copies.add_to_owners(held, owned);
  EXPECT_EQ(to_host(owned),
            (Numbers{rank == 0 ? 1.0 + size : 10.0 * rank + 1, 20.0 * rank + 4, 20.0 * rank + 6}));
}

TEST_F(DividedOnRanks, CyclicProductsMatchTheirDefinition) {
  constexpr int rows = 21, depth = 5, columns = 13;
  const auto a = [](int k, int i) { return Random{1}.uniform(k * rows + i); };
  const auto b = [](int k, int j) { return Random{2}.uniform(k * columns + j); };
  Numbers expected;
  for (int n = 0; n < rows * columns; ++n) {
    expected.push_back(n);
    for (int k = 0; k < depth; ++k) expected.back() += 2 * a(k, n / columns) * b(k, n % columns);
  }
  for_each_algebra(rows, [&](const CyclicAlgebra& algebra) {
    const CyclicMatrix c = scatter(algebra, rows, columns, [=](int i, int j) { return i * columns + j; });
    algebra.multiply(2, transposed(scatter(algebra, depth, rows, a)), scatter(algebra, depth, columns, b), 1,
                     c);
    EXPECT_LE(relative_error(gather(algebra, c), expected), 1e-14);
  });
}

/// Linear elements on a string have H = (-1, 2, -1) and S = (1, 4, 1) / 6. Their modes are sines.
TEST_F(DividedOnRanks, EachSolverFindsTheModesOfAString) {
  const auto banded = [](double middle, double beside) {
    return [=](int i, int j) {
      return i == j ? middle : (j == i + 1 ? beside : 0);
    };  // Only one triangle is read.
  };
  for (const int order : {1, 2, 5, 75}) {
    const int count = divide_up(order, 2);
    for_each_algebra(order, [&](const CyclicAlgebra& algebra) {
      const CyclicMatrix h = scatter(algebra, order, order, banded(2, -1));
      const CyclicMatrix s = scatter(algebra, order, order, banded(4.0 / 6, 1.0 / 6));
      ASSERT_TRUE(algebra.factor(s));
      algebra.lowest_states(scatter(algebra, order, order, banded(3, 1)), s,
                            count);  // The factor outlasts a solve.
      const Numbers values = algebra.lowest_states(h, s, count);
      const Numbers vectors = gather(algebra, algebra.within(h, count, order));
      ASSERT_EQ(values.size(), count);
      for (int mode = 0; mode < count; ++mode) {
        const double angle = pi * (mode + 1) / (order + 1), mass = (2 + std::cos(angle)) / 3;
        EXPECT_NEAR(values[mode], (2 - 2 * std::cos(angle)) / mass, 1e-12);
        const double amplitude =
            std::copysign(std::sqrt(2 / (mass * (order + 1))), vectors[std::size_t(mode) * order]);
        for (int i = 0; i < order; ++i)
          EXPECT_NEAR(vectors[mode * order + i], amplitude * std::sin(angle * (i + 1)), 1e-10);
      }
    });
  }
}

TEST_F(DividedOnRanks, EveryRankLearnsOfABadEigenproblem) {
  constexpr int order = 9;
  const auto diagonal = [](double last) {
    return [=](int i, int j) { return i != j ? 0 : (i < order - 1 ? 1 : last); };
  };
  for_each_algebra(order, [&](const CyclicAlgebra& algebra) {
    const auto matrix = [&](double last) { return scatter(algebra, order, order, diagonal(last)); };
    EXPECT_FALSE(algebra.factor(matrix(-1)));
    if (algebra.grid().size() == 1) return;
    EXPECT_FALSE(algebra.factor(matrix(NAN)));
    EXPECT_TRUE(std::isnan(algebra.lowest_states(matrix(NAN), matrix(1), 2).at(0)));
  });
}

}  // namespace
}  // namespace miniapp::test
