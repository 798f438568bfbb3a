/* The route /metrics. Routes are labelled by their patterns, so no label's value comes from a
 * request. */
#include "exposition.h"
#include "fitd/base/log.h"
#include "fitd/service/drift.h"
#include "fitd/service/performance.h"
#include "fitd/service/prediction_log.h"
#include "fitd/service/status.h"
#include "handlers.h"
#include "request.h"

#include <unistd.h>

enum { MAX_VERSIONS_WITH_DRIFT = 100 };

#define ROUTE_LABELS(route)                                                                        \
    "method", (route) ? (route)->method : "other", "route", (route) ? (route)->path : "other"

static void expose_statuses(Exposition *out, const HttpTraffic *traffic)
{
    for (size_t status = 0; status < HTTP_STATUSES; status++) {
        if (traffic->by_status[status] == 0)
            continue;
        char code[NUMBER_TEXT_SIZE];
        number_format((double)status, code);
        expose_sample(out, "", LABELS(ROUTE_LABELS(traffic->route), "code", code),
                      (double)traffic->by_status[status]);
    }
}

static void expose_latencies(Exposition *out, const HttpTraffic *traffic)
{
    const HttpRoute *route = traffic->route;
    for (size_t i = 0; i < HTTP_LATENCY_BOUNDS; i++) {
        char bound[NUMBER_TEXT_SIZE];
        number_format(http_latency_bounds[i], bound);
        expose_sample(out, "_bucket", LABELS(ROUTE_LABELS(route), "le", bound),
                      (double)traffic->within[i]);
    }
    expose_sample(out, "_bucket", LABELS(ROUTE_LABELS(route), "le", "+Inf"),
                  (double)traffic->calls);
    expose_sample(out, "_sum", LABELS(ROUTE_LABELS(route)), traffic->seconds);
    expose_sample(out, "_count", LABELS(ROUTE_LABELS(route)), (double)traffic->calls);
}

static void expose_traffic(Exposition *out, const HttpCall *call)
{
    size_t count;
    g_autofree HttpTraffic *routes = http_traffic(call, &count);
    expose_family(out, "fitd_http_requests_total", "counter", "Requests answered.");
    for (size_t i = 0; i < count; i++)
        expose_statuses(out, &routes[i]);
    expose_family(out, "fitd_http_request_duration_seconds", "histogram",
                  "Time from a request's headers until its reply was ready.");
    for (size_t i = 0; i < count; i++)
        if (routes[i].calls > 0)
            expose_latencies(out, &routes[i]);
    expose_gauge(out, "fitd_http_connections", "Open connections.", (double)http_connections(call));
}

/* A failure of the database leaves out only these metrics, since the others then matter most. */
static void expose_jobs(Exposition *out, HttpCall *call)
{
    const JobCount *jobs;
    Error err;
    if (!status_count_jobs(call->app, &call->arena, &jobs, &err)) {
        log_event(LOG_WARNING, "the metrics lack jobs: %s", err.message);
        return;
    }
    expose_family(out, "fitd_jobs", "gauge", "Stored jobs.");
    for (; jobs->state; jobs++)
        expose_sample(out, "", LABELS("state", jobs->state), (double)jobs->count);
}

/* These are states read from the history, and not counts. So an alert sees a model's first failure,
 * and goes on through a restart. */
static void expose_outcomes(Exposition *out, HttpCall *call)
{
    const ModelOutcome *outcomes;
    Error err;
    if (!status_list_outcomes(call->app, &call->arena, &outcomes, &err)) {
        log_event(LOG_WARNING, "the metrics lack failures and refusals: %s", err.message);
        return;
    }
    expose_family(out, "fitd_model_training_failed", "gauge", "Whether the latest job failed.");
    for (const ModelOutcome *outcome = outcomes; outcome->model; outcome++)
        expose_sample(out, "", LABELS("model", outcome->model), outcome->failed);
    expose_family(out, "fitd_model_promotion_refused", "gauge",
                  "Whether a version was refused since live was last set.");
    for (const ModelOutcome *outcome = outcomes; outcome->model; outcome++)
        expose_sample(out, "", LABELS("model", outcome->model), outcome->refused);
}

static void expose_replica(Exposition *out, const ReplicaStatus *replica, SpoolStatus spool)
{
    expose_gauge(out, "fitd_replica_copy_readable", "Whether the copy of models.db can be read.",
                 replica->copy_is_readable);
    expose_gauge(out, "fitd_replica_copy_damaged", "Whether the copy of models.db is damaged.",
                 replica->copy_is_damaged);
    expose_gauge(out, "fitd_replica_lag_seconds", "Age of the primary's heartbeat in the copy.",
                 replica->lag_seconds);
    expose_gauge(out, "fitd_spool_bytes", "What waits to be sent to the primary.", spool.bytes);
    expose_gauge(out, "fitd_spool_age_seconds", "How long its oldest batch has waited.",
                 spool.age_seconds);
    expose_family(out, "fitd_spool_refused_total", "counter",
                  "Batches that the primary refused for good.");
    expose_sample(out, "", NULL, spool.refused);
}

static double resident_bytes(void)
{
    g_autofree char *sizes = NULL; /* in pages: the whole, the resident part, and others */
    if (!g_file_get_contents("/proc/self/statm", &sizes, NULL, NULL))
        return NAN;
    return g_ascii_strtod(sizes + strcspn(sizes, " "), NULL) * (double)sysconf(_SC_PAGESIZE);
}

