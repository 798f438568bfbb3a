/* A fitted association model as its queries read it, and the lookup of items by name. */
#pragma once

#include "fitd/algo/algorithm.h"
#include "rules.h"
#include "top_k.h"

typedef struct {
    Itemsets sets;
    Rules rules;
    Names names;                      /* of all items, by column, and so in strcmp order */
    const uint32_t *columns;          /* of the item of rank r, at r - 1 */
    const uint32_t *rank_of;          /* of each column; 0 for an item that is not frequent */
    const ScoredIndex *by_popularity; /* the ranks, from the commonest item down */

    /* The thresholds of training. An older stored model lacks them: they are then 0, and
     * has_thresholds is false. */
    double min_confidence, min_lift;
    bool has_thresholds;
} RuleModel;

bool rule_model_load(const Bundle *arrays, Names names, Arena *arena, RuleModel *out, Error *err);

/* NOT_FOUND if no training basket held the item. */
size_t item_column(const RuleModel *model, Text name);

/* Returns the item's rank, or 0 with a warning if it is unknown or not frequent. The name is
 * trimmed, as a table's cells are. */
uint32_t item_rank(const RuleModel *model, const char *given, Warnings *warnings);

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

/* /items, /itemsets, /rules and /recommend, for an estimator whose state is a RuleModel. */
extern const Query association_queries[];
