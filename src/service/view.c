#include "view.h"

#include "fitd/table/join.h"
#include "fitd/table/where.h"
#include "parts.h"
#include "segment_parts.h"

bool no_such_dataset(const char *name, Error *err)
{
    if (strchr(name, '@'))
        return fail(err, ERR_NOT_FOUND, NULL,
                    "there is no data set \"%s\"; a model's log is NAME@log, once the log is on "
                    "and has rows",
                    name);
    return fail(err, ERR_NOT_FOUND, NULL,
                "there is no data set \"%s\"; upload it with PUT /v1/datasets/%s", name, name);
}

bool readable_name_check(const char *name, Error *err)
{
    g_auto(GStrv) parts = g_strsplit(name, "@", 2);
    if (!parts[0] || !parts[1])
        return name_check(name, "data set", err);
    return name_check(parts[0], "model", err) && name_check(parts[1], "data set", err);
}

void view_open_empty(Service *service, DatasetView *out)
{
    *out = (DatasetView){.service = service,
                         .segments = g_array_new(false, false, sizeof(SegmentRecord)),
                         .held = g_array_new(false, false, sizeof(int64_t))};
}

static bool load_table(Source source, void *out, Error *err)
{
    return table_load(source, out, err);
}

static bool open_blob(DatasetView *view, const DatasetRecord *record, Error *err)
{
    g_autoptr(Table) stored = NULL;
    TRY(store_load_generation(view->service->store, view->generation, (Loader){load_table, &stored},
                              err));
    TRY(profile_admit(&view->profile, stored, &view->whole, err));
    generations_hold(view->service->generations, view->generation);
    g_array_append_val(view->segments, (SegmentRecord){.rows = (int64_t)stored->rows});
    view->profile.rows = stored->rows;
    return !record->name || profile_recount(&view->profile, view->whole, err);
}

bool view_open_generation(Service *service, int64_t generation, DatasetView *out, Error *err)
{
    g_auto(Arena) arena = {0};
    const DatasetRecord *record;
    int64_t revision;
    view_open_empty(service, out);
    out->generation = generation;

    /* The list and the record are read apart, since only the list may be read under the lock. */
    do {
        arena_clear(&arena);
        TRY(segments_hold_list(service->segments, generation, out->segments, &revision, out->held,
                               err));
        TRY(store_find_generation(service->store, generation, &arena, &record, err));
    } while (record && record->revision != revision);
    if (!record)
        return fail(err, ERR_CONFLICT, NULL,
                    "the rows are no longer in datasets.db; upload them and train again");
    out->revision = revision;
    TRY(warnings_read(&out->warnings, text_of(record->warnings), err));
    if (record->summary.length == 0)
        return open_blob(out, record, err);
    Text summary = record->summary;
    TRY(profile_load(source_from(&summary), &out->profile, err));
    size_t rows = 0;
    for (size_t i = 0; i < out->segments->len; i++)
        rows += (size_t)view_segment(out, i).rows;
    return bundle_require(rows == out->profile.rows, "rows", err);
}

bool view_open(Service *service, const char *name, DatasetView *out, Error *err)
{
    int64_t generation;
    TRY(service_require_primary(service, err) && readable_name_check(name, err));
    TRY(generations_hold_named(service->generations, name, &generation, err));
    if (generation == 0)
        return no_such_dataset(name, err);
    bool opened = view_open_generation(service, generation, out, err);
    generations_release(service->generations, generation);
    return opened;
}

void view_clear(DatasetView *view)
{
    if (!view->service)
        return;
    if (view->whole)
        generations_release(view->service->generations, view->generation);
    segments_release(view->service->segments, view->held, view->has_unlisted);
    table_unref(view->whole);
    g_array_unref(view->held);
    g_array_unref(view->segments);
    warnings_clear(&view->warnings);
    profile_clear(&view->profile);
    *view = (DatasetView){0};
}

/* Some of a view's columns. */
typedef struct {
    const bool *wanted; /* a flag for each of the view's columns, or NULL for all */
    size_t width;
    Table *headings;
} ColumnChoice;

typedef struct {
    ColumnChoice choice;
    Table *table;
} ColumnLoad;

static bool load_columns(Source source, void *context, Error *err)
{
    ColumnLoad *load = context;
    return table_load_columns(source, load->choice.wanted, load->choice.width, &load->table, err);
}

static bool load_segment(const DatasetView *view, size_t i, ColumnChoice choice, Table **out,
                         Error *err)
{
    if (view->whole)
        return table_align(view->whole, choice.headings, out, err);
    ColumnLoad load = {.choice = choice};
    TRY(store_load_segment(view->service->store, view_segment(view, i).id, SEGMENT_CELLS,
                           (Loader){load_columns, &load}, err));
    g_autoptr(Table) stored = load.table;
    TRY(bundle_require(stored->rows == (size_t)view_segment(view, i).rows, "rows", err));
    return table_align(stored, choice.headings, out, err);
}

