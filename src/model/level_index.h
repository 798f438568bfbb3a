/* Finds the level of a category, or the class, that a cell stands for, however it is spelt. */
#pragma once

#include "fitd/base/dictionary.h"

typedef struct LevelIndex LevelIndex;

/* The index lives in the arena, and borrows the levels. */
bool level_index_new(const Dictionary *levels, Arena *arena, const LevelIndex **out, Error *err);

const Dictionary *level_index_levels(const LevelIndex *index);

/* Finds the level that has the cell's exact spelling. Failing that, it finds the only level with
 * the same value, so that 2.0 finds 2, 07030 finds 7030, and True finds 1. Failing that, it finds
 * the only level that differs in letter case alone. Returns NO_CODE if there is none. The cell must
 * be valid UTF-8. */
uint32_t level_index_find(const LevelIndex *index, Text cell);
