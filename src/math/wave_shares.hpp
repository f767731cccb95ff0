#pragma once

// These functions relate a rank's share of some plane waves to the whole sphere.

#include "miniapp/plane_waves.hpp"

namespace miniapp {

/// The whole sphere has this many waves.
std::int64_t whole_size(const PlaneWaves& waves);
/// The result holds each of the rank's waves' index in the whole sphere, and so is in ascending order.
std::vector<int> numbers_in_whole(const PlaneWaves& waves);
/// The result is the largest |G + k| in the whole sphere.
double largest_momentum(const PlaneWaves& waves);
/// The result is the index of this wave, or -1 if the rank does not have it.
int find_wave(const PlaneWaves& waves, const PlaneWaves::Miller& g);

/// The result names the rank that has each of the sticks.
std::vector<int> owners_of_sticks(const PlaneWaves& waves);
/// The result holds, for each of the rank's waves, its stick's place among the rank's own.
std::vector<int> own_stick_of_each_wave(const PlaneWaves& waves);

}  // namespace miniapp