bool view_load_segment(const DatasetView *view, size_t i, Table **out, Error *err)
{
    return load_segment(view, i, (ColumnChoice){.headings = view->profile.headings}, out, err);
}

bool view_may_match(const DatasetView *view, size_t i, const Where *where, bool *out, Error *err)
{
    *out = true;
    if (!where || view->whole)
        return true;
    g_auto(Arena) arena = {0};
    const Table *headings = view->profile.headings;
    SegmentRecord segment = view_segment(view, i);
    Names names = where_columns(where);
    const ColumnMoments *moments;
    size_t width, c;
    TRY(segment_moments(view->service->store, segment.id, &arena, &moments, &width, err));
    for (size_t n = 0; n < names.count && *out; n++) {
        TRY(table_find(headings, names.items[n], "where", &c, err));
        ColumnRange range = {NAN, NAN, true};
        if (c < width)
            range = (ColumnRange){moments[c].min, moments[c].max,
                                  moments[c].present < (double)segment.rows};
        *out = where_may_match(where, headings, c, range);
    }
    return true;
}

/* The columns that the query names, or all if it names none, and those in `more`. */
static bool choose_columns(const DatasetView *view, DatasetQuery query, Names more, Arena *arena,
                           ColumnChoice *out, Error *err)
{
    Table *all = view->profile.headings;
    *out = (ColumnChoice){.width = all->width, .headings = all};
    if (query.columns.count == 0)
        return true;
    bool *wanted;
    size_t *positions, count = 0, c;
    TRY(ARENA_NEW(arena, wanted, all->width, err) && ARENA_NEW(arena, positions, all->width, err));
    for (size_t n = 0; n < query.columns.count + more.count; n++) {
        const char *name =
            n < query.columns.count ? query.columns.items[n] : more.items[n - query.columns.count];
        if (table_find(all, name, NULL, &c, &(Error){0}))
            wanted[c] = true;
    }
    for (c = 0; c < all->width; c++)
        if (wanted[c])
            positions[count++] = c;
    TRY(table_select(all, positions, count, &out->headings, err));
    arena_adopt(arena, out->headings, (GDestroyNotify)table_unref);
    out->wanted = wanted;
    return true;
}

bool view_scan(const DatasetView *view, DatasetQuery query, SegmentVisitor visit, void *context,
               Error *err)
{
    g_auto(Arena) arena = {0};
    g_autoptr(Table) checked = NULL;
    ColumnChoice loaded, shown;
    TRY(table_where(view->profile.headings, query.where, &checked, err));
    TRY(choose_columns(view, query, where_columns(query.where), &arena, &loaded, err));
    TRY(choose_columns(view, query, (Names){0}, &arena, &shown, err));
    for (size_t i = 0; i < view->segments->len; i++) {
        g_autoptr(Table) segment = NULL, selected = NULL, rows = NULL;
        bool may_match;
        TRY(view_may_match(view, i, query.where, &may_match, err));
        if (!may_match)
            continue;
        TRY(load_segment(view, i, loaded, &segment, err));
        TRY(table_where(segment, query.where, &selected, err));
        TRY(table_align(selected, shown.headings, &rows, err));
        TRY(rows->rows == 0 || visit(context, i, rows, err));
    }
    return true;
}

static bool join_rows(void *join, size_t i G_GNUC_UNUSED, const Table *rows, Error *err)
{
    return table_join_add(join, rows, 0, rows->rows, err);
}

bool view_load(const DatasetView *view, DatasetQuery query, Table **out, Error *err)
{
    if (view->whole && !query.where && query.columns.count == 0) {
        *out = table_ref(view->whole);
        return true;
    }
    g_auto(Arena) arena = {0};
    g_autoptr(TableJoin) join = NULL;
    ColumnChoice shown;
    TRY(choose_columns(view, query, (Names){0}, &arena, &shown, err));
    TRY(table_join_new(shown.headings, query.where ? 0 : view->profile.rows, &join, err));
    return view_scan(view, query, join_rows, join, err) && table_join_finish(join, out, err);
}

bool view_describe(const DatasetView *view, Arena *arena, DatasetRecord *record, Error *err)
{
    g_auto(Buffer) summary = {0};
    TRY(profile_save(&view->profile, buffer_sink(&summary), err));
    record->summary.length = summary.length;
    record->summary.bytes = buffer_give_to(&summary, arena);
    record->rows = (int64_t)view->profile.rows;
    record->columns = (int64_t)view->profile.headings->width;
    return (record->warnings = warnings_json(&view->warnings, arena, err)) != NULL;
}
