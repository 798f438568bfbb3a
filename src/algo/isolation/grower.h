/* Grows one isolation tree (Liu, Ting and Zhou, 2008). It cuts a sample of the rows at random until
 * each row is alone or the tree is log2(sample) deep. It is written as a regression tree whose
 * leaves hold path lengths. */
#pragma once

#include "algo/trees/flatten.h"
#include "columns.h"
#include "fitd/math/rng.h"

typedef struct {
    const Problem *problem;
    IsolationColumns columns;
    size_t max_samples, max_features; /* the rows and the columns of each tree */
} IsolationSettings;

/* The paper's c(n): the mean depth at which random cuts isolate one of so many rows. */
double average_path_length(size_t rows);

/* The most scratch memory that growing one tree takes. */
size_t isolation_grower_bytes(const IsolationSettings *settings);

bool isolation_tree_grow(const IsolationSettings *settings, Rng rng, FlatTree *out, Error *err);
