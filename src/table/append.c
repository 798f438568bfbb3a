/* New rows are read twice. A survey, as for an upload, finds their columns, questions their title
 * and totals rows, and types the columns that were empty so far. Their cells are then read as a
 * model's are, and joined to the table's. */
#include "fitd/table/append.h"

#include "fitd/table/limits.h"
#include "schema_private.h"
#include "table/read/grid.h"
#include "table/read/options.h"
#include "table/read/remedies.h"
#include "table/read/typing.h"

typedef struct {
    const Table *table;
    NameIndex index;
    Upload upload;
    ColumnType *forced; /* by the request, for each column; else COLUMN_TYPES */
    Draft *joined;
    Warnings *warnings;
    Arena *scratch;
} Appending;

/* A column with no values is read as numbers, for want of evidence. */
static bool is_untyped(const Column *column, size_t rows)
{
    size_t row = 0;
    while (column->type == COLUMN_NUMBER && row < rows && isnan(column->numbers[row]))
        row++;
    return row == rows;
}

/* Only untyped columns are in use, by name or position, so the others draw no error or warning. */
static bool read_survey(const Appending *to, Table **out, Error *err)
{
    const Table *table = to->table;
    const char **names;
    size_t count = 0;
    TRY(ARENA_NEW(to->scratch, names, 1 + 2 * table->width, err));
    names[count++] = ""; /* no column's name; an empty list would stand for them all */
    for (size_t c = 0; c < table->width; c++) {
        if (!is_untyped(&table->columns[c], table->rows))
            continue;
        const char *position = arena_printf(to->scratch, err, "x%zu", c);
        TRY(position);
        names[count++] = table->columns[c].name;
        if (name_index_find(&to->index, text_of(position)) == NO_CODE)
            names[count++] = position;
    }
    return table_read(&to->upload, (ColumnUse){.only = {names, count}}, out, to->warnings, err);
}

static bool is_unnamed(const Table *survey)
{
    for (size_t c = 0; c < survey->width; c++) {
        g_autofree char *position = g_strdup_printf("x%zu", c);
        if (survey->columns[c].blank_header || strcmp(survey->columns[c].name, position) != 0)
            return false;
    }
    return true;
}

static bool refuse_unknown(const Appending *to, const char *name, Error *err)
{
    Names names;
    TRY(table_names(to->table, to->scratch, &names, err));
    g_autofree char *hint = names_hint(names, name);
    return fail_at(err, ERR_UNKNOWN_COLUMN, 0, name,
                   "the data set has no column \"%.*s\", and only uploading the whole table again "
                   "adds one; %s",
                   TEXT_EXCERPT(text_of(name)), hint);
}

/* Gives each of the table's columns its counterpart in the survey, if it has one. */
static bool match_columns(const Appending *to, const Table *survey, const Column **matches,
                          Error *err)
{
    bool in_order = survey->width == to->table->width && is_unnamed(survey) &&
                    name_index_find(&to->index, text_of("x0")) == NO_CODE;
    for (size_t s = 0; s < survey->width; s++) {
        const char *name = survey->columns[s].name;
        uint32_t c = in_order ? (uint32_t)s : name_index_find(&to->index, text_of(name));
        if (c == NO_CODE)
            return refuse_unknown(to, name, err);
        if (matches[c])
            return refuse_duplicate(text_of(name), err);
        matches[c] = &survey->columns[s];
    }
    return true;
}

/* An identifier that an upload would keep exact is not rounded to fit a column of numbers. */
static bool check_exact(const Column *surveyed, Error *err)
{
    for (uint32_t code = 0; surveyed->levels && code < surveyed->levels->count; code++) {
        Text cell = dictionary_text(surveyed->levels, code);
        Traits traits;
        if (numeral_read(cell, MARK_UNKNOWN, &(double){0}, &traits) &&
            (traits & (INEXACT | NOT_CODE)) == INEXACT)
            return fail_at(err, ERR_INVALID, 0, surveyed->name,
                           "%.*s is too long to stay exact among the numbers of column \"%.*s\"; "
                           "upload the whole table again, or add types=%.*s:number to round it",
                           TEXT_EXCERPT(cell), TEXT_EXCERPT(text_of(surveyed->name)),
                           TEXT_EXCERPT(text_of(surveyed->name))) ||
                   offer(err, AS_TYPE("Round it", surveyed->name, COLUMN_NUMBER));
    }
    return true;
}

