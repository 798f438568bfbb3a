/* The runner that every test program shares, and what lasts as long as one test. */
#include "test.h"

#include "fitd/base/pool.h"
#include "fitd/math/blas.h"

#include <stdio.h>
#include <stdlib.h>

enum { TIMEOUT_SECONDS = 120 }; /* only to end a hang; no test measures time */

static SRunner *runner;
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

/* Box and Muller (1958). */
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

const char *test_shared_file(const char *name)
{
    const char *path = test_format("../shared/%s", name);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return path;
    (void)fprintf(stderr, "skipped %s: there is no %s\n", tcase_name(), path);
    return NULL;
}

/* Threads do not survive Check's fork, so each test starts its own. */
static void set_up(void)
{
    kept = g_ptr_array_new();
    destructors = g_ptr_array_new();
    test_use_threads(2);
}

static void tear_down(void)
{
    for (size_t i = kept->len; i-- > 0;)
        ((GDestroyNotify)destructors->pdata[i])(kept->pdata[i]);
    g_ptr_array_unref(kept);
    g_ptr_array_unref(destructors);
    test_use_threads(1);
}

void test_register(const char *file, const TTest *test, int repeats)
{
    static const char *suite_file;
    static Suite *suite;
    if (!runner)
        runner = srunner_create(NULL);
    if (g_strcmp0(file, suite_file) != 0) {
        const char *path = file + strlen("tests/");
        g_autofree char *name = g_strndup(path, strlen(path) - strlen(".c"));
        suite = suite_create(g_intern_string(name));
        suite_file = file;
        srunner_add_suite(runner, suite);
    }
    TCase *tcase = tcase_create(test->name);
    tcase_add_checked_fixture(tcase, set_up, tear_down);
    tcase_set_timeout(tcase, TIMEOUT_SECONDS);
    tcase_add_loop_test(tcase, test, 0, repeats);
    suite_add_tcase(suite, tcase);
}

int main(void)
{
    Error err;
    if (!blas_init(&err)) {
        (void)fprintf(stderr, "%s\n", err.message);
        return EXIT_FAILURE;
    }
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
