#pragma once

#include <memory>

#include "core/kernel.hpp"

namespace miniapp::backend {

/// A batch of transforms within one array of complex numbers.
struct FftLayout {
  std::vector<int> lengths;  ///< one for lines, two for planes
  std::int64_t count;
  std::int64_t stride;    ///< between a transform's elements
  std::int64_t distance;  ///< between transforms
  /// Planes of real numbers, whose last axis holds length / 2 + 1 complex numbers in either form.
  bool real = false;
  /// On the host, run on the calling thread. Threads may then share the plan, each with its own array.
  bool serial = false;
};

/// Unscaled transforms in place, by the back end's library: exp(+i...) backward and exp(-i...) forward.
template <class Real>
class Fft {
 public:
  using Complex = Kokkos::complex<Real>;

  using Array = Unmanaged<Complex*>;  ///< starts at the first transform, and covers the whole batch

  /// Planning may overwrite `data`. Arrays that are transformed later must be aligned like it.
  Fft(const ExecutionSpace& space, const FftLayout& layout, const Array& data);

  void backward(const Array& data) const { transform(data, false); }
  void forward(const Array& data) const { transform(data, true); }

 private:
  void transform(const Array& data, bool forward) const;

  struct Plan;
  std::shared_ptr<Plan> m_plan;
};

/// The library that does the transforms, for reports.
std::string fft_library();

}  // namespace miniapp::backend
