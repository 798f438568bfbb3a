#include "fitd/store/logs.h"

#include "formats.h"

static void read_log(SqlRow *row, void *record)
{
    *(LogRecord *)record = (LogRecord){row_text(row, 0), row_text(row, 1)};
}

bool store_list_logs(Store *store, Arena *arena, Listing *out, Error *err)
{
    g_auto(Transaction) tx = {0};
    int64_t has_table;
    TRY(database_read(store->models, &tx, err));
    TRY(sql_integer(&tx, SQL("SELECT count(*) FROM sqlite_schema WHERE name = ?", sql_text("logs")),
                    &has_table, err));
    *out = (Listing){0};
    return !has_table || sql_list(&tx, SQL("SELECT model, setting FROM logs"),
                                  (RecordType){sizeof(LogRecord), read_log}, arena, out, err);
}

static bool is_enabled(Transaction *tx, SqlValue model, int64_t *out, Error *err)
{
    return sql_integer(tx,
                       SQL("SELECT iif(json_valid(setting), setting ->> 'enabled', 0) FROM logs"
                           " WHERE model = ?",
                           model),
                       out, err);
}

bool store_set_log(Store *store, LogRecord record, Attribution by, Error *err)
{
    SqlValue model = sql_text(record.model);
    Sql change = record.setting ? SQL("INSERT INTO logs (model, setting) VALUES (?1, ?2)"
                                      " ON CONFLICT DO UPDATE SET setting = ?2 WHERE setting != ?2",
                                      model, sql_text(record.setting))
                                : SQL("DELETE FROM logs WHERE model = ?", model);
    g_auto(Transaction) tx = {0};
    int64_t was_on, is_on;
    TRY(database_write(store->models, &tx, err));
    TRY(is_enabled(&tx, model, &was_on, err) && sql_run(&tx, change, err));
    bool changed = sqlite3_changes(tx.connection) > 0;
    TRY(is_enabled(&tx, model, &is_on, err));
    EventRecord event = {record.model, is_on ? "log_enabled" : "log_disabled", .by = by};
    if (changed && (was_on || is_on))
        TRY(event_insert(&tx, &event, err));
    return transaction_commit(&tx, err);
}
