/* Rules, each of which splits a frequent itemset in two, and their measures. */
#pragma once

#include "fitd/base/progress.h"
#include "itemsets.h"

#include <math.h>

enum { MAX_RULES = 10000000 };

/* Three nodes of the itemsets. It is stored as three numbers in this order. */
typedef struct {
    uint32_t itemset, antecedent, consequent;
} AssociationRule;

typedef struct {
    const AssociationRule *items;
    size_t count;
} Rules;

typedef struct {
    double min_confidence, min_lift;
    size_t max_consequent;
    size_t max_rules;
} RuleLimits;

/* In order of itemset. Fails if there are more than `max_rules`. */
bool rules_derive(const Itemsets *sets, RuleLimits limits, Progress progress, Arena *arena,
                  Rules *out, Error *err);

/* The bundle borrows the rules. */
void rules_store(Rules rules, Bundle *bundle);
bool rules_load(const Bundle *bundle, const Itemsets *sets, Rules *out, Error *err);

/* The numbers of baskets: in all, with both sides of a rule, and with each side. */
typedef struct {
    uint64_t all, both, antecedent, consequent;
} RuleCounts;

static inline RuleCounts rule_counts(const Itemsets *sets, AssociationRule rule)
{
    return (RuleCounts){sets->counts[EMPTY_SET], sets->counts[rule.itemset],
                        sets->counts[rule.antecedent], sets->counts[rule.consequent]};
}

/* Each measure is a ratio of integers, rounded once. A threshold such as 0.07 is also rounded
 * once, when it is parsed. So values that are mathematically equal are the same double. */

static inline double rule_support(RuleCounts n)
{
    return (double)n.both / (double)n.all;
}

static inline double rule_confidence(RuleCounts n)
{
    return (double)n.both / (double)n.antecedent;
}

static inline double rule_lift(RuleCounts n)
{
    return (double)(n.both * n.all) / (double)(n.antecedent * n.consequent);
}

static inline double rule_leverage(RuleCounts n)
{
    uint64_t seen = n.both * n.all, expected = n.antecedent * n.consequent;
    double excess = seen >= expected ? (double)(seen - expected) : -(double)(expected - seen);
    return excess / (double)(n.all * n.all);
}

static inline double rule_conviction(RuleCounts n)
{
    if (n.both == n.antecedent)
        return INFINITY;
    return (double)(n.antecedent * (n.all - n.consequent)) /
           (double)(n.all * (n.antecedent - n.both));
}
