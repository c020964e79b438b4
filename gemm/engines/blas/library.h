/* A CBLAS library, opened at run time: OpenBLAS, or the one that --blas names. Every function is
 * optional, so that a library needs only the routine in use. */
#pragma once

#include "base/dtype.h"
#include "record/result.h"

/* Dimensions are passed as long. On the 64-bit little-endian systems that we run on, a library
 * built for 32-bit integers reads the same values from them as one built for 64-bit integers. */
typedef void blas_float_gemm(int order, int trans_a, int trans_b, long m, long n, long k,
                             float alpha, const void *a, long lda, const void *b, long ldb,
                             float beta, float *c, long ldc);
typedef void blas_double_gemm(int order, int trans_a, int trans_b, long m, long n, long k,
                              double alpha, const double *a, long lda, const double *b, long ldb,
                              double beta, double *c, long ldc);

typedef struct blas_library {
    const char *name; /* the path that was given, which is not copied, or "OpenBLAS" */
    blas_float_gemm *sgemm, *shgemm, *sbgemm;
    blas_double_gemm *dgemm;
    const char *(*get_config)(void);
    const char *(*get_corename)(void);
    int (*get_threads)(void);
    void (*set_threads[4])(long); /* the functions of OpenBLAS, MKL, BLIS and OpenMP */
} blas_library;

/* Opens the library at `path`, or OpenBLAS if `path` is NULL. */
MUST_CHECK status blas_library_open(const char *path, blas_library *library);
/* Returns whether the library multiplies this type without widening it. */
bool blas_has_routine(const blas_library *self, dtype type);
/* Returns a title such as "OpenBLAS 0.3.21 Zen", the name of the --blas library, or both. The
 * caller frees it. */
char *blas_title(const blas_library *self);
/* Returns the number of threads that the library will use, or 0 if it offers no way to set that.
 * OpenBLAS has one setting for the whole process. */
int blas_set_threads(const blas_library *self, int threads);
/* Warns, with the remedy, if OpenBLAS runs a kernel that is older than the CPU. */
void blas_check_kernel(const blas_library *self, result *notes);
