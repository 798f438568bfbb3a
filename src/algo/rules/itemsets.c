#include "itemsets.h"

bool itemsets_link(Itemsets *sets, Arena *arena, Error *err)
{
    uint32_t *children;
    TRY(ARENA_NEW(arena, children, sets->nodes + 1, err));
    for (size_t node = 1; node < sets->nodes; node++)
        children[sets->parents[node] + 1]++;
    children[0] = 1;
    for (size_t node = 0; node < sets->nodes; node++)
        children[node + 1] += children[node];
    sets->children = children;
    return true;
}

void itemsets_store(const Itemsets *sets, Bundle *bundle)
{
    BUNDLE_BORROW(bundle, "itemset_parents", sets->parents, sets->nodes);
    BUNDLE_BORROW(bundle, "itemset_ranks", sets->ranks, sets->nodes);
    BUNDLE_BORROW(bundle, "itemset_counts", sets->counts, sets->nodes);
}

static bool parents_are_valid(const Itemsets *sets)
{
    if (sets->nodes == 0 || sets->nodes - 1 > MAX_ITEMSETS || sets->parents[0] != EMPTY_SET)
        return false;
    for (size_t node = 1; node < sets->nodes; node++)
        if (sets->parents[node] >= node || sets->parents[node] < sets->parents[node - 1])
            return false;

    /* The last set is among the longest. */
    size_t length = 0;
    for (size_t node = sets->nodes - 1; node != EMPTY_SET; node = sets->parents[node])
        length++;
    return length <= MAX_ITEMSET_LENGTH;
}

static bool ranks_are_valid(const Itemsets *sets)
{
    size_t items = itemsets_items(sets);
    for (size_t node = 0; node <= items; node++)
        if (sets->ranks[node] != node)
            return false;
    for (size_t node = items + 1; node < sets->nodes; node++) {
        uint32_t parent = sets->parents[node];
        size_t before = sets->parents[node - 1] == parent ? node - 1 : parent;
        if (sets->ranks[node] <= sets->ranks[before] || sets->ranks[node] > items)
            return false;
    }
    return true;
}

static bool counts_are_valid(const Itemsets *sets)
{
    for (size_t node = 0; node < sets->nodes; node++)
        if (sets->counts[node] == 0 || sets->counts[node] > sets->counts[sets->parents[node]])
            return false;
    return true;
}

bool itemsets_load(const Bundle *bundle, Arena *arena, Itemsets *out, Error *err)
{
    Itemsets sets = {.nodes = bundle_count(bundle, "itemset_parents")};
    TRY(BUNDLE_GET(bundle, "itemset_parents", sets.parents, sets.nodes, err));
    TRY(BUNDLE_GET(bundle, "itemset_ranks", sets.ranks, sets.nodes, err));
    TRY(BUNDLE_GET(bundle, "itemset_counts", sets.counts, sets.nodes, err));
    TRY(bundle_require(parents_are_valid(&sets), "itemset_parents", err));
    TRY(itemsets_link(&sets, arena, err));
    TRY(bundle_require(ranks_are_valid(&sets), "itemset_ranks", err));
    TRY(bundle_require(counts_are_valid(&sets), "itemset_counts", err));
    *out = sets;
    return true;
}

size_t itemsets_members(const Itemsets *sets, uint32_t node, uint32_t ranks[MAX_ITEMSET_LENGTH])
{
    size_t length = 0;
    for (uint32_t at = node; at != EMPTY_SET; at = sets->parents[at])
        length++;
    for (size_t i = length; i-- > 0; node = sets->parents[node])
        ranks[i] = sets->ranks[node];
    return length;
}
