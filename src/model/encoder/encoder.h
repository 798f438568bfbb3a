/* Turns a table's columns into an algorithm's features, in a way that is fixed by the training rows
 * and stored with the model. Like an estimator, it is fitted into a bundle and then opened. */
#pragma once

#include "fitd/algo/algorithm.h"
#include "fitd/table/schema.h"
#include "model/baskets/baskets.h"
#include "model/level_index.h"

typedef struct Encoder Encoder;

/* Of the training rows: labels or targets, or neither if the task has no target. */
typedef struct {
    const uint32_t *labels;
    size_t n_classes;
    const double *targets;
} TargetValues;

typedef struct {
    InputKind input;
    bool scaled;
    bool sparse_words;
    BasketOptions baskets;
    TargetValues answers; /* without them, there are no missing indicators */
    bool handles_missing; /* so numbers and dates need none */
} EncoderOptions;

/* Also encodes the table. The features point into it, the encoder and `scratch`. */
bool encoder_fit(const Table *table, EncoderOptions options, Encoder **out, Arena *scratch,
                 Features *x, Warnings *warnings, Error *err);

/* The same for other rows, which begin with the schema's columns. Not for baskets. The
 * warnings name the rows whose cells are unlike any in training. */
bool encoder_apply(const Encoder *encoder, const Table *table, Arena *scratch, Features *x,
                   Warnings *warnings, Error *err);

/* Says that one of the layout's numbers had gaps in training. Not every stored encoder can tell. */
void encoder_allow_gaps(Encoder *encoder, size_t number);

const Layout *encoder_layout(const Encoder *encoder);
const Schema *encoder_schema(const Encoder *encoder);

/* The "port" of "port=Cork". */
const char *encoder_category_name(const Encoder *encoder, size_t category);

/* The index into Features.codes of a feature column, by its exact name. False if there is no such
 * column, or it is not a category. */
bool encoder_find_category(const Encoder *encoder, const char *column, size_t *category);

/* The levels that training saw in one of the schema's columns; NULL if it is not a category. */
const LevelIndex *encoder_levels(const Encoder *encoder, size_t column);

/* For each of the schema's columns, every level that training saw, pooled ones last; or NULL if it
 * is not a category. */
bool encoder_known_levels(const Encoder *encoder, Arena *arena, const Dictionary *const **out,
                          Error *err);

size_t encoder_bytes(const Encoder *encoder);
bool encoder_save(const Encoder *encoder, Sink sink, Error *err);

/* It must be one that gives this kind of input. */
bool encoder_load(Source source, InputKind input, Encoder **out, Error *err);

void encoder_free(Encoder *encoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Encoder, encoder_free)
