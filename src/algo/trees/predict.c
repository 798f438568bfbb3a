/* A walk from root to leaf is a chain of loads, each of which waits for the one before. To
 * overlap those waits, many walks (of several rows or several trees) take one step each in turn. */
#include "predict.h"

#include "fitd/algo/softmax.h"
#include "tree_features.h"

enum { WALKS = PREDICT_BLOCK_ROWS, STEPS_PER_ROUND = 4, MAX_SLOTS = 1 << 14, STACK_SLOTS = 256 };

/* Trees of at most SHALLOW_DEPTH are walked by LOCKSTEP_ROWS rows together. */
enum { SHALLOW_DEPTH = 10, LOCKSTEP_ROWS = 8 };

typedef struct {
    const RowSlot *slots; /* of its row */
    uint32_t node;
    uint32_t index; /* among the walks that began together */
} TreeWalk;

typedef struct {
    const Ensemble *ensemble;
    const RowSlot *slots;
    double *sums; /* by row and output */
    double scale; /* a power of two, small enough that a sum of means cannot overflow */

    size_t count;
    TreeWalk walks[WALKS];
    uint32_t row_of[WALKS], leaf_of[WALKS];
} WalkBatch;

static void fill_word_slots(const Features *x, size_t row, RowSlot *slots)
{
    for (size_t i = 0, count = x->layout->n_words; i < count; i++)
        slots[i] = (RowSlot){UINT64_MAX, number_key(0)};
    for (size_t i = x->words.starts[row]; i < x->words.starts[row + 1]; i++)
        slots[x->words.columns[i]].value = number_key(x->words.values[i]);
}

void fill_row_slots(const Features *x, size_t row, RowSlot *slots)
{
    slots[SLOT_OF_LEAF] = slots[SLOT_OF_SEARCH] = (RowSlot){0};
    slots += FEATURE_SLOTS;
    for (size_t j = 0, count = x->layout->n_numbers; j < count; j++) {
        double number = x->numbers[j][row];
        *slots++ = (RowSlot){UINT64_MAX, isnan(number) ? 0 : number_key(number)};
        *slots++ = (RowSlot){UINT64_MAX, sort_key(number)};
    }
    for (size_t c = 0; c < x->layout->n_categories; c++) {
        *slots++ = (RowSlot){UINT64_C(1) << MIN(x->codes[c][row], MASK_LEVELS), 1};
        *slots++ = (RowSlot){.value = x->codes[c][row]};
    }
    if (x->layout->n_words > 0)
        fill_word_slots(x, row, slots);
}

static void step_each(const PackedNode *nodes, TreeWalk *walks, size_t count)
{
#pragma GCC unroll 4
    for (TreeWalk *walk = walks; walk < walks + count; walk++) {
        walk->node = child_by_test(nodes[walk->node], walk->slots);
        __builtin_prefetch(&nodes[walk->node]);
    }
}

/* In the last step of each round, the walks that have reached a leaf drop out. */
static void walk_to_leaves(WalkBatch *batch)
{
    const Ensemble *ensemble = batch->ensemble;
    const PackedNode *nodes = ensemble->packed;
    for (size_t active = batch->count, kept; active > 0; active = kept) {
        for (size_t i = 1; i < STEPS_PER_ROUND; i++)
            step_each(nodes, batch->walks, active);
        kept = 0;
        for (const TreeWalk *walk = batch->walks; walk < batch->walks + active; walk++) {
            PackedNode node = nodes[walk->node];
            uint32_t next = G_UNLIKELY(node.slot == SLOT_OF_SEARCH)
                                ? child_by_search(&ensemble->searches[node.search], walk->slots)
                                : child_by_test(node, walk->slots);
            __builtin_prefetch(&nodes[next]);
            batch->leaf_of[walk->index] = next;
            batch->walks[kept] = *walk;
            batch->walks[kept].node = next;
            kept += node.slot != SLOT_OF_LEAF;
        }
    }
}

void find_row_leaves(const Ensemble *ensemble, size_t first_tree, size_t count,
                     const RowSlot *slots, uint32_t *leaves)
{
    G_STATIC_ASSERT((size_t)ROW_WALKS <= WALKS);
    WalkBatch batch; /* too large to zero */
    batch.ensemble = ensemble;
    batch.count = count;
    for (uint32_t i = 0; i < count; i++)
        batch.walks[i] = (TreeWalk){slots, ensemble_root(ensemble, first_tree + i), i};
    walk_to_leaves(&batch);
    memcpy(leaves, batch.leaf_of, count * sizeof *leaves);
}

static void add_class_probabilities(const Ensemble *ensemble, uint32_t leaf, double *sums)
{
    PairList class_counts = ensemble_class_counts(ensemble, leaf);
    double weight = class_counts_weight(class_counts, ensemble->class_weights);
    for (size_t i = 0; i < class_counts.count; i++) {
        uint32_t label = class_counts.items[i][0];
        sums[label] += class_counts.items[i][1] * ensemble->class_weights[label] / weight;
    }
}

/* Finishes the walks and adds their leaves to the sums. A row's leaves are always added in tree
 * order, so its result does not depend on the batch. */
