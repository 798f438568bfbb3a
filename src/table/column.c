#include "column.h"

#include "fitd/table/tags.h"

bool column_type_is_declared(const Column *column)
{
    return column->notation && column->notation->declared;
}

bool column_is_time_of_day(const Column *column)
{
    return column->type == COLUMN_NUMBER && column->notation && column->notation->time_of_day;
}

const char *column_unit(const Column *column)
{
    if (column->type != COLUMN_NUMBER || !column->notation || !has_unit(column->notation))
        return NULL;
    return column->notation->time_of_day ? "hours since midnight" : column->notation->unit;
}

void column_write_notation(const Column *column, Writer *out)
{
    char separator = column_tag_separator(column);
    if (column_unit(column))
        write_string(out, "unit", column_unit(column));
    if (separator)
        write_text(out, "separator", (Text){&separator, 1});
}

bool column_is_boolean(const Column *column)
{
    if (column->type != COLUMN_CATEGORY || !column->notation || !column->notation->boolean)
        return false;
    for (uint32_t code = 0; column->levels && code < column->levels->count; code++) {
        Text level = dictionary_text(column->levels, code);
        if (!text_equal(level, text_of("true")) && !text_equal(level, text_of("false")))
            return false;
    }
    return true;
}

bool column_restore_numbers(Column *column, size_t rows, Arena *arena, Error *err)
{
    if (column->type != COLUMN_DATE || column->notation->numeric == NUMERIC_NONE)
        return true;
    double *numbers;
    TRY(ARENA_NEW(arena, numbers, rows, err));
    for (size_t r = 0; r < rows; r++)
        numbers[r] = numeric_date_write(column, r);
    column->type = COLUMN_NUMBER;
    column->numbers = numbers;
    column->offsets = NULL;
    return true;
}

uint64_t stable_hash(Text text, uint64_t seed)
{
    uint64_t hash = stable_mix(seed ^ text.length);
    for (size_t at = 0; at < text.length; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, text.bytes + at, MIN(sizeof word, text.length - at));
        hash = stable_mix(hash ^ word);
    }
    return hash;
}

size_t rank_levels(const uint32_t *counts, uint32_t levels, uint32_t *ranked, size_t most)
{
    size_t listed = 0;
    for (uint32_t code = 0; code < levels; code++) {
        if (counts[code] == 0 || (listed == most && counts[code] <= counts[ranked[most - 1]]))
            continue;
        listed = MIN(listed + 1, most);
        size_t rank = listed - 1;
        for (; rank > 0 && counts[code] > counts[ranked[rank - 1]]; rank--)
            ranked[rank] = ranked[rank - 1];
        ranked[rank] = code;
    }
    return listed;
}

bool count_levels(const uint32_t *codes, size_t count, const Dictionary *levels, Arena *arena,
                  uint32_t **out, Error *err)
{
    uint32_t *counts;
    TRY(ARENA_NEW(arena, counts, levels->count, err));
    for (size_t i = 0; i < count; i++) {
        if (codes[i] != NO_CODE)
            counts[codes[i]]++;
    }
    *out = counts;
    return true;
}

/* Uses an open-addressed hash set. The keys are the numbers' complemented bits, so only a NaN could
 * give 0, which marks an empty entry. */
static bool distinct_numbers(const double *numbers, size_t rows, size_t cap, size_t *out,
                             Error *err)
{
    g_auto(Arena) arena = {0};
    unsigned bits = g_bit_storage(MIN(cap, rows)) + 1;
    size_t mask = ((size_t)1 << bits) - 1, count = 0;
    uint64_t *set;
    TRY(ARENA_NEW(&arena, set, mask + 1, err));
    for (size_t r = 0; r < rows && count < cap; r++) {
        double value = numbers[r] + 0.0; /* -0 is 0 */
        if (isnan(value))
            continue;
        uint64_t key;
        memcpy(&key, &value, sizeof key);
        key = ~key;
        size_t at = (key ^ key >> 32) * 0x9E3779B97F4A7C15 >> (64 - bits);
        while (set[at] && set[at] != key)
            at = (at + 1) & mask;
        count += !set[at];
        set[at] = key;
    }
    *out = count;
    return true;
}

bool column_distinct(const Column *column, size_t rows, size_t cap, size_t *out, Error *err)
{
    if (holds_numbers(column->type))
        return distinct_numbers(column->numbers, rows, cap, out, err);
    g_auto(Arena) arena = {0};
    uint32_t *counts;
    TRY(count_levels(column->codes, column_code_count(column, rows), column->levels, &arena,
                     &counts, err));
    size_t count = 0;
    for (size_t level = 0; level < column->levels->count; level++)
        count += counts[level] > 0;
    *out = MIN(count, cap);
    return true;
}

bool column_top_levels(const Column *column, size_t rows, TopLevels *out, Error *err)
{
    g_auto(Arena) arena = {0};
    uint32_t *counts;
    TopLevels top = {0};
    TRY(count_levels(column->codes, column_code_count(column, rows), column->levels, &arena,
                     &counts, err));
    for (uint32_t code = 0; code < column->levels->count; code++) {
        top.present += counts[code];
        top.distinct += counts[code] > 0;
    }
    uint32_t ranked[TOP_LEVELS];
    size_t listed = rank_levels(counts, column->levels->count, ranked, TOP_LEVELS);
    for (size_t rank = 0; rank < listed; rank++) {
        top.ranked[rank].code = ranked[rank];
        top.ranked[rank].count = counts[ranked[rank]];
    }
    *out = top;
    return true;
}

void write_date(Writer *out, const char *key, double seconds)
{
    if (isfinite(seconds))
        write_text(out, key, spell_value(COLUMN_DATE, seconds, &(ValueText){0}));
    else
        write_null(out, key);
}
