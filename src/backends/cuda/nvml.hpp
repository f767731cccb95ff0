#pragma once

#include <dlfcn.h>

namespace miniapp::backend {

/// NVML comes with the driver, not with the toolkit, so it is found when the program runs.
class Nvml {
 public:
  Nvml() : m_library(dlopen("libnvidia-ml.so.1", RTLD_NOW)) { call("nvmlInit_v2"); }

  /// The result is true if the function exists and succeeds.
  template <class... Arguments>
  bool call(const char* name, Arguments... arguments) const {
    void* function = m_library != nullptr ? dlsym(m_library, name) : nullptr;
    return function != nullptr && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
  }

 private:
  void* m_library;
};

}  // namespace miniapp::backend
