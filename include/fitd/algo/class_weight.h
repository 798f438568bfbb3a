/* The `class_weight` parameter, which classifiers share. */
#pragma once

#include "fitd/algo/algorithm.h"

/* For a member `const ParamTree *class_weight`. */
#define PARAM_CLASS_WEIGHT(Type)                                                                   \
    PARAM_TREE(Type, class_weight, .words = PARAM_WORDS("balanced"),                               \
               .help = "How much each class counts: {class: weight}, or \"balanced\" to make up "  \
                       "for rare classes.")

/* One weight for each class, none negative and some positive: 1 unless given. "balanced" is
 * rows / (classes * rows of the class). */
bool class_weights(const Problem *problem, const ParamTree *given, Arena *arena, const double **out,
                   Error *err);
