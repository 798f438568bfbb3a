/* Reads a leaf of a nested parameter as a name, for the layers that do not see cJSON. */
#pragma once

#include "fitd/base/number.h"
#include "fitd/base/params.h"

/* A string, number or boolean as it was typed, or else NULL. It may point into `storage`. */
const char *tree_spelling(const ParamTree *tree, char storage[NUMBER_TEXT_SIZE]);
