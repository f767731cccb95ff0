#pragma once

// MINIAPP_UNROLL asks for the next loop to be unrolled, in the words that each compiler takes. The host pass
// of nvcc takes none.

#if defined(__CUDA_ARCH__) || defined(__clang__)
#define MINIAPP_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define MINIAPP_UNROLL
#else
#define MINIAPP_UNROLL _Pragma("GCC unroll 32")
#endif
