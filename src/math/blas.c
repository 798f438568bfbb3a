#include "fitd/math/blas.h"

#include <pthread.h>
#include <stdlib.h>

static struct {
    pthread_mutex_t lock;
    pthread_cond_t caller_left;
    size_t count, limit;
} callers = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .limit = 1};

static _Thread_local bool is_inside;

/* OpenBLAS has two buffers for each of the MAX_THREADS that it was built for, and its own idle
 * threads may hold half of them. */
static size_t find_max_callers(void)
{
    const char *setting = strstr(openblas_get_config(), "MAX_THREADS=");
    size_t threads = setting ? strtoul(setting + strlen("MAX_THREADS="), NULL, 10) : 0;
    return MAX(threads, 1);
}

bool blas_init(Error *err)
{
    /* The serial build has the same soname, and is silently wrong when threads call it at once. */
    if (openblas_get_parallel() == OPENBLAS_SEQUENTIAL)
        return fail(err, ERR_INTERNAL, NULL,
                    "this OpenBLAS is not safe to call from threads; install libopenblas0-pthread");
    openblas_set_num_threads(1);
    callers.limit = find_max_callers();

    /* Set now, since LAPACKE would otherwise read the choice lazily, racing between threads. */
    LAPACKE_set_nancheck(1);
    return true;
}

const char *blas_core(void)
{
    return openblas_get_corename();
}

size_t blas_max_callers(void)
{
    return callers.limit;
}

BlasCaller blas_enter(void)
{
    if (is_inside)
        return (BlasCaller){.outermost = false};
    pthread_mutex_lock(&callers.lock);
    while (callers.count == callers.limit)
        pthread_cond_wait(&callers.caller_left, &callers.lock);
    callers.count++;
    pthread_mutex_unlock(&callers.lock);
    is_inside = true;
    return (BlasCaller){.outermost = true};
}

void blas_leave(BlasCaller *caller)
{
    if (!caller->outermost)
        return;
    is_inside = false;
    pthread_mutex_lock(&callers.lock);
    callers.count--;
    pthread_cond_signal(&callers.caller_left);
    pthread_mutex_unlock(&callers.lock);
}
