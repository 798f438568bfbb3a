#include "carts.h"

/* Selects the itemsets that contain all of some given items. */
typedef struct {
    const uint8_t *matches; /* by node, how many of the items it contains; NULL selects all */
    size_t wanted;
} ItemFilter;

static bool item_filter(const RuleModel *model, Names names, Arena *arena, ItemFilter *out,
                        Warnings *warnings, Error *err)
{
    if (names.count == 0) {
        *out = (ItemFilter){0};
        return true;
    }
    const Itemsets *sets = &model->sets;
    ItemSelection items;
    uint8_t *matches;
    TRY(select_items(model, names, arena, &items, warnings, err));
    TRY(ARENA_NEW(arena, matches, sets->nodes, err));
    for (size_t node = 1; node < sets->nodes; node++)
        matches[node] = matches[sets->parents[node]] + items.contains[sets->ranks[node]];
    *out = (ItemFilter){matches, items.complete ? items.count : SIZE_MAX};
    return true;
}

static bool passes(ItemFilter filter, size_t node)
{
    return !filter.matches || filter.matches[node] == filter.wanted;
}

typedef struct {
    int64_t limit, offset;
} ItemQuery;

static const Param item_params[] = {PARAM_PAGE(ItemQuery)};

static double support_of(const Itemsets *sets, size_t node)
{
    return (double)sets->counts[node] / sets->counts[EMPTY_SET];
}

static bool answer_items(const Estimator *estimator, const void *params, QueryReply *answer,
                         Error *err G_GNUC_UNUSED)
{
    const RuleModel *model = estimator->state;
    const ItemQuery *query = params;
    size_t first = MIN((size_t)query->offset, model->names.count);
    size_t end = first + MIN((size_t)query->limit, model->names.count - first);
    Writer *out = answer->json;
    write_count(out, "total", model->names.count);
    write_array(out, "items");
    for (size_t column = first; column < end; column++) {
        uint32_t rank = model->rank_of[column];
        write_object(out, NULL);
        write_string(out, "item", model->names.items[column]);
        write_number(out, "support", rank == 0 ? NAN : support_of(&model->sets, rank));
        write_end(out);
    }
    write_end(out);
    write_warnings(out, &(Warnings){0});
    return true;
}

typedef struct {
    Names items;
    double min_support;
    int64_t min_len, max_len;
    int64_t limit, offset;
} ItemsetQuery;

static const Param itemset_params[] = {
    PARAM_NAMES(ItemsetQuery, items, .help = "Only the itemsets that have all of these items."),
    PARAM_REAL(ItemsetQuery, min_support, .initial = "0", .max = 1,
               .help = "Only the itemsets that are in at least this share of the baskets."),
    PARAM_INT(ItemsetQuery, min_len, .initial = "1", .min = 1,
              .help = "Only the itemsets with at least this many items."),
    PARAM_INT(ItemsetQuery, max_len, .min = 1,
              .help = "Only the itemsets with at most this many items."),
    PARAM_PAGE(ItemsetQuery),
};

static void push_itemsets(const Itemsets *sets, const ItemsetQuery *query, ItemFilter filter,
                          TopK *top)
{
    int64_t longest = query->max_len == PARAM_UNSET ? MAX_ITEMSET_LENGTH
                                                    : MIN(query->max_len, MAX_ITEMSET_LENGTH);
    NodeRange level = {0, 1};
    for (int64_t length = 1; length <= longest; length++) {
        level = itemsets_next_level(sets, level);
        if (length < query->min_len)
            continue;
        for (size_t node = level.first; node < level.end; node++)
            if (passes(filter, node) && support_of(sets, node) >= query->min_support)
                top_k_push(top, (uint32_t)node, sets->counts[node]);
    }
}

static bool answer_itemsets(const Estimator *estimator, const void *params, QueryReply *answer,
                            Error *err)
{
    const RuleModel *model = estimator->state;
    const Itemsets *sets = &model->sets;
    const ItemsetQuery *query = params;
    g_auto(Arena) scratch = {0};
    g_auto(Warnings) warnings = {0};
    ItemFilter filter;
    TopK top;
    TRY(item_filter(model, query->items, &scratch, &filter, &warnings, err));
    TRY(top_k_init(&top, sets->nodes, (size_t)query->offset, (size_t)query->limit, &scratch, err));
    push_itemsets(sets, query, filter, &top);

    size_t count;
    const ScoredIndex *page = top_k_page(&top, &count);
    Writer *out = answer->json;
    write_count(out, "total", top.total);
    write_array(out, "itemsets");
    for (size_t i = 0; i < count; i++) {
        write_object(out, NULL);
        write_items(model, page[i].index, out, "items");
        write_count(out, "count", sets->counts[page[i].index]);
        write_number(out, "support", support_of(sets, page[i].index));
        write_end(out);
    }
    write_end(out);
    write_warnings(out, &warnings);
    return true;
}

typedef enum { BY_LIFT, BY_CONFIDENCE, BY_SUPPORT, BY_COUNT, BY_LEVERAGE, BY_CONVICTION } RuleOrder;

