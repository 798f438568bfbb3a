/* Each folder of tests/stored was written by a release, with scripts/freeze-format.sh. Every later
 * release must open it and give the same replies, to which it may add members and warnings. */
#include "fitd/algo/algorithm.h"
#include "support/folder.h"

#include <glib/gstdio.h>

static const char *const releases[] = {"0.1.0", "0.2.0", "0.3.0"};

static const char *read_frozen(const char *release, const char *file, size_t *length)
{
    char *bytes;
    const char *path = test_format("tests/stored/%s/%s", release, file);
    ck_assert_msg(g_file_get_contents(path, &bytes, length, NULL), "cannot read %s", path);
    return test_keep(bytes, g_free);
}

static Daemon *stopped_on_a_copy(const char *release)
{
    static const char *const files[] = {"models.db", "datasets.db"};
    Daemon *daemon = daemon_start(NULL);
    daemon_stop(daemon);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        size_t length;
        const char *bytes = read_frozen(release, files[i], &length);
        const char *path = test_format("%s/%s", daemon_folder(daemon), files[i]);
        g_remove(test_format("%s-wal", path));
        ck_assert(g_file_set_contents(path, bytes, (gssize)length, NULL));
    }
    return daemon;
}

static Daemon *start_on_a_copy(const char *release)
{
    Daemon *daemon = stopped_on_a_copy(release);
    daemon_restart(daemon);
    return daemon;
}

/* Processors round differently in the last few bits. */
static bool is_same_value(const cJSON *then, const cJSON *now)
{
    if (!document_is_number(then) || !document_is_number(now))
        return cJSON_Compare(then, now, true);
    return fabs(document_number(now) - document_number(then)) <=
           1e-11 * fmax(1, fabs(document_number(then)));
}

static void assert_still_holds(const char *where, const cJSON *then, const cJSON *now)
{
    bool alike = cJSON_IsObject(then) ? cJSON_IsObject(now)
                 : cJSON_IsArray(then)
                     ? cJSON_IsArray(now) && cJSON_GetArraySize(now) == cJSON_GetArraySize(then)
                     : is_same_value(then, now);
    if (!alike)
        ck_abort_msg("%s was %.300s, and is %.300s", where, printed_at(then, ""),
                     now ? printed_at(now, "") : "absent");
    int index = 0;
    for (const cJSON *part = then->child; part; part = part->next, index++) {
        g_autofree char *place = part->string ? g_strdup_printf("%s.%s", where, part->string)
                                              : g_strdup_printf("%s.%d", where, index);
        assert_still_holds(place, part,
                           part->string ? cJSON_GetObjectItemCaseSensitive(now, part->string)
                                        : cJSON_GetArrayItem(now, index));
    }
}

TEST_EACH(a_released_data_folder_gives_the_same_replies, G_N_ELEMENTS(releases))
{
    Daemon *daemon = start_on_a_copy(releases[_i]);
    g_auto(GStrv) lines = g_strsplit(read_frozen(releases[_i], "calls.ndjson", NULL), "\n", -1);
    ck_assert_uint_gt(g_strv_length(lines), 1);
    for (char **line = lines; **line; line++) {
        g_autoptr(cJSON) call = cJSON_Parse(*line);
        const char *path = string_at(call, "path"), *body = string_at(call, "body");
        const Reply *reply =
            api_send(daemon, string_at(call, "method"), path, .body = *body ? body : NULL);
        const cJSON *now = expect_status(reply, 200);
        g_autoptr(cJSON) warnings =
            cJSON_DetachItemFromObject(cJSON_GetObjectItem(call, "reply"), "warnings");
        const cJSON *warning;
        cJSON_ArrayForEach (warning, warnings)
            ck_assert_ptr_nonnull(warning_in(now, string_at(warning, "code")));
        assert_still_holds(path, json_at(call, "reply"), now);
    }
    daemon_stop(daemon);
    assert_intact(daemon);
}

