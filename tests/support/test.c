/* The objects and threads that last as long as one test. */
#include "test.h"

#include "fitd/base/pool.h"

static GPtrArray *kept, *destructors;
static Pool *pool;

void *test_keep(void *object, GDestroyNotify destroy)
{
    g_ptr_array_add(kept, object);
    g_ptr_array_add(destructors, destroy);
    return object;
}

const char *test_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return test_keep(text, g_free);
}

double *test_doubles(size_t count)
{
    return test_keep(g_new0(double, count + 1), g_free);
}

/* The transform of Box and Muller (1958). */
double rng_normal(Rng *rng)
{
    double radius = sqrt(-2 * log(1 - rng_uniform(rng)));
    return radius * cos(2 * M_PI * rng_uniform(rng));
}

void test_use_threads(size_t threads)
{
    parallel_use(NULL);
    pool_free(pool);
    pool = threads > 1 ? pool_new("test", threads, 0) : NULL;
    parallel_use(pool);
}

/* Threads do not survive Check's fork, so each test starts its own. */
void test_set_up(void)
{
    kept = g_ptr_array_new();
    destructors = g_ptr_array_new();
    test_use_threads(2);
}

void test_tear_down(void)
{
    for (size_t i = kept->len; i-- > 0;)
        ((GDestroyNotify)destructors->pdata[i])(kept->pdata[i]);
    g_ptr_array_unref(kept);
    g_ptr_array_unref(destructors);
    test_use_threads(1);
}
