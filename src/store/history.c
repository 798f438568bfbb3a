#include "formats.h"

/* A model's events are numbered with no gaps, because the clock may be set back. A trigger deletes
 * the oldest. */
bool event_insert(Transaction *tx, const EventRecord *event, Error *err)
{
    return sql_run(tx,
                   SQL("INSERT INTO history (model, number, time, event, version, caller, reason,"
                       " job, alias, previous_version) VALUES (?1,"
                       " (SELECT coalesce(max(number), 0) + 1 FROM history WHERE model = ?1),"
                       " " SQL_NOW ", ?2, nullif(?3, 0), ?4, ?5, nullif(?6, 0), ?7, nullif(?8, 0))",
                       sql_text(event->model), sql_text(event->event), sql_int(event->version),
                       sql_text(event->by.caller), sql_text(event->by.reason), sql_int(event->job),
                       sql_text(event->alias), sql_int(event->previous_version)),
                   err);
}

bool has_history_and_tags(Transaction *tx, bool *out, Error *err)
{
    int64_t tables;
    TRY(sql_integer(tx, SQL("SELECT count(*) FROM sqlite_schema WHERE name = 'history'"), &tables,
                    err));
    *out = tables > 0;
    return true;
}

static void read_event(SqlRow *row, void *record)
{
    *(EventRecord *)record = (EventRecord){
        .model = row_text(row, 0),
        .time = row_text(row, 1),
        .event = row_text(row, 2),
        .version = row_integer(row, 3),
        .by = {row_optional_text(row, 4), row_optional_text(row, 5)},
        .job = row_integer(row, 6),
        .alias = row_optional_text(row, 7),
        .previous_version = row_integer(row, 8),
    };
}

bool store_list_events(Store *store, const char *model, Page page, Arena *arena, Listing *out,
                       Error *err)
{
    g_auto(Transaction) tx = {0};
    bool has_history;
    TRY(database_read(store->models, &tx, err));
    TRY(has_history_and_tags(&tx, &has_history, err));
    if (!has_history)
        return fail(err, ERR_UNAVAILABLE, NULL,
                    "this replica's copy comes from a release that kept no history; upgrade the "
                    "primary");
    return sql_page(&tx,
                    SQL("SELECT model, time, event, version, caller, reason, job, alias,"
                        " previous_version FROM history WHERE model = ?"
                        " ORDER BY number DESC LIMIT ? OFFSET ?",
                        sql_text(model), sql_int(page.limit), sql_int(page.offset)),
                    SQL("SELECT count(*) FROM history WHERE model = ?", sql_text(model)),
                    (RecordType){sizeof(EventRecord), read_event}, arena, out, err);
}

static void read_outcome(SqlRow *row, void *record)
{
    *(OutcomeRecord *)record = (OutcomeRecord){
        .model = row_text(row, 0),
        .failed = row_integer(row, 1),
        .refused = row_integer(row, 2),
    };
}

/* The number of the model's latest event of these kinds, or 0. */
#define LATEST(events)                                                                             \
    "(SELECT coalesce(max(number), 0) FROM history INDEXED BY history_by_event"                    \
    " WHERE model = name AND event IN (" events "))"

bool store_list_outcomes(Store *store, Arena *arena, Listing *out, Error *err)
{
    /* clang-format off */
    Sql sql = SQL(
        "WITH names (name) AS (SELECT model FROM versions UNION SELECT model FROM history"
        "  WHERE event = 'failed' AND unixepoch(time) > unixepoch('now', '-7 days'))"
        " SELECT name, " LATEST("'failed'") " > " LATEST("'trained', 'model_deleted'") ","
        "  EXISTS (SELECT 1 FROM history JOIN versions USING (model, version)"
        "   WHERE model = name AND event = 'refused'"
        "   AND number = " LATEST("'refused', 'promoted', 'rolled_back', 'pinned'") ")"
        " FROM names ORDER BY name");
    /* clang-format on */
    g_auto(Transaction) tx = {0};
    TRY(database_read(store->models, &tx, err));
    return sql_list(&tx, sql, (RecordType){sizeof(OutcomeRecord), read_outcome}, arena, out, err);
}
