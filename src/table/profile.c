#include "fitd/table/profile.h"

#include "fitd/base/pool.h"
#include "fitd/table/join.h"
#include "fitd/table/limits.h"
#include "schema_private.h"
#include "summary.h"

static size_t width_of(const Profile *profile)
{
    return profile->headings ? profile->headings->width : 0;
}

void profile_clear(Profile *profile)
{
    for (size_t c = 0; c < width_of(profile); c++)
        summary_reset(&profile->columns[c]);
    table_unref(profile->headings);
    arena_clear(&profile->arena);
    *profile = (Profile){0};
}

/* A copy of the first names, followed by those of the second that are new. */
static bool unite(Names first, Names second, Arena *arena, Names *out, Error *err)
{
    const char **items;
    size_t count = 0;
    TRY(ARENA_NEW(arena, items, first.count + second.count, err));
    for (size_t i = 0; i < first.count + second.count; i++) {
        const char *name = i < first.count ? first.items[i] : second.items[i - first.count];
        if (names_find((Names){items, count}, name) == NOT_FOUND)
            TRY(items[count++] = arena_text(arena, text_of(name), err));
    }
    *out = (Names){items, count};
    return true;
}

bool profile_set_roles(Profile *profile, Names index, Names not_features, Error *err)
{
    return unite(index, (Names){0}, &profile->arena, &profile->index, err) &&
           unite(profile->not_features, not_features, &profile->arena, &profile->not_features, err);
}

/* Takes headings that begin with the profile's own columns. */
static bool set_headings(Profile *profile, const Table *headings, Error *err)
{
    size_t known = width_of(profile);
    if (headings->width > known) {
        ColumnSummary *columns;
        TRY(ARENA_NEW(&profile->arena, columns, headings->width, err));
        for (size_t c = 0; c < headings->width; c++)
            columns[c] = c < known ? profile->columns[c] : (ColumnSummary){.moments = NO_MOMENTS};
        profile->columns = columns;
    }
    for (size_t c = 0; c < known; c++)
        profile->columns[c].is_stale |=
            profile->columns[c].has_had_values &&
            headings->columns[c].type != profile->headings->columns[c].type;
    table_unref(profile->headings);
    profile->headings = table_ref(headings);
    return true;
}

bool profile_admit(Profile *profile, const Table *rows, Table **aligned, Error *err)
{
    g_auto(Arena) arena = {0};
    g_autoptr(Table) headings = NULL;
    bool *has_values;
    TRY(ARENA_NEW(&arena, has_values, width_of(profile), err));
    for (size_t c = 0; c < width_of(profile); c++)
        has_values[c] = profile->columns[c].has_had_values;
    TRY(table_widen(profile->headings ? profile->headings : &(Table){0}, has_values, rows,
                    &headings, err));
    return set_headings(profile, headings, err) && table_align(rows, headings, aligned, err);
}

typedef struct {
    Profile *profile;
    const Table *table;
    int sign; /* 0 to count again from nothing */
} CountingJob;

static bool count_column(void *context, size_t c, size_t lane G_GNUC_UNUSED, Error *err)
{
    const CountingJob *job = context;
    const Table *table = job->table;
    ColumnSummary *summary = &job->profile->columns[c];
    return job->sign == 0
               ? summary_recount(summary, &table->columns[c], table->rows, table->width, err)
               : summary_change(summary, &table->columns[c], table->rows, job->sign, table->width,
                                err);
}

bool profile_recount(Profile *profile, const Table *all, Error *err)
{
    profile->rows = all->rows;
    return parallel_for(all->width, count_column, &(CountingJob){profile, all, 0}, err);
}

bool profile_add(Profile *profile, const Table *rows, Error *err)
{
    profile->rows += rows->rows;
    if (profile->rows > TABLE_MAX_ROWS)
        return fail(err, ERR_TOO_LARGE, NULL, "a data set may have up to %d rows", TABLE_MAX_ROWS);
    return parallel_for(rows->width, count_column, &(CountingJob){profile, rows, 1}, err);
}

bool profile_remove(Profile *profile, const Table *rows, Error *err)
{
    profile->rows -= rows->rows;
    return parallel_for(rows->width, count_column, &(CountingJob){profile, rows, -1}, err);
}

void profile_reset_counts(Profile *profile)
{
    profile->rows = 0;
    for (size_t c = 0; c < width_of(profile); c++)
        summary_reset(&profile->columns[c]);
}

bool profile_is_exact(const Profile *profile)
{
    for (size_t c = 0; c < width_of(profile); c++)
        if (profile->columns[c].is_estimated || profile->columns[c].is_stale)
            return false;
    return true;
}

bool profile_is_stale(const Profile *profile)
{
    for (size_t c = 0; c < width_of(profile); c++)
        if (profile->columns[c].is_stale ||
            summary_is_depleted(&profile->columns[c], width_of(profile)))
            return true;
    return false;
}

void profile_add_moments(Profile *profile, const ColumnMoments *moments, size_t width)
{
    for (size_t c = 0; c < MIN(width, width_of(profile)); c++) {
        bool has_numbers = holds_numbers(profile->headings->columns[c].type);
        ColumnMoments *sum = &profile->columns[c].moments;
        if (has_numbers)
            moments_add(sum, moments[c]);
        else
            *sum = (ColumnMoments){sum->present + moments[c].present, NAN, NAN, NAN, NAN};
    }
}

