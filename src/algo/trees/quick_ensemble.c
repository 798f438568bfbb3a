#include "quick_ensemble.h"

enum { MAX_NODES = 2 * QUICK_LEAVES - 1 };

typedef struct {
    const Ensemble *ensemble;
    uint32_t *slots, *column_of_slot; /* a column is counted from 1, and is 0 until it is used */
    size_t n_slots;
    QuickSplit *next_split;
    double *next_leaf;
} QuickBuilder;

/* There are no words, so each feature has two slots. */
static size_t feature_of_slot(size_t slot)
{
    return (slot - FEATURE_SLOTS) / 2;
}

/* A missing number that goes right is given as infinity, which must be above every threshold. */
static bool suits_quickscorer(const Ensemble *ensemble)
{
    if (ensemble->n_classes > 0 || ensemble->n_searches > 0 || ensemble->layout->n_words > 0)
        return false;
    for (size_t tree = 0; tree < ensemble->n_trees; tree++)
        if (ensemble_root(ensemble, tree + 1) - ensemble_root(ensemble, tree) > MAX_NODES)
            return false;
    const double *thresholds = ensemble->streams[STREAM_THRESHOLDS];
    for (size_t i = 0; i < ensemble->lengths[STREAM_THRESHOLDS]; i++)
        if (!isfinite(thresholds[i]))
            return false;
    return true;
}

static size_t column_for(QuickBuilder *builder, uint32_t slot)
{
    if (builder->column_of_slot[slot] == 0) {
        builder->slots[builder->n_slots++] = slot;
        builder->column_of_slot[slot] = (uint32_t)builder->n_slots;
    }
    return (size_t)(builder->column_of_slot[slot] - 1) * QUICK_ROWS;
}

/* Numbers the leaves below a node from left to right, and returns their bits. Each split's left
 * leaves go to left_leaves[node - root]. */
static uint64_t number_leaves(QuickBuilder *builder, const QuickTree *tree, uint32_t root,
                              uint32_t node, uint64_t *left_leaves)
{
    const PackedNode *packed = &builder->ensemble->packed[node];
    if (packed->slot == SLOT_OF_LEAF) {
        *builder->next_leaf = packed->mean;
        return UINT64_C(1) << (builder->next_leaf++ - tree->leaves);
    }
    uint64_t left = number_leaves(builder, tree, root, packed->first_child, left_leaves);
    left_leaves[node - root] = left;
    return left | number_leaves(builder, tree, root, packed->first_child + 1, left_leaves);
}

static QuickTree build_tree(QuickBuilder *builder, size_t index)
{
    const Ensemble *ensemble = builder->ensemble;
    uint32_t root = ensemble_root(ensemble, index), end = ensemble_root(ensemble, index + 1);
    const double *thresholds = ensemble->streams[STREAM_THRESHOLDS];
    size_t first_threshold = ensemble->starts[index].at[STREAM_THRESHOLDS];
    QuickTree tree = {.splits = builder->next_split, .leaves = builder->next_leaf};
    uint64_t left_leaves[MAX_NODES] = {0};
    number_leaves(builder, &tree, root, root, left_leaves);

    size_t splits = (end - root) / 2;
    for (uint32_t node = root; node < end; node++) {
        const PackedNode *packed = &ensemble->packed[node];
        if (packed->slot == SLOT_OF_LEAF)
            continue;
        bool compares = feature_of_slot(packed->slot) < ensemble->layout->n_numbers;
        QuickSplit split = {{.bits = ~packed->operand},
                            left_leaves[node - root],
                            column_for(builder, packed->slot)};
        if (compares)
            split.operand.number = thresholds[first_threshold + tree.comparisons];
        builder->next_split[compares ? tree.comparisons++ : splits - ++tree.masks] = split;
    }
    builder->next_split += splits;
    return tree;
}

bool quick_ensemble_open(const Ensemble *ensemble, Arena *arena, QuickEnsemble *out, Error *err)
{
    if (!suits_quickscorer(ensemble)) {
        *out = (QuickEnsemble){0};
        return true;
    }
    g_auto(Arena) scratch = {0};
    size_t row_slots = slots_per_row(ensemble->layout);
    QuickBuilder builder = {.ensemble = ensemble};
    QuickTree *trees;
    TRY(ARENA_NEW(arena, trees, ensemble->n_trees, err));
    TRY(ARENA_NEW(arena, builder.next_split, ensemble->leaves - ensemble->n_trees, err));
    TRY(ARENA_NEW(arena, builder.next_leaf, ensemble->leaves, err));
    TRY(ARENA_NEW(arena, builder.slots, row_slots, err));
    TRY(ARENA_NEW(&scratch, builder.column_of_slot, row_slots, err));
    for (size_t tree = 0; tree < ensemble->n_trees; tree++)
        trees[tree] = build_tree(&builder, tree);
    *out = (QuickEnsemble){trees, builder.slots, builder.n_slots};
    return true;
}

/* As in ensemble.h, a number's second slot sends missing values right. NaN is above nothing. */
static void fill_column(const Features *x, Rows rows, size_t slot, QuickValue *cells)
{
    size_t feature = feature_of_slot(slot), n_numbers = x->layout->n_numbers;
    if (feature >= n_numbers) {
        const uint32_t *codes = x->codes[feature - n_numbers] + rows.first;
        for (size_t row = 0; row < rows.count; row++)
            cells[row].bits = UINT64_C(1) << MIN(codes[row], MASK_LEVELS);
        return;
    }
    memcpy(cells, x->numbers[feature] + rows.first, rows.count * sizeof *cells);
    for (size_t row = 0; slot != first_slot(x->layout, feature) && row < rows.count; row++)
        cells[row].number = isnan(cells[row].number) ? INFINITY : cells[row].number;
}

bool quick_ensemble_add(const QuickEnsemble *quick, size_t rounds, size_t outputs,
                        const Features *x, Rows rows, double *scores, size_t stride, Error *err)
{
    g_auto(Arena) arena = {0};
    QuickValue *cells;
    TRY(ARENA_NEW(&arena, cells, quick->n_slots * QUICK_ROWS, err));
    for (size_t done = 0; done < rows.count; done += QUICK_ROWS) {
        Rows block = {rows.first + done, MIN(QUICK_ROWS, rows.count - done)};
        for (size_t column = 0; column < quick->n_slots; column++)
            fill_column(x, block, quick->slots[column], cells + column * QUICK_ROWS);
        for (size_t output = 0; output < outputs; output++) {
            double sums[QUICK_ROWS] = {0}, *first = scores + done * stride + output;
            for (size_t row = 0; row < block.count; row++)
                sums[row] = first[row * stride];
            quickscorer_kernels()->add_leaves(quick->trees + output, rounds, outputs, cells, sums);
            for (size_t row = 0; row < block.count; row++)
                first[row * stride] = sums[row];
        }
    }
    return true;
}
