#pragma once

#include "core/kernel.hpp"

namespace miniapp::backend {

/// A square matrix's lower triangle becomes the mirror of its upper one.
void mirror_upper_triangle(const ExecutionSpace& space, const View<double**>& matrix);

}  // namespace miniapp::backend
