/* Turns grown trees into the stored arrays that ensemble.h describes. */
#pragma once

#include "ensemble.h"
#include "lesson.h"
#include "tree.h"

/* One tree's stretch of each array. */
typedef struct {
    Buffer streams[STREAM_COUNT];
    Buffer importances;
} Harvest;

bool harvests_new(size_t count, Arena *arena, Harvest **out, Error *err);

/* Prunes the tree as the settings ask, and writes what is left. */
bool harvest_tree(const Lesson *lesson, Tree *tree, Harvest *harvest, Error *err);

/* Empties the harvests into the bundle. */
bool harvests_store(const Lesson *lesson, Harvest *harvests, size_t count, Bundle *arrays,
                    Error *err);

/* Roughly, for one tree grown on `rows` distinct rows: while it grows, once it is harvested, and
 * in addition once it is prepared. */
typedef struct {
    double growing, stored, prepared;
} TreeBytes;

bool tree_bytes(const Problem *problem, const Settings *settings, double rows, TreeBytes *out,
                Error *err);