/* The release trained three versions, rolled back to the first, and deleted the third. */
TEST(a_history_is_rebuilt_from_a_released_folders_jobs_and_versions)
{
    static const struct {
        const char *event;
        int version;
    } expected[] = {{"deleted", 3},  {"alias_set", 2}, {"pinned", 1},
                    {"promoted", 3}, {"trained", 3},   {"promoted", 2},
                    {"trained", 2},  {"promoted", 1},  {"trained", 1}};
    const cJSON *history = api_get(start_on_a_copy("0.2.0"), "/v1/models/tree/history", 200);
    ck_assert_uint_eq(length_at(history, "events"), G_N_ELEMENTS(expected));
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        const cJSON *event = json_at(history, test_format("events.%zu", i));
        ck_assert_str_eq(string_at(event, "event"), expected[i].event);
        assert_near(number_at(event, "version"), expected[i].version, 0);
    }
    ck_assert_str_eq(string_at(history, "events.7.reason"), "the model had no live version");
}

static const struct {
    const char *change, *newest;
} older_jobs[] = {
    {"DELETE FROM jobs WHERE model = 'linear'", "added"},
    {"UPDATE jobs SET promoted = 0, promotion = 'worse' WHERE model = 'linear'", "refused"},
    {"UPDATE jobs SET promoted = 0, promotion = 'the request had promote=false'", "trained"},
    {"UPDATE jobs SET state = 'failed', error = 'not JSON' WHERE model = 'linear'", "failed"},
};

TEST_EACH(a_rebuilt_history_has_each_kind_of_outcome, G_N_ELEMENTS(older_jobs))
{
    Daemon *daemon = stopped_on_a_copy("0.2.0");
    query_database(daemon, "models.db", older_jobs[_i].change);
    daemon_restart(daemon);
    ck_assert_str_eq(string_at(api_get(daemon, "/v1/models/linear/history", 200), "events.0.event"),
                     older_jobs[_i].newest);
}

TEST_EACH(a_released_data_set_is_cut_into_segments_and_can_change, 2)
{
    Daemon *daemon = start_on_a_copy(releases[_i]);
    const char *path = "/v1/datasets/tickets/rows";
    const Reply *before = api_send(daemon, "GET", path, .headers = {"Accept: text/csv"});
    const char *where = "{\"where\":{\"size\":-5}}";
    expect_status(api_send(daemon, "DELETE", path, .body = where), 200);
    ck_assert_str_eq(api_send(daemon, "GET", path, .headers = {"Accept: text/csv"})->text,
                     before->text);
    double rows = number_at(api_get(daemon, path, 200), "total");
    assert_near(number_at(api_post(daemon, path, before->text, 200), "rows"), 2 * rows, 0);
    daemon_stop(daemon);
    assert_intact(daemon);
}

/* In training, `size` had gaps and `age` had none. */
TEST_EACH(a_released_model_warns_of_cells_unlike_its_training_rows, G_N_ELEMENTS(releases))
{
    const cJSON *reply = api_post(start_on_a_copy(releases[_i]), "/v1/models/kmeans/predict",
                                  "size,age,team\n,,billing\n1e9,40,billing\n", 200);
    ck_assert_uint_eq(length_at(reply, "warnings"), 2);
    assert_contains(warning_in(reply, "unseen_gap"), "in row 1, \"age\"");
    assert_contains(warning_in(reply, "out_of_range"), "in row 2, \"size\"");
}

TEST_EACH(a_released_model_of_rules_gives_a_hit_rate, G_N_ELEMENTS(releases))
{
    static const char *const hidden[] = {"'item':'parmesan'", "'item':'pasta'", "'item':'pasta'"};
    Daemon *daemon = start_on_a_copy(releases[_i]);
    const cJSON *offers = api_post(daemon, "/v1/models/rules/recommend?limit=2",
                                   "{'carts':[['pasta'],['parmesan'],[]]}", 200);
    double hits = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(hidden); i++)
        hits += !!strstr(printed_at(offers, test_format("recommendations.%zu", i)), hidden[i]);
    ck_assert_double_gt(hits, 0);

    const cJSON *reply = api_post(daemon, "/v1/models/rules/evaluate?limit=2",
                                  "{'baskets':[['pasta','parmesan'],['pasta','unheard of']]}", 200);
    assert_near(number_at(reply, "metrics.hit_rate"), hits / 4, 0);
}

TEST(the_newest_frozen_folder_has_every_algorithm)
{
    const char *calls = read_frozen(releases[G_N_ELEMENTS(releases) - 1], "calls.ndjson", NULL);
    for (size_t i = 0; i < algorithm_count(); i++) {
        const char *name = algorithm_at(i)->name;
        ck_assert_msg(strstr(calls, test_format("\"algorithm\":\"%s\"", name)),
                      "no stored %s model is tested; add one to scripts/freeze-format.sh", name);
    }
}
