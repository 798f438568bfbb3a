/* Reads data sets. dataset_changes.c changes them. */
#include "fitd/service/datasets.h"

#include "fitd/table/derive.h"
#include "fitd/table/join.h"
#include "fitd/table/where.h"
#include "parts.h"
#include "preconditions.h"

/* Opens a view for a reader, who must see the rows that a prediction log has yet to commit. */
static bool open_to_read(Service *service, const char *name, DatasetView *out, Error *err)
{
    logs_before_reading(service->logs, name);
    return view_open(service, name, out, err);
}

static bool load(Dataset *dataset, DatasetQuery query, Dataset *out, Error *err)
{
    g_autoptr(Table) rows = NULL;
    TRY(view_load(dataset->view, query, &rows, err));
    TRY(table_mark_not_features(rows, dataset->view->profile.not_features, &dataset->table, err));
    warnings_extend(&dataset->warnings, &dataset->view->warnings);
    dataset->not_features = dataset->view->profile.not_features;
    *out = *dataset;
    *dataset = (Dataset){0};
    return true;
}

bool datasets_select(Service *service, const char *name, DatasetQuery query, Dataset *out,
                     Error *err)
{
    g_auto(Dataset) dataset = {.service = service, .view = g_new0(DatasetView, 1)};
    return open_to_read(service, name, dataset.view, err) && load(&dataset, query, out, err);
}

bool datasets_open(Service *service, const char *name, Dataset *out, Error *err)
{
    return datasets_select(service, name, (DatasetQuery){0}, out, err);
}

bool dataset_load_for_job(Service *service, int64_t generation, DatasetQuery query, Dataset *out,
                          Error *err)
{
    g_auto(Dataset) dataset = {.service = service, .view = g_new0(DatasetView, 1)};
    return view_open_generation(service, generation, dataset.view, err) &&
           load(&dataset, query, out, err);
}

bool dataset_store_for_job(Service *service, Dataset *dataset, Error *err)
{
    const DatasetView *view = dataset->view;
    dataset->service = service;
    if (!view)
        return generations_add(service->generations, dataset->table, &dataset->warnings,
                               &dataset->generation, err);
    int64_t generation = view->generation, previous;
    if (!view->whole) {
        g_auto(Arena) arena = {0};
        DatasetRecord record = {0};
        ListEdit list = {.added = (SegmentRecord *)view->segments->data,
                         .n_added = view->segments->len};
        TRY(view_describe(view, &arena, &record, err));
        TRY(store_list_generation(service->store, &record, list, &generation, &previous, err));
    }
    generations_hold(service->generations, generation);
    dataset->generation = generation;
    return true;
}

void dataset_clear(Dataset *dataset)
{
    g_clear_pointer(&dataset->table, table_unref);
    warnings_clear(&dataset->warnings);
    if (dataset->view)
        view_clear(dataset->view);
    g_free(dataset->view);
    if (dataset->generation != 0)
        generations_release(dataset->service->generations, dataset->generation);
    *dataset = (Dataset){0};
}

typedef struct {
    bool (*visit)(void *context, const Table *rows, Error *err);
    void *context;
} RowVisitor;

static bool visit_rows(void *context, size_t i G_GNUC_UNUSED, const Table *rows, Error *err)
{
    const RowVisitor *visitor = context;
    return visitor->visit(visitor->context, rows, err);
}

bool datasets_scan(Service *service, const char *name, DatasetQuery query,
                   bool (*visit)(void *context, const Table *rows, Error *err), void *context,
                   Error *err)
{
    g_auto(DatasetView) view = {0};
    return open_to_read(service, name, &view, err) &&
           view_scan(&view, query, visit_rows, &(RowVisitor){visit, context}, err);
}

struct DatasetCursor {
    DatasetView view;
    const Where *where;
    size_t *counts; /* of the selected rows in each segment */
    size_t total;
    size_t segment, first_row; /* the segment that it has reached, and that one's first row */
    Table *rows;               /* that segment's selected rows, or NULL */
};

static bool count_selected(void *counts, size_t i, const Table *rows, Error *err G_GNUC_UNUSED)
{
    ((size_t *)counts)[i] = rows->rows;
    return true;
}

