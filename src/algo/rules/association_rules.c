/* Association rules: the sets of items that many baskets hold, and the rules "baskets with these
 * items tend to have those" that follow from their counts (Agrawal, Imielinski and Swami, 1993).
 *
 * The parts, in the order of a fit:
 *
 *     mining              numbers the frequent items, and recodes the baskets
 *     eclat, projection   find the frequent itemsets; `apriori` does so too, more slowly
 *     itemsets            holds them as a prefix tree
 *     rules               splits them into rules
 *     rule_model          opens the stored arrays for `queries`, which page their answers with
 *                         `top_k`
 *     recommend           chooses the items to offer, for `carts` and `hit_rate` */
#include "mining.h"
#include "rule_model.h"

#include "fitd/algo/recommendations.h"
#include "fitd/base/budget.h"
#include "fitd/base/pool.h"

typedef enum { METHOD_AUTO, METHOD_APRIORI } MiningMethod;

typedef struct {
    double min_support, min_confidence, min_lift;
    int64_t max_len, max_consequent;
    MiningMethod method;
    const char *basket_column, *item_column;
    BasketLayout layout;
} RuleParams;

static const Param param_rows[] = {
    PARAM_REAL(RuleParams, min_support, .initial = "0.01", .above_min = true, .max = 1,
               .help = "The least share of the baskets that an itemset must be in."),
    PARAM_REAL(RuleParams, min_confidence, .initial = "0.2", .max = 1,
               .help = "The least share of the baskets with a rule's antecedent that must also "
                       "have its consequent."),
    PARAM_REAL(RuleParams, min_lift,
               .help = "The least factor by which a rule's antecedent must make its consequent "
                       "more likely. At 1 the two are independent."),
    PARAM_INT(RuleParams, max_len, .min = 1,
              .help = "The most items in an itemset, and so in both sides of a rule together."),
    PARAM_INT(RuleParams, max_consequent, .min = 1,
              .help = "The most items in a rule's consequent."),
    PARAM_CHOICE(RuleParams, method, .initial = "auto", .words = PARAM_WORDS("auto", "apriori"),
                 .help = "How to find the itemsets. Both give the same; auto, which is Eclat, is "
                         "much the faster."),
    PARAM_STRING(RuleParams, basket_column,
                 .help = "In a table with a row for each item bought, the column that tells the "
                         "baskets apart."),
    PARAM_STRING(RuleParams, item_column,
                 .help = "In a table with a row for each item bought, the column of the items."),
    PARAM_CHOICE(RuleParams, layout, .initial = "auto", .words = BASKET_LAYOUT_WORDS,
                 .help = "In a table with a row for each basket, what the cells are: quantities of "
                         "the item that the column names; slots, which name the items; or "
                         "attributes, which give items such as size=big."),
};

/* A fit's peak bytes for each itemset and each rule, including the unused capacity of its
 * buffers. */
enum { ITEMSET_BYTES = 64, RULE_BYTES = 36 };

/* Lowers a limit to what the memory budget can hold. Too many results then fail early, with a
 * message about the results and not about memory. */
static size_t limit_for_budget(size_t limit, size_t bytes_each)
{
    return MIN(limit, budget_unreserved() / 3 / bytes_each);
}

static size_t limit_or_max(int64_t param)
{
    return param == PARAM_UNSET ? SIZE_MAX : (size_t)param;
}

/* The number of results is unknown until they are found. The estimate allows for one itemset and
 * one rule for every sixteen items in the baskets. Any more are taken from the budget during the
 * fit. */
static bool plan(const Problem *problem, size_t *bytes, Error *err)
{
    const Features *x = &problem->x;
    size_t entries = x->words.starts[x->rows] + x->rows, lanes = parallel_lanes();
    if (entries >= UINT32_MAX) /* an offset into RankedBaskets.entries has 32 bits */

        return fail(err, ERR_TOO_LARGE, NULL,
                    "the baskets hold more than 4 billion items in all; train on a sample of them");
    size_t results = entries / 16;
    *bytes = (2 + 2 * lanes) * entries * sizeof(uint32_t) + (64 + 12 * lanes) * x->layout->n_words +
             MIN(results, limit_for_budget(MAX_ITEMSETS, ITEMSET_BYTES) / 4) * ITEMSET_BYTES +
             MIN(results, limit_for_budget(MAX_RULES, RULE_BYTES) / 4) * RULE_BYTES;
    return true;
}

