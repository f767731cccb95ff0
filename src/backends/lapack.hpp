#pragma once

// The LAPACK and BLAS routines in use are declared by their Fortran names, which every vendor's library has.
// The last arguments are the lengths of the strings.

#include <cstddef>

extern "C" {
// NOLINTBEGIN(readability-identifier-naming)
void dpotrf_(const char* triangle, const int* n, double* a, const int* lda, int* info, std::size_t);
void dsygst_(const int* type, const char* triangle, const int* n, double* a, const int* lda, const double* b,
             const int* ldb, int* info, std::size_t);
void dsytrd_(const char* triangle, const int* n, double* a, const int* lda, double* diagonal, double* beside,
             double* scales, double* work, const int* work_size, int* info, std::size_t);
void dstedc_(const char* job, const int* n, double* diagonal, double* beside, double* vectors, const int* ldz,
             double* work, const int* work_size, int* integers, const int* integers_size, int* info,
             std::size_t);
void dormtr_(const char* side, const char* triangle, const char* form, const int* m, const int* n, double* a,
             const int* lda, const double* scales, double* c, const int* ldc, double* work,
             const int* work_size, int* info, std::size_t, std::size_t, std::size_t);
void dtrsm_(const char* side, const char* triangle, const char* form, const char* diagonal, const int* m,
            const int* n, const double* alpha, const double* a, const int* lda, double* b, const int* ldb,
            std::size_t, std::size_t, std::size_t, std::size_t);
void dposv_(const char* triangle, const int* n, const int* columns, double* a, const int* lda, double* b,
            const int* ldb, int* info, std::size_t);
// NOLINTEND(readability-identifier-naming)
}
