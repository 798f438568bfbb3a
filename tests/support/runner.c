/* The main function of every test program. It runs the tests, and prints only the failures with
 * their output, the reasons for any skips, and one line of counts.
 *
 * Check runs each test in a child process. The child sends its standard output and error to a log
 * that all tests share, after a separator and its own name. Tests run one at a time, so the nth
 * section of the log belongs to Check's nth result. Check has no result for a skip, so a skip is
 * a failure whose message has a known prefix. */
#include "test.h"

#include "fitd/math/blas.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define SEPARATOR "\n\036next test\036\n"
#define SKIP_PREFIX "test skipped: "

enum { TIMEOUT_SECONDS = 120 }; /* This only ends a hang. No test measures time. */

static SRunner *runner;
static int log_fd;

/* The suite of tests/unit/base/json.c is unit/base/json. */
static const char *suite_name(const char *file)
{
    const char *path = file + strlen("tests/");
    g_autofree char *name = g_strndup(path, strlen(path) - strlen(".c"));
    return g_intern_string(name);
}

/* Whether one of the glob patterns in the variable matches the test's name or its suite's. */
static bool is_listed(const TTest *test, const char *variable, const char *otherwise)
{
    const char *list = g_getenv(variable);
    g_auto(GStrv) patterns = g_strsplit_set(list ? list : otherwise, " \n", -1);
    for (char **pattern = patterns; *pattern; pattern++)
        if (g_pattern_match_simple(*pattern, suite_name(test->file)) ||
            g_pattern_match_simple(*pattern, test->name))
            return true;
    return false;
}

void test_register(const TTest *test, int repeats)
{
    static const char *suite_file;
    static Suite *suite;
    if (!runner)
        runner = srunner_create(NULL);
    if (!is_listed(test, "INCLUDE_TESTS", "*") || is_listed(test, "EXCLUDE_TESTS", ""))
        return;
    if (g_strcmp0(test->file, suite_file) != 0) {
        suite = suite_create(suite_name(test->file));
        suite_file = test->file;
        srunner_add_suite(runner, suite);
    }
    TCase *tcase = tcase_create(test->name);
    tcase_set_timeout(tcase, TIMEOUT_SECONDS);
    tcase_add_loop_test(tcase, test, 0, repeats);
    suite_add_tcase(suite, tcase);
}

void test_run(const char *file, void (*body)(int), int index)
{
    dprintf(log_fd, SEPARATOR "%s %s[%d]\n", suite_name(file), tcase_name(), index);
    if (srunner_fork_status(runner) == CK_FORK) {
        dup2(log_fd, STDOUT_FILENO);
        dup2(log_fd, STDERR_FILENO);
    }
    test_set_up();
    body(index);
    test_tear_down();
}

void test_skip(const char *reason)
{
    ck_abort_msg(SKIP_PREFIX "%s", reason);
    abort(); /* Check has already left the test, but does not declare that. */
}

/* Each section is a test's name on a line, then its output. Section 0 precedes the first test. */
static GStrv read_log_sections(void)
{
    g_autoptr(GMappedFile) log = g_mapped_file_new_from_fd(log_fd, false, NULL);
    size_t length = g_mapped_file_get_length(log);
    g_autofree char *text =
        g_utf8_make_valid(length ? g_mapped_file_get_contents(log) : "", (gssize)length);
    return g_strsplit(text, SEPARATOR, -1);
}

static int print_skips(void *reason, void *count, void *unused G_GNUC_UNUSED)
{
    printf("  %d skipped: %s\n", GPOINTER_TO_INT(count), (const char *)reason);
    return false;
}

/* Returns whether the run as a whole passed. */
static bool report(double seconds)
{
    int count = srunner_ntests_run(runner), failed = 0, skipped = 0, avoidable = 0;
    g_autofree TestResult **results = srunner_results(runner);
    g_auto(GStrv) sections = read_log_sections();
    int section_count = (int)g_strv_length(sections);
    g_autoptr(GTree) skips_by_reason = g_tree_new((GCompareFunc)strcmp);

    for (int i = 0; i < count; i++) {
        TestResult *result = results[i];
        const char *message = tr_msg(result);
        if (tr_rtype(result) == CK_PASS)
            continue;
        if (g_str_has_prefix(message, SKIP_PREFIX)) {
            char *reason = (char *)message + strlen(SKIP_PREFIX);
            int earlier = GPOINTER_TO_INT(g_tree_lookup(skips_by_reason, reason));
            /* NOLINTNEXTLINE(performance-no-int-to-ptr): GLib stores integers as pointers. */
            g_tree_insert(skips_by_reason, reason, GINT_TO_POINTER(earlier + 1));
            skipped++;
            avoidable += !g_str_has_prefix(reason, PROCESSOR_LACKS);
            continue;
        }
        /* After a crash or a timeout, the position is that of the last assertion that held. */
        printf("FAILED %s\n%s%s:%d: %s\n\n",
               i + 1 < section_count ? g_strchomp(sections[i + 1]) : tr_tcname(result),
               tr_rtype(result) == CK_ERROR ? "after " : "",
               tr_lfile(result) ? tr_lfile(result) : "the start", tr_lno(result), message);
        failed++;
    }

    printf("%s: %d passed, %d failed, %d skipped in %.0f s\n", program_invocation_short_name,
           count - failed - skipped, failed, skipped, seconds);
    g_tree_foreach(skips_by_reason, print_skips, NULL);
    bool forbidden_skip = avoidable > 0 && g_getenv("FAIL_ON_SKIP");
    if (forbidden_skip)
        puts("FAIL_ON_SKIP is set, so a skip fails the run.");
    if (count == 0)
        puts("No test matches CK_RUN_SUITE and CK_RUN_CASE.");
    return count > 0 && failed == 0 && !forbidden_skip;
}

int main(void)
{
    Error err;
    if (!blas_init(&err)) {
        (void)fprintf(stderr, "%s\n", err.message);
        return EXIT_FAILURE;
    }
    log_fd = memfd_create("test-log", MFD_CLOEXEC);
    if (log_fd < 0) {
        perror("memfd_create");
        return EXIT_FAILURE;
    }
    int64_t start = g_get_monotonic_time();
    srunner_run_all(runner, g_getenv("CK_VERBOSITY") ? CK_ENV : CK_SILENT);
    bool passed = report((double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC);
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
