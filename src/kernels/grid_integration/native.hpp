#pragma once

#include "kernels/grid_integration/detail/steps.hpp"

namespace miniapp::grid {

/// A back end's folder defines this for float and double. It returns null if the device cannot run the native
/// variant, and the plan then takes `portable`.
template <class Real>
std::unique_ptr<Steps<Real>> make_native_steps(const Context& context);

}  // namespace miniapp::grid
