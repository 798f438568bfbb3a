/* For methods that go by variance, to which a column in large units drowns out the others. */
#pragma once

#include "fitd/algo/algorithm.h"

/* Warns if the features are unscaled and one of several columns holds nearly all their variance. */
bool warn_of_dominant_column(const Problem *problem, Error *err);
