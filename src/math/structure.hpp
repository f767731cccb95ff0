#pragma once

#include "miniapp/structure.hpp"

namespace miniapp {

constexpr int highest_l = 4;

/// These throw InputError, naming the cause, unless the argument is as miniapp/structure.hpp describes.
void validate(const Species& species);
void validate(const Structure& structure);

/// The result holds the index of each atom's first orbital, and then the number of orbitals.
std::vector<std::int64_t> first_orbitals(const Structure& structure);

}  // namespace miniapp
