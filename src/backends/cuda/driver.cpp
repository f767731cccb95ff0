// Kokkos calls three functions of the CUDA driver directly. Linked to the driver, the program could not even
// start on a machine without one. These take their place and find the real ones through the CUDA runtime, so
// that --help works on a login node and a missing GPU gets a clear message.

#include <cuda.h>
#include <cuda_runtime_api.h>

namespace {

template <class... Arguments>
CUresult call_driver(const char* name, Arguments... arguments) {
  constexpr unsigned interface_version = 12000;
  void* function = nullptr;
  cudaGetDriverEntryPointByVersion(name, &function, interface_version, cudaEnableDefault, nullptr);
  return function ? reinterpret_cast<CUresult (*)(Arguments...)>(function)(arguments...)
                  : CUDA_ERROR_NOT_FOUND;
}

}  // namespace

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return call_driver("cuStreamGetCtx", stream, context);
}
CUresult cuCtxPushCurrent(CUcontext context) { return call_driver("cuCtxPushCurrent", context); }
CUresult cuCtxGetDevice(CUdevice* device) { return call_driver("cuCtxGetDevice", device); }