typedef struct {
    Names antecedent, consequent;
    double min_support, min_confidence, min_lift;
    RuleOrder sort;
    int64_t limit, offset;
} RuleQuery;

static const Param rule_params[] = {
    PARAM_NAMES(RuleQuery, antecedent,
                .help = "Only the rules whose antecedent has all of these items."),
    PARAM_NAMES(RuleQuery, consequent,
                .help = "Only the rules whose consequent has all of these items."),
    PARAM_REAL(RuleQuery, min_support, .initial = "0", .max = 1,
               .help = "Only the rules with at least this support."),
    PARAM_REAL(RuleQuery, min_confidence, .initial = "0", .max = 1,
               .help = "Only the rules with at least this confidence."),
    PARAM_REAL(RuleQuery, min_lift, .initial = "0",
               .help = "Only the rules with at least this lift."),
    PARAM_CHOICE(
        RuleQuery, sort, .initial = "lift",
        .words = PARAM_WORDS("lift", "confidence", "support", "count", "leverage", "conviction"),
        .help = "The measure to list the rules by, from the highest down."),
    PARAM_PAGE(RuleQuery),
};

static double score_of(RuleCounts n, RuleOrder order)
{
    switch (order) {
    case BY_LIFT:
        return rule_lift(n);
    case BY_CONFIDENCE:
        return rule_confidence(n);
    case BY_LEVERAGE:
        return rule_leverage(n);
    case BY_CONVICTION:
        return rule_conviction(n);
    default:
        return (double)n.both;
    }
}

/* A threshold of 0 costs no division. */
static bool meets_thresholds(RuleCounts n, const RuleQuery *query)
{
    return (query->min_support == 0 || rule_support(n) >= query->min_support) &&
           (query->min_confidence == 0 || rule_confidence(n) >= query->min_confidence) &&
           (query->min_lift == 0 || rule_lift(n) >= query->min_lift);
}

static void write_rule(const RuleModel *model, AssociationRule rule, Writer *out)
{
    RuleCounts n = rule_counts(&model->sets, rule);
    write_object(out, NULL);
    write_items(model, rule.antecedent, out, "antecedent");
    write_items(model, rule.consequent, out, "consequent");
    write_count(out, "count", n.both);
    write_number(out, "support", rule_support(n));
    write_number(out, "confidence", rule_confidence(n));
    write_number(out, "lift", rule_lift(n));
    write_number(out, "leverage", rule_leverage(n));
    write_number(out, "conviction", rule_conviction(n));
    write_end(out);
}

static bool answer_rules(const Estimator *estimator, const void *params, QueryReply *answer,
                         Error *err)
{
    const RuleModel *model = estimator->state;
    Rules rules = model->rules;
    const RuleQuery *query = params;
    g_auto(Arena) scratch = {0};
    g_auto(Warnings) warnings = {0};
    ItemFilter antecedents, consequents;
    TopK top;
    TRY(item_filter(model, query->antecedent, &scratch, &antecedents, &warnings, err));
    TRY(item_filter(model, query->consequent, &scratch, &consequents, &warnings, err));
    TRY(top_k_init(&top, rules.count, (size_t)query->offset, (size_t)query->limit, &scratch, err));
    for (uint32_t r = 0; r < rules.count; r++) {
        AssociationRule rule = rules.items[r];
        if (!passes(antecedents, rule.antecedent) || !passes(consequents, rule.consequent))
            continue;
        RuleCounts n = rule_counts(&model->sets, rule);
        if (meets_thresholds(n, query))
            top_k_push(&top, r, score_of(n, query->sort));
    }

    size_t count;
    const ScoredIndex *page = top_k_page(&top, &count);
    write_count(answer->json, "total", top.total);
    write_array(answer->json, "rules");
    for (size_t i = 0; i < count; i++)
        write_rule(model, rules.items[page[i].index], answer->json);
    write_end(answer->json);
    write_warnings(answer->json, &warnings);
    return true;
}

static const Param cart_params[] = {
    PARAM_NAMES(CartQuery, items, .help = "What is in the cart. It may be empty."),
    PARAM_TREE(CartQuery, carts, .help = "A list of carts, in place of items."),
    PARAM_NAMES(CartQuery, exclude, .help = "Items never to recommend."),
    PARAM_RECOMMEND_LIMITS(CartQuery, 0),
};

const Query association_queries[] = {
    {.name = "items",
     .help = "Every item of the training baskets, by name. A rare one has a null support.",
     .params = PARAM_TABLE(ItemQuery, item_params),
     .answer = answer_items},
    {.name = "itemsets",
     .help = "The frequent itemsets, from the commonest down.",
     .params = PARAM_TABLE(ItemsetQuery, itemset_params),
     .answer = answer_itemsets},
    {.name = "rules",
     .help = "The rules and their measures. An infinite conviction is null.",
     .params = PARAM_TABLE(RuleQuery, rule_params),
     .answer = answer_rules},
    {.name = "recommend",
     .help = "Items that a cart makes more likely, by confidence, and then popular ones.",
     .takes_body = true,
     .params = PARAM_TABLE(CartQuery, cart_params),
     .answer = answer_recommend},
    {0},
};
