/* Macros and helpers for every test. Tests use the Check library, and register themselves. Each
 * file is a suite named by its path under tests/, so CK_RUN_SUITE=unit/base/json runs one file,
 * and CK_RUN_CASE=name runs one test. */
#pragma once

#include "fitd/base/document.h"
#include "fitd/math/isa.h"
#include "fitd/math/rng.h"

/* Check has a deprecated macro of the same name as ours. */
#pragma push_macro("fail")
#undef fail
#include <check.h>
#pragma pop_macro("fail")

#include <math.h>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define TEST_SANITIZED true
#else
#define TEST_SANITIZED false
#endif

/* An x86-64 build has kernels for every instruction set, and any other only the portable ones. */
#ifdef __x86_64__
#define TEST_ISA_COUNT ISA_COUNT
#else
#define TEST_ISA_COUNT 1
#endif

/* These serve the macros below and the runner. Tests do not call them. */
void test_register(const TTest *test, int repeats);
void test_run(const char *file, void (*body)(int), int index);
void test_set_up(void);
void test_tear_down(void);

/* Ends a test that this machine cannot run. The summary counts it as skipped and gives the reason,
 * and the run fails if FAIL_ON_SKIP is set. A test must never pass by returning early instead. */
_Noreturn void test_skip(const char *reason);

/* Starts the one reason that FAIL_ON_SKIP allows, since no set-up can add an instruction set. */
#define PROCESSOR_LACKS "this processor lacks "

/* A test that runs once for each `_i` below `count`. */
#define TEST_EACH(name, count)                                                                     \
    static void name(int _i);                                                                      \
    static void run_##name(int index)                                                              \
    {                                                                                              \
        test_run(__FILE__, name, index);                                                           \
    }                                                                                              \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        static const TTest test = {#name, run_##name, __FILE__, __LINE__};                         \
        test_register(&test, (int)(count));                                                        \
    }                                                                                              \
    static void name(int _i G_GNUC_UNUSED)

#define TEST(name) TEST_EACH(name, 1)

/* A test that runs once with each instruction set, and skips those that the processor lacks. */
#define TEST_EACH_ISA(name)                                                                        \
    static void name##_body(void);                                                                 \
    TEST_EACH(name, TEST_ISA_COUNT)                                                                \
    {                                                                                              \
        if (!isa_supported(_i))                                                                    \
            test_skip(test_format(PROCESSOR_LACKS "%s", isa_name(_i)));                            \
        isa_select(_i);                                                                            \
        name##_body();                                                                             \
    }                                                                                              \
    static void name##_body(void)

/* These two macros expect an `Error err` in scope. */
#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if (!(call))                                                                               \
            ck_abort_msg("%s failed: %s", #call, err.message);                                     \
    } while (0)

#define assert_fails(call, expected_kind, words)                                                   \
    do {                                                                                           \
        ck_assert_msg(!(call), "%s succeeded", #call);                                             \
        assert_contains(err.message, words);                                                       \
        ck_assert_str_eq(error_code(err.kind), error_code(expected_kind));                         \
    } while (0)

#define assert_contains(text, words)                                                               \
    ck_assert_msg(strstr(text, words), "\"%.1500s\" lacks \"%s\"", text, words)

/* ck_assert writes to a file even when it holds. This does not, so it suits inner loops. A NaN
 * always fails. */
#define assert_near(actual, expected, tolerance)                                                   \
    do {                                                                                           \
        double actual_ = (actual), expected_ = (expected);                                         \
        if (!(fabs(actual_ - expected_) <= (tolerance)))                                           \
            ck_abort_msg("%s is %.17g, not %.17g", #actual, actual_, expected_);                   \
    } while (0)

/* Frees the object when the test ends. */
void *test_keep(void *object, GDestroyNotify destroy);

/* Formats as printf does, into a string that lasts until the test ends. */
const char *test_format(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* An array of zeros that lasts until the test ends. */
double *test_doubles(size_t count);

/* A draw from the standard normal distribution. */
double rng_normal(Rng *rng);

/* Gives parallel_for this many threads until the test ends. A test starts with 2. */
void test_use_threads(size_t threads);

/* Parsed JSON that lasts until the test ends. ' stands for " so that tests need no escapes. */
const cJSON *test_json(const char *text);

/* The value at a path such as "details.centers.0.1". json_find gives NULL if there is none; the
 * others fail the test. */
const cJSON *json_find(const cJSON *root, const char *path);
const cJSON *json_at(const cJSON *root, const char *path);
double number_at(const cJSON *root, const char *path);
const char *string_at(const cJSON *root, const char *path);
size_t length_at(const cJSON *root, const char *path);

/* The value as compact JSON, with ' for ". */
const char *printed_at(const cJSON *root, const char *path);

/* The message of the document's warning with this code, or NULL. */
const char *warning_in(const cJSON *document, const char *code);
