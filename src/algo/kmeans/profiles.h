/* Describes each cluster's traits, both in a sentence and as data. */
#pragma once

#include "traits.h"

/* Writes the JSON member "profiles". */
bool profiles_describe(const Traits *traits, const Layout *layout, const uint64_t *sizes,
                       size_t clusters, Writer *out, Error *err);
