/* New rows are read twice. The first read, like that of an upload, finds their columns, checks for
 * title and total rows, and infers types for the columns that were empty so far. The rows are then
 * read with the table's schema. The table's own rows are not needed, only its profile. */
#include "schema_private.h"
#include "summary.h"
#include "table/infer/typing.h"
#include "table/read/remedies.h"

typedef struct {
    const Profile *profile;
    const Table *table; /* the profile's headings */
    NameIndex index;
    Upload upload;
    ColumnType *forced; /* the type that the request gives each column, or TYPE_NOT_GIVEN */
    Column *columns;    /* the table's, with the types and notations that the rows are read with */
    bool *carried;      /* whether the rows have each column, or must have it */
    Warnings *warnings;
    Arena *scratch;
} AppendContext;

/* A column with no values was stored as numbers, but its real type is still unknown. */
static bool is_untyped(const AppendContext *append, size_t c)
{
    return append->table->columns[c].type == COLUMN_NUMBER &&
           !append->profile->columns[c].has_had_values;
}

/* Marks only the untyped columns as used, by name and by position, so that the others cause no
 * error or warning. */
static bool read_inferring_types(const AppendContext *append, Table **out, Error *err)
{
    const Table *table = append->table;
    const char **names;
    size_t count = 0;
    TRY(ARENA_NEW(append->scratch, names, 1 + 2 * table->width, err));
    names[count++] = ""; /* matches no column; an empty list would mean all columns */
    for (size_t c = 0; c < table->width; c++) {
        if (!is_untyped(append, c))
            continue;
        const char *position = arena_printf(append->scratch, err, "x%zu", c);
        TRY(position);
        names[count++] = table->columns[c].name;
        if (name_index_find(&append->index, text_of(position)) == NO_CODE)
            names[count++] = position;
    }
    return table_read(&append->upload, (ColumnUse){.only = {names, count}}, out, append->warnings,
                      err);
}

static bool is_unnamed(const Table *inferred)
{
    for (size_t c = 0; c < inferred->width; c++) {
        g_autofree char *position = g_strdup_printf("x%zu", c);
        if (inferred->columns[c].blank_header || strcmp(inferred->columns[c].name, position) != 0)
            return false;
    }
    return true;
}

static bool refuse_unknown(const AppendContext *append, const char *name, Error *err)
{
    Names names;
    TRY(table_names(append->table, append->scratch, &names, err));
    g_autofree char *hint = names_hint(names, name);
    return fail_at(err, ERR_UNKNOWN_COLUMN, 0, name,
                   "the data set has no column \"%.*s\", and only uploading the whole table again "
                   "adds one; %s",
                   TEXT_EXCERPT(text_of(name)), hint);
}

/* Sets matches[c] to the column of the first read that corresponds to the table's column c. */
static bool match_columns(const AppendContext *append, const Table *inferred,
                          const Column **matches, Error *err)
{
    bool in_order = inferred->width == append->table->width && is_unnamed(inferred) &&
                    name_index_find(&append->index, text_of("x0")) == NO_CODE;
    for (size_t s = 0; s < inferred->width; s++) {
        const char *name = inferred->columns[s].name;
        uint32_t c = in_order ? (uint32_t)s : name_index_find(&append->index, text_of(name));
        if (c == NO_CODE)
            return refuse_unknown(append, name, err);
        if (matches[c])
            return refuse_duplicate(text_of(name), err);
        matches[c] = &inferred->columns[s];
    }
    return true;
}

