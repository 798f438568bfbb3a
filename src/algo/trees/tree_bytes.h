/* Estimates a tree's memory before it is grown. */
#pragma once

#include "settings.h"

/* Roughly, for one tree grown on `rows` distinct rows: while it grows, once it is flattened, and
 * in addition once it is prepared. */
typedef struct {
    double growing, stored, prepared;
} TreeBytes;

/* `trees` is how many the fit grows, and sets how much work the estimate is worth. */
bool tree_bytes(const Problem *problem, const Settings *settings, double rows, double trees,
                TreeBytes *out, Error *err);
