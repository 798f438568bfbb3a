/* Scores a model of association rules on held-out baskets. */
#pragma once

#include "fitd/algo/recommendations.h"
#include "fitd/model/model.h"
#include "fitd/table/read.h"

/* The first three say how to read a table that is not laid out as the training rows were. */
typedef struct {
    const char *basket_column, *item_column;
    BasketLayout layout;
    RecommendLimits limits;
} BasketEvaluation;

extern const ParamTable basket_evaluation_params;

static inline bool model_takes_baskets(const Model *model)
{
    return model_algorithm(model)->input == INPUT_BASKETS;
}

/* Reads the table for model_write_hit_rate. */
bool model_read_baskets(const Model *model, const BasketEvaluation *options, const Upload *upload,
                        Table **out, Warnings *warnings, Error *err);

/* Writes the members `metrics` and `baseline`, and the counts behind them. */
bool model_write_hit_rate(const Model *model, const BasketEvaluation *options, const Table *table,
                          Writer *out, Warnings *warnings, Error *err);