/* Refuses a long identifier that would be rounded if it joined a column of numbers. */
static bool check_exact(const Column *inferred_column, Error *err)
{
    for (uint32_t code = 0; inferred_column->levels && code < inferred_column->levels->count;
         code++) {
        Text cell = dictionary_text(inferred_column->levels, code);
        SpellingFlags flags;
        if (numeral_read(cell, MARK_UNKNOWN, &(double){0}, &flags) &&
            (flags & (INEXACT | NOT_ONLY_DIGITS)) == INEXACT)
            return fail_at(err, ERR_INVALID, 0, inferred_column->name,
                           "%.*s is too long to stay exact among the numbers of column \"%.*s\"; "
                           "upload the whole table again, or add types=%.*s:number to round it",
                           TEXT_EXCERPT(cell), TEXT_EXCERPT(text_of(inferred_column->name)),
                           TEXT_EXCERPT(text_of(inferred_column->name))) ||
                   offer(err, AS_TYPE("Round it", inferred_column->name, COLUMN_NUMBER));
    }
    return true;
}

static bool resolve_type(const AppendContext *append, size_t c, const Column *inferred_column,
                         Error *err)
{
    Column *column = &append->columns[c];
    Notation *notation;
    TRY(ARENA_NEW(append->scratch, notation, 1, err));
    *notation = *column->notation;
    if (is_untyped(append, c)) {
        column->type = inferred_column->type;
        *notation = *inferred_column->notation;
        notation->missing = column->notation->missing;
        notation->declared = column->notation->declared && column->type == COLUMN_NUMBER;
    } else if (append->forced[c] != TYPE_NOT_GIVEN && append->forced[c] != column->type &&
               !(append->forced[c] == TYPE_TAGS && notation->separator)) {
        return fail(err, ERR_INVALID, "types",
                    "column \"%.*s\" already has the type %s; upload the whole table again to "
                    "change it",
                    TEXT_EXCERPT(text_of(column->name)), column_type_names[column->type]);
    } else if (column->type == COLUMN_NUMBER) {
        TRY(check_exact(inferred_column, err));
    }
    notation->declared |= append->forced[c] != TYPE_NOT_GIVEN;
    column->notation = notation;
    return true;
}

static bool resolve_types(const AppendContext *append, Error *err)
{
    const Table *table = append->table;
    g_autoptr(Table) inferred = NULL;
    const Column **matches;
    TRY(ARENA_NEW(append->scratch, matches, table->width, err));
    for (size_t c = 0; c < table->width; c++)
        append->forced[c] = TYPE_NOT_GIVEN;
    TRY(options_types(append->upload.options, table, append->forced, err));
    TRY(read_inferring_types(append, &inferred, err));
    if (inferred->columns[0].type == COLUMN_BASKET)
        return fail(
            err, ERR_INVALID, NULL,
            "these are baskets, but the data set has columns; send rows with the same ones");
    TRY(match_columns(append, inferred, matches, err));

    for (size_t c = 0; c < table->width; c++) {
        append->carried[c] |= matches[c] != NULL;
        if (matches[c])
            TRY(resolve_type(append, c, matches[c], err));
    }
    return true;
}

/* Whether the column holds only 0 and 1, or only true and false. */
static bool is_indicator(ColumnType type, const ColumnSummary *summary)
{
    double min = summary->moments.min, max = summary->moments.max;
    if (type == COLUMN_NUMBER)
        return summary->distinct <= 2 && (min == 0 || min == 1) && (max == 0 || max == 1);
    if (type != COLUMN_CATEGORY || summary->levels.count == 0 || summary->lacks_levels)
        return false;
    for (uint32_t code = 0; code < summary->levels.count; code++)
        if (boolean_case_of(dictionary_text(&summary->levels, code)) == CASE_AS_TYPED)
            return false;
    return true;
}

/* Merges "Oslo" and "oslo" as an upload would, unless the table already has such levels apart. The
 * table's own spelling stays, since its rows are not written again. */
