/* Answers a call with a model's results, in JSON or CSV, and streams them if they are long. */
#include "csv_reply.h"
#include "serving.h"

static bool write_part(HttpCall *call, ServingCall *serving, Error *err);

static bool write_next_part(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    return write_part(call, call->state, err);
}

static bool write_part(HttpCall *call, ServingCall *serving, Error *err)
{
    bool done;
    TRY(results_write(serving->state, serving->streams ? REPLY_PART_BYTES : SIZE_MAX, &call->reply,
                      &done, err));
    log_recorder_submit(&serving->log);
    if (!done) {
        http_stream(call, write_next_part);
    } else if (!serving->as_csv) {
        write_warnings(&call->reply, &serving->warnings);
        write_end(&call->reply);
    }
    return true;
}

static bool begin_csv(HttpCall *call, const ServingCall *serving, const Results *results,
                      Error *err)
{
    CsvStyle style = {0};
    if (serving->options.dialect == DIALECT_INPUT && !serving->options.dataset) {
        g_auto(RowFaults) faults = {.skips = serving->faults.skips};
        Upload upload = serving->upload;
        upload.faults = &faults;
        TRY(upload_csv_style(&upload, serving_schema(serving), &style, err));
    }
    csv_begin(&call->reply, style);
    call->media_type = CSV_MEDIA_TYPE;
    if (results_explained_quantity(results))
        http_add_header(call, "Fitd-Explains", results_explained_quantity(results));
    if (results_are_estimated(results))
        http_add_header(call, "Fitd-Estimated", "true");
    http_add_header(call, "Fitd-Model", serving->ref.name);
    add_count_header(call, "Fitd-Version", (uint64_t)serving->loaded.version);
    return add_warnings_header(call, &serving->warnings, err);
}

bool answer_with_results(HttpCall *call, ServingCall *serving, Error *err)
{
    Results *results;
    TRY(serving_open_results(serving, &results, err));
    serving->state = results;
    if (serving->as_csv)
        TRY(begin_csv(call, serving, results, err));
    else
        begin_serving_reply(call, &serving->ref, &serving->loaded);
    return write_part(call, serving, err);
}
