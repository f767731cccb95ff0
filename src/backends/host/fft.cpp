// FFTW transforms on the host's threads. A device with no FFT library of its own falls back on it through a
// copy.

#include "backends/fft.hpp"

#include <fftw3.h>

#include "backends/fft_strides.hpp"
#include "core/threads.hpp"

namespace miniapp::backend {

namespace {

template <class Real>
struct Fftw;

#define MINIAPP_FFTW(Real, prefix)                                 \
  template <>                                                      \
  struct Fftw<Real> {                                              \
    using Handle = prefix##_plan;                                  \
    using Complex = prefix##_complex;                              \
    static constexpr auto plan = prefix##_plan_guru64_dft;         \
    static constexpr auto plan_r2c = prefix##_plan_guru64_dft_r2c; \
    static constexpr auto plan_c2r = prefix##_plan_guru64_dft_c2r; \
    static constexpr auto execute = prefix##_execute_dft;          \
    static constexpr auto execute_r2c = prefix##_execute_dft_r2c;  \
    static constexpr auto execute_c2r = prefix##_execute_dft_c2r;  \
    static constexpr auto destroy = prefix##_destroy_plan;         \
  }
MINIAPP_FFTW(double, fftw);
MINIAPP_FFTW(float, fftwf);

}  // namespace

template <class Real>
struct Fft<Real>::Plan {
  using Library = Fftw<Real>;
  using Handle = std::unique_ptr<std::remove_pointer_t<typename Library::Handle>, decltype(Library::destroy)>;

  ExecutionSpace space;
  FftLayout layout;
  std::int64_t piece;  ///< A thread does this many transforms at a time.
  HostView<Complex*> host_copy = {};
  Handle backward{nullptr, Library::destroy};
  Handle forward{nullptr, Library::destroy};

  typename Library::Handle make(Complex* data, bool is_forward) const {
    const FftStrides in = strides_of(layout, is_forward), out = strides_of(layout, !is_forward);
    std::vector<fftw_iodim64> axes(layout.lengths.size());
    for (std::size_t a = 0; a < axes.size(); ++a) axes[a] = {layout.lengths[a], in.axes[a], out.axes[a]};
    const fftw_iodim64 batch{piece, in.distance, out.distance};
    constexpr int simd_alignment = 16;  // bytes
    const bool aligned =
        piece == layout.count || piece * layout.distance * sizeof(Complex) % simd_alignment == 0;
    const unsigned flags = FFTW_MEASURE | (aligned ? 0 : FFTW_UNALIGNED);

    const auto rank = static_cast<int>(axes.size());
    auto* numbers = reinterpret_cast<typename Library::Complex*>(data);
    auto* reals = reinterpret_cast<Real*>(data);
    if (!layout.real)
      return Library::plan(rank, axes.data(), 1, &batch, numbers, numbers,
                           is_forward ? FFTW_FORWARD : FFTW_BACKWARD, flags);
    return is_forward ? Library::plan_r2c(rank, axes.data(), 1, &batch, reals, numbers, flags)
                      : Library::plan_c2r(rank, axes.data(), 1, &batch, numbers, reals, flags);
  }

  void run_piece(Complex* data, bool is_forward) const {
    auto* numbers = reinterpret_cast<typename Library::Complex*>(data);
    auto* reals = reinterpret_cast<Real*>(data);
    if (!layout.real) return Library::execute((is_forward ? forward : backward).get(), numbers, numbers);
    is_forward ? Library::execute_r2c(forward.get(), reals, numbers)
               : Library::execute_c2r(backward.get(), numbers, reals);
  }

  void run(const std::string& label, Complex* data, bool is_forward) const {
    share_among_threads(label, space, layout.count / piece, [&](std::int64_t n, int) {
      run_piece(data + n * piece * layout.distance, is_forward);
    });
  }
};

template <class Real>
Fft<Real>::Fft(const ExecutionSpace& space, const FftLayout& layout, const Array& array) {
  Complex* data = array.data();
  constexpr int most_lines_per_piece = 16;
  std::int64_t piece = layout.lengths.size() == 1 ? most_lines_per_piece : 1;
  while (layout.count % piece != 0) --piece;
  m_plan = std::make_shared<Plan>(Plan{space, layout, on_host && layout.serial ? layout.count : piece});
  if constexpr (!on_host) {
    const std::int64_t elements = last_axis(layout) * (layout.lengths.size() == 2 ? layout.lengths[0] : 1);
    m_plan->host_copy = HostView<Complex*>(
        "miniapp::fft::host_copy", (layout.count - 1) * layout.distance + (elements - 1) * layout.stride + 1);
    data = m_plan->host_copy.data();
  }
  m_plan->backward.reset(m_plan->make(data, false));
  m_plan->forward.reset(m_plan->make(data, true));
  if (!m_plan->backward || !m_plan->forward) throw ResourceError("FFTW could not plan a transform");
}

template <class Real>
void Fft<Real>::transform(const Array& array, bool forward) const {
  const Plan& plan = *m_plan;
  Complex* const data = array.data();
  if constexpr (on_host) {
    plan.layout.serial ? plan.run_piece(data, forward) : plan.run("miniapp::fft::fftw", data, forward);
  } else {
    const View<Complex*> on_device(data, plan.host_copy.size());
    Kokkos::deep_copy(plan.space, plan.host_copy, on_device);
    plan.space.fence("miniapp::fft::fftw_fallback");
    plan.run("miniapp::fft::fftw_fallback", plan.host_copy.data(), forward);
    Kokkos::deep_copy(plan.space, on_device, plan.host_copy);
  }
}

std::string fft_library() { return text(fftw_version, on_host ? "" : " on the host (fallback)"); }

template class Fft<float>;
template class Fft<double>;

}  // namespace miniapp::backend
