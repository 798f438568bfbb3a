/* A source column yields one or more parts, and each part is a number, a category or words. */
#pragma once

#include "encoder.h"

#include <float.h>

/* The enum's values are stored. */
typedef enum {
    PART_NUMBER,
    PART_TREND, /* a date, in days since 1970 */
    PART_CATEGORY,
    PART_WEEKDAY,
    PART_MONTH,
    PART_HOUR,
    PART_WORDS,
    PART_ITEMS,
    PART_MISSING,            /* a missing indicator, whose one level marks the missing cells */
    PART_MISSING_OR_PRESENT, /* with a level for present cells too, as naive Bayes needs */
    PART_KINDS
} PartKind;

/* In the order that the layout has them. */
typedef enum { BLOCK_NUMBERS, BLOCK_CATEGORIES, BLOCK_WORDS, BLOCKS } FeatureBlock;

static inline FeatureBlock block_of(PartKind kind)
{
    return kind < PART_CATEGORY                       ? BLOCK_NUMBERS
           : kind == PART_WORDS || kind == PART_ITEMS ? BLOCK_WORDS
                                                      : BLOCK_CATEGORIES;
}

static inline bool is_calendar(PartKind kind)
{
    return kind == PART_WEEKDAY || kind == PART_MONTH || kind == PART_HOUR;
}

static inline bool is_indicator(PartKind kind)
{
    return kind == PART_MISSING || kind == PART_MISSING_OR_PRESENT;
}

/* A table's codes with missing moved from NO_CODE to 0, so that they can index an array. */
static inline size_t slot_of(uint32_t code)
{
    return (uint32_t)(code + 1);
}

/* How many rows a row counts as, in the choice of levels, words and indicators. That is its weight
 * as a whole number, so that counts add up alike in any order. */
static inline uint32_t row_copies(const double *weights, size_t row)
{
    return weights ? (uint32_t)CLAMP(round(weights[row]), 1, UINT32_MAX) : 1;
}

/* A count that reaches UINT32_MAX stays there. */
static inline void add_copies(uint32_t *count, uint32_t copies)
{
    *count = (uint32_t)MIN((uint64_t)*count + copies, UINT32_MAX);
}

/* The levels of a category that training saw. A missing cell is the level "", if it is one. */
typedef struct {
    const LevelIndex *index;
    Names names;
    size_t kept;    /* this many have their own columns, and the rest share one more */
    size_t fill;    /* the level that a missing cell takes in place of "", or NOT_FOUND */
    bool are_codes; /* see DeclaredColumn */
} CategoryLevels;

typedef struct {
    PartKind kind;
    size_t source;
    const char *name;
    size_t first, width; /* its columns in the layout */
    CategoryLevels levels;
    const Dictionary *words;
    char separator; /* if the words are tags, what stands between them; otherwise 0 */
} EncoderPart;

/* What a number or date may be without a warning. */
typedef struct {
    double low, high;
    bool allows_missing;
} ValidRange;

struct Encoder {
    Bundle *arrays;
    Schema *schema;
    const EncoderPart *parts; /* numbers, then categories, then words */
    size_t n_parts;
    const LevelIndex **levels_of_source; /* NULL for a column that is not a category */
    ValidRange *valid_ranges;            /* for each number */
    Layout layout;
    Arena arena;
};

/* Whether the column can yield the part. */
bool part_suits(PartKind kind, const Column *source);

/* The name of a part's own array: "part.3.levels". */
typedef struct {
    char text[48];
} ArrayName;

ArrayName part_array(size_t part, const char *what);

/* Takes ownership of the bundle, even on failure. */
bool encoder_open(Bundle *arrays, Encoder **out, Error *err);

/* The cells of a part, as a column of numbers, categories or text: the source column itself, or
 * what is derived from a date or a time of day. */
bool part_cells(PartKind kind, const Column *source, size_t rows, Arena *scratch, Column *out,
                Error *err);

/* "sold.weekday" for a part of a date; otherwise the column's name. */
const char *part_name(PartKind kind, const char *source, Arena *arena, Error *err);

/* `missing_level` is what a missing cell counts as: "" for a level of its own, one of the other
 * levels, or NULL for none. */
bool levels_fit(const Column *cells, size_t rows, const double *weights, bool may_pool,
                const char *missing_level, Bundle *arrays, size_t part, Warnings *warnings,
                Error *err);

/* `values` receives the name of each of the part's columns. */
bool levels_open(const Bundle *arrays, size_t part, Arena *arena, CategoryLevels *out,
                 Names *values, Error *err);
bool levels_encode(const EncoderPart *part, const Column *cells, size_t rows, Arena *scratch,
                   const uint32_t **out, Error *err);
OnnxValue levels_onnx(const EncoderPart *part, OnnxGraph *g, OnnxValue cells);

/* Marks the columns that get a missing indicator. `missing` counts each column's missing cells, and
 * is 0 for a column that is not to be considered. */
bool indicators_choose(const Table *table, const size_t *missing, const EncoderOptions *options,
                       bool *chosen, Error *err);
bool indicator_encode(const EncoderPart *part, const Column *source, size_t rows, Arena *scratch,
                      const uint32_t **out, Error *err);

/* Whether the deviation is more than rounding error. */
static inline bool number_varies(Moments moments)
{
    return moments.deviation > fmax(2 * DBL_EPSILON * fabs(moments.mean), DBL_MIN);
}

/* `rows` counts the training rows, including those with missing values. */
ValidRange valid_range_of(PartKind kind, Moments moments, size_t rows);

/* Each warns of the cells that are unlike any in training, once they are encoded. */
void check_numbers(const Encoder *encoder, const Table *table, const Features *x,
                   Warnings *warnings);
void check_levels(const Encoder *encoder, const EncoderPart *part, const Column *cells, size_t rows,
                  const uint32_t *codes, Warnings *warnings);

bool check_tags(const EncoderPart *part, const Column *cells, size_t rows, Warnings *warnings,
                Error *err);

/* How many cells of a text column are worth handing to another thread. */
static inline size_t text_chunk_cells(const Column *cells)
{
    enum { CHUNK_BYTES = 64 << 10 };
    return 1 + CHUNK_BYTES / (1 + cells->levels->strings.length / MAX(cells->levels->count, 1));
}

bool vocabulary_fit(const Column *cells, size_t rows, const double *weights, bool sparse,
                    Bundle *arrays, size_t part, Warnings *warnings, Error *err);

/* Counts the words of every text column, row by row. */
bool vocabulary_encode(const Encoder *encoder, const Table *table, Arena *scratch, Sparse *out,
                       Error *err);
