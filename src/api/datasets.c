/* The routes under /v1/datasets. */
#include "fitd/service/datasets.h"

#include "csv_reply.h"
#include "fitd/table/write.h"
#include "handlers.h"
#include "request.h"

bool list_datasets(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    Page page;
    TRY(bind_query(call, &page_params, &page, err));
    return datasets_write_list(call->app, call->patterns, page, &call->reply, err);
}

bool put_dataset(HttpCall *call, Error *err)
{
    const char *name = call->captures[0];
    g_auto(Dataset) dataset = {0};
    Upload upload;
    bool replaced;
    TRY(name_check(name, "data set", err));
    TRY(bind_upload(call, NULL, NULL, &upload, err));
    TRY(table_read(&upload, (ColumnUse){0}, &dataset.table, &dataset.warnings, err));
    http_drop_body(call);
    TRY(datasets_put(call->app, name, &dataset, &replaced, &call->reply, err));
    if (!replaced) {
        g_autofree char *location = g_strconcat("/v1/datasets/", name, NULL);
        http_add_header(call, "Location", location);
        call->status = STATUS_CREATED;
    }
    return true;
}

bool get_dataset(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    TRY(bind_no_params(call, err));
    return datasets_write(call->app, call->captures[0], &call->reply, err);
}

static bool print_row(void *table, size_t row, Writer *out, Error *err G_GNUC_UNUSED)
{
    table_write_csv_cells(table, row, out);
    return true;
}

/* Nothing in a CSV file shows that it is only one page, so by default it holds every row. */
static bool reply_with_csv_rows(HttpCall *call, const Table *table, Page page, Error *err)
{
    size_t first = MIN((size_t)page.offset, table->rows), count = table->rows - first;
    if (cJSON_HasObjectItem(call->query, "limit"))
        count = MIN(count, (size_t)page.limit);
    if (table->columns[0].type != COLUMN_BASKET) {
        for (size_t c = 0; c < table->width; c++)
            csv_write_text(&call->reply, text_of(table->columns[c].name));
        csv_end_row(&call->reply);
    }
    Table *held = table_ref(table);
    arena_adopt(&call->arena, held, (GDestroyNotify)table_unref);
    add_count_header(call, "Fitd-Total", table->rows);
    return reply_with_csv(call, print_row, held, first, first + count, err);
}

bool get_dataset_rows(HttpCall *call, Error *err)
{
    g_auto(Dataset) dataset = {0};
    Page page;
    TRY(bind_query(call, &page_params, &page, err));
    TRY(datasets_open(call->app, call->captures[0], &dataset, err));
    http_add_header(call, "Vary", "Accept");
    if (call->prefers_csv)
        return reply_with_csv_rows(call, dataset.table, page, err);
    write_object(&call->reply, NULL);
    table_write_rows(dataset.table, (size_t)page.offset, (size_t)page.limit, &call->reply);
    write_end(&call->reply);
    return true;
}

bool get_dataset_histograms(HttpCall *call, Error *err)
{
    g_auto(Dataset) dataset = {0};
    Page page;
    TRY(bind_query(call, &page_params, &page, err));
    TRY(datasets_open(call->app, call->captures[0], &dataset, err));
    write_object(&call->reply, NULL);
    write_string(&call->reply, "name", call->captures[0]);
    TRY(table_write_histograms(dataset.table, (size_t)page.offset, (size_t)page.limit, &call->reply,
                               err));
    write_end(&call->reply);
    return true;
}

bool post_dataset_rows(HttpCall *call, Error *err)
{
    g_auto(IdempotencyClaim) claim = {0};
    Upload upload;
    TRY(bind_upload(call, NULL, NULL, &upload, err));
    TRY(claim_idempotency_key(call, &claim, err));
    return datasets_append(call->app, call->captures[0], &upload, &claim, &call->reply, err);
}

bool delete_dataset(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    TRY(bind_no_params(call, err));
    TRY(datasets_delete(call->app, call->captures[0], err));
    call->status = STATUS_NO_CONTENT;
    return true;
}
