#include "segments.h"

#include "fitd/math/sort.h"

enum { MAX_SEGMENTS = 1000 };

static bool refuse_column(const Column *column, Error *err)
{
    return fail(err, ERR_INVALID, "by",
                "\"%s\" has over %d values; name a column with fewer, such as one of bands",
                column->name, MAX_SEGMENTS);
}

typedef struct {
    char *key;
    uint32_t code;
} SortedLevel;

static int compare_levels(const void *a, const void *b)
{
    return strverscmp(((const SortedLevel *)a)->key, ((const SortedLevel *)b)->key);
}

/* Gives each row the rank of its level, in an order that puts 9 before 10. */
static bool rank_levels(const Column *column, size_t rows, Arena *arena, double *ranks, Error *err)
{
    size_t count = 0;
    double *of_level;
    SortedLevel *levels;
    TRY(ARENA_NEW(arena, of_level, column->levels->count, err) &&
        ARENA_NEW(arena, levels, MAX_SEGMENTS, err));
    for (size_t row = 0; row < rows; row++) {
        uint32_t code = column->codes[row];
        if (code == NO_CODE || of_level[code]++ > 0)
            continue;
        if (count == MAX_SEGMENTS)
            return refuse_column(column, err);
        levels[count] = (SortedLevel){text_fold(dictionary_text(column->levels, code)), code};
        arena_adopt(arena, levels[count++].key, g_free);
    }
    qsort(levels, count, sizeof *levels, compare_levels);
    for (size_t i = 0, rank = 0; i < count; i++) {
        rank += i > 0 && compare_levels(&levels[i - 1], &levels[i]) != 0;
        of_level[levels[i].code] = (double)rank;
    }
    for (size_t row = 0; row < rows; row++)
        ranks[row] = column->codes[row] == NO_CODE ? NAN : of_level[column->codes[row]];
    return true;
}

bool segments_of(const Column *column, size_t rows, Arena *arena, Segments *out, Error *err)
{
    g_auto(Arena) scratch = {0};
    const double *values = column->numbers;
    Segments segments = {0};
    if (column->type != COLUMN_NUMBER && column->type != COLUMN_DATE) {
        double *ranks;
        TRY(ARENA_NEW(&scratch, ranks, rows, err) &&
            rank_levels(column, rows, &scratch, ranks, err));
        values = ranks;
    }
    TRY(ARENA_NEW(arena, segments.rows, rows, err) && sort_order(values, rows, segments.rows, err));
    TRY(ARENA_NEW(arena, segments.starts, MAX_SEGMENTS + 1, err));
    for (uint32_t i = 0; i < rows; i++) {
        if (i > 0 && sort_key(values[segments.rows[i]]) == sort_key(values[segments.rows[i - 1]]))
            continue;
        if (segments.count == MAX_SEGMENTS)
            return refuse_column(column, err);
        segments.starts[segments.count++] = i;
    }
    segments.starts[segments.count] = (uint32_t)rows;
    *out = segments;
    return true;
}
