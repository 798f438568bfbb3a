/* The `tree` query, which shows one tree as JSON, as text rules or as a drawing. */
#pragma once

#include "fitd/algo/algorithm.h"

extern const Query tree_queries[];
