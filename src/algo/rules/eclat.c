/* Eclat (Zaki, 2000) searches the prefix tree depth first, and counts each itemset's extensions
 * in only the baskets that contain it. Each thread takes all the itemsets that start with one
 * item. The recursion is never deeper than MAX_ITEMSET_LENGTH. */
#include "projection.h"

#include "fitd/base/pool.h"

/* How many sets a thread finds before it adds them to the shared total. */
enum { REPORT_EVERY = 4096 };

/* One itemset in a depth-first list. `rank` is its last item; the others are those of the
 * nearest shorter itemset before it. */
typedef struct {
    uint32_t length, rank, count;
} FoundItemset;

typedef struct {
    _Alignas(64) Projector projector;                  /* lanes share no cache line */
    ProjectionBuffers buffers[MAX_ITEMSET_LENGTH + 1]; /* by the length of the set */
    Buffer found;
    size_t unreported;
} EclatLane;

/* The part of a lane's list that holds the itemsets which start with one item. */
typedef struct {
    const EclatLane *lane;
    size_t first, end;
} EclatBranch;

typedef struct {
    const Mining *mining;
    Projection all;
    EclatLane *lanes;
    EclatBranch *branches;
    atomic_size_t total;
} EclatJob;

static void lane_clear(void *object)
{
    EclatLane *lane = object;
    for (size_t i = 0; i < G_N_ELEMENTS(lane->buffers); i++)
        projection_buffers_clear(&lane->buffers[i]);
    buffer_clear(&lane->found);
}

static bool add_to_total(EclatJob *job, EclatLane *lane, Error *err)
{
    size_t total = atomic_fetch_add(&job->total, lane->unreported) + lane->unreported;
    lane->unreported = 0;
    if (total > job->mining->max_itemsets)
        return fail(err, ERR_INVALID, "min_support",
                    "there are more than %zu frequent itemsets; raise min_support, or cap their "
                    "length with max_len",
                    job->mining->max_itemsets);
    return true;
}

/* Lists the parent's itemset plus its extension `index`, which has `length` items in all, and
 * then every frequent extension of that. */
static bool mine_extension(EclatJob *job, EclatLane *lane, const Projection *parent, size_t index,
                           uint32_t length, Error *err)
{
    const Mining *mining = job->mining;

    /* Every subset of a frequent itemset is frequent, so one long itemset can prove at once that
     * the limit will be exceeded. */
    size_t subsets = ((size_t)1 << length) - 1;
    lane->unreported += subsets > mining->max_itemsets ? subsets : 1;
    if (subsets > mining->max_itemsets || lane->unreported >= REPORT_EVERY)
        TRY(add_to_total(job, lane, err));

    FoundItemset found = {length, parent->extensions[index].rank, parent->extensions[index].count};
    TRY(buffer_append(&lane->found, &found, sizeof found, err));
    if (length == mining->max_length || index + 1 == parent->count)
        return true;

    Projection projection;
    TRY(progress_check(mining->progress, err));
    TRY(project(&lane->projector, parent, index, length + 1 < mining->max_length,
                &lane->buffers[length], &projection, err));
    for (size_t e = 0; e < projection.count; e++)
        TRY(mine_extension(job, lane, &projection, e, length + 1, err));
    return true;
}

static bool mine_branch(void *context, size_t index, size_t lane_index, Error *err)
{
    EclatJob *job = context;
    EclatLane *lane = &job->lanes[lane_index];
    size_t first = lane->found.length / sizeof(FoundItemset);
    TRY(progress_step(job->mining->progress, index, job->all.count, err));
    TRY(mine_extension(job, lane, &job->all, index, 1, err));
    job->branches[index] = (EclatBranch){lane, first, lane->found.length / sizeof(FoundItemset)};
    return add_to_total(job, lane, err);
}

/* A stable counting sort by length turns the depth-first lists into the order of the tree. */
static bool build_tree(const EclatJob *job, size_t lanes, Arena *arena, Itemsets *out, Error *err)
{
    uint32_t next[MAX_ITEMSET_LENGTH + 2] = {1, 1}; /* the next node of each length */
    for (size_t l = 0; l < lanes; l++) {
        const Buffer *list = &job->lanes[l].found;
        for (size_t i = 0; i < list->length / sizeof(FoundItemset); i++)
            next[((const FoundItemset *)list->bytes)[i].length + 1]++;
    }
    for (size_t length = 1; length <= MAX_ITEMSET_LENGTH; length++)
        next[length + 1] += next[length];

    size_t nodes = next[MAX_ITEMSET_LENGTH + 1];
    uint32_t *parents, *ranks, *counts;
    TRY(ARENA_NEW(arena, parents, nodes, err));
    TRY(ARENA_NEW(arena, ranks, nodes, err));
    TRY(ARENA_NEW(arena, counts, nodes, err));
    counts[EMPTY_SET] = (uint32_t)job->all.support;
    for (size_t b = 0; b < job->all.count; b++) {
        EclatBranch branch = job->branches[b];
        const FoundItemset *found = (const FoundItemset *)branch.lane->found.bytes;
        for (size_t i = branch.first; i < branch.end; i++) {
            uint32_t node = next[found[i].length]++;
            parents[node] = next[found[i].length - 1] - 1;
            ranks[node] = found[i].rank;
            counts[node] = found[i].count;
        }
    }
    *out = (Itemsets){.nodes = nodes, .parents = parents, .ranks = ranks, .counts = counts};
    return true;
}

bool mine_eclat(const Mining *mining, Arena *arena, Itemsets *out, Error *err)
{
    g_auto(Arena) scratch = {0};
    g_auto(ProjectionBuffers) buffers = {0};
    EclatJob job = {.mining = mining};
    size_t lanes = parallel_lanes();
    TRY(project_all(&mining->baskets, &buffers, &job.all, err));
    TRY(ARENA_NEW(&scratch, job.branches, job.all.count, err));
    TRY(ARENA_NEW(&scratch, job.lanes, lanes, err));
    for (size_t l = 0; l < lanes; l++) {
        arena_adopt(&scratch, &job.lanes[l], lane_clear);
        TRY(projector_init(&job.lanes[l].projector, &mining->baskets, &scratch, err));
    }
    TRY(parallel_for(job.all.count, mine_branch, &job, err));
    return build_tree(&job, lanes, arena, out, err);
}
