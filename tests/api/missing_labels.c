/* NA in a target, wherever labels are read. */
#include "support/daemon.h"

static const char *labelled_rows(int count, const char *third)
{
    GString *csv = g_string_new("x,y\n");
    for (int r = 0; r < count; r++)
        g_string_append_printf(csv, "%d,%s\n", r, r % 10 == 3 ? third : r < 20 ? "no" : "yes");
    return test_keep(g_string_free(csv, false), g_free);
}

TEST_EACH(a_bare_na_is_no_third_class, 2)
{
    const char *path = "/v1/models/m/train?algorithm=decision_tree&target=y&wait=30";
    Daemon *daemon = daemon_start(NULL);
    api_put(daemon, "/v1/datasets/d", labelled_rows(40, "NA"), 201);
    api_post(daemon, "/v1/datasets/d/rows", "x,y\n50,#N/A\n", 200);
    const cJSON *job = _i ? api_post(daemon, test_format("%s&dataset=d", path), NULL, 201)
                          : api_post(daemon, path, labelled_rows(40, "NA"), 201);
    ck_assert_str_eq(printed_at(job, "model.classes"), "['no','yes']");
    assert_near(number_at(job, "model.rows"), 36, 0);

    const cJSON *reply = api_post(daemon, "/v1/models/m/evaluate", labelled_rows(10, "N/A"), 200);
    assert_near(number_at(reply, "rows"), 9, 0);
    assert_near(number_at(reply, "metrics.accuracy"), 1, 0);
    assert_near(number_at(api_post(daemon, "/v1/models/m/evaluate?dataset=d", NULL, 200), "rows"),
                36, 0);
}
