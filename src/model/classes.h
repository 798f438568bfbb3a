/* The classes of a classifier, sorted: numbers numerically, and words by their bytes. */
#pragma once

#include "fitd/base/number.h"
#include "fitd/table/table.h"
#include "level_index.h"

enum { MAX_CLASSES = 1000 };

typedef struct {
    Names names;
    const double *numbers; /* the classes' values, if they came from a number column; else NULL */
    bool booleans;         /* the first two came as JSON's false and true, and are written so */
    uint32_t positive;     /* of two classes, the one that a threshold flags */
    const LevelIndex *index;
} Classes;

/* The label in a cell that is not missing. A number has its shortest spelling, and -0 is 0. */
static inline Text label_at(const Column *target, size_t row, char digits[NUMBER_TEXT_SIZE])
{
    return target->type == COLUMN_NUMBER
               ? (Text){digits, number_format(target->numbers[row] + 0.0, digits)}
               : dictionary_text(target->levels, target->codes[row]);
}

/* The probability or score that one row's outputs give to a class. A single output is the score of
 * the second of two classes. */
static inline double class_output(const double *values, size_t outputs, size_t class)
{
    return outputs > 1 ? values[class] : class == 0 ? -values[0] : values[0];
}

/* Finds the classes of a column that has no missing value. `of_row` receives the class of each
 * row. */
bool classes_of(const Column *target, size_t rows, Arena *arena, Classes *out,
                const uint32_t **of_row, Error *err);

/* The class that a label stands for, matched as by level_index_find; NOT_FOUND if there is none. */
size_t classes_find(const Classes *classes, const char *name);

/* The class that a request's option `class` names. If `name` is NULL, it is the positive one of
 * two, NO_CODE for more, and 0 for none. */
bool classes_choose(const Classes *classes, const char *name, uint32_t *out, Error *err);

bool classes_store(const Classes *classes, Bundle *bundle, Error *err);
bool classes_load(const Bundle *bundle, Arena *arena, Classes *out, Error *err);

/* These write one class, and the list of all, as JSON numbers, booleans or strings. */
void write_class(Writer *out, const char *key, const Classes *classes, size_t class);
void write_classes(Writer *out, const char *key, const Classes *classes);
