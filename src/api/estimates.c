#include "estimates.h"

#include "fitd/model/basket_evaluation.h"
#include "fitd/service/datasets.h"
#include "fitd/service/prediction_log.h"
#include "request.h"

#define SECONDS_PER_CELL 3e-8
#define SECONDS_PER_SEGMENT 3e-3
#define SECONDS_PER_MULTIPLY_ADD 3e-10
#define SECONDS_PER_MODEL_BYTE 2e-9
#define SECONDS_PER_WORKBOOK_BYTE 1e-7

/* One load serves many calls, so only a fraction of its time is counted. That keeps the first
 * small prediction among the small calls, unless its model takes over a tenth of a second to
 * load. */
#define LOADING_FRACTION 0.1

double seconds_to_read_dataset(Service *service, const char *name)
{
    return name ? (double)dataset_cells(service, name) * SECONDS_PER_CELL : 0;
}

double seconds_to_load_model(Service *service, const ModelRef *ref)
{
    g_auto(LoadedModel) loaded = {0};
    if (models_peek(service, ref, &loaded))
        return 0;
    return (double)stored_model_bytes(service, ref) * SECONDS_PER_MODEL_BYTE * LOADING_FRACTION;
}

double seconds_to_compute(size_t multiply_adds)
{
    return (double)multiply_adds * SECONDS_PER_MULTIPLY_ADD;
}

/* The time to read any other body is counted already. */
double estimate_body(HttpCall *call)
{
    return is_workbook(call->body) ? (double)call->body.length * SECONDS_PER_WORKBOOK_BYTE : 0;
}

double estimate_dataset(HttpCall *call)
{
    RESERVE_SCOPE;
    return seconds_to_read_dataset(call->app, call->captures[0]);
}

/* A short page loads a segment or two. */
double estimate_page(HttpCall *call)
{
    enum { SHORT_PAGE = 1000 };
    const char *limit =
        cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(call->query, "limit"));
    bool is_short = limit ? g_ascii_strtod(limit, NULL) <= SHORT_PAGE : !call->prefers_csv;
    double whole = estimate_dataset(call);
    return is_short && !cJSON_HasObjectItem(call->query, "where") ? MIN(whole, SECONDS_PER_SEGMENT)
                                                                  : whole;
}

/* Each row may update another segment. */
double estimate_append(HttpCall *call)
{
    enum { SHORT_ROW_BYTES = 200 };
    double segments = 1 + (double)call->body.length / SHORT_ROW_BYTES;
    return estimate_body(call) + fmin(estimate_dataset(call), segments * SECONDS_PER_SEGMENT);
}

static const char *dataset_member(const cJSON *object)
{
    return cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, "dataset"));
}

double estimate_training(HttpCall *call)
{
    enum { MAX_REQUEST_BYTES = 256 << 10 }; /* a longer body holds its own table */
    RESERVE_SCOPE;
    g_autoptr(cJSON) request = NULL;
    Text data;
    Error ignored;
    if (cJSON_HasObjectItem(call->query, "algorithm") || call->body.length > MAX_REQUEST_BYTES ||
        !document_parse_except(call->body, "data", &data, &request, &ignored))
        return estimate_body(call) +
               seconds_to_read_dataset(call->app, dataset_member(call->query));
    /* Not even the queue that a call waits in may depend on a data set that it cannot see. */
    const char *dataset = dataset_member(request);
    return require_dataset(call, dataset, NULL, &ignored)
               ? seconds_to_read_dataset(call->app, dataset)
               : 0;
}

double estimate_model(HttpCall *call)
{
    ModelRef ref;
    Error ignored;
    return path_model_ref(call, &ref, &ignored) ? seconds_to_load_model(call->app, &ref) : 0;
}

double estimate_whole_model(HttpCall *call)
{
    g_auto(LoadedModel) loaded = {0};
    ModelRef ref;
    Error ignored;
    if (!path_model_ref(call, &ref, &ignored))
        return 0;
    size_t bytes = models_peek(call->app, &ref, &loaded) ? model_bytes(loaded.model)
                                                         : stored_model_bytes(call->app, &ref);
    return (double)bytes * SECONDS_PER_MODEL_BYTE;
}

double estimate_log(HttpCall *call)
{
    RESERVE_SCOPE;
    g_autofree char *dataset = g_strconcat(call->captures[0], LOG_SUFFIX, NULL);
    return estimate_model(call) + seconds_to_read_dataset(call->app, dataset);
}

/* The `limit` of a call to /recommend. A long body is not parsed for it: its carts alone take the
 * call out of the small queue. */
static size_t recommendation_limit(const HttpCall *call)
{
    enum { MAX_PARSED_BYTES = 64 << 10, USUAL_LIMIT = 10 };
    g_autoptr(cJSON) body = NULL;
    const cJSON *given = cJSON_GetObjectItemCaseSensitive(call->query, "limit");
    if (!given && call->body.length <= MAX_PARSED_BYTES &&
        document_parse(call->body, &body, &(Error){0}))
        given = cJSON_GetObjectItemCaseSensitive(body, "limit");
    char digits[NUMBER_TEXT_SIZE];
    const char *spelling = document_spelling(given, digits);
    double limit;
    return spelling && number_parse(spelling, strlen(spelling), &limit)
               ? (size_t)CLAMP(limit, 0, UINT32_MAX)
               : USUAL_LIMIT;
}

/* The carts are counted by their brackets, and their items by the commas. */
double estimate_carts(HttpCall *call)
{
    size_t carts = 0, items = 1;
    for (size_t i = 0; i < call->body.length; i++) {
        carts += call->body.bytes[i] == '[';
        items += call->body.bytes[i] == ',';
    }
    g_auto(LoadedModel) loaded = {0};
    ModelRef ref;
    if (carts <= 1 || !path_model_ref(call, &ref, &(Error){0}) ||
        !models_peek(call->app, &ref, &loaded) || !model_takes_baskets(loaded.model))
        return (double)MAX(carts, 1) * estimate_whole_model(call);
    return (double)carts *
           seconds_to_compute(recommendation_cost(model_estimator(loaded.model), items / carts + 1,
                                                  recommendation_limit(call)));
}
