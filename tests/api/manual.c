/* The manual's examples, run as they stand. */
#include "fitd/api/api.h"
#include "support/page.h"

static void assert_shows_every_reply(Daemon *daemon, const char *path)
{
    g_autofree char *page = NULL;
    ck_assert(g_file_get_contents(path, &page, NULL, NULL));
    g_auto(GStrv) around_replies = g_regex_split_simple("```(?:json|text)", page, 0, 0);
    ck_assert_uint_eq(page_run(daemon, path), g_strv_length(around_replies) - 1);
}

static const char *const pages[] = {"README.md",          "docs/tutorial.md",  "docs/choosing.md",
                                    "docs/validation.md", "docs/promotion.md", "docs/recipes.md",
                                    "docs/inference.md"};

TEST_EACH(a_page_shows_what_the_daemon_replies, G_N_ELEMENTS(pages))
{
    assert_shows_every_reply(daemon_start(NULL), pages[_i]);
}

TEST(the_api_page_has_a_working_example_of_every_call)
{
    Daemon *daemon = daemon_start(NULL);
    assert_shows_every_reply(daemon, "docs/api.md");
    const char *metrics = api_send(daemon, "GET", "/metrics")->text;
    for (const HttpRoute *route = api_routes; route->method; route++) {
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
