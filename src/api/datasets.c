#include "fitd/service/datasets.h"

#include "handlers.h"
#include "request.h"

bool list_datasets(HttpCall *call, Error *err)
{
    USE_RESERVE;
    Page page;
    TRY(bind_page(call, &page, err));
    return datasets_write_list(call->app, page, &call->reply, err);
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
    USE_RESERVE;
    TRY(bind_nothing(call, err));
    return datasets_write(call->app, call->captures[0], &call->reply, err);
}

bool get_dataset_rows(HttpCall *call, Error *err)
{
    g_auto(Dataset) dataset = {0};
    Page page;
    TRY(bind_page(call, &page, err));
    TRY(datasets_open(call->app, call->captures[0], &dataset, err));
    write_object(&call->reply, NULL);
    table_write_rows(dataset.table, (size_t)page.offset, (size_t)page.limit, &call->reply);
    write_end(&call->reply);
    return true;
}

bool delete_dataset(HttpCall *call, Error *err)
{
    USE_RESERVE;
    TRY(bind_nothing(call, err));
    TRY(datasets_delete(call->app, call->captures[0], err));
    call->status = STATUS_NO_CONTENT;
    return true;
}
