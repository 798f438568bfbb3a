/* A walk down a tree is a chain of loads, each waiting on the last. So many walks, of several rows
 * or several trees, take one step each in turn, and their waits overlap. */
#include "predict.h"

#include "attributes.h"
#include "fitd/algo/odds.h"

enum { WALKS = PREDICT_BLOCK_ROWS, STEPS_PER_ROUND = 4, MAX_SLOTS = 1 << 15, STACK_SLOTS = 256 };

typedef struct {
    const uint64_t *slots; /* of its row */
    uint32_t node;
    uint32_t index; /* among the walks that began together */
} Walk;

typedef struct {
    const Ensemble *ensemble;
    const uint64_t *slots;
    double *sums; /* by row and output */
    double unit;  /* a power of two, small enough that a sum of means cannot overflow */

    size_t count;
    Walk walks[WALKS];
    uint32_t row_of[WALKS], leaf_of[WALKS];
} Batch;

static void lay_out_words(const Features *x, size_t row, uint64_t *slots)
{
    for (size_t i = 0; i < 2 * x->layout->n_words; i++)
        slots[i] = number_key(0);
    for (size_t i = x->words.starts[row]; i < x->words.starts[row + 1]; i++) {
        uint64_t *pair = slots + 2 * x->words.columns[i];
        pair[0] = pair[1] = number_key(x->words.values[i]);
    }
}

void lay_out_row(const Features *x, size_t row, uint64_t *slots)
{
    *slots++ = 0;
    for (size_t j = 0, count = x->layout->n_numbers; j < count; j++) {
        double number = x->numbers[j][row];
        *slots++ = isnan(number) ? 0 : number_key(number);
        *slots++ = sort_key(number);
    }
    for (size_t c = 0; c < x->layout->n_categories; c++) {
        *slots++ = UINT64_C(1) << MIN(x->codes[c][row], MASK_LEVELS);
        *slots++ = x->codes[c][row];
    }
    if (x->layout->n_words > 0)
        lay_out_words(x, row, slots);
}

static void step_each(const PackedNode *nodes, Walk *walks, size_t count)
{
    for (Walk *walk = walks; walk < walks + count; walk++) {
        walk->node = child_by_test(nodes[walk->node], walk->slots);
        __builtin_prefetch(&nodes[walk->node]);
    }
}

/* After each round, the walks that have reached a leaf drop out. */
static void walk_to_leaves(Batch *batch)
{
    const Ensemble *ensemble = batch->ensemble;
    for (size_t going = batch->count, kept; going > 0; going = kept) {
        for (size_t i = 0; i < STEPS_PER_ROUND; i++)
            step_each(ensemble->packed, batch->walks, going);
        kept = 0;
        for (size_t i = 0; i < going; i++) {
            Walk walk = batch->walks[i];
            const PackedNode *node = &ensemble->packed[walk.node];
            if (G_UNLIKELY(node->test == TEST_OF_SEARCH))
                walk.node = child_by_search(&ensemble->searches[node->search], walk.slots);
            batch->leaf_of[walk.index] = walk.node;
            batch->walks[kept] = walk;
            kept += node->test != TEST_OF_LEAF;
        }
    }
}

static void add_shares(const Ensemble *ensemble, uint32_t leaf, double *sums)
{
    Pairs tally = ensemble_tally(ensemble, leaf);
    double weight = tally_weight(tally, ensemble->class_weights);
    for (size_t i = 0; i < tally.count; i++) {
        uint32_t label = tally.items[i][0];
        sums[label] += tally.items[i][1] * ensemble->class_weights[label] / weight;
    }
}

/* Finishes the walks. A row's votes are added in the order of the trees, whatever the batch. */
static void count_votes(Batch *batch)
{
    const Ensemble *ensemble = batch->ensemble;
    walk_to_leaves(batch);
    for (size_t i = 0; i < batch->count; i++) {
        const PackedNode *leaf = &ensemble->packed[batch->leaf_of[i]];
        size_t row = batch->row_of[i];
        if (ensemble->n_classes == 0)
            batch->sums[row] += leaf->mean * batch->unit;
        else if (leaf->label != NO_CODE)
            batch->sums[row * ensemble->n_classes + leaf->label] += 1;
        else
            add_shares(ensemble, batch->leaf_of[i], batch->sums + row * ensemble->n_classes);
    }
    batch->count = 0;
}

static inline bool is_in_bag(const Bags *bags, size_t tree, size_t row)
{
    return bags && bags->words[tree * bags->stride + row / 64] >> row % 64 & 1;
}

/* `votes` receives the number of trees that voted on each row. */
static void walk_trees(Batch *batch, Rows rows, size_t row_slots, const Bags *bags, uint32_t *votes)
{
    memset(votes, 0, rows.count * sizeof *votes);
    for (size_t tree = 0; tree < batch->ensemble->n_trees; tree++) {
        if (batch->count + rows.count > WALKS)
            count_votes(batch);
        uint32_t root = ensemble_root(batch->ensemble, tree);
        size_t count = batch->count;
        for (uint32_t row = 0; row < rows.count; row++) {
            bool votes_on_row = !is_in_bag(bags, tree, rows.first + row);
            batch->walks[count] = (Walk){batch->slots + row * row_slots, root, (uint32_t)count};
            batch->row_of[count] = row;
            count += votes_on_row;
            votes[row] += votes_on_row;
        }
        batch->count = count;
    }
    count_votes(batch);
}

/* Turns a row's sums into means, and returns the first of the largest. */
static uint32_t average_votes(double *sums, size_t outputs, double total)
{
    for (size_t o = 0; o < outputs; o++)
        sums[o] /= total;
    return index_of_largest(sums, outputs);
}

bool ensemble_vote(const Ensemble *ensemble, const Features *x, Rows rows, const Bags *bags,
                   Outputs out, Error *err)
{
    size_t outputs = MAX(ensemble->n_classes, 1);
    size_t row_slots = first_slot(attribute_count(x->layout));
    size_t at_once = MAX(MIN(MAX_SLOTS / row_slots, rows.count), 1);
    g_auto(Arena) arena = {0};
    uint64_t few_slots[STACK_SLOTS], *slots = few_slots;
    if (at_once * row_slots > STACK_SLOTS)
        TRY(ARENA_NEW(&arena, slots, at_once * row_slots, err));

    Batch batch; /* too large to zero for a single row */
    batch.ensemble = ensemble;
    batch.slots = slots;
    batch.unit =
        ensemble->n_classes > 0 ? 1 : 2.0 / (1U << g_bit_storage(2 * ensemble->n_trees - 1));
    batch.count = 0;
    memset(out.values, 0, rows.count * outputs * sizeof *out.values);
    for (size_t done = 0; done < rows.count; done += at_once) {
        Rows some = {rows.first + done, MIN(at_once, rows.count - done)};
        uint32_t votes[PREDICT_BLOCK_ROWS];
        for (size_t row = 0; row < some.count; row++)
            lay_out_row(x, some.first + row, slots + row * row_slots);
        batch.sums = out.values + done * outputs;
        walk_trees(&batch, some, row_slots, bags, votes);
        for (size_t row = 0; row < some.count; row++) {
            uint32_t label =
                average_votes(batch.sums + row * outputs, outputs, votes[row] * batch.unit);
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
