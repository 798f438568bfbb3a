#include "groups.h"

#include "duplicates.h"

/* A group that the request did not ask for holds at most a fifth of the rows, which is one fold. */
enum { MAX_GROUP_DIVISOR = 5 };

/* A code that explains less of the variance of y than this is not worth a second validation. */
#define MIN_EXPLAINED 0.1

/* Disjoint sets of rows. Each set's root is its first row. */
typedef struct {
    uint32_t *parents;
    size_t rows, count;
} DisjointSets;

static uint32_t find_root(uint32_t *parents, uint32_t row)
{
    while (parents[row] != row)
        row = parents[row] = parents[parents[row]];
    return row;
}

/* Joins the rows of each group of the partition, skipping groups of more than `max_size` rows. */
static bool join(DisjointSets *sets, const Partition *partition, size_t max_size, Error *err)
{
    g_auto(Arena) arena = {0};
    uint32_t *latest; /* each group's latest row, plus 1 */
    TRY(ARENA_NEW(&arena, latest, partition->count, err));
    for (uint32_t row = 0; row < sets->rows; row++) {
        uint32_t group = partition->of_row[row];
        if (group == NO_CODE || partition->sizes[group] > max_size)
            continue;
        uint32_t a = find_root(sets->parents, row);
        uint32_t b = latest[group] ? find_root(sets->parents, latest[group] - 1) : a;
        sets->parents[MAX(a, b)] = MIN(a, b);
        sets->count -= a != b;
        latest[group] = row + 1;
    }
    return true;
}

static bool find_largest(const DisjointSets *sets, size_t *out, Error *err)
{
    g_auto(Arena) arena = {0};
    uint32_t *sizes;
    TRY(ARENA_NEW(&arena, sizes, sets->rows, err));
    *out = 0;
    for (uint32_t row = 0; row < sets->rows; row++) {
        size_t size = ++sizes[find_root(sets->parents, row)];
        *out = MAX(*out, size);
    }
    return true;
}

/* Joins the partition's groups, unless that makes a set too large, as joining by both customer and
 * product can. A single value that is too common is skipped, because it is a placeholder such as
 * "guest". */
static bool try_join(DisjointSets *sets, const Partition *partition, Error *err)
{
    g_auto(Arena) arena = {0};
    DisjointSets joined = *sets;
    size_t before, after, limit = MAX(sets->rows / MAX_GROUP_DIVISOR, MANY_ROWS);
    if (partition->count == partition_rows_in_groups_of(partition, 1))
        return true;
    TRY(ARENA_NEW(&arena, joined.parents, sets->rows, err));
    memcpy(joined.parents, sets->parents, sets->rows * sizeof *sets->parents);
    TRY(join(&joined, partition, limit, err));
    TRY(find_largest(sets, &before, err) && find_largest(&joined, &after, err));
    if (after <= MAX(before, limit)) {
        memcpy(sets->parents, joined.parents, sets->rows * sizeof *sets->parents);
        sets->count = joined.count;
    }
    return true;
}

/* The fraction of the variance of y that the column's values explain, less what chance would
 * explain. Classes are treated as numbers, which is good enough for ranking columns. */
static bool variance_explained(const Examples *examples, const Partition *values, double *out,
                               Error *err)
{
    g_auto(Arena) arena = {0};
    size_t rows = examples->features->rows;
    double *means, within, deviation = moments_of(examples->y, rows).deviation;
    TRY(partition_means(values, examples->y, rows, &arena, &means, &within, err));
    *out = 1 - within / (deviation * deviation);
    return true;
}

typedef struct {
    const Column *column;
    double explained;
} RankedColumn;

static int compare_explained(const void *left, const void *right)
{
    const RankedColumn *a = left, *b = right;
    return a->explained != b->explained ? (a->explained > b->explained ? -1 : 1)
                                        : (a->column > b->column) - (a->column < b->column);
}

/* Lists the columns of one kind that have repeats and at least `min_values` values. Those that
 * explain most of y come first. */
