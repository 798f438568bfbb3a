/* Grows a single tree on all threads. */
#pragma once

#include "lesson.h"
#include "tree.h"

/* `root_scores` receives each attribute's best gain at the root, in impurity, or its gain ratio. */
bool crew_grow(Lesson *lesson, Progress progress, Tree *tree, double *root_scores, Error *err);
