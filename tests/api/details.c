/* Large details are left out of a model's document, and read a page at a time. */
#include "support/samples.h"
#include "support/training.h"

enum { ROWS = 150, COLUMNS = 1500 };

static void wide_row(GString *csv, size_t row G_GNUC_UNUSED, Rng *rng)
{
    for (size_t j = 0; j < COLUMNS; j++)
        g_string_append_printf(csv, j ? ",%.2f" : "%.2f", rng_uniform(rng));
}

static const cJSON *member(const cJSON *object, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

TEST(a_large_member_is_emptied_named_and_paged)
{
    Daemon *daemon = daemon_start(NULL);
    g_autoptr(GString) header = g_string_new("x0");
    for (int j = 1; j < COLUMNS; j++)
        g_string_append_printf(header, ",x%d", j);
    const cJSON *job =
        api_post(daemon, "/v1/models/m/train?algorithm=pca&n_components=145&wait=100",
                 generated_csv(header->str, ROWS, 1, wide_row), 201);
    const cJSON *model = member(job, "model"), *details = member(model, "details");
    ck_assert_int_eq(cJSON_GetArraySize(member(details, "components")), 0);
    ck_assert_int_eq(cJSON_GetArraySize(member(details, "mean")), COLUMNS);
    ck_assert_int_eq(cJSON_GetArraySize(member(model, "paged_details")), 1);
    assert_contains(member(member(model, "paged_details"), "components")->valuestring,
                    "/details?path=/components");

    const cJSON *first = api_get(daemon, "/v1/models/m/details?path=/components&limit=999", 200);
    int next = member(first, "next_offset")->valueint;
    ck_assert_int_eq(member(first, "total")->valueint, 145);
    ck_assert_int_eq(cJSON_GetArraySize(member(first, "items")), next);
    const cJSON *last =
        api_get(daemon, test_format("/v1/models/m/details?path=/components&offset=%d", next), 200);
    ck_assert_int_eq(cJSON_GetArraySize(member(last, "items")), 145 - next);
    ck_assert(cJSON_IsNull(member(last, "next_offset")));

    const cJSON *axis = api_get(
        daemon, test_format("/v1/models/m/details?path=/components/%d&limit=9999", next), 200);
    ck_assert(cJSON_Compare(member(axis, "items"), member(last, "items")->child, true));
}

TEST(a_small_document_is_whole_and_its_pages_agree)
{
    Daemon *daemon = daemon_start(NULL);
    api_post(daemon, "/v1/models/m/train?algorithm=naive_bayes&target=y&wait=100",
             generated_csv("a,km/h,y", 100, 1, circle_row), 201);
    const cJSON *model = api_get(daemon, "/v1/models/m", 200);
    const cJSON *likelihoods = member(member(model, "details"), "likelihoods");
    ck_assert_ptr_null(member(model, "paged_details"));

    const cJSON *page = api_get(daemon, "/v1/models/m/details?path=/likelihoods", 200);
    ck_assert(cJSON_Compare(member(page, "items"), likelihoods, true));
    page = api_get(daemon, "/v1/models/m/details?path=/likelihoods/km~1h", 200);
    ck_assert(cJSON_Compare(member(page, "items"), member(likelihoods, "km/h"), true));
    page = api_get(daemon, "/v1/models/m/details?path=/likelihoods&offset=5", 200);
    ck_assert_int_eq(cJSON_GetArraySize(member(page, "items")), 0);

    const char *const wrong[] = {"", "?path=/none", "?path=/priors/in",
                                 "?path=/likelihoods/priors"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        assert_error(api_get(daemon, test_format("/v1/models/m/details%s", wrong[i]), 422),
                     "names no list");
}
