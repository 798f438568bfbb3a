/* The cart's subsets are never enumerated. The search follows the prefix tree through the
 * itemsets that have at most one item from outside the cart, so it visits no node twice, however
 * large the cart is. */
#include "recommend.h"

/* Of printing one recommendation, in the units of Estimator.row_cost. */
enum { OFFER_COST = 1500 };

/* Keeps the rule if it is the most confident so far for its consequent. Ties go to the earlier
 * antecedent, which is never the longer. */
static void consider(Recommender *search, AssociationRule rule)
{
    RuleCounts n = rule_counts(&search->model->sets, rule);
    if (n.both * n.all <= n.antecedent * n.consequent ||
        rule_confidence(n) < search->limits.min_confidence ||
        rule_lift(n) < search->limits.min_lift)
        return;
    AssociationRule *best = &search->best[rule.consequent];
    RuleCounts m = rule_counts(&search->model->sets, *best);
    uint64_t new_confidence = n.both * m.antecedent, best_confidence = m.both * n.antecedent;
    if (best->itemset == EMPTY_SET || new_confidence > best_confidence ||
        (new_confidence == best_confidence && rule.antecedent < best->antecedent))
        *best = rule;
}

/* Considers a rule, and then those that add cart items to its antecedent, starting at the cart's
 * item `first`. */
static void extend_rule(Recommender *search, AssociationRule rule, size_t first)
{
    const Itemsets *sets = &search->model->sets;
    consider(search, rule);

    /* Whichever list is the shorter is looked up in the other. */
    uint32_t first_child = sets->children[rule.itemset];
    size_t children = sets->children[rule.itemset + 1] - first_child;
    bool by_cart = search->cart_size - first < children;
    size_t lookups = by_cart ? search->cart_size - first : children;
    search->steps += lookups;
    for (size_t i = 0; i < lookups; i++) {
        uint32_t rank = by_cart ? search->cart[first + i] : sets->ranks[first_child + i];
        uint32_t itemset =
            search->in_cart[rank] ? itemsets_child(sets, rule.itemset, rank) : EMPTY_SET;
        if (itemset == EMPTY_SET)
            continue;
        AssociationRule longer = {itemset, itemsets_child(sets, rule.antecedent, rank),
                                  rule.consequent};
        extend_rule(search, longer, by_cart ? first + i + 1 : first);
    }
}

static bool is_excluded(const Recommender *search, uint32_t rank)
{
    return search->excluded && search->excluded[rank];
}

/* Searches below a node whose items are all in the cart. */
static void search_below(Recommender *search, uint32_t node)
{
    const Itemsets *sets = &search->model->sets;
    search->steps += sets->children[node + 1] - sets->children[node];
    for (uint32_t child = sets->children[node]; child < sets->children[node + 1]; child++) {
        uint32_t rank = sets->ranks[child];
        if (search->in_cart[rank])
            search_below(search, child);
        else if (!is_excluded(search, rank))
            extend_rule(search, (AssociationRule){child, node, rank}, 0);
    }
}

bool recommender_init(Recommender *recommender, const RuleModel *model, RecommendLimits limits,
                      const bool *excluded, Arena *arena, Error *err)
{
    size_t items = itemsets_items(&model->sets), limit = MIN((size_t)limits.limit, items);
    *recommender = (Recommender){
        .model = model,
        .limits = {isnan(limits.min_confidence) ? model->min_confidence : limits.min_confidence,
                   isnan(limits.min_lift) ? model->min_lift : limits.min_lift, (int64_t)limit},
        .excluded = excluded,
    };
    return ARENA_NEW(arena, recommender->in_cart, items + 1, err) &&
           ARENA_NEW(arena, recommender->best, items + 1, err) &&
           ARENA_NEW(arena, recommender->offers, limit, err) &&
           top_k_init(&recommender->empty_top, items, 0, limit, arena, err);
}

static void set_cart(Recommender *recommender, const uint32_t *cart, size_t size)
{
    recommender->cart = cart;
    recommender->cart_size = size;
    for (size_t i = 0; i < size; i++)
        recommender->in_cart[cart[i]] = true;
}

/* Adds popular items to the `count` offers that rules gave, and forgets the cart. */
static Rules fill_and_finish(Recommender *recommender, size_t count)
{
    const RuleModel *model = recommender->model;
    size_t items = itemsets_items(&model->sets), limit = (size_t)recommender->limits.limit;
    for (size_t i = 0; i < items && count < limit; i++) {
        uint32_t rank = model->by_popularity[i].index;
        if (recommender->best[rank].itemset == EMPTY_SET && !recommender->in_cart[rank] &&
            !is_excluded(recommender, rank))
            recommender->offers[count++] = (AssociationRule){rank, EMPTY_SET, rank};
    }
    for (size_t i = 0; i < recommender->cart_size; i++)
        recommender->in_cart[recommender->cart[i]] = false;
    recommender->steps += count + recommender->cart_size;
    return (Rules){recommender->offers, count};
}

Rules recommend(Recommender *recommender, const uint32_t *cart, size_t size)
{
    const Itemsets *sets = &recommender->model->sets;
    AssociationRule *best = recommender->best;
    size_t items = itemsets_items(sets), count;
    set_cart(recommender, cart, size);
    search_below(recommender, EMPTY_SET);

    /* If two items have equal confidence, the lower rank comes first: it is rarer, and so has
     * the higher lift. */
    TopK top = recommender->empty_top;
    for (uint32_t rank = 1; rank <= items; rank++)
        if (best[rank].itemset != EMPTY_SET)
            top_k_push(&top, rank, rule_confidence(rule_counts(sets, best[rank])));
    const ScoredIndex *page = top_k_page(&top, &count);
    for (size_t i = 0; i < count; i++)
        recommender->offers[i] = best[page[i].index];

    Rules offers = fill_and_finish(recommender, count);
    memset(best, 0, (items + 1) * sizeof *best);
    return offers;
}

Rules recommend_popular(Recommender *recommender, const uint32_t *cart, size_t size)
{
    set_cart(recommender, cart, size);
    return fill_and_finish(recommender, 0);
}

/* Each item is tried with those subsets of the cart that are frequent beside it, which are
 * usually few more than its single items and pairs. */
size_t recommendation_cost(const Estimator *estimator, size_t size, size_t limit)
{
    const Itemsets *sets = &((const RuleModel *)estimator->state)->sets;
    size_t items = itemsets_items(sets), subsets = 1 + saturating_mul(size, size + 1) / 2;
    return MIN(saturating_mul(items, subsets), sets->nodes) * SEARCH_STEP_COST +
           MIN(limit, items) * OFFER_COST;
}
