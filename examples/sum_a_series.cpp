// Sums 1 + 2 + ... + n, which is n (n + 1) / 2, with a chosen variant and a chosen launch parameter.

#include <miniapp/reduction.hpp>

#include <cstdio>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  constexpr int terms = 100'000, teams = 8;
  const miniapp::View<int*> values("values", terms);
  const auto series = Kokkos::create_mirror_view(values);
  for (int i = 0; i < terms; ++i) series(i) = i + 1;
  Kokkos::deep_copy(values, series);

  const miniapp::Context context;
  context.launch->set("reduction.teams", teams);
  miniapp::Reduction reduction(context, miniapp::Variant::portable);

  // The sum passes 2^32, which is no harm: a sum of int has 64 bits.
  const std::int64_t sum = reduction.sum<int>(values);
  std::printf("The sum of 1 to %d is %lld\n", terms, static_cast<long long>(sum));
}
