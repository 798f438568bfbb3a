/* Partial dependence (Friedman, 2001): the mean prediction for the background's rows, when one
 * column is given the same value in all of them. */
#pragma once

#include "model/model_private.h"

enum { MAX_DEPENDENCE_POINTS = 50 };

typedef struct {
    size_t count; /* 0 for a text, which has no values to try */
    bool has_levels;
    double numbers[MAX_DEPENDENCE_POINTS];     /* rising; NaN, for a missing value, comes last */
    const char *levels[MAX_DEPENDENCE_POINTS]; /* of a category */
    double means[MAX_DEPENDENCE_POINTS];
    uint32_t class;
} Dependence;

/* How fine a curve is: at most so many of a number's values, and of the background's rows. */
typedef struct {
    size_t numbers, rows;
} DependenceGrid;

/* `class` is NO_CODE for the one that the column moves most. */
bool dependence_of(const Model *model, size_t column, uint32_t class, DependenceGrid grid,
                   Dependence *out, Error *err);

/* Refuses a model that has no target or no background, and finds the class to follow. */
bool inspection_begin(const Model *model, const char *call, const char *class_name, uint32_t *class,
                      Error *err);
