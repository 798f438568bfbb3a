#include "page.h"

#include <stdlib.h>

/* A number on the page is compared to as many digits as it shows, but parsing would lose that
 * count. So each number is first turned into a string that starts with this character. */
#define NUMBER_MARK "\xEF\xBF\xBC"

/* Each call leaves its status and the size of its reply on standard error. */
static const char curl_settings[] =
    "silent\nshow-error\nnoproxy = *\n"
    "write-out = \"%{stderr}status %{http_code} bytes %{size_download}\\n\"\n";

typedef struct {
    const char *path, *folder, *address;
    const char *reply;  /* the last call's reply, while a block may still show it */
    size_t failed_line; /* the line of a block whose failure no block has shown yet, or 0 */
    size_t checked;     /* the number of replies that have been compared */
} PageRun;

static const cJSON *parse_keeping_digits(const char *json)
{
    g_autoptr(GRegex) number =
        g_regex_new("\"(?:[^\"\\\\]|\\\\.)*\"(*SKIP)(*FAIL)|-?\\d[\\d.eE+-]*", 0, 0, NULL);
    g_autofree char *marked =
        g_regex_replace(number, json, -1, 0, "\"" NUMBER_MARK "\\0\"", 0, NULL);
    return test_keep(cJSON_ParseWithOpts(marked, NULL, true), (GDestroyNotify)cJSON_Delete);
}

static bool rounds_to(double actual, const char *digits)
{
    double shown = g_ascii_strtod(digits, NULL), tolerance = 1e-12 * fmax(1, fabs(shown));
    const char *point = strchr(digits, '.'), *exponent = strpbrk(digits, "eE");
    if (point || exponent) {
        double decimals = point ? (double)strspn(point + 1, "0123456789") : 0;
        tolerance = 0.5000001 * pow(10, (exponent ? strtod(exponent + 1, NULL) : 0) - decimals);
    }
    return fabs(actual - shown) <= tolerance;
}

static const char *describe_actual(const char *path, const cJSON *actual)
{
    return test_format("reply%s is %.600s", path, actual ? printed_at(actual, "") : "absent");
}

static const char *difference_at(const char *path, const cJSON *shown, const cJSON *actual)
{
    if (cJSON_IsString(shown) && g_str_has_prefix(shown->valuestring, NUMBER_MARK)) {
        const char *digits = shown->valuestring + strlen(NUMBER_MARK);
        bool same = document_is_number(actual) && rounds_to(document_number(actual), digits);
        return same ? NULL : describe_actual(path, actual);
    }
    if (!shown->child) /* a single value, or an empty list or object */
        return cJSON_Compare(shown, actual, true) ? NULL : describe_actual(path, actual);
    if (!actual || actual->type != shown->type ||
        (cJSON_IsArray(shown) && cJSON_GetArraySize(shown) != cJSON_GetArraySize(actual)))
        return describe_actual(path, actual);

    const char *difference = NULL;
    int index = 0;
    for (const cJSON *part = shown->child; part && !difference; part = part->next, index++)
        difference = part->string
                         ? difference_at(test_format("%s.%s", path, part->string), part,
                                         cJSON_GetObjectItemCaseSensitive(actual, part->string))
                         : difference_at(test_format("%s.%d", path, index), part,
                                         cJSON_GetArrayItem(actual, index));
    return difference;
}

const char *page_difference(const char *shown, const char *reply)
{
    const cJSON *expected = parse_keeping_digits(shown);
    g_autoptr(cJSON) actual = cJSON_ParseWithOpts(reply, NULL, true);
    if (!expected)
        return "the block is not JSON";
    return actual ? difference_at("", expected, actual) : test_format("reply is %.600s", reply);
}

static void assert_succeeded(const PageRun *run)
{
    ck_assert_msg(run->failed_line == 0, "%s:%zu: the call failed: %.1500s", run->path,
                  run->failed_line, run->reply);
}

