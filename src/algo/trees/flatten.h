/* Turns grown trees into the stored arrays that ensemble.h describes. */
#pragma once

#include "ensemble.h"
#include "training_set.h"
#include "tree.h"

/* One tree's part of each stored array. */
typedef struct {
    Buffer streams[STREAM_COUNT];
    Buffer importances;
} FlatTree;

bool flat_trees_new(size_t count, Arena *arena, FlatTree **out, Error *err);

bool tree_flatten(const TrainingSet *data, const Tree *tree, FlatTree *flat, Error *err);

/* Concatenates the flat trees into the bundle's arrays, and frees their buffers. */
bool flat_trees_store_nodes(const Problem *problem, FlatTree *flats, size_t count, Bundle *arrays,
                            Error *err);

/* The same, and stores the weights too. */
bool flat_trees_store(const TrainingSet *data, FlatTree *flats, size_t count, Bundle *arrays,
                      Error *err);