void profile_reset_moments(Profile *profile)
{
    for (size_t c = 0; c < width_of(profile); c++)
        profile->columns[c].moments = NO_MOMENTS;
}

bool profile_printed_headings(const Profile *profile, Table **out, Error *err)
{
    g_autoptr(TableBuilder) builder = NULL;
    Notation *notations;
    TRY(builder_copy(profile->headings, &builder, err));
    TRY(ARENA_NEW(&builder->arena, notations, width_of(profile), err));
    for (size_t c = 0; c < width_of(profile); c++) {
        Column whole = builder->columns[c];
        whole.levels = &profile->columns[c].levels;
        notations[c] = *whole.notation;
        notations[c].boolean = !profile->columns[c].lacks_levels && column_is_boolean(&whole);
        builder->columns[c].notation = &notations[c];
    }
    *out = builder_finish(&builder);
    return true;
}

bool profile_save(const Profile *profile, Sink sink, Error *err)
{
    g_autoptr(Bundle) bundle = bundle_new();
    TRY(headings_store(profile->headings, bundle, err));
    TRY(bundle_put_size(bundle, "rows", profile->rows, err));
    TRY(names_store(profile->index, bundle, "index", err));
    TRY(bundle_put_size(bundle, "index_is_key", profile->index_is_key, err));
    TRY(names_store(profile->not_features, bundle, "not_features", err));
    TRY(bundle_save(bundle, sink, err));
    for (size_t c = 0; c < width_of(profile); c++)
        TRY(summary_save(&profile->columns[c], sink, err));
    return true;
}

bool profile_load(Source source, Profile *out, Error *err)
{
    g_autoptr(Bundle) bundle = NULL;
    g_autoptr(TableBuilder) stored = NULL;
    g_autoptr(Table) headings = NULL;
    const Dictionary *spellings;
    size_t is_key;
    TRY(bundle_load(source, &bundle, err) && headings_load(bundle, &stored, err));
    TRY(table_slice(&stored->table, 0, 0, &headings, err) && set_headings(out, headings, err));
    TRY(bundle_size(bundle, "rows", TABLE_MAX_ROWS, &out->rows, err));
    TRY(names_load(bundle, "index", &out->arena, &spellings, &out->index, err));
    TRY(bundle_size(bundle, "index_is_key", 1, &is_key, err));
    TRY(names_load(bundle, "not_features", &out->arena, &spellings, &out->not_features, err));
    out->index_is_key = is_key;
    for (size_t c = 0; c < headings->width; c++)
        TRY(summary_load(source, &out->columns[c], err));
    return true;
}

static void write_top(Writer *out, const ColumnSummary *summary)
{
    uint32_t ranked[TOP_LEVELS];
    size_t count = rank_levels(summary_counts(summary), summary->levels.count, ranked, TOP_LEVELS);
    write_array(out, "top");
    for (size_t rank = 0; rank < count; rank++) {
        write_object(out, NULL);
        write_text(out, "value", dictionary_text(&summary->levels, ranked[rank]));
        write_count(out, "count", summary_counts(summary)[ranked[rank]]);
        write_end(out);
    }
    write_end(out);
}

static void write_distinct(Writer *out, const Profile *profile, size_t c)
{
    const Column *column = &profile->headings->columns[c];
    const ColumnSummary *summary = &profile->columns[c];
    bool is_key = profile->index_is_key && profile->index.count == 1 &&
                  strcmp(profile->index.items[0], column->name) == 0;
    double present = summary->moments.present;
    double distinct = is_key ? present : MAX(summary->distinct, (double)summary->sampled);
    if (column->type != COLUMN_BASKET)
        distinct = MIN(distinct, present);
    bool capped = holds_numbers(column->type) && distinct >= DISTINCT_CAP;
    write_count(out, "distinct", capped ? DISTINCT_CAP : (uint64_t)distinct);
    if (capped)
        write_bool(out, "distinct_capped", true);

    /* An estimate of twice the cap leaves no doubt that the cap is reached. */
    if (summary->is_estimated && !is_key && !(capped && distinct >= 2 * DISTINCT_CAP))
        write_bool(out, "estimated", true);
}

static void write_summary(Writer *out, const Profile *profile, size_t c)
{
    const Column *column = &profile->headings->columns[c];
    const ColumnMoments *moments = &profile->columns[c].moments;
    write_object(out, NULL);
    write_string(out, "name", column->name);
    write_string(out, "type", column_type_names[column->type]);
    column_write_notation(column, out);
    write_count(out, "missing", profile->rows - (size_t)moments->present);
    write_distinct(out, profile, c);
    if (column->type == COLUMN_NUMBER) {
        write_number(out, "min", moments->min);
        write_number(out, "max", moments->max);
        write_number(out, "mean", moments->mean);
        write_number(out, "std", moments->deviation);
    } else if (column->type == COLUMN_DATE) {
        write_date(out, "min", moments->min);
        write_date(out, "max", moments->max);
    } else if (column->type != COLUMN_TEXT) {
        write_top(out, &profile->columns[c]);
    }
    write_end(out);
}

void profile_write(const Profile *profile, Writer *out)
{
    write_count(out, "rows", profile->rows);
    if (profile->index_is_key) {
        write_array(out, "key");
        for (size_t k = 0; k < profile->index.count; k++)
            write_string(out, NULL, profile->index.items[k]);
        write_end(out);
    }
    write_array(out, "columns");
    for (size_t c = 0; c < width_of(profile); c++)
        write_summary(out, profile, c);
    write_end(out);
}
