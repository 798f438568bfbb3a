/* The leave-one-out hit rate of the recommendations, and of the most popular items.
 *
 * The items of all the baskets form one list, which is visited in strides of about 0.618 of its
 * length. Any number of such strides are spread evenly over the list (Knuth, TAOCP 6.4), so the
 * count can stop when it has done enough work. Work is counted in steps of the search and checked
 * between rounds, so the sample does not depend on the clock or the number of threads. */
#include "recommend.h"

#include "fitd/base/cancellation.h"
#include "fitd/base/pool.h"
#include "fitd/math/sets.h"

enum { CHUNK_ITEMS = 16, FIRST_ROUND_ITEMS = 64 };

#define GOLDEN_FRACTION 0.6180339887498949

/* The baskets of two or more items, as rising ranks and then a 0 for each item that is not
 * frequent. */
typedef struct {
    size_t count, items, longest;
    size_t *starts;
    uint32_t *ranks;
} RankLists;

typedef struct {
    Recommender recommender;
    uint32_t *cart;
    size_t infrequent, hits, popular_hits;
} Lane;

typedef struct {
    RankLists baskets;
    size_t stride;
    Rows round; /* of the visits */
    Lane **lanes;
} HitJob;

static bool rank_names(const RuleModel *model, const Dictionary *names, Arena *arena,
                       const uint32_t **out, Warnings *warnings, Error *err)
{
    uint32_t *ranks, unknown = 0, example = 0;
    TRY(ARENA_NEW(arena, ranks, names->count, err));
    for (uint32_t code = 0; code < names->count; code++) {
        size_t column = item_column(model, dictionary_text(names, code));
        if (column != NOT_FOUND)
            ranks[code] = model->rank_of[column];
        else if (unknown++ == 0)
            example = code;
    }
    if (unknown > 0)
        warn(warnings, "unknown_item",
             "%u of the %u distinct items, such as \"%.*s\", were in none of the training baskets; "
             "they count as misses",
             unknown, names->count, TEXT_EXCERPT(dictionary_text(names, example)));
    *out = ranks;
    return true;
}

static bool list_ranks(HeldOutBaskets given, const uint32_t *rank_of, Arena *arena, RankLists *out,
                       Error *err)
{
    const uint64_t *starts = given.items.starts;
    RankLists lists = {0};
    TRY(ARENA_NEW(arena, lists.starts, given.count + 1, err));
    TRY(ARENA_NEW(arena, lists.ranks, starts[given.count], err));
    for (size_t b = 0; b < given.count; b++) {
        size_t size = starts[b + 1] - starts[b];
        if (size < 2)
            continue;
        uint32_t *ranks = lists.ranks + lists.items;
        size_t frequent = 0;
        for (size_t i = 0; i < size; i++) {
            ranks[frequent] = rank_of[given.items.columns[starts[b] + i]];
            frequent += ranks[frequent] != 0;
        }
        set_kernels()->sort(ranks, frequent);
        lists.items += size;
        lists.starts[++lists.count] = lists.items;
        lists.longest = MAX(lists.longest, size);
    }
    *out = lists;
    return true;
}

static size_t greatest_common_divisor(size_t a, size_t b)
{
    return b == 0 ? a : greatest_common_divisor(b, a % b);
}

/* A stride that has no factor in common with the length visits every place once. */
static size_t golden_stride(size_t length)
{
    size_t stride = (size_t)(GOLDEN_FRACTION * (double)length) + 1;
    while (greatest_common_divisor(stride, length) != 1)
        stride++;
    return stride;
}

static size_t basket_at(const RankLists *baskets, size_t place)
{
    size_t basket = 0;
    for (size_t span = baskets->count; span > 1; span -= span / 2)
        basket += baskets->starts[basket + span / 2] <= place ? span / 2 : 0;
    return basket;
}

static bool is_offered(Rules offers, uint32_t rank)
{
    for (size_t i = 0; i < offers.count; i++)
        if (offers.items[i].consequent == rank)
            return true;
    return false;
}

static void hide_item(const RankLists *baskets, size_t place, Lane *lane)
{
    uint32_t hidden = baskets->ranks[place];
    if (hidden == 0) {
        lane->infrequent++;
        return;
    }
    size_t basket = basket_at(baskets, place), size = 0;
    size_t first = baskets->starts[basket], end = baskets->starts[basket + 1];
    for (size_t i = first; i < end; i++)
        if (i != place && baskets->ranks[i] != 0)
            lane->cart[size++] = baskets->ranks[i];
    Recommender *recommender = &lane->recommender;
    recommender->steps += end - first;
    lane->hits += is_offered(recommend(recommender, lane->cart, size), hidden);
    lane->popular_hits += is_offered(recommend_popular(recommender, lane->cart, size), hidden);
}

static bool hide_chunk(void *context, size_t index, size_t lane, Error *err)
{
    const HitJob *job = context;
    Rows visits = rows_chunk(job->round.count, CHUNK_ITEMS, index);
    for (size_t i = 0; i < visits.count; i++) {
        TRY(cancellation_check(err));
        size_t visit = job->round.first + visits.first + i;
        hide_item(&job->baskets, visit * job->stride % job->baskets.items, job->lanes[lane]);
    }
    return true;
}

bool count_hits(const Estimator *estimator, HeldOutBaskets baskets, RecommendLimits limits,
                size_t max_cost, HitCounts *out, Warnings *warnings, Error *err)
{
    if (baskets.items.starts[baskets.count] >= UINT32_MAX) /* a visit times the stride must fit */
        return fail(err, ERR_TOO_LARGE, NULL,
                    "the baskets hold more than 4 billion items in all; send a sample of them");
    const RuleModel *model = estimator->state;
    g_auto(Arena) scratch = {0};
    const uint32_t *rank_of;
    HitJob job = {0};
    size_t lanes = parallel_lanes();
    TRY(rank_names(model, baskets.names, &scratch, &rank_of, warnings, err));
    TRY(list_ranks(baskets, rank_of, &scratch, &job.baskets, err));
    TRY(job.lanes = arena_alloc(&scratch, lanes, sizeof(Lane *), err));
    for (size_t l = 0; l < lanes; l++) { /* allocated apart, so that they share no cache line */
        TRY(ARENA_NEW(&scratch, job.lanes[l], 1, err));
        TRY(ARENA_NEW(&scratch, job.lanes[l]->cart, job.baskets.longest, err));
        TRY(recommender_init(&job.lanes[l]->recommender, model, limits, NULL, &scratch, err));
    }
    job.stride = golden_stride(job.baskets.items);

    HitCounts counts = {.baskets = job.baskets.count, .items = job.baskets.items};
    for (size_t cost = 0; counts.hidden < counts.items && cost <= max_cost;) {
        size_t wanted = MAX(FIRST_ROUND_ITEMS, counts.hidden / 4);
        job.round = (Rows){counts.hidden, MIN(wanted, counts.items - counts.hidden)};
        TRY(parallel_for(chunks_of(job.round.count, CHUNK_ITEMS), hide_chunk, &job, err));
        counts.hidden += job.round.count;
        cost = 0;
        for (size_t l = 0; l < lanes; l++)
            cost += job.lanes[l]->recommender.steps * SEARCH_STEP_COST;
    }
    for (size_t l = 0; l < lanes; l++) {
        counts.infrequent += job.lanes[l]->infrequent;
        counts.hits += job.lanes[l]->hits;
        counts.popular_hits += job.lanes[l]->popular_hits;
    }
    *out = counts;
    return true;
}
