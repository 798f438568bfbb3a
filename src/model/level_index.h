/* Finds the level of a category, or the class, that a cell stands for, however it is spelt. */
#pragma once

#include "fitd/base/dictionary.h"

typedef struct LevelIndex LevelIndex;

/* The index lives in the arena, and borrows the levels. */
bool level_index_new(const Dictionary *levels, Arena *arena, const LevelIndex **out, Error *err);

const Dictionary *level_index_levels(const LevelIndex *index);

/* The level with the cell's spelling; or else the only one with its value, as 2 has that of 2.0,
 * 07030 of 7030 and True of 1; or else the only one that differs in letter case alone. NO_CODE if
 * there is none. The cell must be valid UTF-8. */
uint32_t level_index_find(const LevelIndex *index, Text cell);
