#include "backends/fft.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <cufftXt.h>

#include "backends/fft_strides.hpp"

namespace miniapp::backend {

namespace {

void check(cufftResult result) {
  if (result == CUFFT_ALLOC_FAILED) throw ResourceError("out of device memory for a cuFFT plan");
  if (result != CUFFT_SUCCESS) throw ResourceError(text("cuFFT failed with code ", static_cast<int>(result)));
}

std::shared_ptr<cufftHandle> make_handle(const ExecutionSpace& space, const FftLayout& layout,
                                         cufftType type) {
  cufftHandle created = 0;
  check(cufftCreate(&created));
  std::shared_ptr<cufftHandle> handle(new cufftHandle(created), [](const cufftHandle* h) {
    cufftDestroy(*h);
    delete h;
  });

  // Extents and distances count reals on the real side of a real transform.
  std::vector<long long> lengths(layout.lengths.begin(), layout.lengths.end());
  auto in = lengths;
  in.back() = last_axis(layout);
  auto out = in;
  const int in_scale = type == CUFFT_R2C || type == CUFFT_D2Z ? 2 : 1;
  const int out_scale = type == CUFFT_C2R || type == CUFFT_Z2D ? 2 : 1;
  in.back() *= in_scale;
  out.back() *= out_scale;
  std::size_t work_bytes = 0;
  check(cufftMakePlanMany64(created, static_cast<int>(lengths.size()), lengths.data(), in.data(),
                            layout.stride, in_scale * layout.distance, out.data(), layout.stride,
                            out_scale * layout.distance, type, layout.count, &work_bytes));
  check(cufftSetStream(created, space.cuda_stream()));
  return handle;
}

}  // namespace

template <class Real>
struct Fft<Real>::Plan {
  std::shared_ptr<cufftHandle> backward;
  std::shared_ptr<cufftHandle> forward;
};

template <class Real>
Fft<Real>::Fft(const ExecutionSpace& space, const FftLayout& layout, const Array& /*data*/)
    : m_plan(std::make_shared<Plan>()) {
  constexpr bool single = std::is_same_v<Real, float>;
  if (layout.real) {
    m_plan->backward = make_handle(space, layout, single ? CUFFT_C2R : CUFFT_Z2D);
    m_plan->forward = make_handle(space, layout, single ? CUFFT_R2C : CUFFT_D2Z);
  } else {
    m_plan->backward = m_plan->forward = make_handle(space, layout, single ? CUFFT_C2C : CUFFT_Z2Z);
  }
}

template <class Real>
void Fft<Real>::transform(const Array& data, bool forward) const {
  const Kokkos::Profiling::ScopedRegion region("miniapp::fft::cufft");
  check(cufftXtExec(forward ? *m_plan->forward : *m_plan->backward, data.data(), data.data(),
                    forward ? CUFFT_FORWARD : CUFFT_INVERSE));
}

std::string fft_library() { return text("cuFFT ", CUFFT_VER_MAJOR, ".", CUFFT_VER_MINOR); }

template class Fft<float>;
template class Fft<double>;

}  // namespace miniapp::backend
