#include "mining.h"

#include "fitd/base/pool.h"
#include "fitd/math/fraction.h"
#include "fitd/math/sets.h"
#include "fitd/math/sort.h"

enum { CHUNK_BASKETS = 4096 };

/* Sets the items, columns and counts, and each column's rank, which stays 0 for a rare item. */
static bool rank_items(const Features *x, Arena *arena, RankedBaskets *ranked, uint32_t *rank_of,
                       Error *err)
{
    g_auto(Arena) scratch = {0};
    uint32_t *column_counts, *columns, *counts;
    uint64_t *keys; /* a count in the high half, and a column in the low */
    TRY(ARENA_NEW(&scratch, column_counts, x->layout->n_words, err));
    TRY(ARENA_NEW(&scratch, keys, 2 * x->layout->n_words, err));
    for (size_t i = 0, end = x->words.starts[x->rows]; i < end; i++)
        column_counts[x->words.columns[i]]++;

    size_t items = 0;
    for (size_t column = 0; column < x->layout->n_words; column++)
        if (column_counts[column] >= ranked->min_count)
            keys[items++] = (uint64_t)column_counts[column] << 32 | column;
    keys = sort_by_high_half(keys, keys + items, items, g_bit_storage(x->rows));

    TRY(ARENA_NEW(arena, columns, items, err));
    TRY(ARENA_NEW(arena, counts, items + 1, err));
    counts[0] = (uint32_t)x->rows;
    for (uint32_t rank = 1; rank <= items; rank++) {
        uint32_t column = (uint32_t)keys[rank - 1];
        columns[rank - 1] = column;
        counts[rank] = column_counts[column];
        rank_of[column] = rank;
    }
    ranked->items = items;
    ranked->columns = columns;
    ranked->counts = counts;
    return true;
}

typedef struct {
    const Features *x;
    const uint32_t *rank_of;
    uint32_t *entries;
} RecodeJob;

/* Each chunk has room for all its items. The space that its rare items would take stays
 * BASKET_END. */
static bool recode_chunk(void *context, size_t index, size_t lane G_GNUC_UNUSED,
                         Error *err G_GNUC_UNUSED)
{
    const RecodeJob *job = context;
    const SetKernels *sets = set_kernels();
    Sparse given = job->x->words;
    Rows rows = rows_chunk(job->x->rows, CHUNK_BASKETS, index);
    uint32_t *basket = job->entries + given.starts[rows.first] + rows.first;
    for (size_t r = rows.first; r < rows.first + rows.count; r++) {
        size_t length = 0;
        for (size_t i = given.starts[r]; i < given.starts[r + 1]; i++) {
            basket[length] = job->rank_of[given.columns[i]];
            length += basket[length] != BASKET_END;
        }
        sets->sort(basket, length);
        basket += length + 1;
    }
    return true;
}

bool rank_baskets(const Features *x, double min_support, Arena *arena, RankedBaskets *out,
                  Error *err)
{
    RankedBaskets ranked = {.min_count = fraction_ceil(min_support, x->rows),
                            .length = x->words.starts[x->rows] + x->rows};
    uint32_t *rank_of, *entries;
    TRY(ARENA_NEW(arena, rank_of, x->layout->n_words, err));
    TRY(ARENA_NEW(arena, entries, ranked.length + LIST_PADDING, err));
    TRY(rank_items(x, arena, &ranked, rank_of, err));
    RecodeJob job = {x, rank_of, entries};
    TRY(parallel_for(chunks_of(x->rows, CHUNK_BASKETS), recode_chunk, &job, err));
    ranked.entries = entries;
    *out = ranked;
    return true;
}
