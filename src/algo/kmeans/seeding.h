/* Starting centres, chosen among the rows. At least as many rows as centres must not be blank, and
 * the centres must be all zeros. */
#pragma once

#include "sketch.h"

#include "fitd/math/rng.h"

bool seed_at_random(const Sweep *sweep, Rng *rng, Centres *centres, Error *err);
bool seed_greedily(const Sweep *sweep, const Sketch *sketch, Rng *rng, Centres *centres,
                   Error *err);
