#include "support/samples.h"
#include "support/training.h"

#include <zlib.h>

static const Reply *exported(Daemon *daemon, const char *ref)
{
    const Reply *reply = api_send(daemon, "GET", test_format("/v1/models/%s/export", ref));
    expect_status(reply, 200);
    return reply;
}

static const cJSON *import(Daemon *daemon, const Reply *file, const char *query, int status)
{
    const char *path = test_format("/v1/models/m/import%s", query);
    return expect_status(api_send(daemon, "POST", path, .body = file->text, .length = file->length),
                         status);
}

TEST(a_moved_model_answers_with_the_same_bits_before_and_after_a_kill)
{
    static const struct {
        const char *request, *method, *call;
    } models[] = {
        {"linear_regression&target=a", "POST", "/predict?coverage=0.8&dataset=d"},
        {"logistic_regression&target=y", "POST", "/predict?dataset=d"},
        {"svm&target=y", "POST", "/predict?dataset=d"},
        {"decision_tree&target=y", "POST", "/explain?dataset=d"},
        {"random_forest&target=y&n_estimators=5", "POST", "/predict?dataset=d"},
        {"naive_bayes&target=y", "POST", "/predict?dataset=d"},
        {"kmeans&n_clusters=3", "POST", "/predict?dataset=d"},
        {"pca&n_components=2", "POST", "/transform?dataset=d"},
        {"kernel_pca&n_components=2", "POST", "/transform?dataset=d"},
        {"isolation_forest", "POST", "/predict?dataset=d"},
        {"association_rules&features=y", "GET", "/itemsets"},
    };
    Daemon *from = daemon_start(NULL), *to = daemon_start(NULL);
    const char *csv = generated_csv("a,b,y", 60, 1, circle_row);
    api_put(from, "/v1/datasets/d", csv, 201);
    api_put(to, "/v1/datasets/d", csv, 201);
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        api_post(from,
                 test_format("/v1/models/m/train?wait=60&dataset=d&promote=true&algorithm=%s",
                             models[i].request),
                 NULL, 201);
        import(to, exported(from, "m"), "?promote=true", 201);
        if (i % 2 == 1) {
            daemon_kill(to);
            daemon_restart(to);
        }
        const char *path = test_format("/v1/models/m%s", models[i].call);
        const Reply *answer = api_send(to, models[i].method, path);
        expect_status(answer, 200);
        ck_assert(g_str_equal(answer->text, api_send(from, models[i].method, path)->text));
        ck_assert(g_str_equal(api_send(to, "GET", "/v1/models/m")->text,
                              api_send(from, "GET", "/v1/models/m")->text));
    }
}

TEST(an_import_is_promoted_as_a_trained_version_is)
{
    Daemon *daemon = daemon_start(NULL);
    train_line(daemon, "source", 2, "");
    train_line(daemon, "source", 3, "");
    const Reply *two = exported(daemon, "source@1"), *three = exported(daemon, "source");
    ck_assert_str_eq(reply_header(three, "Content-Type"), "application/octet-stream");
    assert_contains(reply_header(three, "Content-Disposition"), "source-2.fitd");

    const cJSON *first = import(daemon, two, "", 201);
    ck_assert_str_eq(string_at(first, "name"), "m");
    ck_assert_str_eq(printed_at(first, "version"), "1");
    ck_assert_str_eq(string_at(first, "algorithm"), "linear_regression");
    ck_assert_str_eq(printed_at(import(daemon, three, "?promote=false", 201), "promoted"), "false");
    ck_assert_int_eq(slope_of(daemon, "m"), 2);
    ck_assert_str_eq(printed_at(import(daemon, three, "", 201), "promoted"), "true");
    ck_assert_int_eq(slope_of(daemon, "m"), 3);

    api_put(daemon, "/v1/models/m/aliases/live", "{'version':1}", 200);
    assert_contains(string_at(import(daemon, three, "", 201), "promotion"), "by hand");
    ck_assert_int_eq(slope_of(daemon, "m"), 2);
    ck_assert_int_eq(slope_of(daemon, "m@4"), 3);
    assert_error(import(daemon, three, "?promote=if_better", 422), "promote");
    api_get(daemon, "/v1/models/m@9/export", 404);
}

static void assert_refused(Daemon *daemon, const char *bytes, size_t length, const char *words)
{
    assert_error(import(daemon, &(Reply){.text = bytes, .length = length}, "", 422), words);
}

TEST(a_file_that_is_not_just_as_exported_is_refused)
{
    Daemon *daemon = daemon_start(NULL);
    train_line(daemon, "source", 2, "");
    const Reply *file = exported(daemon, "source");
    char *bytes = test_keep(g_memdup2(file->text, file->length + 1), g_free);

    assert_refused(daemon, "", 0, "not a model");
    assert_refused(daemon, "x,y\n1,2\n3,4\n5,6\n7,8\n9,10\n", 0, "not a model");
    assert_refused(daemon, bytes, file->length + 1, "other bytes follow");
    for (size_t at = 1; at < file->length; at += 29) {
        assert_refused(daemon, bytes, at, "not a model");
        bytes[at] ^= 4;
        assert_refused(daemon, bytes, file->length, "not a model");
        bytes[at] ^= 4;
    }
    api_get(daemon, "/v1/models/m/versions", 404);
}

/* Were the memory asked for, the answer would be the budget's 413. */
TEST(a_few_bytes_with_right_checksums_cannot_claim_a_large_array)
{
    struct {
        char magic[8];
        uint32_t format, arrays, header_crc;
        uint32_t type, name_length, count_low, count_high, array_crc;
    } file = {"fitdarrs", 1, 1, .type = 1, .count_low = 1 << 30};
    file.header_crc = (uint32_t)crc32(0, (const Bytef *)&file, 16);
    file.array_crc = (uint32_t)crc32(file.header_crc, (const Bytef *)&file + 20, 16);
    assert_refused(daemon_start("--memory-limit 128M"), (const char *)&file, sizeof file,
                   "damaged");
}