static void count_votes(WalkBatch *batch)
{
    const Ensemble *ensemble = batch->ensemble;
    walk_to_leaves(batch);
    for (size_t i = 0; i < batch->count; i++) {
        const PackedNode *leaf = &ensemble->packed[batch->leaf_of[i]];
        size_t row = batch->row_of[i];
        if (ensemble->n_classes == 0)
            batch->sums[row] += leaf->mean * batch->scale;
        else if (leaf->label != NO_CODE)
            batch->sums[row * ensemble->n_classes + leaf->label] += 1;
        else
            add_class_probabilities(ensemble, batch->leaf_of[i],
                                    batch->sums + row * ensemble->n_classes);
    }
    batch->count = 0;
}

static inline bool is_in_bag(const InBagRows *bags, size_t tree, size_t row)
{
    return bags && bags->words[tree * bags->stride + row / 64] >> row % 64 & 1;
}

/* Adds up shallow regression trees for LOCKSTEP_ROWS rows. To step every walk to the tree's full
 * depth is faster there than to drop those that have ended, as the walks stay in registers. */
static void walk_in_lockstep(const WalkBatch *batch, size_t first_row, size_t row_slots)
{
    const Ensemble *ensemble = batch->ensemble;
    const PackedNode *nodes = ensemble->packed;
    const RowSlot *slots = batch->slots + first_row * row_slots;
    for (size_t tree = 0; tree < ensemble->n_trees; tree++) {
        uint32_t at[LOCKSTEP_ROWS];
        for (size_t i = 0; i < LOCKSTEP_ROWS; i++)
            at[i] = ensemble_root(ensemble, tree);
        for (size_t step = 0; step < ensemble->depths[tree]; step++) {
#pragma GCC unroll 8
            for (size_t i = 0; i < LOCKSTEP_ROWS; i++)
                at[i] = child_by_test(nodes[at[i]], slots + i * row_slots);
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < LOCKSTEP_ROWS; i++)
            batch->sums[first_row + i] += nodes[at[i]].mean * batch->scale;
    }
}

/* `votes` receives the number of trees that voted on each row. */
static void walk_trees(WalkBatch *batch, Rows rows, size_t row_slots, const InBagRows *bags,
                       uint32_t *votes)
{
    const Ensemble *ensemble = batch->ensemble;
    bool is_shallow = !bags && ensemble->n_classes == 0 && ensemble->n_searches == 0 &&
                      ensemble->depth <= SHALLOW_DEPTH;
    uint32_t done = 0;
    for (; is_shallow && done + LOCKSTEP_ROWS <= rows.count; done += LOCKSTEP_ROWS)
        walk_in_lockstep(batch, done, row_slots);
    for (size_t row = 0; row < rows.count; row++)
        votes[row] = row < done ? (uint32_t)ensemble->n_trees : 0;
    for (size_t tree = 0; done < rows.count && tree < ensemble->n_trees; tree++) {
        if (batch->count + rows.count > WALKS)
            count_votes(batch);
        uint32_t root = ensemble_root(ensemble, tree);
        size_t count = batch->count;
        for (uint32_t row = done; row < rows.count; row++) {
            bool votes_on_row = !is_in_bag(bags, tree, rows.first + row);
            batch->walks[count] = (TreeWalk){batch->slots + row * row_slots, root, (uint32_t)count};
            batch->row_of[count] = row;
            count += votes_on_row;
            votes[row] += votes_on_row;
        }
        batch->count = count;
    }
    count_votes(batch);
}

/* Turns a row's sums into means, and returns the index of the largest. */
static uint32_t average_votes(double *sums, size_t outputs, double total)
{
    for (size_t o = 0; o < outputs; o++)
        sums[o] /= total;
    return index_of_largest(sums, outputs);
}

bool ensemble_vote(const Ensemble *ensemble, const Features *x, Rows rows, const InBagRows *bags,
                   Outputs out, Error *err)
{
    size_t outputs = MAX(ensemble->n_classes, 1);
    size_t row_slots = slots_per_row(x->layout);
    size_t rows_per_batch = MAX(MIN(MAX_SLOTS / row_slots, rows.count), 1);
    g_auto(Arena) arena = {0};
    RowSlot few_slots[STACK_SLOTS], *slots = few_slots;
    if (rows_per_batch * row_slots > STACK_SLOTS)
        TRY(ARENA_NEW(&arena, slots, rows_per_batch * row_slots, err));

    WalkBatch batch; /* too large to zero for a single row */
    batch.ensemble = ensemble;
    batch.slots = slots;
    batch.scale =
        ensemble->n_classes > 0 ? 1 : 2.0 / (1U << g_bit_storage(2 * ensemble->n_trees - 1));
    batch.count = 0;
    memset(out.values, 0, rows.count * outputs * sizeof *out.values);
    for (size_t done = 0; done < rows.count; done += rows_per_batch) {
        Rows some = {rows.first + done, MIN(rows_per_batch, rows.count - done)};
        uint32_t votes[PREDICT_BLOCK_ROWS];
        for (size_t row = 0; row < some.count; row++)
            fill_row_slots(x, some.first + row, slots + row * row_slots);
        batch.sums = out.values + done * outputs;
        walk_trees(&batch, some, row_slots, bags, votes);
        for (size_t row = 0; row < some.count; row++) {
            uint32_t label =
                average_votes(batch.sums + row * outputs, outputs, votes[row] * batch.scale);
            if (out.labels)
                out.labels[done + row] = label;
        }
    }
    return true;
}

bool ensemble_predict(const Estimator *estimator, const Features *x, Rows rows, Outputs out,
                      Error *err)
{
    return ensemble_vote(estimator->state, x, rows, NULL, out, err);
}
