/* OpenBLAS and LAPACKE, set up to be called from many threads at once. */
#pragma once

#include "fitd/base/error.h"

#include <cblas.h>
#include <lapacke.h>

/* Call once, before any other thread starts. */
bool blas_init(Error *err);

/* The name of the kernels that OpenBLAS chose for this processor. */
const char *blas_core(void);
