#include "cells.h"

#include "fitd/base/number.h"
#include "fitd/table/date.h"

#include <math.h>

static bool add_number(Dictionary *levels, double value, ColumnType type, uint32_t *code,
                       Error *err)
{
    char text[MAX((int)DATE_TEXT_SIZE, (int)NUMBER_TEXT_SIZE)];
    value += 0.0; /* -0 + 0 is 0 */
    size_t length = type == COLUMN_DATE ? date_format(value, text) : number_format(value, text);
    return dictionary_add(levels, (Text){text, length}, code, err);
}

bool cells_of(const Column *column, size_t rows, Arena *arena, Cells *out, Error *err)
{
    if (column->type != COLUMN_NUMBER && column->type != COLUMN_DATE) {
        *out = (Cells){column->codes, column->levels};
        return true;
    }
    uint32_t *codes;
    Dictionary *levels = dictionary_new(arena, err);
    TRY(levels && ARENA_NEW(arena, codes, rows, err));
    for (size_t r = 0; r < rows; r++) {
        double value = column->numbers[r];
        if (isnan(value))
            codes[r] = NO_CODE;
        else if (r > 0 && value == column->numbers[r - 1])
            codes[r] = codes[r - 1];
        else
            TRY(add_number(levels, value, column->type, &codes[r], err));
    }
    *out = (Cells){codes, levels};
    return true;
}

static bool is_among(Text text, const char *const *words)
{
    while (*words && g_ascii_strcasecmp(text.bytes, *words) != 0)
        words++;
    return *words != NULL;
}

static const char *const yes_words[] = {"1", "true", "yes", NULL};
static const char *const no_words[] = {"0", "false", "no", NULL};
static const char *const placeholders[] = {"NA",   "N/A", "#N/A", "<NA>", "NaN", "null",
                                           "None", "\\N", "-",    "?",    NULL};

bool is_placeholder(Text text)
{
    return is_among(text, placeholders);
}

double quantity_of(Text text)
{
    double number;
    if (number_parse(text.bytes, text.length, &number))
        return number;
    if (is_among(text, yes_words) || g_ascii_strcasecmp(text.bytes, "y") == 0)
        return 1;
    return is_among(text, no_words) || g_ascii_strcasecmp(text.bytes, "n") == 0 ||
                   is_placeholder(text)
               ? 0
               : NAN;
}

bool are_flags(const Dictionary *levels)
{
    for (uint32_t level = 0; level < levels->count; level++) {
        Text text = dictionary_text(levels, level);
        if (!is_among(text, yes_words) && !is_among(text, no_words))
            return false;
    }
    return true;
}