static bool rank_columns(const Examples *examples, ColumnKind kind, size_t min_values,
                         RankedColumn *ranked, size_t *count, Error *err)
{
    const Table *table = examples->table;
    *count = 0;
    for (size_t c = 0; c < table->width; c++) {
        if (examples->kinds[c] != kind)
            continue;
        g_auto(Arena) arena = {0};
        Partition values;
        double explained;
        TRY(partition_by_column(&table->columns[c], table->rows, &arena, &values, err));
        if (values.count < min_values || partition_rows_in_groups_of(&values, 2) == 0)
            continue;
        TRY(variance_explained(examples, &values, &explained, err));
        ranked[(*count)++] = (RankedColumn){&table->columns[c], isnan(explained) ? 0 : explained};
    }
    qsort(ranked, *count, sizeof *ranked, compare_explained);
    return true;
}

static bool join_identifiers(const Examples *examples, DisjointSets *sets, const char **first,
                             Error *err)
{
    g_auto(Arena) arena = {0};
    RankedColumn *ranked;
    size_t count;
    TRY(ARENA_NEW(&arena, ranked, examples->table->width, err));
    TRY(rank_columns(examples, KIND_IDENTIFIER, 2, ranked, &count, err));
    for (size_t i = 0; i < count; i++) {
        g_auto(Arena) scratch = {0};
        Partition values;
        size_t before = sets->count;
        TRY(partition_by_column(ranked[i].column, sets->rows, &scratch, &values, err));
        TRY(try_join(sets, &values, err));
        if (!*first && sets->count < before)
            *first = ranked[i].column->name;
    }
    return true;
}

bool groups_find(const Examples *examples, const Column *column, const uint64_t *hashes,
                 Arena *arena, Groups *out, Error *err)
{
    g_auto(Arena) scratch = {0};
    size_t rows = examples->features->rows;
    DisjointSets sets = {.rows = rows, .count = rows};
    Groups groups = {.column = column ? column->name : NULL};
    Partition values;
    TRY(ARENA_NEW(&scratch, sets.parents, rows, err));
    for (uint32_t row = 0; row < rows; row++)
        sets.parents[row] = row;
    if (column)
        TRY(partition_by_column(column, rows, &scratch, &values, err) &&
            join(&sets, &values, rows, err));
    TRY(join_identifiers(examples, &sets, &groups.column, err));

    size_t before = sets.count;
    for (ColumnSubset subset = 0; hashes && subset < SUBSET_COUNT; subset++) {
        g_auto(Arena) of_subset = {0};
        Partition duplicates;
        TRY(duplicates_find(examples->features, subset, hashes, examples->y, &of_subset,
                            &duplicates, err));
        TRY(try_join(&sets, &duplicates, err));
    }
    groups.duplicates = before - sets.count;
    groups.count = sets.count;
    if (sets.count < rows) {
        uint32_t *of_row, next = 0;
        TRY(ARENA_NEW(arena, of_row, rows, err));
        for (uint32_t row = 0; row < rows; row++) {
            uint32_t root = find_root(sets.parents, row);
            of_row[row] = root == row ? next++ : of_row[root];
        }
        groups.of_row = of_row;
    }
    *out = groups;
    return true;
}

bool groups_choose_column(const Examples *examples, const Column **out, Error *err)
{
    enum { MIN_GROUPS = 3, MIN_CODES = 20 }; /* a short list of codes is likely to be complete */
    g_auto(Arena) arena = {0};
    RankedColumn *ranked;
    size_t count;
    TRY(ARENA_NEW(&arena, ranked, examples->table->width, err));
    TRY(rank_columns(examples, KIND_GROUP, MIN_GROUPS, ranked, &count, err));
    *out = count > 0 ? ranked[0].column : NULL;
    if (*out)
        return true;
    TRY(rank_columns(examples, KIND_CODE, MIN_CODES, ranked, &count, err));
    *out = count > 0 && ranked[0].explained > MIN_EXPLAINED ? ranked[0].column : NULL;
    return true;
}
