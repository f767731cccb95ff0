#include "math/wave_shares.hpp"

#include <algorithm>

#include "math/lattice.hpp"

namespace miniapp {

namespace {

using Stick = PlaneWaves::Stick;

/// The loop calls visit(index in the whole sphere, index of its stick) for each of the rank's waves in order.
template <class Visit>
void for_each_own_wave(const PlaneWaves& waves, const Visit& visit) {
  const std::vector<Stick>& sticks = waves.sticks();
  const std::vector<int> owners = owners_of_sticks(waves);
  const int last = std::ranges::max(sticks, {}, &Stick::last).last;
  for (int number = 0, g0 = std::ranges::min(sticks, {}, &Stick::first).first; g0 <= last; ++g0) {
    for (int n = 0; n < std::ssize(sticks); ++n) {
      if (g0 < sticks[n].first || g0 > sticks[n].last) continue;
      if (owners[n] == waves.share().rank) visit(number, n);
      ++number;
    }
  }
}

}  // namespace

std::int64_t whole_size(const PlaneWaves& waves) {
  std::int64_t size = 0;
  for (const Stick& stick : waves.sticks()) size += stick.last - stick.first + 1;
  return size;
}

std::vector<int> numbers_in_whole(const PlaneWaves& waves) {
  std::vector<int> numbers;
  numbers.reserve(waves.size());
  for_each_own_wave(waves, [&](int number, int) { numbers.push_back(number); });
  return numbers;
}

double largest_momentum(const PlaneWaves& waves) {
  double largest = 0;
  for (const auto& [g1, g2, first, last] : waves.sticks())
    largest = std::max(
        {largest, norm(waves.wave_vector({first, g1, g2})), norm(waves.wave_vector({last, g1, g2}))});
  return largest;
}

int find_wave(const PlaneWaves& waves, const PlaneWaves::Miller& g) {
  const auto found = std::ranges::lower_bound(waves.miller(), g);
  return found != waves.miller().end() && *found == g ? static_cast<int>(found - waves.miller().begin()) : -1;
}

std::vector<int> owners_of_sticks(const PlaneWaves& waves) {
  std::vector<int> owners(waves.sticks().size());
  for (int n = 0; n < std::ssize(owners); ++n) owners[n] = n % waves.share().ranks;
  return owners;
}

std::vector<int> own_stick_of_each_wave(const PlaneWaves& waves) {
  std::vector<int> places;
  places.reserve(waves.size());
  for_each_own_wave(waves, [&](int, int stick) { places.push_back(stick / waves.share().ranks); });
  return places;
}

}  // namespace miniapp
