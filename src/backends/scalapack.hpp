#pragma once

// The routines in use are declared by their Fortran names, which every vendor's library has. In that
// interface BLACS takes a Fortran communicator as its system context. Any last arguments are the lengths of
// the strings.

#include <cstddef>

extern "C" {
// NOLINTBEGIN(readability-identifier-naming)
void blacs_gridinit_(int* context, const char* order, const int* rows, const int* columns, std::size_t);
void blacs_gridinfo_(const int* context, int* rows, int* columns, int* row, int* column);
void blacs_gridexit_(const int* context);
int numroc_(const int* n, const int* block, const int* part, const int* first_part, const int* parts);

// A matrix is its elements, its first row and column, and its descriptor.
#define MINIAPP_PBLAS_MATRIX double*, const int*, const int*, const int*
void pdgemm_(const char* form_a, const char* form_b, const int* m, const int* n, const int* k,
             const double* alpha, MINIAPP_PBLAS_MATRIX, MINIAPP_PBLAS_MATRIX, const double* beta,
             MINIAPP_PBLAS_MATRIX);
void pdtrsm_(const char* side, const char* triangle, const char* form, const char* diagonal, const int* m,
             const int* n, const double* alpha, MINIAPP_PBLAS_MATRIX, MINIAPP_PBLAS_MATRIX);
void pdtran_(const int* m, const int* n, const double* alpha, MINIAPP_PBLAS_MATRIX, const double* beta,
             MINIAPP_PBLAS_MATRIX);
void pdlacpy_(const char* triangle, const int* m, const int* n, MINIAPP_PBLAS_MATRIX, MINIAPP_PBLAS_MATRIX,
              std::size_t);
void pdpotrf_(const char* triangle, const int* n, MINIAPP_PBLAS_MATRIX, int* info, std::size_t);
void pdsyngst_(const int* type, const char* triangle, const int* n, MINIAPP_PBLAS_MATRIX,
               MINIAPP_PBLAS_MATRIX, double* scale, double* work, const int* work_size, int* info,
               std::size_t);
void pdsyevd_(const char* job, const char* triangle, const int* n, MINIAPP_PBLAS_MATRIX, double* values,
              MINIAPP_PBLAS_MATRIX, double* work, const int* work_size, int* integers,
              const int* integers_size, int* info, std::size_t, std::size_t);
#undef MINIAPP_PBLAS_MATRIX
// NOLINTEND(readability-identifier-naming)
}
