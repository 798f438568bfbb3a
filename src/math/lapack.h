/* Error handling for calls to LAPACKE. */
#pragma once

#include "fitd/math/blas.h"

/* Turns a LAPACKE routine's result into an error. */
static inline bool lapack_check(lapack_int info, const char *routine, Error *err)
{
    if (info == LAPACK_WORK_MEMORY_ERROR)
        return fail(err, ERR_MEMORY, NULL, "there is no memory left for %s; use fewer columns",
                    routine);
    return info == 0 || fail(err, ERR_INVALID, NULL,
                             "the data is too extreme for %s (code %d); rescale its columns",
                             routine, (int)info);
}
