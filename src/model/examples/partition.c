#include "partition.h"

#include "fitd/math/sort.h"

static bool count_sizes(Partition *partition, size_t rows, Arena *arena, Error *err)
{
    TRY(ARENA_NEW(arena, partition->sizes, partition->count, err));
    for (size_t row = 0; row < rows; row++)
        if (partition->of_row[row] != NO_CODE)
            partition->sizes[partition->of_row[row]]++;
    return true;
}

bool partition_by_numbers(const double *numbers, size_t rows, Arena *arena, Partition *out,
                          Error *err)
{
    g_auto(Arena) scratch = {0};
    uint32_t *order;
    *out = (Partition){0};
    TRY(ARENA_NEW(&scratch, order, rows, err) && sort_order(numbers, rows, order, err));
    TRY(ARENA_NEW(arena, out->of_row, rows, err));
    for (size_t i = 0; i < rows; i++) {
        double number = numbers[order[i]];
        out->count += !isnan(number) && (i == 0 || number != numbers[order[i - 1]]);
        out->of_row[order[i]] = isnan(number) ? NO_CODE : (uint32_t)out->count - 1;
    }
    return count_sizes(out, rows, arena, err);
}

bool partition_by_column(const Column *column, size_t rows, Arena *arena, Partition *out,
                         Error *err)
{
    if (!column->levels)
        return partition_by_numbers(column->numbers, rows, arena, out, err);

    /* Some levels may be in no row. */
    g_auto(Arena) scratch = {0};
    uint32_t *of_level;
    *out = (Partition){0};
    TRY(ARENA_NEW(&scratch, of_level, column->levels->count, err));
    TRY(ARENA_NEW(arena, out->of_row, rows, err));
    for (size_t row = 0; row < rows; row++)
        if (column->codes[row] != NO_CODE)
            of_level[column->codes[row]] = 1;
    for (size_t level = 0; level < column->levels->count; level++)
        if (of_level[level])
            of_level[level] = (uint32_t)out->count++;
    for (size_t row = 0; row < rows; row++)
        out->of_row[row] = column->codes[row] == NO_CODE ? NO_CODE : of_level[column->codes[row]];
    return count_sizes(out, rows, arena, err);
}

bool partition_by_hashes(const uint64_t *hashes, size_t rows, Arena *arena, Partition *out,
                         Error *err)
{
    g_auto(Arena) scratch = {0};
    double *numbers;
    TRY(ARENA_NEW(&scratch, numbers, rows, err));
    for (size_t row = 0; row < rows; row++)
        numbers[row] = (double)(hashes[row] >> 11); /* the 53 bits that a double holds */
    return partition_by_numbers(numbers, rows, arena, out, err);
}

size_t partition_rows_in_groups_of(const Partition *partition, size_t size)
{
    size_t rows = 0;
    for (size_t group = 0; group < partition->count; group++)
        rows += partition->sizes[group] >= size ? partition->sizes[group] : 0;
    return rows;
}

bool partition_determines(const Partition *partition, const double *values, size_t rows, bool *out,
                          Error *err)
{
    g_auto(Arena) arena = {0};
    uint64_t *keys; /* no number has the key 0 */
    TRY(ARENA_NEW(&arena, keys, partition->count, err));
    *out = true;
    for (size_t row = 0; row < rows && *out; row++) {
        uint32_t group = partition->of_row[row];
        if (group == NO_CODE)
            continue;
        *out = keys[group] == 0 || keys[group] == sort_key(values[row]);
        keys[group] = sort_key(values[row]);
    }
    return true;
}

bool partition_means(const Partition *partition, const double *values, size_t rows, Arena *arena,
                     double **means, double *variance, Error *err)
{
    TRY(ARENA_NEW(arena, *means, partition->count, err));
    const uint32_t *groups = partition->of_row;
    double squares = 0;
    for (size_t row = 0; row < rows; row++)
        if (groups[row] != NO_CODE)
            (*means)[groups[row]] += values[row] / partition->sizes[groups[row]];
    for (size_t row = 0; row < rows; row++)
        if (groups[row] != NO_CODE)
            squares += pow(values[row] - (*means)[groups[row]], 2);
    *variance = squares / (double)(partition_rows_in_groups_of(partition, 1) - partition->count);
    return true;
}
