/* The cart's subsets are never enumerated. The search follows the prefix tree through the
 * itemsets that have at most one item from outside the cart, so it visits no node twice, however
 * large the cart is. */
#include "rule_model.h"

#include "top_k.h"

typedef struct {
    const Itemsets *sets;
    const ItemSelection *cart;
    RecommendLimits limits;
    AssociationRule
        *best; /* by the consequent's rank; its itemset is EMPTY_SET until one is found */
} CartSearch;

/* Keeps the rule if it is the most confident so far for its consequent. Ties go to the earlier
 * antecedent, which is never the longer. */
static void consider(const CartSearch *search, AssociationRule rule)
{
    RuleCounts n = rule_counts(search->sets, rule);
    if (n.both * n.all <= n.antecedent * n.consequent ||
        rule_confidence(n) < search->limits.min_confidence ||
        rule_lift(n) < search->limits.min_lift)
        return;
    AssociationRule *best = &search->best[rule.consequent];
    RuleCounts m = rule_counts(search->sets, *best);
    uint64_t new_confidence = n.both * m.antecedent, best_confidence = m.both * n.antecedent;
    if (best->itemset == EMPTY_SET || new_confidence > best_confidence ||
        (new_confidence == best_confidence && rule.antecedent < best->antecedent))
        *best = rule;
}

/* Considers a rule, and then those that add cart items to its antecedent, starting at the cart's
 * item `first`. */
static void extend_rule(const CartSearch *search, AssociationRule rule, size_t first)
{
    const Itemsets *sets = search->sets;
    const ItemSelection *cart = search->cart;
    consider(search, rule);

    /* Whichever list is the shorter is looked up in the other. */
    uint32_t first_child = sets->children[rule.itemset];
    size_t children = sets->children[rule.itemset + 1] - first_child;
    bool by_cart = cart->count - first < children;
    for (size_t i = 0; i < (by_cart ? cart->count - first : children); i++) {
        uint32_t rank = by_cart ? cart->ranks[first + i] : sets->ranks[first_child + i];
        uint32_t itemset =
            cart->contains[rank] ? itemsets_child(sets, rule.itemset, rank) : EMPTY_SET;
        if (itemset == EMPTY_SET)
            continue;
        AssociationRule longer = {itemset, itemsets_child(sets, rule.antecedent, rank),
                                  rule.consequent};
        extend_rule(search, longer, by_cart ? first + i + 1 : first);
    }
}

/* Searches below a node whose items are all in the cart. */
static void search_below(const CartSearch *search, uint32_t node)
{
    const Itemsets *sets = search->sets;
    for (uint32_t child = sets->children[node]; child < sets->children[node + 1]; child++) {
        uint32_t rank = sets->ranks[child];
        if (search->cart->contains[rank])
            search_below(search, child);
        else
            extend_rule(search, (AssociationRule){child, node, rank}, 0);
    }
}

/* No rule leads to a popular item, so it has no confidence or lift. */
static void write_page(const RuleModel *model, const AssociationRule *best, TopK *top, Writer *out)
{
    size_t count;
    const ScoredIndex *page = top_k_page(top, &count);
    for (size_t i = 0; i < count; i++) {
        AssociationRule rule = best[page[i].index];
        RuleCounts n = rule_counts(&model->sets, rule);
        bool popular = rule.antecedent == EMPTY_SET, measured = !popular || !model->has_thresholds;
        write_object(out, NULL);
        write_string(out, "item", model->names.items[model->columns[rule.consequent - 1]]);
        write_bool(out, "popular", popular);
        write_number(out, "support", rule_support(n));
        write_number(out, "confidence", measured ? rule_confidence(n) : NAN);
        write_number(out, "lift", measured ? rule_lift(n) : NAN);
        write_items(model, rule.antecedent, out, "because");
        write_end(out);
    }
}

bool write_recommendations(const RuleModel *model, const ItemSelection *cart,
                           RecommendLimits limits, Writer *out, Error *err)
{
    g_auto(Arena) scratch = {0};
    const Itemsets *sets = &model->sets;
    size_t items = itemsets_items(sets), limit = limits.max_items;
    CartSearch search = {.sets = sets, .cart = cart, .limits = limits};
    TRY(ARENA_NEW(&scratch, search.best, items + 1, err));
    search_below(&search, EMPTY_SET);

    /* If two items have equal confidence, the lower rank comes first: it is rarer, and so has
     * the higher lift. */
    TopK by_rule, popular;
    TRY(top_k_init(&by_rule, items, 0, limit, &scratch, err));
    for (uint32_t rank = 1; rank <= items; rank++)
        if (search.best[rank].itemset != EMPTY_SET)
            top_k_push(&by_rule, rank, rule_confidence(rule_counts(sets, search.best[rank])));

    TRY(top_k_init(&popular, items, 0, limit - MIN(limit, by_rule.total), &scratch, err));
    for (uint32_t rank = 1; rank <= items; rank++) {
        if (search.best[rank].itemset != EMPTY_SET || cart->contains[rank])
            continue;
        search.best[rank] = (AssociationRule){rank, EMPTY_SET, rank};
        top_k_push(&popular, rank, sets->counts[rank]);
    }

    write_array(out, "recommendations");
    write_page(model, search.best, &by_rule, out);
    write_page(model, search.best, &popular, out);
    write_end(out);
    return true;
}
