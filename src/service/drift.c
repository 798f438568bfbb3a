#include "fitd/service/drift.h"

#include "fitd/store/models.h"
#include "fitd/table/date.h"
#include "parts.h"

enum { IN_USE_SECONDS = 60 * 60 };

static bool write_day(const Model *model, const DriftRecord *record, DriftCounts *sum, Writer *out,
                      Error *err)
{
    g_auto(DriftCounts) counts = {0};
    char day[DATE_TEXT_SIZE];
    TRY(drift_record_load(record, model_drift_counter(model), &counts, err));
    date_format_days((double)record->day, day);
    write_object(out, NULL);
    write_string(out, "day", day);
    model_write_drift(model, &counts, out);
    write_end(out);
    return !sum || drift_add_total(sum, &counts, err);
}

bool drift_write(Service *service, const char *name, const LoadedModel *loaded,
                 const DriftPeriod *period, Writer *out, uint64_t *rows, Error *err)
{
    g_auto(Arena) arena = {0};
    g_auto(DriftCounts) judged = {0};
    ModelRef version = model_ref_to_version(name, loaded->version);
    int64_t today = drift_today();
    DriftPeriod listed = period ? *period : (DriftPeriod){today - DRIFT_LISTED_DAYS + 1, INT64_MAX};
    Listing days, latest = {0};
    TRY(period || drift_keeper_list(service->drift, &version, DRIFT_LATEST, DRIFT_LATEST, &arena,
                                    &latest, err));
    TRY(latest.count == 0 ||
        drift_record_load(latest.records, model_drift_counter(loaded->model), &judged, err));
    TRY(drift_keeper_list(service->drift, &version, MAX(listed.first, today - DRIFT_KEPT_DAYS + 1),
                          listed.last, &arena, &days, err));

    const DriftRecord *records = days.records;
    write_array(out, "days");
    for (size_t i = 0; i < days.count; i++)
        TRY(write_day(loaded->model, &records[i], period ? &judged : NULL, out, err));
    write_end(out);
    *rows = model_write_drift(loaded->model, &judged, out);
    return true;
}

bool drift_add_counts(Service *service, const char *name, const LoadedModel *loaded, int64_t day,
                      Text stored, const IdempotencyClaim *claim, Error *err)
{
    g_auto(DriftCounts) counts = {0};
    DriftCounter *counter = model_drift_counter(loaded->model);
    ModelRef version = model_ref_to_version(name, loaded->version);
    if (claim->is_repeat)
        return true;
    /* The sender's clock may be a little ahead. */
    if (day <= drift_today() - DRIFT_KEPT_DAYS || day > drift_today() + 1)
        return fail(err, ERR_INVALID, "day",
                    "day must be one of the last %d days; check the sender's clock",
                    DRIFT_KEPT_DAYS);
    bool is_sound = drift_counts_load(source_from(&stored), &counts, err);
    TRY(is_sound || err->kind == ERR_DAMAGED);
    if (!is_sound || stored.length > 0 || !drift_counts_fit(&counts, counter))
        return fail(err, ERR_INVALID, NULL,
                    "the body is not a replica's drift counts for this version; to judge a table, "
                    "POST it to /drift");

    /* The key comes first, since it is better to lose a second's counts than to add them twice. */
    IdempotencyRecord key = key_record(claim, NULL);
    return store_add_drift_key(service->store, &key, err) &&
           drift_keeper_add(service->drift, &version, counter, day, &counts, err);
}

/* A version that was replaced because it had drifted must not keep an alert firing. */
static bool is_in_use(Service *service, const DriftRecord *record, bool *out, Error *err)
{
    g_auto(Arena) arena = {0};
    Listing versions, aliases;
    *out = record->served > time(NULL) - IN_USE_SECONDS;
    if (*out)
        return true;
    TRY(store_list_versions(service->store, record->model, (Page){0, 0}, &arena, &versions,
                            &aliases, err));
    for (size_t i = 0; i < aliases.count; i++)
        *out |= ((const AliasRecord *)aliases.records)[i].version == record->version;
    return true;
}

bool drift_list_versions(Service *service, Arena *arena, VersionDrift **out, size_t *count,
                         Error *err)
{
    Listing latest;
    VersionDrift *versions;
    size_t listed = 0;
    TRY(drift_keeper_list(service->drift, NULL, DRIFT_LATEST, DRIFT_LATEST, arena, &latest, err));
    TRY(ARENA_NEW(arena, versions, latest.count, err));
    for (size_t i = 0; i < latest.count; i++) {
        const DriftRecord *record = (const DriftRecord *)latest.records + i;
        bool in_use;
        TRY(is_in_use(service, record, &in_use, err));
        if (in_use)
            versions[listed++] =
                (VersionDrift){record->model,
                               record->version,
                               {record->rows, record->drifted_features, record->max_psi,
                                record->prediction_psi, record->prediction_drifted}};
    }
    *out = versions;
    *count = listed;
    return true;
}
