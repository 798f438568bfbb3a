/* Describes each cluster's traits, both in a sentence and as data. */
#pragma once

#include "traits.h"

/* Writes the JSON member "profiles". */
bool profiles_describe(const Traits *traits, const Layout *layout, const double *sizes,
                       size_t clusters, Writer *out, Error *err);
