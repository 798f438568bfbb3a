/* Trains the real daemon on each case of reference.json, and compares its answers with those of
 * scikit-learn, mlxtend or exact arithmetic. `make reference` writes that file and the tables.
 *
 * A case has a `file` in the folder data, the `query` that trains on it, and a list `expect`:
 *
 *     path         where the answer is, in the model's document or in the reply to `call`
 *     call, file   a call on the model, such as "predict", and the table to post to it, if any
 *     value        the expected JSON. A number may differ by atol + rtol * |value|
 *     unordered    true if `value` is a list of distinct items whose order does not matter
 *     min, max     bounds on a number, in place of `value`
 *
 * If PUBLIC_TABLES names another folder of the same form, its cases run in place of these. */
#include "support/daemon.h"

#include "fitd/algo/algorithm.h"

#define COMMITTED_FOLDER "tests/reference"

typedef struct {
    double absolute, relative;
} Tolerance;

static const char *reference_folder(void)
{
    return g_getenv("PUBLIC_TABLES") ? g_getenv("PUBLIC_TABLES") : COMMITTED_FOLDER;
}

/* NULL if the file cannot be read. This also runs before main, so it cannot assert. */
static cJSON *parse_reference(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "reference.json", NULL), *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? cJSON_Parse(text) : NULL;
}

/* At least 1, so that a missing or empty file fails a test. */
static int case_count(void)
{
    g_autoptr(cJSON) document = parse_reference(reference_folder());
    return MAX(1, cJSON_GetArraySize(cJSON_GetObjectItem(document, "cases")));
}

static const cJSON *cases_in(const char *folder)
{
    cJSON *document = parse_reference(folder);
    ck_assert_msg(document, "cannot read %s/reference.json", folder);
    return json_at(test_keep(document, (GDestroyNotify)cJSON_Delete), "cases");
}

/* The first part of `expected` that `actual` does not match, or NULL if all of it matches. */
/* NOLINTNEXTLINE(misc-no-recursion): it goes only as deep as the expected value. */
static const cJSON *first_mismatch(const cJSON *actual, const cJSON *expected, Tolerance tolerance)
{
    if (document_is_number(expected)) {
        double allowed = tolerance.absolute + tolerance.relative * fabs(document_number(expected));
        double error = fabs(document_number(actual) - document_number(expected));
        return error <= allowed ? NULL : expected;
    }
    if (!expected->child)
        return cJSON_Compare(actual, expected, true) ? NULL : expected;
    if (cJSON_GetArraySize(actual) != cJSON_GetArraySize(expected))
        return expected;

    const cJSON *mismatch = NULL, *item = actual->child;
    for (const cJSON *part = expected->child; part && !mismatch; part = part->next) {
        mismatch = first_mismatch(
            part->string ? cJSON_GetObjectItemCaseSensitive(actual, part->string) : item, part,
            tolerance);
        item = item->next;
    }
    return mismatch;
}

static const cJSON *first_absent_item(const cJSON *actual, const cJSON *expected,
                                      Tolerance tolerance)
{
    if (cJSON_GetArraySize(actual) != cJSON_GetArraySize(expected))
        return expected;
    for (const cJSON *wanted = expected->child; wanted; wanted = wanted->next) {
        const cJSON *item = actual->child;
        while (item && first_mismatch(item, wanted, tolerance))
            item = item->next;
        if (!item)
            return wanted;
    }
    return NULL;
}

static double number_or_zero(const cJSON *object, const char *key)
{
    return json_find(object, key) ? number_at(object, key) : 0;
}

static void assert_meets(const cJSON *document, const cJSON *expectation)
{
    const char *path = string_at(expectation, "path");
    const cJSON *actual = json_at(document, path), *expected = json_find(expectation, "value");
    if (!expected) {
        double number = number_at(actual, "");
        ck_assert_msg(number >= number_at(expectation, "min") &&
                          number <= number_at(expectation, "max"),
                      "%.17g is outside %s", number, printed_at(expectation, ""));
        return;
    }
    Tolerance tolerance = {number_or_zero(expectation, "atol"),
                           number_or_zero(expectation, "rtol")};
    const cJSON *mismatch = json_find(expectation, "unordered")
                                ? first_absent_item(actual, expected, tolerance)
                                : first_mismatch(actual, expected, tolerance);
    if (mismatch)
        ck_abort_msg("%s lacks %.300s\n  actual:   %.1200s\n  expected: %.1200s", path,
                     printed_at(mismatch, ""), printed_at(actual, ""), printed_at(expected, ""));
}

/* Posts the table that `request` names as its `file`. */
static const cJSON *post_table(Daemon *daemon, const char *path, const cJSON *request, int status)
{
    Text table =
        file_text(test_format("%s/data/%s", reference_folder(), string_at(request, "file")));
    return expect_status(
        api_send(daemon, "POST", path, .body = table.bytes, .length = table.length), status);
}

static const char *training_path(const cJSON *query)
{
    const char *path = "/v1/models/m/train?wait=100";
    for (const cJSON *key = query->child; key; key = key->next)
        path = test_format("%s&%s=%s", path, key->string,
                           cJSON_IsString(key) ? key->valuestring : printed_at(key, ""));
    return path;
}

TEST_EACH(the_answers_match_the_reference, case_count())
{
    const cJSON *reference = json_at(cases_in(reference_folder()), test_format("%d", _i));
    const char *path = training_path(json_at(reference, "query"));
    g_printerr("%s on %s\n", path, string_at(reference, "file"));
    Daemon *daemon = daemon_start(NULL);
    const cJSON *model = json_at(post_table(daemon, path, reference, 201), "model");

    ck_assert_uint_gt(length_at(reference, "expect"), 0);
    for (const cJSON *each = json_at(reference, "expect")->child; each; each = each->next) {
        const cJSON *document = model;
        if (json_find(each, "call")) {
            const char *call = test_format("/v1/models/m/%s", string_at(each, "call"));
            document = json_find(each, "file") ? post_table(daemon, call, each, 200)
                                               : api_get(daemon, call, 200);
        }
        assert_meets(document, each);
    }
}

static bool has_case(const cJSON *cases, const Algorithm *algorithm, Task task)
{
    for (const cJSON *each = cases->child; each; each = each->next)
        if (g_str_equal(string_at(each, "query.algorithm"), algorithm->name) &&
            g_str_equal(string_at(each, "query.task"), task_names[task]))
            return true;
    return false;
}

TEST_EACH(every_task_of_every_algorithm_has_a_case, algorithm_count())
{
    const cJSON *cases = cases_in(COMMITTED_FOLDER);
    const Algorithm *algorithm = algorithm_at(_i);
    for (Task task = 0; task < TASK_COUNT; task++)
        ck_assert_msg(!algorithm->tasks[task] || has_case(cases, algorithm, task),
                      "%s has no reference case for %s; add one in scripts/reference",
                      algorithm->name, task_names[task]);
}
