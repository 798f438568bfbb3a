/* Apriori (Agrawal and Srikant, 1994): the sets of each length in turn. The candidates join two
 * frequent sets that differ in their last item alone, and one pass over the baskets counts them. */
#include "mining.h"

enum { MAX_CANDIDATES = 100000000 };

typedef struct {
    Buffer parents, ranks, counts;
} GrowingTree;

typedef struct {
    const Mining *mining;
    Itemsets sets;
    NodeRange longest;

    /* Each of the longest sets has a counter for each later sibling, from its offset on. */
    size_t *offsets;
    uint32_t *tally;
    uint32_t *held; /* scratch: the children of one node that a basket holds */
} Pass;

static void growing_tree_clear(GrowingTree *tree)
{
    buffer_clear(&tree->parents);
    buffer_clear(&tree->ranks);
    buffer_clear(&tree->counts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GrowingTree, growing_tree_clear)

static bool add_node(GrowingTree *tree, uint32_t parent, uint32_t rank, uint32_t count, Error *err)
{
    return buffer_append(&tree->parents, &parent, sizeof parent, err) &&
           buffer_append(&tree->ranks, &rank, sizeof rank, err) &&
           buffer_append(&tree->counts, &count, sizeof count, err);
}

static size_t later_siblings(const Itemsets *sets, size_t node)
{
    return sets->children[sets->parents[node] + 1] - node - 1;
}

/* Counts the candidates below a node whose set the basket holds, given the rest of the basket. */
static void count_basket(const Pass *pass, uint32_t node, const uint32_t *rest)
{
    size_t held = 0;
    for (; *rest != BASKET_END; rest++) {
        uint32_t child = itemsets_child(&pass->sets, node, *rest);
        if (child >= pass->longest.first)
            pass->held[held++] = child;
        else if (child != EMPTY_SET)
            count_basket(pass, child, rest + 1);
    }
    for (size_t a = 0; a < held; a++) {
        uint32_t *tally = pass->tally + pass->offsets[pass->held[a] - pass->longest.first];
        for (size_t b = a + 1; b < held; b++)
            tally[pass->held[b] - pass->held[a] - 1]++;
    }
}

static bool count_candidates(Pass *pass, Arena *arena, Error *err)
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
    TRY(ARENA_NEW(arena, pass->tally, candidates, err));
    TRY(ARENA_NEW(arena, pass->held, baskets->items, err));

    for (size_t i = 0; i < baskets->length; i++) {
        if (i > 0 && baskets->entries[i - 1] != BASKET_END)
            continue;
        TRY(progress_check(pass->mining->progress, err));
        count_basket(pass, EMPTY_SET, baskets->entries + i);
    }
    return true;
}

/* Adds the frequent sets that are one item longer than the longest. */
static bool add_level(const Mining *mining, GrowingTree *tree, NodeRange longest, Error *err)
{
    g_auto(Arena) scratch = {0};
    Pass pass = {.mining = mining,
                 .sets = {.nodes = longest.end,
                          .parents = (const uint32_t *)tree->parents.bytes,
                          .ranks = (const uint32_t *)tree->ranks.bytes},
                 .longest = longest};
    TRY(itemsets_link(&pass.sets, &scratch, err));
    TRY(count_candidates(&pass, &scratch, err));

    /* Additions move the tree's arrays, so they are looked up afresh. */
    const uint32_t *count = pass.tally;
    for (uint32_t node = (uint32_t)longest.first; node < longest.end; node++) {
        uint32_t parent = ((const uint32_t *)tree->parents.bytes)[node];
        for (size_t other = node + 1; other < pass.sets.children[parent + 1]; other++, count++)
            if (*count >= mining->baskets.min_count)
                TRY(add_node(tree, node, ((const uint32_t *)tree->ranks.bytes)[other], *count,
                             err));
    }
    return true;
}

bool mine_apriori(const Mining *mining, Arena *arena, Itemsets *out, Error *err)
{
    g_auto(GrowingTree) tree = {0};
    for (uint32_t rank = 0; rank <= mining->baskets.items; rank++)
        TRY(add_node(&tree, EMPTY_SET, rank, mining->baskets.counts[rank], err));

    NodeRange longest = {1, mining->baskets.items + 1};
    for (size_t length = 1; length < mining->max_length && longest.first < longest.end; length++) {
        TRY(progress_step(mining->progress, length, MAX_LENGTH + 1, err));
        TRY(add_level(mining, &tree, longest, err));
        longest = (NodeRange){longest.end, tree.parents.length / sizeof(uint32_t)};
    }
    *out = (Itemsets){.nodes = longest.end,
                      .parents = buffer_give_to(&tree.parents, arena),
                      .ranks = buffer_give_to(&tree.ranks, arena),
                      .counts = buffer_give_to(&tree.counts, arena)};
    return true;
}
