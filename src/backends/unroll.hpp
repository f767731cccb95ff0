#pragma once

// MINIAPP_UNROLL asks for the next loop to be unrolled, and MINIAPP_NO_UNROLL for it not to be, in the words
// that each compiler takes. The host pass of nvcc takes none.

#if defined(__CUDA_ARCH__) || defined(__clang__)
#define MINIAPP_UNROLL _Pragma("unroll")
#define MINIAPP_NO_UNROLL _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define MINIAPP_UNROLL
#define MINIAPP_NO_UNROLL
#else
#define MINIAPP_UNROLL _Pragma("GCC unroll 32")
#define MINIAPP_NO_UNROLL _Pragma("GCC unroll 1")
#endif
