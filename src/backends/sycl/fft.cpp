#include "backends/fft.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <mkl_version.h>
#include <oneapi/mkl/dft.hpp>

#include <optional>

#include "backends/fft_strides.hpp"
#include "backends/sycl/onemkl.hpp"

namespace miniapp::backend {

namespace {

namespace dft = oneapi::mkl::dft;

template <class Real, dft::domain Domain>
using Descriptor =
    dft::descriptor<std::is_same_v<Real, float> ? dft::precision::SINGLE : dft::precision::DOUBLE, Domain>;

/// oneMKL calls real space the forward domain. Its strides start with an offset.
template <class Transform>
Transform committed(const ExecutionSpace& space, const FftLayout& layout) {
  using enum dft::config_param;
  Transform transform(std::vector<std::int64_t>(layout.lengths.begin(), layout.lengths.end()));
  transform.set_value(NUMBER_OF_TRANSFORMS, layout.count);
  for (const bool in_real_space : {true, false}) {
    FftStrides strides = strides_of(layout, in_real_space);
    strides.axes.insert(strides.axes.begin(), 0);
    transform.set_value(in_real_space ? FWD_STRIDES : BWD_STRIDES, strides.axes);
    transform.set_value(in_real_space ? FWD_DISTANCE : BWD_DISTANCE, strides.distance);
  }
  transform.commit(space.sycl_queue());
  return transform;
}

template <class Transform, class Number>
void compute(Transform& transform, Number* data, bool forward) {
  forward ? dft::compute_forward(transform, data) : dft::compute_backward(transform, data);
}

}  // namespace

template <class Real>
struct Fft<Real>::Plan {
  using OfReals = Descriptor<Real, dft::domain::REAL>;
  using OfComplex = Descriptor<Real, dft::domain::COMPLEX>;

  /// A descriptor must outlive the transforms that are in the queue.
  ~Plan() { space.fence("miniapp::fft::destroy"); }

  ExecutionSpace space;
  std::optional<OfReals> real;
  std::optional<OfComplex> complex;
};

template <class Real>
Fft<Real>::Fft(const ExecutionSpace& space, const FftLayout& layout, const Array& /*data*/)
    : m_plan(std::make_shared<Plan>()) {
  m_plan->space = space;
  call_onemkl([&] {
    if (layout.real) {
      m_plan->real.emplace(committed<typename Plan::OfReals>(space, layout));
    } else {
      m_plan->complex.emplace(committed<typename Plan::OfComplex>(space, layout));
    }
  });
}

template <class Real>
void Fft<Real>::transform(const Array& data, bool forward) const {
  const Kokkos::Profiling::ScopedRegion region("miniapp::fft::onemkl");
  call_onemkl([&] {
    m_plan->real ? compute(*m_plan->real, reinterpret_cast<Real*>(data.data()), forward)
                 : compute(*m_plan->complex, reinterpret_cast<std::complex<Real>*>(data.data()), forward);
  });
}

std::string fft_library() { return text("oneMKL ", __INTEL_MKL__, ".", __INTEL_MKL_UPDATE__); }

template class Fft<float>;
template class Fft<double>;

}  // namespace miniapp::backend