static void forget_reply(PageRun *run)
{
    assert_succeeded(run);
    run->reply = NULL;
}

static void record_calls(PageRun *run, size_t line, const char *output, const char *errors)
{
    g_autoptr(GRegex) call =
        g_regex_new("^status (\\d+) bytes (\\d+)$", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    size_t length = strlen(output);
    for (g_regex_match(call, errors, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        run->reply = output;
        assert_succeeded(run);
        g_autofree char *status = g_match_info_fetch(match, 1);
        g_autofree char *bytes = g_match_info_fetch(match, 2);
        size_t size = strtoul(bytes, NULL, 10);
        run->reply = output + length - MIN(size, length);
        run->failed_line = *status == '2' ? 0 : line;
    }
}

static void run_block(PageRun *run, size_t line, GString *script)
{
    forget_reply(run);
    g_string_replace(script, "localhost:8642", run->address, 0);
    ck_assert_msg(!strstr(script->str, ":8642"), "%s:%zu: write the address as localhost:8642",
                  run->path, line);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "CURL_HOME", run->folder, true);
    char *argv[] = {"/bin/sh", "-ec", script->str, NULL}, *output, *errors;
    int status;
    ck_assert(g_spawn_sync(run->folder, argv, environment, G_SPAWN_DEFAULT, NULL, NULL, &output,
                           &errors, &status, NULL));
    test_keep(output, g_free);
    test_keep(errors, g_free);
    ck_assert_msg(status == 0, "%s:%zu: the block failed: %.1500s", run->path, line, errors);
    record_calls(run, line, output, errors);
}

static void check_block(PageRun *run, size_t line, const char *language, GString *shown)
{
    if (g_str_equal(language, "json")) {
        if (json_find(parse_keeping_digits(shown->str), "error"))
            run->failed_line = 0;
        assert_succeeded(run);
        const char *difference = page_difference(shown->str, run->reply);
        ck_assert_msg(!difference, "%s:%zu: %s", run->path, line, difference);
    } else {
        g_autofree char *reply = g_strchomp(g_strdup(run->reply));
        ck_assert_msg(g_str_equal(reply, g_strchomp(shown->str)), "%s:%zu: the reply is\n%.1500s",
                      run->path, line, reply);
    }
    run->checked++;
}

/* Runs or checks the block that opens at line `first`. Returns the index of its closing fence. */
static size_t read_block(PageRun *run, char **lines, size_t first)
{
    const char *language = lines[first] + strlen("```");
    g_autoptr(GString) body = g_string_new(NULL);
    size_t last = first + 1;
    for (; lines[last] && !g_str_equal(lines[last], "```"); last++)
        g_string_append_printf(body, "%s\n", lines[last]);
    ck_assert_msg(lines[last], "%s:%zu: the block has no end", run->path, first + 1);

    if (g_str_equal(language, "sh"))
        run_block(run, first + 1, body);
    else if (run->reply && (g_str_equal(language, "json") || g_str_equal(language, "text")))
        check_block(run, first + 1, language, body);
    else
        forget_reply(run);
    return last;
}

size_t page_run(Daemon *daemon, const char *path)
{
    PageRun run = {.path = path,
                   .folder = temporary_folder(),
                   .address = test_format("127.0.0.1:%u", daemon_port(daemon))};
    ck_assert(g_file_set_contents(test_format("%s/.curlrc", run.folder), curl_settings, -1, NULL));
    g_autofree char *page = NULL;
    ck_assert_msg(g_file_get_contents(path, &page, NULL, NULL), "cannot read %s", path);
    g_auto(GStrv) lines = g_strsplit(page, "\n", -1);
    for (size_t i = 0; lines[i]; i++) {
        if (g_str_has_prefix(lines[i], "```"))
            i = read_block(&run, lines, i);
        else if (lines[i][0] == '#')
            forget_reply(&run);
    }
    forget_reply(&run);
    return run.checked;
}