static bool find_itemsets(const Problem *problem, Progress progress, Bundle *arrays, Itemsets *out,
                          Error *err)
{
    const RuleParams *params = problem->shape.params;
    g_auto(Arena) scratch = {0};
    Mining mining = {.max_length = limit_or_max(params->max_len),
                     .max_itemsets = limit_for_budget(MAX_ITEMSETS, ITEMSET_BYTES),
                     .progress = progress};
    TRY(rank_baskets(&problem->x, params->min_support, &scratch, &mining.baskets, err));
    TRY(BUNDLE_COPY(arrays, "item_columns", mining.baskets.columns, mining.baskets.items, err));
    if (params->method == METHOD_AUTO)
        return mine_eclat(&mining, bundle_arena(arrays), out, err);

    /* Apriori would need many slow passes to discover that there are too many itemsets, so Eclat
     * runs first to check the limit. */
    Itemsets within_limit;
    mining.progress = progress_part(progress, 0, 0.1);
    TRY(mine_eclat(&mining, &scratch, &within_limit, err));
    mining.progress = progress_part(progress, 0.1, 1);
    return mine_apriori(&mining, bundle_arena(arrays), out, err);
}

static void warn_of_no_rules(const RuleParams *params, const Itemsets *sets, Warnings *warnings)
{
    const char *reason = "none is confident enough; lower min_confidence or min_support";
    if (params->max_len == 1)
        reason = "a rule takes two items; raise max_len";
    else if (sets->nodes - 1 == itemsets_items(sets))
        reason = "no two items are together in enough baskets; lower min_support";
    else if (params->min_lift > 0)
        reason = "none has enough confidence and lift; lower min_confidence or min_lift";
    warn(warnings, "no_rules", "no rule was found, since %s", reason);
}

static bool fit(const Problem *problem, Bundle *arrays, Error *err)
{
    const RuleParams *params = problem->shape.params;
    g_auto(Arena) scratch = {0};
    Itemsets sets;
    TRY(find_itemsets(problem, progress_part(problem->progress, 0, 0.7), arrays, &sets, err));
    TRY(itemsets_link(&sets, &scratch, err));

    RuleLimits limits = {.min_confidence = params->min_confidence,
                         .min_lift = isnan(params->min_lift) ? 0 : params->min_lift,
                         .max_consequent = limit_or_max(params->max_consequent),
                         .max_rules = limit_for_budget(MAX_RULES, RULE_BYTES)};
    Rules rules;
    TRY(rules_derive(&sets, limits, progress_part(problem->progress, 0.7, 1), bundle_arena(arrays),
                     &rules, err));
    if (rules.count == 0)
        warn_of_no_rules(params, &sets, problem->warnings);
    itemsets_store(&sets, arrays);
    rules_store(rules, arrays);
    return bundle_put_number(arrays, "min_confidence", limits.min_confidence, err) &&
           bundle_put_number(arrays, "min_lift", limits.min_lift, err);
}

static bool prepare(Estimator *estimator, Error *err)
{
    RuleModel *model;
    TRY(ARENA_NEW(&estimator->arena, model, 1, err));
    TRY(rule_model_load(estimator->arrays, estimator->shape.layout->names, &estimator->arena, model,
                        err));
    estimator->state = model;
    estimator->row_cost = model->sets.nodes + model->rules.count;
    return true;
}

static bool describe(const Estimator *estimator, Writer *out, Error *err G_GNUC_UNUSED)
{
    const RuleModel *model = estimator->state;
    write_count(out, "baskets", model->sets.counts[EMPTY_SET]);
    write_count(out, "itemsets", model->sets.nodes - 1);
    write_count(out, "rules", model->rules.count);
    return true;
}

static BasketOptions basket_options(const void *values)
{
    const RuleParams *params = values;
    return (BasketOptions){{"basket_column", params->basket_column},
                           {"item_column", params->item_column},
                           params->layout};
}

const Algorithm association_rules_algorithm = {
    .name = "association_rules",
    .help = "Finds the items that baskets often hold together, the rules between them, and what to "
            "recommend for a cart.",
    .tasks = {[TASK_ASSOCIATION] = true},
    .input = INPUT_BASKETS,
    .scaling = SCALE_NEVER,
    .params = PARAM_TABLE(RuleParams, param_rows),
    .plan = plan,
    .fit = fit,
    .prepare = prepare,
    .describe = describe,
    .basket_options = basket_options,
    .queries = association_queries,
};