bool datasets_open_cursor(Service *service, const char *name, const Where *where,
                          DatasetCursor **out, Error *err)
{
    g_autoptr(DatasetCursor) cursor = g_new0(DatasetCursor, 1);
    DatasetView *view = &cursor->view;
    TRY(open_to_read(service, name, view, err));
    cursor->where = where;
    cursor->counts = g_new0(size_t, view->segments->len);
    if (where)
        TRY(view_scan(view, (DatasetQuery){where, where_columns(where)}, count_selected,
                      cursor->counts, err));
    for (size_t i = 0; i < view->segments->len; i++) {
        if (!where)
            cursor->counts[i] = (size_t)view_segment(view, i).rows;
        cursor->total += cursor->counts[i];
    }
    *out = g_steal_pointer(&cursor);
    return true;
}

void cursor_free(DatasetCursor *cursor)
{
    table_unref(cursor->rows);
    g_free(cursor->counts);
    view_clear(&cursor->view);
    g_free(cursor);
}

size_t cursor_total(const DatasetCursor *cursor)
{
    return cursor->total;
}

bool cursor_seek(DatasetCursor *cursor, size_t row, const Table **table, size_t *offset, Error *err)
{
    while (row - cursor->first_row >= cursor->counts[cursor->segment]) {
        cursor->first_row += cursor->counts[cursor->segment++];
        g_clear_pointer(&cursor->rows, table_unref);
    }
    if (!cursor->rows) {
        g_autoptr(Table) segment = NULL;
        TRY(view_load_segment(&cursor->view, cursor->segment, &segment, err));
        TRY(table_where(segment, cursor->where, &cursor->rows, err));
    }
    *table = cursor->rows;
    *offset = row - cursor->first_row;
    return true;
}

bool cursor_load(DatasetCursor *cursor, size_t first, size_t end, Table **out, Error *err)
{
    g_autoptr(Table) headings = NULL;
    g_autoptr(TableJoin) join = NULL;
    TRY(profile_printed_headings(&cursor->view.profile, &headings, err));
    TRY(table_join_new(headings, end - first, &join, err));
    for (size_t row = first, offset, count; row < end; row += count) {
        const Table *part;
        TRY(cursor_seek(cursor, row, &part, &offset, err));
        count = MIN(part->rows - offset, end - row);
        TRY(table_join_add(join, part, offset, count, err));
    }
    return table_join_finish(join, out, err);
}

bool datasets_write_members(Service *service, const char *name, Conditional *conditional,
                            Writer *out, Error *err)
{
    g_auto(Arena) arena = {0};
    const DatasetRecord *record;
    TRY(readable_name_check(name, err));
    logs_before_reading(service->logs, name);
    TRY(store_find_dataset(service->store, name, &arena, &record, err));
    if (!record)
        return no_such_dataset(name, err);
    set_entity_tag(conditional, record->generation, record->revision);
    TRY(!conditional || check_if_match(conditional, name, err));
    write_string(out, "name", name);
    write_raw_members(out, text_of(record->profile));
    write_raw_members(out, text_of(record->warnings));
    return true;
}

bool datasets_write_list(Service *service, NamePatterns patterns, Page page, Writer *out,
                         Error *err)
{
    g_auto(Arena) arena = {0};
    Listing listing;
    TRY(store_list_datasets(service->store, patterns, page, &arena, &listing, err));
    const DatasetRecord *records = listing.records;

    write_object(out, NULL);
    write_array(out, "datasets");
    for (size_t i = 0; i < listing.count; i++) {
        write_object(out, NULL);
        write_string(out, "name", records[i].name);
        write_count(out, "rows", (uint64_t)records[i].rows);
        write_count(out, "column_count", (uint64_t)records[i].columns);
        write_string(out, "created", records[i].created);
        write_end(out);
    }
    write_end(out);
    write_count(out, "total", listing.total);
    write_end(out);
    return true;
}

bool datasets_count_rows(Service *service, const char *name, size_t *out, Error *err)
{
    g_auto(Arena) arena = {0};
    const DatasetRecord *record;
    logs_before_reading(service->logs, name);
    TRY(store_find_dataset(service->store, name, &arena, &record, err));
    *out = record ? (size_t)record->rows : 0;
    return true;
}

bool datasets_headings(Service *service, const char *name, Table **out, Error *err)
{
    g_auto(DatasetView) view = {0};
    TRY(view_open(service, name, &view, err));
    *out = table_ref(view.profile.headings);
    return true;
}

size_t dataset_cells(Service *service, const char *name)
{
    g_auto(Arena) arena = {0};
    const DatasetRecord *record;
    Error ignored;
    if (service->config.replica ||
        !store_find_dataset(service->store, name, &arena, &record, &ignored) || !record)
        return 0;
    return saturating_mul((size_t)record->rows, (size_t)record->columns);
}
