/* What one column's name and cells suggest, in a table that has a row for each basket. */
#include "wide_layout.h"

#include <math.h>

/* With this many rows, it is no accident that whole numbers always rise, or that they all
 * differ. */
enum { MIN_RISING_ROWS = 6, MIN_UNIQUE_ROWS = 20 };

/* Matches what is removed from a name to get its stem. "Item 12", "item_b" and "itemB" all have the
 * stem "item". */
static const char serial_marks[] =
    "(?<![\\pL\\d])\\pL(?![\\pL\\d)])|(?<=\\p{Ll})\\p{Lu}$|(?<=\\d)(st|nd|rd|th)(?!\\pL)|\\PL";

static const char *const name_patterns[] = {
    [NAME_ITEM] = "(?i)^(\\d+(st|nd|rd|th)?\\PL*)?(item|product|prod|article|sku|purchase|slot)s?"
                  "\\PL*(name|id|code|no)?\\PL*\\pL?$",
    [NAME_BASKET] = "(?i)^(order|basket|cart|transaction|trans|txn|tid|invoice|receipt|bill|ticket|"
                    "customer|client|user|member|visit|session|row|index)\\PL?(id|no|num|number)?$"
                    "|(^|\\PL)id$|(?-i:\\p{Ll}I[dD]$)",
    [NAME_QUESTION] = "(?i)^(q|question|answer)\\PL*\\d|\\?$",
    [NAME_ATTRIBUTE] = "(?i)(^|\\PL)(year|month|week|weekday|day|hour|age|sex|gender|education|"
                       "p?class|grade|level|rank|rating|score|store|shop|branch|region|zip|code|"
                       "type|group|segment|status|price|total)$",
};

static bool read_names(const Table *table, BasketColumn *summaries, Error *err)
{
    for (NameKind kind = NAME_ITEM; kind < G_N_ELEMENTS(name_patterns); kind++) {
        g_autoptr(GRegex) pattern = g_regex_new(name_patterns[kind], 0, 0, NULL);
        for (size_t c = 0; c < table->width; c++)
            if (!summaries[c].name && g_regex_match(pattern, table->columns[c].name, 0, NULL))
                summaries[c].name = kind;
    }

    g_auto(Arena) scratch = {0};
    g_auto(Dictionary) stems = {0};
    g_autoptr(GRegex) marks = g_regex_new(serial_marks, 0, 0, NULL);
    size_t *sizes;
    TRY(ARENA_NEW(&scratch, sizes, table->width, err));
    for (size_t c = 0; c < table->width; c++) {
        const char *name = table->columns[c].name;
        g_autofree char *stem = g_regex_replace_literal(marks, name, -1, 0, "", 0, NULL);
        g_autofree char *folded = text_fold(text_of(stem));
        TRY(dictionary_add(&stems, text_of(folded), &summaries[c].stem, err));
        sizes[summaries[c].stem]++;
    }
    for (size_t c = 0; c < table->width; c++)
        summaries[c].in_series = sizes[summaries[c].stem] > 1;
    return true;
}

static void count_cell(BasketColumn *summary, double quantity)
{
    summary->words += isnan(quantity);
    summary->zeros += quantity == 0;
    summary->negatives += quantity < 0;
    summary->largest = fmax(summary->largest, quantity);
    summary->is_whole &= !(quantity > floor(quantity));
    summary->is_round &= !(4 * quantity > floor(4 * quantity));
    summary->is_flag &= quantity == 0 || quantity == 1;
}

static bool count_cells(const Column *column, size_t rows, BasketColumn *summary, Error *err)
{
    g_auto(Arena) scratch = {0};
    size_t levels = column->levels ? column->levels->count : 0;
    double *quantities;
    TRY(ARENA_NEW(&scratch, quantities, levels, err));
    for (uint32_t level = 0; level < levels; level++)
        quantities[level] = quantity_of(dictionary_text(column->levels, level));

    summary->is_whole = summary->is_round = summary->is_flag = true;
    for (size_t row = 0; row < rows; row++) {
        if (column->levels ? column->codes[row] == NO_CODE : isnan(column->numbers[row]))
            summary->missing++;
        else if (column->levels)
            count_cell(summary, quantities[column->codes[row]]);
        else
            count_cell(summary, column->type == COLUMN_DATE || column_unit(column)
                                    ? NAN
                                    : column->numbers[row]);
    }
    return true;
}

static bool is_rising(const double *numbers, size_t rows)
{
    for (size_t row = 1; row < rows; row++)
        if (numbers[row] <= numbers[row - 1])
            return false;
    return true;
}

static bool find_identifier(const Column *column, size_t rows, BasketColumn *summary, Error *err)
{
    size_t distinct;
    if (summary->missing > 0 || summary->zeros > 1 || !summary->is_whole)
        return true;
    TRY(column_distinct(column, rows, rows, &distinct, err));
    summary->is_unique = distinct == rows;
    bool numbers_rows = column->type == COLUMN_NUMBER && summary->name != NAME_ITEM &&
                        ((rows >= MIN_RISING_ROWS && is_rising(column->numbers, rows)) ||
                         (rows >= MIN_UNIQUE_ROWS && !summary->in_series));
    summary->is_identifier = summary->is_unique && (summary->name == NAME_BASKET || numbers_rows);
    return true;
}

bool summarise_columns(const Table *table, Arena *arena, const BasketColumn **out, Error *err)
{
    BasketColumn *summaries;
    TRY(ARENA_NEW(arena, summaries, table->width, err));
    TRY(read_names(table, summaries, err));
    for (size_t c = 0; c < table->width; c++)
        TRY(count_cells(&table->columns[c], table->rows, &summaries[c], err) &&
            find_identifier(&table->columns[c], table->rows, &summaries[c], err));
    *out = summaries;
    return true;
}
