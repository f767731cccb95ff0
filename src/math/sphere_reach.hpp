#pragma once

#include "miniapp/geometry.hpp"

namespace miniapp {

/// The result says how far the plane waves reach along each axis, in Miller indices. The function validates
/// as PlaneWaves does, but takes no time over a large sphere.
Vector3 sphere_reach(const Cell& cell, GridShape grid, double cutoff, Vector3 k);

}  // namespace miniapp
