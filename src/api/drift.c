/* The routes under /drift. */
#include "fitd/service/drift.h"
#include "handlers.h"
#include "serving.h"

typedef struct {
    const char *from, *to;
} PeriodRequest;

static const Param period_rows[] = {
    PARAM_STRING(PeriodRequest, from,
                 .help =
                     "The first day to judge, in UTC, such as 2026-01-31. With neither from nor "
                     "to, the latest rows are judged."),
    PARAM_STRING(PeriodRequest, to, .help = "The last day to judge."),
};
const ParamTable drift_period_params = PARAM_TABLE(PeriodRequest, period_rows);

/* Leaves `out` as it is if the text is NULL. */
static bool parse_day(const char *text, const char *field, int64_t *out, Error *err)
{
    if (!text)
        return true;
    g_autofree char *midnight = g_strconcat(text, "T00:00:00Z", NULL);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(midnight, NULL);
    if (!time)
        return fail(err, ERR_INVALID, field,
                    "%s must be a day such as 2026-01-31, and not \"%.*s\"", field,
                    TEXT_EXCERPT(text_of(text)));
    *out = g_date_time_to_unix(time) / (G_TIME_SPAN_DAY / G_TIME_SPAN_SECOND);
    return true;
}

/* `counted` says where the rows came from, as in "the table has". */
static void end_reply(Writer *out, uint64_t rows, const char *counted, Warnings *warnings)
{
    write_count(out, "minimum_rows", DRIFT_MIN_ROWS);
    if (rows < DRIFT_MIN_ROWS)
        warn(warnings, "too_few_rows", "drift is judged from %d rows on, and %s %" G_GUINT64_FORMAT,
             DRIFT_MIN_ROWS, counted, rows);
    write_warnings(out, warnings);
    write_end(out);
}

bool get_drift(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    g_auto(LoadedModel) loaded = {0};
    g_auto(Warnings) warnings = {0};
    ModelRef ref;
    PeriodRequest request;
    DriftPeriod period = {INT64_MIN, INT64_MAX};
    TRY(bind_query(call, &drift_period_params, &request, err));
    TRY(parse_day(request.from, "from", &period.first, err) &&
        parse_day(request.to, "to", &period.last, err));
    if (period.first > period.last)
        return fail(err, ERR_INVALID, "from", "from is later than to; swap them");
    TRY(load_model(call, &ref, &loaded, err) && model_check_drift(loaded.model, err));

    bool has_period = request.from || request.to;
    uint64_t rows;
    begin_serving_reply(call, &ref, &loaded);
    TRY(drift_write(call->app, ref.name, &loaded, has_period ? &period : NULL, &call->reply, &rows,
                    err));
    end_reply(&call->reply, rows,
              has_period ? "in that period this version served" : "this version has served",
              &warnings);
    return true;
}

static bool read_table(HttpCall *call, ServingCall *serving, Error *err)
{
    const Model *model = serving->loaded.model;
    serving->model_call = model_supports(model, CALL_PREDICT) ? CALL_PREDICT : CALL_TRANSFORM;
    return model_check_drift(model, err) && read_serving_rows(call, serving, err);
}

static bool answer_with_drift(HttpCall *call, ServingCall *serving, Error *err)
{
    const Model *model = serving->loaded.model;
    g_auto(DriftCounts) counts = {0};
    TRY(model_count_table(model, serving->table, &counts, &serving->warnings, err));
    begin_serving_reply(call, &serving->ref, &serving->loaded);
    uint64_t rows = model_write_drift(model, &counts, &call->reply);
    end_reply(&call->reply, rows, "the table has", &serving->warnings);
    return true;
}

bool post_drift(HttpCall *call, Error *err)
{
    g_auto(ServingCall) serving = {.steps = {read_table, answer_with_drift}, .needs_worker = true};
    TRY(model_ref_parse(call->captures[0], &serving.ref, err));
    TRY(serving_bind(call, &drift_params, &serving, err));
    serving.options.record = false;
    return serve(call, &serving, err);
}

typedef struct {
    const char *day;
} CountsRequest;

static const Param counts_rows[] = {
    PARAM_STRING(CountsRequest, day,
                 .help = "The day on which the rows were served, in UTC; by default today."),
};
const ParamTable drift_counts_params = PARAM_TABLE(CountsRequest, counts_rows);

bool post_drift_counts(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    g_auto(IdempotencyClaim) claim = {0};
    g_auto(LoadedModel) loaded = {0};
    ModelRef ref;
    CountsRequest request;
    int64_t day = drift_today();
    TRY(bind_query(call, &drift_counts_params, &request, err) &&
        parse_day(request.day, "day", &day, err));
    TRY(claim_idempotency_key(call, &claim, err));
    TRY(load_model(call, &ref, &loaded, err) && model_check_drift(loaded.model, err));
    TRY(drift_add_counts(call->app, ref.name, &loaded, day, call->body, &claim, err));
    call->status = STATUS_NO_CONTENT;
    return true;
}