static void expose_memory(Exposition *out, const GArray *versions)
{
    size_t bytes = 0;
    for (size_t i = 0; i < versions->len; i++)
        bytes += model_bytes(g_array_index(versions, ServedModel, i).loaded.model);
    expose_gauge(out, "process_resident_memory_bytes", "Resident memory.", resident_bytes());
    expose_gauge(out, "fitd_memory_limit_bytes", "The memory budget.", (double)budget_limit());
    expose_gauge(out, "fitd_memory_used_bytes", "The part of the budget in use.",
                 (double)budget_used());
    expose_gauge(out, "fitd_loaded_models", "Versions in memory.", versions->len);
    expose_gauge(out, "fitd_loaded_models_bytes", "About the memory that they occupy.",
                 (double)bytes);
}

/* A model may have thousands of columns, so drift is summarised for each model, not each column. */
enum {
    DRIFT_ROWS,
    DRIFT_MAX_PSI,
    DRIFT_COLUMNS,
    PREDICTION_PSI,
    PREDICTION_DRIFTED,
    DRIFT_FIGURES
};

static const struct {
    const char *name, *help;
} drift_families[DRIFT_FIGURES] = {
    [DRIFT_ROWS] = {"fitd_drift_rows", "Recently served rows that drift is judged on."},
    [DRIFT_MAX_PSI] = {"fitd_drift_max_psi", "The largest population stability index of a column."},
    [DRIFT_COLUMNS] = {"fitd_drifted_features",
                       "Columns that have drifted from the training data."},
    [PREDICTION_PSI] = {"fitd_drift_prediction_psi",
                        "The population stability index of the predictions."},
    [PREDICTION_DRIFTED] = {"fitd_drifted_prediction", "Whether the predictions have drifted."},
};

static void expose_drift_figure(Exposition *out, const VersionDrift *drift, size_t figure)
{
    const DriftSummary *summary = &drift->summary;
    const double figures[DRIFT_FIGURES] = {
        [DRIFT_ROWS] = (double)summary->rows,
        [DRIFT_MAX_PSI] = summary->max_psi,
        [DRIFT_COLUMNS] = (double)summary->drifted_features,
        [PREDICTION_PSI] = summary->prediction_psi,
        [PREDICTION_DRIFTED] = summary->prediction_drifted,
    };
    char version[NUMBER_TEXT_SIZE];
    number_format((double)drift->version, version);
    expose_sample(out, "", LABELS("model", drift->model, "version", version), figures[figure]);
}

static void expose_drift(Exposition *out, HttpCall *call)
{
    VersionDrift *versions;
    size_t count, shown = 0;
    Error err;
    if (!drift_list_versions(call->app, &call->arena, &versions, &count, &err)) {
        log_event(LOG_WARNING, "the metrics lack drift: %s", err.message);
        return;
    }
    for (size_t i = 0; i < count && shown < MAX_VERSIONS_WITH_DRIFT; i++)
        if (patterns_allow_model(out->patterns, versions[i].model))
            versions[shown++] = versions[i];
    for (size_t figure = 0; figure < DRIFT_FIGURES; figure++) {
        expose_family(out, drift_families[figure].name, "gauge", drift_families[figure].help);
        for (size_t i = 0; i < shown; i++)
            expose_drift_figure(out, &versions[i], figure);
    }
}

static void expose_logs(Exposition *out, Service *service)
{
    g_autoptr(GArray) logs = prediction_log_counts(service);
    for (int dropped = 0; dropped <= 1; dropped++) {
        expose_family(out, dropped ? "fitd_log_dropped_rows_total" : "fitd_log_rows_total",
                      "counter",
                      dropped ? "Served rows that the prediction log could not keep."
                              : "Rows added to the prediction log, or to a replica's spool.");
        for (size_t i = 0; i < logs->len; i++) {
            const LogCounts *counts = &g_array_index(logs, LogCounts, i);
            expose_sample(out, "", LABELS("model", counts->model),
                          (double)(dropped ? counts->dropped : counts->kept));
        }
    }
}

static bool expose_scores(Exposition *out, HttpCall *call, Error *err)
{
    const RecentScore *scores, *at;
    TRY(recent_scores_list(call->app, &call->arena, &scores, err));
    expose_family(out, "fitd_model_recent_labelled_rows", "gauge",
                  "Recently served rows that have an outcome.");
    for (at = scores; at->model; at++)
        expose_sample(out, "", LABELS("model", at->model), (double)at->score.labelled);
    expose_family(out, "fitd_model_recent_score", "gauge",
                  "The score on those rows. Higher is better.");
    for (at = scores; at->model; at++)
        expose_sample(out, "", LABELS("model", at->model, "metric", at->score.metric),
                      at->score.real);
    expose_family(out, "fitd_model_validation_score", "gauge",
                  "The validation score of the version that served the latest of them.");
    for (at = scores; at->model; at++)
        expose_sample(out, "", LABELS("model", at->model, "metric", at->score.metric),
                      at->score.validation);
    return true;
}

bool get_metrics(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    Exposition out = {.text = &call->reply.buffer, .err = err};
    expose_family(&out, "fitd_build_info", "gauge", "The release of fitd.");
    expose_sample(&out, "", LABELS("version", FITD_VERSION), 1);
    out.patterns = call->patterns; /* every reader may know the release */
    expose_traffic(&out, call);

    ReplicaStatus replica;
    if (status_of_replica(call->app, &replica)) {
        expose_replica(&out, &replica, status_of_spool(call->app));
    } else {
        expose_jobs(&out, call);
        expose_outcomes(&out, call);
    }

    g_autoptr(GArray) versions = status_loaded_versions(call->app);
    expose_memory(&out, versions);
    expose_drift(&out, call);
    expose_logs(&out, call->app);
    TRY(status_of_replica(call->app, &replica) || expose_scores(&out, call, err));
    call->media_type = EXPOSITION_MEDIA_TYPE;
    return !out.failed;
}
