/* Loads just the rows and columns of a log that are needed to judge it. */
#include "performance.h"

#include "fitd/model/train.h"
#include "fitd/service/datasets.h"
#include "fitd/service/prediction_log.h"
#include "fitd/table/date.h"
#include "parts.h"

#include <float.h>

typedef struct {
    Service *service;
    const char *name, *dataset; /* of the model, and of its log */
    LogSetting setting;
    Dataset header;       /* all the columns and no rows; empty until a row has been served */
    const Column *target; /* in the header; set only for the recent score */
    LoadedModel loaded;
    LogReading reading;
    Arena arena;
} OpenLog;

static void open_log_clear(OpenLog *log)
{
    dataset_clear(&log->header);
    loaded_model_clear(&log->loaded);
    arena_clear(&log->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpenLog, open_log_clear)

/* Finishes a `where` that has been written as an open object, and loads what it selects. */
static bool select_written(OpenLog *log, Writer *json, Names columns, Dataset *out, Error *err)
{
    const Where *where;
    write_end(json);
    return writer_finish(json, err) &&
           where_parse_text(buffer_text(&json->buffer), &log->arena, &where, err) &&
           datasets_select(log->service, log->dataset, (DatasetQuery){where, columns}, out, err);
}

static bool open_log(Service *service, const char *name, OpenLog *log, Error *err)
{
    g_auto(Writer) no_rows = {0};
    log->service = service;
    log->name = name;
    TRY(prediction_log_setting(service, name, &log->arena, &log->setting, err));
    TRY(log->dataset = arena_printf(&log->arena, err, "%s" LOG_SUFFIX, name));
    write_object(&no_rows, NULL);
    write_array(&no_rows, log->setting.columns.items[LOG_VERSION]);
    write_end(&no_rows);
    TRY(select_written(log, &no_rows, (Names){0}, &log->header, err) || err->kind == ERR_NOT_FOUND);
    log->reading = (LogReading){.setting = &log->setting};
    return true;
}

/* Reads the log by the `wanted` version if that is stored and has live's target, else by the live
 * one, else by the newest. */
static bool choose_version(OpenLog *log, int64_t wanted, Error *err)
{
    Listing listed, aliases;
    int64_t *others;
    TRY(store_list_versions(log->service->store, log->name, (Page){INT64_MAX, 0}, &log->arena,
                            &listed, &aliases, err));
    if (listed.count == 0)
        return fail(err, ERR_NOT_FOUND, NULL, "there is no model \"%s\"", log->name);
    const VersionRecord *versions = listed.records, *live = &versions[listed.count - 1];
    for (size_t i = 0; i < listed.count; i++)
        live = versions[i].live ? &versions[i] : live;
    ModelRef ref = model_ref_to_version(log->name, live->version);
    TRY(ARENA_NEW(&log->arena, others, listed.count, err));
    log->reading.other_versions = others;
    log->reading.n_other_versions = 0;
    for (const VersionRecord *version = versions; version < versions + listed.count; version++) {
        if (!g_str_equal(version->task, live->task) ||
            !is_same_target(version->target, live->target))
            others[log->reading.n_other_versions++] = version->version;
        else if (version->version == wanted)
            ref.version = wanted;
    }
    loaded_model_clear(&log->loaded);
    TRY(models_load(log->service, &ref, &log->loaded, err));
    log->reading.model = log->loaded.model;
    return true;
}

bool performance_write_log(Service *service, const char *model, const Where *where, Names by,
                           Writer *out, Error *err)
{
    g_auto(OpenLog) log = {0};
    g_auto(Dataset) rows = {0};
    Names columns;
    TRY(service_require_primary(service, err) && name_check(model, "model", err));
    TRY(open_log(service, model, &log, err) && choose_version(&log, 0, err));
    if (!log.header.table)
        return performance_write(&log.reading, &(Table){0}, by, out, err);
    TRY(performance_columns(&log.reading, log.header.table, by, &log.arena, &columns, err));
    TRY(datasets_select(service, log.dataset, (DatasetQuery){where, columns}, &rows, err));
    return performance_write(&log.reading, rows.table, by, out, err);
}

/* The rows with an outcome that were served from this time on. The target's lower bound is below
 * every number or label, so it leaves out just the missing ones. */
static bool select_since(OpenLog *log, double since, Names columns, Dataset *out, Error *err)
{
    g_auto(Writer) json = {0};
    char text[DATE_TEXT_SIZE];
    write_object(&json, NULL);
    write_object(&json, log->setting.columns.items[LOG_TIME]);
    write_text(&json, "min", (Text){text, date_format(floor(fmax(since, 0)), text)});
    write_end(&json);
    write_object(&json, log->target->name);
    if (log->target->type == COLUMN_NUMBER)
        write_number(&json, "min", -DBL_MAX);
    else
        write_string(&json, "min", "\1");
    write_end(&json);
    return select_written(log, &json, columns, out, err);
}

/* Looks further back until it has all of the recent outcomes, so that older ones are never read. */
static bool find_recent(OpenLog *log, RecentOutcomes *out, Error *err)
{
    const char *const *own = log->setting.columns.items;
    const char *columns[] = {own[LOG_TIME], own[LOG_VERSION], log->target->name};
    for (int64_t span = INT64_C(2) * 86400, now = time(NULL);; span *= 4) {
        g_auto(Dataset) rows = {0};
        double since = (double)(now - span);
        TRY(select_since(log, since, (Names){columns, G_N_ELEMENTS(columns)}, &rows, err));
        TRY(performance_find_recent(&log->reading, rows.table, out, err));
        if (since <= 0 || (out->rows >= RECENT_ROWS && out->since >= since))
            return true;
    }
}

/* Outcomes come late, so the version that served them may no longer be live. They are measured
 * against what that version promised. */
bool performance_score_recent(Service *service, const char *model, RealScore *out, Error *err)
{
    g_auto(OpenLog) log = {0};
    g_auto(Dataset) rows = {0};
    RecentOutcomes recent = {0};
    Names columns;
    TRY(open_log(service, model, &log, err));
    TRY(!log.setting.enabled || choose_version(&log, 0, err));
    if (!log.setting.enabled || !model_target(log.loaded.model))
        return fail(err, ERR_NOT_FOUND, NULL, "\"%s\" has no outcomes to be judged by", model);
    size_t c;
    if (log.header.table &&
        table_find(log.header.table, model_target(log.loaded.model), NULL, &c, &(Error){0})) {
        log.target = &log.header.table->columns[c];
        TRY(find_recent(&log, &recent, err));
    }
    if (recent.rows == 0) {
        *out = (RealScore){.real = NAN, .validation = NAN};
        return true;
    }
    TRY(choose_version(&log, recent.version, err));
    TRY(performance_columns(&log.reading, log.header.table, (Names){0}, &log.arena, &columns, err));
    TRY(select_since(&log, recent.since, columns, &rows, err));
    return performance_score(&log.reading, rows.table, out, err);
}
