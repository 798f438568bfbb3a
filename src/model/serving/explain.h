/* The explanations of a batch's rows, computed a block at a time on all threads. */
#pragma once

#include "explainer.h"
#include "outputs.h"

typedef struct {
    const Model *model;
    Explainer explainer;
    uint32_t label; /* the class to explain, or NO_CODE for each row's predicted one */

    Rows rows;             /* of the batch, that the block now holds */
    Prediction prediction; /* of those rows; its arena also holds the explanations */
    Explanation *explanations;
} ExplanationBlock;

/* The block must last as long as the arena. */
bool explanation_block_init(ExplanationBlock *block, const Model *model, uint32_t label,
                            Arena *arena, Error *err);

/* Explains the rows from `first` on: as many as take a fraction of a second, and little memory. */
bool explanation_block_fill(ExplanationBlock *block, const Features *x, size_t first, Error *err);

/* What the output is, such as "log_odds". */
const char *explanation_quantity(const ExplanationBlock *block);

/* These take a row of the batch that the block holds. */
static inline const Explanation *explanation_at(const ExplanationBlock *block, size_t row)
{
    return &block->explanations[row - block->rows.first];
}
bool explanation_overflows(const ExplanationBlock *block, size_t row);
void explanation_write_json(const ExplanationBlock *block, size_t row, Writer *out);
void explanation_write_csv(const ExplanationBlock *block, size_t row, Writer *out);

/* The CSV columns: any class, the base, each column's contribution and the output. */
bool explanation_name_columns(const Model *model, Arena *arena, Names *out, Error *err);

/* The multiply-adds that explaining this many rows takes; 0 if the model cannot be explained. */
double explanation_cost(const Model *model, double rows);
