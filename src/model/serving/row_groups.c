#include "row_groups.h"

#include "fitd/math/sort.h"

enum { MAX_GROUPS = 1000 };

static bool refuse_column(const Column *column, Error *err)
{
    return fail(err, ERR_INVALID, "by",
                "\"%s\" has over %d values; name a column with fewer, such as one of bands",
                column->name, MAX_GROUPS);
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
        ARENA_NEW(arena, levels, MAX_GROUPS, err));
    for (size_t row = 0; row < rows; row++) {
        uint32_t code = column->codes[row];
        if (code == NO_CODE || of_level[code]++ > 0)
            continue;
        if (count == MAX_GROUPS)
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

/* Splits each group by one more column. `group_of` has each row's group, before and after. */
static bool split_groups(const Column *column, size_t rows, uint32_t *group_of, RowGroups *groups,
                         Error *err)
{
    g_auto(Arena) scratch = {0};
    const double *values = column->numbers;
    if (column->type != COLUMN_NUMBER && column->type != COLUMN_DATE) {
        double *ranks;
        TRY(ARENA_NEW(&scratch, ranks, rows, err) &&
            rank_levels(column, rows, &scratch, ranks, err));
        values = ranks;
    }
    /* Rows return to their groups in order of value, and each group's start moves to its end. */
    uint32_t *order, ends[MAX_GROUPS];
    TRY(ARENA_NEW(&scratch, order, rows, err) && sort_order(values, rows, order, err));
    memcpy(ends, groups->starts, groups->count * sizeof *ends);
    for (size_t i = 0; i < rows; i++)
        groups->rows[ends[group_of[order[i]]]++] = order[i];

    size_t n_before = groups->count;
    groups->count = 0;
    for (uint32_t i = 0, group = 0; i < rows; i++) {
        uint32_t row = groups->rows[i];
        bool leaves_group = i == ends[group];
        group += leaves_group;
        if (i == 0 || leaves_group ||
            sort_key(values[row]) != sort_key(values[groups->rows[i - 1]])) {
            if (groups->count == MAX_GROUPS)
                return n_before == 1 ? refuse_column(column, err)
                                     : fail(err, ERR_INVALID, "by",
                                            "by makes over %d groups; name fewer columns, or "
                                            "narrow the rows with where",
                                            MAX_GROUPS);
            groups->starts[groups->count++] = i;
        }
        group_of[row] = (uint32_t)groups->count - 1;
    }
    return true;
}

bool row_groups_of(const Column *columns, size_t n_columns, size_t rows, Arena *arena,
                   RowGroups *out, Error *err)
{
    g_auto(Arena) scratch = {0};
    RowGroups groups = {.count = rows > 0};
    uint32_t *group_of;
    TRY(ARENA_NEW(arena, groups.rows, rows, err) &&
        ARENA_NEW(arena, groups.starts, MAX_GROUPS + 1, err) &&
        ARENA_NEW(&scratch, group_of, rows, err));
    for (uint32_t row = 0; row < rows; row++)
        groups.rows[row] = row;
    for (size_t c = 0; c < n_columns; c++)
        TRY(split_groups(&columns[c], rows, group_of, &groups, err));
    groups.starts[groups.count] = (uint32_t)rows;
    *out = groups;
    return true;
}