static bool settle_type(const Appending *to, size_t c, const Column *surveyed, Error *err)
{
    Column *column = &to->joined->columns[c];
    Notation *notation;
    TRY(ARENA_NEW(&to->joined->arena, notation, 1, err));
    *notation = *column->notation;
    if (is_untyped(column, to->table->rows)) {
        column->type = surveyed->type;
        *notation = *surveyed->notation;
        notation->missing = column->notation->missing;
        notation->declared = column->notation->declared && column->type == COLUMN_NUMBER;
    } else if (to->forced[c] != COLUMN_TYPES && to->forced[c] != column->type) {
        return fail(err, ERR_INVALID, "types",
                    "column \"%.*s\" already has the type %s; upload the whole table again to "
                    "change it",
                    TEXT_EXCERPT(text_of(column->name)), column_type_names[column->type]);
    } else if (column->type == COLUMN_NUMBER) {
        TRY(check_exact(surveyed, err));
    }
    notation->declared |= to->forced[c] != COLUMN_TYPES;
    column->notation = notation;
    return true;
}

static bool settle_types(const Appending *to, Error *err)
{
    const Table *table = to->table;
    g_autoptr(Table) survey = NULL;
    const Column **matches;
    TRY(ARENA_NEW(to->scratch, matches, table->width, err));
    for (size_t c = 0; c < table->width; c++)
        to->forced[c] = COLUMN_TYPES;
    TRY(options_types(to->upload.options, table, to->forced, err));
    TRY(read_survey(to, &survey, err));
    if (survey->columns[0].type == COLUMN_BASKET)
        return fail(
            err, ERR_INVALID, NULL,
            "these are baskets, but the data set has columns; send rows with the same ones");
    TRY(match_columns(to, survey, matches, err));

    for (size_t c = 0; c < table->width; c++) {
        if (matches[c])
            TRY(settle_type(to, c, matches[c], err));
    }
    return true;
}

/* Whether the column holds only 0 and 1, or only true and false. */
static bool is_indicator(const Column *column, size_t rows)
{
    if (column->type == COLUMN_NUMBER) {
        for (size_t r = 0; r < rows; r++)
            TRY(column->numbers[r] == 0 || column->numbers[r] == 1 || isnan(column->numbers[r]));
        return !is_untyped(column, rows);
    }
    TRY(column->type == COLUMN_CATEGORY && column->levels->count > 0);
    for (uint32_t code = 0; code < column->levels->count; code++)
        TRY(truth_case(dictionary_text(column->levels, code)) != TRUTH_AS_TYPED);
    return true;
}

static void *join_arrays(Arena *arena, const void *first, size_t first_count, const void *second,
                         size_t second_count, size_t size, Error *err)
{
    char *joined = arena_alloc(arena, first_count + second_count, size, err);
    if (joined) {
        memcpy(joined, first, first_count * size);
        memcpy(joined + first_count * size, second, second_count * size);
    }
    return joined;
}

/* Makes one category of "Oslo" and "oslo" as an upload would, unless the table keeps such apart. */
static bool unify_cases(const Appending *to, size_t c, Slot *joined, Error *err)
{
    const Dictionary *known = to->table->columns[c].levels;
    size_t rows = to->joined->table.rows;
    if (to->forced[c] != COLUMN_TYPES || (known && known->count == joined->levels->count))
        return true;
    bool apart = false;
    if (known)
        TRY(tells_cases_apart(known, &apart, err));
    g_auto(Arena) arena = {0};
    uint32_t *counts;
    return apart || (count_levels(joined->cells, rows, joined->levels, &arena, &counts, err) &&
                     merge_cases(joined, rows, counts, to->warnings, err));
}

