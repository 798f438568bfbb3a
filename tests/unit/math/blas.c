#include "fitd/math/blas.h"
#include "fitd/base/thread.h"
#include "support/test.h"

#include <stdatomic.h>

enum { EXTRA_CALLERS = 16 };

static atomic_size_t started, inside;
static atomic_bool released;

/* An argument is worked out after its call has been let in, so this holds a place. */
static int length_once_released(void)
{
    inside++;
    while (!released)
        g_usleep(10000);
    return 2;
}

static void *normalise(void *context)
{
    double *vector = context;
    started++;
    cblas_dscal(2, 1 / cblas_dnrm2(length_once_released(), vector, 1), vector, 1);
    return NULL;
}

TEST(callers_past_the_limit_wait_and_nested_calls_do_not)
{
    size_t limit = blas_max_callers(), count = limit + EXTRA_CALLERS;
    assert_contains(openblas_get_config(), test_format("MAX_THREADS=%zu", limit));
    g_autofree pthread_t *threads = g_new(pthread_t, count);
    g_autofree double *vectors = g_new0(double, 2 * count);
    for (size_t i = 0; i < count; i++) {
        vectors[2 * i] = 4;
        threads[i] = thread_start(normalise, vectors + 2 * i);
    }
    while (started < count || inside < limit)
        g_usleep(1000);
    g_usleep(20000); /* a chance for one too many to get in */
    ck_assert_uint_eq(inside, limit);

    released = true;
    for (size_t i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        ck_assert_double_eq(vectors[2 * i], 1);
    }
}
