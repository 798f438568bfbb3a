/* A walk down a tree is a chain of loads, each waiting on the last. So many walks, of several rows
 * or several trees, take one step each in turn, and their waits overlap. */
#include "vote.h"

#include "attributes.h"

enum { WALKS = PREDICT_BLOCK_ROWS, STEPS_PER_ROUND = 4, MOST_SLOTS = 1 << 15, STACK_SLOTS = 256 };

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
} Poll;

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

static void step_each(const Step *steps, Walk *walks, size_t count)
{
    for (Walk *walk = walks; walk < walks + count; walk++) {
        walk->node = child_by_step(steps[walk->node], walk->slots);
        __builtin_prefetch(&steps[walk->node]);
    }
}

/* After each round, the walks that have reached a leaf drop out. */
static void walk_to_leaves(Poll *poll)
{
    const Ensemble *ensemble = poll->ensemble;
    for (size_t going = poll->count, kept; going > 0; going = kept) {
        for (size_t i = 0; i < STEPS_PER_ROUND; i++)
            step_each(ensemble->steps, poll->walks, going);
        kept = 0;
        for (size_t i = 0; i < going; i++) {
            Walk walk = poll->walks[i];
            const Step *step = &ensemble->steps[walk.node];
            if (G_UNLIKELY(step->test == TEST_OF_SEARCH))
                walk.node = child_by_search(&ensemble->searches[step->search], walk.slots);
            poll->leaf_of[walk.index] = walk.node;
            poll->walks[kept] = walk;
            kept += step->test != TEST_OF_LEAF;
        }
    }
}

static void add_shares(const Ensemble *ensemble, uint32_t leaf, double *sums)
{
    const uint32_t *lists = ensemble->streams[STREAM_TALLIES];
    Pairs tally = pairs_at(lists + ensemble->tally_at[leaf]);
    double weight = tally_weight(tally, ensemble->class_weights);
    for (size_t i = 0; i < tally.count; i++) {
        uint32_t label = tally.items[i][0];
        sums[label] += tally.items[i][1] * ensemble->class_weights[label] / weight;
    }
}

/* Finishes the walks. A row's votes are added in the order of the trees, whatever the batch. */
static void count_votes(Poll *poll)
{
    const Ensemble *ensemble = poll->ensemble;
    walk_to_leaves(poll);
    for (size_t i = 0; i < poll->count; i++) {
        const Step *leaf = &ensemble->steps[poll->leaf_of[i]];
        size_t row = poll->row_of[i];
        if (ensemble->n_classes == 0)
            poll->sums[row] += leaf->mean * poll->unit;
        else if (leaf->label != NO_CODE)
            poll->sums[row * ensemble->n_classes + leaf->label] += 1;
        else
            add_shares(ensemble, poll->leaf_of[i], poll->sums + row * ensemble->n_classes);
    }
    poll->count = 0;
}

static inline bool is_in_bag(const Bags *bags, size_t tree, size_t row)
{
    return bags && bags->words[tree * bags->stride + row / 64] >> row % 64 & 1;
}

/* `votes` receives the number of trees that had a say on each row. */
static void poll_trees(Poll *poll, Rows rows, size_t row_slots, const Bags *bags, uint32_t *votes)
{
    memset(votes, 0, rows.count * sizeof *votes);
    for (size_t tree = 0; tree < poll->ensemble->n_trees; tree++) {
        if (poll->count + rows.count > WALKS)
            count_votes(poll);
        uint32_t root = ensemble_root(poll->ensemble, tree);
        size_t count = poll->count;
        for (uint32_t row = 0; row < rows.count; row++) {
            bool has_say = !is_in_bag(bags, tree, rows.first + row);
            poll->walks[count] = (Walk){poll->slots + row * row_slots, root, (uint32_t)count};
            poll->row_of[count] = row;
            count += has_say;
            votes[row] += has_say;
        }
        poll->count = count;
    }
    count_votes(poll);
}

/* Turns a row's sums into means, and returns the first of the largest. */
static uint32_t settle(double *sums, size_t outputs, double total)
{
    uint32_t best = 0;
    for (uint32_t o = 0; o < outputs; o++) {
        sums[o] /= total;
        best = sums[o] > sums[best] ? o : best;
    }
    return best;
}

bool ensemble_vote(const Ensemble *ensemble, const Features *x, Rows rows, const Bags *bags,
                   Outputs out, Error *err)
{
    size_t outputs = MAX(ensemble->n_classes, 1),
           row_slots = first_slot(attribute_count(x->layout));
    size_t at_once = MAX(MIN(MOST_SLOTS / row_slots, rows.count), 1);
    g_auto(Arena) arena = {0};
    uint64_t few_slots[STACK_SLOTS], *slots = few_slots;
    if (at_once * row_slots > STACK_SLOTS)
        TRY(ARENA_NEW(&arena, slots, at_once * row_slots, err));

    Poll poll; /* too large to zero for a single row */
    poll.ensemble = ensemble;
    poll.slots = slots;
    poll.unit =
        ensemble->n_classes > 0 ? 1 : 2.0 / (1U << g_bit_storage(2 * ensemble->n_trees - 1));
    poll.count = 0;
    memset(out.values, 0, rows.count * outputs * sizeof *out.values);
    for (size_t done = 0; done < rows.count; done += at_once) {
        Rows some = {rows.first + done, MIN(at_once, rows.count - done)};
        uint32_t votes[PREDICT_BLOCK_ROWS];
        for (size_t row = 0; row < some.count; row++)
            lay_out_row(x, some.first + row, slots + row * row_slots);
        poll.sums = out.values + done * outputs;
        poll_trees(&poll, some, row_slots, bags, votes);
        for (size_t row = 0; row < some.count; row++) {
            uint32_t label = settle(poll.sums + row * outputs, outputs, votes[row] * poll.unit);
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
