#pragma once

#include "backends/fft.hpp"

namespace miniapp::backend {

/// Libraries take a layout as these steps, for the data in real space and in reciprocal space apart.
struct FftStrides {
  std::vector<std::int64_t> axes;  ///< The slowest axis comes first.
  std::int64_t distance;
};

/// The result counts the complex numbers along a layout's last axis.
inline std::int64_t last_axis(const FftLayout& layout) {
  return layout.real ? layout.lengths.back() / 2 + 1 : layout.lengths.back();
}

/// The steps count complex numbers, except in the real space of a real transform, where they count reals.
inline FftStrides strides_of(const FftLayout& layout, bool in_real_space) {
  const std::int64_t per_complex = layout.real && in_real_space ? 2 : 1;
  FftStrides strides{{layout.stride}, per_complex * layout.distance};
  if (layout.lengths.size() == 2)
    strides.axes = {per_complex * last_axis(layout) * layout.stride, layout.stride};
  return strides;
}

}  // namespace miniapp::backend
