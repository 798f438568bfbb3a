/* What a cell's text may mean in a table of baskets. */
#include "wide_layout.h"

#include "fitd/base/number.h"

#include <math.h>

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
