#pragma once

#include <memory>

#include "core/kernel.hpp"

namespace miniapp::backend {

/// A layout describes a batch of transforms within one array of complex numbers.
struct FftLayout {
  std::vector<int> lengths;  ///< Lines have one length, and planes have two.
  std::int64_t count;
  std::int64_t stride;    ///< A transform's elements are this far apart.
  std::int64_t distance;  ///< Successive transforms start this far apart.
  /// If set, the data are planes of real numbers, whose last axis holds length / 2 + 1 complex numbers in
  /// either form.
  bool real = false;
  /// If set, transforms on the host run on the calling thread. Threads may then share the plan, each with its
  /// own array.
  bool serial = false;
};

/// The back end's library transforms in place and without scaling, with exp(+i...) backward and exp(-i...)
/// forward.
template <class Real>
class Fft {
 public:
  using Complex = Kokkos::complex<Real>;

  using Array = Unmanaged<Complex*>;  ///< It starts at the first transform, and covers the whole batch.

  /// Planning may overwrite `data`. Arrays that are transformed later must be aligned like it.
  Fft(const ExecutionSpace& space, const FftLayout& layout, const Array& data);

  void backward(const Array& data) const { transform(data, false); }
  void forward(const Array& data) const { transform(data, true); }

 private:
  void transform(const Array& data, bool forward) const;

  struct Plan;
  std::shared_ptr<Plan> m_plan;
};

/// The result names the FFT library, for reports.
std::string fft_library();

}  // namespace miniapp::backend
