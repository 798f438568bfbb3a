/* A fitted association model as its queries read it, and the lookup of items by name. */
#pragma once

#include "fitd/algo/algorithm.h"
#include "rules.h"

typedef struct {
    Itemsets sets;
    Rules rules;
    Names names;             /* of all items, by column, and so in strcmp order */
    const uint32_t *columns; /* of the item of rank r, at r - 1 */
    const uint32_t *rank_of; /* of each column; 0 for an item that is not frequent */

    /* The thresholds of training. An older stored model lacks them: they are then 0, and
     * has_thresholds is false. */
    double min_confidence, min_lift;
    bool has_thresholds;
} RuleModel;

bool rule_model_load(const Bundle *arrays, Names names, Arena *arena, RuleModel *out, Error *err);

/* The frequent items that a request names. */
typedef struct {
    const uint32_t *ranks; /* rising, each once */
    size_t count;
    const bool *contains; /* by rank */
    bool complete;        /* every name is among them */
} ItemSelection;

/* Warns of each name that is unknown or not frequent. */
bool select_items(const RuleModel *model, Names names, Arena *arena, ItemSelection *out,
                  Warnings *warnings, Error *err);

/* The names of a node's items, in order. */
void write_items(const RuleModel *model, uint32_t node, Writer *out, const char *key);

/* /itemsets, /rules and /recommend, for an estimator whose state is a RuleModel. */
extern const Query association_queries[];

typedef struct {
    double min_confidence, min_lift;
    size_t max_items;
} RecommendLimits;

/* Writes the member `recommendations`. An item is ranked by its most confident rule whose
 * antecedent is in the cart, among the rules that meet the limits and have a lift above 1. The
 * most popular of the other items fill any places that remain. */
bool write_recommendations(const RuleModel *model, const ItemSelection *cart,
                           RecommendLimits limits, Writer *out, Error *err);
