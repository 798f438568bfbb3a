/* Apriori (Agrawal and Srikant, 1994) finds the itemsets of each length in turn. A candidate is
 * the union of two frequent itemsets that differ only in their last item, and one pass over the
 * baskets counts all the candidates. */
#include "mining.h"

enum { MAX_CANDIDATES = 100000000 };

typedef struct {
    Buffer *parents, *ranks, *counts;
} ItemsetBuilder;

typedef struct {
    const Mining *mining;
    Itemsets sets;
    NodeRange longest;

    /* Each of the longest itemsets has a counter for its union with each later sibling. Its
     * counters start at its offset. */
    size_t *offsets;
    uint32_t *counters;
    uint32_t *matches; /* scratch: the children of one node that a basket holds */
} AprioriPass;

static bool add_node(ItemsetBuilder *tree, uint32_t parent, uint32_t rank, uint32_t count,
                     Error *err)
{
    return buffer_append(tree->parents, &parent, sizeof parent, err) &&
           buffer_append(tree->ranks, &rank, sizeof rank, err) &&
           buffer_append(tree->counts, &count, sizeof count, err);
}

static size_t later_siblings(const Itemsets *sets, size_t node)
{
    return sets->children[sets->parents[node] + 1] - node - 1;
}

/* Counts a basket towards the candidates below `node`. The basket contains the node's itemset,
 * and `rest` is its remaining items. */
static void count_basket(const AprioriPass *pass, uint32_t node, const uint32_t *rest)
{
    size_t matches = 0;
    for (; *rest != BASKET_END; rest++) {
        uint32_t child = itemsets_child(&pass->sets, node, *rest);
        if (child >= pass->longest.first)
            pass->matches[matches++] = child;
        else if (child != EMPTY_SET)
            count_basket(pass, child, rest + 1);
    }
    for (size_t a = 0; a < matches; a++) {
        uint32_t *counters = pass->counters + pass->offsets[pass->matches[a] - pass->longest.first];
        for (size_t b = a + 1; b < matches; b++)
            counters[pass->matches[b] - pass->matches[a] - 1]++;
    }
}

static bool count_candidates(AprioriPass *pass, Arena *arena, Error *err)
{
    const RankedBaskets *baskets = &pass->mining->baskets;
    size_t candidates = 0;
    TRY(ARENA_NEW(arena, pass->offsets, pass->longest.end - pass->longest.first, err));
    for (size_t node = pass->longest.first; node < pass->longest.end; node++) {
        pass->offsets[node - pass->longest.first] = candidates;
        candidates += later_siblings(&pass->sets, node);
    }
    if (candidates > MAX_CANDIDATES)
        return fail(err, ERR_INVALID, "method",
                    "Apriori would count more than %d candidates at once; raise min_support, or "
                    "set method to auto, which finds the same itemsets",
                    MAX_CANDIDATES);
    TRY(ARENA_NEW(arena, pass->counters, candidates, err));
    TRY(ARENA_NEW(arena, pass->matches, baskets->items, err));

    for (size_t i = 0; i < baskets->length; i++) {
        if (i > 0 && baskets->entries[i - 1] != BASKET_END)
            continue;
        TRY(progress_check(pass->mining->progress, err));
        count_basket(pass, EMPTY_SET, baskets->entries + i);
    }
    return true;
}

/* Adds the frequent sets that are one item longer than the longest. */
static bool add_level(const Mining *mining, ItemsetBuilder *tree, NodeRange longest, Error *err)
{
    g_auto(Arena) scratch = {0};
    AprioriPass pass = {.mining = mining,
                        .sets = {.nodes = longest.end,
                                 .parents = (const uint32_t *)tree->parents->bytes,
                                 .ranks = (const uint32_t *)tree->ranks->bytes},
                        .longest = longest};
    TRY(itemsets_link(&pass.sets, &scratch, err));
    TRY(count_candidates(&pass, &scratch, err));

    /* Adding a node may move the tree's arrays, so their addresses are read again each time. */
    const uint32_t *count = pass.counters;
    for (uint32_t node = (uint32_t)longest.first; node < longest.end; node++) {
        uint32_t parent = ((const uint32_t *)tree->parents->bytes)[node];
        for (size_t other = node + 1; other < pass.sets.children[parent + 1]; other++, count++)
            if (*count >= mining->baskets.min_count)
                TRY(add_node(tree, node, ((const uint32_t *)tree->ranks->bytes)[other], *count,
                             err));
    }
    return true;
}

bool mine_apriori(const Mining *mining, Arena *arena, Itemsets *out, Error *err)
{
    g_auto(Buffer) parents = {0}, ranks = {0}, counts = {0};
    ItemsetBuilder tree = {&parents, &ranks, &counts};
    for (uint32_t rank = 0; rank <= mining->baskets.items; rank++)
        TRY(add_node(&tree, EMPTY_SET, rank, mining->baskets.counts[rank], err));

    NodeRange longest = {1, mining->baskets.items + 1};
    for (size_t length = 1; length < mining->max_length && longest.first < longest.end; length++) {
        TRY(progress_step(mining->progress, length, MAX_ITEMSET_LENGTH + 1, err));
        TRY(add_level(mining, &tree, longest, err));
        longest = (NodeRange){longest.end, parents.length / sizeof(uint32_t)};
    }
    *out = (Itemsets){.nodes = longest.end,
                      .parents = buffer_give_to(&parents, arena),
                      .ranks = buffer_give_to(&ranks, arena),
                      .counts = buffer_give_to(&counts, arena)};
    return true;
}
