#include "backends/fft.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <rocfft/rocfft-version.h>
#include <rocfft/rocfft.h>

#include "backends/fft_strides.hpp"

namespace miniapp::backend {

namespace {

void check(rocfft_status status) {
  if (status != rocfft_status_success)
    throw ResourceError(text("rocFFT failed with code ", static_cast<int>(status)));
}

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, rocfft_status (*)(Handle)>;

/// rocFFT lists the fastest axis first.
template <class Integer>
std::vector<std::size_t> reversed(const std::vector<Integer>& axes) {
  return {axes.rbegin(), axes.rend()};
}

void set_up_once() {
  [[maybe_unused]] static const bool done = [] {
    check(rocfft_setup());
    Kokkos::push_finalize_hook([] { rocfft_cleanup(); });
    return true;
  }();
}

Owned<rocfft_plan> make_plan(const FftLayout& layout, rocfft_precision precision, bool forward) {
  set_up_once();
  rocfft_plan_description description = nullptr;
  check(rocfft_plan_description_create(&description));
  const Owned<rocfft_plan_description> owner(description, rocfft_plan_description_destroy);

  const auto array_type = [&](bool in_real_space) {
    if (!layout.real) return rocfft_array_type_complex_interleaved;
    return in_real_space ? rocfft_array_type_real : rocfft_array_type_hermitian_interleaved;
  };
  const FftStrides in = strides_of(layout, forward), out = strides_of(layout, !forward);
  const std::size_t rank = layout.lengths.size();
  check(rocfft_plan_description_set_data_layout(description, array_type(forward), array_type(!forward),
                                                nullptr, nullptr, rank, reversed(in.axes).data(), in.distance,
                                                rank, reversed(out.axes).data(), out.distance));

  const auto real = forward ? rocfft_transform_type_real_forward : rocfft_transform_type_real_inverse;
  const auto complex =
      forward ? rocfft_transform_type_complex_forward : rocfft_transform_type_complex_inverse;
  rocfft_plan plan = nullptr;
  check(rocfft_plan_create(&plan, rocfft_placement_inplace, layout.real ? real : complex, precision, rank,
                           reversed(layout.lengths).data(), layout.count, description));
  return {plan, rocfft_plan_destroy};
}

std::size_t work_bytes(const Owned<rocfft_plan>& plan) {
  std::size_t bytes = 0;
  check(rocfft_plan_get_work_buffer_size(plan.get(), &bytes));
  return bytes;
}

}  // namespace

template <class Real>
struct Fft<Real>::Plan {
  Owned<rocfft_plan> backward, forward;
  Owned<rocfft_execution_info> info{nullptr, rocfft_execution_info_destroy};
  View<std::byte*> work = {};  ///< Both directions use it. It is freed first, and that waits for the stream.
};

template <class Real>
Fft<Real>::Fft(const ExecutionSpace& space, const FftLayout& layout, const Array& /*data*/) {
  constexpr auto precision = std::is_same_v<Real, float> ? rocfft_precision_single : rocfft_precision_double;
  m_plan =
      std::make_shared<Plan>(Plan{make_plan(layout, precision, false), make_plan(layout, precision, true)});
  auto& [backward, forward, info, work] = *m_plan;
  rocfft_execution_info created = nullptr;
  check(rocfft_execution_info_create(&created));
  info.reset(created);
  check(rocfft_execution_info_set_stream(created, space.hip_stream()));
  // rocFFT refuses an empty work buffer.
  work = allocate<std::byte*>(space, "miniapp::fft::work",
                              std::max({work_bytes(backward), work_bytes(forward), std::size_t{1}}));
  check(rocfft_execution_info_set_work_buffer(created, work.data(), work.size()));
}

template <class Real>
void Fft<Real>::transform(const Array& data, bool forward) const {
  const Kokkos::Profiling::ScopedRegion region("miniapp::fft::rocfft");
  void* buffer = data.data();
  check(rocfft_execute((forward ? m_plan->forward : m_plan->backward).get(), &buffer, nullptr,
                       m_plan->info.get()));
}

std::string fft_library() { return text("rocFFT ", rocfft_version_major, ".", rocfft_version_minor); }

template class Fft<float>;
template class Fft<double>;

}  // namespace miniapp::backend
