/* The `class_weight` parameter, which classifiers share. */
#pragma once

#include "fitd/algo/algorithm.h"

/* The Param row for a member `const ParamTree *class_weight`. */
#define PARAM_CLASS_WEIGHT(Type)                                                                   \
    PARAM_TREE(Type, class_weight, .words = PARAM_WORDS("balanced"),                               \
               .help = "How much each class counts: {class: weight}, or \"balanced\" to make up "  \
                       "for rare classes.")

/* Resolves the parameter to a weight for each class, which is 1 unless given. No weight is
 * negative, and at least one is positive. "balanced" is rows / (classes * rows of the class). */
bool class_weights(const Problem *problem, const ParamTree *given, Arena *arena, const double **out,
                   Error *err);
