/* New rows are read twice. The first read, like that of an upload, finds their columns, checks for
 * title and total rows, and infers types for the columns that were empty so far. The rows are then
 * read with the table's schema and joined to the table. */
#include "schema_private.h"
#include "table/infer/typing.h"
#include "table/read/remedies.h"

typedef struct {
    const Table *table;
    NameIndex index;
    Upload upload;
    ColumnType *forced; /* the type that the request gives each column, or TYPE_NOT_GIVEN */
    TableBuilder *joined;
    Warnings *warnings;
    Arena *scratch;
} AppendContext;

/* A column with no values was stored as numbers, but its real type is still unknown. */
static bool is_untyped(const Column *column, size_t rows)
{
    size_t row = 0;
    while (column->type == COLUMN_NUMBER && row < rows && isnan(column->numbers[row]))
        row++;
    return row == rows;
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
        if (!is_untyped(&table->columns[c], table->rows))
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
    Column *column = &append->joined->columns[c];
    Notation *notation;
    TRY(ARENA_NEW(&append->joined->arena, notation, 1, err));
    *notation = *column->notation;
    if (is_untyped(column, append->table->rows)) {
        column->type = inferred_column->type;
        *notation = *inferred_column->notation;
        notation->missing = column->notation->missing;
        notation->declared = column->notation->declared && column->type == COLUMN_NUMBER;
    } else if (append->forced[c] != TYPE_NOT_GIVEN && append->forced[c] != column->type) {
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
        if (matches[c])
            TRY(resolve_type(append, c, matches[c], err));
    }
    return true;
}

/* Whether the column holds only 0 and 1, or only true and false. */
static bool is_indicator(const Column *column, size_t rows)
{
    if (column->type == COLUMN_NUMBER) {
        for (size_t r = 0; r < rows; r++)
            if (column->numbers[r] != 0 && column->numbers[r] != 1 && !isnan(column->numbers[r]))
                return false;
        return !is_untyped(column, rows);
    }
    if (column->type != COLUMN_CATEGORY || column->levels->count == 0)
        return false;
    for (uint32_t code = 0; code < column->levels->count; code++)
        if (boolean_case_of(dictionary_text(column->levels, code)) == CASE_AS_TYPED)
            return false;
    return true;
}

/* A NULL array stands for zeros. */
static void *join_arrays(Arena *arena, const void *first, size_t first_count, const void *second,
                         size_t second_count, size_t size, Error *err)
{
    char *joined = arena_alloc(arena, first_count + second_count, size, err);
    if (joined && first)
        memcpy(joined, first, first_count * size);
    if (joined && second)
        memcpy(joined + first_count * size, second, second_count * size);
    return joined;
}

/* Merges "Oslo" and "oslo" as an upload would, unless the table already has such levels apart. */
static bool merge_letter_cases(const AppendContext *append, size_t c, ColumnSink *joined,
                               Error *err)
{
    const Dictionary *known = append->table->columns[c].levels;
    size_t rows = append->joined->table.rows;
    if (append->forced[c] != TYPE_NOT_GIVEN || (known && known->count == joined->levels->count))
        return true;
    bool apart = false;
    if (known)
        TRY(has_case_variants(known, &apart, err));
    g_auto(Arena) arena = {0};
    uint32_t *counts;
    return apart || (count_levels(joined->cells, rows, joined->levels, &arena, &counts, err) &&
                     merge_cases(joined, rows, counts, append->warnings, err));
}

static bool join_column(const AppendContext *append, const Table *second, size_t c, Error *err)
{
    const Table *first = append->table;
    TableBuilder *joined = append->joined;
    const Column *old_part = &first->columns[c], *new_part = &second->columns[c];
    Column *column = &joined->columns[c];
    Arena *arena = &joined->arena;
    if (holds_numbers(column->type)) {
        column->numbers = join_arrays(arena, old_part->numbers, first->rows, new_part->numbers,
                                      second->rows, sizeof(double), err);
        TRY(column->numbers);
        if (old_part->offsets || new_part->offsets)
            TRY(column->offsets =
                    join_arrays(arena, old_part->offsets, first->rows, new_part->offsets,
                                second->rows, sizeof(int32_t), err));
        return column->type == COLUMN_DATE || column_type_is_declared(column) ||
               warn_of_sentinels(column, joined->table.rows, append->warnings, err);
    }
    size_t old = column_code_count(old_part, first->rows),
           added = column_code_count(new_part, second->rows);
    Dictionary *levels = dictionary_new(arena, err);
    uint32_t *codes;
    TRY(levels && ARENA_NEW(arena, codes, old + added, err));
    if (old_part->type == COLUMN_NUMBER) /* it was untyped */
        memset(codes, 0xFF, old * sizeof *codes);
    else
        TRY(levels_merge(levels, old_part, old, codes, err));
    TRY(levels_merge(levels, new_part, added, codes + old, err));
    column->numbers = NULL;
    column->codes = codes;
    column->levels = levels;
    ColumnSink sink = {.rule = &(CellRule){.name = column->name}, .cells = codes, .levels = levels};
    if (column->type == COLUMN_CATEGORY)
        return merge_letter_cases(append, c, &sink, err);
    if (column->type == COLUMN_TEXT)
        return true;

    uint64_t *starts = join_arrays(arena, old_part->starts, first->rows, new_part->starts,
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
    g_autoptr(TableBuilder) joined = NULL;
    TRY(builder_copy(table, &joined, err));

    ReadOptions options = upload->options ? *upload->options : default_read_options;
    const MissingWords *missing = table->columns[0].notation->missing;
    if (missing && !options.missing.items) {
        options.missing = missing->words;
        options.missing_is_stored = true;
    }
    AppendContext append = {.table = table,
                            .upload = *upload,
                            .joined = joined,
                            .warnings = warnings,
                            .scratch = &scratch};
    append.upload.options = &options;
    Names names;
    TRY(table_names(table, &scratch, &names, err));
    TRY(ARENA_NEW(&scratch, append.forced, table->width, err));
    TRY(name_index_init(&append.index, names, &scratch, err));
    if (table->columns[0].type != COLUMN_BASKET)
        TRY(resolve_types(&append, err));

    g_autoptr(Schema) schema = NULL;
    g_autoptr(Table) added = NULL;
    TRY(schema_of(&joined->table, &schema, err));
    for (size_t c = 0; c < table->width; c++) {
        if (is_indicator(&table->columns[c], table->rows))
            schema_mark_indicator(schema, c);
    }
    TRY(upload_read_as(&append.upload, schema, (Names){0}, false, &added, NULL, err));
    joined->table.rows = table->rows + added->rows;
    if (joined->table.rows > TABLE_MAX_ROWS)
        return refuse_many_rows(err);
    for (size_t c = 0; c < table->width; c++)
        TRY(join_column(&append, added, c, err));
    *out = builder_finish(&joined);
    return true;
}
