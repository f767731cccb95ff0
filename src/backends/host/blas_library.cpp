#include "backends/host/blas_library.hpp"

#include <initializer_list>

// Each of these functions is null unless its library is in the process.
extern "C" {
[[gnu::weak]] char* openblas_get_config();
[[gnu::weak]] int openblas_get_num_threads();
[[gnu::weak]] int openblas_get_parallel();
[[gnu::weak]] void openblas_set_num_threads(int);
[[gnu::weak]] int flexiblas_get_num_threads();
[[gnu::weak]] int MKL_Get_Max_Threads();  // NOLINT(readability-identifier-naming)
}

namespace miniapp::backend {

void limit_blas_threads(int most) {
  if (openblas_get_num_threads != nullptr && openblas_get_num_threads() > most)
    openblas_set_num_threads(most);
}

SerialBlas::SerialBlas() {
  constexpr int with_own_threads = 1;
  if (openblas_get_parallel == nullptr || openblas_get_parallel() != with_own_threads) return;
  m_threads = openblas_get_num_threads();
  openblas_set_num_threads(1);
}

SerialBlas::~SerialBlas() {
  if (m_threads > 0) openblas_set_num_threads(m_threads);
}

std::optional<int> blas_threads() {
  for (const auto ask : {flexiblas_get_num_threads, openblas_get_num_threads, MKL_Get_Max_Threads}) {
    if (ask != nullptr) return ask();
  }
  return std::nullopt;
}

std::optional<std::string> openblas_configuration() {
  if (openblas_get_config == nullptr) return std::nullopt;
  return openblas_get_config();
}

}  // namespace miniapp::backend
