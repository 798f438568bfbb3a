/* Chooses the initial centres from among the rows. The centres must be all zeros on entry, and
 * there must be at least as many non-zero rows as centres. */
#pragma once

#include "float_copy.h"

#include "fitd/math/rng.h"

bool seed_at_random(const Scan *scan, Rng *rng, Centres *centres, Error *err);
bool seed_kmeans_plus_plus(const Scan *scan, const FloatCopy *float_copy, Rng *rng,
                           Centres *centres, Error *err);