static bool merge_letter_cases(const AppendContext *append, size_t c, TableBuilder *rows,
                               Column *column, Error *err)
{
    const Dictionary *known = &append->profile->columns[c].levels;
    size_t count = rows->table.rows;
    Dictionary *levels = dictionary_new(&rows->arena, err);
    uint32_t *codes, *counts;
    TRY(levels && ARENA_NEW(&rows->arena, codes, count, err));
    TRY(levels_merge(levels, &(Column){.name = column->name, .levels = known}, 0, NULL, err));
    TRY(levels_merge(levels, column, count, codes, err));
    bool apart = levels->count == known->count;
    TRY(apart || has_case_variants(known, &apart, err));
    if (apart)
        return true;
    TRY(count_levels(codes, count, levels, append->scratch, &counts, err));
    memset(counts, 0xFF, known->count * sizeof *counts);
    column->codes = codes;
    column->levels = levels;
    ColumnSink sink = {.rule = &(CellRule){.name = column->name}, .cells = codes, .levels = levels};
    return merge_cases(&sink, count, append->profile->rows + count, counts, append->warnings, err);
}

/* Looks at a column of the new rows beside column c of the table. */
static bool review_column(const AppendContext *append, size_t c, TableBuilder *rows, Column *column,
                          Error *err)
{
    const ColumnSummary *summary = &append->profile->columns[c];
    if (column->type == COLUMN_CATEGORY && append->forced[c] == TYPE_NOT_GIVEN)
        return merge_letter_cases(append, c, rows, column, err);
    EarlierNumbers earlier = {(size_t)summary->moments.present, (size_t)MAX(summary->distinct, 0),
                              summary->moments.min, summary->moments.max};
    return column->type != COLUMN_NUMBER || column_type_is_declared(column) ||
           warn_of_sentinels(column, rows->table.rows, earlier, append->warnings, err);
}

static bool read_carried(const AppendContext *append, Table **out, Error *err)
{
    size_t *positions, width = 0;
    Column *columns;
    TRY(ARENA_NEW(append->scratch, positions, append->table->width, err));
    TRY(ARENA_NEW(append->scratch, columns, append->table->width, err));
    for (size_t c = 0; c < append->table->width; c++) {
        positions[width] = c;
        columns[width] = append->columns[c];
        width += append->carried[c];
    }
    g_autoptr(Schema) schema = NULL;
    g_autoptr(Table) read = NULL;
    g_autoptr(TableBuilder) rows = NULL;
    TRY(schema_of(&(Table){.width = width, .columns = columns}, &schema, err));
    schema->allows_absent = append->profile->index_is_key;
    for (size_t i = 0; i < width; i++)
        if (is_indicator(columns[i].type, &append->profile->columns[positions[i]]))
            schema_mark_indicator(schema, i);
    TRY(upload_read_as(&append->upload, schema, (Names){0}, false, &read, NULL, err));
    TRY(builder_copy(read, &rows, err));
    for (size_t i = 0; i < width; i++)
        TRY(review_column(append, positions[i], rows, &rows->columns[i], err));
    *out = builder_finish(&rows);
    return true;
}

bool profile_read_rows(const Profile *profile, const Upload *upload, Table **out,
                       Warnings *warnings, Error *err)
{
    g_auto(Arena) scratch = {0};
    const Table *table = profile->headings;
    ReadOptions options = upload->options ? *upload->options : default_read_options;
    const MissingWords *missing = table->columns[0].notation->missing;
    if (missing && !options.missing.items) {
        options.missing = missing->given;
        options.missing_is_stored = true;
    }
    AppendContext append = {.profile = profile,
                            .table = table,
                            .upload = *upload,
                            .warnings = warnings,
                            .scratch = &scratch};
    append.upload.options = &options;
    Names names;
    TRY(table_names(table, &scratch, &names, err));
    TRY(ARENA_NEW(&scratch, append.forced, table->width, err));
    TRY(ARENA_NEW(&scratch, append.columns, table->width, err));
    TRY(ARENA_NEW(&scratch, append.carried, table->width, err));
    TRY(name_index_init(&append.index, names, &scratch, err));
    for (size_t c = 0; c < table->width; c++) {
        append.columns[c] = table->columns[c];
        append.carried[c] =
            !profile->index_is_key || names_find(profile->index, names.items[c]) != NOT_FOUND;
    }
    if (table->columns[0].type != COLUMN_BASKET)
        TRY(resolve_types(&append, err));
    return read_carried(&append, out, err);
}