static bool join_offsets(const Table *first, const Table *second, size_t c, Draft *joined,
                         Error *err)
{
    const int32_t *above = first->columns[c].offsets, *below = second->columns[c].offsets;
    int32_t *offsets;
    if (!above && !below)
        return true;
    TRY(ARENA_NEW(&joined->arena, offsets, joined->table.rows, err));
    if (above)
        memcpy(offsets, above, first->rows * sizeof *offsets);
    if (below)
        memcpy(offsets + first->rows, below, second->rows * sizeof *offsets);
    joined->columns[c].offsets = offsets;
    return true;
}

static bool join_column(const Appending *to, const Table *second, size_t c, Error *err)
{
    const Table *first = to->table;
    Draft *joined = to->joined;
    const Column *above = &first->columns[c], *below = &second->columns[c];
    Column *column = &joined->columns[c];
    Arena *arena = &joined->arena;
    if (holds_numbers(column->type)) {
        column->numbers = join_arrays(arena, above->numbers, first->rows, below->numbers,
                                      second->rows, sizeof(double), err);
        TRY(column->numbers && join_offsets(first, second, c, joined, err));
        return column->type == COLUMN_DATE || column_type_is_declared(column) ||
               question_sentinels(column, joined->table.rows, to->warnings, err);
    }
    size_t old = column_code_count(above, first->rows),
           added = column_code_count(below, second->rows);
    Dictionary *levels = dictionary_new(arena, err);
    uint32_t *codes;
    TRY(levels && ARENA_NEW(arena, codes, old + added, err));
    if (above->type == COLUMN_NUMBER) /* it was untyped */
        memset(codes, 0xFF, old * sizeof *codes);
    else
        TRY(levels_merge(levels, above, old, codes, err));
    TRY(levels_merge(levels, below, added, codes + old, err));
    column->numbers = NULL;
    column->codes = codes;
    column->levels = levels;
    Slot slot = {.rule = &(Rule){.name = column->name}, .cells = codes, .levels = levels};
    if (column->type == COLUMN_CATEGORY)
        return unify_cases(to, c, &slot, err);
    if (column->type == COLUMN_TEXT)
        return true;

    uint64_t *starts = join_arrays(arena, above->starts, first->rows, below->starts,
                                   second->rows + 1, sizeof *starts, err);
    TRY(starts);
    for (size_t r = first->rows; r <= joined->table.rows; r++)
        starts[r] += old;
    column->starts = starts;
    return true;
}

bool table_append(const Table *table, const Upload *upload, Table **out, Warnings *warnings,
                  Error *err)
{
    g_auto(Arena) scratch = {0};
    g_autoptr(Draft) joined = NULL;
    TRY(draft_copy(table, &joined, err));

    ReadOptions options = upload->options ? *upload->options : default_read_options;
    const Missing *missing = table->columns[0].notation->missing;
    if (missing && !options.missing.items) {
        options.missing = missing->words;
        options.missing_is_stored = true;
    }
    Appending to = {.table = table,
                    .upload = *upload,
                    .joined = joined,
                    .warnings = warnings,
                    .scratch = &scratch};
    to.upload.options = &options;
    Names names;
    TRY(table_names(table, &scratch, &names, err));
    TRY(ARENA_NEW(&scratch, to.forced, table->width, err));
    TRY(name_index_init(&to.index, names, &scratch, err));
    if (table->columns[0].type != COLUMN_BASKET)
        TRY(settle_types(&to, err));

    g_autoptr(Schema) schema = NULL;
    g_autoptr(Table) added = NULL;
    TRY(schema_of(&joined->table, &schema, err));
    for (size_t c = 0; c < table->width; c++) {
        if (is_indicator(&table->columns[c], table->rows))
            schema_mark_indicator(schema, c);
    }
    TRY(table_read_more(&to.upload, schema, &added, err));
    joined->table.rows = table->rows + added->rows;
    if (joined->table.rows > TABLE_MAX_ROWS)
        return refuse_many_rows(err);
    for (size_t c = 0; c < table->width; c++)
        TRY(join_column(&to, added, c, err));
    *out = draft_finish(&joined);
    return true;
}
