#include "identifiers.h"

#include "codes.h"
#include "fitd/table/tags.h"
#include "name_hints.h"
#include "roles.h"

enum {
    MIN_ROWS = 50, /* with this many rows, a mostly distinct category labels the rows */
    MIN_PLACE_ROWS = 10,
    MIN_LEVEL_ROWS = 5, /* the encoder pools rarer levels, so a number would be more useful */
};

#define NEARLY_ALL 0.95

static bool could_be_name(const Column *column, size_t rows)
{
    if (column_unit(column) || column_tag_separator(column))
        return false;
    return column->type == COLUMN_CATEGORY || column->type == COLUMN_TEXT ||
           (column->type == COLUMN_NUMBER && column_is_whole(column, rows));
}

bool column_is_row_label(const Column *column, size_t rows, bool *out, Error *err)
{
    bool is_named_so = column->blank_header || name_suggests(column->name, HINT_ROW_LABEL) ||
                       name_suggests(column->name, HINT_IDENTIFIER);
    size_t distinct = 0;
    if (column->type == COLUMN_CATEGORY || (is_named_so && could_be_name(column, rows)))
        TRY(column_distinct(column, rows, rows, &distinct, err));
    *out = (column->type == COLUMN_CATEGORY && rows >= MIN_ROWS && distinct > rows / 2) ||
           (is_named_so && distinct > 1 &&
            (double)distinct >= NEARLY_ALL * (double)column_count_present(column, rows, rows));
    return true;
}

/* Whether the number of values exceeds the average rows for each value, and most rows are in small
 * groups. */
static bool has_few_rows_per_value(const Partition *values)
{
    size_t present = partition_rows_in_groups_of(values, 1);
    return values->count * values->count > present &&
           2 * partition_rows_in_groups_of(values, MANY_ROWS) < present;
}

static bool most_rows_share_values(const Partition *values, size_t rows, size_t min_rows)
{
    return 2 * partition_rows_in_groups_of(values, min_rows) > rows;
}

/* A column with few rows for each value is an identifier if each value has only one y. If not, its
 * kind is `otherwise`. */
static bool classify_by_purity(const Partition *values, const double *y, size_t rows,
                               ColumnKind otherwise, ColumnKind *out, Error *err)
{
    bool determines = false;
    if (y && has_few_rows_per_value(values))
        TRY(partition_determines(values, y, rows, &determines, err));
    *out = determines ? KIND_IDENTIFIER : otherwise;
    return true;
}

/* Whether its first few levels are all UUIDs, hashes or e-mail addresses. */
static bool holds_keys(const Column *column)
{
    enum { EXAMINED = 10, MIN_KEY_LENGTH = 16 };
    uint32_t count = column->levels ? MIN(column->levels->count, EXAMINED) : 0;
    for (uint32_t code = 0; code < count; code++) {
        Text level = dictionary_text(column->levels, code);
        bool is_hex = level.length >= MIN_KEY_LENGTH &&
                      strspn(level.bytes, "0123456789abcdefABCDEF-") == level.length;
        if (!is_hex && !(strchr(level.bytes, '@') && !strchr(level.bytes, ' ')))
            return false;
    }
    return count > 0;
}

static bool classify_by_name(const Column *column, size_t rows, const double *y, ColumnKind *out,
                             Error *err)
{
    bool labels_rows;
    TRY(column_is_row_label(column, rows, &labels_rows, err));
    *out = labels_rows ? KIND_IDENTIFIER : KIND_PLAIN;
    if (labels_rows || !could_be_name(column, rows))
        return true;
    bool named_identifier = name_suggests(column->name, HINT_IDENTIFIER) || holds_keys(column);
    bool named_place = name_suggests(column->name, HINT_PLACE);
    bool named_code = name_suggests(column->name, HINT_CODE);
    if (!named_identifier && !named_place && !named_code && column->type != COLUMN_CATEGORY)
        return true;

    g_auto(Arena) arena = {0};
    Partition values;
    TRY(partition_by_column(column, rows, &arena, &values, err));
    size_t present = partition_rows_in_groups_of(&values, 1);
    if (values.count <= 2)
        return true;
    bool is_place = named_identifier ? present >= MIN_PLACE_ROWS * values.count &&
                                           name_suggests(column->name, HINT_PLACE_ID)
                                     : named_place && most_rows_share_values(&values, present, 2);
    if (is_place)
        TRY(classify_by_purity(&values, y, rows, KIND_GROUP, out, err));
    else if (named_identifier)
        *out = has_few_rows_per_value(&values) ? KIND_IDENTIFIER : KIND_GROUP;
    else if (named_code && most_rows_share_values(&values, present, MIN_LEVEL_ROWS))
        *out = KIND_CODE;
    else if (!named_code && values.count >= MANY_ROWS && has_few_rows_per_value(&values) &&
             most_rows_share_values(&values, rows, 2))
        TRY(classify_by_purity(&values, y, rows, KIND_CODE, out, err));
    return true;
}

/* Removes the supposed codes that are constant for each value of `owner`. For example, a subject
 * has one weight in all its rows. So y jumps from weight to weight as it does from subject to
 * subject, although weight is a quantity. */
static bool remove_dependent_codes(const Table *table, const Column *owner, size_t *codes,
                                   size_t count, Error *err)
{
    g_auto(Arena) arena = {0};
    Partition values;
    TRY(partition_by_column(owner, table->rows, &arena, &values, err));
    if (!most_rows_share_values(&values, table->rows, 2))
        return true;
    for (size_t i = 0; i < count; i++) {
        bool fixed = false;
        if (codes[i] != NOT_FOUND)
            TRY(partition_determines(&values, table->columns[codes[i]].numbers, table->rows, &fixed,
                                     err));
        codes[i] = fixed ? NOT_FOUND : codes[i];
    }
    return true;
}

static bool classify_by_y(const Table *table, size_t target, const double *y, bool are_classes,
                          ColumnKind *kinds, Error *err)
{
    g_auto(Arena) arena = {0};
    bool *plain;
    size_t *codes, n_codes;
    TRY(ARENA_NEW(&arena, plain, table->width, err) && ARENA_NEW(&arena, codes, table->width, err));
    for (size_t c = 0; c < table->width; c++)
        plain[c] = c != target && kinds[c] == KIND_PLAIN;
    TRY(codes_find(table, plain, y, are_classes, codes, &n_codes, err));

    for (size_t c = 0; c < table->width && n_codes > 0; c++)
        if (kinds[c] != KIND_PLAIN)
            TRY(remove_dependent_codes(table, &table->columns[c], codes, n_codes, err));
    for (size_t i = 0; i < n_codes; i++) {
        if (codes[i] == NOT_FOUND)
            continue;
        g_auto(Arena) scratch = {0};
        const Column *column = &table->columns[codes[i]];
        Partition values;
        TRY(partition_by_column(column, table->rows, &scratch, &values, err));
        TRY(classify_by_purity(&values, y, table->rows, KIND_CODE, &kinds[codes[i]], err));
        TRY(remove_dependent_codes(table, column, codes + i + 1, n_codes - i - 1, err));
    }
    return true;
}

bool identifiers_find(const Table *table, size_t target, const double *y, bool are_classes,
                      ColumnKind *kinds, Error *err)
{
    for (size_t c = 0; c < table->width; c++)
        if (c != target)
            TRY(classify_by_name(&table->columns[c], table->rows, y, &kinds[c], err));
    return !y || classify_by_y(table, target, y, are_classes, kinds, err);
}
