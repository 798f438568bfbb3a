#include "support/page.h"

TEST(the_tutorial_shows_what_the_daemon_replies)
{
    static const char path[] = "docs/tutorial.md";
    g_autofree char *page = NULL;
    ck_assert(g_file_get_contents(path, &page, NULL, NULL));
    g_auto(GStrv) around_replies = g_regex_split_simple("```(?:json|text)", page, 0, 0);
    ck_assert_uint_eq(page_run(daemon_start(NULL), path), g_strv_length(around_replies) - 1);
}

static const char *const other_pages[] = {"README.md", "docs/choosing.md"};

TEST_EACH(other_pages_show_what_the_daemon_replies, G_N_ELEMENTS(other_pages))
{
    ck_assert_uint_gt(page_run(daemon_start(NULL), other_pages[_i]), 0);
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
