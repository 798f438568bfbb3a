/* OpenBLAS and LAPACKE, set up to be called from many threads at once. */
#pragma once

#include "fitd/base/error.h"

#include <cblas.h>
#include <lapacke.h>

/* Call once, before any other thread starts. */
bool blas_init(Error *err);

/* The name of the kernels that OpenBLAS chose for this processor. */
const char *blas_core(void);

/* How many threads may be inside the library at once. OpenBLAS has a fixed table of work
 * buffers, and fails or crashes when they run out. */
size_t blas_max_callers(void);

/* blas_enter waits until fewer than blas_max_callers threads are inside the library. Calls may
 * nest. */
typedef struct {
    bool outermost;
} BlasCaller;
BlasCaller blas_enter(void);
void blas_leave(BlasCaller *caller);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BlasCaller, blas_leave)

#define BLAS_CALL(call)                                                                            \
    ({                                                                                             \
        G_GNUC_UNUSED g_auto(BlasCaller) G_PASTE(caller_, __COUNTER__) = blas_enter();             \
        call;                                                                                      \
    })

/* Every routine that we use, so that no call can miss the limit. scripts/check-layers.sh fails if
 * one is not listed. */
#define cblas_daxpy(...) BLAS_CALL(cblas_daxpy(__VA_ARGS__))
#define cblas_ddot(...) BLAS_CALL(cblas_ddot(__VA_ARGS__))
#define cblas_dgemm(...) BLAS_CALL(cblas_dgemm(__VA_ARGS__))
#define cblas_dgemv(...) BLAS_CALL(cblas_dgemv(__VA_ARGS__))
#define cblas_dimatcopy(...) BLAS_CALL(cblas_dimatcopy(__VA_ARGS__))
#define cblas_dnrm2(...) BLAS_CALL(cblas_dnrm2(__VA_ARGS__))
#define cblas_dscal(...) BLAS_CALL(cblas_dscal(__VA_ARGS__))
#define cblas_dsymm(...) BLAS_CALL(cblas_dsymm(__VA_ARGS__))
#define cblas_dsyrk(...) BLAS_CALL(cblas_dsyrk(__VA_ARGS__))
#define cblas_dtrsv(...) BLAS_CALL(cblas_dtrsv(__VA_ARGS__))
#define LAPACKE_dgejsv(...) BLAS_CALL(LAPACKE_dgejsv(__VA_ARGS__))
#define LAPACKE_dgeqp3(...) BLAS_CALL(LAPACKE_dgeqp3(__VA_ARGS__))
#define LAPACKE_dgesdd(...) BLAS_CALL(LAPACKE_dgesdd(__VA_ARGS__))
#define LAPACKE_dpotrf_work(...) BLAS_CALL(LAPACKE_dpotrf_work(__VA_ARGS__))
#define LAPACKE_dpstrf(...) BLAS_CALL(LAPACKE_dpstrf(__VA_ARGS__))
#define LAPACKE_dsyev(...) BLAS_CALL(LAPACKE_dsyev(__VA_ARGS__))
#define LAPACKE_dsyevd(...) BLAS_CALL(LAPACKE_dsyevd(__VA_ARGS__))
#define LAPACKE_dsyevr(...) BLAS_CALL(LAPACKE_dsyevr(__VA_ARGS__))
#define LAPACKE_dtpqrt_work(...) BLAS_CALL(LAPACKE_dtpqrt_work(__VA_ARGS__))
#define LAPACKE_dtrtri(...) BLAS_CALL(LAPACKE_dtrtri(__VA_ARGS__))
