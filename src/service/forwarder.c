#include "forwarder.h"

#include "fitd/base/budget.h"
#include "fitd/base/log.h"
#include "fitd/service/prediction_log.h"
#include "fitd/table/date.h"
#include "parts.h"
#include "primary_client.h"
#include "stop_signal.h"

/* The pause between rounds of posting, which doubles after each round that leaves work behind. */
enum { MIN_PAUSE = G_USEC_PER_SEC / 4, MAX_PAUSE = 4 * G_USEC_PER_SEC };

struct Forwarder {
    Service *service;
    PrimaryClient *client; /* NULL without a primary's address */
    Pool *thread;
    StopSignal stop;

    _Atomic int64_t bytes; /* of the bodies in the spool */
    _Atomic uint64_t refused;
    int64_t next_refusal_logged; /* at most one is logged a minute */
};

static bool add(Forwarder *forwarder, const SpoolRecord *request, size_t limit, Error *err)
{
    int64_t length = (int64_t)request->body.length;
    bool added = atomic_fetch_add(&forwarder->bytes, length) + length <= (int64_t)limit
                     ? store_add_to_spool(forwarder->service->store, request, err)
                     : fail(err, ERR_TOO_LARGE, NULL,
                            "the spool is full; bring the primary back, or raise spool-limit");
    if (!added)
        forwarder->bytes -= length;
    return added;
}

static bool add_log_batch(void *context, const LogBatch *batch, Error *err)
{
    Forwarder *forwarder = context;
    if (!forwarder->client)
        return fail(err, ERR_INVALID, NULL,
                    "this replica has no primary-url to send them to; set it");
    g_auto(Writer) body = {0};
    g_autofree char *path = g_strdup_printf("/v1/models/%s/log/rows", batch->model);
    write_object(&body, NULL);
    table_write_rows(batch->rows, batch->rows->rows, &body);
    write_end(&body);
    TRY(writer_finish(&body, err));
    SpoolRecord request = {.model = batch->model,
                           .path = path,
                           .media_type = "application/json",
                           .key = batch->id,
                           .rows = (int64_t)batch->rows->rows,
                           .body = buffer_text(&body.buffer)};
    return add(forwarder, &request, forwarder->service->config.spool_limit, err);
}

void forwarder_add_drift(Forwarder *forwarder, const ModelRef *version, int64_t day, Text counts)
{
    if (!forwarder->client)
        return;
    char date[DATE_TEXT_SIZE];
    date_format_days((double)day, date);
    g_autofree char *key = g_uuid_string_random();
    g_autofree char *path =
        g_strdup_printf("/v1/models/%s@%" G_GINT64_FORMAT "/drift/counts?day=%s", version->name,
                        version->version, date);
    SpoolRecord request = {.model = version->name,
                           .path = path,
                           .media_type = "application/octet-stream",
                           .key = key,
                           .body = counts};
    Error err;
    if (!add(forwarder, &request, forwarder->service->config.spool_limit / 2, &err))
        log_event(LOG_DEBUG, "some drift counts are not sent to the primary: %s", err.message);
}

static void count_refusal(Forwarder *forwarder, const SpoolRecord *request, const Error *why)
{
    int64_t now = g_get_monotonic_time();
    if (now >= forwarder->next_refusal_logged) {
        log_event(LOG_ERROR, "the primary refused a batch, which is dropped: %s", why->message);
        forwarder->next_refusal_logged = now + G_TIME_SPAN_MINUTE;
    }
    prediction_log_count_dropped(forwarder->service, request->model, (size_t)request->rows);
    forwarder->refused++;
}

/* Posts all that can be posted. Fails if anything must wait. */
static bool post_spool(Forwarder *forwarder, Error *err)
{
    Store *store = forwarder->service->store;
    g_autoptr(GString) waiting = g_string_new(",");
    while (!forwarder->stop.raised) {
        g_auto(Arena) arena = {0};
        const SpoolRecord *request;
        Error why;
        TRY(store_first_in_spool(store, waiting->str, &arena, &request, err));
        if (!request)
            break;
        PostResult result = primary_client_post(forwarder->client, request, &why);
        if (result == POST_ALL_WAIT || result == POST_MODEL_WAITS) {
            *err = why;
            TRY(result == POST_MODEL_WAITS);
            g_string_append_printf(waiting, "%s,", request->model);
            continue;
        }
        TRY(store_delete_from_spool(store, request->id, err));
        if (result == POST_REFUSED)
            count_refusal(forwarder, request, &why);
        forwarder->bytes -= (int64_t)request->body.length;
    }
    return waiting->len == 1;
}

/* A run of failures is logged only at its start and its end. */
static void run(void *context)
{
    RESERVE_SCOPE;
    Forwarder *forwarder = context;
    for (int64_t pause = MIN_PAUSE; stop_signal_sleep(&forwarder->stop, pause);) {
        Error err;
        bool posted = forwarder->bytes == 0 || post_spool(forwarder, &err);
        if (forwarder->stop.raised)
            return;
        if (!posted && pause == MIN_PAUSE)
            log_event(LOG_WARNING, "sending to the primary is held up: %s", err.message);
        if (posted && pause > MIN_PAUSE) {
            log_event(LOG_INFO, "sending to the primary goes on");
            store_shrink_spool(forwarder->service->store);
        }
        pause = posted ? MIN_PAUSE : MIN(2 * pause, MAX_PAUSE);
    }
}

Forwarder *forwarder_new(Service *service)
{
    Forwarder *forwarder = g_new0(Forwarder, 1);
    forwarder->service = service;
    return forwarder;
}

bool forwarder_open(Forwarder *forwarder, Error *err)
{
    const ServiceConfig *config = &forwarder->service->config;
    int64_t bytes;
    TRY(store_spool_bytes(forwarder->service->store, &bytes, err));
    forwarder->bytes = bytes;
    return !config->primary_url ||
           primary_client_new(config->primary_url, config->primary_token_file,
                              &forwarder->stop.raised, &forwarder->client, err);
}

void forwarder_start(Forwarder *forwarder)
{
    prediction_log_deliver_with(forwarder->service, add_log_batch, forwarder);
    if (!forwarder->client)
        return;
    forwarder->thread = pool_new("forwarder", 1, 0);
    pool_submit(forwarder->thread, run, forwarder);
}

void forwarder_stop(Forwarder *forwarder)
{
    stop_signal_raise(&forwarder->stop);
    g_clear_pointer(&forwarder->thread, pool_free);
}

void forwarder_free(Forwarder *forwarder)
{
    g_clear_pointer(&forwarder->client, primary_client_free);
    g_free(forwarder);
}

SpoolStatus status_of_spool(const Service *service)
{
    const Forwarder *forwarder = service->forwarder;
    SpoolStatus status = {(double)forwarder->bytes, NAN, (double)forwarder->refused};
    int64_t oldest;
    if (store_spool_oldest(service->store, &oldest, &(Error){0}))
        status.age_seconds = oldest ? (double)MAX(time(NULL) - oldest, 0) : 0;
    return status;
}
