#include "fitd/math/blas.h"

bool blas_init(Error *err)
{
    /* The serial build has the same soname, and is silently wrong when threads call it at once. */
    if (openblas_get_parallel() == OPENBLAS_SEQUENTIAL)
        return fail(err, ERR_INTERNAL, NULL,
                    "this OpenBLAS is not safe to call from threads; install libopenblas0-pthread");
    openblas_set_num_threads(1);

    /* Set now, since LAPACKE would otherwise read the choice lazily, racing between threads. */
    LAPACKE_set_nancheck(1);
    return true;
}

const char *blas_core(void)
{
    return openblas_get_corename();
}
