/* Checks the manual: its examples run as they stand, its links lead somewhere, and it lists the
 * warning codes that the source has. */
#include "fitd/api/api.h"
#include "support/files.h"
#include "support/page.h"

#include <glob.h>

static void assert_shows_every_reply(Daemon *daemon, const char *path)
{
    g_autofree char *page = NULL;
    ck_assert(g_file_get_contents(path, &page, NULL, NULL));
    g_auto(GStrv) around_replies = g_regex_split_simple("```(?:json|text)", page, 0, 0);
    ck_assert_uint_eq(page_run(daemon, path), g_strv_length(around_replies) - 1);
}

static const char *const pages[] = {"README.md",          "docs/tutorial.md",  "docs/choosing.md",
                                    "docs/validation.md", "docs/promotion.md", "docs/recipes.md",
                                    "docs/inference.md",  "docs/reading.md",   "docs/data.md",
                                    "docs/warnings.md",   "docs/exchange.md"};

TEST_EACH(a_page_shows_what_the_daemon_replies, G_N_ELEMENTS(pages))
{
    assert_shows_every_reply(daemon_start(NULL), pages[_i]);
}

static const char *metrics_after(const char *page)
{
    Daemon *daemon = daemon_start(NULL);
    assert_shows_every_reply(daemon, page);
    return api_send(daemon, "GET", "/metrics")->text;
}

TEST(the_api_and_log_pages_have_a_working_example_of_every_call)
{
    const char *metrics =
        test_format("%s%s", metrics_after("docs/api.md"), metrics_after("docs/log.md"));
    for (const HttpRoute *route = api_routes; route->method; route++) {
        if (g_str_has_suffix(route->path, "/drift/counts"))
            continue; /* only a replica can make its body; replica.c tests it */
        const char *success =
            test_format("{method=\"%s\",route=\"%s\",code=\"2", route->method, route->path);
        ck_assert_msg(!g_str_has_prefix(route->path, "/v1/") || strstr(metrics, success),
                      "there is no example of %s %s", route->method, route->path);
    }
}

static const struct {
    const char *shown, *difference;
} excerpts[] = {
    {"{\"p\": [0.667, 2], \"s\": \"a 1.5\"}", NULL},
    {"{\"p\": [6.7e-1, 2.000], \"o\": {\"t\": true}}", NULL},
    {"{\"p\": [0.666, 2]}", "reply.p.0 is 0.66666"},
    {"{\"p\": [0.6670, 2]}", "reply.p.0 is 0.66666"},
    {"{\"p\": [1, 2]}", "reply.p.0 is 0.66666"},
    {"{\"p\": [0.667]}", "reply.p is [0.66666,2]"},
    {"{\"p\": []}", "reply.p is [0.66666,2]"},
    {"{\"s\": \"a 1.50\"}", "reply.s is 'a 1.5'"},
    {"{\"o\": {\"t\": false}}", "reply.o.t is true"},
    {"{\"o\": {\"u\": null}}", "reply.o.u is absent"},
    {"{\"p\": ...}", "the block is not JSON"},
};

TEST_EACH(a_page_may_round_and_leave_out_but_not_differ, G_N_ELEMENTS(excerpts))
{
    const char *reply = "{\"p\":[0.66666,2],\"s\":\"a 1.5\",\"o\":{\"t\":true,\"f\":false}}";
    ck_assert_pstr_eq(page_difference(excerpts[_i].shown, reply), excerpts[_i].difference);
}

/* The paths that match a shell pattern, of which there must be some. */
static char **paths_matching(const char *pattern)
{
    glob_t found;
    ck_assert_msg(glob(pattern, GLOB_BRACE, NULL, &found) == 0, "no file matches %s", pattern);
    char **paths = g_strdupv(found.gl_pathv);
    globfree(&found);
    return test_keep(paths, (GDestroyNotify)g_strfreev);
}

/* What the pattern's first group captures, at each match in a file. */
static char **captures_in(const char *path, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *captures = g_ptr_array_new();
    for (g_regex_match(regex, file_text(path).bytes, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        g_ptr_array_add(captures, g_match_info_fetch(match, 1));
    g_ptr_array_add(captures, NULL);
    return test_keep(g_ptr_array_free(captures, false), (GDestroyNotify)g_strfreev);
}

TEST(the_warnings_page_lists_exactly_the_codes_in_the_source)
{
    char **listed = captures_in("docs/warnings.md", "^\\| `(\\w+)` \\|");
    g_autoptr(GHashTable) in_source = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **path = paths_matching("src/{,*/,*/*/,*/*/*/}*.[ch]"); *path; path++) {
        if (g_str_equal(*path, "src/base/warnings.c")) /* it defines warn, and copies warnings */
            continue;
        for (char **argument = captures_in(*path, "\\bwarn\\([^,]+,\\s*([^,]+),"); *argument;
             argument++) {
            ck_assert_msg(g_regex_match_simple("^\"\\w+\"$", *argument, 0, 0),
                          "%s: give warn its code as a string literal, not as %s", *path,
                          *argument);
            char *code = g_strstrip(g_strdelimit(*argument, "\"", ' '));
            ck_assert_msg(g_strv_contains((const char *const *)listed, code),
                          "docs/warnings.md lacks %s, which %s gives", code, *path);
            g_hash_table_add(in_source, code);
        }
    }
    for (char **code = listed; *code; code++)
        ck_assert_msg(g_hash_table_remove(in_source, *code),
                      "docs/warnings.md lists %s twice, or the source never gives it", *code);
}

/* A heading's anchor is its words in lower case, joined by dashes and without punctuation. */
static bool has_anchor(const char *path, const char *anchor)
{
    for (char **heading = captures_in(path, "^#+ (.+)$"); *heading; heading++) {
        g_autoptr(GString) own = g_string_new(NULL);
        for (const char *c = *heading; *c; c++)
            if (g_ascii_isalnum(*c) || strchr(" -_", *c))
                g_string_append_c(own, *c == ' ' ? '-' : g_ascii_tolower(*c));
        if (g_str_equal(own->str, anchor))
            return true;
    }
    return false;
}

TEST(every_link_leads_to_a_file_and_a_heading)
{
    for (char **page = paths_matching("{README,docs/*}.md"); *page; page++) {
        g_autofree char *folder = g_path_get_dirname(*page);
        for (char **link = captures_in(*page, "\\]\\((?!https?:)([^)]+)\\)"); *link; link++) {
            g_auto(GStrv) parts = g_strsplit(*link, "#", 2);
            const char *path = *parts[0] ? test_format("%s/%s", folder, parts[0]) : *page;
            ck_assert_msg(g_file_test(path, G_FILE_TEST_EXISTS) &&
                              (!parts[1] || has_anchor(path, parts[1])),
                          "%s: the link to %s is broken", *page, *link);
        }
    }
}
