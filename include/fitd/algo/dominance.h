/* A warning for methods that depend on variance, such as k-means and PCA, where a column in
 * large units outweighs all the others. */
#pragma once

#include "fitd/algo/algorithm.h"

/* Warns if the features are unscaled and one of several columns holds nearly all their variance. */
bool warn_of_dominant_column(const Problem *problem, Error *err);
