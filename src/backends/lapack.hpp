#pragma once

// The two LAPACK routines in use are declared by their Fortran names, which every vendor's library has. The
// last arguments are the lengths of the strings.

#include <cstddef>

extern "C" {
// NOLINTBEGIN(readability-identifier-naming)
void dsygvd_(const int* type, const char* job, const char* triangle, const int* n, double* a, const int* lda,
             double* b, const int* ldb, double* values, double* work, const int* work_size, int* integers,
             const int* integers_size, int* info, std::size_t, std::size_t);
void dposv_(const char* triangle, const int* n, const int* columns, double* a, const int* lda, double* b,
            const int* ldb, int* info, std::size_t);
// NOLINTEND(readability-identifier-naming)
}
