/* Turns a table's columns into an algorithm's features, in a way that is fixed by the training rows
 * and stored with the model. Like an estimator, it is fitted into a bundle and then opened. */
#pragma once

#include "fitd/algo/algorithm.h"
#include "fitd/table/schema.h"
#include "model/baskets/baskets.h"
#include "model/level_index.h"

typedef struct Encoder Encoder;

/* In a category with more levels than this, the rare levels are pooled into one column. */
enum { MAX_UNPOOLED_LEVELS = 100 };

/* The y of the training rows: labels or targets, or neither if the task has no target. */
typedef struct {
    const uint32_t *labels;
    size_t n_classes;
    const double *targets;
} TargetValues;

typedef struct {
    InputKind input; /* what the algorithm takes: a one-hot matrix, columns of codes, or baskets */
    bool scaled;
    bool sparse_words;
    BasketOptions baskets;
    TargetValues y;        /* without y, there are no missing indicators */
    bool handles_missing;  /* if so, numbers and dates need no missing indicators */
    const double *weights; /* of the rows; NULL if all are 1 */
} EncoderOptions;

/* Fits an encoder, and encodes the table. The features point into the table, the encoder and
 * `scratch`. */
bool encoder_fit(const Table *table, EncoderOptions options, Encoder **out, Arena *scratch,
                 Features *x, Warnings *warnings, Error *err);

/* Encodes other rows, which begin with the schema's columns. It does not take baskets. The warnings
 * name the rows whose cells are unlike any in training. */
bool encoder_apply(const Encoder *encoder, const Table *table, Arena *scratch, Features *x,
                   Warnings *warnings, Error *err);

/* Declares the schema's columns as a graph's inputs, and encodes them there. It fails, with the
 * graph's error, unless they are all numbers and categories. */
bool encoder_onnx(const Encoder *encoder, OnnxGraph *g, OnnxFeatures *out);

/* Records that one of the layout's numbers had missing values in training, which encoders from
 * older releases do not store. */
void encoder_allow_missing(Encoder *encoder, size_t number);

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

/* A column of a model that another library fitted. */
typedef struct {
    const char *name;
    Names levels;   /* of a category, which end with "" for a missing cell; none for a number */
    bool has_codes; /* its levels are whole numbers, and any other such number is valid too */
    double missing_within; /* a number that is no further than this from 0 is missing; or 0 */
} DeclaredColumn;

/* The column of a table with no rows. */
Column declared_heading(const DeclaredColumn *column);

/* Saves an encoder whose features are the numbers and then the categories. It knows no ranges, so
 * it finds no number unusual. */
bool encoder_save_declared(const DeclaredColumn *columns, size_t count, Sink sink, Error *err);

/* Fails unless the stored encoder gives this kind of input. */
bool encoder_load(Source source, InputKind input, Encoder **out, Error *err);

void encoder_free(Encoder *encoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Encoder, encoder_free)
