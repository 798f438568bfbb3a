/* Estimates a tree's memory before it is grown. */
#pragma once

#include "settings.h"

/* The approximate bytes of one tree: while it grows, once it is flattened, and the extra that
 * serving needs. */
typedef struct {
    double growing, stored, prepared;
} TreeBytes;

/* Estimates a tree that is grown on `rows` distinct rows. `trees` is how many the fit grows; a
 * larger fit justifies more work on the estimate. */
bool tree_bytes(const Problem *problem, const TreeSettings *settings, double rows, double trees,
                TreeBytes *out, Error *err);
