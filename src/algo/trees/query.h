/* The query `tree`. */
#pragma once

#include "fitd/algo/algorithm.h"

extern const Query tree_queries[];
