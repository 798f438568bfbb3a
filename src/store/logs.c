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

bool store_set_log(Store *store, LogRecord record, Error *err)
{
    SqlValue model = sql_text(record.model);
    return sql_change(store->models,
                      record.setting ? SQL("REPLACE INTO logs (model, setting) VALUES (?, ?)",
                                           model, sql_text(record.setting))
                                     : SQL("DELETE FROM logs WHERE model = ?", model),
                      err);
}
