/* The routes under /v1/datasets. */
#include "fitd/service/datasets.h"

#include "csv_reply.h"
#include "fitd/table/where.h"
#include "fitd/table/write.h"
#include "handlers.h"
#include "request.h"

typedef struct {
    Names key;
} UploadQuery;

static const Param upload_rows[] = {
    PARAM_NAMES(UploadQuery, key,
                .help = "The columns that identify a row, so that a posted row updates the one "
                        "with its key. By default the data set keeps its key, and an empty list "
                        "removes it."),
};
const ParamTable upload_params = PARAM_TABLE(UploadQuery, upload_rows);

typedef struct {
    int64_t limit, offset;
    const ParamTree *where;
} RowsQuery;

static const Param rows_rows[] = {PARAM_PAGE(RowsQuery), PARAM_WHERE(RowsQuery)};
const ParamTable rows_params = PARAM_TABLE(RowsQuery, rows_rows);

static const Param deletion_rows[] = {PARAM_WHERE(RowsQuery)};
const ParamTable deletion_params = PARAM_TABLE(RowsQuery, deletion_rows);

static Conditional conditions_of(const HttpCall *call)
{
    return (Conditional){.if_match = http_header(call, "If-Match"),
                         .if_none_match = http_header(call, "If-None-Match")};
}

static bool reply_with_tag(HttpCall *call, const Conditional *conditional)
{
    if (*conditional->tag)
        http_add_header(call, "ETag", conditional->tag);
    return true;
}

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
    UploadQuery query;
    Upload upload;
    Conditional conditional = conditions_of(call);
    bool replaced;
    TRY(datasets_check_writable(name, err));
    TRY(bind_upload(call, &upload_params, &query, &upload, err));
    TRY(table_read(&upload, (ColumnUse){0}, &dataset.table, &dataset.warnings, err));
    http_drop_body(call);
    TRY(datasets_put(call->app, name, &dataset, query.key, &conditional, &replaced, &call->reply,
                     err));
    if (!replaced) {
        g_autofree char *location = g_strconcat("/v1/datasets/", name, NULL);
        http_add_header(call, "Location", location);
        call->status = STATUS_CREATED;
    }
    return reply_with_tag(call, &conditional);
}

bool patch_dataset(HttpCall *call, Error *err)
{
    Conditional conditional = conditions_of(call);
    ReadOptions *options = arena_alloc(&call->arena, 1, cell_params.size, err);
    TRY(options && bind_query(call, &cell_params, options, err));
    TRY(datasets_reread(call->app, call->captures[0], options, &conditional, &call->reply, err));
    return reply_with_tag(call, &conditional);
}

bool get_dataset(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    Conditional conditional = conditions_of(call);
    TRY(bind_no_params(call, err));
    write_object(&call->reply, NULL);
    TRY(datasets_write_members(call->app, call->captures[0], &conditional, &call->reply, err));
    write_end(&call->reply);
    if (conditional.if_none_match && header_has_tag(conditional.if_none_match, conditional.tag))
        call->status = STATUS_NOT_MODIFIED;
    return reply_with_tag(call, &conditional);
}

static bool print_row(void *cursor, size_t row, Writer *out, Error *err)
{
    const Table *table;
    size_t offset;
    TRY(cursor_seek(cursor, row, &table, &offset, err));
    table_write_csv_cells(table, offset, out);
    return true;
}

static bool reply_with_csv_rows(HttpCall *call, DatasetCursor *cursor, size_t first, size_t end,
                                Error *err)
{
    g_autoptr(Table) headings = NULL;
    TRY(cursor_load(cursor, first, first, &headings, err));
    if (headings->columns[0].type != COLUMN_BASKET) {
        for (size_t c = 0; c < headings->width; c++)
            csv_write_text(&call->reply, text_of(headings->columns[c].name));
        csv_end_row(&call->reply);
    }
    add_count_header(call, "Fitd-Total", cursor_total(cursor));
    return reply_with_csv(call, print_row, cursor, first, end, err);
}

bool get_dataset_rows(HttpCall *call, Error *err)
{
    RowsQuery query;
    const Where *where;
    g_autoptr(DatasetCursor) cursor = NULL;
    TRY(bind_query(call, &rows_params, &query, err));
    TRY(where_parse(query.where, &call->arena, &where, err));
    TRY(datasets_open_cursor(call->app, call->captures[0], where, &cursor, err));
    http_add_header(call, "Vary", "Accept");

    /* Nothing in a CSV file shows that it is only one page, so by default it holds every row. */
    size_t total = cursor_total(cursor), first = MIN((size_t)query.offset, total);
    bool has_limit = !call->prefers_csv || cJSON_HasObjectItem(call->query, "limit");
    size_t end = has_limit ? first + MIN((size_t)query.limit, total - first) : total;
    if (call->prefers_csv) {
        arena_adopt(&call->arena, cursor, (GDestroyNotify)cursor_free);
        return reply_with_csv_rows(call, g_steal_pointer(&cursor), first, end, err);
    }
    g_autoptr(Table) page = NULL;
    TRY(cursor_load(cursor, first, end, &page, err));
    write_object(&call->reply, NULL);
    table_write_rows(page, total, &call->reply);
    write_end(&call->reply);
    return true;
}

/* In the body, `where` stays out of the logs of proxies. */
bool delete_dataset_rows(HttpCall *call, Error *err)
{
    RowsQuery query;
    const Where *where;
    TRY(bind_query(call, &deletion_params, &query, err));
    if (text_trim(call->body).length > 0) {
        cJSON *body;
        if (query.where)
            return fail(err, ERR_INVALID, "where",
                        "where is in both the query and the body; give it once");
        TRY(parse_body(call, "{\"where\":{\"customer\":42}}", &body, err));
        TRY(params_bind(&deletion_params, body, &call->arena, &query, err));
    }
    TRY(where_parse(query.where, &call->arena, &where, err));
    Conditional conditional = conditions_of(call);
    TRY(datasets_erase_rows(call->app, call->captures[0], where, &conditional, &call->reply, err));
    return reply_with_tag(call, &conditional);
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
    Conditional conditional = conditions_of(call);
    TRY(datasets_append(call->app, call->captures[0], &upload, &claim, &conditional, &call->reply,
                        err));
    return reply_with_tag(call, &conditional);
}

bool delete_dataset(HttpCall *call, Error *err)
{
    RESERVE_SCOPE;
    TRY(bind_no_params(call, err));
    Conditional conditional = conditions_of(call);
    TRY(datasets_delete(call->app, call->captures[0], &conditional, err));
    call->status = STATUS_NO_CONTENT;
    return true;
}
